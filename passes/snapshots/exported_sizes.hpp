#pragma once

#include <optional>
#include <string>
#include <vector>

#include "passes/snapshots/history.hpp"

// The sizes that a model was exported for. The runtime knows only a bound on each tensor's element count.

namespace dimscope {

/// The snapshot that the lane's last export left. A quantized model is exported twice.
SnapshotId exported_snapshot(const History& history);

/// The placeholders that stand for the caller's arguments.
std::vector<const Node*> user_inputs(const Graph& graph);

/// For each user input, its sizes with every symbol at its least; empty for what is no tensor. Absent if those are the
/// example's.
std::optional<std::vector<Dims>> least_sizes(const History& history);

/// One dim of an input that has a size which the export rules out.
struct SizeBreach {
  enum class Kind : std::uint8_t { is_static, too_small, too_large, off_the_grid, differs };

  Kind kind = Kind::is_static;
  const Node* input = nullptr;
  std::size_t dim = 0;
  std::int64_t given = 0;
  std::int64_t wanted = 0;      ///< The size, the bound or the step.
  const Node* other = nullptr;  ///< For `differs`: the input that has the same symbol.
};

/// `sizes` has one entry for each user input. One of another rank is the runtime's to refuse.
std::optional<SizeBreach> first_breach(const History& history, const std::vector<Dims>& sizes);

/// A link after which an input's dim that was asked to be dynamic has one size for good.
struct Freezing {
  LinkId link;
  const Node* input = nullptr;
  std::size_t dim = 0;
};

/// Of a dim in which `sizes`, if there are any, differ from the example's.
std::optional<Freezing> find_freezing(const History& history, const std::vector<Dims>& sizes);

}  // namespace dimscope
