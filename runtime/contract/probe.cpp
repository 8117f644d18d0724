#include "runtime/contract/probe.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "runtime/contract/miniature.hpp"
#include "runtime/evaluate.hpp"
#include "runtime/tensor/agreement.hpp"
#include "runtime/tensor/relabelling.hpp"
#include "runtime/tensor/typed.hpp"

namespace dimscope {
namespace {

constexpr std::int64_t most_probed_elements = 4 << 20;
/// Once this many elements have been made up in all, even calls that are small enough are tried in miniature.
constexpr std::int64_t most_elements_tried_whole = 32 << 20;
/// Fewer elements may agree by chance, and so get more trials.
constexpr std::int64_t few_elements = 4096;

/// For all the trials of one check.
constexpr Cost most_for_probes{.operations = 3e9, .bytes = 512 << 20};
constexpr double operations_per_trial = 20'000;
constexpr double operations_per_made_up_element = 10;

/// Over all of the call's tensors, but not much beyond what we would try.
std::int64_t elements_of(const Call& call) {
  std::int64_t elements = 0;
  call.for_each_tensor(
      [&](const Tensor& tensor, std::size_t, int) { elements += std::min(tensor.numel(), most_probed_elements + 1); });
  return elements;
}

/// A delegate's blob was compiled for its sizes, and so has no miniature.
bool takes_any_sizes(const Kernel& kernel) { return find_kernel(kernel.name) == &kernel; }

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

bool Prober::can_try_whole(const Call& call) const {
  const std::int64_t elements = elements_of(call);
  return elements < few_elements || (elements <= most_probed_elements && elements_made_up_ < most_elements_tried_whole);
}

std::optional<bool> Prober::does_harm(const Kernel& kernel, const Contract& contract, const Call& call,
                                      const Assumption& broken) {
  if (broken.is_exact) return true;
  const Distortion as_addressed = [&](const Call& labelled) {
    const std::optional<Misaddressing> real = misaddress(contract, labelled);
    return real ? real->call : labelled;
  };
  if (can_try_whole(call) || !takes_any_sizes(kernel)) return changes_results(kernel, call, as_addressed);

  const Distortion surely_misaddressed = [&](const Call& labelled) {
    const std::optional<Misaddressing> real = misaddress(contract, labelled);
    if (!real || labelled.out().numel() == 0) cannot_tell("the miniature does not show the fault");
    return real->call;
  };
  const std::optional<bool> in_miniature = changes_results(kernel, miniature_of(call), surely_misaddressed);
  return in_miniature ? in_miniature : changes_results(kernel, call, as_addressed);
}

bool Prober::absorbs(const Kernel& kernel, const Call& call, const Misplacement& misplacement) {
  Call tried = call;
  Dims base_sizes = misplacement.sizes;
  // A view's arguments name places in the true sizes.
  if (!can_try_whole(call) && takes_any_sizes(kernel) && !kernel.view) {
    Tensor& operand = tried.addressed(0);
    if (const auto small = miniature_of_reshape(base_sizes, operand.sizes)) {
      base_sizes = small->first;
      operand = meta_tensor(operand.dtype, small->second, operand.dim_order);
      tried.for_each_tensor([&](Tensor& tensor, std::size_t parameter, int) {
        if (!tried.schema->parameters[parameter].is_out) return;
        tensor = meta_tensor(tensor.dtype, Dims(tensor.sizes.size(), 1), tensor.dim_order);  // Inferred anew.
      });
    }
  }
  const Distortion with_misplaced_operand = [&](Call real) {
    Tensor& operand = real.addressed(0);
    const Tensor base = laid_out(operand.reshaped(base_sizes), misplacement.order);
    operand = base.strided(operand.sizes, operand.strides);
    return real;
  };
  return changes_results(kernel, tried, with_misplaced_operand) == false;
}

bool Prober::can_afford(const Kernel& kernel, const Call& trial) {
  const Cost cost = cost_of(kernel, trial);
  const double spent = operations_spent_ + 2 * cost.operations;
  if (spent > most_for_probes.operations || cost.bytes > most_for_probes.bytes) return false;
  operations_spent_ = spent;
  return true;
}

std::optional<bool> Prober::changes_results(const Kernel& kernel, const Call& call, const Distortion& distort) {
  const std::int64_t elements = elements_of(call);
  if (elements > most_probed_elements) return std::nullopt;

  const std::size_t trials = std::size(samplings) * (elements < few_elements ? 8 : 1);
  std::mt19937 random(1);
  std::optional<bool> changes;
  for (std::size_t trial = 0; trial < trials && changes != true; ++trial) {
    elements_made_up_ += elements;
    try {
      if (operations_spent_ > most_for_probes.operations) return std::nullopt;
      operations_spent_ += operations_per_trial + operations_per_made_up_element * static_cast<double>(elements);
      const Call ideal = sample_of(kernel, call, samplings[trial % std::size(samplings)], random);
      if (!can_afford(kernel, ideal)) return std::nullopt;
      const Call labelled = with_own_results(ideal);
      const Call real = distort(labelled);
      run_body(kernel, ideal);
      run_body(kernel, real);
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
    if (!real) return Outcome::works;
    const std::optional<bool> does_harm = prober.does_harm(kernel, contract, sized, *real->assumption);
    if (!does_harm) return Outcome::unknown;
    return *does_harm ? Outcome::wrong : Outcome::works;
  } catch (const Refusal& refusal) {
    return outcome_of(refusal);
  }
}

}  // namespace dimscope
