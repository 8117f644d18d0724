#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "views/layout/decorations.hpp"
#include "views/layout/diagram.hpp"

// What a report says, apart from how HTML or Markdown spells it. Every string is plain text, and only the two writers
// below turn text into markup, so nothing from a user's file can be taken for it.
namespace dimscope::page {

enum class Tone : std::uint8_t { plain, good, warning, bad };

struct Heading {
  int level = 2;
  std::string text;
  Tone tone = Tone::plain;
};

struct Paragraph {
  std::string text;
  Tone tone = Tone::plain;  ///< Any other makes it stand out.
};

struct Cell {
  std::string text;
  Tone tone = Tone::plain;
  bool is_code = true;
};

struct Table {
  std::string caption;
  std::vector<std::string> header;  ///< Empty for a list of labels and values.
  std::vector<std::vector<Cell>> rows;
  bool collapsed = false;
};

struct Drawing {
  std::string caption;
  DiagramPtr diagram;
  Marks marks;
  Overlay overlay;
  std::vector<NodeId> path;
};

/// Drawings stand side by side.
using Figure = std::vector<Drawing>;

struct Series {
  std::string name;
  std::vector<std::optional<double>> values;  ///< One for each label.
};

/// A line, and any further series as dots. Markdown leaves it out.
struct Chart {
  std::string caption;
  std::string unit;
  std::vector<std::string> labels;
  std::vector<Series> series;
  double goal = 0;  ///< Is drawn across it.
};

using Block = std::variant<Heading, Paragraph, Table, Figure, Chart>;

struct Page {
  std::string title;
  std::vector<Block> blocks;
};

/// One file that needs no network and runs no script.
std::string to_html(const Page& page);
/// GitHub's dialect, with drawings in Mermaid.
std::string to_markdown(const Page& page);

std::string to_svg(const Drawing& drawing);
std::string to_svg(const Chart& chart);

}  // namespace dimscope::page
