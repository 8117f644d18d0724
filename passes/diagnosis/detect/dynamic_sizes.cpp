#include "passes/diagnosis/detect/dynamic_sizes.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "model/base/text.hpp"
#include "passes/snapshots/exported_sizes.hpp"
#include "runtime/check.hpp"

namespace dimscope {
namespace {

/// Of each way to pick dims.
constexpr std::size_t most_picks = 12;

struct InputDim {
  ValueIndex input = no_value;
  std::size_t dim = 0;
  std::int64_t bound = 0;
};
using Pick = std::vector<InputDim>;

std::vector<InputDim> dims_that_may_shrink(const Method& method) {
  std::vector<InputDim> dims;
  for (const ValueIndex input : method.inputs) {
    const TensorValue* tensor = method.tensor(input);
    if (tensor == nullptr || tensor->dynamism == Dynamism::fixed) continue;
    for (std::size_t dim = 0; dim < tensor->sizes.size(); ++dim) {
      if (tensor->sizes[dim] > 1) dims.push_back({input, dim, tensor->sizes[dim]});
    }
  }
  return dims;
}

/// Dims that may be one symbol: those with one bound, those in one position, or each alone.
std::vector<Pick> picks_of(const std::vector<InputDim>& dims) {
  std::map<std::int64_t, Pick> by_bound;
  std::map<std::size_t, Pick> by_position;
  for (const InputDim& dim : dims) {
    by_bound[dim.bound].push_back(dim);
    by_position[dim.dim].push_back(dim);
  }
  std::vector<Pick> picks;
  for (const auto& [bound, pick] : by_bound | std::views::take(most_picks)) picks.push_back(pick);
  for (const auto& [position, pick] : by_position | std::views::take(most_picks)) picks.push_back(pick);
  for (const InputDim& dim : dims | std::views::take(most_picks)) picks.push_back({dim});
  return picks;
}

/// Not 1 if it can be helped: that size broadcasts, and so fits by accident.
std::int64_t least_below(std::int64_t bound) { return std::min<std::int64_t>(2, bound - 1); }

/// Least first. The larger ones are for a model with a minimum, or with a stride.
std::vector<InputSizes> smaller_sizes(const Method& method) {
  constexpr std::int64_t (*ways[])(std::int64_t) = {least_below, [](std::int64_t bound) { return (bound + 1) / 2; },
                                                    [](std::int64_t bound) { return bound - 1; },
                                                    [](std::int64_t bound) { return bound - (bound & -bound); }};
  const std::vector<Pick> picks = picks_of(dims_that_may_shrink(method));
  std::vector<InputSizes> candidates;
  for (const auto shrink : ways) {
    for (const Pick& pick : picks) {
      InputSizes sizes = declared_sizes(method);
      for (const auto& [input, dim, bound] : pick) sizes[input][dim] = std::max(shrink(bound), least_below(bound));
      if (!std::ranges::contains(candidates, sizes)) candidates.push_back(std::move(sizes));
    }
  }
  return candidates;
}

Fault works_at_one_size(const Method& method) {
  Fault fault{{.kind = FindingKind::kernel_refuses, .severity = Severity::error, .method = method.name},
              Broken::dynamic_sizes,
              Trigger::input_sizes};
  fault.message =
      "the inputs are declared dynamic, and yet the method refuses every size below their bounds that we tried";
  return fault;
}

}  // namespace

std::optional<InputSizes> least_input_sizes(const History& history, const Method& method) {
  const std::optional<std::vector<Dims>> least = least_sizes(history);
  if (!least || least->size() != method.inputs.size()) return std::nullopt;
  InputSizes sizes;
  for (const auto& [input, dims] : std::views::zip(method.inputs, *least)) {
    if (method.tensor(input) != nullptr) sizes[input] = dims;
  }
  return sizes;
}

std::vector<Fault> check_small_sizes(const Program& program, const Method& method, const Target& target,
                                     const std::optional<InputSizes>& least) {
  std::optional<InputSizes> sizes = least;
  if (!sizes) {
    const std::vector<InputSizes> candidates = smaller_sizes(method);
    if (candidates.empty()) return {};
    sizes = first_fitting(program, method, target, candidates);
    if (!sizes) return {works_at_one_size(method)};
  }
  return errors_at_sizes(check_method(program, method, target, *sizes).faults, *sizes);
}

std::vector<Fault> errors_at_sizes(std::vector<Fault> faults, const InputSizes& sizes) {
  std::vector<std::string> spelled;
  for (const auto& [input, dims] : sizes) spelled.push_back(format_sizes(dims));
  std::erase_if(faults, [](const Fault& fault) { return fault.severity != Severity::error; });
  for (Fault& fault : faults) {
    fault.message = fmt::format("with inputs of sizes {}, {}", some_of(spelled), fault.message);
  }
  return faults;
}

}  // namespace dimscope
