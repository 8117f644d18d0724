#include "runtime/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <random>
#include <utility>

#include "model/error.hpp"
#include "model/limits.hpp"
#include "runtime/typed.hpp"

namespace dimscope {
namespace {

constexpr Limit made_up_bytes{"bytes of inputs that dimscope makes up (give real ones)", 256 << 20};

/// Floats come from `next_float`, in logical order.
Inputs invent_inputs(const Method& method, const std::function<float(std::int64_t index)>& next_float) {
  Inputs inputs{.are_invented = true};
  std::uint64_t bytes = 0;
  const auto add = [&](const Tensor& tensor) { inputs.items.push_back({to_array(tensor)}); };
  for (const ValueIndex input : method.inputs) {
    const Value& value = method.values[input];
    if (const auto* integer = std::get_if<std::int64_t>(&value)) add(scalar_tensor(DType::int64, *integer));
    if (const auto* real = std::get_if<double>(&value)) add(scalar_tensor(DType::float64, *real));
    if (const auto* flag = std::get_if<bool>(&value)) add(scalar_tensor(DType::boolean, *flag));
    const auto* declared = std::get_if<TensorValue>(&value);
    if (declared == nullptr) continue;

    bytes += declared->bytes();
    made_up_bytes.enforce(bytes);
    const Tensor tensor = zeros_tensor(declared->dtype, declared->sizes);
    const bool is_float8 = element_size(tensor.dtype) == 1;
    if ((is_floating(tensor.dtype) || is_complex(tensor.dtype)) && !is_float8) {
      const Results<float> values(tensor);
      for (std::int64_t i = 0; i < values.size(); ++i) values[i] = next_float(i);
      values.store();
    }
    add(tensor);
  }
  return inputs;
}

}  // namespace

Inputs logical_inputs(std::vector<Array> arrays) {
  Inputs inputs;
  for (Array& array : arrays) inputs.items.push_back({std::move(array)});
  return inputs;
}

Inputs named_inputs(const NamedArrays& arrays) {
  const auto is_input = [](const auto& entry) {
    const std::string_view name = entry.first;
    return name.size() > 5 && name.starts_with("input") && name.find_first_not_of("0123456789", 5) == name.npos;
  };
  std::vector<Array> ordered;
  for (std::int64_t i = 0, count = std::ranges::count_if(arrays, is_input); i < count; ++i) {
    const auto found = arrays.find(fmt::format("input{}", i));
    if (found == arrays.end()) fail("has later inputs, but no array input{}", i);
    ordered.push_back(found->second);
  }
  return logical_inputs(std::move(ordered));
}

Inputs::Item raw_input(const Method& method, std::size_t index, Bytes bytes, std::optional<DimOrder> order) {
  if (index >= method.inputs.size()) fail("the method has only {}", counted(method.inputs.size(), "input"));
  const TensorValue* tensor = method.tensor(method.inputs[index]);
  if (tensor == nullptr) fail("input {} is not a tensor", index);
  if (bytes.size() != tensor->bytes()) {
    fail("has {} bytes, but input {} is {} {}, which takes {}", bytes.size(), index, name_of(tensor->dtype),
         format_sizes(tensor->sizes), tensor->bytes());
  }
  return {make_array(tensor->dtype, tensor->sizes, order.value_or(tensor->dim_order), std::move(bytes)), true};
}

Inputs random_inputs(const Method& method, std::uint64_t seed) {
  // Box-Muller, because std::normal_distribution differs between standard libraries.
  std::mt19937_64 random(seed);
  return invent_inputs(method, [&](std::int64_t) {
    const std::uint64_t bits = random();
    const float radius = std::sqrt(-2 * std::log((static_cast<float>(bits >> 41) + 0.5F) / 0x1p23F));
    return radius * std::cos(2 * std::numbers::pi_v<float> * static_cast<float>(bits & 0xFFFFFF) / 0x1p24F);
  });
}

Inputs ramp_inputs(const Method& method) {
  return invent_inputs(method, [](std::int64_t index) { return static_cast<float>(index); });
}

std::vector<Inputs> bundled_inputs(const Program& program, const Method& method) {
  std::vector<Inputs> cases;
  for (const BundledCase& bundled : program.bundled_cases) {
    if (bundled.method != method.name) continue;
    Inputs& inputs = cases.emplace_back(Inputs{.expected_outputs = bundled.expected_outputs});
    for (const Array& array : bundled.inputs) inputs.items.push_back({array, true});
  }
  return cases;
}

Inputs default_inputs(const Program& program, const Method& method) {
  std::vector<Inputs> cases = bundled_inputs(program, method);
  return cases.empty() ? random_inputs(method) : std::move(cases.front());
}

}  // namespace dimscope
