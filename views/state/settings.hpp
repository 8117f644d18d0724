#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace dimscope {

/// What the window remembers between launches.
struct Settings {
  static constexpr float least_zoom = 0.7F;
  static constexpr float most_zoom = 3;
  static constexpr float least_share = 0.08F;
  static constexpr float most_share = 0.85F;
  static constexpr std::size_t most_recent_files = 10;

  bool dark = true;
  float zoom = 1;  ///< On top of the monitor's own scale.
  int width = 1280;
  int height = 720;
  /// The panels' shares of the window.
  float left_share = 0.19F;
  float right_share = 0.27F;
  float bottom_share = 0.32F;
  std::map<std::string, float> dividers;  ///< Those inside panels that have been dragged, by name.
  bool shows_passes = true;
  bool shows_inspector = true;
  bool shows_lower = true;
  bool shows_table = false;  ///< Of nodes, under the graph.
  bool show_idle_passes = false;
  bool reload_on_change = true;
  std::vector<std::string> recent_files;  ///< Newest first.

  void remember(const std::filesystem::path& file);

  bool operator==(const Settings&) const = default;
};

/// dimscope/settings.json below XDG_CONFIG_HOME or ~/.config. Empty if the environment names neither.
std::filesystem::path default_settings_path();

/// The defaults if there is no such file. Fails, naming the file, if it is damaged or of a later version.
Settings read_settings(const std::filesystem::path& path);
void write_settings(const std::filesystem::path& path, const Settings& settings);

}  // namespace dimscope
