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

std::optional<NodeRef> node_of(const Subject& subject, const FilePart& part) {
  return part.method == subject.method_name ? subject.node_of_value(part.value) : std::nullopt;
}

/// A program seldom names its weights, but the graph that it was emitted from does.
std::string name_of(const Subject& subject, const FilePart& part) {
  if (!part.name.empty()) return part.name;
  const std::vector<StepId>& step_ids = subject.step_ids;
  const StepId last_graph = step_ids.size() > 1 ? step_ids[step_ids.size() - 2] : step_ids.front();
  const auto node = node_of(subject, part);
  const Located traced = node ? subject.follow(*node, last_graph) : Located{};
  return traced ? traced.node->name : fmt::format("{}: value {}", part.method, part.value);
}

SortKey sort_key(const Subject& subject, const FilePart& part, std::string_view column) {
  if (column == "Name") return {.text = name_of(subject, part)};
  if (column == "Kind") return {.text = part.kind};
  return {static_cast<double>(part.bytes)};
}

void draw_part(const Frame& frame, const FilePart& part, std::uint64_t total) {
  const auto node = node_of(frame.subject(), part);
  const std::string name = name_of(frame.subject(), part);
  ImGui::TableNextColumn();
  if (row(node && node == frame.state.selection) && node) frame.actions.select(*node);
  landmark("part", name);
  elided_name(name);
  if (ImGui::TableNextColumn()) muted(part.kind);
  if (ImGui::TableNextColumn()) text(format_bytes(part.bytes));
  if (!ImGui::TableNextColumn()) return;
  const float share = static_cast<float>(part.bytes) / static_cast<float>(total);
  const auto fill = Scoped::colour(ImGuiCol_PlotHistogram, with_alpha(palette().accent, 0.5F));
  ImGui::ProgressBar(share, {-1, em()}, fmt::format("{:.1f}%", share * 100).c_str());
}

/// Returns the bytes of all parts.
std::uint64_t draw_totals(const Document& document, const std::vector<FilePart>& parts) {
  std::uint64_t weights = 0;
  std::uint64_t total = 0;
  for (const FilePart& part : parts) {
    total += part.bytes;
    if (part.value != no_value) weights += part.bytes;
  }
  draw_figure("Weights", format_bytes(weights));
  draw_figure("Delegates", format_bytes(total - weights));
  if (!document.trace && document.file_size >= total) {
    draw_figure("Structure", format_bytes(document.file_size - total));
    tooltip("Instructions, metadata and padding");
  }
  return total;
}

void draw_file_parts(const Frame& frame, RowOrder& order) {
  const std::vector<FilePart>& parts = frame.state.memory->parts;
  const std::uint64_t total = draw_totals(*frame.subject().document, parts);
  if (parts.empty()) {
    empty_state("No weights in this file", "It has none, or keeps them in a .ptd.");
    return;
  }
  const auto columns = {Column{"Name", -1.6F, ImGuiTableColumnFlags_NoHide}, Column{"Kind", 6.5F}, Column{"Size", 5},
                        Column{"Share", -0.7F}};
  if (!begin_table("parts", columns)) return;
  order.update(parts.size(), frame.state.memory, [&](std::size_t index, std::string_view column) {
    return sort_key(frame.subject(), parts[index], column);
  });
  order.draw_rows(std::nullopt, [&](std::size_t index) { draw_part(frame, parts[index], total); });
  ImGui::EndTable();
}

}  // namespace

void draw_memory(const Frame& frame, MemoryViewport& viewport) {
  if (!require_program(frame) || !frame.state.memory) return;
  const auto& arenas = frame.state.memory->arenas;
  viewport.tab = std::min(viewport.tab, arenas.size());
  for (std::size_t tab = 0; tab <= arenas.size(); ++tab) {
    const std::string label = tab < arenas.size() ? fmt::format("Arena {}", arenas[tab].id) : "File size";
    if (tab > 0) same_line_if_fits(em(6));
    if (toggle(label.c_str(), tab == viewport.tab)) viewport.tab = tab;
    landmark("memory", label);
  }
  if (viewport.tab < arenas.size()) {
    draw_arena(frame, arenas[viewport.tab], viewport);
  } else {
    draw_file_parts(frame, viewport.parts);
  }
}

}  // namespace dimscope
