#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/document.hpp"
#include "tests/support/paths.hpp"

namespace dimscope {

/// Compares instructions, arguments, weights' bytes and arena offsets. Empty if all are equal.
std::string first_difference(const Method& ours, const Method& real);

/// The failure or the reason for stopping. Empty if there is neither.
std::string why_it_ended(const Document& replayed);

/// The files of tests/fixtures/replay/KIND.etRELEASE.zip, in a scratch folder.
class Unpacked {
 public:
  Unpacked(std::string_view kind, std::string_view release);

  /// The names that end so, without that ending.
  [[nodiscard]] std::vector<std::string> cases(std::string_view suffix) const;
  std::filesystem::path operator/(std::string_view name) const { return folder_ / name; }

 private:
  ScratchFolder folder_;
  std::vector<std::string> names_;
};

}  // namespace dimscope
