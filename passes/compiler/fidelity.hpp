#pragma once

#include <string>
#include <vector>

#include "model/program/program.hpp"

namespace dimscope {

/// How the real compile's method differs from a replay of it with the default options, a clause each:
/// "it has 12 instructions, not 10". A trace does not record the options, so this is how other ones show.
std::vector<std::string> departures_from_defaults(const Method& real, const Method& replayed);

}  // namespace dimscope
