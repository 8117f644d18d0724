#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>

#include "model/graph/graph.hpp"

namespace dimscope {

using NodeFilter = std::function<bool(const Node&)>;

/// Matches the nodes that fit every word of `query`. A word is one of:
///   [1,16,8,8] or 1x16x8x8                       sizes
///   (0,2,3,1), 0231, channels-last, contiguous   a dim order, of the val or the spec
///   anything else                                part of a name, operator or module, or a dtype, in any case
/// A query between slashes is one regular expression for names, operators and modules. Fails if that is malformed.
NodeFilter parse_search(std::string_view query);

/// The instruction that a line of the runtime's log names: 166 for "... instruction 0:166 ..." or "instruction 166".
std::optional<std::size_t> instruction_in(std::string_view query);

bool contains_ignoring_case(std::string_view text, std::string_view part);

}  // namespace dimscope
