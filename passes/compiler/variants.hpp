#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/target.hpp"

namespace dimscope {

/// One way that a pass has behaved, or was proposed to.
struct Variant {
  std::string_view pass;  ///< The key in VariantChoices.
  std::string_view name;
  std::string_view summary;  ///< One line.
  std::optional<Release> default_since;
  std::string_view part_of;  ///< The pass that runs it, where `pass` is only a pattern.

  [[nodiscard]] std::string_view step() const { return part_of.empty() ? pass : part_of; }
};

/// Variant names by pass.
using VariantChoices = std::map<std::string, std::string, std::less<>>;

/// Grouped by pass.
std::span<const Variant> all_variants();

/// The variants to offer on a step of this name. A fusion's include those of its pattern.
std::vector<Variant> variants_for_step(std::string_view step);

/// The variant that the release itself runs.
std::string_view default_variant(std::string_view pass, Release release);

/// Reads settings such as "SpecPropPass=follow-input". Fails, listing the choices, on one that is unknown.
VariantChoices parse_variants(const std::vector<std::string>& settings);

}  // namespace dimscope
