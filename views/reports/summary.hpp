#pragma once

#include <filesystem>
#include <string>

#include "model/base/target.hpp"
#include "model/document.hpp"

// What `info` prints: methods, inputs, operators, delegates, memory, weights and passes.

namespace dimscope {

struct SummaryRequest {
  DocumentPtr document;
  Target target;
  std::filesystem::path etdump;  ///< May be empty.
  std::string timed_method;      ///< The one that the ETDump is of.
};

std::string summary_json(const SummaryRequest& request);
std::string summary_text(const SummaryRequest& request);

}  // namespace dimscope
