#include <string_view>
#include <utility>

#include "model/base/text.hpp"
#include "views/reports/escape.hpp"
#include "views/reports/page.hpp"
#include "views/reports/svg.hpp"

namespace dimscope::embedded {
std::string_view report_style();
}

namespace dimscope::page {
namespace {

constexpr std::string_view frame = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>
{1}</style>
</head>
<body>
<h1>{0}</h1>
{2}<footer>Made by dimscope.</footer>
</body>
</html>
)";

std::string element(std::string_view tag, std::string_view text, Tone tone = Tone::plain, bool is_code = false) {
  constexpr std::string_view classes[] = {"", R"( class="good")", R"( class="warning")", R"( class="bad")"};
  const std::string escaped = escape_markup(text);
  return fmt::format("<{0}{1}>{2}</{0}>", tag, classes[std::to_underlying(tone)],
                     is_code && !text.empty() ? "<code>" + escaped + "</code>" : escaped);
}

std::string html_of(const Heading& heading) {
  return element(fmt::format("h{}", heading.level), heading.text, heading.tone);
}

std::string html_of(const Paragraph& paragraph) { return element("p", paragraph.text, paragraph.tone); }

std::string html_of(const Table& table) {
  std::string html = table.header.empty() ? R"(<table class="facts">)" : "<table>\n<tr>";
  for (const std::string& name : table.header) html += element("th", name);
  html += table.header.empty() ? "\n" : "</tr>\n";
  for (const std::vector<Cell>& row : table.rows) {
    html += "<tr>";
    for (const Cell& cell : row) html += element("td", cell.text, cell.tone, cell.is_code);
    html += "</tr>\n";
  }
  html = R"(<div class="scroll">)" + html + "</table></div>";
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

}  // namespace

std::string to_html(const Page& page) {
  std::string body;
  for (const Block& block : page.blocks) {
    body += std::visit([](const auto& part) { return html_of(part); }, block) + "\n";
  }
  return fmt::format(frame, escape_markup(page.title), embedded::report_style(), body);
}

std::string to_svg(const Drawing& drawing) {
  return diagram_svg(*drawing.diagram, {.marks = &drawing.marks, .overlay = &drawing.overlay, .path = &drawing.path});
}

}  // namespace dimscope::page
