#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/diff/matching.hpp"
#include "model/graph/graph.hpp"

namespace dimscope {

/// One side of a change.
struct FieldValue {
  std::optional<std::string> text;  ///< As shown: "(0,2,3,1)". Absent if that side has no such field.
  std::optional<Dims> numbers;      ///< Also set for sizes, strides, dim orders and other lists of integers.

  bool operator==(const FieldValue&) const = default;
};

/// A field is "target", "dialect", "args.NAME", "data", "extras.KEY", "val" or "spec" (gained or lost), or a part of
/// those two: "val.dim_order", "spec[1].sizes". Where one graph has only vals and the other only specs, as with a .pt2
/// and its .pte, they are compared with each other, as plain "dtype", "sizes" and "dim_order".
struct FieldChange {
  std::string field;
  FieldValue before;
  FieldValue after;
  std::string remark;       ///< "same values, permuted", "same bytes", or empty.
  bool incidental = false;  ///< Bookkeeping, such as a place in the arena, or what follows from another change.
};

enum class ChangeKind : std::uint8_t { added, removed, changed };

struct NodeChange {
  ChangeKind kind = ChangeKind::changed;
  NodePtr before;                   ///< Null if added.
  NodePtr after;                    ///< Null if removed.
  std::vector<FieldChange> fields;  ///< Empty unless changed.
  std::string scope;                ///< The subgraph that holds the node, such as "lowered_module_0"; empty at the top.

  /// The node as it is now, or as it last was.
  [[nodiscard]] const Node& node() const { return after ? *after : *before; }
  [[nodiscard]] const FieldChange* field(std::string_view name) const;
};

/// What changed between two graphs. A new name, a new place in the order or a new source line is no change.
struct GraphDiff {
  NodeMatching matching;  ///< Of the two graphs' own nodes, without their subgraphs'.
  /// In the later graph's order, each removed node where it stood. Then those of the subgraphs that both graphs have.
  std::vector<NodeChange> changes;
  std::unordered_map<NodeId, std::size_t> change_of_after;   ///< Into `changes`, for the graph's own nodes.
  std::unordered_map<NodeId, std::size_t> change_of_before;  ///< Likewise.

  [[nodiscard]] bool empty() const { return changes.empty(); }
  [[nodiscard]] std::size_t count(ChangeKind kind) const;
  /// What happened to a node of the later graph; null if nothing did.
  [[nodiscard]] const NodeChange* find_after(NodeId id) const;
  /// What happened to a node of the earlier graph; null if nothing did.
  [[nodiscard]] const NodeChange* find_before(NodeId id) const;
};

GraphDiff diff_graphs(const Graph& before, const Graph& after, const MatchOptions& options = {});

/// The changes to one node between two snapshots of a compile, without matching the rest: for a node's history.
std::vector<FieldChange> diff_node(const Node& before, const Graph& graph_before, const Node& after,
                                   const Graph& graph_after);

/// Whether it changes what a node computes or how its result lies, and is not bookkeeping: a meta key, the dialect, a
/// val or a spec that appears, or what is `incidental`.
bool is_telling(const FieldChange& change);
/// A node other than an allocation came or went, or has a telling change.
bool is_telling(const NodeChange& change);

/// "added", "removed", "changed".
std::string_view name_of(ChangeKind kind);

/// "val.dim_order (0,2,3,1) -> (0,1,2,3)", with the remark if there is one.
std::string describe(const FieldChange& change);

}  // namespace dimscope
