#pragma once

#include <vector>

#include "app/options/options.hpp"
#include "runtime/inputs.hpp"

namespace dimscope {

/// What --inputs or --input give, one set for each call. Empty if neither was used.
std::vector<Inputs> given_inputs(const Options& options, const Document& document);

/// The file of an --input: X.bin of "X.bin@0,2,3,1".
std::filesystem::path input_file(const std::string& argument);

}  // namespace dimscope
