#include "passes/accuracy/measures.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "runtime/tensor/typed.hpp"

namespace dimscope {
namespace {

void widen(Interval& interval, double value) {
  interval = {std::min(interval.lowest, value), std::max(interval.highest, value)};
}

void add_pair(Noise& sum, double actual, double exact) {
  if (!std::isfinite(exact)) return;
  sum.signal += exact * exact;
  sum.noise += (actual - exact) * (actual - exact);
}

/// Classes of a batch, perhaps still with two dims of size 1; or a vocabulary at each position.
bool has_shape_of_scores(const Dims& sizes) {
  constexpr std::int64_t least_vocabulary = 2000;
  if (sizes.size() == 3) return sizes.back() >= least_vocabulary;
  const bool is_batch = sizes.size() == 2 || (sizes.size() == 4 && sizes[2] * sizes[3] == 1);
  return is_batch && sizes[1] > 1;
}

double median_magnitude(const Tensor& tensor) {
  std::vector<double> values = sample_of(tensor).values;
  std::erase_if(values, [](double value) { return value == 0 || !std::isfinite(value); });
  for (double& value : values) value = std::abs(value);
  std::ranges::sort(values);
  return values.empty() ? 0 : values[values.size() / 2];
}

}  // namespace

void Noise::add(const Tensor& actual, const Tensor& exact) {
  if (actual.sizes != exact.sizes) {
    noise = std::numeric_limits<double>::infinity();
    return;
  }
  const Values<float> got(actual);
  const Values<float> wanted(exact);
  Noise sum;
  for (std::int64_t i = 0; i < got.size(); ++i) add_pair(sum, got[i], wanted[i]);
  signal += sum.signal;
  noise += sum.noise;
}

std::optional<double> Noise::decibels() const {
  if (signal == 0) return std::nullopt;
  if (std::isnan(noise)) return -most_decibels;
  return std::clamp(10 * std::log10(signal / noise), -most_decibels, most_decibels);
}

void OutputTally::add(const Tensor& actual, const Tensor& exact) {
  // A size that depends on values, such as the count of boxes kept, leaves nothing to hold element against element.
  if (!is_floating(exact.dtype) || actual.sizes != exact.sizes || exact.numel() == 0) return;
  noise_.add(actual, exact);
  if (has_shape_of_scores(exact.sizes)) add_winners(actual, exact);
  if (exact.rank() == 0) return;
  splits_[0].dim = exact.rank() - 1;
  splits_[1].dim = 1;
  add_channels(splits_[0], actual, exact);
  if (exact.rank() > 2) add_channels(splits_[1], actual, exact);
}

void OutputTally::add_winners(const Tensor& actual, const Tensor& exact) {
  const Values<float> got(actual);
  const Values<float> wanted(exact);
  const std::int64_t length = exact.size(exact.rank() == 3 ? 2 : 1);
  const auto winner = [&](const float* row) { return std::max_element(row, row + length) - row; };
  for (std::int64_t start = 0; start < got.size(); start += length, ++rows_) {
    if (winner(got.data() + start) == winner(wanted.data() + start)) ++agreeing_rows_;
  }
}

void OutputTally::add_channels(Split& split, const Tensor& actual, const Tensor& exact) {
  const std::int64_t size = exact.size(split.dim);
  if (split.channels.empty()) split.channels.resize(size);
  split.is_usable = split.is_usable && std::ssize(split.channels) == size;
  if (!split.is_usable) return;
  const Values<float> got(actual);
  const Values<float> wanted(exact);
  const std::int64_t run = element_count(DimsView(exact.sizes).subspan(split.dim + 1));
  for (std::int64_t i = 0; i < got.size();) {
    for (Channel& channel : split.channels) {
      for (const std::int64_t end = i + run; i < end; ++i) {
        widen(channel.actual, got[i]);
        widen(channel.exact, wanted[i]);
        add_pair(channel.noise, got[i], wanted[i]);
        channel.sum += wanted[i];
        channel.differing += got[i] == wanted[i] ? 0 : 1;
      }
      channel.count += run;
    }
  }
}

std::optional<DeadChannels> OutputTally::dead_in(const Split& split) {
  constexpr std::int64_t least_count = 8;
  constexpr double sound_decibels = 20;
  if (!split.is_usable || split.channels.empty() || split.channels.front().count < least_count) return std::nullopt;
  double mean_total = 0;
  for (const Channel& channel : split.channels) mean_total += channel.sum / static_cast<double>(channel.count);
  const auto is_positive = [](const Channel& channel) { return channel.exact.lowest >= 0; };
  // Of probabilities, those of the classes that did not come up round to 0 as they should.
  if (std::abs(mean_total - 1) < 1e-3 && std::ranges::all_of(split.channels, is_positive)) return std::nullopt;
  const auto is_dead = [&](const Channel& channel) {
    const bool is_stuck = channel.actual.width() == 0 && channel.exact.width() > 0;
    return is_stuck && 2 * channel.differing > channel.count && channel.noise.decibels() < sound_decibels;
  };
  const auto first = std::ranges::find_if(split.channels, is_dead);
  if (first == split.channels.end()) return std::nullopt;
  return DeadChannels{split.dim, first - split.channels.begin(), std::ranges::count_if(split.channels, is_dead),
                      std::ssize(split.channels)};
}

OutputAccuracy OutputTally::result() const {
  OutputAccuracy result{.sqnr = noise_.decibels(),
                        .dead = dead_in(splits_[1]).or_else([&] { return dead_in(splits_[0]); })};
  if (rows_ > 0) result.top1_agreement = static_cast<double>(agreeing_rows_) / static_cast<double>(rows_);
  return result;
}

void Histogram::cover(const Interval& range) {
  const Histogram old = *this;
  widen(range_, range.lowest);
  widen(range_, range.highest);
  const double magnitude = std::max({-range_.lowest, range_.highest, 1e-30});
  width_ =
      std::max(width_, std::exp2(std::ceil(std::log2(std::max(range_.width(), magnitude / 1024) / (bin_count - 1)))));
  first_ = std::floor(range_.lowest / width_);
  counts_ = {};
  for (std::size_t bin = 0; bin < bin_count; ++bin) {
    if (old.counts_[bin] > 0) {
      counts_.at(static_cast<std::size_t>(std::floor(old.left_of(bin) / width_) - first_)) += old.counts_[bin];
    }
  }
}

void Histogram::add(std::span<const float> values) {
  Interval range;
  for (const float value : values) {
    if (std::isfinite(value)) widen(range, value);
  }
  if (range.empty()) return;
  cover(range);
  const double per_width = 1 / width_;
  for (const float value : values) {
    if (std::isfinite(value)) ++counts_[std::min(static_cast<std::size_t>(value * per_width - first_), bin_count - 1)];
  }
}

void RoundingProfile::add(const Tensor& rounded_values, const Tensor& exact_values,
                          const std::optional<Levels>& levels) {
  if (rounded_values.sizes != exact_values.sizes) return;
  const Values<float> got(rounded_values);
  const Values<float> wanted(exact_values);
  exact.add({wanted.begin(), wanted.end()});
  noise.add(got.tensor(), wanted.tensor());
  typical = median_magnitude(wanted.tensor());
  const double infinity = std::numeric_limits<double>::infinity();
  const Interval kept =
      levels ? Interval{levels->lowest - levels->step, levels->highest + levels->step} : Interval{-infinity, infinity};
  count += static_cast<double>(got.size());
  for (std::int64_t i = 0; i < got.size(); ++i) {
    widen(rounded, got[i]);
    nonzero += wanted[i] != 0 ? 1 : 0;
    zeroed += wanted[i] != 0 && got[i] == 0 ? 1 : 0;
    if (!std::isfinite(wanted[i]) || (wanted[i] >= kept.lowest && wanted[i] <= kept.highest)) continue;
    ++clipped;
    clipping_noise += std::pow(double{got[i]} - wanted[i], 2);
  }
}

}  // namespace dimscope
