#include <ranges>
#include <string_view>
#include <utility>

#include "model/base/text.hpp"
#include "views/reports/escape.hpp"
#include "views/reports/page.hpp"
#include "views/reports/svg.hpp"

namespace dimscope::embedded {
std::string_view report_css();
std::string_view explorer_html();
std::string_view explorer_js();
std::string_view graph_pane_js();
std::string_view listing_js();
}  // namespace dimscope::embedded

namespace dimscope::page {
namespace {

constexpr std::size_t most_rows = 1000;

constexpr std::string_view frame = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>
{1}</style>
</head>
<body>
<h1>{0}</h1>
{2}<footer>Made by dimscope.</footer>
{3}</body>
</html>
)";

std::string_view class_of(Tone tone) {
  constexpr std::string_view classes[] = {"", R"( class="good")", R"( class="warning")", R"( class="bad")"};
  return classes[std::to_underlying(tone)];
}

std::string element(std::string_view tag, std::string_view text, Tone tone = Tone::plain) {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, class_of(tone), escape_markup(text));
}

std::string html_of(const Cell& cell) {
  std::string html = cell.is_code && !cell.text.empty() ? element("code", cell.text) : escape_markup(cell.text);
  if (cell.spot) {
    html = fmt::format(R"(<a href="#step={}&amp;node={}">{}</a>)", escape_url(printable(cell.spot->step)),
                       escape_url(printable(cell.spot->node)), html);
  }
  const std::string number = cell.number ? fmt::format(R"( data-number="{}")", *cell.number) : "";
  return fmt::format("<td{}{}>{}</td>", class_of(cell.tone), number, html);
}

std::string html_of(const Heading& heading) {
  return element(fmt::format("h{}", heading.level), heading.text, heading.tone);
}

std::string html_of(const Paragraph& paragraph) { return element("p", paragraph.text, paragraph.tone); }

std::string html_of(const Table& table) {
  std::string html = table.header.empty() ? R"(<table class="facts">)" : "<table>\n<thead><tr>";
  for (const std::string& name : table.header) html += element("th", name);
  html += table.header.empty() ? "\n" : "</tr></thead>\n";
  for (const std::vector<Cell>& row : table.rows | std::views::take(most_rows)) {
    html += "<tr>";
    for (const Cell& cell : row) html += html_of(cell);
    html += "</tr>\n";
  }
  html = R"(<div class="scroll">)" + html + "</table></div>";
  if (!table.header.empty()) html = "<row-listing>" + html + "</row-listing>";
  if (table.rows.size() > most_rows) {
    html += element("p", fmt::format("These are the first {} of {}.", most_rows, table.rows.size()));
  }
  if (table.caption.empty()) return html;
  return fmt::format("<details{}>{}\n{}</details>", table.collapsed ? "" : " open", element("summary", table.caption),
                     html);
}

std::string html_of(const Figure& figure) {
  std::string html = R"(<div class="figures">)";
  for (const Drawing& drawing : figure) {
    html += fmt::format(R"(<figure>{}<div class="scroll">{}</div></figure>)", element("figcaption", drawing.caption),
                        to_svg(drawing));
  }
  return html + "</div>";
}

std::string html_of(const Chart& chart) {
  return fmt::format(R"(<figure>{}<div class="scroll">{}</div></figure>)", element("figcaption", chart.caption),
                     to_svg(chart));
}

std::string html_of(const Explorer& explorer) {
  return fmt::format(R"({}<noscript>{}</noscript><script type="application/json" id="data">{}</script>)",
                     embedded::explorer_html(), html_of(explorer.still), to_json(explorer));
}

std::string scripts() {
  std::string html;
  for (const std::string_view script : {embedded::listing_js(), embedded::graph_pane_js(), embedded::explorer_js()}) {
    html += fmt::format("<script type=\"module\">\n{}</script>\n", script);
  }
  return html;
}

}  // namespace

std::string to_html(const Page& page) {
  std::string body;
  for (const Block& block : page.blocks) {
    body += std::visit([](const auto& part) { return html_of(part); }, block) + "\n";
  }
  return fmt::format(frame, escape_markup(page.title), embedded::report_css(), body, scripts());
}

std::string to_svg(const Drawing& drawing) {
  return diagram_svg(*drawing.diagram, {.marks = &drawing.marks, .overlay = &drawing.overlay, .path = &drawing.path});
}

}  // namespace dimscope::page
