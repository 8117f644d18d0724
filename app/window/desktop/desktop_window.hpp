#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

struct GLFWwindow;

namespace dimscope {

/// A GLFW window with an OpenGL context and ImGui's back ends for both. There can be only one.
class DesktopWindow {
 public:
  /// Fails, saying why, if no window can be had.
  DesktopWindow(int width, int height);
  ~DesktopWindow();
  DesktopWindow(const DesktopWindow&) = delete;
  DesktopWindow& operator=(const DesktopWindow&) = delete;

  /// Ends a `wait`. May be called from any thread, and before there is a window.
  static void wake();

  /// Sleeps until something happens or the time is up. Returns whether the user or the desktop did anything.
  bool wait(double seconds);
  void begin_frame();
  /// Draws what ImGui has rendered, and shows it.
  void present();
  /// Draws what ImGui has rendered, and returns it as a PNG file.
  std::string screenshot();

  void set_title(const std::string& title);
  std::vector<std::filesystem::path> take_dropped_files();
  /// Whether a key or a button is down, which sends no events but may repeat.
  [[nodiscard]] bool is_held() const;
  [[nodiscard]] bool should_close() const;
  /// How much larger than usual the monitor wants things, where the framebuffer does not already see to that.
  [[nodiscard]] float scale() const;
  [[nodiscard]] std::pair<int, int> size() const;

 private:
  void paint();

  GLFWwindow* window_ = nullptr;
  std::string title_;
  std::vector<std::filesystem::path> dropped_;
  bool needs_paint_ = false;
};

}  // namespace dimscope
