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

const Node* AppState::selected_with_source() const {
  const Located here = selected();
  if (!here) return nullptr;
  return here.node->source.known() || history.empty() ? here.node.get() : history.back().node.get();
}

const Finding* AppState::current_finding() const {
  return diagnosis && finding ? &diagnosis->findings[*finding] : nullptr;
}

bool AppState::cued(Cue cue) const {
  return std::ranges::contains(cues, cue) && (scene_is_current || !waits_for_scene(cue));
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
