#include "runtime/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <ranges>
#include <utility>

#include "model/base/error.hpp"
#include "runtime/tensor/dtypes.hpp"
#include "runtime/tensor/typed.hpp"

namespace dimscope {
namespace {

std::optional<Scalar> number_in(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  return std::nullopt;
}

/// Box-Muller, because std::normal_distribution differs between standard libraries.
float next_normal(std::mt19937_64& random) {
  const std::uint64_t bits = random();
  const float radius = std::sqrt(-2 * std::log((static_cast<float>(bits >> 41) + 0.5F) / 0x1p23F));
  return radius * std::cos(2 * std::numbers::pi_v<float> * static_cast<float>(bits & 0xFFFFFF) / 0x1p24F);
}

float next_float(Recipe::Floats kind, std::int64_t index, std::mt19937_64& random) {
  if (kind == Recipe::Floats::ramp) return static_cast<float>(index);
  if (kind == Recipe::Floats::normal) return next_normal(random);
  return 0.1F + 0.8F * static_cast<float>(random() >> 40) / 0x1p24F;
}

Tensor invented_tensor(const TensorValue& declared, const Recipe& recipe, std::mt19937_64& random) {
  Tensor tensor = zeros_tensor(declared.dtype, declared.sizes);
  const bool is_float8 = element_size(tensor.dtype) == 1;
  if ((is_floating(tensor.dtype) || is_complex(tensor.dtype)) && !is_float8) {
    const Results<float> values(tensor);
    for (std::int64_t i = 0; i < values.size(); ++i) values[i] = next_float(recipe.floats, i, random);
    values.store();
  } else if (dtypes::realhbbf16.contains(tensor.dtype)) {
    fill_elements(tensor, tensor.rank() >= 2 ? recipe.matrices : recipe.vectors);
  }
  return tensor;
}

}  // namespace

Inputs logical_inputs(std::vector<Array> arrays) {
  Inputs inputs;
  for (Array& array : arrays) inputs.items.push_back({std::move(array)});
  return inputs;
}

InputSizes declared_sizes(const Method& method) {
  InputSizes sizes;
  for (const ValueIndex input : method.inputs) {
    if (const TensorValue* tensor = method.tensor(input)) sizes[input] = tensor->sizes;
  }
  return sizes;
}

InputSizes sizes_of(const Method& method, const Inputs& inputs) {
  InputSizes sizes;
  const std::vector<ValueIndex> slots = slots_for(method, inputs.items.size());
  for (const auto& [slot, item] : std::views::zip(slots, inputs.items)) {
    if (method.tensor(slot) != nullptr) sizes[slot] = item.array.sizes;
  }
  return sizes;
}

std::vector<ValueIndex> array_slots(const Method& method) {
  std::vector<ValueIndex> slots = method.inputs;
  std::erase_if(slots,
                [&](ValueIndex slot) { return method.tensor(slot) == nullptr && !number_in(method.values[slot]); });
  return slots;
}

std::vector<ValueIndex> slots_for(const Method& method, std::size_t arguments) {
  return arguments == method.inputs.size() ? method.inputs : array_slots(method);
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

Inputs invented_inputs(const Method& method, const Recipe& recipe) {
  Inputs inputs{.are_invented = true};
  std::mt19937_64 random(0);
  for (const ValueIndex input : array_slots(method)) {
    const std::optional<Scalar> number = number_in(method.values[input]);
    const Tensor tensor =
        number ? scalar_tensor(number->dtype(), *number) : invented_tensor(*method.tensor(input), recipe, random);
    inputs.items.push_back({to_array(tensor)});
  }
  return inputs;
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

}  // namespace dimscope
