#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "model/program/program.hpp"
#include "model/trace/trace.hpp"

// Which method the user means.

namespace dimscope {

inline constexpr std::string_view default_method = "forward";

/// `asked`; or if that is empty, "forward", else the first. Fails, listing the names, if there is no such method.
std::string pick_method(const std::vector<std::string>& names, std::string_view asked);

std::vector<std::string> method_names(const Program& program);
/// Of the graphs that were exported, whether or not they were emitted.
std::vector<std::string> method_names(const Trace& trace);

/// A graph has no method name until it is lowered, and counts as "forward".
std::string method_of(const Lane& lane);

/// The lane of the method's last compile.
LaneId method_lane(const Trace& trace, std::string_view asked);

}  // namespace dimscope
