#include <algorithm>
#include <cctype>
#include <span>
#include <string_view>

#include "model/base/text.hpp"
#include "views/layout/node_result.hpp"
#include "views/reports/escape.hpp"
#include "views/reports/page.hpp"

namespace dimscope::page {
namespace {

/// Beyond this, Mermaid's own layout is no help to a reader.
constexpr std::size_t most_cards = 40;
constexpr std::size_t most_rows = 30;
constexpr std::size_t most_collapsed_rows = 10;
/// GitHub takes 65,536 characters in a comment.
constexpr std::size_t longest = 60'000;

std::string emphasised(const std::string& markdown, Tone tone) {
  return tone == Tone::plain || markdown.empty() ? markdown : "**" + markdown + "**";
}

std::string markdown_of(const Heading& heading) {
  return fmt::format("{} {}\n", std::string(heading.level, '#'), escape_markdown(heading.text));
}

std::string markdown_of(const Paragraph& paragraph) {
  return emphasised(escape_markdown(paragraph.text), paragraph.tone) + "\n";
}

std::string markdown_of(const Cell& cell) {
  return emphasised(cell.is_code ? markdown_code(cell.text) : escape_markdown(cell.text), cell.tone);
}

std::string markdown_of(const Table& table) {
  std::string text = table.caption.empty() ? "" : escape_markdown(table.caption) + ":\n\n";
  if (table.header.empty()) {
    for (const std::vector<Cell>& row : table.rows) {
      text += fmt::format("- {}: {}\n", markdown_of(row[0]), markdown_of(row[1]));
    }
    return text;
  }
  std::string rule = "|";
  text += "|";
  for (const std::string& name : table.header) {
    text += " " + escape_markdown(name) + " |";
    rule += "---|";
  }
  text += "\n" + rule + "\n";
  const std::size_t shown = std::min(table.rows.size(), table.collapsed ? most_collapsed_rows : most_rows);
  for (const std::vector<Cell>& row : std::span(table.rows).first(shown)) {
    text += "|";
    for (const Cell& cell : row) text += " " + markdown_of(cell) + " |";
    text += "\n";
  }
  if (shown < table.rows.size()) {
    text += fmt::format("\nThe HTML report has {}.\n", counted(table.rows.size() - shown, "more row"));
  }
  return text;
}

/// Mermaid reads markup in labels, and decodes entities before it does. So whatever might be markup is dropped.
std::string mermaid_label(std::string_view text) {
  std::string label;
  for (const char character : text.substr(0, 80)) {
    const bool is_safe =
        std::isalnum(static_cast<unsigned char>(character)) || std::string_view(" _.,[]()+-~").contains(character);
    label += is_safe ? character : '?';
  }
  return '"' + label + '"';
}

std::string mermaid_of(const Drawing& drawing) {
  const Diagram& diagram = *drawing.diagram;
  const auto node_of = [&](std::size_t card) -> const Node& {
    return *diagram.graph->nodes()[diagram.cards[card].node];
  };
  std::string text = "```mermaid\nflowchart TD\n";
  for (std::size_t card = 0; card < diagram.cards.size(); ++card) {
    const Node& node = node_of(card);
    const auto mark = drawing.marks.find(node.id);
    const auto shade = drawing.overlay.find(node.id);
    std::string label = diagram.cards[card].module.empty() ? node.name : diagram.cards[card].module;
    if (shade != drawing.overlay.end()) label += " " + shade->second.label;
    if (mark != drawing.marks.end()) label += " (" + mark->second.label + ")";
    text += fmt::format("  n{}[{}]\n", card, mermaid_label(label));
    if (mark != drawing.marks.end()) text += fmt::format("  style n{} stroke:#c23b00,stroke-width:3px\n", card);
  }
  for (const layered::Edge& edge : diagram.topology.edges) {
    const auto result = result_of(*diagram.graph->nodes()[diagram.cards[edge.from].result]);
    const std::string label =
        result ? "|" + mermaid_label(format_sizes(result->sizes) + " " + format_order(result->dim_order)) + "|" : "";
    text += fmt::format("  n{} -->{} n{}\n", edge.from, label, edge.to);
  }
  return text + "```\n";
}

std::string markdown_of(const Figure& figure) {
  std::string text;
  for (const Drawing& drawing : figure) {
    if (drawing.diagram->cards.empty() || drawing.diagram->cards.size() > most_cards) continue;
    text += fmt::format("{}{}:\n\n{}", text.empty() ? "" : "\n", escape_markdown(drawing.caption), mermaid_of(drawing));
  }
  return text;
}

std::string markdown_of(const Chart& /*chart*/) { return {}; }

std::string markdown_of(const Explorer& explorer) { return markdown_of(explorer.still); }

}  // namespace

std::string to_markdown(const Page& page) {
  std::string text = markdown_of(Heading{1, page.title});
  for (const Block& block : page.blocks) {
    const std::string part = std::visit([](const auto& each) { return markdown_of(each); }, block);
    if (text.size() + part.size() > longest) return text + "\nThe HTML report has the rest.\n";
    if (!part.empty()) text += "\n" + part;
  }
  return text;
}

}  // namespace dimscope::page
