#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "views/layout/decorations.hpp"
#include "views/layout/diagram.hpp"

// What a report says, apart from how HTML or Markdown spells it. Every string is plain text, and only the writers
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

/// A node at a step, both by name. Either may be empty.
struct Spot {
  std::string step;
  std::string node;
};

struct Cell {
  std::string text;
  Tone tone = Tone::plain;
  bool is_code = true;
  std::optional<double> number;  ///< What it sorts by, if not by its text.
  std::optional<Spot> spot;      ///< Where it leads.
};

inline Cell prose(std::string text, Tone tone = Tone::plain) { return {std::move(text), tone, false}; }
inline Cell figure(std::string text, double number) { return {std::move(text), Tone::plain, false, number}; }
inline Cell link(std::string text, Spot spot) { return {.text = std::move(text), .spot = std::move(spot)}; }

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

/// A graph that the reader can step to.
struct Stop {
  std::string title;
  int depth = 0;
  GraphPtr before;  ///< May be null.
  GraphPtr after;
  std::optional<GraphDiff> diff;  ///< If absent, the two are snapshots of one trace.
  Marks marks;
};

/// Graphs and their nodes, for the page's script to show.
struct Explorer {
  std::vector<Stop> stops;
  Spot start;
  Figure still;  ///< Stands in for it where no script runs.
};

using Block = std::variant<Heading, Paragraph, Table, Figure, Chart, Explorer>;

struct Page {
  std::string title;
  std::vector<Block> blocks;
};

/// One file that needs no network, and can be read with scripts off.
std::string to_html(const Page& page);
/// GitHub's dialect, with drawings in Mermaid. It fits in a comment on a pull request.
std::string to_markdown(const Page& page);

/// In columns, under its caption. `--json` is said to list the rows beyond `most_rows`.
std::string to_text(const Table& table, std::size_t most_rows);

/// As assets/report/data.d.ts describes it. It has no "<", so it can stand inside a script element.
std::string to_json(const Explorer& explorer);

std::string to_svg(const Drawing& drawing);
std::string to_svg(const Chart& chart);

}  // namespace dimscope::page
