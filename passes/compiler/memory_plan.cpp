#include "passes/compiler/memory_plan.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

namespace dimscope {
namespace {

/// A stretch of the arena as large as its first tenant, which later and smaller tensors share.
class Block {
 public:
  explicit Block(std::uint64_t size) : size_(size) {}

  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// Where the tenants that live during `lifetime` end. Absent if there are none. Stops at the first to reach `enough`.
  [[nodiscard]] std::optional<std::uint64_t> top_during(Lifetime lifetime, std::uint64_t enough) const {
    std::optional<std::uint64_t> top;
    for (auto at = std::prev(tops_.upper_bound(lifetime.first)); at != tops_.end() && at->first <= lifetime.last;
         ++at) {
      top = std::max(top, at->second);
      if (top >= enough) break;
    }
    return top;
  }

  /// `top` is above every tenant of that time.
  void admit(Lifetime lifetime, std::uint64_t top) {
    const auto after = std::prev(tops_.upper_bound(lifetime.last + 1))->second;
    tops_.erase(tops_.lower_bound(lifetime.first), tops_.upper_bound(lifetime.last + 1));
    tops_[lifetime.first] = top;
    tops_[lifetime.last + 1] = after;
  }

 private:
  std::uint64_t size_;
  /// The end of the highest tenant from each time on, so that a query need not visit every tenant.
  std::map<std::int64_t, std::optional<std::uint64_t>> tops_{{INT64_MIN, std::nullopt}};
};

struct Place {
  std::size_t block = 0;
  std::uint64_t offset = 0;
};

/// The first block that is free throughout, else the first with room above its tenants, else a new one.
Place choose_place(const std::vector<Block>& blocks, std::uint64_t bytes, Lifetime lifetime) {
  std::optional<Place> stacked;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    // Once there is a place to stack on, only an empty block can beat it.
    const std::uint64_t too_high = stacked ? 0 : blocks[i].size() - bytes + 1;
    const std::optional<std::uint64_t> top = blocks[i].top_during(lifetime, too_high);
    if (!top) return {.block = i};
    if (!stacked && *top > 0 && *top + bytes <= blocks[i].size()) stacked = {.block = i, .offset = *top};
  }
  return stacked.value_or(Place{.block = blocks.size()});
}

}  // namespace

MemoryPlan plan_memory(std::span<const MemoryRequest> requests) {
  // Largest first, and among equals the latest first.
  std::vector<std::size_t> order(requests.size());
  std::iota(order.rbegin(), order.rend(), std::size_t{0});
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return arena_aligned(requests[i].bytes); });

  std::vector<Block> blocks;
  std::vector<Place> places(requests.size());
  for (const std::size_t i : order) {
    const std::uint64_t bytes = arena_aligned(requests[i].bytes);
    places[i] = choose_place(blocks, bytes, requests[i].lifetime);
    if (places[i].block == blocks.size()) blocks.emplace_back(bytes);
    blocks[places[i].block].admit(requests[i].lifetime, places[i].offset + bytes);
  }

  MemoryPlan plan;
  std::vector<std::uint64_t> starts;
  for (const Block& block : blocks) {
    starts.push_back(plan.arena_size);
    plan.arena_size += block.size();
  }
  for (const Place& place : places) plan.offsets.push_back(starts[place.block] + place.offset);
  return plan;
}

}  // namespace dimscope
