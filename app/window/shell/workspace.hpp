#pragma once

#include <memory>
#include <optional>

#include "views/panels/panels.hpp"

namespace dimscope {

/// The panels of an open file, with the scrolling and zooming that each keeps to itself.
class Workspace {
 public:
  /// Fills the current ImGui window.
  void draw(const Frame& frame);

 private:
  void move_focus(const AppState& state);
  void draw_panel(const Frame& frame, Panel panel, ImVec2 corner, ImVec2 size);
  void draw_main_tabs(const Frame& frame);
  void draw_main_view(const Frame& frame);
  void draw_lower_tabs(const Frame& frame);

  GraphViewport graph_;
  GraphViewport comparison_;
  TensorViewport tensor_;
  RowOrder program_;
  ChangesViewport changes_;
  MemoryViewport memory_;
  OverviewViewport overview_;
  AccuracyViewport accuracy_;

  // As they last were.
  std::weak_ptr<const Subject> subject_;
  MainTab main_tab_ = MainTab::graph;
  LowerTab lower_tab_ = LowerTab::findings;
  bool shows_table_ = false;
  Panel focused_ = Panel::main;  ///< The arrow keys go to it.
  std::optional<Panel> to_focus_;
};

}  // namespace dimscope
