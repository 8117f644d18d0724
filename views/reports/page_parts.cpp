#include "views/reports/page_parts.hpp"

#include <algorithm>
#include <utility>

#include "model/base/text.hpp"
#include "views/layout/node_result.hpp"

namespace dimscope {
namespace {

using page::Cell;
using page::Tone;

constexpr std::size_t most_nodes_in_table = 500;
constexpr std::size_t small_graph = 12;

void add_rows(page::Table& table, const NodeChange& change) {
  const Node& node = change.node();
  const auto add = [&](Cell field, Cell before, Cell after, std::string remark, bool is_first) {
    table.rows.push_back({{is_first ? scoped_name(change) : ""},
                          std::move(field),
                          std::move(before),
                          std::move(after),
                          {std::move(remark), Tone::plain, false},
                          {is_first ? node.source.location() : ""}});
  };
  if (change.kind != ChangeKind::changed) {
    const bool added = change.kind == ChangeKind::added;
    const Cell what{node.target + " " + result_text(node)};
    add({std::string(name_of(change.kind)), added ? Tone::good : Tone::bad, false}, added ? Cell{} : what,
        added ? what : Cell{}, {}, true);
  }
  for (const FieldChange& field : change.fields) {
    const bool moves_data = field.field.ends_with("dim_order") && field.before.text && field.after.text;
    const Tone tone = moves_data ? Tone::warning : Tone::plain;
    add({field.field, tone}, {field.before.text.value_or("none"), tone}, {field.after.text.value_or("none"), tone},
        field.remark, &field == &change.fields.front());
  }
}

}  // namespace

std::string result_text(const Node& node) {
  const auto result = result_of(node);
  if (!result) return {};
  return fmt::format("{} {} {}", name_of(result->dtype), format_sizes(result->sizes), format_order(result->dim_order));
}

std::string scoped_name(const NodeChange& change) {
  return change.scope.empty() ? change.node().name : change.scope + "/" + change.node().name;
}

bool is_notable(const NodeChange& change) { return change.fields.empty() || !change.fields.front().incidental; }

std::string change_counts(const GraphDiff& diff) {
  return fmt::format("{} added, {} removed, {} changed", diff.count(ChangeKind::added), diff.count(ChangeKind::removed),
                     diff.count(ChangeKind::changed));
}

page::Table changes_table(std::string caption, const GraphDiff& diff, const std::vector<NodeId>& first) {
  std::vector<const NodeChange*> shown;
  for (const NodeChange& change : diff.changes) shown.push_back(&change);
  std::ranges::stable_sort(shown, std::greater{}, [&](const NodeChange* change) {
    return std::pair(std::ranges::contains(first, change->node().id), is_notable(*change));
  });
  caption += fmt::format(" ({})", change_counts(diff));
  if (shown.size() > most_nodes_in_table) {
    shown.resize(most_nodes_in_table);
    caption += fmt::format(", the first {}; dimscope diff lists them all", most_nodes_in_table);
  }
  page::Table table{std::move(caption), {"Node", "Change", "Before", "After", "Remark", "Source"}};
  for (const NodeChange* change : shown) add_rows(table, *change);
  return table;
}

page::Drawing drawing_round(std::string caption, const GraphPtr& graph, std::vector<NodeId> nodes) {
  DiagramOptions options;
  if (graph->size() > small_graph) {
    options.focus_radius = nodes.size() > 2 ? 1 : 2;
    options.focus = std::move(nodes);
  }
  return {.caption = std::move(caption), .diagram = make_diagram(graph, options)};
}

}  // namespace dimscope
