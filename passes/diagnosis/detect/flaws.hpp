#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/graph/graph.hpp"
#include "model/tensor/array.hpp"
#include "passes/meta/infer.hpp"

// What can be wrong with one node of one snapshot.

namespace dimscope {

enum class FlawKind : std::uint8_t {
  missing_val,
  stale_val,
  invalid_call,  ///< No retrace would accept the node.
  missing_spec,
  spec_differs,
};

/// `infer_val`, which also sees through operators that only a decomposition defines, such as conv2d.
/// Their strides are then a good guess, but count as unknown.
Inference infer_through_decomposition(const Node& node, const NodeLookup& find, Release release);

/// Whether the node gives something that later passes expect a val for.
bool needs_val(const Node& node);

// Each says how the two differ, as in "dim order (0,1,2,3) where its inputs imply (0,2,3,1)", if they do.
std::optional<std::string> val_against_inference(const Val& val, const Inference& inference);
std::optional<std::string> val_against_data(const Val& val, const Array& data);
std::optional<std::string> spec_against_val(const Spec& spec, const Val& val);

/// Says which of the node's inputs is missing from the graph or comes after it, if any.
std::optional<std::string> misplaced_input(const Node& node, const Graph& graph);

}  // namespace dimscope
