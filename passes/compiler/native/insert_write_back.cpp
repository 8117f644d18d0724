#include <algorithm>
#include <set>

#include "model/base/since.hpp"
#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope::native {
namespace {

/// The nodes that may share bytes with `seed` once view copies have become views.
std::set<NodeId> aliases_of(NodeId seed, const Graph& graph) {
  const auto may_alias = [](const Node& node) {
    return node.kind == NodeKind::call && (node.target == "aten::view_copy" || !node.target.starts_with("aten::"));
  };
  std::set<NodeId> aliases{seed};
  for (std::size_t known = 0; known != aliases.size();) {
    known = aliases.size();
    for (const NodePtr& node : graph.nodes()) {
      if (!may_alias(*node)) continue;
      std::vector<NodeId> group = node->inputs();
      group.push_back(node->id);
      if (std::ranges::any_of(group, [&](NodeId id) { return aliases.contains(id); })) aliases.insert_range(group);
    }
  }
  return aliases;
}

bool intersect(const std::set<NodeId>& a, const std::set<NodeId>& b) {
  return std::ranges::any_of(a, [&](NodeId id) { return b.contains(id); });
}

struct WriteBack {
  NodeId destination{};
  NodeId source{};
  std::size_t before = 0;  ///< The index of the node that it goes before.
};

/// From 1.6.0 a write-back follows the last reader of the old value, unless the write-backs bear on each other.
void move_earlier(std::vector<WriteBack>& writes, const Graph& graph) {
  std::set<NodeId> destinations;
  std::set<NodeId> sources;
  std::vector<WriteBack> moved = writes;
  for (WriteBack& write : moved) {
    const std::set<NodeId> old = aliases_of(write.destination, graph);
    const std::set<NodeId> fresh = aliases_of(write.source, graph);
    if (intersect(old, sources) || intersect(fresh, destinations) || intersect(old, destinations)) return;
    destinations.insert_range(old);
    sources.insert_range(fresh);
    for (std::size_t i = 0; i < graph.size(); ++i) {
      const Node& node = *graph.nodes()[i];
      const bool reads_old = std::ranges::any_of(node.inputs(), [&](NodeId id) { return old.contains(id); });
      const bool precedes = node.kind == NodeKind::placeholder || node.id == write.source || reads_old;
      if (precedes && node.kind != NodeKind::output) write.before = i + 1;
    }
  }
  writes = std::move(moved);
}

}  // namespace

GraphPtr insert_write_back(const GraphPtr& graph, Compile& compile) {
  const std::vector<const Node*> mutated = mutated_placeholders(*graph);
  if (mutated.empty()) return without_dead_code(graph);
  std::vector<Argument> results = graph_results(*graph->output());
  std::vector<WriteBack> writes;
  for (std::size_t i = 0; i < mutated.size(); ++i) {
    const NodeId* source = i < results.size() ? results[i].get<NodeId>() : nullptr;
    if (source == nullptr) fail("no result holds the new value of {}", mutated[i]->name);
    writes.push_back({mutated[i]->id, *source, graph->index_of(graph->output()->id).value_or(0)});
  }
  if (compile.release >= since::write_backs_come_early) move_earlier(writes, *graph);

  std::size_t index = 0;
  return without_dead_code(rewrite(graph, compile, Vals::kept, [&](const Node& node, GraphEditor& editor) {
    for (std::size_t i = 0; i < writes.size(); ++i) {
      if (writes[i].before != index) continue;
      // Upstream leaves the val to SpecPropPass's retrace.
      results[i] = {editor.insert({.target = "aten::copy_",
                                   .dialect = Dialect::aten,
                                   .args = {{"self", {writes[i].destination}}, {"src", {writes[i].source}}}})};
    }
    ++index;
    if (node.kind != NodeKind::output) return;
    Node output = node;
    output.args = {{"", {results}}};
    editor.update(std::move(output));
  }));
}

}  // namespace dimscope::native
