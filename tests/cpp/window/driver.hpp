#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "app/window/shell/shell.hpp"
#include "tests/support/paths.hpp"
#include "views/panels/widgets.hpp"

namespace dimscope {

inline std::filesystem::path traced(std::string_view name) {
  return fixture("traces") / (std::string(name) + ".trace.json");
}

/// The application with no frames, for tests of state alone.
class App {
 public:
  explicit App(const std::filesystem::path& settings_file = {});

  // Each waits for the work that it starts.
  void apply(Action action);
  void open(const std::filesystem::path& path) { apply(action::UseFile{FileUse::open, path}); }
  /// The command must be enabled.
  void run(std::string_view command_id);
  void go_to(std::string_view pass);
  void select(std::string_view node);
  void search(const std::string& query);

  [[nodiscard]] const AppState& state() const { return controller.state(); }
  [[nodiscard]] bool can(std::string_view command_id) const;
  [[nodiscard]] std::string step_id() const;
  /// The selected node's name; empty if there is none at this step.
  [[nodiscard]] std::string selected() const;
  [[nodiscard]] std::vector<std::string> listed_nodes() const;
  /// The banner, if it shows an error.
  [[nodiscard]] std::string error() const;

  std::string clipboard;
  std::string edited;  ///< "file:line".
  Controller controller;
};

/// The application with its real frame function, on an ImGui context that has no back end. Anything that ImGui
/// complains of fails the test.
class Ui : public App {
 public:
  explicit Ui(ImVec2 size = {1280, 720});
  ~Ui();

  /// Draws until nothing more happens.
  void settle();
  void frame();

  // Each settles before and after.
  void hover(const std::string& landmark);
  void click(const std::string& landmark, ImGuiMouseButton button = ImGuiMouseButton_Left);
  void double_click(const std::string& landmark);
  void drag(const std::string& landmark, ImVec2 by);
  void wheel(const std::string& landmark, float turns);
  void press(std::string_view shortcut);
  void type(const std::string& text);

  [[nodiscard]] bool shows(const std::string& landmark);
  [[nodiscard]] ImVec2 position(const std::string& landmark);
  [[nodiscard]] int vertices() const;

 private:
  void press_button(ImGuiMouseButton button);

  Landmarks landmarks_;
  std::unique_ptr<Shell> shell_;
};

/// A program of `count` relu instructions in a chain, written as a .pte.
void write_chain(const std::filesystem::path& path, std::size_t count);
/// A program that jumps back to its start for ever.
void write_endless_loop(const std::filesystem::path& path);

}  // namespace dimscope
