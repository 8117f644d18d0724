#pragma once

#include "passes/diagnosis/blame/cause.hpp"

namespace dimscope {

/// Of the layouts that a fault's operands have, the origin of the one to blame. `edit` is the user's last pass that
/// made or changed the failing call: unless the call would have failed before it too, that pass is at fault and no
/// layout.
std::optional<Origin> layout_behind(const ProgramFault& seen, std::optional<LinkId> edit, Evidence& evidence);

}  // namespace dimscope
