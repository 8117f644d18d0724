#include <doctest/doctest.h>

#include <algorithm>

#include "tests/cpp/canvas/headless_canvas.hpp"
#include "tests/support/sketch.hpp"

namespace dimscope {
namespace {

CanvasEvents move_to(HeadlessCanvas& canvas, Point pixel) {
  ImGui::GetIO().AddMousePosEvent(static_cast<float>(pixel.x), static_cast<float>(pixel.y));
  return canvas.frame();
}

CanvasEvents set_button(HeadlessCanvas& canvas, bool down, ImGuiMouseButton button = ImGuiMouseButton_Left) {
  ImGui::GetIO().AddMouseButtonEvent(button, down);
  return canvas.frame();
}

Point pixel_of(HeadlessCanvas& canvas, NodeId node) {
  return canvas.frame().position_of(canvas.diagram->rect_of(node)->centre(), canvas.camera);
}

bool is_drawn(Color color) {
  const ImU32 wanted = IM_COL32(color.red, color.green, color.blue, color.alpha);
  return std::ranges::any_of(ImGui::GetDrawData()->CmdLists, [&](const ImDrawList* list) {
    return std::ranges::contains(list->VtxBuffer, wanted, &ImDrawVert::col);
  });
}

TEST_CASE("the canvas reports clicks") {
  HeadlessCanvas canvas(make_diagram(chain_graph(100)));
  CHECK(move_to(canvas, pixel_of(canvas, NodeId{3})).hovered.value().node->id == NodeId{3});
  SUBCASE("single and double") {
    set_button(canvas, true);
    CHECK(set_button(canvas, false).clicked.value().node->id == NodeId{3});
    CHECK(set_button(canvas, true).double_clicked.value().node->id == NodeId{3});
    CHECK_FALSE(set_button(canvas, false).clicked);
  }
  SUBCASE("with the right button") {
    set_button(canvas, true, ImGuiMouseButton_Right);
    CHECK(set_button(canvas, false, ImGuiMouseButton_Right).right_clicked.value().node->id == NodeId{3});
  }
  SUBCASE("on the background") {
    move_to(canvas, {30, 30});
    set_button(canvas, true);
    CHECK(set_button(canvas, false).background_clicked);
  }
}

TEST_CASE("a drag pans, and is no click") {
  HeadlessCanvas canvas(make_diagram(chain_graph(100)));
  const Point start = pixel_of(canvas, NodeId{5});
  move_to(canvas, start);
  set_button(canvas, true);
  CHECK(move_to(canvas, start - Point{0, 200}).camera_moved);
  CHECK_FALSE(set_button(canvas, false).clicked);
  CHECK(pixel_of(canvas, NodeId{5}).y == doctest::Approx(start.y - 200));
}

TEST_CASE("zooming keeps the node under the pointer, millions of units down") {
  HeadlessCanvas canvas(make_diagram(chain_graph(50'000)));
  const NodeId node{49'000};
  canvas.camera.reveal(*canvas.diagram, NodeId{49'002});
  move_to(canvas, pixel_of(canvas, node));
  ImGui::GetIO().AddKeyEvent(ImGuiMod_Ctrl, true);
  canvas.frame();
  ImGui::GetIO().AddMouseWheelEvent(0, 3);
  canvas.frame();
  CHECK(canvas.camera.zoom > 1.5);
  CHECK(canvas.frame().hovered.value().node->id == node);
}

TEST_CASE("a press on the minimap goes there") {
  HeadlessCanvas canvas(make_diagram(chain_graph(1000)));
  move_to(canvas, {1240, 360});
  set_button(canvas, true);
  CHECK(canvas.camera.centre.y / canvas.diagram->layout.size.y == doctest::Approx(0.5).epsilon(0.02));
}

TEST_CASE("at any zoom a frame's size follows the screen, and a fault stays marked") {
  for (const GraphPtr& graph : {chain_graph(50'000), fan_graph(50'000), transformer_graph(50'000)}) {
    HeadlessCanvas canvas(make_diagram(graph));
    const NodeId node{25'000};
    const Marks marks{{node, {MarkKind::error, "refused"}}};
    canvas.frame();
    CHECK_FALSE(is_drawn(GraphPalette::dark().error));
    canvas.decorations = {.selected = node, .marks = &marks};
    canvas.camera.centre = canvas.diagram->rect_of(node)->centre();
    for (int halvings = 0; halvings < 17; ++halvings) {
      canvas.camera.zoom = 3.0 / (1 << halvings);
      CAPTURE(canvas.camera.zoom);
      canvas.frame();
      CHECK(ImGui::GetDrawData()->TotalVtxCount < 40'000);
      CHECK(is_drawn(GraphPalette::dark().error));
    }
  }
}

TEST_CASE("empty and broken graphs draw") {
  Sketch broken;
  const NodeId first = broken.call("loop", {NodeId{0}, NodeId{1}, NodeId{99}});
  broken[broken.call("no_val", {first})].val = {};
  for (const GraphPtr& graph : {Sketch().graph(), broken.graph()}) {
    HeadlessCanvas canvas(make_diagram(graph));
    canvas.decorations.selected = first;
    canvas.frame();
    CHECK(is_drawn(GraphPalette::dark().text) == (graph->size() > 0));
  }
}

}  // namespace
}  // namespace dimscope
