#pragma once

#include <optional>

#include "app/window/control/controller.hpp"
#include "app/window/shell/dialogs.hpp"
#include "app/window/shell/workspace.hpp"

namespace dimscope {

/// The whole window's contents, for any ImGui back end or none.
class Shell {
 public:
  /// Needs a current ImGui context, to which it adds the fonts and ImPlot.
  explicit Shell(Controller& controller);
  ~Shell();
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;

  /// Builds one frame, from ImGui::NewFrame to ImGui::Render, and then applies its actions.
  /// Returns whether anything happened that the next frame would show.
  bool frame(float monitor_scale = 1);

 private:
  void draw_window(const Frame& frame);

  Controller& controller_;
  std::optional<std::pair<bool, float>> theme_;
  Dialogs dialogs_;
  Workspace workspace_;
};

}  // namespace dimscope
