#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/array.hpp"
#include "model/graph.hpp"
#include "model/program.hpp"

namespace dimscope {

/// One graph that passes work on: a method, a backend's partition or a scratch graph.
struct Lane {
  std::string name;
  std::string method;
  std::optional<std::size_t> parent;
};

/// One call of a pass, or of a stage that holds passes.
struct Step {
  std::string name;
  std::optional<std::size_t> parent;
  std::size_t lane = 0;
  SourceLine defined_at;
  GraphPtr before;  ///< Never null.
  GraphPtr after;   ///< Never null. If the pass raised, the graph as it stood.
  bool changed = false;
  std::optional<std::string> failure;  ///< The exception that left this call.
  double seconds = 0;
};

/// A compile, captured or replayed.
struct Trace {
  Release release;
  bool replayed = false;
  std::vector<Lane> lanes;
  std::vector<Step> steps;  ///< In start order.
  NamedArrays constants;    ///< By Node::constant. Empty if the side file is absent.
};

}  // namespace dimscope
