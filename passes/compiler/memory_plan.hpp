#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/tensor/tensor_meta.hpp"

namespace dimscope {

/// Rounded up to the alignment of planned tensors.
constexpr std::uint64_t arena_aligned(std::uint64_t bytes) {
  constexpr std::uint64_t alignment = 16;
  return (bytes + alignment - 1) / alignment * alignment;
}

struct MemoryRequest {
  std::uint64_t bytes = 0;
  Lifetime lifetime;
};

struct MemoryPlan {
  std::vector<std::uint64_t> offsets;  ///< One for each request.
  std::uint64_t arena_size = 0;
};

/// ExecuTorch's greedy planner for one arena, with sizes rounded up to 16. Given the requests in order of definition,
/// it chooses the same offsets.
MemoryPlan plan_memory(std::span<const MemoryRequest> requests);

}  // namespace dimscope
