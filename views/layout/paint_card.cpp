#include "views/layout/paint_card.hpp"

#include <algorithm>

#include "model/base/text.hpp"
#include "model/graph/adjacency.hpp"
#include "views/layout/cards.hpp"
#include "views/layout/node_result.hpp"
#include "views/layout/operator_kind.hpp"

namespace dimscope {
namespace {

constexpr double title_size = 13;
constexpr double small_size = 11;
/// How much of a shade's colour a card takes at full strength, leaving its text readable.
constexpr double tint = 0.35;
constexpr double kind_tint = 0.24;

std::string sizes_text(const Node& node, const NodeResult& result) {
  const TensorVal* val = node.val.at(0);
  if (!val || val->symbolic_sizes.size() != result.sizes.size()) return format_sizes(result.sizes);
  std::string text = "[";
  for (std::size_t dim = 0; dim < result.sizes.size(); ++dim) {
    const std::string& symbol = val->symbolic_sizes[dim];
    text += (dim == 0 ? "" : ",") + (symbol.empty() ? std::to_string(result.sizes[dim]) : symbol);
  }
  return text + "]";
}

std::string title_of(const Node& node) {
  if (node.kind == NodeKind::output) return "output";
  if (node.kind != NodeKind::call) return node.name;
  if (node.target == targets::delegate) return "delegate";
  const std::int64_t* index = node.args.size() == 2 ? node.args[1].value.get<std::int64_t>() : nullptr;
  if (node.target == targets::getitem && index) return fmt::format("getitem {}", *index);
  return std::string(plain_operator_name(node.target));
}

/// The end of its module's path; else what tells it from others of its operator: "3" of "aten_relu_default_3".
std::string name_without_operator(const Node& node) {
  constexpr std::size_t room = 16;
  const std::size_t dot =
      node.module.size() <= room ? std::string::npos : node.module.find('.', node.module.size() - room - 1);
  if (!node.module.empty()) return node.module.substr(dot + 1);
  if (!node.name.contains(plain_operator_name(node.target))) return node.name;
  const std::string number = node.name.substr(node.name.find_last_not_of("0123456789") + 1);
  return number.empty() || node.target == targets::view ? "" : "#" + number;
}

std::string subtitle_of(const Node& node) {
  if (const auto backend = node.extras.find("backend"); backend != node.extras.end()) return backend->second;
  if (node.kind == NodeKind::call) return name_without_operator(node);
  if (node.kind == NodeKind::output) return counted(node.inputs().size(), "result");
  if (node.kind == NodeKind::get_attr) return "attribute";
  if (is_user_input(node)) return "input";
  return node.role == InputRole::parameter ? "parameter" : node.role == InputRole::buffer ? "buffer" : "constant";
}

/// Where as many of the last parts of a module's path begin as fit in a title. They tell it from its neighbours.
std::size_t last_parts(std::string_view module) {
  constexpr std::size_t room = 26;
  if (module.size() <= room) return 0;
  const std::size_t dot = module.find('.', module.size() - room - 1);
  return (dot == std::string_view::npos ? module.rfind('.') : dot) + 1;
}

/// What a line calls its node: "weight" says more than a numbered constant's name.
std::string line_name(const Node& user, const Node& operand, CardLine::Kind kind) {
  if (kind == CardLine::Kind::remote) return "\u2190 " + operand.name;
  for (const NamedArgument& argument : user.args) {
    const NodeId* id = argument.value.get<NodeId>();
    if (id && *id == operand.id && !argument.name.empty()) return argument.name;
  }
  return operand.name;
}

/// The strongest among the card's nodes.
const Shade* card_shade(const Picture& picture, const Card& card) {
  if (!picture.decorations.overlay) return nullptr;
  const std::vector<NodePtr>& nodes = picture.diagram.graph->nodes();
  const Shade* strongest = shade_of(picture, nodes[card.node]->id);
  for (const layered::Index member : card.members) {
    const Shade* shade = shade_of(picture, nodes[member]->id);
    if (shade && (!strongest || shade->strength > strongest->strength)) strongest = shade;
  }
  return strongest;
}

class CardPainter {
 public:
  CardPainter(Painter& painter, const Picture& picture, layered::Index index)
      : painter_(painter),
        picture_(picture),
        palette_(picture.palette),
        index_(index),
        card_(picture.diagram.cards[index]),
        node_(*picture.diagram.graph->nodes()[card_.node]),
        result_(*picture.diagram.graph->nodes()[card_.result]),
        box_(picture.diagram.layout.boxes[index]),
        kind_(card_.module.empty() ? operator_kind(node_) : OperatorKind::container),
        shade_(card_shade(picture, card_)),
        zoom_(picture.project.scale.x) {}

