#include "runtime/predict.hpp"

#include <algorithm>
#include <random>

#include "runtime/compare.hpp"
#include "runtime/evaluate.hpp"
#include "runtime/typed.hpp"
#include "runtime/view.hpp"

namespace dimscope {
namespace {

constexpr std::int64_t most_probed_elements = 4 << 20;

template <class Clause>
std::vector<const Clause*> holding(const std::vector<Clause>& clauses, const Target& target) {
  std::vector<const Clause*> active;
  for (const Clause& clause : clauses) {
    if (clause.builds.include(target)) active.push_back(&clause);
  }
  return active;
}

std::vector<const Tensor*> tensors_of(const Call& call) {
  std::vector<const Tensor*> tensors;
  call.for_each_tensor([&](const Tensor& tensor, std::size_t, int) { tensors.push_back(&tensor); });
  return tensors;
}

bool stays_within(const Tensor& view, std::int64_t count) {
  if (view.numel() == 0) return true;
  std::int64_t last = 0;
  for (std::size_t dim = 0; dim < view.sizes.size(); ++dim) {
    if (view.strides[dim] < 0) return false;
    last += (view.sizes[dim] - 1) * view.strides[dim];
  }
  return last < count;
}

/// No one kind of value exposes every fault: comparisons need ties, masks need zeros, and indices must be in range.
struct Sampling {
  double lowest_float;
  double highest_float;
  bool are_floats_whole;
  std::int64_t integer_count;
  double share_of_true;
};
constexpr Sampling samplings[] = {
    {0.5, 4, false, 2, 0.5}, {0, 2, true, 3, 0.1}, {-4, 4, false, 100, 0.9}, {0.01, 1, false, 1, 0.5}};

void fill_randomly(const Tensor& tensor, const Sampling& sampling, std::mt19937& random) {
  const bool is_real_number = is_floating(tensor.dtype) || is_complex(tensor.dtype);
  const Results<float> values(tensor);
  for (float& value : values) {
    const double unit = static_cast<double>(random()) / 0x1p32;
    if (is_real_number) {
      value = static_cast<float>(std::lerp(sampling.lowest_float, sampling.highest_float, unit));
      if (sampling.are_floats_whole) value = std::round(value);
    } else if (tensor.dtype == DType::boolean) {
      value = unit < sampling.share_of_true ? 1 : 0;
    } else {
      value = static_cast<float>(std::floor(unit * static_cast<double>(sampling.integer_count)));
    }
  }
  values.store();
}

/// A written tensor whose sizes change loses its data.
void infer_result_sizes(const Kernel& kernel, Call& call) {
  const Shapes shapes = kernel.infer(call);
  require(shapes.size() == call.out_count(), "the results do not match the out tensors");
  auto shape = shapes.begin();
  call.for_each_tensor([&](Tensor& tensor, std::size_t parameter, int) {
    if (!call.schema->parameters[parameter].is_written) return;
    const Dims& sizes = (shape++)->sizes;
    if (sizes == tensor.sizes) return;
    require(sizes.size() == tensor.sizes.size() && fits_element_count(sizes, INT32_MAX), "a result does not fit");
    tensor = meta_tensor(tensor.dtype, sizes, tensor.dim_order);
  });
}

/// Copies the tensors that the call writes, so that a second run starts from the same bytes.
Call with_own_results(Call call) {
  call.for_each_tensor([&](Tensor& tensor, std::size_t parameter, int) {
    if (!call.schema->parameters[parameter].is_written) return;
    const Tensor copy = empty_tensor(tensor.dtype, tensor.sizes, tensor.dim_order);
    copy_elements(tensor, copy);
    tensor = copy;
  });
  return call;
}

/// The same call on made-up values.
Call sample_of(const Kernel& kernel, Call ideal, const Sampling& sampling, std::mt19937& random) {
  ideal.quirks = nullptr;
  ideal.for_each_tensor([&](Tensor& tensor, std::size_t parameter, int) {
    tensor = zeros_tensor(tensor.dtype, tensor.sizes, tensor.dim_order);
    if (!ideal.schema->parameters[parameter].is_out) fill_randomly(tensor, sampling, random);
  });
  infer_result_sizes(kernel, ideal);  // They may depend on the values.
  ideal.for_each_tensor([](Tensor& tensor, std::size_t, int) {
    require(tensor.numel() <= most_probed_elements, "too large to try");
    if (!tensor.has_data()) tensor = zeros_tensor(tensor.dtype, tensor.sizes, tensor.dim_order);
  });
  return ideal;
}

bool results_differ(const Call& a, const Call& b) {
  for (std::size_t i = 0; i < a.out_count(); ++i) {
    if (compare_values(a.out(i), b.out(i))) return true;
  }
  return false;
}

Outcome outcome_of(const Refusal& refusal) {
  if (refusal.kind == Refusal::Kind::unknown) return Outcome::unknown;
  return refusal.kind == Refusal::Kind::out_of_bounds ? Outcome::wrong : Outcome::refused;
}

}  // namespace

Contract contract_of(const Kernel& kernel, const Target& target) {
  return {holding(kernel.guards, target), holding(kernel.assumes, target), holding(kernel.quirks, target)};
}

std::optional<GuardFailure> first_failed_guard(const Contract& contract, const Call& call, LayoutRule rule,
                                               bool only_layouts) {
  for (const Guard* guard : contract.guards) {
    if (only_layouts && !guard->is_about_layout()) continue;
    try {
      if (guard->passes(call, rule)) continue;
    } catch (const Refusal& refusal) {
      return GuardFailure{guard, refusal};
    }
    const auto kind = guard->aborts ? Refusal::Kind::abort : Refusal::Kind::error;
    return GuardFailure{guard, Refusal(kind, guard->code, guard->rule)};
  }
  return std::nullopt;
}

std::optional<Misaddressing> misaddress(const Contract& contract, const Call& call) {
  if (contract.assumptions.empty()) return std::nullopt;
  bool all_contiguous = true;
  call.for_each_tensor([&](const Tensor& tensor, std::size_t, int) { all_contiguous &= counts_as_contiguous(tensor); });
  if (all_contiguous) return std::nullopt;

  Call labelled = call;
  labelled.for_each_tensor([](Tensor& tensor, std::size_t, int) { tensor = laid_out(tensor, tensor.dim_order); });
  Misaddressing real{.call = labelled};
  const auto before = tensors_of(labelled);
  const auto after = tensors_of(real.call);
  for (const Assumption* assumption : contract.assumptions) {
    assumption->address(real.call);
    real.is_changed.clear();
    for (std::size_t i = 0; i < before.size(); ++i) real.is_changed.push_back(!is_same_view(*before[i], *after[i]));
    if (real.assumption == nullptr && std::ranges::contains(real.is_changed, true)) real.assumption = assumption;
  }
  if (real.assumption == nullptr) return std::nullopt;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (!stays_within(*after[i], before[i]->numel())) out_of_bounds(fmt::format("it {}", real.assumption->text));
  }
  return real;
}

