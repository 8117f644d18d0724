#include "model/base/target.hpp"

#include <algorithm>
#include <charconv>

#include "model/base/error.hpp"

namespace dimscope {

std::span<const Release> known_releases() {
  static constexpr Release releases[] = {{1, 0, 1}, {1, 1, 0}, {1, 2, 0}, {1, 3, 1}, {1, 4, 1}, {1, 5, 1}, {1, 6, 0}};
  return releases;
}

Release parse_release(std::string_view text) {
  Release release;
  const char* next = text.data();
  const char* const end = next + text.size();
  int parts = 0;
  for (int* part : {&release.major, &release.minor, &release.patch}) {
    const auto [rest, error] = std::from_chars(next, end, *part);
    if (error != std::errc{}) break;
    ++parts;
    next = rest;
    if (parts == 3 || rest == end || *rest != '.') break;
    ++next;
  }
  if (parts < 2) fail("\"{}\" is not a release such as {}", text, to_string(newest_release));
  const std::string_view suffix(next, end);
  release.is_nightly = !suffix.empty() && !suffix.starts_with('+') && !suffix.starts_with(".post");
  return release;
}

Release nearest_modelled(Release release) {
  const auto minor_of = [](Release one) { return std::pair(one.major, one.minor); };
  const auto found = std::ranges::lower_bound(known_releases(), minor_of(release), {}, minor_of);
  return found == known_releases().end() ? newest_release : *found;
}

bool is_modelled(Release release) {
  const Release nearest = nearest_modelled(release);
  return !release.is_nightly && nearest.major == release.major && nearest.minor == release.minor;
}

std::string to_string(Release release) {
  return fmt::format("{}.{}.{}{}", release.major, release.minor, release.patch, release.is_nightly ? ".dev" : "");
}

std::string describe(Release release) {
  const std::string name = "ExecuTorch " + to_string(release);
  const Release nearest = nearest_modelled(release);
  return is_modelled(release) ? name : fmt::format("{} (by the rules of {}.{})", name, nearest.major, nearest.minor);
}

std::string_view name_of(KernelLibrary library) { return library == KernelLibrary::wheel ? "wheel" : "portable"; }

std::string_view name_of(LayoutRule rule) {
  constexpr std::string_view names[] = {"label", "stride", "size1"};
  return names[static_cast<std::size_t>(rule)];
}

}  // namespace dimscope
