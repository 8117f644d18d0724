#include "views/state/settings.hpp"

#include <algorithm>
#include <cstdlib>

#include "model/base/bytes.hpp"
#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "model/formats/json.hpp"

namespace dimscope {
namespace {

constexpr int settings_version = 1;

template <class Value>
void read_member(const Json& json, std::string_view key, Value& value) {
  if (const Json* found = find_member(json, key)) within(key, [&] { found->get_to(value); });
}

template <class Number>
void read_number(const Json& json, std::string_view key, Number& value, double least, double most) {
  double number = value;
  read_member(json, key, number);
  value = static_cast<Number>(std::clamp(number, least, most));
}

Settings settings_from(const Json& json) {
  const std::int64_t version = as_integer(member(json, "version"));
  if (version != settings_version) fail("version {} is not one that this dimscope reads", version);
  Settings settings;
  read_member(json, "dark", settings.dark);
  read_number(json, "zoom", settings.zoom, Settings::least_zoom, Settings::most_zoom);
  read_number(json, "width", settings.width, 640, 16384);
  read_number(json, "height", settings.height, 400, 16384);
  read_number(json, "left_share", settings.left_share, Settings::least_share, Settings::most_share);
  read_number(json, "right_share", settings.right_share, Settings::least_share, Settings::most_share);
  read_number(json, "bottom_share", settings.bottom_share, Settings::least_share, Settings::most_share);
  read_member(json, "dividers", settings.dividers);
  read_member(json, "shows_passes", settings.shows_passes);
  read_member(json, "shows_inspector", settings.shows_inspector);
  read_member(json, "shows_lower", settings.shows_lower);
  read_member(json, "shows_table", settings.shows_table);
  read_member(json, "show_idle_passes", settings.show_idle_passes);
  read_member(json, "reload_on_change", settings.reload_on_change);
  read_member(json, "recent_files", settings.recent_files);
  settings.recent_files.resize(std::min(settings.recent_files.size(), Settings::most_recent_files));
  return settings;
}

std::filesystem::path folder_from(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

}  // namespace

void Settings::remember(const std::filesystem::path& file) {
  const std::string name = std::filesystem::absolute(file).lexically_normal();
  std::erase(recent_files, name);
  recent_files.insert(recent_files.begin(), name);
  recent_files.resize(std::min(recent_files.size(), most_recent_files));
}

std::filesystem::path default_settings_path() {
  std::filesystem::path folder = folder_from("XDG_CONFIG_HOME");
  if (folder.empty() && !folder_from("HOME").empty()) folder = folder_from("HOME") / ".config";
  return folder.empty() ? folder : folder / "dimscope/settings.json";
}

Settings read_settings(const std::filesystem::path& path) {
  std::error_code unreadable;
  if (!std::filesystem::exists(path, unreadable)) return {};
  return within(path.string(), [&] { return settings_from(parse_json(map_file(path).text())); });
}

void write_settings(const std::filesystem::path& path, const Settings& settings) {
  const Json json{{"version", settings_version},
                  {"dark", settings.dark},
                  {"zoom", settings.zoom},
                  {"width", settings.width},
                  {"height", settings.height},
                  {"left_share", settings.left_share},
                  {"right_share", settings.right_share},
                  {"bottom_share", settings.bottom_share},
                  {"dividers", settings.dividers},
                  {"shows_passes", settings.shows_passes},
                  {"shows_inspector", settings.shows_inspector},
                  {"shows_lower", settings.shows_lower},
                  {"shows_table", settings.shows_table},
                  {"show_idle_passes", settings.show_idle_passes},
                  {"reload_on_change", settings.reload_on_change},
                  {"recent_files", settings.recent_files}};
  std::error_code reported_by_the_write;
  std::filesystem::create_directories(path.parent_path(), reported_by_the_write);
  write_file_atomically(path, dump_json(json, 2) + "\n");
}

}  // namespace dimscope
