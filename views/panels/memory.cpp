#include <algorithm>
#include <vector>

#include "model/base/text.hpp"
#include "views/panels/arena_plot.hpp"
#include "views/panels/controls.hpp"

namespace dimscope {
namespace {

void draw_figure(const char* name, const std::string& figure) {
  same_line_if_fits(width_of(name) + width_of(figure) + em());
  muted(name);
  ImGui::SameLine(0, em(0.3F));
  text(figure + "  ");
}

void draw_arena(const Frame& frame, const ArenaMap& arena, MemoryViewport& viewport) {
  draw_figure("Planned", format_bytes(arena.size));
  draw_figure("Peak", format_bytes(arena.peak));
  tooltip(fmt::format("The most that is live at once, at instruction {}", std::max<std::int64_t>(arena.peak_at, 0)));
  const auto collides = [](const MemoryBlock& block) { return block.collides_with != no_value; };
  if (const std::size_t count = std::ranges::count_if(arena.blocks, collides); count > 0) {
    const std::string warning = fmt::format("✖ {} sharing bytes", counted(count, "live tensor"));
    same_line_if_fits(width_of(warning));
    text(warning, palette().error);
  }
  draw_arena_plot(frame, arena, viewport);
}

}  // namespace

void draw_memory(const Frame& frame, MemoryViewport& viewport) {
  if (!require_program(frame) || !frame.state.memory) return;
  const std::vector<ArenaMap>& arenas = *frame.state.memory;
  if (arenas.empty()) return empty_state("No planned memory", "The caller provides every tensor of this method.");
  viewport.tab = std::min(viewport.tab, arenas.size() - 1);
  for (std::size_t tab = 0; tab < arenas.size(); ++tab) {
    const std::string label = fmt::format("Arena {}", arenas[tab].id);
    if (tab > 0) same_line_if_fits(em(6));
    if (toggle(label.c_str(), tab == viewport.tab)) viewport.tab = tab;
    landmark("memory", label);
  }
  draw_arena(frame, arenas[viewport.tab], viewport);
}

}  // namespace dimscope
