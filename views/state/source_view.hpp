#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/graph/source.hpp"

namespace dimscope {

/// The lines round one that a trace cites.
struct SourceView {
  std::string title;
  SourceLine source;
  int first_line = 0;
  std::vector<std::string> lines;
  std::string remark;  ///< Why there is only the line that the trace holds.
};

/// Looks beside the document, in the working folder, above either, and among the packages of the Python in use.
std::optional<std::filesystem::path> find_source(const SourceLine& source, const std::filesystem::path& document);

SourceView view_source(std::string title, const SourceLine& source, const std::filesystem::path& document);

}  // namespace dimscope
