#include <imgui.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "app/options/options.hpp"
#include "app/window/control/editor.hpp"
#include "app/window/desktop/desktop_window.hpp"
#include "app/window/shell/shell.hpp"
#include "model/base/error.hpp"
#include "model/base/platform.hpp"

namespace dimscope {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// ImGui sizes tables and popups from the frames before, so a change takes this many to come to rest.
constexpr int settling_frames = 3;

void complain(std::string_view message) { std::fprintf(stderr, "dimscope: %s\n", printable(message).c_str()); }

/// Beside the executable in a build folder, and one level up when installed.
std::filesystem::path examples_folder() {
  const std::filesystem::path built = executable_folder() / "share/dimscope/examples";
  return exists(built) ? built : executable_folder().parent_path() / "share/dimscope/examples";
}

OpenRequest request_for(const Options& options) {
  const OpenRequest request{.data = options.data,
                            .method = options.method,
                            .release = options.release,
                            .kernels = options.kernels,
                            .rule = options.rule,
                            .pass = options.pass,
                            .node = options.select,
                            .view = options.view};
  return with_files(request, options.files);
}

ExitStatus take_screenshot(Controller& controller, DesktopWindow& window, const std::filesystem::path& path) {
  controller.drain();
  if (const auto& banner = controller.state().banner; banner && banner->is_error) fail("{}", banner->text);
  Shell shell(controller);
  ImGui::GetIO().ConfigFlags |= ImGuiConfigFlags_NoMouse;
  for (int frame = 0; frame <= settling_frames; ++frame) {
    controller.drain();
    window.begin_frame();
    shell.frame(window.scale());
  }
  write_file_atomically(path, window.screenshot());
  return ExitStatus::ok;
}

/// Draws only while something happens, and otherwise wakes once a second to look at the file.
ExitStatus run_window(Controller& controller, DesktopWindow& window) {
  Shell shell(controller);
  const AppState& state = controller.state();
  int frames_owed = settling_frames;
  Clock::time_point last_input;
  Clock::time_point last_look = Clock::now();
  while (!state.quit && !window.should_close()) {
    // A tooltip comes a moment after the last input, a held key repeats, and a progress bar moves.
    const bool is_lively = state.activity || Clock::now() - last_input < 700ms || window.is_held();
    const bool had_input = window.wait(frames_owed > 0 ? 0 : is_lively ? 0.08 : 1);
    if (had_input) last_input = Clock::now();
    if (const auto files = window.take_dropped_files(); !files.empty()) controller.apply(action::Drop{files});
    if (Clock::now() - last_look > 900ms) {
      last_look = Clock::now();
      controller.watch_file();
    }
    if (controller.poll() || had_input) frames_owed = settling_frames;
    if (frames_owed == 0 && !is_lively && !state.activity) continue;

    window.begin_frame();
    const bool acted = shell.frame(window.scale());
    frames_owed = acted ? settling_frames : std::max(frames_owed - 1, 0);
    window.present();
    window.set_title(window_title(state));
  }
  controller.apply(
      action::Edit([&](AppState& edited) { std::tie(edited.settings.width, edited.settings.height) = window.size(); }));
  controller.shut_down();
  return ExitStatus::ok;
}

[[noreturn]] void leave(ExitStatus status) {
  // Workers may be deep in work that cannot be stopped, and nobody needs a large model freed piece by piece.
  std::fflush(nullptr);
  std::_Exit(std::to_underlying(status));
}

[[noreturn]] void start(const Options& options) {
  Controller controller({.wake = DesktopWindow::wake,
                         .copy = [](const std::string& text) { ImGui::SetClipboardText(text.c_str()); },
                         .edit = start_editor,
                         .settings_file = default_settings_path(),
                         .examples_folder = examples_folder()});
  // The file loads while OpenGL starts.
  if (!options.files.empty()) controller.apply(action::Open{request_for(options)});
  DesktopWindow window(controller.state().settings.width, controller.state().settings.height);
  leave(options.screenshot.empty() ? run_window(controller, window)
                                   : take_screenshot(controller, window, options.screenshot));
}

}  // namespace
}  // namespace dimscope

int main(int argc, char** argv) {
  using namespace dimscope;
  try {
    const auto parsed = parse_options(argc, argv);
    if (const auto* status = std::get_if<ExitStatus>(&parsed)) return std::to_underlying(*status);
    if (std::get<Options>(parsed).command != Subcommand::window) {
      fail("this is only the window; run `dimscope` for commands");
    }
    start(std::get<Options>(parsed));
  } catch (const std::exception& error) {
    complain(error.what());
    return std::to_underlying(ExitStatus::cannot_proceed);
  }
}
