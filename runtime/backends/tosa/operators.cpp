#include "runtime/backends/tosa/operators.hpp"

#include <cmath>
#include <map>
#include <utility>

#include "runtime/evaluate.hpp"
#include "runtime/tensor/typed.hpp"

namespace dimscope::tosa {
namespace {

std::map<std::string_view, GraphOperator> all_operators() {
  std::map<std::string_view, GraphOperator> all;
  for (const auto family : {elementwise_operators, movement_operators, scaling_operators, window_operators}) {
    for (const auto& [name, body] : family()) all[name] = body;
  }
  return all;
}

}  // namespace

GraphOperator find_operator(std::string_view target) {
  constexpr std::string_view prefix = "tosa::";
  if (!target.starts_with(prefix)) return nullptr;
  static const std::map<std::string_view, GraphOperator> operators = all_operators();
  const auto found = operators.find(target.substr(prefix.size()));
  return found == operators.end() ? nullptr : found->second;
}

Tensor aten(std::string_view name, std::vector<Arg> args) {
  return evaluate(*find_kernel(fmt::format("aten::{}", name)), std::move(args)).at(0);
}

Dims integers_of(const Call& call, ArgKey key) {
  const auto* tensor = std::get_if<Tensor>(&call[key]);
  if (tensor == nullptr) return call.ints(key);
  const Values<std::int64_t> values(*tensor);
  return {values.begin(), values.end()};
}

Scalar number_of(const Call& call, ArgKey key) {
  if (!call.has(key)) return 0;
  const auto* tensor = std::get_if<Tensor>(&call[key]);
  return tensor == nullptr ? call.scalar(key) : first_element(*tensor);
}

Tensor saturated(const Tensor& values, DType dtype) {
  const double count = std::exp2(8.0 * static_cast<double>(std::min<std::size_t>(element_size(dtype), 6)));
  const auto lowest = static_cast<std::int64_t>(dtype == DType::uint8 ? 0 : -count / 2);
  const std::int64_t highest = lowest + static_cast<std::int64_t>(count) - 1;
  return contiguous(aten("clamp", {values, Scalar(lowest), Scalar(highest)}), dtype);
}

std::int64_t apply_scale(std::int64_t value, std::int64_t multiplier, std::int64_t shift, bool rounds_twice) {
  constexpr std::int64_t first_rounding = 1 << 30;
  __int128 sum = (static_cast<__int128>(value) * multiplier) + (std::int64_t{1} << (shift - 1));
  if (rounds_twice && shift > 31) sum += value >= 0 ? first_rounding : -first_rounding;
  return static_cast<std::int64_t>(sum >> shift);
}

}  // namespace dimscope::tosa
