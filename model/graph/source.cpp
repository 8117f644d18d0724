#include "model/graph/source.hpp"

#include <algorithm>

#include "model/base/text.hpp"

namespace dimscope {
namespace {

bool is_in_package(std::string_view file, std::string_view package) {
  const std::string folder = fmt::format("{}/", package);
  return file.starts_with(folder) || file.contains("-packages/" + folder);
}

}  // namespace

bool SourceLine::is_library() const {
  constexpr std::string_view packages[] = {"torch", "torchao", "executorch"};
  return std::ranges::any_of(packages, [&](std::string_view package) { return is_in_package(file, package); });
}

std::string SourceLine::location() const { return known() ? fmt::format("{}:{}", file, line) : ""; }

SourceLine users_frame(const std::vector<SourceLine>& frames) {
  if (frames.empty()) return {};
  const auto is_users = [](const SourceLine& frame) { return !frame.is_library() && !frame.file.starts_with('<'); };
  const auto found = std::find_if(frames.rbegin(), frames.rend(), is_users);
  return found == frames.rend() ? frames.back() : *found;
}

}  // namespace dimscope