const Quirk* certain_quirk(const Contract& contract, const Call& call) {
  const auto is_certain = [&](const Quirk* quirk) { return quirk->is_certain != nullptr && quirk->is_certain(call); };
  const auto found = std::ranges::find_if(contract.quirks, is_certain);
  return found != contract.quirks.end() ? *found : nullptr;
}

bool Prober::does_harm(const Kernel& kernel, const Contract& contract, const Call& call, const Assumption& broken,
                       bool if_untried) {
  const Distortion as_addressed = [&](const Call& labelled) {
    return misaddress(contract, labelled).transform([](const Misaddressing& real) { return real.call; });
  };
  return broken.is_exact || changes_results(kernel, call, as_addressed).value_or(if_untried);
}

bool Prober::absorbs(const Kernel& kernel, const Call& call, const Misplacement& misplacement) {
  const Distortion with_misplaced_operand = [&](Call real) {
    Tensor& operand = real.addressed(0);
    const Tensor base = laid_out(operand.reshaped(misplacement.sizes), misplacement.order);
    operand = base.strided(operand.sizes, operand.strides);
    return real;
  };
  return changes_results(kernel, call, with_misplaced_operand) == false;
}

std::optional<bool> Prober::changes_results(const Kernel& kernel, const Call& call, const Distortion& distort) {
  std::int64_t elements = 0;
  for (const Tensor* tensor : tensors_of(call)) elements += std::min(tensor->numel(), most_probed_elements + 1);
  if (elements > most_probed_elements) return std::nullopt;

  // Few elements may agree by chance, so small operands get more trials.
  const std::size_t trials = std::size(samplings) * (elements < 4096 ? 8 : 1);
  std::mt19937 random(1);
  std::optional<bool> changes;
  for (std::size_t trial = 0; trial < trials && budget_ > 0 && changes != true; ++trial) {
    budget_ -= elements + 1024;
    try {
      const Call ideal = sample_of(kernel, call, samplings[trial % std::size(samplings)], random);
      const Call labelled = with_own_results(ideal);
      const std::optional<Call> real = distort(labelled);
      run_body(kernel, ideal);
      run_body(kernel, real.value_or(labelled));
      changes = results_differ(labelled, ideal);
    } catch (const Refusal&) {
      continue;  // Our values are not valid for this kernel.
    }
  }
  return changes;
}

Outcome predict(const Kernel& kernel, const Contract& contract, const Call& call, LayoutRule rule, Prober& prober) {
  if (const auto failure = first_failed_guard(contract, call, rule)) {
    return outcome_of(failure->refusal);
  }
  if (!kernel.infer) return Outcome::works;
  try {
    Call sized = call;
    infer_result_sizes(kernel, sized);
    if (certain_quirk(contract, sized) != nullptr) return Outcome::wrong;
    const auto real = misaddress(contract, sized);
    return real && prober.does_harm(kernel, contract, sized, *real->assumption) ? Outcome::wrong : Outcome::works;
  } catch (const Refusal& refusal) {
    return outcome_of(refusal);
  }
}

}  // namespace dimscope
