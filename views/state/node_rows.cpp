#include "views/state/node_rows.hpp"

#include <algorithm>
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

}  // namespace

NodeRows list_nodes(const StepScene& scene) {
  const NodeQuery& query = scene.request.query;
  const auto& nodes = scene.graph->nodes();
  NodeRows rows;
  try {
    const NodeFilter matches = filter_for(scene);
    for (std::uint32_t index = 0; index < nodes.size(); ++index) {
      if (query.changed_only && scene.change_of(nodes[index]->id) == nullptr) continue;
      if (matches(*nodes[index])) rows.indices.push_back(index);
    }
  } catch (const Error& error) {
    return {.problem = error.what()};
  }
  if (query.sort_by != NodeColumn::index) {
    std::vector<SortKey> keys(nodes.size());
    for (const std::uint32_t index : rows.indices) keys[index] = sort_key(scene, *nodes[index]);
    std::ranges::stable_sort(rows.indices, [&](std::uint32_t a, std::uint32_t b) { return keys[a] < keys[b]; });
  }
  if (query.descending) std::ranges::reverse(rows.indices);
  return rows;
}

std::vector<ChangeRow> list_changes(const StepScene& scene) {
  std::vector<ChangeRow> rows;
  if (!scene.diff) return rows;
  for (const NodeChange& change : scene.diff->changes) {
    const auto fields = by_importance(change.fields);
    if (fields.empty()) rows.push_back({&change});
    for (const FieldChange* field : fields) rows.push_back({&change, field, field == fields.front()});
  }
  return rows;
}

}  // namespace dimscope
