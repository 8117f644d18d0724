#include <algorithm>
#include <map>

#include "model/base/text.hpp"
#include "views/panels/controls.hpp"
#include "views/state/marks.hpp"

namespace dimscope {
namespace {

/// The worst finding of each step. An instruction's fault also counts for the program.
std::map<StepId, Severity> severities_of(const Frame& frame) {
  std::map<StepId, Severity> worst;
  if (!frame.state.diagnosis) return worst;
  for (const Finding& finding : frame.state.diagnosis->findings) {
    if (finding.severity == Severity::note) break;
    if (is_elsewhere(frame.subject(), finding)) continue;
    if (finding.step) worst.try_emplace(*finding.step, finding.severity);
    if (finding.instruction || !finding.step) worst.try_emplace(frame.subject().program_step(), finding.severity);
  }
  return worst;
}

std::string describe_step(const Frame& frame, StepId step_id) {
  const Subject& subject = frame.subject();
  const Step* step = subject.step(step_id);
  if (step == nullptr) return "The emitted program: " + counted(subject.method->instructions.size(), "instruction");
  std::string words = fmt::format("{}\n{} in {}, {}", subject.label(step_id), counted(step->after->size(), "node"),
                                  subject.document->trace->lanes[step->lane].name, format_seconds(step->seconds));
  if (step_id < frame.state.counts.size() && step->changed && step->kind != StepKind::stage) {
    const ChangeCounts& counts = frame.state.counts[step_id];
    words += fmt::format("\n{} added, {} removed, {} changed, bookkeeping aside", counts.added, counts.removed,
                         counts.changed);
  }
  if (!step->changed) words += "\nChanged nothing";
  if (step->defined_at.known()) words += "\n" + step->defined_at.location();
  if (step->failure) words += "\nRaised " + *step->failure;
  return words;
}

void variant_items(const Frame& frame, const std::vector<Variant>& variants) {
  std::string_view pass;
  for (const Variant& variant : variants) {
    if (std::exchange(pass, variant.pass) != variant.pass) heading(fmt::format("Replay {} as", pass).c_str());
    const auto chosen = frame.state.variants.find(pass);
    const std::string_view in_use = chosen != frame.state.variants.end()
                                        ? chosen->second
                                        : default_variant(pass, frame.subject().document->default_release());
    const std::string label = fmt::format("{}: {}##{}", variant.name, variant.summary, pass);
    if (ImGui::MenuItem(label.c_str(), nullptr, variant.name == in_use)) {
      VariantChoices choices = frame.state.variants;
      choices[std::string(pass)] = variant.name;
      frame.actions.push(action::TryVariants{choices});
    }
    landmark("variant", variant.name);
  }
}

std::vector<Variant> variants_here(const Frame& frame) {
  const Step* step = frame.subject().step(frame.state.step_id);
  return step != nullptr ? variants_for_step(step->name) : std::vector<Variant>{};
}

void pass_menu(const Frame& frame, bool open) {
  if (open) ImGui::OpenPopup("pass menu");
  if (!ImGui::BeginPopup("pass menu")) return;
  const Step* step = frame.subject().step(frame.state.step_id);
  if (ImGui::MenuItem("Open the pass's source", nullptr, false, step != nullptr && step->defined_at.known())) {
    frame.actions.push(action::OpenInEditor{step->defined_at});
  }
  if (ImGui::MenuItem("Copy its name")) frame.actions.push(action::Copy{frame.subject().label(frame.state.step_id)});
  for (const char* id : {"compare.pin", "compare.clear", "export.diff", "pass.alike"}) command_item(frame, command(id));
  variant_items(frame, variants_here(frame));
  ImGui::EndPopup();
}

void draw_name(const Frame& frame, const PassRow& pass, std::optional<Severity> severity, float reserve) {
  const Subject& subject = frame.subject();
  const Step* step = subject.step(pass.step_id);
  ImU32 colour = step == nullptr || step->changed ? palette().text : palette().muted;
  std::string name = subject.label(pass.step_id);
  if (step != nullptr && step->parent && subject.step(*step->parent)->lane != step->lane) {
    name = fmt::format("{} · {}", name, subject.document->trace->lanes[step->lane].name);
  }
  if (pass.alike > 0) name = fmt::format("{} × {}", pass.alike + 1, name);
  if (step != nullptr && step->failure && !step->recovered) severity = Severity::error;
  if (severity) {
    colour = colour_of(*severity);
    name = fmt::format("{} {}", symbol_of(*severity), name);
  }
  const auto font = Scoped::font(pass.depth == 0 ? bold_font() : nullptr);
  elided(name, colour, reserve);
}

/// Returns whether the row was right-clicked.
bool draw_row(const Frame& frame, const PassRow& pass, std::optional<Severity> severity) {
  const AppState& state = frame.state;
  const float left = ImGui::GetCursorPosX();
  const float right = left + ImGui::GetContentRegionAvail().x;
  const bool clicked = row(pass.step_id == state.step_id);
  const bool right_clicked = ImGui::IsItemClicked(ImGuiMouseButton_Right);
  landmark("pass", frame.subject().label(pass.step_id));
  const char* folded =
      pass.alike > 0 ? "\nStands for all partitions with these operators. Right-click to list them" : "";
  if (ImGui::IsItemHovered()) tooltip(describe_step(frame, pass.step_id) + folded);

  const float indent = left + em(0.55F) * static_cast<float>(std::min(pass.depth, 8));
  const bool collapsed = state.pass_filter.collapsed.contains(pass.step_id);
  ImGui::SetCursorPosX(indent);
  muted(!pass.has_children ? "" : collapsed ? "▸" : "▾");
  landmark("fold", frame.subject().label(pass.step_id));
  if (clicked && pass.has_children && ImGui::IsMouseReleased(ImGuiMouseButton_Left) &&
      ImGui::GetMousePos().x < ImGui::GetItemRectMin().x + em()) {
    frame.actions.edit([step_id = pass.step_id, collapsed](AppState& edited) {
      if (collapsed) edited.pass_filter.collapsed.erase(step_id);
      if (!collapsed) edited.pass_filter.collapsed.insert(step_id);
    });
  } else if (clicked || right_clicked) {
    frame.actions.go_to(pass.step_id);
  }

  std::vector<std::pair<std::string, ImU32>> figures;
  float reserve = 0;
  if (pass.step_id < state.counts.size()) {
    const auto [added, removed, changed] = state.counts[pass.step_id];
    for (const auto& [kind, count] :
         {std::pair{ChangeKind::added, added}, {ChangeKind::removed, removed}, {ChangeKind::changed, changed}}) {
      if (count == 0) continue;
      figures.emplace_back(fmt::format(" {}{}", symbol_of(kind), count), colour_of(kind));
      reserve += width_of(figures.back().first);
    }
  }
  ImGui::SameLine();
  ImGui::SetCursorPosX(indent + em(0.8F));
  draw_name(frame, pass, severity, reserve);
  for (const auto& [figure, colour] : figures) {
    ImGui::SameLine();
    ImGui::SetCursorPosX(right - reserve);
    text(figure, colour);
    reserve -= width_of(figure);
  }
  return right_clicked;
}

void draw_tree(const Frame& frame) {
  const AppState& state = frame.state;
  command_button(frame, "pass.previous", "▲");
  ImGui::SameLine(0, em(0.2F));
  command_button(frame, "pass.next", "▼");
  ImGui::SameLine(0, em(0.3F));
  if (const auto query = search_field("Search passes", state.pass_filter.query, -1, state.cued(Cue::search_passes))) {
    frame.actions.edit([query](AppState& edited) { edited.pass_filter.query = *query; });
  }

  bool open_menu = false;
  if (ImGui::BeginChild("tree", {0, -ImGui::GetFrameHeightWithSpacing()})) {
    const auto severities = severities_of(frame);
    visible_rows(state.passes.size(), place_of(state.passes, state.step_id, &PassRow::step_id), [&](std::size_t index) {
      const auto worst = severities.find(state.passes[index].step_id);
      open_menu |=
          draw_row(frame, state.passes[index], worst == severities.end() ? std::nullopt : std::optional(worst->second));
    });
    if (state.passes.empty()) empty_state("No such pass", "Clear the search to see them all.");
  }
  ImGui::EndChild();

  command_button(frame, "pass.idle", "Idle passes");
  if (!variants_here(frame).empty()) {
    ImGui::SameLine();
    open_menu |= ImGui::Button("Try a variant…");
    landmark("button", "variants");
    tooltip("Replay the compile with this pass behaving in another way");
  }
  pass_menu(frame, open_menu);
}

}  // namespace

void draw_method_choice(const Frame& frame) {
  const Subject& subject = frame.subject();
  if (subject.method_names.size() < 2) return;
  same_line_if_fits(em(10));
  if (ImGui::Button("Method ▾")) ImGui::OpenPopup("methods");
  landmark("button", "methods");
  ImGui::SameLine();
  elided(subject.method_name);
  if (!ImGui::BeginPopup("methods")) return;
  for (std::size_t index = 0; index < subject.method_names.size(); ++index) {
    const std::string& name = subject.method_names[index];
    const auto id = Scoped::id(index);
    if (row(name == subject.method_name)) frame.actions.push(action::ChooseMethod{name});
    landmark("method", name);
    text(name);
  }
  ImGui::EndPopup();
}

void draw_passes(const Frame& frame) {
  const Document& document = *frame.subject().document;
  {
    const auto font = Scoped::font(bold_font());
    elided(frame.subject().title);
  }
  const char* origin = document.trace->replayed ? "Replayed" : "Captured";
  const bool is_compile = document.trace->replayed || document.format == Format::trace;
  elided(is_compile ? fmt::format("{}, ExecuTorch {}", origin, to_string(document.trace->release))
                    : std::string(name_of(document.format)),
         palette().muted);
  draw_tree(frame);
}

}  // namespace dimscope
