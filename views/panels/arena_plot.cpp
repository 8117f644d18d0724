#include "views/panels/arena_plot.hpp"

#include <imgui_internal.h>

#include <algorithm>
#include <cstdio>
#include <utility>
#include <vector>

#include "model/base/text.hpp"
#include "views/panels/plots.hpp"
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

/// Draws into the plot that has been begun.
class ArenaPlot {
 public:
  ArenaPlot(const Frame& frame, const ArenaMap& arena) : frame_(frame), arena_(arena) {}

  void draw() {
    ImPlot::PushPlotClipRect();
    const MemoryBlock* hovered = draw_blocks();
    ImPlot::PopPlotClipRect();
    mark_instruction(arena_.peak_at, palette().warning, "peak");
    if (const RunView* run = frame_.state.run.get(); run != nullptr && run->stopped_at) {
      mark_instruction(static_cast<std::int64_t>(*run->stopped_at), palette().accent, "run");
    }
    if (hovered == nullptr) return;
    ImGui::SetTooltip("%s", describe_block(frame_.subject(), *hovered).c_str());
    const auto node = frame_.subject().node_of_value(hovered->value);
    if (node && was_plot_clicked()) frame_.actions.select(*node);
  }

 private:
  static void mark_instruction(std::int64_t instruction, ImU32 colour, const char* label) {
    const auto at = static_cast<double>(instruction);
    ImPlot::SetNextLineStyle(plot_colour(colour));
    ImPlot::PlotInfLines(label, &at, 1);
    ImPlot::TagX(at, plot_colour(colour), "%s", label);
  }

  const MemoryBlock* draw_blocks() {
    const Subject& subject = frame_.subject();
    const ValueIndex value = frame_.state.selection ? subject.value_of(*frame_.state.selection) : no_value;
    const ValueIndex selected = value == no_value ? no_value : subject.flow.base_of(value);
    const ImVec2 pointer = ImPlot::IsPlotHovered() ? ImGui::GetMousePos() : ImVec2{-1, -1};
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
    const auto point = [&](std::int64_t instruction, double bytes) {
      const ImVec2 at = ImPlot::PlotToPixels(static_cast<double>(instruction) - 0.5, bytes);
      return ImVec2{std::clamp(at.x, corner_.x - em(), corner_.x + size_.x + em()),
                    std::clamp(at.y, corner_.y, corner_.y + size_.y)};
    };
    const ImVec2 low = point(block.lifetime.first, offset);
    const ImVec2 high = point(block.lifetime.last + 1, offset + static_cast<double>(block.bytes));
    return {low, {std::max(high.x - 1, low.x + least_width_), std::max(high.y - 1, low.y + 2)}};
  }

  void draw_block(const MemoryBlock& block, bool selected) {
    const auto [low, high] = rect_of(block);
    const bool collides = block.collides_with != no_value;
    const ImU32 colour =
        collides ? palette().error : colour_of_order(frame_.subject().method->tensor(block.value)->dim_order);
    canvas_.AddRectFilled(low, high, with_alpha(colour, collides ? 0.17F : 0.38F));
    if (selected || collides) canvas_.AddRect(low, high, selected ? palette().accent : colour, 0, 0, em(0.14F));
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

  const Frame& frame_;
  const ArenaMap& arena_;
  ImDrawList& canvas_ = *ImPlot::GetPlotDrawList();
  ImVec2 corner_ = ImPlot::GetPlotPos();
  ImVec2 size_ = ImPlot::GetPlotSize();
  float least_width_ = em(arena_.blocks.size() > 2000 ? 0.6F : 0.15F);
};

void set_up_bytes_axis(const ArenaMap& arena) {
  constexpr int ticks = 5;
  const double extent = std::clamp(static_cast<double>(std::max(arena.size, arena.peak)), 1.0, 1e19);
  ImPlot::SetupAxis(ImAxis_Y1, nullptr, ImPlotAxisFlags_Invert | ImPlotAxisFlags_Lock | ImPlotAxisFlags_NoGridLines);
  ImPlot::SetupAxisLimits(ImAxis_Y1, 0, extent, ImPlotCond_Always);
  ImPlot::SetupAxisFormat(ImAxis_Y1, [](double bytes, char* text, int size, void*) {
    return std::snprintf(text, size, "%s", format_bytes(static_cast<std::uint64_t>(std::max(bytes, 0.0))).c_str());
  });
  ImPlot::SetupAxisTicks(ImAxis_Y1, 0, extent, ticks);
}

}  // namespace

void draw_arena_plot(const Frame& frame, const ArenaMap& arena, MemoryViewport& viewport) {
  if (!ImPlot::BeginPlot("##arena", {-1, -1}, ImPlotFlags_CanvasOnly)) return;
  // The caller has a turn before the first instruction, and one after the last.
  const auto count = static_cast<double>(frame.subject().method->instructions.size());
  set_up_index_axis("instruction", -1.5, count + 0.5, std::exchange(viewport.plotted, &arena) != &arena);
  set_up_bytes_axis(arena);
  ArenaPlot(frame, arena).draw();
  ImPlot::EndPlot();
  landmark("memory", "plot");
}

}  // namespace dimscope
