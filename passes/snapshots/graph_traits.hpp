#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/trace/trace.hpp"

// What one needs to know of a graph to run it.

namespace dimscope {

/// For each node that the results or a side effect depend on, the position of its last reader.
std::unordered_map<NodeId, std::size_t> last_reads(const Graph& graph);

/// Whether the node stands for one of the caller's arguments, and not for a weight.
bool takes_argument(const Node& node);

/// For an out variant that returns nothing: the alloc node from which its users take its results.
std::optional<NodeId> list_written_by(const Node& node);

/// Whether a pass has moved quantization into the node's meta. A trace of format 1 has that only as text.
bool has_folded_qparams(const Node& node);

/// The dropouts in training mode that have a share to drop: of the graph, and of the graphs inside it.
std::vector<const Node*> active_dropouts(const Graph& graph);

/// How many of the last results are the weights that ExecuTorch returns beside a training graph's gradients.
std::size_t count_appended_weights(const Graph& graph);

/// The operator that the node calls or wraps, without its overload.
std::string operator_of(const Node& node);

/// Where a val is symbolic, one example size is as good as another, and a spec holds the upper bound.
bool same_static_sizes(DimsView sizes, const TensorVal& val);

/// The graph for arguments of these sizes. A val that depended on the old ones is gone.
GraphPtr with_input_sizes(const Graph& graph, const std::vector<std::optional<Dims>>& sizes, Release release);

/// The nodes that draw random numbers which reach a result, those of subgraphs included. With any, no two runs can be
/// compared.
std::vector<const Node*> random_draws(const Graph& graph);

/// The results that are not written back to a buffer or an input. They come last.
std::size_t count_user_outputs(const Graph& graph);

/// What the node has as its first argument. Null if that is no node of the graph.
const Node* first_input(const Node& node, const Graph& graph);

// Whether the node turns values into codes, or back. Either has those as its first argument.
bool quantizes(const Node& node);
bool dequantizes(const Node& node);

/// Whether the node is one of a quantizer's observers, which hand their input on.
bool is_observer(const Node& node);

/// The graph with the vals that a decomposition needs and a quantizer does not set: its weights' and its observers'.
GraphPtr with_vals_from_data(const Graph& graph, const Trace& trace);

/// The call inside an auto_functionalized node, which is how an Edge graph holds a custom operator that mutates.
struct Functionalized {
  Node call;
  std::vector<NodeId> written;
};

/// Fails for an operator that we have no schema for.
Functionalized unwrap_functionalized(const Node& wrapper);

}  // namespace dimscope
