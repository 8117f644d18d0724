#include "passes/replay/variants.hpp"

#include <algorithm>
#include <array>

#include "model/error.hpp"

namespace dimscope {
namespace {

constexpr std::string_view memory_format_ops = "MemoryFormatOpsPass";
constexpr std::string_view spec_prop = "SpecPropPass";
constexpr std::string_view fusion = "QuantFusion";
constexpr std::string_view conv_pattern = "MixedW8A32ConvPattern";

constexpr auto variants = std::to_array<Variant>({
    {memory_format_ops, "contiguous", "A copy with no memory_format becomes contiguous (to 1.1.0)"},
    {memory_format_ops, "preserve", "A copy with no memory_format keeps its input's dim order (the fix, in 1.2.0)"},
    {memory_format_ops, "off", "_skip_dim_order: aten::clone.out and aten::_to_copy.out reach the runtime"},
    {spec_prop, "from-val", "Every spec is made from its node's val"},
    {spec_prop, "follow-input", "Clones and elementwise operators take their first input's order (a rejected fix)"},
    {spec_prop, "stop-at-delegate", "An early return at the first delegate call leaves later nodes with no spec"},
    {fusion, "no-val", "The permutes that the w8a32 fusion inserts have no val (1.1.0)"},
    {fusion, "val", "The permutes that the w8a32 fusion inserts have a val (from 1.2.0)"},
    {conv_pattern, "unguarded", "The shape guards are dead code, so any shape is fused (to 1.2.0)"},
    {conv_pattern, "length-equals-kernel", "Only an input as long as the kernel is fused (from 1.3.0)"},
    {conv_pattern, "length-at-least-kernel", "Any input that the kernel can compute is fused"},
});

/// The names of a pass's variants, or with no pass given, of the passes that have any.
std::vector<std::string> choices(std::string_view pass = {}) {
  std::vector<std::string> names;
  for (const Variant& variant : variants) {
    const std::string name(pass.empty() ? variant.pass : variant.name);
    if ((pass.empty() || variant.pass == pass) && !std::ranges::contains(names, name)) names.push_back(name);
  }
  return names;
}

}  // namespace

std::span<const Variant> all_variants() { return variants; }

std::vector<Variant> variants_for_step(std::string_view step) {
  const bool is_fusion = step == fusion || step == "QuantFusionPass";
  std::vector<Variant> offered;
  for (const Variant& variant : variants) {
    if (is_fusion ? variant.pass == fusion || variant.pass == conv_pattern : variant.pass == step) {
      offered.push_back(variant);
    }
  }
  return offered;
}

std::string_view default_variant(std::string_view pass, Release release) {
  if (pass == memory_format_ops) return release < Release{1, 2} ? "contiguous" : "preserve";
  if (pass == spec_prop) return "from-val";
  if (pass == fusion) return release < Release{1, 2} ? "no-val" : "val";
  if (pass == conv_pattern) return release < Release{1, 3} ? "unguarded" : "length-equals-kernel";
  return {};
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
