#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string_view>
#include <vector>

#include "model/graph/graph.hpp"
#include "passes/compiler/decompositions/traced_tensor.hpp"

namespace dimscope::lowering {

/// Records calls as functional Core ATen nodes, as run_decompositions does. A write in place becomes a new value of
/// the whole storage, from which each view of that storage is made again when it is next read.
///
/// In the nodes passed in, a NodeId is a Tensor's handle. In those recorded, it is an index into `nodes()`.
class Tracer {
 public:
  /// A lenient tracer records an operator that it does not know, where a strict one fails.
  Tracer(Release release, bool lenient) : release_(release), lenient_(lenient) {}

  [[nodiscard]] Release release() const { return release_; }
  [[nodiscard]] std::deque<Node>& nodes() { return nodes_; }

  /// The nodes recorded from now on have this as their only origin.
  void work_on(NodeId original) { original_ = original; }

  /// Calls an ATen operator, named without its namespace.
  Tensor call(std::string_view name, const std::vector<Operand>& operands, Keywords keywords = {}, Val known = {});
  /// Decomposes, functionalises or records the call. Its val, if it has one, serves where we cannot infer one.
  Tensor dispatch(const Node& call);
  /// Records a functional call, and infers its val.
  Tensor record(Node call);
  /// Records any node with the val that it has.
  Tensor record_as_it_is(Node node);

  /// The recorded node that holds the tensor's present value.
  NodeId node_of(const Tensor& tensor);
  /// The node that held it when it was last read, without making a stale view again.
  [[nodiscard]] NodeId last_node_of(const Tensor& tensor) const { return alias(tensor).node; }
  [[nodiscard]] const Val& val(const Tensor& tensor) const;
  [[nodiscard]] bool was_written(const Tensor& tensor) const;

  Tensor tuple(const std::vector<Tensor>& items);
  /// Whether a decomposition made this tuple, which then has no node of its own.
  [[nodiscard]] bool is_made_tuple(const Tensor& tensor) const;
  [[nodiscard]] std::size_t item_count(const Tensor& tuple) const;
  Tensor item(const Tensor& tuple, std::size_t index);
  /// The same value in a storage of its own.
  Tensor detached(const Tensor& tensor);

 private:
  struct Storage {
    NodeId node{};
    int writes = 0;
  };
  /// One view operator on the way from a storage to a tensor.
  struct ViewStep {
    Node call;
    std::optional<std::size_t> previous;
  };
  struct Alias {
    NodeId node{};
    std::size_t storage = 0;
    std::optional<std::size_t> last_step;
    int writes_seen = 0;
    std::optional<std::vector<Tensor>> items;
  };

  Alias& alias(const Tensor& tensor);
  [[nodiscard]] const Alias& alias(const Tensor& tensor) const;
  Tensor add_alias(Alias alias);
  Tensor own_storage(NodeId node);
  NodeId append(Node node);
  void resolve_inputs(Node& node);
  Tensor functionalize(const Node& call, std::string_view functional);
  [[nodiscard]] std::vector<const Node*> steps_to(const Alias& view) const;
  Tensor apply(const Node& step, const Tensor& input);
  void write(const Tensor& destination, Tensor value);

  Release release_;
  bool lenient_;
  NodeId original_{};
  std::deque<Node> nodes_;
  std::deque<Alias> aliases_;
  std::deque<ViewStep> steps_;
  std::vector<Storage> storages_;
};

}  // namespace dimscope::lowering
