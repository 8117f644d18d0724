#pragma once

#include <string>

#include "views/layout/decorations.hpp"
#include "views/layout/diagram.hpp"

namespace dimscope {

/// The whole diagram as one <svg> element, which is a valid file and can also stand inside HTML.
std::string diagram_svg(const Diagram& diagram, const Decorations& decorations = {},
                        const GraphPalette& palette = GraphPalette::light());

}  // namespace dimscope
