#include "app/window/shell/dialogs.hpp"

#include <algorithm>

#include "model/base/text.hpp"
#include "views/panels/controls.hpp"
#include "views/state/navigation.hpp"
#include "views/state/search.hpp"

namespace dimscope {
namespace {

struct Prompt {
  const char* title;
  bool writes;
};

Prompt prompt_for(FileUse use) {
  switch (use) {
    case FileUse::open:
      return {"Open a program, a graph or a trace", false};
    case FileUse::compare:
      return {"Compare the open file, as Before, with this one", false};
    case FileUse::inputs:
      return {"Inputs: a .npz of input0, input1… or one .npy", false};
    case FileUse::timings:
      return {"Timings: an ETDump of this program", false};
    case FileUse::report:
      return {"Export the findings as .html, .md, .json or .sarif", true};
    case FileUse::diff:
      return {"Export the changes as .html, .md or .json", true};
    case FileUse::svg:
      return {"Export the graph as .svg", true};
    case FileUse::tensor:
      return {"Save the tensor as .npy", true};
    case FileUse::fix:
      return {"Save the repaired program", true};
    default:
      return {"Save the smallest program that shows the fault", true};
  }
}

struct Offer {
  std::string group;
  std::string label;
  std::string shortcut;
  std::function<Action()> action;
};

/// The enabled commands, and once something is typed the passes too.
std::vector<Offer> offers_for(const AppState& state, const std::string& query) {
  std::vector<Offer> offers;
  for (const Command& entry : all_commands()) {
    if (!contains_words(entry.menu + " " + entry.label, query) || !entry.enabled(state)) continue;
    const std::string group = entry.menu.substr(entry.menu.find('/') + 1);
    offers.push_back({group, entry.label, shortcut_text(entry), [&] { return entry.action(state); }});
  }
  if (query.empty() || !state.subject) return offers;
  for (const StepId step_id : state.subject->step_ids) {
    if (state.subject->step(step_id) == nullptr || !contains_words(state.subject->label(step_id), query)) continue;
    const action::Edit go = [step_id](AppState& edited) { go_to_step(edited, step_id); };
    offers.push_back({"Pass", state.subject->label(step_id), "", [go] { return go; }});
  }
  std::ranges::stable_partition(offers, [&](const Offer& offer) {
    return contains_ignoring_case(std::string_view(offer.label).substr(0, query.size()), query);
  });
  return offers;
}

void explain(const char* symbol, ImU32 colour, const char* meaning) {
  same_line_if_fits(width_of(symbol) + width_of(meaning) + em(1.5F));
  text(symbol, colour);
  ImGui::SameLine(0, em(0.3F));
  muted(fmt::format("{}  ", meaning));
}

void draw_help(const Frame& frame) {
  if (frame.state.cued(Cue::help)) ImGui::OpenPopup("help");
  if (!begin_dialog("help", "Keys and symbols", {76, 0})) return;
  bold("Symbols");
  explain(symbol_of(MarkKind::error), palette().error, "error");
  explain(symbol_of(MarkKind::operand), palette().error, "at fault");
  explain("≠", palette().error, "val differs from spec");
  explain(symbol_of(MarkKind::warning), palette().warning, "warning");
  explain(symbol_of(MarkKind::current), palette().accent, "runs next");
  explain(symbol_of(MarkKind::breakpoint), palette().error, "breakpoint");
  for (const ChangeKind kind : {ChangeKind::added, ChangeKind::removed, ChangeKind::changed}) {
    explain(symbol_of(kind), colour_of(kind), std::string(name_of(kind)).c_str());
  }
  wrapped(
      "In the graph, drag to pan and hold Ctrl to zoom with the wheel. A double click opens a delegate, a branch or a "
      "folded module, and so does Enter. The arrow keys move along edges and through tables. Alt+F opens the menus.",
      palette().muted);
  ImGui::Separator();

  std::vector<const Command*> keyed;
  for (const Command& entry : all_commands()) {
    if (!entry.shortcut.empty()) keyed.push_back(&entry);
  }
  const std::size_t columns =
      std::clamp<std::size_t>(static_cast<std::size_t>(ImGui::GetContentRegionAvail().x / em(23)), 1, 3);
  const std::size_t rows = (keyed.size() + columns - 1) / columns;
  if (ImGui::BeginTable("keys", static_cast<int>(columns))) {
    for (std::size_t cell = 0; cell < rows * columns; ++cell) {
      const std::size_t index = cell % columns * rows + cell / columns;
      ImGui::TableNextColumn();
      if (index >= keyed.size()) continue;
      text(shortcut_text(*keyed[index]), palette().accent);
      ImGui::SameLine(em(6.8F));
      elided(keyed[index]->label);
    }
    ImGui::EndTable();
  }
  const bool close = ImGui::Button("Close");
  landmark("help", "close");
  end_dialog(close);
}

}  // namespace

void Dialogs::draw(const Frame& frame) {
  draw_browser(frame);
  draw_palette(frame);
  draw_help(frame);
}

void Dialogs::draw_browser(const Frame& frame) {
  if (frame.state.file_wanted) {
    file_use_ = *frame.state.file_wanted;
    browser_.open(prompt_for(file_use_).title, prompt_for(file_use_).writes, suggested_path(frame.state, file_use_));
  }
  if (const auto path = browser_.draw()) frame.actions.push(action::UseFile{file_use_, *path});
}

void Dialogs::draw_palette(const Frame& frame) {
  if (frame.state.cued(Cue::palette)) {
    ImGui::OpenPopup("palette");
    query_.clear();
    highlighted_ = 0;
  }
  if (!begin_dialog("palette", "", {38, 24})) return;
  if (const auto typed = search_field("Type a command or a pass", query_, -1, ImGui::IsWindowAppearing())) {
    query_ = *typed;
    highlighted_ = 0;
  }
  const std::vector<Offer> offers = offers_for(frame.state, query_);
  if (ImGui::IsKeyPressed(ImGuiKey_DownArrow) && highlighted_ + 1 < offers.size()) ++highlighted_;
  if (ImGui::IsKeyPressed(ImGuiKey_UpArrow) && highlighted_ > 0) --highlighted_;
  bool close = ImGui::IsKeyPressed(ImGuiKey_Enter) && !ImGui::IsWindowAppearing();

  if (ImGui::BeginChild("offers")) {
    visible_rows(offers.size(), highlighted_, [&](std::size_t index) {
      const Offer& offer = offers[index];
      const float right = ImGui::GetContentRegionAvail().x;
      if (row(index == highlighted_)) {
        highlighted_ = index;
        close = true;
      }
      muted(offer.group);
      ImGui::SameLine(em(5));
      elided(offer.label, 0, em(6));
      ImGui::SameLine(right - width_of(offer.shortcut));
      muted(offer.shortcut);
    });
    if (offers.empty()) empty_state("No such command", "Only those that apply just now are listed.");
  }
  ImGui::EndChild();
  if (close && highlighted_ < offers.size()) frame.actions.push(offers[highlighted_].action());
  end_dialog(close);
}

}  // namespace dimscope
