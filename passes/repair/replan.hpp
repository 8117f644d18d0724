#pragma once

#include <map>

#include "model/program/program.hpp"

namespace dimscope {

/// Gives each planned tensor a new offset in its arena, with the alignment that `source` was planned with. Those in
/// `kept` go back to those places, and an arena that holds nothing else keeps its size.
void replan_memory(Method& method, const Method& source, const std::map<ValueIndex, Allocation>& kept);

}  // namespace dimscope
