#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "model/base/error.hpp"
#include "model/graph/graph.hpp"
#include "model/tensor/array.hpp"
#include "passes/compiler/variants.hpp"

namespace dimscope {

/// The real pass would raise here. Any other Error in a pass means only that we cannot go on.
class CompileFailure : public Error {
 public:
  explicit CompileFailure(const std::string& exception, std::optional<NodeId> at = {}) : Error(exception), node(at) {}

  std::optional<NodeId> node;
};

/// In a handler: passes the exception on as one that concerns this node.
[[noreturn]] void rethrow_at(const Node& node);

/// Hands out ids and FX-style names that no node of the compile has had.
class NodeNamer {
 public:
  /// Keeps clear of this graph's ids, its subgraphs' too.
  void avoid_ids(const Graph& graph);
  /// Forgets every name but this graph's, or with `calls_too` off, but those of its other nodes.
  void restart_names(const Graph& graph, bool calls_too);

  NodeId fresh_id() { return NodeId{next_id_++}; }
  /// `base`, then `base_1` and so on.
  std::string fresh_name(const std::string& base);
  /// "add" in the ATen dialect, "aten_add_tensor" in the Edge dialect.
  std::string name_for(std::string_view target, Dialect dialect);

 private:
  std::uint32_t next_id_ = 0;
  std::unordered_set<std::string> names_;
  std::unordered_map<std::string, int> counts_;
};

/// What the passes of one replay share, beside the graph.
struct Compile {
  Release release;
  VariantChoices variants;
  NodeNamer namer;
  NamedArrays constants;  ///< By Node::constant.
  int made_constants = 0;
  std::vector<std::string> remarks;

  /// The chosen variant of a pass, else the release's own.
  [[nodiscard]] std::string_view variant(std::string_view pass) const;
  /// `_skip_dim_order`, which also turns off the passes that rely on dim-order operators.
  [[nodiscard]] bool skips_dim_order() const { return variant("MemoryFormatOpsPass") == "off"; }
};

}  // namespace dimscope
