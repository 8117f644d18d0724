#include <algorithm>

#include "model/base/since.hpp"
#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope::native {
namespace {

/// Whether a write-back changes the base before the last reader of this copy of it has run.
bool outlives_its_base(const Node& copy, const std::vector<NodeId>& readers, const std::vector<NodeId>& base_users,
                       const Graph& graph) {
  return std::ranges::any_of(base_users, [&](NodeId id) {
    const Node& user = *graph.find(id);
    return user.target == "aten::copy_" && first_input(user) == first_input(copy) &&
           graph.index_of(id) > graph.index_of(copy.id) && graph.index_of(id) <= graph.index_of(readers.back());
  });
}

}  // namespace

GraphPtr replace_view_copy_with_view(const GraphPtr& graph, Compile& compile) {
  const auto users = users_in(*graph);
  return rewrite(graph, compile, Vals::kept, [&](const Node& node, GraphEditor& editor) {
    if (node.target != "aten::view_copy" || !users.contains(node.id)) return;
    const std::vector<NodeId>& readers = users.at(node.id);
    const Node& base = editor[first_input(node)];
    if (graph->find(readers.back())->kind == NodeKind::output) return;
    if (compile.release >= since::views_of_mutated_bases_stay_copies &&
        outlives_its_base(node, readers, users.at(base.id), *graph)) {
      return;
    }
    if (base.spec.tensor() == nullptr) throw CompileFailure("KeyError: 'spec'");
    if (node.val.tensor() == nullptr) throw CompileFailure("KeyError: 'val'");

    // Upstream never looks at the base's dim order, which is how a view of a channels-last tensor goes wrong.
    TensorSpec spec = *base.spec.tensor();
    spec.sizes = node.val.tensor()->sizes;
    spec.dim_order = contiguous_order(spec.sizes.size());
    Node view = node;
    view.target = targets::view;
    view.dialect = Dialect::none;
    view.args = {{"", {base.id}}, {"", Argument::list_of(spec.sizes)}};
    view.spec = Spec::of(std::move(spec));
    editor.update(std::move(view));
  });
}

}  // namespace dimscope::native
