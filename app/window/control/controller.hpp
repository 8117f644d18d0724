#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "app/window/control/debugger.hpp"
#include "app/window/control/exports.hpp"
#include "app/window/control/loading.hpp"
#include "app/window/control/tensor_reading.hpp"
#include "app/window/control/worker.hpp"
#include "views/state/actions.hpp"

namespace dimscope {

/// What the application needs from the desktop. Any of it may be left out.
struct Host {
  std::function<void()> wake;  ///< Called from a worker when there is something new to draw.
  std::function<void(const std::string&)> copy;
  std::function<void(const std::filesystem::path&, int line)> edit;
  std::filesystem::path settings_file;
  std::filesystem::path examples_folder;
};

/// Owns the state: carries out actions, and keeps what is derived from the user's choices up to date. Slow work goes
/// to workers. It knows no ImGui.
class Controller {
 public:
  explicit Controller(Host host);

  [[nodiscard]] const AppState& state() const { return state_; }

  /// An action that fails leaves its error in the banner.
  void apply(Action action);
  /// Applies the actions of a frame, after dropping the cues that the frame has seen.
  void finish_frame(Actions& actions);
  /// Takes in what the workers have finished. Returns whether there was anything.
  bool poll();
  /// Blocks until no work is left.
  void drain();
  /// Reloads the file if it has changed. Call it about once a second. Returns whether it has.
  bool watch_file();
  /// Waits for files that are being written, and saves the settings.
  void shut_down();

 private:
  /// Says whether the inputs of something derived have changed since it last asked.
  template <class... Inputs>
  class Trigger {
   public:
    bool operator()(const Inputs&... inputs) {
      if (last_ && *last_ == std::tie(inputs...)) return false;
      last_.emplace(inputs...);
      return true;
    }

   private:
    std::optional<std::tuple<Inputs...>> last_;
  };

  /// Whether a load is of a new file, or takes the user back to where they were.
  enum class Arrival : std::uint8_t { fresh, in_place, beside };

  // controller.cpp
  void perform(const action::Edit& edit);
  void perform(const action::Open& open);
  void perform(const action::Drop& drop);
  void perform(const action::Reload&);
  void perform(const action::ChooseMethod& choice);
  void perform(const action::TryVariants& trial);
  void perform(const action::SwapSides&);
  void perform(const action::Close&);
  void perform(const action::UseFile& file);
  void perform(const action::Move& move);
  void perform(const action::EndRun&);
  void perform(const action::Cancel&);
  void perform(const action::Copy& copy);
  void perform(const action::OpenInEditor& open);
  void report_error(const std::string& message);
  void require_unchanged_file() const;
  void save_settings();
  /// `greeting`, if any, goes into the banner once the file is open.
  void start_loading(const OpenRequest& request, Arrival arrival, const std::string& greeting = {});
  void install(const OpenRequest& request, Loaded loaded, Arrival arrival);
  void arrive_afresh();
  void return_to(const AppState& earlier);
  void find_place(const std::string& pass, const std::string& node, Arrival arrival);
  void start_export(FileUse use, const std::filesystem::path& path);
  void take_export(const Exported& exported);
  void take_run(const Debugger::Outcome& outcome);
  void end_run();

  // derive.cpp
  void derive();
  void derive_diagnosis();
  void derive_passes();
  void derive_scene();
  void cancel_layout();
  void derive_history();
  void derive_tensor();
  void derive_other_values();
  void derive_layouts();
  void derive_sources();
  void derive_users();
  void derive_pictures();
  void derive_memory();
  void derive_overview();
  void derive_diff_overview();
  void derive_accuracy();
  void derive_float_trial();
  void show_diagnosis(DiagnosisPtr diagnosis, bool of_run);

  Host host_;
  AppState state_;
  Settings saved_settings_;
  OpenRequest request_;  ///< What gave the state its subject.
  FileWatch watch_;
  DiagnosisPtr checked_;  ///< The static diagnosis, to go back to when a run ends.
  /// Set from opening a file until its diagnosis comes: the step at which the user still is if they have not moved.
  std::optional<StepId> awaiting_fault_;
  std::shared_ptr<Debugger> debugger_;
  SceneRequest pending_scene_;
  /// The last scene made, which the next one builds on. Only layout jobs touch it, and a cancelled one keeps its own.
  std::shared_ptr<ScenePtr> latest_scene_ = std::make_shared<ScenePtr>();

  Trigger<SubjectPtr, Target> check_inputs_;
  Trigger<SubjectPtr, Target, InputChoice> run_inputs_;
  Trigger<SubjectPtr> count_inputs_;
  Trigger<SubjectPtr, PassFilter> pass_inputs_;
  Trigger<SceneRequest> scene_inputs_;
  Trigger<SubjectPtr, std::optional<NodeRef>> history_inputs_;
  Trigger<std::optional<TensorRequest>, bool> tensor_inputs_;
  Trigger<NodePtr, GraphPtr> users_inputs_;
  Trigger<SubjectPtr, StepId, InputChoice> other_values_inputs_;
  Trigger<SubjectPtr, std::optional<LaneId>, DiagnosisPtr> layouts_inputs_;
  Trigger<SubjectPtr, StepId, std::optional<NodeRef>> source_inputs_;
  Trigger<TensorViewPtr, TensorLook> picture_inputs_;
  Trigger<SubjectPtr, bool> memory_inputs_;
  Trigger<SubjectPtr> overview_inputs_;
  Trigger<SubjectPtr, SubjectPtr, Target> diff_overview_inputs_;
  Trigger<SubjectPtr, Target, InputChoice> accuracy_inputs_;
  Trigger<bool> accuracy_wanted_;
  Trigger<AccuracyViewPtr, std::set<std::string>> trial_inputs_;

  /// One worker each, so that a slow check never holds up a layout. The status bar shows the first that is busy.
  enum Job : std::uint8_t {
    loading,
    running,
    writing,
    laying_out,
    checking,
    reading,
    painting,
    counting,
    tracing,
    mapping,
    sifting,
    charting,
    ranking,
    trying,
    surveying,
    weighing,
    job_count
  };
  std::array<std::unique_ptr<Worker>, job_count> workers_;
};

}  // namespace dimscope
