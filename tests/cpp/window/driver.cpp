#include "tests/cpp/window/driver.hpp"

#include <doctest/doctest.h>
#include <imgui_internal.h>

#include "app/window/shell/shortcuts.hpp"
#include "model/base/platform.hpp"
#include "model/base/text.hpp"
#include "model/formats/pte.hpp"
#include "views/state/commands.hpp"
#include "views/state/navigation.hpp"

namespace dimscope {

App::App(const std::filesystem::path& settings_file)
    : controller({.copy = [this](const std::string& text) { clipboard = text; },
                  .edit = [this](const std::filesystem::path& file,
                                 int line) { edited = fmt::format("{}:{}", file.filename().string(), line); },
                  .settings_file = settings_file,
                  .examples_folder = source_root() / "assets/examples"}) {}

void App::apply(Action action) {
  controller.apply(std::move(action));
  controller.drain();
}

void App::run(std::string_view command_id) {
  CAPTURE(command_id);
  REQUIRE(can(command_id));
  apply(command(command_id).action(state()));
}

void App::go_to(std::string_view pass) {
  const auto found = state().subject->step_labelled(pass);
  REQUIRE(found);
  apply(action::Edit([&](AppState& edit) { go_to_step(edit, *found); }));
}

void App::select(std::string_view node) {
  const auto found = node_named(*state().subject, state().step_id, node);
  REQUIRE(found);
  apply(action::Edit([&](AppState& edit) { show_node(edit, *found); }));
}

void App::search(const std::string& query) {
  apply(action::Edit([&](AppState& edit) { edit.query.search = query; }));
}

bool App::can(std::string_view command_id) const { return command(command_id).enabled(state()); }

std::string App::step_id() const { return state().scene ? state().subject->label(state().scene->step_id()) : ""; }

std::string App::selected() const { return state().selected() ? state().selected().node->name : ""; }

std::vector<std::string> App::listed_nodes() const {
  std::vector<std::string> names;
  for (const NodeRow& row : state().scene->rows->rows) names.push_back(row.node->name);
  return names;
}

std::string App::error() const { return state().banner && state().banner->is_error ? state().banner->text : ""; }

Ui::Ui(ImVec2 size) {
  ImGuiContext& context = *ImGui::CreateContext();
  context.ErrorCallback = [](ImGuiContext*, void*, const char* message) { FAIL_CHECK(std::string(message)); };
  ImGuiIO& io = ImGui::GetIO();
  io.ConfigErrorRecoveryEnableAssert = false;
  io.DisplaySize = size;
  io.DeltaTime = 1.0F / 60;
  io.BackendFlags |= ImGuiBackendFlags_RendererHasTextures | ImGuiBackendFlags_RendererHasVtxOffset;
  io.UserData = &landmarks_;
  shell_ = std::make_unique<Shell>(controller);
}

Ui::~Ui() {
  shell_.reset();
  ImGui::DestroyContext();
}

void Ui::frame() {
  landmarks_.centres.clear();
  shell_->frame();
  CHECK(ImGui::GetCurrentContext()->DebugDrawIdConflictsId == 0);
}

void Ui::settle() {
  for (int pass = 0; pass < 4; ++pass) {
    controller.drain();
    frame();
  }
}

void Ui::hover(const std::string& landmark) {
  const ImVec2 at = position(landmark);
  // Long enough that two clicks are not one double click, and that a tooltip shows.
  ImGui::GetIO().DeltaTime = 0.5F;
  ImGui::GetIO().AddMousePosEvent(at.x, at.y);
  settle();
  ImGui::GetIO().DeltaTime = 1.0F / 60;
}

void Ui::press_button(ImGuiMouseButton button) {
  for (const bool down : {true, false}) {
    ImGui::GetIO().AddMouseButtonEvent(button, down);
    frame();
  }
}

void Ui::click(const std::string& landmark, ImGuiMouseButton button) {
  hover(landmark);
  press_button(button);
  settle();
}

void Ui::double_click(const std::string& landmark) {
  hover(landmark);
  press_button(ImGuiMouseButton_Left);
  press_button(ImGuiMouseButton_Left);
  settle();
}

void Ui::drag(const std::string& landmark, ImVec2 by) {
  hover(landmark);
  ImGuiIO& io = ImGui::GetIO();
  io.AddMouseButtonEvent(ImGuiMouseButton_Left, true);
  frame();
  io.AddMousePosEvent(io.MousePos.x + by.x, io.MousePos.y + by.y);
  frame();
  io.AddMouseButtonEvent(ImGuiMouseButton_Left, false);
  settle();
}

void Ui::wheel(const std::string& landmark, float turns) {
  hover(landmark);
  ImGui::GetIO().AddMouseWheelEvent(0, turns);
  settle();
}

void Ui::press(std::string_view shortcut) {
  settle();
  const ImGuiKeyChord chord = parse_chord(shortcut);
  for (const bool down : {true, false}) {
    for (const ImGuiKey modifier : {ImGuiMod_Ctrl, ImGuiMod_Shift, ImGuiMod_Alt}) {
      ImGui::GetIO().AddKeyEvent(modifier, down && (chord & modifier) != 0);
    }
    ImGui::GetIO().AddKeyEvent(static_cast<ImGuiKey>(chord & ~ImGuiMod_Mask_), down);
    frame();
  }
  settle();
}

void Ui::type(const std::string& text) {
  settle();
  ImGui::GetIO().AddInputCharactersUTF8(text.c_str());
  settle();
}

bool Ui::shows(const std::string& landmark) {
  settle();
  return landmarks_.centres.contains(landmark);
}

ImVec2 Ui::position(const std::string& landmark) {
  CAPTURE(landmark);
  REQUIRE(shows(landmark));
  return landmarks_.centres.at(landmark);
}

int Ui::vertices() const { return ImGui::GetDrawData()->TotalVtxCount; }

namespace {

Method chain_of(std::size_t count) {
  constexpr std::uint64_t bytes = 64;
  Method method{.name = "forward", .operators = {"aten::relu.out"}, .arena_sizes = {0, 2 * bytes}};
  for (std::size_t index = 0; index <= count; ++index) {
    const auto value = static_cast<ValueIndex>(index);
    method.values.emplace_back(
        TensorValue{.sizes = {1, 4, 2, 2}, .dim_order = {0, 1, 2, 3}, .allocation = Allocation{1, index % 2 * bytes}});
    if (index > 0) method.instructions.emplace_back(KernelCall{0, {value - 1, value, value}});
  }
  method.inputs = {0};
  method.outputs = {static_cast<ValueIndex>(count)};
  return method;
}

}  // namespace

void write_chain(const std::filesystem::path& path, std::size_t count) {
  write_file_atomically(path, write_pte(Program{.methods = {chain_of(count)}}));
}

void write_endless_loop(const std::filesystem::path& path) {
  Method method = chain_of(1);
  const auto never = static_cast<ValueIndex>(method.values.size());
  method.values.emplace_back(false);
  // A loop is taken to be endless, and refused, once it has outlasted the longest dim of a tensor with elements.
  method.values.emplace_back(TensorValue{.sizes = {1 << 20}, .dim_order = {0}});
  method.instructions.emplace_back(JumpFalseCall{never, 0});
  write_file_atomically(path, write_pte(Program{.methods = {method}}));
}

}  // namespace dimscope
