#include "views/reports/page_parts.hpp"

#include <algorithm>
#include <utility>

#include "model/base/text.hpp"
#include "views/layout/node_result.hpp"

namespace dimscope {
namespace {

using page::Cell;
using page::Tone;

constexpr std::size_t small_graph = 12;

std::vector<Cell> row_of(const ChangeGroup& group, const std::string& step) {
  const FieldChange& change = group.change;
  const Node& first = group.nodes.front()->node();
  const Tone tone = group.is_telling && change.field.ends_with("dim_order") ? Tone::warning : Tone::plain;
  const auto value = [&](const FieldValue& side) {
    return group.varies ? page::prose("various") : Cell{change.field == "node" ? "" : side.text.value_or("none"), tone};
  };
  const Cell field = change.field != "node" ? Cell{change.field, tone}
                     : change.after.text    ? page::prose("added", Tone::good)
                                            : page::prose("removed", Tone::bad);
  return {page::figure(std::to_string(group.nodes.size()), static_cast<double>(group.nodes.size())),
          {group.op},
          field,
          value(change.before),
          value(change.after),
          page::prose(change.remark),
          page::link(scoped_name(*group.nodes.front()), {step, first.name}),
          {first.source.location()}};
}

}  // namespace

std::string result_text(const Node& node) {
  const auto result = result_of(node);
  if (!result) return {};
  return fmt::format("{} {} {}", name_of(result->dtype), format_sizes(result->sizes), format_order(result->dim_order));
}

std::string change_counts(const GraphDiff& diff) {
  return fmt::format("{} added, {} removed, {} changed", diff.count(ChangeKind::added), diff.count(ChangeKind::removed),
                     diff.count(ChangeKind::changed));
}

std::string nodes_text(const ChangeGroup& group) {
  const std::string first = scoped_name(*group.nodes.front());
  return group.nodes.size() == 1 ? first : fmt::format("{} and {} more", first, group.nodes.size() - 1);
}

std::vector<page::Block> change_tables(const std::string& caption, const GraphDiff& diff, const std::string& step) {
  const std::vector<std::string> header{"Nodes", "Operator", "Change",     "Before",
                                        "After", "Remark",   "First node", "Source"};
  page::Table telling{fmt::format("{} ({})", caption, change_counts(diff)), header};
  page::Table rest{"Bookkeeping", header};
  for (const ChangeGroup& group : group_changes(diff)) {
    (group.is_telling ? telling : rest).rows.push_back(row_of(group, step));
  }
  rest.collapsed = !telling.rows.empty();
  std::vector<page::Block> tables;
  if (!telling.rows.empty()) tables.emplace_back(std::move(telling));
  if (!rest.rows.empty()) tables.emplace_back(std::move(rest));
  return tables;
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
