#include "passes/repair/replan.hpp"

#include <algorithm>
#include <map>

#include "model/dataflow.hpp"
#include "passes/memory_plan.hpp"

namespace dimscope {
namespace {

struct Arena {
  std::vector<Allocation*> places;
  std::vector<MemoryRequest> requests;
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

std::map<std::uint32_t, Arena> gather_requests(Method& method, const Dataflow& flow) {
  std::map<std::uint32_t, Arena> arenas;
  const auto request = [&](Allocation& place, std::uint64_t bytes, Lifetime lifetime) {
    arenas[place.arena].places.push_back(&place);
    arenas[place.arena].requests.push_back({bytes, lifetime});
  };
  const std::vector<Lifetime> loops = loops_in(method);
  for (std::size_t index = 0; index < method.values.size(); ++index) {
    auto* tensor = std::get_if<TensorValue>(&method.values[index]);
    if (tensor == nullptr || !tensor->allocation || flow.values[index].view_of != no_value) continue;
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

void replan_memory(Method& method) {
  const Dataflow flow = analyse_dataflow(method);
  method.arena_sizes.assign(2, 0);
  for (const auto& [id, arena] : gather_requests(method, flow)) {
    const MemoryPlan plan = plan_memory(arena.requests);
    for (std::size_t i = 0; i < arena.places.size(); ++i) arena.places[i]->offset = plan.offsets[i];
    method.arena_sizes.resize(std::max<std::size_t>(method.arena_sizes.size(), id + 1));
    method.arena_sizes[id] = plan.arena_size + (method.delegates.empty() ? 0 : xnnpack_padding);
  }
  for (std::size_t index = 0; index < method.values.size(); ++index) {
    const ValueIndex base = flow.values[index].view_of;
    if (base != no_value) std::get<TensorValue>(method.values[index]).allocation = method.tensor(base)->allocation;
  }
}

}  // namespace dimscope
