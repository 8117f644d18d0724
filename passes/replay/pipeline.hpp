#pragma once

#include <span>
#include <string_view>

#include "model/graph.hpp"
#include "passes/replay/compile.hpp"

namespace dimscope {

struct NativePass {
  std::string_view stage;  ///< Empty for what a backend runs before to_edge.
  std::string_view name;   ///< Upstream's, as a captured trace has it.
  GraphPtr (*run)(const GraphPtr&, Compile&);
  Release since = oldest_release;
  /// Null if it always runs.
  bool (*is_wanted)(const Graph&, const Compile&) = nullptr;
};

/// The passes of every release, in order. Those that do nothing to a static graph for the CPU are left out.
std::span<const NativePass> native_pipeline();

}  // namespace dimscope
