#include "app/window/desktop/desktop_window.hpp"

#include <GLFW/glfw3.h>
#include <imgui.h>
#include <imgui_impl_glfw.h>
#include <imgui_impl_opengl3.h>
#include <imgui_internal.h>
#include <miniz.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <memory>
#include <utility>

#include "app/window/desktop/icon.hpp"
#include "model/base/error.hpp"

namespace dimscope {
namespace {

std::atomic<bool> is_listening = false;

[[noreturn]] void fail_with_reason() {
  const char* reason = nullptr;
  glfwGetError(&reason);
  fail("cannot open the window: {}; `dimscope check FILE` needs none",
       reason != nullptr ? reason : "GLFW gives no reason");
}

void start_glfw() {
  // GLFW complains where there is no Wayland, and gives up where the variable is left over from another session.
  const char* wayland = std::getenv("WAYLAND_DISPLAY");
  if (wayland != nullptr && *wayland != '\0' && glfwInit() == GLFW_TRUE) return;
  glfwInitHint(GLFW_PLATFORM, GLFW_PLATFORM_X11);
  if (glfwInit() == GLFW_FALSE) fail_with_reason();
}

DesktopWindow& owner_of(GLFWwindow* window) { return *static_cast<DesktopWindow*>(glfwGetWindowUserPointer(window)); }

}  // namespace

DesktopWindow::DesktopWindow(int width, int height) {
  start_glfw();
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_DEPTH_BITS, 0);
  glfwWindowHint(GLFW_STENCIL_BITS, 0);
  glfwWindowHint(GLFW_SCALE_TO_MONITOR, GLFW_TRUE);
  glfwWindowHintString(GLFW_X11_CLASS_NAME, "dimscope");
  glfwWindowHintString(GLFW_WAYLAND_APP_ID, "dimscope");
  window_ = glfwCreateWindow(width, height, "dimscope", nullptr, nullptr);
  if (window_ == nullptr) fail_with_reason();
  is_listening = true;
  glfwSetWindowSizeLimits(window_, 640, 400, GLFW_DONT_CARE, GLFW_DONT_CARE);
  if (glfwGetPlatform() != GLFW_PLATFORM_WAYLAND) {
    auto pixels = icon_pixels();
    const GLFWimage icon{icon_size, icon_size, pixels.data()};
    glfwSetWindowIcon(window_, 1, &icon);
  }
  glfwSetWindowUserPointer(window_, this);
  glfwSetWindowRefreshCallback(window_, [](GLFWwindow* window) { owner_of(window).needs_paint_ = true; });
  glfwSetFramebufferSizeCallback(window_, [](GLFWwindow* window, int, int) { owner_of(window).needs_paint_ = true; });
  glfwSetDropCallback(window_, [](GLFWwindow* window, int count, const char** paths) {
    owner_of(window).dropped_.assign(paths, paths + count);
    owner_of(window).needs_paint_ = true;
  });

  glfwMakeContextCurrent(window_);
  glfwSwapInterval(1);
  ImGui::CreateContext();
  ImGui_ImplGlfw_InitForOpenGL(window_, true);
  if (!ImGui_ImplOpenGL3_Init()) fail("cannot open the window: OpenGL 3 is not available");
}

DesktopWindow::~DesktopWindow() {
  is_listening = false;
  ImGui_ImplOpenGL3_Shutdown();
  ImGui_ImplGlfw_Shutdown();
  ImGui::DestroyContext();
  glfwDestroyWindow(window_);
}

void DesktopWindow::wake() {
  if (is_listening) glfwPostEmptyEvent();
}

bool DesktopWindow::wait(double seconds) {
  const auto& queue = ImGui::GetCurrentContext()->InputEventsQueue;
  if (seconds > 0 && queue.empty()) {
    glfwWaitEventsTimeout(seconds);
  } else {
    glfwPollEvents();
  }
  return std::exchange(needs_paint_, false) || !queue.empty();
}

void DesktopWindow::begin_frame() {
  ImGui_ImplOpenGL3_NewFrame();
  ImGui_ImplGlfw_NewFrame();
}

void DesktopWindow::paint() { ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData()); }

void DesktopWindow::present() {
  paint();
  glfwSwapBuffers(window_);
}

std::string DesktopWindow::screenshot() {
  constexpr int channels = 3;
  paint();
  int width = 0;
  int height = 0;
  glfwGetFramebufferSize(window_, &width, &height);
  std::vector<unsigned char> pixels(static_cast<std::size_t>(width) * height * channels);
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  glReadPixels(0, 0, width, height, GL_RGB, GL_UNSIGNED_BYTE, pixels.data());
  std::size_t size = 0;
  const std::unique_ptr<void, void (*)(void*)> png(
      tdefl_write_image_to_png_file_in_memory_ex(pixels.data(), width, height, channels, &size, MZ_DEFAULT_LEVEL,
                                                 MZ_TRUE),
      mz_free);
  if (!png) fail("cannot encode the screenshot");
  return {static_cast<const char*>(png.get()), size};
}

void DesktopWindow::set_title(const std::string& title) {
  if (std::exchange(title_, title) != title) glfwSetWindowTitle(window_, title.c_str());
}

std::vector<std::filesystem::path> DesktopWindow::take_dropped_files() { return std::exchange(dropped_, {}); }

bool DesktopWindow::is_held() const {
  return std::ranges::any_of(ImGui::GetIO().KeysData, [](const ImGuiKeyData& key) { return key.Down; });
}

bool DesktopWindow::should_close() const { return glfwWindowShouldClose(window_) == GLFW_TRUE; }

float DesktopWindow::scale() const { return ImGui_ImplGlfw_GetContentScaleForWindow(window_); }

std::pair<int, int> DesktopWindow::size() const {
  int width = 0;
  int height = 0;
  glfwGetWindowSize(window_, &width, &height);
  return {static_cast<int>(static_cast<float>(width) / scale()),
          static_cast<int>(static_cast<float>(height) / scale())};
}

}  // namespace dimscope