  void paint(Detail detail) {
    if (detail == Detail::box) {
      const Color own = kind_ == OperatorKind::none ? palette_.muted_text : color_of(kind_, palette_);
      const Color plain = blend(palette_.card, own, card_.insets.empty() ? 0.8 : 0.1);
      painter_.rectangle(picture_.project(box_), shade_ ? blend(plain, shade_->color, shade_->strength) : plain, {}, 0);
      return;
    }
    paint_body();
    if (detail == Detail::title) {
      const double height = header_height(card_);
      write(left(), box_.top + height / 2, title(), {palette_.text, std::min(height - 2, 10 / zoom_)}, room());
      return;
    }
    paint_header();
    for (std::size_t line = 0; line < card_.lines.size(); ++line) paint_line(line);
    if (card_.lines_left_out > 0) {
      write(left(), line_rect(picture_.diagram, index_, card_.lines.size()).centre().y,
            fmt::format("and {} more", card_.lines_left_out), {palette_.muted_text, small_size}, room());
    }
    if (node_.kind != NodeKind::output && card_.module != unused_module) paint_edge_labels();
  }

 private:
  [[nodiscard]] double left() const { return box_.left + card_size::padding + 2; }
  [[nodiscard]] double right() const { return box_.right - card_size::padding; }
  [[nodiscard]] double room() const { return right() - left(); }
  [[nodiscard]] std::string title() const {
    return card_.module.empty() ? title_of(node_) : card_.module.substr(last_parts(card_.module));
  }
  [[nodiscard]] Color tinted(Color color, const Shade* shade) const {
    return shade ? blend(color, shade->color, shade->strength * tint) : color;
  }

  /// In the diagram's units. Returns the width taken, with a gap after it.
  double write(double x, double y, std::string_view text, TextStyle style, double room) {
    if (text.empty()) return 0;
    style.size *= zoom_;
    return paint_fitted(painter_, picture_.project(Point{x, y}), text, style, room * zoom_) / zoom_ + 6;
  }

  void paint_body() {
    const bool is_end = node_.kind != NodeKind::call && card_.module.empty();
    const double radius = (is_end ? 14 : 5) * zoom_;
    const Stroke outline{is_end ? palette_.muted_text : palette_.border, 1};
    // A second sheet behind a card shows that it holds more.
    if (!card_.module.empty() || (card_.can_open && card_.insets.empty())) {
      painter_.rectangle(picture_.project(box_.moved({4, 3})), palette_.card, outline, radius);
    }
    const Color own = color_of(kind_, palette_);
    // An overlay has the cards' fill to itself.
    const bool is_plain =
        !card_.insets.empty() || (picture_.decorations.overlay && !picture_.decorations.overlay->empty());
    const Color fill = is_plain ? tinted(palette_.card, shade_) : blend(palette_.card, own, kind_tint);
    painter_.rectangle(picture_.project(box_), fill, outline, radius);
    if (is_end) return;
    const Rect stripe = Rect::at(box_.corner() + Point{2, 3}, {3, header_height(card_) - 6});
    painter_.rectangle(picture_.project(stripe), own, {}, 1.5 * zoom_);
  }

  /// The title comes first, and what room it leaves goes to an overlay's label, else to the name.
  void paint_header() {
    constexpr double least_aside = 24;
    const double y = box_.top + header_height(card_) / 2;
    const Marks* marks = picture_.decorations.marks;
    const auto mark = marks == nullptr ? Marks::const_iterator() : marks->find(node_.id);
    const bool is_marked = marks != nullptr && mark != marks->end();
    double taken = is_marked ? badge_size(painter_, mark->second, zoom_).x / zoom_ : 0;
    if (shade_ && !is_marked) {
      taken = write(right(), y, shade_->label, {palette_.text, small_size, true, Align::right}, room() / 2);
    }
    const TextStyle style =
        card_.slim ? TextStyle{palette_.muted_text, small_size} : TextStyle{palette_.text, title_size, true};
    const double rest = room() - taken - write(left(), y, title(), style, room() - taken);
    if (taken > 0 || card_.slim || rest < least_aside) return;
    const std::string aside = card_.module.empty() ? subtitle_of(node_) : counted(card_.members.size(), "node");
    write(right(), y, aside, {palette_.muted_text, small_size, false, Align::right}, rest);
  }

