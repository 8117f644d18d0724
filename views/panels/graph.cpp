#include <utility>

#include "model/base/text.hpp"
#include "views/canvas/canvas.hpp"
#include "views/panels/controls.hpp"
#include "views/panels/split.hpp"
#include "views/state/navigation.hpp"

namespace dimscope {
namespace {

constexpr double zoom_step = 1.3;

std::optional<NodeId> id_of(const Located& located) { return located ? std::optional(located.node->id) : std::nullopt; }

/// Keeps the picture still where the new scene continues the last one. Returns whether it has to start afresh.
bool carry_camera_over(const Frame& frame, GraphViewport& viewport) {
  const ScenePtr last = std::exchange(viewport.scene, frame.state.scene);
  const StepScene& scene = frame.scene();
  if (last && last->diagram == scene.diagram) return false;
  const auto lane_of = [](const StepScene& shown) {
    const Step* step = shown.subject().step(shown.step_id());
    return step != nullptr ? std::optional(step->lane) : std::nullopt;
  };
  if (last && last->subject().title == scene.subject().title && lane_of(*last) == lane_of(scene)) {
    viewport.camera.follow(*last->diagram, *scene.diagram, id_of(frame.state.selected()));
    return false;
  }
  viewport.camera = Camera{.viewport = viewport.camera.viewport};
  return true;
}

/// Call it after drawing, when the camera knows its viewport.
void obey_cues(const Frame& frame, GraphViewport& viewport, bool is_fresh) {
  const AppState& state = frame.state;
  const Diagram& diagram = *frame.scene().diagram;
  // The selection may have moved while another tab was in front.
  const bool missed_selection =
      std::exchange(viewport.selection, state.selection) != state.selection && ImGui::IsWindowAppearing();
  if (state.cued(Cue::zoom_in)) viewport.camera.zoom_by(zoom_step, diagram);
  if (state.cued(Cue::zoom_out)) viewport.camera.zoom_by(1 / zoom_step, diagram);
  if (state.cued(Cue::zoom_to_fit)) viewport.camera.fit(diagram);
  const auto selected = id_of(state.selected());
  if (selected && (is_fresh || missed_selection || state.cued(Cue::reveal))) {
    viewport.camera.reveal(diagram, *selected, id_of(state.inside_delegate));
  }
}

void react(const Frame& frame, const CanvasEvents& events) {
  const auto& picked = events.clicked ? events.clicked : events.right_clicked;
  if (picked) frame.actions.select(frame.here((picked->delegate ? picked->delegate : picked->node)->id), false);
  if (picked && picked->delegate) {
    frame.actions.edit(
        [inside = Located{picked->node, picked->graph}](AppState& state) { state.inside_delegate = inside; });
  }
  if (events.background_clicked) frame.actions.edit([](AppState& state) { state.selection.reset(); });
  if (events.double_clicked) {
    frame.actions.edit([hit = *events.double_clicked](AppState& state) {
      if (!toggle_open(state.diagram, hit)) show_lower(state, LowerTab::tensor);
    });
  }
  node_menu(frame, events.right_clicked.has_value());
}

/// A panel that opens on a click must not move what is under the pointer.
void hold_still(GraphViewport& viewport) {
  constexpr float plain_font_size = 15;
  const ImVec2 room = ImGui::GetContentRegionAvail();
  const ImVec2 last = std::exchange(viewport.room, room);
  Camera& camera = viewport.camera;
  if (!camera.placed || last.x == 0) return;
  const double per_pixel = plain_font_size / em() / camera.zoom / 2;
  const bool is_pointed_at =
      ImGui::GetIO().MouseClickedTime[ImGuiMouseButton_Left] > ImGui::GetTime() - 1 && ImGui::IsWindowFocused();
  camera.centre = camera.centre + Point{is_pointed_at ? room.x - last.x : 0, room.y - last.y} * per_pixel;
}

void follow_keys(const Frame& frame) {
  const AppState& state = frame.state;
  const Diagram& whole = *frame.scene().diagram;
  const std::optional<NodeId> selected = id_of(state.selected());
  const Inset* blob = selected ? whole.blob_of(*selected) : nullptr;
  const Diagram* holder = selected ? whole.holder_of(*selected) : nullptr;
  constexpr std::pair<ImGuiKey, Way> ways[] = {{ImGuiKey_UpArrow, Way::up},
                                               {ImGuiKey_DownArrow, Way::down},
                                               {ImGuiKey_LeftArrow, Way::left},
                                               {ImGuiKey_RightArrow, Way::right}};
  for (const auto& [key, way] : ways) {
    if (!takes_key(key)) continue;
    const bool is_in_blob = blob != nullptr && (state.inside_delegate || way == Way::down);
    if (const auto inner =
            is_in_blob ? neighbour_of(*blob->diagram, id_of(state.inside_delegate), way) : std::nullopt) {
      frame.actions.edit([call = *selected, inner](AppState& edited) { show_in_blob(edited, call, *inner); });
    } else if (const auto next = neighbour_of(holder != nullptr ? *holder : whole, selected, way)) {
      frame.actions.select(frame.here(*next));
    }
  }
  const std::optional<Rect> card = selected ? whole.rect_of(*selected) : std::nullopt;
  if (!card || !takes_key(ImGuiKey_Enter)) return;
  if (const auto hit = whole.hit({card->centre().x, card->top + 2})) {
    frame.actions.edit([hit](AppState& edited) {
      if (!toggle_open(edited.diagram, *hit)) show_lower(edited, LowerTab::tensor);
    });
  }
}

void draw_legend(const GraphPalette& colours) {
  const std::pair<const char*, Color> entries[] = {{"contiguous", colours.contiguous},
                                                   {"channels-last", colours.channels_last},
                                                   {"other order", colours.other_order}};
  ImGui::SameLine();
  const float spare = ImGui::GetContentRegionAvail().x - em(21);
  if (spare < 0) return ImGui::NewLine();
  ImGui::Dummy({spare, 0});
  for (const auto& [name, colour] : entries) {
    ImGui::SameLine();
    text(fmt::format("━ {}", name), IM_COL32(colour.red, colour.green, colour.blue, 255));
  }
}

void name_cards(const CanvasEvents& events, const Frame& frame, const Camera& camera) {
  constexpr std::size_t most_named = 64;
  if (ImGui::GetIO().UserData == nullptr || frame.scene().graph->size() > most_named) return;
  for (const NodePtr& node : frame.scene().graph->nodes()) {
    const auto rect = frame.scene().diagram->rect_of(node->id);
    if (!rect || !camera.view().contains(rect->corner())) continue;
    const Point at = events.position_of({rect->centre().x, rect->top + 6}, camera);
    landmark_at("card", node->name, {static_cast<float>(at.x), static_cast<float>(at.y)});
  }
}

const char* overlay_name(OverlayKind kind) {
  static constexpr const char* names[] = {"No overlay", "Changes",   "Error",        "Time",
                                          "Bytes",      "Partition", "Gain in float"};
  return names[std::to_underlying(kind)];
}

void draw_toolbar(const Frame& frame) {
  const DiagramOptions& options = frame.state.diagram;
  command_combo(frame, "Graph/Overlay", overlay_name(frame.state.overlay));
  ImGui::SameLine();
  command_button(frame, "graph.fit", "Fit");
  ImGui::SameLine();
  command_button(frame, options.focus.empty() ? "focus.node" : "focus.clear",
                 options.focus.empty() ? "Focus" : "Show all");
  ImGui::SameLine();
  command_button(frame, "panel.table", "Table");
  if (frame.scene().module_depth > 0) {
    ImGui::SameLine();
    command_button(frame, "fold.more", "Fold");
    ImGui::SameLine(0, em(0.2F));
    command_button(frame, "fold.less", "Unfold");
  }
  ImGui::SameLine();
  elided(fmt::format("{}, {}", counted(frame.scene().graph->size(), "node"), frame.scene().title), palette().muted);
  draw_legend(graph_palette(frame.state.settings.dark));
}

std::optional<NodeId> selected_before(const Frame& frame) {
  const StepScene& scene = frame.scene();
  if (const Located selected = frame.state.selected()) return scene.diff->matching.before_of(selected.node->id);
  if (!frame.state.selection || scene.before.lineage == Lineage::separate) return std::nullopt;
  return id_of(locate(scene.before.graph, frame.state.selection->id));
}

/// What to add to a point of the later diagram to be at the same place in the earlier: the selected nodes line up.
Point offset_to_before(const Frame& frame) {
  const StepScene& scene = frame.scene();
  const auto after = id_of(frame.state.selected());
  const auto before = selected_before(frame);
  const auto here = after ? scene.diagram->rect_of(*after) : std::nullopt;
  const auto there = before ? scene.diagram_before->rect_of(*before) : std::nullopt;
  if (here && there) return {there->centre().x - here->centre().x, there->top - here->top};
  return {scene.diagram_before->bounds().centre().x - scene.diagram->bounds().centre().x, 0};
}

std::string side_title(std::string_view side, const std::string& title) {
  return title.starts_with(lower_case(side)) ? fmt::format("{}{}", side, title.substr(side.size()))
                                             : fmt::format("{}: {}", side, title);
}

void draw_side_before(const Frame& frame, Camera& shared) {
  const StepScene& scene = frame.scene();
  const Point offset = offset_to_before(frame);
  Camera camera = shared;
  camera.centre = camera.centre + offset;
  elided(side_title("Before", scene.before.title), palette().muted);
  const Decorations decorations{.selected = selected_before(frame), .overlay = &scene.changes_before};
  const CanvasEvents events = draw_canvas("before", *scene.diagram_before, decorations,
                                          graph_palette(scene.request.dark), camera, {.minimap = false});
  if (events.camera_moved && shared.placed) {
    shared.centre = camera.centre - offset;
    shared.zoom = camera.zoom;
  }
  if (!events.clicked || events.clicked->delegate) return;
  const NodeId clicked = events.clicked->node->id;
  if (const auto after = scene.diff->matching.after_of(clicked)) {
    frame.actions.select(frame.here(*after), false);
  } else if (scene.before.subject == frame.state.subject) {
    frame.actions.select({scene.before.step_id, clicked}, false);
  }
}

void draw_scene(const Frame& frame, GraphViewport& viewport, const Overlay& overlay, const CanvasOptions& options) {
  const StepScene& scene = frame.scene();
  const bool is_fresh = carry_camera_over(frame, viewport);
  hold_still(viewport);
  const Decorations decorations{id_of(frame.state.selected()), id_of(frame.state.inside_delegate), &scene.marks,
                                &overlay, &scene.path};
  const CanvasEvents events =
      draw_canvas("graph", *scene.diagram, decorations, graph_palette(scene.request.dark), viewport.camera, options);
  name_cards(events, frame, viewport.camera);
  obey_cues(frame, viewport, is_fresh);
  react(frame, events);
  follow_keys(frame);
}

}  // namespace

void draw_graph(const Frame& frame, GraphViewport& viewport) {
  if (frame.scene().graph->size() == 0) {
    empty_state("This graph has no nodes", "Pick another pass on the left.");
    return;
  }
  draw_toolbar(frame);
  draw_scene(frame, viewport, *frame.scene().overlay, {});
}

void draw_comparison(const Frame& frame, GraphViewport& viewport) {
  const StepScene& scene = frame.scene();
  const bool has_baseline = frame.state.baseline.has_value();
  command_button(frame, "compare.pin", "Pin this step");
  ImGui::SameLine();
  command_button(frame, "compare.file");
  if (has_baseline) {
    ImGui::SameLine();
    command_button(frame, "compare.swap", "Swap");
    ImGui::SameLine();
    command_button(frame, "compare.clear", frame.state.variants.empty() ? nullptr : "Back to the original");
  }
  if (!scene.diff) {
    empty_state("Nothing comes before this",
                "Pick a pass on the left, pin another step, or compare with another file.");
    return;
  }
  if (!scene.diagram_before) return;
  ImGui::SameLine();
  elided(scene.diff->empty() ? "No difference" : counted(scene.diff->changes.size(), "change"), palette().muted);

  split(
      frame, "before and after", Split::side_by_side, 0.5F, [&] { draw_side_before(frame, viewport.camera); },
      [&] {
        elided(side_title("After", scene.title), palette().muted);
        draw_scene(frame, viewport, scene.changes_after, {});
      });
}

}  // namespace dimscope
