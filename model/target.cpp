#include "model/target.hpp"

#include <algorithm>
#include <charconv>

#include "model/error.hpp"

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
    if (rest == end || *rest != '.') break;
    next = rest + 1;
  }
  if (parts < 2) fail("\"{}\" is not a release such as {}", text, to_string(newest_release));
  return release;
}

bool is_modelled(Release release) {
  return std::ranges::any_of(
      known_releases(), [&](Release known) { return known.major == release.major && known.minor == release.minor; });
}

std::string to_string(Release release) { return fmt::format("{}.{}.{}", release.major, release.minor, release.patch); }

std::string_view name_of(KernelLibrary library) { return library == KernelLibrary::wheel ? "wheel" : "portable"; }

std::string_view name_of(LayoutRule rule) {
  constexpr std::string_view names[] = {"label", "stride", "size1"};
  return names[static_cast<std::size_t>(rule)];
}

}  // namespace dimscope
