#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace dimscope {

/// An ExecuTorch release. since.hpp names what each changed.
struct Release {
  int major = 0;
  int minor = 0;
  int patch = 0;
  bool is_nightly = false;  ///< Built on the way to this release, and so with only some of its changes.

  auto operator<=>(const Release&) const = default;
};

inline constexpr Release oldest_release{1, 0, 0};
inline constexpr Release newest_release{1, 6, 0};

/// The last patch of each minor release that we model, oldest first.
std::span<const Release> known_releases();

/// Reads "1.1", "1.1.0" or "1.7.0a0+abc123". Fails on anything else; does not check that we model the release.
Release parse_release(std::string_view text);
bool is_modelled(Release release);
std::string to_string(Release release);
/// "ExecuTorch 1.6.0", or for one that we do not model "ExecuTorch 1.7.0 (by the rules of 1.6)".
std::string describe(Release release);
/// The modelled release whose rules we go by.
Release nearest_modelled(Release release);

enum class KernelLibrary : std::uint8_t {
  wheel,     ///< As PyPI's runtime: optimized kernels where they exist, portable ones otherwise.
  portable,  ///< Portable kernels alone.
};

/// When two layouts count as the same. Every release compares labels; the others are what-ifs.
enum class LayoutRule : std::uint8_t { label, stride, size1 };

std::string_view name_of(KernelLibrary library);
std::string_view name_of(LayoutRule rule);

/// The runtime whose behaviour we predict.
struct Target {
  Release release = newest_release;
  KernelLibrary kernels = KernelLibrary::wheel;
  LayoutRule rule = LayoutRule::label;

  bool operator==(const Target&) const = default;
};

}  // namespace dimscope
