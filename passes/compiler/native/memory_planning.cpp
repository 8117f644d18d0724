#include <algorithm>
#include <unordered_map>

#include "model/base/since.hpp"
#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/memory_plan.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope::native {
namespace {

/// Upstream shares one spec object among all the nodes that stand for the same bytes. Here they share an index.
class Storages {
 public:
  Storages(const Graph& graph, Release release) : release_(release) {
    for (const NodePtr& node : graph.nodes()) of_node_[node->id] = find_storages(*node);
  }

  struct Storage {
    TensorSpec spec;
    std::optional<Lifetime> lifetime;
  };
  /// One for each item of a node's spec. An item that is no tensor has none.
  using Indices = std::vector<std::optional<std::size_t>>;

  [[nodiscard]] Indices of(NodeId id) const { return of_node_.contains(id) ? of_node_.at(id) : Indices{}; }
  std::vector<Storage>& all() { return storages_; }

  void use(NodeId id, Lifetime when) {
    for (const auto& index : of(id)) {
      if (!index) continue;
      const Lifetime known = storages_[*index].lifetime.value_or(when);
      storages_[*index].lifetime = {std::min(known.first, when.first), std::max(known.last, when.last)};
    }
  }

 private:
  Indices find_storages(const Node& node) {
    if (node.kind == NodeKind::get_attr || node.target == targets::alloc) return {};
    if (node.kind == NodeKind::output) return of_results(node);
    if (node.target == targets::view) return of(first_input(node));
    if (node.target == "aten::copy_" && release_ >= since::write_backs_get_no_memory) return of(first_input(node));
    if (node.target == targets::getitem) {
      const Indices tuple = of(first_input(node));
      return item_index(node) < tuple.size() ? Indices{tuple[item_index(node)]} : Indices{};
    }
    if (!node.spec.present && !node.val.items.empty()) {
      throw CompileFailure("KeyError: 'spec'", node.id);
    }
    Indices indices;
    for (const auto& spec : node.spec.items) {
      indices.push_back(spec ? std::optional(storages_.size()) : std::nullopt);
      if (spec) storages_.push_back({.spec = *spec});
    }
    share_with_allocs(node, indices);
    return indices;
  }

  [[nodiscard]] Indices of_results(const Node& output) const {
    Indices indices;
    for (const Argument& result : graph_results(output)) {
      const Indices own = result.get<NodeId>() != nullptr ? of(*result.get<NodeId>()) : Indices{};
      indices.push_back(own.size() == 1 ? own[0] : std::nullopt);
    }
    return indices;
  }

  void share_with_allocs(const Node& node, const Indices& indices) {
    const std::vector<NodeId> allocs = out_arguments(node);
    for (std::size_t i = 0; i < allocs.size() && i < indices.size(); ++i) {
      of_node_[allocs[i]] = allocs.size() == 1 ? indices : Indices{indices[i]};
    }
  }

  Release release_;
  std::vector<Storage> storages_;
  std::unordered_map<NodeId, Indices> of_node_;
};

void find_lifetimes(const Graph& graph, Storages& storages) {
  const std::vector<const Node*> mutated = mutated_placeholders(graph);
  std::int64_t index = 0;
  for (const NodePtr& node : graph.nodes()) {
    Lifetime when{node->kind == NodeKind::placeholder ? 0 : index, index};
    if (node->role == InputRole::buffer && std::ranges::contains(mutated, node.get())) {
      when.last = std::ssize(graph) - 1;
    }
    std::vector<NodeId> touched = node->inputs();
    touched.push_back(node->id);
    for (const NodeId used : touched) {
      // A write-back's result has bytes of its own before 1.6.0, though only the output node keeps them alive.
      if (graph.find(used) != nullptr && graph.find(used)->target != "aten::copy_") storages.use(used, when);
    }
    ++index;
  }
}

void assign_offsets(std::vector<Storages::Storage>& storages) {
  std::vector<MemoryRequest> requests;
  for (const auto& [spec, lifetime] : storages) {
    if (!spec.is_const) requests.push_back({byte_count(spec.dtype, spec.sizes), lifetime.value_or(Lifetime{})});
  }
  const MemoryPlan plan = plan_memory(requests);
  auto offset = plan.offsets.begin();
  for (auto& [spec, lifetime] : storages) {
    spec.lifetime = lifetime;
    if (!spec.is_const) spec.allocation = {.arena = 1, .offset = *offset++};
  }
}

}  // namespace

GraphPtr memory_planning(const GraphPtr& graph, Compile& compile) {
  Storages storages(*graph, compile.release);
  find_lifetimes(*graph, storages);
  assign_offsets(storages.all());
  return rewrite(graph, compile, Vals::kept, [&](const Node& node, GraphEditor& editor) {
    const Storages::Indices indices = storages.of(node.id);
    if (indices.empty()) return;
    Node planned = node;
    if (!planned.spec.present) planned.spec = {.present = true, .is_tuple = node.val.is_tuple};
    planned.spec.items.resize(indices.size());
    for (std::size_t i = 0; i < indices.size(); ++i) {
      if (!indices[i]) continue;
      const TensorSpec& shared = storages.all()[*indices[i]].spec;
      TensorSpec own = planned.spec.items[i].value_or(shared);
      own.allocation = shared.allocation;
      own.lifetime = shared.lifetime;
      planned.spec.items[i] = std::move(own);
    }
    editor.update(std::move(planned));
  });
}

}  // namespace dimscope::native
