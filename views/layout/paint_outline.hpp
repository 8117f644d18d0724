#pragma once

#include "views/layout/paint.hpp"

namespace dimscope {

/// Beside a diagram whose cards are too small to read, names the module at each height, or else the operator.
void paint_outline(Painter& painter, const Picture& picture);

}  // namespace dimscope
