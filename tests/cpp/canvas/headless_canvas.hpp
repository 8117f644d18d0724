#pragma once

#include <imgui.h>
#include <implot.h>

#include <utility>

#include "views/canvas/canvas.hpp"
#include "views/panels/theme.hpp"

namespace dimscope {

/// A canvas that fills a screen of its own, with no window and no renderer.
class HeadlessCanvas {
 public:
  explicit HeadlessCanvas(DiagramPtr shown, ImVec2 screen = {1280, 720}) : diagram(std::move(shown)) {
    ImGui::CreateContext();
    ImPlot::CreateContext();
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.DisplaySize = screen;
    io.BackendFlags |= ImGuiBackendFlags_RendererHasTextures | ImGuiBackendFlags_RendererHasVtxOffset;
    load_fonts();
    apply_theme(true, 1);
    frame();
    frame();
  }
  ~HeadlessCanvas() {
    ImPlot::DestroyContext();
    ImGui::DestroyContext();
  }
  HeadlessCanvas(const HeadlessCanvas&) = delete;
  HeadlessCanvas& operator=(const HeadlessCanvas&) = delete;

  CanvasEvents frame() {
    ImGui::NewFrame();
    ImGui::SetNextWindowPos({0, 0});
    ImGui::SetNextWindowSize(ImGui::GetIO().DisplaySize);
    ImGui::Begin("canvas", nullptr, ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove);
    CanvasEvents events = draw_canvas("graph", *diagram, decorations, GraphPalette::dark(), camera);
    ImGui::End();
    ImGui::Render();
    return events;
  }

  DiagramPtr diagram;
  Decorations decorations;
  Camera camera;
};

}  // namespace dimscope
