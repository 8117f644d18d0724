#include "model/source.hpp"

#include <algorithm>

#include "model/text.hpp"

namespace dimscope {
namespace {

bool is_in_package(std::string_view file, std::string_view package) {
  const std::string folder = fmt::format("{}/", package);
  return file.starts_with(folder) || file.contains("-packages/" + folder);
}

bool is_framework(const SourceLine& frame) {
  constexpr std::string_view packages[] = {"torch", "torchao", "executorch"};
  return frame.file.starts_with('<') ||
         std::ranges::any_of(packages, [&](std::string_view package) { return is_in_package(frame.file, package); });
}

}  // namespace

std::string SourceLine::location() const { return known() ? fmt::format("{}:{}", file, line) : ""; }

SourceLine users_frame(const std::vector<SourceLine>& frames) {
  if (frames.empty()) return {};
  const auto found = std::find_if_not(frames.rbegin(), frames.rend(), is_framework);
  return found == frames.rend() ? frames.back() : *found;
}

}  // namespace dimscope
