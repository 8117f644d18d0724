#pragma once

#include <optional>

#include "views/layout/camera.hpp"
#include "views/layout/decorations.hpp"
#include "views/layout/diagram.hpp"

namespace dimscope {

/// What the user did to the canvas in this frame.
struct CanvasEvents {
  std::optional<DiagramHit> hovered;
  std::optional<DiagramHit> clicked;
  std::optional<DiagramHit> double_clicked;  ///< Suits `toggle_open`.
  std::optional<DiagramHit> right_clicked;
  bool background_clicked = false;
  bool camera_moved = false;
  Point origin;      ///< The canvas's corner in ImGui's coordinates.
  double scale = 1;  ///< Pixels for each screen unit of the camera, which follows the font's size.

  /// Where a point of the diagram was drawn, in ImGui's coordinates.
  [[nodiscard]] Point position_of(Point point, const Camera& camera) const {
    return origin + camera.to_screen(point) * scale;
  }
};

struct CanvasOptions {
  bool minimap = true;  ///< Shown when the diagram does not fit.
  bool tooltips = true;
};

/// Fills the rest of the current ImGui window with the diagram. Dragging pans, the wheel scrolls, and with Ctrl it
/// zooms: these move `camera`, and nothing else is changed. The cost follows the screen's size, not the graph's.
CanvasEvents draw_canvas(const char* id, const Diagram& diagram, const Decorations& decorations,
                         const GraphPalette& palette, Camera& camera, const CanvasOptions& options = {});

}  // namespace dimscope
