#include "views/facts/memory_map.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "runtime/check.hpp"

namespace dimscope {
namespace {

void find_peak(ArenaMap& arena) {
  struct Event {
    std::int64_t time;
    bool begins;
    const MemoryBlock* block;
  };
  std::vector<Event> events;
  for (const MemoryBlock& block : arena.blocks) {
    events.push_back({block.lifetime.first, true, &block});
    events.push_back({block.lifetime.last + 1, false, &block});
  }
  std::ranges::sort(events, {}, [](const Event& event) { return std::tuple(event.time, event.begins); });

  // Tensors that are live together and start at one offset are aliases, as the results of two branches are.
  std::unordered_map<std::uint64_t, std::multiset<std::uint64_t>> sizes_at;
  const auto largest = [](const auto& sizes) { return sizes.empty() ? 0 : *sizes.rbegin(); };
  std::uint64_t live = 0;
  for (const Event& event : events) {
    auto& sizes = sizes_at[event.block->offset];
    live -= largest(sizes);
    if (event.begins) {
      sizes.insert(event.block->bytes);
    } else if (const auto found = sizes.find(event.block->bytes); found != sizes.end()) {
      sizes.erase(found);
    }
    live += largest(sizes);
    if (live > arena.peak) std::tie(arena.peak, arena.peak_at) = std::tuple(live, event.time);
  }
}

}  // namespace

std::vector<ArenaMap> map_arenas(const Program& program, const Method& method, const Dataflow& flow) {
  const auto count = static_cast<ValueIndex>(method.values.size());
  std::unordered_map<ValueIndex, std::vector<ValueIndex>> aliases;
  for (ValueIndex value = 0; value < count; ++value) {
    if (flow.base_of(value) != value) aliases[flow.base_of(value)].push_back(value);
  }
  std::unordered_map<ValueIndex, ValueIndex> collisions;
  for (const Overlap& overlap : find_overlaps(program, method)) {
    collisions.emplace(flow.base_of(overlap.victim), overlap.intruder);
    collisions.emplace(flow.base_of(overlap.intruder), overlap.victim);
  }

  std::map<std::uint32_t, ArenaMap> by_id;
  for (ValueIndex value = 0; value < count; ++value) {
    const TensorValue* tensor = method.tensor(value);
    const auto& lifetime = flow.values[value].lifetime;
    if (tensor == nullptr || !tensor->allocation || !lifetime || flow.base_of(value) != value) continue;
    MemoryBlock block{value, tensor->allocation->offset, tensor->bytes(), *lifetime};
    if (const auto found = aliases.find(value); found != aliases.end()) block.aliases = std::move(found->second);
    if (const auto found = collisions.find(value); found != collisions.end()) block.collides_with = found->second;
    by_id[tensor->allocation->arena].blocks.push_back(std::move(block));
  }

  std::vector<ArenaMap> arenas;
  for (auto& [id, arena] : by_id) {
    arena.id = id;
    arena.size = id < method.arena_sizes.size() ? method.arena_sizes[id] : 0;
    find_peak(arena);
    arenas.push_back(std::move(arena));
  }
  return arenas;
}

std::vector<const MemoryBlock*> live_at_peak(const ArenaMap& arena) {
  std::vector<const MemoryBlock*> live;
  for (const MemoryBlock& block : arena.blocks) {
    if (block.lifetime.first <= arena.peak_at && arena.peak_at <= block.lifetime.last) live.push_back(&block);
  }
  std::ranges::stable_sort(live, std::greater{}, &MemoryBlock::bytes);
  return live;
}

}  // namespace dimscope
