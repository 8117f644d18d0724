#include "views/reports/comparison_report.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "model/base/text.hpp"
#include "model/formats/json.hpp"
#include "views/reports/page_parts.hpp"
#include "views/reports/sarif.hpp"

namespace dimscope {
namespace {

constexpr std::size_t most_drawn_changes = 6;

std::string change_text(const NodeChange& change) {
  constexpr char signs[] = "+-~";
  const Node& node = change.node();
  std::string head = fmt::format("{} {}", signs[std::to_underlying(change.kind)], scoped_name(change));
  for (const std::string& part : {node.target == node.name ? "" : node.target,
                                  change.fields.empty() ? result_text(node) : "", node.source.location()}) {
    if (!part.empty()) head += "  " + part;
  }
  std::string text = printable(head) + "\n";
  for (const FieldChange& field : change.fields) text += "    " + printable(describe(field)) + "\n";
  return text;
}

/// One inserted node moves every later one in the arena. Beside real changes, such nodes get a line between them.
std::string step_text(const StepDiff& step_diff) {
  std::string text = fmt::format("\n{}: {}\n", printable(step_diff.title),
                                 step_diff.diff.empty() ? "no difference" : change_counts(step_diff.diff));
  const bool any_notable = std::ranges::any_of(step_diff.diff.changes, is_notable);
  std::size_t left_out = 0;
  std::set<std::string> fields;
  for (const NodeChange& change : step_diff.diff.changes) {
    if (is_notable(change) || !any_notable) {
      text += change_text(change);
      continue;
    }
    ++left_out;
    for (const FieldChange& field : change.fields) {
      fields.insert(field.field.starts_with("args.") ? "arguments" : field.field);
    }
  }
  if (left_out == 0) return text;
  return text + fmt::format("~ {} only in {}; --json lists them\n",
                            counted(left_out, "more node differs", "more nodes differ"),
                            printable(listed({fields.begin(), fields.end()}, "or")));
}

std::string comparison_text(const Comparison& comparison) {
  std::string text = fmt::format("--- {}\n+++ {}\n", printable(comparison.before), printable(comparison.after));
  if (comparison.differs()) {
    for (const StepDiff& step_diff : comparison.step_diffs) text += step_text(step_diff);
  }
  text += "\n";
  for (const std::string& remark : comparison.remarks) text += printable(remark) + "\n";
  return text + printable(comparison_sentence(comparison)) + "\n";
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

std::string comparison_json(const Comparison& comparison) {
  Json changes = Json::array();
  for (const StepDiff& step_diff : comparison.step_diffs) {
    for (const NodeChange& change : step_diff.diff.changes) add_changes(changes, step_diff, change);
  }
  const Json json = {{"before", comparison.before},
                     {"after", comparison.after},
                     {"summary", comparison_sentence(comparison)},
                     {"parts_at", or_null(comparison.parts_at)},
                     {"changes", std::move(changes)},
                     {"findings", Json::array()},
                     {"remarks", comparison.remarks}};
  return dump_json(json, 1) + "\n";
}

/// The nodes on one side to draw round: changes of layout, then the other notable ones.
std::vector<NodeId> nodes_to_draw(const GraphDiff& diff, Side side) {
  std::vector<const NodeChange*> changes;
  for (const NodeChange& change : diff.changes) {
    if (change.scope.empty()) changes.push_back(&change);
  }
  std::ranges::stable_sort(changes, std::greater{}, [](const NodeChange* change) {
    return std::pair(!change->fields.empty() && change->fields.front().field.ends_with("dim_order"),
                     is_notable(*change));
  });
  changes.resize(std::min(changes.size(), most_drawn_changes));
  std::vector<NodeId> nodes;
  for (const NodeChange* change : changes) {
    if (const NodePtr& node = side == Side::before ? change->before : change->after) {
      nodes.push_back(node->id);
      continue;
    }
    // On the side that lacks the node, show where it would be.
    for (const NodeId input : change->node().inputs()) {
      const auto partner = side == Side::before ? diff.matching.before_of(input) : diff.matching.after_of(input);
      if (partner) nodes.push_back(*partner);
    }
  }
  return nodes;
}

page::Figure figure_of(const StepDiff& step_diff) {
  page::Figure figure;
  for (const Side side : {Side::before, Side::after}) {
    std::vector<NodeId> nodes = nodes_to_draw(step_diff.diff, side);
    if (nodes.empty()) continue;
    figure.push_back(side == Side::before ? drawing_round("Before", step_diff.before, std::move(nodes))
                                          : drawing_round("After", step_diff.after, std::move(nodes)));
    figure.back().overlay = change_overlay(step_diff.diff, side, GraphPalette::light());
  }
  return figure;
}

page::Page comparison_page(const Comparison& comparison) {
  using page::Tone;
  page::Page page{"dimscope diff"};
  page.blocks.emplace_back(
      page::Paragraph{comparison_sentence(comparison), comparison.differs() ? Tone::warning : Tone::good});
  page.blocks.emplace_back(page::Table{.rows = {{{"Before", Tone::plain, false}, {comparison.before}},
                                                {{"After", Tone::plain, false}, {comparison.after}}}});
  for (const std::string& remark : comparison.remarks) page.blocks.emplace_back(page::Paragraph{remark});
  for (const StepDiff& step_diff : comparison.step_diffs) {
    if (step_diff.diff.empty()) continue;
    page.blocks.emplace_back(page::Heading{2, step_diff.title});
    page.blocks.emplace_back(figure_of(step_diff));
    page.blocks.emplace_back(changes_table("Changes", step_diff.diff));
  }
  return page;
}

std::string comparison_svg(const StepDiff& step_diff) {
  return page::to_svg({.diagram = make_diagram(step_diff.after),
                       .overlay = change_overlay(step_diff.diff, Side::after, GraphPalette::light())});
}

}  // namespace

std::string render_comparison(const Comparison& comparison, ReportFormat format) {
  switch (format) {
    case ReportFormat::json:
      return comparison_json(comparison);
    case ReportFormat::markdown:
      return to_markdown(comparison_page(comparison));
    case ReportFormat::html:
      return to_html(comparison_page(comparison));
    case ReportFormat::sarif:
      return comparison_sarif(comparison, comparison.after);
    case ReportFormat::svg:
      return comparison_svg(comparison.step_diffs.front());
    case ReportFormat::text:
      break;
  }
  return comparison_text(comparison);
}

std::string comparison_sentence(const Comparison& comparison) {
  if (!comparison.differs()) return "No difference";
  if (!comparison.parts_at.empty()) return "They part after " + comparison.parts_at;
  return counted(comparison.step_diffs.front().diff.changes.size(), "node differs", "nodes differ");
}

}  // namespace dimscope
