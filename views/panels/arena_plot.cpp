#include "views/panels/arena_plot.hpp"

#include <imgui_internal.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "model/base/text.hpp"
#include "views/panels/widgets.hpp"

namespace dimscope {
namespace {

std::string name_of_value(const Subject& subject, ValueIndex value) {
  const auto node = subject.node_of_value(value);
  return node ? subject.program.graph->find(node->id)->name : fmt::format("value {}", value);
}

std::string describe_block(const Subject& subject, const MemoryBlock& block) {
  const TensorValue& tensor = *subject.method->tensor(block.value);
  std::string words = fmt::format(
      "{}\n{} {} {}\n{} at offset {}\nLive from instruction {} to {}", name_of_value(subject, block.value),
      name_of(tensor.dtype), format_sizes(tensor.sizes), describe_order(tensor.dim_order), format_bytes(block.bytes),
      block.offset, std::max<std::int64_t>(block.lifetime.first, 0), block.lifetime.last);
  for (const ValueIndex alias : block.aliases) words += "\nViewed as " + name_of_value(subject, alias);
  if (block.collides_with != no_value) words += "\n✖ Overlaps " + name_of_value(subject, block.collides_with);
  return words;
}

class ArenaPlot {
 public:
  ArenaPlot(const Frame& frame, const ArenaMap& arena, MemoryViewport& viewport)
      : frame_(frame), arena_(arena), viewport_(viewport), canvas_(*ImGui::GetWindowDrawList()) {
    const ImVec2 cursor = ImGui::GetCursorScreenPos();
    const ImVec2 room = ImGui::GetContentRegionAvail();
    corner_ = {cursor.x + em(4.6F), cursor.y};
    size_ = {std::max(room.x - em(4.8F), 1.0F), std::max(room.y - em(1.4F), 1.0F)};
    span_ = static_cast<double>(frame.subject().method->instructions.size() + 2);
    extent_ = std::max(1.0, static_cast<double>(std::max(arena.size, arena.peak)));
  }

  void draw() {
    ImGui::SetCursorScreenPos(corner_);
    const bool clicked = ImGui::InvisibleButton("plot", size_) && ImGui::GetMouseDragDelta().x == 0;
    landmark("memory", "plot");
    navigate();
    const ImVec2 end{corner_.x + size_.x, corner_.y + size_.y};
    canvas_.AddRectFilled(corner_, end, palette().window);
    canvas_.PushClipRect(corner_, end, true);
    const MemoryBlock* hovered = draw_blocks();
    if (const RunView* run = frame_.state.run.get(); run != nullptr && run->stopped_at) {
      draw_time_line(static_cast<std::int64_t>(*run->stopped_at), palette().accent, "run", 2);
    }
    draw_time_line(arena_.peak_at, palette().warning, "peak", 1);
    canvas_.PopClipRect();
    draw_axes();
    if (hovered == nullptr) return;
    tooltip(describe_block(frame_.subject(), *hovered));
    if (const auto node = frame_.subject().node_of_value(hovered->value); node && clicked) frame_.actions.select(*node);
  }

 private:
  /// The caller's turn, before the first instruction, is -1.
  [[nodiscard]] float x_of(double instruction) const {
    const double share = (instruction - first_instruction_) * share_per_instruction_;
    return corner_.x + static_cast<float>(std::clamp(share, -0.1, 1.1)) * size_.x;
  }
  [[nodiscard]] float y_of(double offset) const {
    return corner_.y + std::min(static_cast<float>(offset) * pixels_per_byte_, size_.y);
  }

  void navigate() {
    const ImGuiIO& io = ImGui::GetIO();
    double width = viewport_.last - viewport_.first;
    if (ImGui::IsItemActive()) viewport_.first -= io.MouseDelta.x / size_.x * width;
    if (ImGui::IsItemHovered() && io.MouseWheel != 0) {
      const double narrower = std::clamp(width * std::pow(0.8, io.MouseWheel), std::min(1.0, 4 / span_), 1.0);
      viewport_.first += (io.MousePos.x - corner_.x) / size_.x * (width - narrower);
      width = narrower;
    }
    viewport_.first = std::clamp(viewport_.first, 0.0, std::max(0.0, 1 - width));
    viewport_.last = viewport_.first + width;
    first_instruction_ = viewport_.first * span_ - 1;
    share_per_instruction_ = 1 / (width * span_);
    pixels_per_byte_ = static_cast<float>(size_.y / extent_);
  }

