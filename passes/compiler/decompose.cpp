#include "passes/compiler/decompose.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "passes/compiler/decompositions/tracer.hpp"
#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"
#include "passes/meta/infer.hpp"

namespace dimscope {
namespace {

using lowering::Tensor;

/// What export makes of `with torch.no_grad()` and `with torch.autocast(..., enabled=False)`.
bool only_sets_a_mode(const Node& node) {
  if (node.target == "higher_order::wrap_with_set_grad_enabled") return true;
  return node.target == "higher_order::wrap_with_autocast" && node.args.size() > 2 &&
         node.args[2].value == Argument{false};
}

/// Feeds a graph to the tracer node by node, and gives what it records its lineage.
class GraphLowering {
 public:
  GraphLowering(const Graph& graph, NodeNamer& namer, Release release, bool for_evaluation)
      : graph_(graph), namer_(namer), tracer_(release, for_evaluation), for_evaluation_(for_evaluation) {
    namer.restart_names(graph, for_evaluation);
  }

  GraphPtr lower() && {
    for (const NodePtr& node : graph_.nodes()) {
      tracer_.work_on(node->id);
      within("node", node->name, [&] { node->kind == NodeKind::output ? lower_output(*node) : lower_node(*node); });
    }
    return assemble();
  }

 private:
  Node with_handles(Node node) {
    node.origins.clear();
    map_inputs(node, [this](NodeId id) {
      const auto found = values_.find(id);
      if (found == values_.end()) fail("it uses a node that no earlier one defines");
      return found->second.handle();
    });
    return node;
  }

  /// Puts each size that has been worked out in the place of its node, since a decomposition reads its arguments.
  void fold_sizes(Argument& argument) {
    if (auto* items = std::get_if<Argument::List>(&argument.value)) {
      for (Argument& item : *items) fold_sizes(item);
    } else if (const auto* handle = argument.get<NodeId>();
               handle != nullptr && !tracer_.is_made_tuple({tracer_, *handle})) {
      const std::optional<Scalar> number = parse_number(tracer_.val({tracer_, *handle}).scalar);
      if (number && number->is_int()) argument = {number->to<std::int64_t>()};
    }
  }

  /// Whether the node's old val still holds, should we be unable to infer one.
  [[nodiscard]] bool has_its_old_inputs(const Node& node, const Graph& graph) const {
    return std::ranges::all_of(node.inputs(), [&](NodeId id) {
      return tracer_.is_made_tuple(values_.at(id)) ||
             tracer_.val(values_.at(id)) == graph.nodes()[graph.index_of(id).value()]->val;
    });
  }

  Tensor trace(const Node& node) {
    if (node.kind != NodeKind::call || is_assertion(node.target)) return tracer_.record_as_it_is(node);
    try {
      return tracer_.dispatch(node);
    } catch (const std::exception&) {
      if (!for_evaluation_) throw;
      return tracer_.record_as_it_is(node);
    }
  }

  /// The body's placeholders stand for the wrapper's inputs after the first, which is the body itself.
  Tensor inline_body(const Node& wrapper, const Graph& graph) {
    const std::vector<NodeId> inputs = wrapper.inputs();
    const Node* holder = inputs.empty() ? nullptr : graph.find(inputs.front());
    if (holder == nullptr || graph.subgraph_of(*holder) == nullptr) fail("it has no body");
    const Graph& body = *graph.subgraph_of(*holder);
    std::size_t next_input = 1;
    std::vector<Tensor> results;
    for (const NodePtr& node : body.nodes()) {
      if (node->kind == NodeKind::placeholder) {
        values_.insert_or_assign(node->id, values_.at(inputs.at(next_input++)));
      } else if (node->kind == NodeKind::output) {
        for (const Argument& result : graph_results(*node)) {
          results.push_back(values_.at(std::get<NodeId>(result.value)));
        }
      } else {
        evaluate(*node, body);
      }
    }
    return wrapper.val.tensor() != nullptr ? results.at(0) : tracer_.tuple(results);
  }

  Tensor evaluate(const Node& node, const Graph& graph) {
    Node call = with_handles(node);
    if (for_evaluation_) {
      for (NamedArgument& argument : call.args) fold_sizes(argument.value);
    }
    if (!for_evaluation_ && !has_its_old_inputs(node, graph)) call.val = {};
    const Tensor result = !for_evaluation_ && only_sets_a_mode(node) ? inline_body(node, graph) : trace(call);
    values_.insert_or_assign(node.id, result);
    return result;
  }

