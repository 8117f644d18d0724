#include "views/canvas/canvas.hpp"

#include <imgui.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "model/base/text.hpp"
#include "views/canvas/draw_list_painter.hpp"
#include "views/layout/paint.hpp"

namespace dimscope {
namespace {

/// The font size at which one screen unit is one pixel.
constexpr double plain_font_size = 15;
constexpr double minimap_width = 48;
constexpr double wheel_step = 80;

Point point_of(ImVec2 vector) { return {vector.x, vector.y}; }

class Canvas {
 public:
  Canvas(const Diagram& diagram, const Decorations& decorations, const GraphPalette& palette, Camera& camera)
      : diagram_(diagram),
        decorations_(decorations),
        palette_(palette),
        camera_(camera),
        events_{.origin = point_of(ImGui::GetCursorScreenPos()), .scale = ImGui::GetFontSize() / plain_font_size},
        painter_(*ImGui::GetWindowDrawList(), events_.origin, events_.scale) {
    const Point room = point_of(ImGui::GetContentRegionAvail()) * (1 / events_.scale);
    size_ = {std::max(room.x, 1.0), std::max(room.y, 1.0)};
  }

  CanvasEvents draw(const CanvasOptions& options) {
    camera_.viewport = size_;
    const bool minimap = options.minimap && size_.x > 6 * minimap_width && !all_in_view();
    // The minimap stands beside the view, and hides nothing that the camera means to show.
    if (minimap) camera_.viewport.x -= minimap_width;
    if (!camera_.placed) camera_.show_start(diagram_);
    const Camera before = camera_;

    const Rect main = Rect::at({}, camera_.viewport);
    const Rect strip{main.right, 0, size_.x, size_.y};
    if (minimap) handle_minimap(strip);
    handle_mouse(main);
    camera_.confine(diagram_);
    events_.camera_moved = camera_.centre != before.centre || camera_.zoom != before.zoom;

    ImGui::PushClipRect(painter_.pixel({}), painter_.pixel(size_), true);
    painter_.rectangle(Rect::at({}, size_), palette_.background, {}, 0);
    const Rect view = camera_.view();
    paint_diagram(painter_, {diagram_, decorations_, palette_, {view.corner(), {camera_.zoom, camera_.zoom}}, view});
    if (minimap) paint_minimap(strip);
    ImGui::PopClipRect();
    if (options.tooltips && events_.hovered) show_tooltip(*events_.hovered);
    return events_;
  }

 private:
  [[nodiscard]] Point mouse() const { return (point_of(ImGui::GetMousePos()) - events_.origin) * (1 / events_.scale); }

  [[nodiscard]] bool all_in_view() const {
    const Rect view = camera_.view().grown(1 / camera_.zoom);
    return view.contains({}) && view.contains(diagram_.layout.size);
  }

  void add_area(const char* id, const Rect& rect, ImGuiButtonFlags buttons) const {
    ImGui::SetCursorScreenPos(painter_.pixel(rect.corner()));
    const Point size = rect.size() * events_.scale;
    ImGui::InvisibleButton(id, {static_cast<float>(size.x), static_cast<float>(size.y)}, buttons);
  }

  void handle_wheel() {
    const ImGuiIO& io = ImGui::GetIO();
    if (io.KeyCtrl) {
      if (io.MouseWheel != 0) camera_.zoom_by(std::pow(1.25, io.MouseWheel), diagram_, mouse());
      return;
    }
    const Point turn = io.KeyShift ? Point{io.MouseWheel + io.MouseWheelH, 0} : Point{io.MouseWheelH, io.MouseWheel};
    camera_.centre = camera_.centre - turn * (wheel_step / camera_.zoom);
  }

  void handle_mouse(const Rect& area) {
    add_area("graph", area, ImGuiButtonFlags_MouseButtonMask_);
    const bool panning = ImGui::IsMouseDragging(ImGuiMouseButton_Left) || ImGui::IsMouseDown(ImGuiMouseButton_Middle);
    if (ImGui::IsItemActive() && panning) {
      camera_.centre = camera_.centre - point_of(ImGui::GetIO().MouseDelta) * (1 / (camera_.zoom * events_.scale));
      ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeAll);
      return;
    }
    if (!ImGui::IsItemHovered()) return;
    ImGui::SetItemKeyOwner(ImGuiKey_MouseWheelY);
    handle_wheel();
    events_.hovered = diagram_.hit(camera_.to_diagram(mouse()));
    const auto released_in_place = [](ImGuiMouseButton button) {
      const ImVec2 drag = ImGui::GetMouseDragDelta(button);
      return ImGui::IsItemDeactivated() && ImGui::IsMouseReleased(button) && drag.x == 0 && drag.y == 0;
    };
    if (ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) events_.double_clicked = events_.hovered;
    if (released_in_place(ImGuiMouseButton_Right)) events_.right_clicked = events_.hovered;
    // A double click may have opened a module, and its release is no click on what has come to lie there.
    if (released_in_place(ImGuiMouseButton_Left) && ImGui::GetIO().MouseClickedLastCount[ImGuiMouseButton_Left] < 2) {
      events_.clicked = events_.hovered;
      events_.background_clicked = !events_.hovered;
    }
  }

