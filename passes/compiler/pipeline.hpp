#pragma once

#include <span>
#include <string_view>

#include "model/graph/graph.hpp"
#include "passes/compiler/compile.hpp"

namespace dimscope {

struct NativePass {
  std::string_view stage;  ///< Empty for what a backend runs before to_edge.
  std::string_view name;   ///< Upstream's, as a captured trace has it.
  GraphPtr (*run)(const GraphPtr&, Compile&);
  Release since = oldest_release;
  /// Null if it always runs.
  bool (*is_wanted)(const Graph&, const Compile&) = nullptr;
  std::string_view other_name;  ///< In another release.

  [[nodiscard]] bool is_called(std::string_view step) const {
    return !step.empty() && (step == name || step == other_name);
  }
};

/// The passes of every release, in order. Those that do nothing to a static graph for the CPU are left out.
std::span<const NativePass> native_pipeline();

/// Of the first pass of that name. The pipeline's size if there is none.
std::size_t pipeline_position(std::string_view name);

}  // namespace dimscope
