#include "passes/repair/replan.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "model/formats/pte_data.hpp"
#include "model/program/dataflow.hpp"
#include "passes/compiler/memory_plan.hpp"
#include "runtime/backends/backend.hpp"

namespace dimscope {
namespace {

struct Arena {
  std::vector<Allocation*> places;
  std::vector<MemoryRequest> requests;
  std::uint64_t kept_from = UINT64_MAX;  ///< The stretch in which tensors keep their places.
  std::uint64_t kept_to = 0;
};

/// The instructions that each backward jump repeats.
std::vector<Lifetime> loops_in(const Method& method) {
  std::vector<Lifetime> loops;
  for (std::int64_t at = 0; at < std::ssize(method.instructions); ++at) {
    const auto* jump = std::get_if<JumpFalseCall>(&method.instructions[at]);
    if (jump != nullptr && jump->destination <= at) loops.push_back({jump->destination, at});
  }
  return loops;
}

/// A tensor that crosses a loop's boundary must last through every round.
Lifetime through_loops(Lifetime lifetime, const std::vector<Lifetime>& loops) {
  for (const Lifetime& loop : loops) {
    const bool overlaps = lifetime.first <= loop.last && loop.first <= lifetime.last;
    const bool is_inside = loop.first <= lifetime.first && lifetime.last <= loop.last;
    if (overlaps && !is_inside) lifetime = {std::min(lifetime.first, loop.first), std::max(lifetime.last, loop.last)};
  }
  return lifetime;
}

/// The largest that all its offsets have. Where it is larger than the planner's by chance, so are the tensors.
std::uint64_t planned_alignment(const Method& method) {
  constexpr std::uint64_t page_size = 4096;
  std::uint64_t bits = page_size;
  for (const Value& value : method.values) {
    const auto* tensor = std::get_if<TensorValue>(&value);
    if (tensor != nullptr && tensor->allocation) bits |= tensor->allocation->offset;
  }
  return std::uint64_t{1} << std::countr_zero(bits);
}

std::map<std::uint32_t, Arena> gather_requests(Method& method, const Dataflow& flow,
                                               const std::map<ValueIndex, Allocation>& kept, std::uint64_t alignment) {
  std::map<std::uint32_t, Arena> arenas;
  const auto request = [&](Allocation& place, std::uint64_t bytes, Lifetime lifetime) {
    arenas[place.arena].places.push_back(&place);
    arenas[place.arena].requests.push_back({aligned(bytes, alignment), lifetime});
  };
  const std::vector<Lifetime> loops = loops_in(method);
  for (std::size_t index = 0; index < method.values.size(); ++index) {
    auto* tensor = std::get_if<TensorValue>(&method.values[index]);
    if (tensor == nullptr || !tensor->allocation || flow.values[index].view_of != no_value) continue;
    if (const auto place = kept.find(static_cast<ValueIndex>(index)); place != kept.end()) {
      tensor->allocation = place->second;
      Arena& arena = arenas[place->second.arena];
      arena.kept_from = std::min(arena.kept_from, place->second.offset);
      arena.kept_to = std::max(arena.kept_to, place->second.offset + tensor->bytes());
      continue;
    }
    request(*tensor->allocation, tensor->bytes(),
            through_loops(flow.values[index].lifetime.value_or(Lifetime{}), loops));
  }
  for (std::int64_t at = 0; at < std::ssize(method.instructions); ++at) {
    auto* call = std::get_if<DelegateCall>(&method.instructions[at]);
    if (call == nullptr) continue;
    for (DelegateScratch& scratch : call->scratch) request(scratch.allocation, scratch.size, {at, at});
  }
  return arenas;
}

}  // namespace

void replan_memory(Method& method, const Method& source, const std::map<ValueIndex, Allocation>& kept) {
  const Dataflow flow = analyse_dataflow(method);
  const std::uint64_t alignment = planned_alignment(source);
  method.arena_sizes.resize(std::max<std::size_t>(method.arena_sizes.size(), 2));
  for (const auto& [id, arena] : gather_requests(method, flow, kept, alignment)) {
    if (arena.requests.empty()) continue;
    const MemoryPlan plan = plan_memory(arena.requests);
    const std::uint64_t start = plan.arena_size <= arena.kept_from ? 0 : aligned(arena.kept_to, alignment);
    for (std::size_t i = 0; i < arena.places.size(); ++i) arena.places[i]->offset = start + plan.offsets[i];
    const std::uint64_t end = std::max(start + plan.arena_size, arena_aligned(arena.kept_to));
    method.arena_sizes.at(id) = end + arena_padding(method);
  }
  for (std::size_t index = 0; index < method.values.size(); ++index) {
    const ValueIndex base = flow.values[index].view_of;
    if (base != no_value) std::get<TensorValue>(method.values[index]).allocation = method.tensor(base)->allocation;
  }
}

}  // namespace dimscope
