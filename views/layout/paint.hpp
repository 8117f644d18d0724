#pragma once

#include "views/layout/decorations.hpp"
#include "views/layout/diagram.hpp"
#include "views/layout/painter.hpp"

namespace dimscope {

/// Everything that decides what a diagram looks like on a surface.
struct Picture {
  const Diagram& diagram;
  const Decorations& decorations;
  const GraphPalette& palette;
  Projection project;
  Rect view;  ///< The part of the diagram to draw.
};

/// Draws what is in view, with less detail the smaller it is: full cards, titles, plain boxes, then bands.
void paint_diagram(Painter& painter, const Picture& picture);

/// One band for every few screen units of height, and a tick for each mark. The two scales may differ.
void paint_overview(Painter& painter, const Picture& picture);

}  // namespace dimscope
