#pragma once

#include <optional>

#include "views/layout/diagram.hpp"
#include "views/layout/geometry.hpp"

namespace dimscope {

/// Which part of a diagram is in view. A default one shows the diagram's start when it is first drawn.
struct Camera {
  Point centre;              ///< In the diagram.
  double zoom = 1;           ///< Screen units for each unit of the diagram.
  Point viewport{800, 600};  ///< In screen units. The canvas keeps this up to date.
  bool placed = false;

  [[nodiscard]] Rect view() const;
  /// Screen points count from the viewport's corner.
  [[nodiscard]] Point to_screen(Point point) const { return (point - centre) * zoom + viewport * 0.5; }
  [[nodiscard]] Point to_diagram(Point point) const { return (point - viewport * 0.5) * (1 / zoom) + centre; }

  /// All of a diagram that is legible that way; otherwise its top.
  void show_start(const Diagram& diagram);
  void fit(const Diagram& diagram);
  /// Centres a node that is out of view or too small to read. Does nothing if the diagram lacks it.
  void reveal(const Diagram& diagram, NodeId node, std::optional<NodeId> inside = {});
  /// Keeps the screen point `anchor`, by default the middle, over the same place.
  void zoom_by(double factor, const Diagram& diagram, std::optional<Point> anchor = {});
  /// Call on changing diagrams. Keeps `pinned`, or else the node nearest the middle, at the same place on screen.
  void follow(const Diagram& from, const Diagram& to, std::optional<NodeId> pinned = {});
  /// Stops the diagram from leaving the view altogether.
  void confine(const Diagram& diagram);
};

}  // namespace dimscope
