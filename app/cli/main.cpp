#include <cstdio>
#include <utility>

#include "app/cli/heap.hpp"
#include "app/cli/output.hpp"
#include "app/cli/subcommands.hpp"
#include "model/base/error.hpp"
#include "model/base/platform.hpp"

namespace dimscope {
namespace {

/// Why the window cannot open; empty if it can.
std::string obstacle_to(const std::filesystem::path& window) {
  if (!exists(window)) return "this build has no window";
  if (!has_display()) return "there is no display (neither DISPLAY nor WAYLAND_DISPLAY is set)";
  return {};
}

/// Where no window can open, the diagnosis is the next best thing.
ExitStatus window_command(const Options& options, const std::vector<std::string>& arguments) {
  const std::filesystem::path window = executable_folder() / "dimscope-window";
  const std::string obstacle = obstacle_to(window);
  if (obstacle.empty()) hand_over_to(window, arguments);
  if (!options.screenshot.empty()) fail("cannot take a screenshot: {}; try it under xvfb-run", obstacle);
  if (options.files.empty()) fail("cannot open the window: {}; `dimscope check FILE` needs none", obstacle);
  const ExitStatus status = check_command(options);
  fmt::print("\nNo window opened because {}.\n", obstacle);
  return status;
}

ExitStatus dispatch(int argc, const char* const* argv) {
  const auto parsed = parse_options(argc, argv);
  if (const auto* status = std::get_if<ExitStatus>(&parsed)) return *status;
  const auto& options = std::get<Options>(parsed);
  check_destinations(options);
  if (!options.files.empty()) exit_when_out_of_memory(options.files.front());
  switch (options.command) {
    case Subcommand::info:
      return info_command(options);
    case Subcommand::check:
      return check_command(options);
    case Subcommand::run:
      return run_command(options);
    case Subcommand::accuracy:
      return accuracy_command(options);
    case Subcommand::replay:
      return replay_command(options);
    case Subcommand::diff:
      return diff_command(options);
    case Subcommand::fix:
    case Subcommand::reduce:
      return repair_command(options);
    case Subcommand::window:
      break;
  }
  return window_command(options, {argv + 1, argv + argc});
}

}  // namespace
}  // namespace dimscope

int main(int argc, char** argv) {
  try {
    return std::to_underlying(dimscope::dispatch(argc, argv));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "dimscope: %s\n", dimscope::printable(dimscope::message_of(error)).c_str());
    return std::to_underlying(dimscope::ExitStatus::cannot_proceed);
  }
}
