#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "views/state/app_state.hpp"

namespace dimscope {

/// What a panel or a command asks for. The controller carries actions out after the frame.
namespace action {

/// A change to what the user chose. Whatever depends on it is derived afresh.
using Edit = std::function<void(AppState&)>;

struct Open {
  OpenRequest request;
};
/// Files were dropped on the window. Inputs, weights and timings go with the open program, and others replace it.
struct Drop {
  std::vector<std::filesystem::path> files;
};
struct Reload {};
struct ChooseMethod {
  std::string name;
};
/// Replays the original with these variants; with none, goes back to the original.
struct TryVariants {
  VariantChoices variants;
};
/// Makes the baseline's file the subject, and the reverse.
struct SwapSides {};
struct Close {};

struct UseFile {
  FileUse use = FileUse::open;
  std::filesystem::path path;
};

struct Move {
  enum class Kind : std::uint8_t { run, step, step_back, run_to, go_on };
  Kind kind = Kind::run;
  std::size_t instruction = 0;  ///< For `run_to`.
};
struct EndRun {};
/// Pauses a run, and drops any other slow work.
struct Cancel {};

struct Copy {
  std::string text;
};
struct OpenInEditor {
  SourceLine source;
};

}  // namespace action

using Action = std::variant<action::Edit, action::Open, action::Drop, action::Reload, action::ChooseMethod,
                            action::TryVariants, action::SwapSides, action::Close, action::UseFile, action::Move,
                            action::EndRun, action::Cancel, action::Copy, action::OpenInEditor>;

class Actions {
 public:
  void push(Action action);
  void edit(action::Edit edit);
  /// Selects a node, and if `reveal` scrolls every panel to it.
  void select(NodeRef node, bool reveal = true);
  void go_to(StepId step_id);
  void show_finding(std::size_t index);

  [[nodiscard]] bool empty() const { return pending_.empty(); }
  std::vector<Action> take();

 private:
  std::vector<Action> pending_;
};

}  // namespace dimscope
