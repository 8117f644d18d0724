#include "runtime/kernels/window.hpp"

#include <limits>
#include <string>

#include "runtime/tensor/refusal.hpp"

namespace dimscope {
namespace {

/// The runtime's sizes are 32-bit. The bound also keeps our products of two such numbers from overflowing.
constexpr std::int64_t largest_size = std::numeric_limits<std::int32_t>::max();

}  // namespace

std::int64_t Axis::windows(std::int64_t input, bool ceil_mode) const {
  const std::int64_t room = input + before + after - span() + (ceil_mode ? stride - 1 : 0);
  require(room >= 0, "a window of {} does not fit a padded size of {}", span(), input + before + after);
  const std::int64_t count = room / stride + 1;
  const bool starts_in_padding = ceil_mode && (count - 1) * stride >= input + before;
  return starts_in_padding ? count - 1 : count;
}

std::int64_t Axis::spread(std::int64_t input) const {
  require(input <= largest_size, "a size of {} is too large", input);
  return (input - 1) * stride + span() - before - after;
}

Dims per_axis(std::string_view name, DimsView numbers, std::size_t rank, std::int64_t least) {
  require(numbers.size() == 1 || numbers.size() == rank, "{} has {} numbers for {} dims", name, numbers.size(), rank);
  for (const std::int64_t number : numbers) {
    require(number >= least && number <= largest_size, "a {} of {} is out of range", name, number);
  }
  return numbers.size() == rank ? Dims(numbers.begin(), numbers.end()) : Dims(rank, numbers[0]);
}

Window make_window(DimsView kernel, DimsView stride, DimsView dilation, DimsView before, DimsView after) {
  const std::size_t rank = kernel.size();
  const Dims kernels = per_axis("kernel size", kernel, rank, 1);
  const Dims strides = per_axis("stride", stride, rank, 1);
  const Dims dilations = per_axis("dilation", dilation, rank, 1);
  const Dims befores = per_axis("padding", before, rank, 0);
  const Dims afters = after.empty() ? befores : per_axis("padding", after, rank, 0);
  Window window;
  for (std::size_t i = 0; i < rank; ++i) {
    window.push_back({kernels[i], strides[i], dilations[i], befores[i], afters[i]});
  }
  return window;
}

Assumption addressed_like(std::string_view model, Names operands) {
  std::string text = fmt::format("addresses {} as it does {}", listed({operands.begin(), operands.end()}), model);
  return addressing(std::move(text), [model, operands](Call& call) {
    const Tensor& first = call.tensor(model);
    for (const std::string_view name : operands) {
      if (call.has(name) && call.tensor(name).sizes == first.sizes) call.addressed(name).strides = first.strides;
    }
  });
}

}  // namespace dimscope
