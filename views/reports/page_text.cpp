#include <algorithm>
#include <span>

#include "model/base/text.hpp"
#include "views/reports/page.hpp"

namespace dimscope::page {

std::string to_text(const Table& table, std::size_t most_rows) {
  constexpr std::size_t widest = 84;
  const auto shown = std::span(table.rows).first(std::min(table.rows.size(), most_rows));
  std::vector<std::size_t> widths;
  for (const std::vector<Cell>& row : shown) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], std::min(printable(row[column].text).size(), widest));
    }
  }
  std::string text = table.caption.empty() ? "" : printable(table.caption) + ":\n";
  for (const std::vector<Cell>& row : shown) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (widths[column] == 0) continue;
      const std::string cell = printable(row[column].text);
      line += row[column].number ? fmt::format("  {:>{}}", cell, widths[column])
                                 : fmt::format("  {:{}}", cell, widths[column]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  if (shown.size() < table.rows.size()) {
    text += fmt::format("  and {} more; --json lists them\n", table.rows.size() - shown.size());
  }
  return text;
}

}  // namespace dimscope::page