  /// A model is far taller than it is wide, so the strip has a scale for each axis.
  [[nodiscard]] Projection minimap_projection(const Rect& strip) const {
    const Rect inner = strip.grown(-6);
    const Point extent{std::max(diagram_.layout.size.x, 1.0), std::max(diagram_.layout.size.y, 1.0)};
    const Point scale{inner.width() / extent.x, std::clamp(inner.height() / extent.y, 1e-12, 0.25)};
    return {{-inner.left / scale.x, -inner.top / scale.y}, scale};
  }

  void handle_minimap(const Rect& strip) {
    add_area("minimap", strip, ImGuiButtonFlags_MouseButtonLeft);
    if (!ImGui::IsItemActive() || !ImGui::IsMousePosValid()) return;
    const Projection project = minimap_projection(strip);
    const bool fits_across = camera_.view().width() >= diagram_.layout.size.x;
    camera_.centre = {fits_across ? diagram_.layout.size.x / 2 : project.origin.x + mouse().x / project.scale.x,
                      project.origin.y + mouse().y / project.scale.y};
  }

  void paint_minimap(const Rect& strip) {
    const Projection project = minimap_projection(strip);
    painter_.rectangle(strip, palette_.background, {}, 0);
    painter_.line(strip.corner(), {strip.left, strip.bottom}, {palette_.border, 1});
    paint_overview(painter_, {diagram_, decorations_, palette_, project, diagram_.bounds()});
    const Rect seen = project(camera_.view()).grown(2);
    const Rect frame{std::max(seen.left, strip.left + 2), seen.top, std::min(seen.right, strip.right - 2), seen.bottom};
    Color wash = palette_.selection;
    wash.alpha = 36;
    painter_.rectangle(frame, wash, {palette_.selection, 1}, 2);
  }

  void show_tooltip(const DiagramHit& hit) const {
    if (!ImGui::BeginItemTooltip()) return;
    const auto line = [](const std::string& text) { ImGui::TextUnformatted(printable(text).c_str()); };
    const auto tensor = [&](std::string_view name, const auto* meta) {
      if (!meta) return;
      line(fmt::format("{}: {} {} {}", name, name_of(meta->dtype), format_sizes(meta->sizes),
                       describe_order(meta->dim_order)));
    };
    line(hit.module.empty() ? hit.node->name : hit.module);
    if (hit.module.empty() && !hit.node->target.empty() && hit.node->target != hit.node->name) line(hit.node->target);
    if (hit.module.empty() && !hit.node->module.empty()) line("in " + hit.node->module);
    const bool is_shaded =
        decorations_.overlay != nullptr && !hit.delegate && decorations_.overlay->contains(hit.node->id);
    if (is_shaded && !decorations_.overlay->at(hit.node->id).note.empty()) {
      line(decorations_.overlay->at(hit.node->id).note);
    }
    tensor("val", hit.node->val.at(0));
    tensor("spec", hit.node->spec.at(0));
    if (hit.can_open || !hit.module.empty()) ImGui::TextDisabled("Double-click to open or close");
    ImGui::EndTooltip();
  }

  const Diagram& diagram_;
  const Decorations& decorations_;
  const GraphPalette& palette_;
  Camera& camera_;
  CanvasEvents events_;
  DrawListPainter painter_;
  Point size_;
};

}  // namespace

CanvasEvents draw_canvas(const char* id, const Diagram& diagram, const Decorations& decorations,
                         const GraphPalette& palette, Camera& camera, const CanvasOptions& options) {
  ImGui::PushID(id);
  CanvasEvents events = Canvas(diagram, decorations, palette, camera).draw(options);
  ImGui::PopID();
  return events;
}

}  // namespace dimscope
