#pragma once

#include <vector>

#include "app/options/options.hpp"
#include "runtime/inputs.hpp"

namespace dimscope {

/// What --inputs or --input give, one set for each call. Empty if neither was used.
std::vector<Inputs> given_inputs(const Options& options, const Document& document);

}  // namespace dimscope
