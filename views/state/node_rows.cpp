#include "views/state/node_rows.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "model/base/error.hpp"
#include "views/state/node_text.hpp"
#include "views/state/search.hpp"

namespace dimscope {
namespace {

using SortKey = std::tuple<std::int64_t, Dims, std::string>;

SortKey sort_key(const StepScene& scene, const Node& node) {
  const NodeFacts facts(node);
  switch (scene.request.query.sort_by) {
    case NodeColumn::name:
      return {0, {}, node.name};
    case NodeColumn::op:
      return {0, {}, operator_text(node)};
    case NodeColumn::sizes:
      return facts.sizes() != nullptr ? SortKey{element_count(*facts.sizes()), *facts.sizes(), ""}
                                      : SortKey{-1, {}, ""};
    case NodeColumn::val_order:
      return {0, facts.val != nullptr ? facts.val->dim_order : Dims{}, ""};
    case NodeColumn::spec_order:
      return {0, facts.spec != nullptr ? facts.spec->dim_order : Dims{}, ""};
    case NodeColumn::change: {
      const NodeChange* change = scene.change_of(node.id);
      return change != nullptr ? SortKey{0, {}, summarise(*change)} : SortKey{1, {}, ""};
    }
    default:
      return {0, {}, facts.dtype()};
  }
}

NodeFilter filter_for(const StepScene& scene) {
  const std::string& search = scene.request.query.search;
  const auto instruction = instruction_in(search);
  if (!instruction) return parse_search(search);
  const auto emitted = scene.subject().node_of_instruction(*instruction);
  if (!emitted) fail("There is no instruction {}.", *instruction);
  return [wanted = scene.subject().follow(*emitted, scene.step_id()).node](const Node& node) {
    return &node == wanted.get();
  };
}

bool changes_layout(const NodeChange* change) {
  const auto is_of_order = [](const FieldChange& field) {
    return field.field.ends_with("dim_order") && field.before.text && field.after.text;
  };
  return change != nullptr && std::ranges::any_of(change->fields, is_of_order);
}

bool passes_sieve(const StepScene& scene, const NodeRow& row) {
  const NodeQuery& query = scene.request.query;
  const NodeChange* change = row.holder == nullptr ? scene.change_of(row.node->id) : nullptr;
  if (row.node->target == targets::alloc && !query.shows_allocs) return false;
  switch (query.sieve) {
    case NodeSieve::changed:
      return change != nullptr && is_telling(*change);
    case NodeSieve::val_differs:
      return row.node->spec.present &&
             std::ranges::contains(val_beside_spec(NodeFacts(*row.node)), true, &FieldPair::differs);
    case NodeSieve::layout_changed:
      return changes_layout(change);
    case NodeSieve::values_changed:
      return !row.is_in_blob && scene.request.other_values && scene.request.other_values->nodes.contains(row.node->id);
    case NodeSieve::all:
      break;
  }
  return true;
}

/// What a node holds follows it, if that is open or there is something to look for.
void add_rows(const StepScene& scene, const Graph& graph, const NodeRow& outer, std::vector<NodeRow>& rows) {
  const SceneRequest& request = scene.request;
  const bool is_searched = !request.query.search.empty() || request.query.sieve != NodeSieve::all;
  const bool is_program = scene.step_id() == scene.subject().program_step();
  for (const NodePtr& node : graph.nodes()) {
    rows.push_back({node.get(), outer.holder, outer.is_in_blob});
    const bool may_hold = node->target == targets::delegate || node->target.starts_with("higher_order::");
    if (!may_hold || outer.is_in_blob || !(is_searched || request.diagram.opened.contains(node->id))) continue;
    if (const GraphPtr blob = is_program ? scene.subject().blob_of(node->id) : nullptr) {
      add_rows(scene, *blob, {.holder = node.get(), .is_in_blob = true}, rows);
    }
    for (const GraphPtr& inner : graphs_held_by(*node, graph)) add_rows(scene, *inner, {.holder = node.get()}, rows);
  }
}

void sort_rows(const StepScene& scene, std::vector<NodeRow>& rows) {
  std::vector<std::pair<SortKey, NodeRow>> keyed;
  for (const NodeRow& row : rows) keyed.emplace_back(sort_key(scene, *row.node), row);
  std::ranges::stable_sort(keyed, {}, &std::pair<SortKey, NodeRow>::first);
  std::ranges::copy(std::views::values(keyed), rows.begin());
}

}  // namespace

NodeRows list_nodes(const StepScene& scene) {
  const SceneRequest& request = scene.request;
  if (request.query.sieve == NodeSieve::values_changed) {
    if (!request.other_values) return {.problem = "Running the graphs before and after this pass…"};
    if (!request.other_values->obstacle.empty()) return {.problem = request.other_values->obstacle};
  }
  std::vector<NodeRow> rows;
  add_rows(scene, *scene.graph, {}, rows);
  try {
    const NodeFilter matches = filter_for(scene);
    std::erase_if(rows, [&](const NodeRow& row) { return !passes_sieve(scene, row) || !matches(*row.node); });
  } catch (const Error& error) {
    return {.problem = error.what()};
  }
  if (request.query.sort_by != NodeColumn::index) sort_rows(scene, rows);
  if (request.query.descending) std::ranges::reverse(rows);
  return {std::move(rows)};
}

}  // namespace dimscope