  const MemoryBlock* draw_blocks() {
    const Subject& subject = frame_.subject();
    const ValueIndex value = frame_.state.selection ? subject.value_of(*frame_.state.selection) : no_value;
    const ValueIndex selected = value == no_value ? no_value : subject.flow.base_of(value);
    const ImVec2 pointer = ImGui::IsItemHovered() ? ImGui::GetMousePos() : ImVec2{-1, -1};
    const MemoryBlock* hovered = nullptr;
    std::vector<const MemoryBlock*> on_top;
    // Of the slivers that start in one patch of the screen, only those that reach further down than the rest are drawn.
    const float patch = least_width_ + 1;
    const auto across = static_cast<std::size_t>(size_.x / patch) + 1;
    std::vector<float> reached(across * (static_cast<std::size_t>(size_.y / patch) + 2));
    const auto adds_to_picture = [&](ImVec2 low, ImVec2 high) {
      const auto column = static_cast<std::size_t>(std::max(low.x - corner_.x, 0.0F) / patch);
      float& bottom =
          reached[static_cast<std::size_t>((low.y - corner_.y) / patch) * across + std::min(column, across - 1)];
      if (high.y < bottom + 1) return false;
      bottom = high.y;
      return true;
    };
    for (const MemoryBlock& block : arena_.blocks) {
      const auto [low, high] = rect_of(block);
      if (high.x < corner_.x || low.x > corner_.x + size_.x) continue;
      if (pointer.x >= low.x && pointer.x <= high.x && pointer.y >= low.y && pointer.y <= high.y) hovered = &block;
      if (block.value == selected || block.collides_with != no_value) {
        on_top.push_back(&block);
      } else if (high.x - low.x > patch || adds_to_picture(low, high)) {
        draw_block(block, false);
      }
    }
    for (const MemoryBlock* block : on_top) draw_block(*block, block->value == selected);
    return hovered;
  }

  [[nodiscard]] std::pair<ImVec2, ImVec2> rect_of(const MemoryBlock& block) const {
    const auto offset = static_cast<double>(block.offset);
    const ImVec2 low{x_of(static_cast<double>(block.lifetime.first)), y_of(offset)};
    const ImVec2 high{x_of(static_cast<double>(block.lifetime.last + 1)),
                      y_of(offset + static_cast<double>(block.bytes))};
    return {low, {std::max(high.x - 1, low.x + least_width_), std::max(high.y - 1, low.y + 2)}};
  }

  void draw_block(const MemoryBlock& block, bool selected) {
    const auto [low, high] = rect_of(block);
    const bool collides = block.collides_with != no_value;
    const ImU32 colour =
        collides ? palette().error : colour_of_order(frame_.subject().method->tensor(block.value)->dim_order);
    canvas_.AddRectFilled(low, high, with_alpha(colour, collides ? 0.17F : 0.38F));
    if (selected || collides) canvas_.AddRect(low, high, selected ? palette().accent : colour, 0.0F, em(0.14F));
    if (high.x - low.x < em(3) || high.y - low.y < em(1.1F)) return;
    const std::string label = (collides ? "✖ " : "") + name_of_value(frame_.subject(), block.value) +
                              (block.aliases.empty() ? "" : " + " + counted(block.aliases.size(), "view"));
    // Two that collide would write over each other.
    const float y = collides && block.value > block.collides_with ? high.y - em(1.1F) : low.y + 1;
    const auto font = Scoped::font(nullptr, 0.93F);
    const float right = std::min(high.x, corner_.x + size_.x) - 2;
    ImGui::RenderTextEllipsis(&canvas_, {std::max(low.x, corner_.x) + em(0.3F), y}, {right, high.y}, right,
                              label.c_str(), nullptr, nullptr);
  }

  void draw_time_line(std::int64_t instruction, ImU32 colour, const char* label, float lines_up) {
    const float x = x_of(static_cast<double>(instruction) + 0.5);
    canvas_.AddLine({x, corner_.y}, {x, corner_.y + size_.y}, colour);
    const float width = width_of(label) + em(0.6F);
    const ImVec2 start{x + width < corner_.x + size_.x ? x + 1 : x - width, corner_.y + size_.y - em(1.2F * lines_up)};
    canvas_.AddRectFilled(start, {start.x + width, start.y + em(1.2F)}, palette().window);
    canvas_.AddText({start.x + em(0.3F), start.y}, colour, label);
  }

  void draw_axes() {
    constexpr int parts = 4;
    for (int part = 0; part <= parts; ++part) {
      const double offset = std::min(extent_ * part / parts, 1e19);
      const std::string label = format_bytes(static_cast<std::uint64_t>(offset));
      const float y = y_of(offset) - em() * static_cast<float>(part) / parts;
      canvas_.AddText({corner_.x - width_of(label) - em(0.3F), y}, palette().muted, label.c_str());
    }
    const double visible = (viewport_.last - viewport_.first) * span_;
    const double least_step = std::max(1.0, visible * em(4) / size_.x);
    double step = std::pow(10, std::ceil(std::log10(least_step)));
    if (step / 2 >= least_step) step /= 2;
    const double first = std::ceil(std::max(0.0, viewport_.first * span_ - 1) / step) * step;
    for (double at = first; at < std::min(span_ - 2, viewport_.last * span_ - 1.5); at += step) {
      const std::string label = fmt::format("{:.0f}", at);
      canvas_.AddText({std::min(x_of(at + 0.5) + width_of(label) / 2, corner_.x + size_.x) - width_of(label),
                       corner_.y + size_.y + em(0.2F)},
                      palette().muted, label.c_str());
    }
  }

  const Frame& frame_;
  const ArenaMap& arena_;
  MemoryViewport& viewport_;
  ImDrawList& canvas_;
  ImVec2 corner_;
  ImVec2 size_;
  float least_width_ = em(arena_.blocks.size() > 2000 ? 0.6F : 0.15F);
  double span_ = 1;
  double extent_ = 1;
  double first_instruction_ = 0;
  double share_per_instruction_ = 1;
  float pixels_per_byte_ = 1;
};

}  // namespace

void draw_arena_plot(const Frame& frame, const ArenaMap& arena, MemoryViewport& viewport) {
  ArenaPlot(frame, arena, viewport).draw();
}

}  // namespace dimscope
