#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "model/graph/source.hpp"
#include "model/tensor/tensor_meta.hpp"

namespace dimscope {

/// Names one node of a document through every pass that it survives, whatever becomes of its name and index.
enum class NodeId : std::uint32_t {};

/// Numbered as c10 and .pte files number them.
enum class MemoryFormat : std::uint8_t { contiguous, preserve, channels_last, channels_last_3d };

/// An argument that we can only show: a device, a layout, a symbolic expression, any other Python object.
struct Opaque {
  std::string text;

  bool operator==(const Opaque&) const = default;
};

struct Argument {
  using List = std::vector<Argument>;
  /// std::monostate is None.
  std::variant<std::monostate, NodeId, std::int64_t, double, bool, std::string, DType, MemoryFormat, Opaque, List>
      value;

  template <class T>
  [[nodiscard]] const T* get() const {
    return std::get_if<T>(&value);
  }
  [[nodiscard]] bool is_none() const { return value.index() == 0; }
  /// The numbers, if this is a list of nothing but integers.
  [[nodiscard]] std::optional<Dims> integers() const;
  static Argument list_of(DimsView integers);

  bool operator==(const Argument& other) const;
};

struct NamedArgument {
  std::string name;  ///< The schema's name. Empty for a positional argument of a target with no schema.
  Argument value;

  bool operator==(const NamedArgument&) const = default;
};

enum class NodeKind : std::uint8_t { placeholder, get_attr, call, output };

enum class Dialect : std::uint8_t { none, aten, edge, backend };

/// What feeds a placeholder.
enum class InputRole : std::uint8_t { none, user_input, parameter, buffer, constant };

/// Targets that are not operators.
namespace targets {
inline constexpr std::string_view getitem = "getitem";  ///< (tuple, index)
inline constexpr std::string_view alloc = "memory.alloc";
inline constexpr std::string_view view = "memory.view";  ///< (base, sizes): the base's bytes under another label
inline constexpr std::string_view delegate = "executorch_call_delegate";
}  // namespace targets

/// How integer codes stand for real numbers: `(code - zero point) × scale`.
struct QParams {
  std::vector<double> scales;  ///< One, or one for each index along `axis`.
  Dims zero_points;            ///< As many.
  std::int64_t axis = 0;
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  DType dtype = DType::int8;
};

/// By the position of an argument or a result. Nodes that have the same ones share them.
using FoldedQParams = std::map<std::size_t, std::shared_ptr<const QParams>>;

struct Node {
  NodeId id{};
  NodeKind kind = NodeKind::call;
  std::string name;
  /// An operator as its schema spells it, in any dialect ("aten::add.Tensor", "aten::relu", "aten::add.out"), or one
  /// of `targets`. For a placeholder or get_attr, the qualified name of what it stands for.
  std::string target;
  Dialect dialect = Dialect::none;
  std::vector<NamedArgument> args;
  Val val;
  Spec spec;

  InputRole role = InputRole::none;
  std::string constant;  ///< The key of this node's data in Trace::constants, if it has any.

  std::vector<NodeId> origins;                ///< Earlier nodes that this one was derived from.
  SourceLine source;                          ///< The user's line.
  SourceLine made_at;                         ///< The line of the pass that created it.
  std::string module;                         ///< The path of the nn.Module that it came from: "layers.0.attention".
  std::map<std::string, std::string> extras;  ///< Every other meta key and spec attribute, as short text.
  /// For the output node: the target of the placeholder that each result is written back to, or "" for a user output.
  /// Empty if all are user outputs.
  std::vector<std::string> mutates;
  /// The quantization that a pass has taken out of the graph and left in this node's meta. `extras` describes it.
  FoldedQParams input_qparams;
  FoldedQParams output_qparams;

  [[nodiscard]] const Argument* arg(std::string_view argument_name) const;
  /// The nodes among the arguments, in order, lists opened, repeats kept.
  [[nodiscard]] std::vector<NodeId> inputs() const;

  bool operator==(const Node&) const = default;
};

using NodePtr = std::shared_ptr<const Node>;

class Graph;
using GraphPtr = std::shared_ptr<const Graph>;
/// Branches, loop bodies and delegated parts, by the target of the get_attr node that refers to them.
using Subgraphs = std::map<std::string, GraphPtr>;

/// An immutable snapshot. Snapshots of one compile share the nodes that a pass left alone.
/// A broken pass can leave an argument that names a later node, or no node at all: expect both.
class Graph {
 public:
  Graph() = default;
  /// Fails if two nodes have one id.
  explicit Graph(std::vector<NodePtr> nodes, Subgraphs subgraphs = {});

  [[nodiscard]] const std::vector<NodePtr>& nodes() const { return nodes_; }
  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] const Subgraphs& subgraphs() const { return subgraphs_; }

  [[nodiscard]] std::optional<std::size_t> index_of(NodeId id) const;
  [[nodiscard]] const Node* find(NodeId id) const;
  [[nodiscard]] const Node* find(std::string_view name) const;
  [[nodiscard]] const Node* output() const;
  /// The branch, body or delegated part that a get_attr node stands for. Null for any other node.
  [[nodiscard]] GraphPtr subgraph_of(const Node& node) const;

 private:
  std::vector<NodePtr> nodes_;
  Subgraphs subgraphs_;
  std::vector<std::pair<NodeId, std::uint32_t>> indices_;  ///< Sorted by id.
};

/// "int8, scale 0.02, zero point -3".
std::string describe(const QParams& qparams);

/// The users of each node that has any, in graph order and without repeats.
std::unordered_map<NodeId, std::vector<NodeId>> users_in(const Graph& graph);

/// As Python would print it, with nodes under the names that they have in `graph`.
std::string format_argument(const Argument& argument, const Graph& graph);

/// "aten::add.Tensor" gives "aten::add".
std::string_view without_overload(std::string_view target);
/// "aten::add.Tensor" gives "add".
std::string_view short_operator_name(std::string_view target);
/// The same as people say it: "batch_norm_legit" for "aten::_native_batch_norm_legit.out".
std::string_view plain_operator_name(std::string_view target);

std::string_view name_of(NodeKind kind);
std::string_view name_of(MemoryFormat format);

}  // namespace dimscope
