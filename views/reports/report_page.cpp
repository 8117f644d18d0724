#include "views/reports/report_page.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "model/base/error.hpp"
#include "model/diff/comparison.hpp"
#include "model/methods.hpp"
#include "model/program/program_graph.hpp"
#include "views/layout/node_result.hpp"
#include "views/reports/accuracy_report.hpp"
#include "views/reports/overview_tables.hpp"
#include "views/reports/page_parts.hpp"
#include "views/reports/report_explorer.hpp"

namespace dimscope {
namespace {

using page::Cell;
using page::prose;
using page::Tone;

constexpr std::size_t most_illustrated = 10;
constexpr std::size_t most_listed = 1000;
/// Of a long path, the drawing shows this many nodes at each end.
constexpr std::size_t path_end = 4;
constexpr std::size_t most_drawn_whole = 60;

Tone tone_of(Severity severity) {
  return severity == Severity::error ? Tone::bad : severity == Severity::warning ? Tone::warning : Tone::plain;
}

Tone tone_of(Verdict verdict) {
  return verdict == Verdict::ok ? Tone::good : verdict == Verdict::unknown ? Tone::warning : Tone::bad;
}

/// The graph, or the branch or delegated part of it, that has the node.
GraphPtr graph_holding(const GraphPtr& graph, NodeId node) {
  if (!graph || graph->find(node)) return graph;
  for (const auto& [name, subgraph] : graph->subgraphs()) {
    if (GraphPtr found = graph_holding(subgraph, node)) return found;
  }
  return nullptr;
}

GraphPtr last_snapshot_of(const Report& report) {
  const Trace* trace = report.document->trace.get();
  // A method that only returns constants is in the program, but went through no pass.
  const auto is_asked_for = [&](const Lane& lane) {
    return lane.kind == LaneKind::method && (report.method.empty() || lane.method == report.method);
  };
  if (!trace || std::ranges::none_of(trace->lanes, is_asked_for)) return nullptr;
  const std::vector<Link> links = trace->history(method_lane(*trace, report.method));
  return links.empty() ? nullptr : links.back().after;
}

/// The graphs of the report's document. Each is null if the document has none such.
class Graphs {
 public:
  explicit Graphs(const Report& report)
      : report_(report), document_(*report.document), last_snapshot_(last_snapshot_of(report)) {}

  [[nodiscard]] const GraphPtr& last_snapshot() const { return last_snapshot_; }
  GraphPtr last() { return last_snapshot_ ? last_snapshot_ : program(report_.method); }

  GraphPtr of(const Finding& finding) {
    const Step* step = finding.step ? &document_.trace->steps.at(*finding.step) : nullptr;
    if (!finding.node_id) return step ? step->after : nullptr;
    GraphPtr graph = graph_holding(step ? step->after : program(finding.method), *finding.node_id);
    return graph || !step ? graph : graph_holding(step->before, *finding.node_id);
  }

 private:
  GraphPtr program(const std::string& name) {
    if (!document_.program || document_.program->methods.empty()) return nullptr;
    GraphPtr& graph = programs_[name];
    const Method& method = document_.program->method(name);
    if (!graph) graph = program_graph(method, analyse_dataflow(method)).graph;
    return graph;
  }