  /// Lets the tensor's node take the original's id, unless it has another's already.
  bool claim(const Tensor& tensor, const Node& original) {
    return stands_for_.emplace(tracer_.last_node_of(tensor), &original).second;
  }

  void lower_node(const Node& node) {
    const Tensor result = evaluate(node, graph_);
    if (node.kind != NodeKind::call) first_nodes_.emplace(node.id, tracer_.last_node_of(result));
    if (tracer_.is_made_tuple(result) || claim(result, node) || !for_evaluation_) return;
    claim(tracer_.record_as_it_is({.target = "aten::alias",
                                   .dialect = Dialect::aten,
                                   .args = {{"self", {result.handle()}}},
                                   .val = tracer_.val(result)}),
          node);
  }

  [[nodiscard]] std::vector<const Node*> written_inputs() const {
    std::vector<const Node*> written;
    for (const NodePtr& node : graph_.nodes()) {
      const bool is_input = node->kind == NodeKind::placeholder || node->kind == NodeKind::get_attr;
      if (is_input && values_.contains(node->id) && tracer_.was_written(values_.at(node->id))) {
        written.push_back(node.get());
      }
    }
    return written;
  }

  void write_back(const Node& input) {
    const Tensor value = values_.at(input.id);
    const NodeId original = first_nodes_.at(input.id);
    const Tensor copy = tracer_.record_as_it_is({.target = "aten::copy_",
                                                 .dialect = Dialect::aten,
                                                 .args = {{"self", {}}, {"src", {value.handle()}}},
                                                 .val = input.val});
    tracer_.nodes()[std::to_underlying(tracer_.node_of(copy))].args[0].value = {original};
  }

  /// The new values of the inputs that were written to come first among the results.
  void lower_output(const Node& node) {
    Node output = with_handles(node);
    std::vector<Argument> results = graph_results(output);
    const std::vector<const Node*> written = written_inputs();
    for (std::size_t i = 0; i < written.size(); ++i) {
      if (for_evaluation_) {
        write_back(*written[i]);
        continue;
      }
      output.mutates.resize(results.size());
      output.mutates.insert(output.mutates.begin() + static_cast<std::ptrdiff_t>(i), written[i]->target);
      results.insert(results.begin() + static_cast<std::ptrdiff_t>(i), {values_.at(written[i]->id).handle()});
    }
    output.args = {{"", {std::move(results)}}};
    claim(tracer_.record_as_it_is(std::move(output)), node);
  }

  GraphPtr assemble() {
    std::vector<NodeId> ids;
    std::vector<NodePtr> nodes;
    for (Node& node : tracer_.nodes()) {
      const Node* made_for = graph_.find(node.origins.at(0));
      const Node* stands_for = stands_for_.contains(node.id) ? stands_for_.at(node.id) : nullptr;
      if (stands_for == made_for) node.origins = made_for->origins;
      node.id = ids.emplace_back(stands_for != nullptr ? stands_for->id : namer_.fresh_id());
      map_inputs(node, [&](NodeId index) { return ids[std::to_underlying(index)]; });
      if (node.kind == NodeKind::call) {
        node.name =
            for_evaluation_ && stands_for != nullptr ? stands_for->name : namer_.name_for(node.target, Dialect::aten);
        node.source = made_for->source;
        node.module = made_for->module;
      }
      nodes.push_back(std::make_shared<const Node>(std::move(node)));
    }
    return std::make_shared<const Graph>(std::move(nodes), for_evaluation_ ? graph_.subgraphs() : Subgraphs());
  }

  const Graph& graph_;
  NodeNamer& namer_;
  lowering::Tracer tracer_;
  bool for_evaluation_;
  std::unordered_map<NodeId, Tensor> values_;
  /// By recorded node: the original node whose result it gives.
  std::unordered_map<NodeId, const Node*> stands_for_;
  /// By original input: the node that was recorded for it, before any write.
  std::unordered_map<NodeId, NodeId> first_nodes_;
};

}  // namespace

GraphPtr decompose_for_evaluation(const Graph& graph, Release release) {
  NodeNamer namer;
  namer.avoid_ids(graph);
  try {
    return GraphLowering(graph, namer, release, true).lower();
  } catch (const Error&) {
    return std::make_shared<const Graph>(graph);  // The graph is broken, which its own checks report.
  }
}

GraphPtr native::run_decompositions(const GraphPtr& graph, Compile& compile) {
  return without_dead_code(GraphLowering(*graph, compile.namer, compile.release, false).lower());
}

}  // namespace dimscope