  void paint_line(std::size_t index) {
    const CardLine& line = card_.lines[index];
    const Node& operand = *picture_.diagram.graph->nodes()[line.node];
    const Rect rect = line_rect(picture_.diagram, index_, index);
    const Shade* shade = line.kind == CardLine::Kind::attached ? shade_of(picture_, operand.id) : nullptr;
    if (shade) painter_.rectangle(picture_.project(rect.grown(-1)), tinted(palette_.card, shade), {}, 0);
    if (index == 0) {
      painter_.line(picture_.project(Point{box_.left, rect.top - 1}), picture_.project(Point{box_.right, rect.top - 1}),
                    {blend(palette_.card, palette_.border, 0.6), 1});
    }
    double taken = 0;
    if (const auto result = result_of(operand)) {
      // Most weights are contiguous, and saying so of each would hide the one that is not.
      const bool plain = is_contiguous_order(result->dim_order);
      const std::string text = format_sizes(result->sizes) + (plain ? "" : " " + format_order(result->dim_order));
      const Color color = plain ? palette_.muted_text : color_of(layout_class_of(operand), palette_);
      taken = write(rect.right - card_size::padding, rect.centre().y, text, {color, small_size, false, Align::right},
                    card_size::width * 0.7);
    }
    write(left(), rect.centre().y, line_name(node_, operand, line.kind), {palette_.muted_text, small_size},
          card_size::width - 2 * card_size::padding - taken);
  }

  /// Sizes on one side of the edge and the dim order on the other.
  void paint_edge_labels() {
    const double x = box_.centre().x;
    const double y = box_.bottom + 11;
    const double half = card_size::width / 2;
    const auto result = result_of(result_);
    if (!result) {
      write(x + 7, y, result_.val.scalar, {palette_.muted_text, small_size}, half);
      return;
    }
    const bool plain = is_contiguous_order(result->dim_order);
    const std::string dtype = result->dtype == DType::float32 ? "" : fmt::format("{} ", name_of(result->dtype));
    write(x - 7, y, dtype + sizes_text(result_, *result), {palette_.muted_text, small_size, false, Align::right}, half);
    const TensorVal* val = result_.val.at(0);
    if (val && val->dim_order != result->dim_order) {
      const std::string both = fmt::format("{} ≠ {}", format_order(val->dim_order), format_order(result->dim_order));
      write(x + 7, y, both, {palette_.warning, small_size, true}, half + 10);
    } else {
      write(x + 7, y, format_order(result->dim_order), {color_of(card_.layout, palette_), small_size, !plain}, half);
    }
  }

  Painter& painter_;
  const Picture& picture_;
  const GraphPalette& palette_;
  layered::Index index_;
  const Card& card_;
  const Node& node_;
  const Node& result_;
  const Rect& box_;
  OperatorKind kind_;
  const Shade* shade_;
  double zoom_;
};

}  // namespace

void paint_card(Painter& painter, const Picture& picture, layered::Index card, Detail detail) {
  CardPainter(painter, picture, card).paint(detail);
}

std::string badge_text(const Mark& mark) {
  return fmt::format("{}{}{}", symbol_of(mark.kind), mark.label.empty() ? "" : " ", mark.label);
}

TextStyle badge_style(double zoom) { return {.size = small_size * std::max(zoom, 1.0), .bold = true}; }

Point badge_size(Painter& painter, const Mark& mark, double zoom) {
  const TextStyle style = badge_style(zoom);
  return {std::min(painter.width_of(badge_text(mark), style), style.size * 10) + 12, style.size + 5};
}

const Shade* shade_of(const Picture& picture, NodeId node) {
  if (!picture.decorations.overlay) return nullptr;
  const auto found = picture.decorations.overlay->find(node);
  return found == picture.decorations.overlay->end() ? nullptr : &found->second;
}

Color color_of(LayoutClass layout, const GraphPalette& palette) {
  if (layout == LayoutClass::contiguous) return palette.contiguous;
  return layout == LayoutClass::channels_last ? palette.channels_last : palette.other_order;
}

double paint_fitted(Painter& painter, Point anchor, std::string_view text, const TextStyle& style, double room) {
  constexpr std::size_t longest = 200;
  std::string shown = printable(text.substr(0, longest));
  double width = painter.width_of(shown, style);
  for (std::string kept = shown; width > room && !kept.empty(); width = painter.width_of(shown, style)) {
    auto length = std::min(kept.size() - 1, static_cast<std::size_t>(std::max(room, 0.0) / width * kept.size()));
    // Never cut a UTF-8 sequence.
    while (length > 0 && (static_cast<unsigned char>(kept[length]) & 0xc0) == 0x80) --length;
    kept.resize(length);
    shown = kept + "\u2026";
  }
  painter.text(anchor, shown, style);
  return width;
}

}  // namespace dimscope