  const Report& report_;
  const Document& document_;
  GraphPtr last_snapshot_;
  std::map<std::string, GraphPtr> programs_;
};

page::Table operands_table(const Finding& finding) {
  page::Table table{.header = {"Operand", "Type", "Sizes", "Dim order", "Remark"}};
  for (const Operand& operand : finding.operands) {
    const Tone tone = operand.at_fault ? Tone::bad : Tone::plain;
    table.rows.push_back({{operand.name},
                          {std::string(name_of(operand.dtype))},
                          {format_sizes(operand.sizes)},
                          {describe_order(operand.dim_order), tone},
                          prose(operand.remark, tone)});
  }
  return table;
}

page::Table facts_table(const Finding& finding, const std::optional<page::Spot>& spot) {
  page::Table table;
  const auto add = [&](std::string label, Cell value) {
    if (!value.text.empty()) table.rows.push_back({prose(std::move(label)), std::move(value)});
  };
  const auto quoted = [](const SourceLine& line) {
    return line.code.empty() ? line.location() : line.location() + "  " + line.code;
  };
  add("Cause", prose(finding.cause));
  add("Rule", prose(finding.rule));
  add("Method", {finding.method});
  add("Pass", {.text = finding.pass, .spot = spot});
  add("Suspects", {listed(finding.suspects, "or")});
  add("Node", {.text = finding.node, .spot = spot});
  add("Source", {quoted(finding.source)});
  add("Pass source", {quoted(finding.pass_source)});
  for (const std::string& consequence : finding.consequences) add("Also", prose(consequence));
  add("Next", prose(finding.next));
  add("Kind", {std::string(name_of(finding.kind))});
  return table;
}

template <class Tensor>
std::string order_text(const Meta<Tensor>& meta) {
  return meta.at(0) ? format_order(meta.at(0)->dim_order) : meta.present ? "" : "none";
}

/// The val and the spec of each node in the diagram. A spec is made late, so an early snapshot shows the last one.
page::Table layouts_table(std::string caption, const Diagram& diagram, const GraphPtr& last) {
  const Graph& graph = *diagram.graph;
  const bool specs_to_come =
      last && std::ranges::none_of(graph.nodes(), [](const NodePtr& node) { return node->spec.present; });
  page::Table table{std::move(caption),
                    {"Node", "Operator", "Type", "Sizes", "val dim_order",
                     specs_to_come ? "spec dim_order, in the end" : "spec dim_order", "Source"}};
  for (std::size_t i = 0; i < graph.size() && table.rows.size() < most_listed; ++i) {
    const Node& node = *graph.nodes()[i];
    if (diagram.card_of_node[i] == layered::none || node.kind == NodeKind::output) continue;
    const Node* later = specs_to_come ? last->find(node.id) : nullptr;
    const Spec& spec = later ? later->spec : node.spec;
    const bool differ = node.val.at(0) && spec.at(0) && node.val.at(0)->dim_order != spec.at(0)->dim_order;
    if (node.target == targets::alloc && !differ) continue;  // It repeats the row of its operator.
    const Tone tone = differ ? Tone::warning : Tone::plain;
    const auto result = result_of(node);
    table.rows.push_back({{node.name},
                          {node.kind == NodeKind::call ? node.target : std::string(name_of(node.kind))},
                          {result ? std::string(name_of(result->dtype)) : ""},
                          {result ? format_sizes(result->sizes) : ""},
                          {order_text(node.val), tone},
                          {order_text(spec) + (differ ? " differs" : ""), tone},
                          {node.source.location()}});
  }
  if (table.rows.size() == most_listed) table.caption += fmt::format(", the first {} nodes", most_listed);
  return table;
}

std::vector<NodeId> nodes_concerned(const Finding& finding, const Graph& graph) {
  std::vector<NodeId> nodes = finding.path;
  if (nodes.size() > 2 * path_end) nodes.erase(nodes.begin() + path_end, nodes.end() - path_end);
  if (finding.node_id) nodes.push_back(*finding.node_id);
  std::erase_if(nodes, [&](NodeId node) { return !graph.find(node); });
  return nodes;
}

void illustrate(page::Page& page, const Finding& finding, const Report& report, Graphs& graphs) {
  const GraphPtr graph = graphs.of(finding);
  if (!graph) return;
  const Trace* trace = finding.step ? report.document->trace.get() : nullptr;
  const std::string place = trace ? "after " + trace->label_of(*finding.step) : "in the program";
  const GraphDiff diff =
      trace && !finding.pass.empty() ? compare_pass(*report.document, *finding.step).step_diffs[0].diff : GraphDiff{};
  const std::vector<NodeId> nodes = nodes_concerned(finding, *graph);
  const bool can_draw = !nodes.empty() || graph->size() <= most_drawn_whole;
  page::Drawing drawing;
  if (can_draw) {
    drawing = drawing_round("The graph " + place, graph, nodes);
    add_marks(drawing.marks, finding);
    drawing.path = finding.path;
    // An export adds every node, which is no news.
    if (diff.matching.size() > 0) drawing.overlay = change_overlay(diff, Side::after, GraphPalette::light());
    page.blocks.emplace_back(page::Figure{drawing});
  }
  if (!diff.empty() && diff.matching.size() > 0) {
    const std::string step = trace->label_of(*finding.step);
    page.blocks.append_range(change_tables("What " + step + " changed", diff, step));
  }
  if (can_draw) {
    page.blocks.emplace_back(
        layouts_table("Layouts " + place, *drawing.diagram, trace ? graphs.last_snapshot() : nullptr));
  }
}

void add_findings(page::Page& page, const Report& report, Graphs& graphs, const Subject* subject) {
  page::Table notes{"Notes", {"Kind", "Pass", "Message"}};
  std::size_t count = 0;
  for (const Finding& finding : report.diagnosis.findings) {
    const std::optional<page::Spot> spot = subject != nullptr ? spot_of(*subject, finding) : std::nullopt;
    if (finding.severity == Severity::note) {
      notes.rows.push_back(
          {{std::string(name_of(finding.kind))}, {.text = finding.pass, .spot = spot}, prose(finding.message)});
      continue;
    }
    const std::string title = fmt::format("{}: {}", name_of(finding.severity), finding.message);
    page.blocks.emplace_back(page::Heading{2, title, tone_of(finding.severity)});
    if (!finding.operands.empty()) page.blocks.emplace_back(operands_table(finding));
    page.blocks.emplace_back(facts_table(finding, spot));
    if (++count <= most_illustrated) illustrate(page, finding, report, graphs);
  }
  if (notes.rows.empty()) return;
  page.blocks.emplace_back(page::Heading{2, "Notes"});
  notes.caption = counted(notes.rows.size(), "change") + " that did no harm here";
  notes.collapsed = notes.rows.size() > most_illustrated;
  page.blocks.emplace_back(std::move(notes));
}

/// The method of the first finding. Absent for a file that has no method.
std::optional<Subject> subject_of(const Report& report) {
  const Document& document = *report.document;
  const std::vector<std::string> names =
      document.program ? method_names(*document.program) : method_names(*document.trace);
  if (names.empty()) return std::nullopt;
  const std::vector<Finding>& findings = report.diagnosis.findings;
  const bool has_fault = report.diagnosis.has_error() && std::ranges::contains(names, findings.front().method);
  return Subject(report.document, has_fault ? findings.front().method : report.method);
}

void add_graphs(page::Page& page, const Report& report, const Subject& subject, const GraphPtr& last) {
  page::Explorer explorer = explore(subject, report.diagnosis);
  const page::Drawing drawing{"The last graph", last ? make_diagram(last) : nullptr};
  if (last && !report.diagnosis.has_error() && drawing.diagram->cards.size() <= most_drawn_whole) {
    explorer.still = {drawing};
  }
  page.blocks.emplace_back(std::move(explorer));
  if (!last) return;
  page::Table layouts = layouts_table("Layouts in the last graph", *drawing.diagram, nullptr);
  layouts.collapsed = true;
  page.blocks.emplace_back(std::move(layouts));
}

void add_overview(page::Page& page, const Subject& subject) {
  const std::vector<page::Table> tables = overview_tables(subject);
  if (!tables.empty()) page.blocks.emplace_back(page::Heading{2, "Overview of " + subject.method_name});
  for (page::Table table : tables) {
    table.collapsed = table.rows.size() > most_illustrated;
    page.blocks.emplace_back(std::move(table));
  }
}

}  // namespace

page::Page report_page(const Report& report) {
  const Verdict verdict = report.diagnosis.verdict;
  const std::string_view command = report.accuracy ? "accuracy" : report.was_run ? "run" : "check";
  page::Page page{fmt::format("dimscope {}: {}", command, report.document->path.filename().string())};
  page.blocks.emplace_back(
      page::Paragraph{fmt::format("{}: {}", name_of(verdict), verdict_sentence(report)), tone_of(verdict)});
  for (const std::string& remark : report.remarks) page.blocks.emplace_back(page::Paragraph{remark});
  Graphs graphs(report);
  if (report.accuracy) page.blocks.append_range(accuracy_blocks(*report.accuracy));
  const std::optional<Subject> subject = subject_of(report);
  add_findings(page, report, graphs, subject ? &*subject : nullptr);
  if (!subject) return page;
  add_graphs(page, report, *subject, graphs.last());
  add_overview(page, *subject);
  return page;
}

std::string report_svg(const Report& report) {
  Graphs graphs(report);
  const std::vector<Finding>& findings = report.diagnosis.findings;
  GraphPtr graph = report.diagnosis.has_error() ? graphs.of(findings.front()) : nullptr;
  if (!graph) graph = graphs.last();
  if (!graph) fail("{}: it holds no graph to draw", report.document->path.string());
  page::Drawing drawing{.diagram = make_diagram(graph)};
  for (const Finding& finding : findings) {
    if (graphs.of(finding) == graph) add_marks(drawing.marks, finding);
  }
  return to_svg(drawing);
}

}  // namespace dimscope
