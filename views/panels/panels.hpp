#pragma once

#include <imgui.h>

#include <memory>
#include <optional>

#include "views/layout/camera.hpp"
#include "views/panels/table.hpp"
#include "views/state/actions.hpp"

// Each panel fills the current ImGui window. It reads the state and pushes actions, and changes nothing but its own
// scroll and zoom. All but the start page need a scene.

namespace dimscope {

struct Frame {
  const AppState& state;
  Actions& actions;

  [[nodiscard]] const StepScene& scene() const { return *state.scene; }
  [[nodiscard]] const Subject& subject() const { return *state.subject; }
  /// A node of the scene.
  [[nodiscard]] NodeRef here(NodeId id) const { return {scene().step_id(), id}; }
};

/// A camera, and the scene that it last looked at.
struct GraphViewport {
  Camera camera;
  ScenePtr scene;
  std::optional<NodeRef> selection;
  ImVec2 room;
};

struct TensorViewport {
  ImVec2 scroll;
  std::size_t leader = 0;                ///< The pane whose scrolling the others follow.
  std::weak_ptr<const TensorView> view;  ///< The one that was last drawn.
};

struct MemoryViewport {
  std::size_t tab = 0;  ///< An arena.
  const ArenaMap* plotted = nullptr;
};

struct ChangesViewport {
  RowOrder order;
  std::weak_ptr<const std::vector<ChangeGroup>> groups;
  std::optional<std::size_t> row;  ///< The last of them to be clicked.
};

struct OverviewViewport {
  std::optional<std::size_t> whole;  ///< The table that is shown alone, with all its rows.
  std::vector<RowOrder> orders;
};

struct AccuracyViewport {
  RowOrder layers;
  const LayerAccuracy* plotted = nullptr;
  std::size_t tensor = 0;  ///< Which of that layer's has its histogram shown.
};

void draw_start_page(const Frame& frame);
void draw_passes(const Frame& frame);
/// A button, if the file has several methods.
void draw_method_choice(const Frame& frame);
void draw_graph(const Frame& frame, GraphViewport& viewport);
void draw_comparison(const Frame& frame, GraphViewport& viewport);
void draw_nodes(const Frame& frame);
void draw_layouts(const Frame& frame);
void draw_overview(const Frame& frame, OverviewViewport& viewport);
void draw_program(const Frame& frame, RowOrder& order);
void draw_memory(const Frame& frame, MemoryViewport& viewport);
void draw_accuracy(const Frame& frame, AccuracyViewport& viewport);
void draw_inspector(const Frame& frame);
void draw_findings(const Frame& frame);
void draw_changes(const Frame& frame, ChangesViewport& viewport);
void draw_tensor(const Frame& frame, TensorViewport& viewport);
void draw_source(const Frame& frame);
void draw_log(const Frame& frame);

}  // namespace dimscope
