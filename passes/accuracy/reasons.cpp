#include "passes/accuracy/reasons.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

namespace dimscope {
namespace {

/// Four of a tensor's bits go unused.
constexpr double lopsided = 16;

bool has_outlier(const RoundingProfile& weight, const std::optional<Levels>& levels) {
  constexpr double most_zeroed = 0.3;
  constexpr double fewest_steps = 4;
  const double largest = std::max(-weight.exact.range().lowest, weight.exact.range().highest);
  const bool is_coarse = levels && weight.typical < fewest_steps * levels->step;
  return largest > lopsided * weight.typical && (is_coarse || weight.zeroed > most_zeroed * weight.nonzero);
}

bool is_dwarfed(const Site& site, const RoundingProfile& profile, const QuantizedModel& model) {
  if (!site.levels || !std::ranges::contains(model.layers, site.levels, &Layer::joined)) return false;
  return lopsided * profile.exact.range().width() < site.levels->highest - site.levels->lowest;
}

/// Channels that round to 0 beside larger ones leave the whole tensor's SQNR high.
bool accounts_for(const RoundingProfile& profile, const DeadChannels& dead) {
  return 2 * profile.zeroed * static_cast<double>(dead.total) >= profile.nonzero * static_cast<double>(dead.count);
}

Reason reason_at(const Site& site, const RoundingProfile& profile, const QuantizedModel& model,
                 const std::optional<DeadChannels>& dead) {
  constexpr double harmless_sqnr = 30;
  const double sqnr = profile.noise.decibels().value_or(most_decibels);
  if (site.observed && site.observed->empty()) return Reason::never_calibrated;
  if (site.is_weight) return has_outlier(profile, site.levels) ? Reason::outlier_in_weight : Reason::rounding;
  if (sqnr < harmless_sqnr && 2 * profile.clipping_noise > profile.noise.noise) return Reason::clipped;
  const bool hides_channels = site.is_output && dead && sqnr >= sound_sqnr && accounts_for(profile, *dead);
  if (hides_channels || (sqnr < harmless_sqnr && is_dwarfed(site, profile, model))) return Reason::shared_scale;
  return sqnr < sound_sqnr ? Reason::wide_range : Reason::rounding;
}

}  // namespace

LayerAccuracy examine_layer(const QuantizedModel& model, LayerId id, const std::vector<RoundingProfile>& profiles,
                            const std::optional<DeadChannels>& dead) {
  using enum RoundedTensor::Role;
  const Layer& layer = model.layers[id];
  LayerAccuracy examined{.module = layer.module, .node = *layer.node, .position = id};
  std::vector<std::pair<Reason, double>> ranks;
  for (const SiteId index : layer.sites) {
    const Site& site = model.sites[index];
    const RoundedTensor::Role role = site.is_weight ? weight : site.maker == id ? output : input;
    examined.tensors.push_back({role, site.name, site.levels, site.observed, profiles[index]});
    ranks.emplace_back(reason_at(site, profiles[index], model, dead),
                       profiles[index].noise.decibels().value_or(most_decibels));
  }
  if (ranks.empty()) return examined;
  examined.worst_tensor = std::ranges::min_element(ranks) - ranks.begin();
  examined.reason = ranks[examined.worst_tensor].first;
  return examined;
}

double worst_sqnr(const LayerAccuracy& layer) {
  if (layer.tensors.empty()) return most_decibels;
  return layer.tensors[layer.worst_tensor].profile.noise.decibels().value_or(most_decibels);
}

}  // namespace dimscope
