#include "passes/snapshots/trial_inputs.hpp"

#include <algorithm>
#include <random>
#include <ranges>
#include <utility>

#include "passes/snapshots/exported_sizes.hpp"
#include "passes/snapshots/graph_traits.hpp"

namespace dimscope {
namespace {

/// One less in each dynamic dim, but not 1, which an export may have ruled out. Absent where a dim is derived from
/// another, as "2*s0" is.
std::optional<Dims> other_sizes(const TensorVal& val) {
  Dims sizes = val.sizes;
  for (auto&& [size, symbol] : std::views::zip(sizes, val.symbolic_sizes)) {
    if (symbol.find_first_not_of("s0123456789") != std::string::npos) return std::nullopt;
    if (!symbol.empty()) size += size > 2 ? -1 : 1;
  }
  return sizes;
}

/// Cut short, or filled up with zeros.
Array resized(const Array& array, const Dims& sizes) {
  const Tensor result = zeros_tensor(array.dtype, sizes);
  Tensor from = to_tensor(array);
  Tensor to = result;
  for (std::int64_t dim = 0; dim < result.rank(); ++dim) {
    const std::int64_t shared = std::min(from.size(dim), to.size(dim));
    from = from.sliced(dim, 0, shared);
    to = to.sliced(dim, 0, shared);
  }
  copy_elements(from, to);
  return to_array(result);
}

/// Absent if the model has no dynamic sizes that we can vary.
std::optional<OptionalArrays> with_other_sizes(OptionalArrays inputs, const History& history) {
  const std::vector<const Node*> nodes = user_inputs(history.first_graph());
  bool has_changed = false;
  for (auto&& [input, node] : std::views::zip(inputs, nodes)) {
    const TensorVal* val = node->val.tensor();
    if (val == nullptr || !input || val->symbolic_sizes.empty()) continue;
    const std::optional<Dims> sizes = other_sizes(*val);
    if (!sizes) return std::nullopt;
    input = resized(*input, *sizes);
    has_changed = true;
  }
  return has_changed ? std::optional(std::move(inputs)) : std::nullopt;
}

OptionalArrays normal_inputs(const History& history, double sign) {
  const Example* example = example_of(history.trace(), history.lane());
  std::mt19937_64 generator;
  std::normal_distribution<double> normal;
  OptionalArrays inputs;
  for (const Node* node : user_inputs(history.first_graph())) {
    const TensorVal* val = node->val.tensor();
    if (val != nullptr && is_floating(val->dtype)) {
      const Tensor values = empty_tensor(DType::float64, val->sizes);
      std::generate_n(values.as<double>(), values.numel(), [&] { return sign * normal(generator); });
      inputs.emplace_back(to_array(contiguous(values, val->dtype)));
    } else if (example != nullptr && inputs.size() < example->inputs.size()) {
      inputs.push_back(example->inputs[inputs.size()]);
    } else {
      inputs.push_back(val == nullptr ? std::nullopt : std::optional(to_array(zeros_tensor(val->dtype, val->sizes))));
    }
  }
  return inputs;
}

}  // namespace

const Example* example_of(const Trace& trace, LaneId lane) {
  for (const Step& step : trace.steps | std::views::reverse) {
    if (step.lane == lane && step.example) return step.example.get();
  }
  return nullptr;
}

bool fits(const OptionalArrays& inputs, const History& history) {
  return std::ranges::equal(
      inputs, user_inputs(history.first_graph()), [](const std::optional<Array>& input, const Node* node) {
        const TensorVal* val = node->val.tensor();
        return val == nullptr || (input && same_static_sizes(input->sizes, *val) && input->dtype == val->dtype);
      });
}

std::vector<OptionalArrays> made_up_trials(const History& history) {
  std::vector<OptionalArrays> sets = {normal_inputs(history, 1), normal_inputs(history, -1)};
  if (auto other = with_other_sizes(sets.front(), history)) sets.push_back(*std::move(other));
  return sets;
}

std::optional<OptionalArrays> least_example(const History& history) {
  const Example* example = example_of(history.trace(), history.lane());
  const std::optional<std::vector<Dims>> least = least_sizes(history);
  if (example == nullptr || !least || least->size() != example->inputs.size()) return std::nullopt;
  OptionalArrays inputs = example->inputs;
  for (auto&& [input, sizes] : std::views::zip(inputs, *least)) {
    if (input && input->sizes.size() == sizes.size()) input = resized(*input, sizes);
  }
  return inputs;
}

Inputs as_program_inputs(const OptionalArrays& arrays) {
  std::vector<Array> present;
  for (const std::optional<Array>& array : arrays) {
    if (array) present.push_back(*array);
  }
  return logical_inputs(std::move(present));
}

std::vector<Dims> sizes_in(const OptionalArrays& arrays) {
  std::vector<Dims> sizes;
  for (const std::optional<Array>& array : arrays) sizes.push_back(array ? array->sizes : Dims());
  return sizes;
}

bool same_arrays(const OptionalArrays& a, const OptionalArrays& b) {
  return std::ranges::equal(a, b, [](const std::optional<Array>& x, const std::optional<Array>& y) {
    if (!x || !y) return x.has_value() == y.has_value();
    return x->dtype == y->dtype && x->sizes == y->sizes &&
           with_dim_order(*x, y->dim_order).bytes.text() == y->bytes.text();
  });
}

}  // namespace dimscope
