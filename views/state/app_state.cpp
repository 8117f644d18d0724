#include "views/state/app_state.hpp"

#include <algorithm>
#include <cctype>

#include "model/base/text.hpp"

namespace dimscope {
namespace {

std::string as_file_name(std::string name) {
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; }, '_');
  return name;
}

}  // namespace

Located AppState::selected() const {
  if (!selection || !scene || scene->request.subject != subject) return {};
  return subject->follow(*selection, scene->step_id());
}

std::optional<std::size_t> AppState::selected_instruction() const {
  return selection ? subject->instruction_of(*selection) : std::nullopt;
}

const Finding* AppState::current_finding() const {
  return diagnosis && finding ? &diagnosis->findings[*finding] : nullptr;
}

bool AppState::cued(Cue cue) const {
  return std::ranges::contains(cues, cue) && (scene_is_current || !waits_for_scene(cue));
}

bool AppState::shows(Panel panel) const {
  const bool has_fault =
      diagnosis && !diagnosis->findings.empty() && diagnosis->findings.front().severity != Severity::note;
  switch (panel) {
    case Panel::passes:
      return settings.shows_passes && subject && subject->document->trace;
    case Panel::lower:
      return settings.shows_lower && (is_lower_asked_for || has_fault);
    case Panel::inspector:
      return settings.shows_inspector && selection;
    case Panel::main:
      break;
  }
  return true;
}

void announce(AppState& state, Message message) {
  state.log.push_back(message);
  state.banner = std::move(message);
}

void mention(AppState& state, const std::string& text) {
  state.log.push_back({text});
  state.status = text;
}

std::string window_title(const AppState& state) {
  if (!state.scene) return "dimscope";
  std::string title = state.scene->subject().title + " | " + state.scene->subject().label(state.scene->step_id());
  if (const Located selected = state.selected()) title += " | " + selected.node->name;
  if (state.run && !state.running) title += " | " + state.run->summary;
  return printable(title) + " - dimscope";
}

FileUse what_is_on_screen(const AppState& state) {
  const auto is_in_front = [&](LowerTab tab) { return state.lower_tab == tab && state.shows(Panel::lower); };
  const bool has_changes = state.scene && state.scene->diff;
  if (has_changes && (state.main_tab == MainTab::compare || is_in_front(LowerTab::changes))) return FileUse::diff;
  if (is_in_front(LowerTab::tensor) && state.tensor && !state.tensor->panes.empty()) return FileUse::tensor;
  return state.main_tab == MainTab::graph && !is_in_front(LowerTab::findings) ? FileUse::svg : FileUse::report;
}

std::filesystem::path suggested_path(const AppState& state, FileUse use) {
  if (!state.subject) return ".";
  const std::filesystem::path& open = state.subject->document->path;
  const auto is_open = [&](const BundledExample& example) { return example.request.path == open; };
  const std::filesystem::path folder = std::ranges::any_of(state.examples, is_open) ? "." : open.parent_path();
  const std::string file = open.filename();
  const std::string stem = file.substr(0, file.find('.', 1));
  switch (use) {
    case FileUse::report:
      return folder / (stem + ".report.html");
    case FileUse::diff:
      return folder / (stem + ".diff.html");
    case FileUse::svg:
      return folder / (stem + ".svg");
    case FileUse::tensor:
      return folder / (as_file_name(state.tensor ? state.tensor->name : stem) + ".npy");
    case FileUse::fix:
      return folder / (stem + ".fixed.pte");
    case FileUse::reduce:
      return folder / (stem + ".reduced.pte");
    default:
      return folder;
  }
}

}  // namespace dimscope
