#pragma once

#include <string>

#include "model/base/target.hpp"
#include "model/document.hpp"

// What `info` prints: methods, inputs, operators, delegates, memory and passes.

namespace dimscope {

std::string summary_json(const Document& document, const Target& target);
std::string summary_text(const Document& document, const Target& target);

}  // namespace dimscope
