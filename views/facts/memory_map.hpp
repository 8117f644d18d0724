#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/program/dataflow.hpp"
#include "model/program/program.hpp"

namespace dimscope {

/// A planned tensor: some bytes of an arena, for some instructions.
struct MemoryBlock {
  ValueIndex value = no_value;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  Lifetime lifetime;
  std::vector<ValueIndex> aliases;      ///< Static views of these bytes.
  ValueIndex collides_with = no_value;  ///< A tensor that overwrites this one too early, or that it so overwrites.
};

struct ArenaMap {
  std::uint32_t id = 0;
  std::uint64_t size = 0;
  std::vector<MemoryBlock> blocks;
  std::uint64_t peak = 0;  ///< The most bytes that are live at once, counting shared bytes once.
  std::int64_t peak_at = 0;
};

/// The arenas that hold any tensor.
std::vector<ArenaMap> map_arenas(const Program& program, const Method& method, const Dataflow& flow);

/// Largest first.
std::vector<const MemoryBlock*> live_at_peak(const ArenaMap& arena);

}  // namespace dimscope
