#include "views/layout/decorations.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "model/base/text.hpp"

namespace dimscope {
namespace {

/// Okabe and Ito's hues.
constexpr Color partition_colors[] = {Color::hex(0x0072b2), Color::hex(0xe69f00), Color::hex(0x009e73),
                                      Color::hex(0xcc79a7), Color::hex(0x56b4e9), Color::hex(0xd55e00)};

template <class Tensor>
std::uint64_t bytes_of(const Meta<Tensor>& meta) {
  std::uint64_t bytes = 0;
  for (const auto& tensor : meta.items) bytes += tensor ? byte_count(tensor->dtype, tensor->sizes) : 0;
  return bytes;
}

/// "~ dim_order": the change that matters most, in a word.
std::string summary_of(const NodeChange& change) {
  const std::string& field =
      std::ranges::find_if(change.fields, [](const FieldChange& each) { return is_telling(each); })->field;
  return "~ " + (field.starts_with("args.") ? "args" : field.substr(field.rfind('.') + 1));
}

}  // namespace

Color blend(Color from, Color to, double amount) {
  const auto mix = [&](std::uint8_t a, std::uint8_t b) {
    return static_cast<std::uint8_t>(std::lround(std::lerp(a, b, std::clamp(amount, 0.0, 1.0))));
  };
  return {mix(from.red, to.red), mix(from.green, to.green), mix(from.blue, to.blue), mix(from.alpha, to.alpha)};
}

const char* symbol_of(MarkKind kind) {
  constexpr const char* symbols[] = {"✖", "◆", "▲", "▶", "●", "○"};
  return symbols[std::to_underlying(kind)];
}

GraphPalette GraphPalette::light() {
  return {.background = Color::hex(0xf6f7f9),
          .card = Color::hex(0xffffff),
          .border = Color::hex(0xc3c8d0),
          .text = Color::hex(0x1b1f24),
          .muted_text = Color::hex(0x59616c),
          .selection = Color::hex(0x0062a8),
          .contiguous = Color::hex(0x66707d),
          .channels_last = Color::hex(0x0072b2),
          .other_order = Color::hex(0xa03e82),
          .error = Color::hex(0xc23b00),
          .warning = Color::hex(0x8f6200),
          .note = Color::hex(0x59616c),
          .current = Color::hex(0x007a59),
          .added = Color::hex(0x009e73),
          .removed = Color::hex(0xd55e00),
          .changed = Color::hex(0xe6b800),
          .heat = Color::hex(0xe67300)};
}

GraphPalette GraphPalette::dark() {
  return {.background = Color::hex(0x15181d),
          .card = Color::hex(0x262b33),
          .border = Color::hex(0x454c57),
          .text = Color::hex(0xe6e9ee),
          .muted_text = Color::hex(0xa3abb8),
          .selection = Color::hex(0x6cb8f0),
          .contiguous = Color::hex(0x939cab),
          .channels_last = Color::hex(0x56b4e9),
          .other_order = Color::hex(0xe093c0),
          .error = Color::hex(0xff7f50),
          .warning = Color::hex(0xf0c040),
          .note = Color::hex(0xa3abb8),
          .current = Color::hex(0x3ccf9f),
          .added = Color::hex(0x009e73),
          .removed = Color::hex(0xd55e00),
          .changed = Color::hex(0xc9a400),
          .heat = Color::hex(0xe67300)};
}

void add_mark(Marks& marks, NodeId node, Mark mark) {
  const auto [place, is_new] = marks.try_emplace(node, mark);
  if (!is_new && mark.kind < place->second.kind) place->second = std::move(mark);
}

void add_marks(Marks& marks, const Finding& finding) {
  constexpr MarkKind kinds[] = {MarkKind::error, MarkKind::warning, MarkKind::note};
  const MarkKind kind = kinds[std::to_underlying(finding.severity)];
  // The finding's node may be where the fault began, and not where it shows.
  const bool is_cause = finding.path.size() > 1 && finding.node_id == finding.path.front();
  const std::string symptom(name_of(finding.kind));
  if (finding.node_id) add_mark(marks, *finding.node_id, {kind, is_cause ? "cause" : symptom});
  if (is_cause) add_mark(marks, finding.path.back(), {kind, symptom});
  if (finding.severity != Severity::error) return;
  for (const Operand& operand : finding.operands) {
    if (operand.at_fault && operand.node) add_mark(marks, *operand.node, {MarkKind::operand, operand.name});
  }
}

Overlay change_overlay(const GraphDiff& diff, Side side, const GraphPalette& palette) {
  Overlay overlay;
  for (const NodeChange& change : diff.changes) {
    const NodePtr& node = side == Side::before ? change.before : change.after;
    if (!node || !is_telling(change)) continue;
    if (change.kind == ChangeKind::added) overlay.emplace(node->id, Shade{palette.added, 0.8, "+ added"});
    if (change.kind == ChangeKind::removed) overlay.emplace(node->id, Shade{palette.removed, 0.8, "- removed"});
    if (change.kind == ChangeKind::changed) {
      overlay.emplace(node->id, Shade{palette.changed, 1, summary_of(change)});
    }
  }
  return overlay;
}

Overlay heat_overlay(const std::vector<Measure>& measures, const GraphPalette& palette) {
  double largest = 0;
  for (const Measure& measure : measures) {
    if (std::isfinite(measure.amount)) largest = std::max(largest, measure.amount);
  }
  Overlay overlay;
  for (const Measure& measure : measures) {
    // The root keeps the many small amounts apart from nothing at all.
    const double share = measure.amount > 0 ? std::sqrt(measure.amount / largest) : 0;
    overlay[measure.node] = {palette.heat, std::isfinite(measure.amount) ? share : 1, measure.label};
  }
  return overlay;
}

Overlay bytes_overlay(const Graph& graph, const GraphPalette& palette) {
  std::vector<Measure> measures;
  for (const NodePtr& node : graph.nodes()) {
    const std::uint64_t bytes = node->spec.present ? bytes_of(node->spec) : bytes_of(node->val);
    if (bytes == 0 || node->kind == NodeKind::output) continue;
    measures.push_back({node->id, static_cast<double>(bytes), format_bytes(bytes)});
  }
  return heat_overlay(measures, palette);
}

Overlay partition_overlay(const Graph& graph) {
  Overlay overlay;
  std::map<std::string, std::size_t> numbers;
  std::size_t delegates = 0;
  for (const NodePtr& node : graph.nodes()) {
    const auto tag = node->extras.find("delegation_tag");
    if (tag == node->extras.end() && node->target != targets::delegate) continue;
    const std::string name = node->target == targets::delegate ? fmt::format("partition {}", delegates++) : tag->second;
    const std::size_t number = numbers.try_emplace(name, numbers.size()).first->second;
    overlay[node->id] = {partition_colors[number % std::size(partition_colors)], 1, name};
  }
  return overlay;
}

}  // namespace dimscope
