#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "views/facts/diff_overview.hpp"
#include "views/facts/memory_map.hpp"
#include "views/facts/pass_list.hpp"
#include "views/reports/page.hpp"
#include "views/state/activity.hpp"
#include "views/state/examples.hpp"
#include "views/state/layout_map.hpp"
#include "views/state/node_history.hpp"
#include "views/state/scene.hpp"
#include "views/state/settings.hpp"
#include "views/state/source_view.hpp"
#include "views/state/tensor_picture.hpp"

namespace dimscope {

enum class MainTab : std::uint8_t { graph, compare, nodes, layouts, program, memory, accuracy, overview };
enum class LowerTab : std::uint8_t { findings, changes, tensor, source, log };
enum class Panel : std::uint8_t { passes, main, lower, inspector };

/// What a chosen file is for.
enum class FileUse : std::uint8_t { open, compare, inputs, timings, report, diff, svg, tensor, fix, reduce };

/// Something for the next frame to do, once. Those from `zoom_in` on wait for the scene that they are about.
enum class Cue : std::uint8_t {
  palette,
  help,
  search,
  search_passes,
  chosen_element,
  next_panel,
  zoom_in,
  zoom_out,
  zoom_to_fit,
  reveal,
  first_match
};

inline bool waits_for_scene(Cue cue) { return cue >= Cue::zoom_in; }

struct Message {
  std::string text;
  bool is_error = false;
};

/// Somewhere that the user has been.
struct Place {
  StepId step_id;
  NodeRef node;
};

/// Everything that the panels draw. It knows no ImGui, and only the window's thread touches it.
struct AppState {
  Settings settings;
  std::vector<BundledExample> examples;

  // What the user chose.
  SubjectPtr subject;  ///< Null on the start page.
  std::optional<Baseline> baseline;
  VariantChoices variants;  ///< Those that made `subject` out of the baseline.
  Target target;
  StepId step_id;
  std::optional<NodeRef> selection;  ///< Where it was picked. It is followed from there to any step.
  Located inside_delegate;           ///< A node of the selected delegate's blob, whose ids are its own.
  std::optional<std::size_t> finding;
  MainTab main_tab = MainTab::graph;
  LowerTab lower_tab = LowerTab::findings;
  bool is_lower_asked_for = false;  ///< Until then, the lower panel opens only for a fault.
  std::optional<Panel> filling;     ///< The panel that has the whole window.
  std::vector<Place> places;        ///< Each selection so far.
  std::size_t place = 0;            ///< The present one.
  bool shows_all_layouts = false;
  PassFilter pass_filter;
  NodeQuery query;
  DiagramOptions diagram;
  OverlayKind overlay = OverlayKind::changes;
  InputChoice inputs;
  Breakpoints breakpoints;
  TensorLook tensor_look;
  std::size_t tensor_pane = 0;     ///< The one to save.
  std::set<std::string> in_float;  ///< The modules that are ticked to stay so.

  // What the controller derives from that. Each may lag while a worker is at it.
  std::vector<PassRow> passes;
  std::vector<ChangeCounts> counts;
  DiagnosisPtr diagnosis;
  bool diagnosed_by_run = false;
  ScenePtr scene;
  bool scene_is_current = false;
  std::vector<HistoryEntry> history;
  std::vector<NodeId> users;  ///< Of the selected node, in its own graph.
  RunViewPtr run;
  TensorViewPtr tensor;
  std::shared_ptr<const TensorPictures> pictures;
  std::shared_ptr<const std::vector<ArenaMap>> memory;
  std::shared_ptr<const std::vector<page::Table>> overview;
  std::shared_ptr<const DiffOverview> diff_overview;  ///< Against a baseline that is another file.
  std::shared_ptr<const LayoutMap> layouts;
  std::shared_ptr<const OtherValues> other_values;
  std::vector<SourceView> sources;
  AccuracyViewPtr accuracy;
  std::shared_ptr<const FloatTrial> float_trial;  ///< Of `in_float`.
  std::optional<Activity> activity;
  bool running = false;

  std::vector<Message> log;
  std::optional<Message> banner;
  std::string status;  ///< The last thing done, for the status bar.
  std::vector<Cue> cues;
  std::optional<FileUse> file_wanted;  ///< Like a cue.
  bool quit = false;

  /// The selection as it is at the step on screen.
  [[nodiscard]] Located selected() const;
  [[nodiscard]] std::optional<std::size_t> selected_instruction() const;
  [[nodiscard]] const Finding* current_finding() const;
  [[nodiscard]] bool has_program() const { return subject && subject->method != nullptr; }
  [[nodiscard]] bool cued(Cue cue) const;
  /// A panel with nothing to show takes no room. Of the lower one, its tabs remain.
  [[nodiscard]] bool shows(Panel panel) const;
};

/// Adds a line to the log, and shows it above the panels until it is dismissed or replaced.
void announce(AppState& state, Message message);

/// Adds a line to the log, and shows it in the status bar.
void mention(AppState& state, const std::string& text);

/// The file, the step and the selection.
std::string window_title(const AppState& state);

/// What Export writes: the changes, the tensor, the graph or the findings.
FileUse what_is_on_screen(const AppState& state);

/// The file, or for a file that is to be read the folder, at which the browser starts.
std::filesystem::path suggested_path(const AppState& state, FileUse use);

}  // namespace dimscope
