#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/trace/quantization.hpp"
#include "runtime/tensor/agreement.hpp"

// Statistics that take the same memory however many inputs go into them.

namespace dimscope {

/// Where float32's own rounding lies. Equal tensors get this figure, so that every difference of two is a number.
inline constexpr double most_decibels = 140;

/// Signal and noise, summed over any number of tensors. An exact value that is not finite counts for neither.
struct Noise {
  double signal = 0;
  double noise = 0;

  void add(const Tensor& actual, const Tensor& exact);
  /// Within `most_decibels` either way. Absent without a signal.
  [[nodiscard]] std::optional<double> decibels() const;
};

/// Channels of an output that never vary, though the float model's do.
struct DeadChannels {
  std::int64_t dim = 0;
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::int64_t total = 0;
};

struct OutputAccuracy {
  std::optional<double> sqnr;            ///< Absent for what is no float, or is all zero in the float model.
  std::optional<double> top1_agreement;  ///< A share, for what has the shape of scores.
  std::optional<DeadChannels> dead;
};

/// One output against the float model's, over any number of calls.
class OutputTally {
 public:
  void add(const Tensor& actual, const Tensor& exact);
  [[nodiscard]] OutputAccuracy result() const;

 private:
  struct Channel {
    Interval actual;
    Interval exact;
    Noise noise;
    double sum = 0;
    std::int64_t count = 0;
    std::int64_t differing = 0;
  };
  struct Split {
    std::int64_t dim = 0;
    std::vector<Channel> channels;
    bool is_usable = true;  ///< The dim has had one size throughout.
  };

  void add_winners(const Tensor& actual, const Tensor& exact);
  static void add_channels(Split& split, const Tensor& actual, const Tensor& exact);
  static std::optional<DeadChannels> dead_in(const Split& split);

  Noise noise_;
  std::int64_t rows_ = 0;
  std::int64_t agreeing_rows_ = 0;
  std::array<Split, 2> splits_;  ///< Channels lie along the second dim, or the last.
};

/// Counts finite values in bins that widen as the values spread.
class Histogram {
 public:
  static constexpr std::size_t bin_count = 128;

  void add(std::span<const float> values);

  [[nodiscard]] const Interval& range() const { return range_; }
  [[nodiscard]] double bin_width() const { return width_; }
  [[nodiscard]] double left_of(std::size_t bin) const { return (first_ + static_cast<double>(bin)) * width_; }
  [[nodiscard]] const std::array<double, bin_count>& counts() const { return counts_; }

 private:
  void cover(const Interval& range);

  Interval range_;
  double width_ = 0;  ///< A power of two, so that old bins merge exactly.
  double first_ = 0;  ///< In widths.
  std::array<double, bin_count> counts_{};
};

/// What rounding does to one tensor, on the float model's values.
struct RoundingProfile {
  Histogram exact;
  Interval rounded;
  Noise noise;
  double clipping_noise = 0;
  double count = 0;
  double clipped = 0;
  double nonzero = 0;
  double zeroed = 0;   ///< Those of them that round to 0.
  double typical = 0;  ///< The median magnitude of those, in the last tensor.

  void add(const Tensor& rounded_values, const Tensor& exact_values, const std::optional<Levels>& levels);
};

}  // namespace dimscope
