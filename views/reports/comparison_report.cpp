#include "views/reports/comparison_report.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "model/base/text.hpp"
#include "model/formats/json.hpp"
#include "views/reports/overview_tables.hpp"
#include "views/reports/page_parts.hpp"
#include "views/reports/sarif.hpp"

namespace dimscope {
namespace {

constexpr std::size_t most_printed_groups = 20;

/// One inserted node moves every later one in the arena. Beside real changes, all such get one line.
std::string step_text(const StepDiff& step_diff) {
  page::Table table{fmt::format("{} ({})", step_diff.title, change_counts(step_diff.diff))};
  const std::vector<ChangeGroup> groups = group_changes(step_diff.diff);
  std::set<std::string> other_fields;
  for (const ChangeGroup& group : groups) {
    if (!group.is_telling && groups.front().is_telling) {
      other_fields.insert(group.change.field == "node" ? group.op : group.change.field);
      continue;
    }
    const std::string source = group.nodes.front()->node().source.location();
    table.rows.push_back({page::figure(fmt::format("{} x", group.nodes.size()), 0),
                          {describe(group)},
                          {nodes_text(group) + (source.empty() ? "" : ", " + source)}});
  }
  const std::string text = "\n" + to_text(table, most_printed_groups);
  if (other_fields.empty()) return text;
  return text + fmt::format("  and bookkeeping: {}\n", printable(some_of({other_fields.begin(), other_fields.end()})));
}

std::string overview_text(const DiffOverview& overview) {
  page::Table table = figures_table(overview);
  for (std::vector<page::Cell>& row : table.rows) row.insert(row.begin() + 2, {"->"});
  return printable(overview.outputs) + "\n" + to_text(table, table.rows.size());
}

std::string comparison_text(const Comparison& comparison, const DiffOverview* overview) {
  std::string text = fmt::format("--- {}\n+++ {}\n", printable(comparison.before), printable(comparison.after));
  if (overview != nullptr) text += overview_text(*overview);
  text += printable(comparison_sentence(comparison)) + "\n";
  for (const std::string& remark : comparison.remarks) text += printable(remark) + "\n";
  for (const StepDiff& step_diff : comparison.step_diffs) {
    if (!step_diff.diff.empty()) text += step_text(step_diff);
  }
  return text;
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json value_json(const FieldValue& value) {
  if (value.numbers) return *value.numbers;
  return value.text ? Json(*value.text) : Json();
}

/// A node that came or went is one change, of the field "node", from or to null.
void add_changes(Json& changes, const StepDiff& step_diff, const NodeChange& change) {
  const Node& node = change.node();
  const auto add = [&](const FieldChange& field) {
    changes.push_back({{"node", node.name},
                       {"field", field.field},
                       {"before", value_json(field.before)},
                       {"after", value_json(field.after)},
                       {"change", name_of(change.kind)},
                       {"remark", or_null(field.remark)},
                       {"incidental", field.incidental},
                       {"operator", node.kind == NodeKind::call ? Json(node.target) : Json()},
                       {"subgraph", or_null(change.scope)},
                       {"pass", or_null(step_diff.pass)},
                       {"source", or_null(node.source.location())}});
  };
  if (change.kind == ChangeKind::added) add({"node", {}, {node.target}, result_text(node)});
  if (change.kind == ChangeKind::removed) add({"node", {node.target}, {}, result_text(node)});
  std::ranges::for_each(change.fields, add);
}

Json group_json(const StepDiff& step_diff, const ChangeGroup& group) {
  Json nodes = Json::array();
  for (const NodeChange* change : group.nodes) nodes.push_back(scoped_name(*change));
  return {{"operator", group.op},
          {"field", group.change.field},
          {"before", value_json(group.change.before)},
          {"after", value_json(group.change.after)},
          {"varies", group.varies},
          {"bookkeeping", !group.is_telling},
          {"nodes", std::move(nodes)},
          {"pass", or_null(step_diff.pass)}};
}

Json overview_json(const DiffOverview& overview) {
  const auto both = [&](auto member) { return Json::array({overview.before.*member, overview.after.*member}); };
  return {{"verdict", Json::array({name_of(overview.before.verdict), name_of(overview.after.verdict)})},
          {"partitions", both(&Digest::partitions)},
          {"bytes", both(&Digest::bytes)},
          {"planned_bytes", both(&Digest::planned_bytes)},
          {"operators_added", overview.operators_added},
          {"operators_removed", overview.operators_removed},
          {"outputs_agree", overview.outputs_agree},
          {"outputs", overview.outputs}};
}

std::string comparison_json(const Comparison& comparison, const DiffOverview* overview) {
  Json changes = Json::array();
  Json groups = Json::array();
  for (const StepDiff& step_diff : comparison.step_diffs) {
    for (const NodeChange& change : step_diff.diff.changes) add_changes(changes, step_diff, change);
    for (const ChangeGroup& group : group_changes(step_diff.diff)) groups.push_back(group_json(step_diff, group));
  }
  const Json json = {{"before", comparison.before},
                     {"after", comparison.after},
                     {"summary", comparison_sentence(comparison)},
                     {"overview", overview != nullptr ? overview_json(*overview) : Json()},
                     {"parts_at", or_null(comparison.parts_at)},
                     {"groups", std::move(groups)},
                     {"changes", std::move(changes)},
                     {"findings", Json::array()},
                     {"remarks", comparison.remarks}};
  return dump_json(json, 1) + "\n";
}

/// The most telling change outside any subgraph. Null if there is none.
const NodeChange* leading_change(const GraphDiff& diff) {
  for (const ChangeGroup& group : group_changes(diff)) {
    if (group.nodes.front()->scope.empty()) return group.nodes.front();
  }
  return nullptr;
}

/// On the side that lacks the node, one of its inputs shows where it would be.
std::optional<NodeId> node_to_draw(const GraphDiff& diff, const NodeChange& change, Side side) {
  if (const NodePtr& node = side == Side::before ? change.before : change.after) return node->id;
  for (const NodeId input : change.node().inputs()) {
    if (const auto partner = side == Side::before ? diff.matching.before_of(input) : diff.matching.after_of(input)) {
      return partner;
    }
  }
  return std::nullopt;
}

page::Figure figure_of(const StepDiff& step_diff, const NodeChange& change) {
  page::Figure figure;
  for (const Side side : {Side::before, Side::after}) {
    const std::optional<NodeId> node = node_to_draw(step_diff.diff, change, side);
    if (!node) continue;
    figure.push_back(side == Side::before ? drawing_round("Before", step_diff.before, {*node})
                                          : drawing_round("After", step_diff.after, {*node}));
    figure.back().overlay = change_overlay(step_diff.diff, side, GraphPalette::light());
  }
  return figure;
}

page::Explorer explorer_of(const Comparison& comparison) {
  page::Explorer explorer;
  for (const StepDiff& step_diff : comparison.step_diffs) {
    explorer.stops.push_back({step_diff.title, 0, step_diff.before, step_diff.after, step_diff.diff});
  }
  const StepDiff& first = comparison.step_diffs.front();
  if (const NodeChange* change = leading_change(first.diff)) {
    explorer.start = {first.title, change->node().name};
    explorer.still = figure_of(first, *change);
  }
  return explorer;
}

page::Page comparison_page(const Comparison& comparison, const DiffOverview* overview) {
  using page::Tone;
  page::Page page{"dimscope diff"};
  page.blocks.emplace_back(
      page::Table{.rows = {{page::prose("Before"), {comparison.before}}, {page::prose("After"), {comparison.after}}}});
  if (overview != nullptr) {
    const Tone tone = !overview->outputs_agree ? Tone::warning : *overview->outputs_agree ? Tone::good : Tone::bad;
    page.blocks.emplace_back(page::Paragraph{overview->outputs, tone});
    page.blocks.emplace_back(figures_table(*overview));
  }
  const Tone tone = overview != nullptr ? Tone::plain : comparison.differs() ? Tone::warning : Tone::good;
  page.blocks.emplace_back(page::Paragraph{comparison_sentence(comparison), tone});
  for (const std::string& remark : comparison.remarks) page.blocks.emplace_back(page::Paragraph{remark});
  for (const StepDiff& step_diff : comparison.step_diffs) {
    page.blocks.append_range(change_tables(step_diff.title, step_diff.diff, step_diff.title));
  }
  if (comparison.differs()) page.blocks.emplace_back(explorer_of(comparison));
  return page;
}

std::string comparison_svg(const StepDiff& step_diff) {
  return page::to_svg({.diagram = make_diagram(step_diff.after),
                       .overlay = change_overlay(step_diff.diff, Side::after, GraphPalette::light())});
}

}  // namespace

std::string render_comparison(const Comparison& comparison, const DiffOverview* overview, ReportFormat format) {
  switch (format) {
    case ReportFormat::json:
      return comparison_json(comparison, overview);
    case ReportFormat::markdown:
      return to_markdown(comparison_page(comparison, overview));
    case ReportFormat::html:
      return to_html(comparison_page(comparison, overview));
    case ReportFormat::sarif:
      return comparison_sarif(comparison);
    case ReportFormat::svg:
      return comparison_svg(comparison.step_diffs.front());
    case ReportFormat::text:
      break;
  }
  return comparison_text(comparison, overview);
}

std::string comparison_sentence(const Comparison& comparison) {
  if (!comparison.differs()) return "No difference";
  if (!comparison.parts_at.empty()) return "They part after " + comparison.parts_at;
  return counted(comparison.step_diffs.front().diff.changes.size(), "node differs", "nodes differ");
}

}  // namespace dimscope
