#include "runtime/contract/predict.hpp"

#include <algorithm>

#include "runtime/tensor/relabelling.hpp"

namespace dimscope {
namespace {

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
      return GuardFailure{guard, refusal, true};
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
    if (stays_within(after[i]->sizes, after[i]->strides, before[i]->numel())) continue;
    out_of_bounds(fmt::format("it {}", real.assumption->text));
  }
  return real;
}

const Quirk* certain_quirk(const Contract& contract, const Call& call) {
  const auto is_certain = [&](const Quirk* quirk) { return quirk->is_certain != nullptr && quirk->is_certain(call); };
  const auto found = std::ranges::find_if(contract.quirks, is_certain);
  return found != contract.quirks.end() ? *found : nullptr;
}

}  // namespace dimscope
