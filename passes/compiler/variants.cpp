#include "passes/compiler/variants.hpp"

#include <algorithm>
#include <array>

#include "model/base/error.hpp"
#include "model/base/since.hpp"
#include "passes/compiler/backends/registry.hpp"

namespace dimscope {
namespace {

constexpr std::string_view memory_format_ops = "MemoryFormatOpsPass";
constexpr std::string_view spec_prop = "SpecPropPass";

constexpr auto stock_variants = std::to_array<Variant>({
    {memory_format_ops, "contiguous", "A copy with no memory_format becomes contiguous (to 1.1.0)", Release{}},
    {memory_format_ops, "preserve", "A copy with no memory_format keeps its input's dim order (the fix, in 1.2.0)",
     since::copies_preserve_their_dim_order},
    {memory_format_ops, "off", "_skip_dim_order: aten::clone.out and aten::_to_copy.out reach the runtime"},
    {spec_prop, "from-val", "Every spec is made from its node's val", Release{}},
    {spec_prop, "follow-input", "Clones and elementwise operators take their first input's order (a rejected fix)"},
    {spec_prop, "stop-at-delegate", "An early return at the first delegate call leaves later nodes with no spec"},
});

/// The names of a pass's variants, or with no pass given, of the passes that have any.
std::vector<std::string> choices(std::string_view pass = {}) {
  std::vector<std::string> names;
  for (const Variant& variant : all_variants()) {
    const std::string name(pass.empty() ? variant.pass : variant.name);
    if ((pass.empty() || variant.pass == pass) && !std::ranges::contains(names, name)) names.push_back(name);
  }
  return names;
}

}  // namespace

std::span<const Variant> all_variants() {
  static const std::vector<Variant> all = [] {
    std::vector<Variant> variants(stock_variants.begin(), stock_variants.end());
    variants.append_range(backend_passes().variants);
    return variants;
  }();
  return all;
}

std::vector<Variant> variants_for_step(std::string_view step) {
  std::vector<Variant> offered;
  for (const Variant& variant : all_variants()) {
    if (native_pipeline()[pipeline_position(variant.step())].is_called(step)) offered.push_back(variant);
  }
  return offered;
}

std::string_view default_variant(std::string_view pass, Release release) {
  std::string_view latest;
  for (const Variant& variant : all_variants()) {
    if (variant.pass == pass && variant.default_since && release >= *variant.default_since) latest = variant.name;
  }
  return latest;
}

VariantChoices parse_variants(const std::vector<std::string>& settings) {
  VariantChoices chosen;
  for (const std::string& setting : settings) {
    const std::size_t equals = setting.find('=');
    const std::string pass = setting.substr(0, equals);
    const std::string name = equals == std::string::npos ? "" : setting.substr(equals + 1);
    if (!std::ranges::contains(choices(), pass)) fail("{} has no variants; {} do", pass, listed(choices()));
    if (!std::ranges::contains(choices(pass), name)) {
      fail("{} is not a variant; write {}= and then {}", setting, pass, listed(choices(pass), "or"));
    }
    chosen[pass] = name;
  }
  return chosen;
}

}  // namespace dimscope
