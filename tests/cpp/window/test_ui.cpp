#include <doctest/doctest.h>

#include <algorithm>

#include "model/base/platform.hpp"
#include "tests/cpp/window/driver.hpp"
#include "views/state/commands.hpp"

namespace dimscope {
namespace {

const std::string clone_node = "dim_order_ops__clone_dim_order_default";

struct CloneFaultUi : Ui {
  CloneFaultUi() { open(traced("conv_clone.et1.1.0")); }
};

/// Draws every tab, and returns the most vertices that any took.
int draw_every_view(Ui& ui) {
  int most = 0;
  for (const char* tab :
       {"view.graph", "view.compare", "view.nodes", "view.layouts", "view.program", "view.memory", "view.accuracy",
        "view.overview", "view.findings", "view.changes", "view.tensor", "view.source", "view.log"}) {
    ui.run(tab);
    ui.settle();
    most = std::max(most, ui.vertices());
  }
  return most;
}

/// Clicks through the menus to the command.
void choose(Ui& ui, const Command& entry) {
  ui.click("menu." + entry.menu.substr(0, entry.menu.find('/')));
  if (entry.menu.contains('/')) ui.click("menu." + entry.menu);
  ui.click("item." + entry.id);
}

/// Brings about a state in which the command applies.
void prepare_for(Ui& ui, const std::string& id) {
  if (id == "run.back" || id == "run.end" || id == "run.go_on" || id == "overlay.error" || id == "overlay.time") {
    ui.run("run.run");
  }
  if (id.starts_with("place.")) ui.select("x");
  if (id == "place.forward") ui.run("place.back");
  if (id.starts_with("accuracy.")) {
    ui.open(traced("outlier_weight.et1.6.0"));
    ui.run("view.accuracy");
    ui.run("accuracy.suggest");
  }
  if (id == "break.clear") ui.run("break.nan");
  if (id == "focus.clear") ui.run("focus.node");
  if (id == "fold.less") ui.run("fold.more");
  if (id == "fold.module") ui.select("convolution");
  if (id == "view.reset") ui.run("view.smaller");
  if (id == "compare.swap" || id == "compare.clear") {
    ui.apply(action::UseFile{FileUse::compare, traced("conv_clone.et1.6.0")});
  }
  if (id == "export.tensor" || id.starts_with("tensor.")) {
    ui.open(recorded("flip_channels_last.et1.6.0"));
    ui.run("run.run");
    ui.run("view.tensor");
  }
}

TEST_CASE("every command can be chosen from its menu, and every choice is then ticked") {
  Ui ui;
  for (const Command& entry : all_commands()) {
    // Nothing is left to cancel once a test has waited; test_work.cpp cancels a load and pauses a run.
    if (entry.id == "run.cancel") continue;
    CAPTURE(entry.id);
    ui.open(traced("conv_clone.et1.1.0"));
    prepare_for(ui, entry.id);
    REQUIRE(ui.can(entry.id));
    const bool was_ticked = entry.checked && entry.checked(ui.state());
    choose(ui, entry);
    CHECK_FALSE(ui.shows("item." + entry.id));
    if (entry.label.ends_with("…") && entry.id != "help.palette") CHECK(ui.shows("browser.accept"));
    if (entry.checked && !was_ticked && entry.id != "inputs.file") CHECK(entry.checked(ui.state()));
    if (entry.id != "node.source") CHECK(ui.error() == "");
    ui.press("Escape");
  }
  CHECK(ui.state().quit);
}

TEST_CASE_FIXTURE(CloneFaultUi, "keys step through the passes and the run") {
  press("P");
  CHECK(step_id() != "MemoryFormatOpsPass");
  press("Shift+P");
  CHECK(step_id() == "MemoryFormatOpsPass");
  press("F10");
  CHECK(state().run->position == 1);
  press("F8");
  CHECK(state().finding);
  press("Ctrl+W");
  CHECK(shows("button.file.open"));
}

TEST_CASE_FIXTURE(CloneFaultUi, "a chord counts even if its modifier is released within the frame") {
  ImGuiIO& io = ImGui::GetIO();
  io.AddKeyEvent(ImGuiMod_Ctrl, true);
  frame();
  io.AddKeyEvent(ImGuiKey_T, true);
  io.AddKeyEvent(ImGuiMod_Ctrl, false);
  io.AddKeyEvent(ImGuiKey_T, false);
  settle();
  CHECK_FALSE(state().settings.dark);
  CHECK(step_id() == "MemoryFormatOpsPass");
}

TEST_CASE_FIXTURE(CloneFaultUi, "a search field keeps the letters typed into it") {
  press("Ctrl+F");
  press("P");
  CHECK(step_id() == "MemoryFormatOpsPass");
  type("add");
  press("Enter");
  CHECK(selected() == "aten_add_tensor");
  press("Ctrl+Shift+F");
  type("specprop");
  click("pass.SpecPropPass");
  CHECK(step_id() == "SpecPropPass");
  CHECK_FALSE(shows("pass.MemoryFormatOpsPass"));
}

TEST_CASE_FIXTURE(CloneFaultUi, "the node table sorts by a column, and can keep to what changed") {
  click("tab.view.nodes");
  const auto in_graph_order = listed_nodes();
  click("column.Node");
  CHECK(std::ranges::is_sorted(listed_nodes()));
  click("column.Node");
  CHECK(listed_nodes().front() == "x");
  click("column.Node");
  CHECK(listed_nodes() == in_graph_order);
  click("combo.View/Nodes to list");
  click("item.nodes.changed");
  CHECK(listed_nodes() == std::vector<std::string>{clone_node, "aten_add_tensor"});
}

TEST_CASE_FIXTURE(CloneFaultUi, "the changes sort by a column") {
  const auto is_clone_first = [&] {
    return position("change." + clone_node + ".val.dim_order").y < position("change.aten_add_tensor.val.dim_order").y;
  };
  click("tab.view.changes");
  CHECK(is_clone_first());
  click("column.Node");
  CHECK_FALSE(is_clone_first());
  click("column.Node");
  CHECK(is_clone_first());
}

TEST_CASE_FIXTURE(CloneFaultUi, "the instructions sort by status, faults first") {
  click("tab.view.program");
  click("column.Status");
  CHECK(position("fault.2").y < position("instruction.0").y);
  click("instruction.1");
  CHECK(state().selected_instruction() == 1);
}

TEST_CASE_FIXTURE(CloneFaultUi, "the overview's weights lead to their nodes") {
  const auto is_weight_first = [&] { return position("row.conv.weight").y < position("row.conv.bias").y; };
  press("F11");
  click("tab.view.overview");
  CHECK(is_weight_first());
  click("row.conv.bias");
  CHECK(selected() == "p_conv_bias");
}

TEST_CASE("the file browser sorts by size, largest first") {
  const ScratchFolder folder;
  write_chain(folder / "a.pte", 3);
  write_chain(folder / "b.pte", 30);
  Ui ui;
  ui.click("button.file.open");
  ui.type(folder.path());
  ui.press("Enter");
  CHECK(ui.position("browser.a.pte").y < ui.position("browser.b.pte").y);
  ui.click("column.Size");
  CHECK(ui.position("browser.b.pte").y < ui.position("browser.a.pte").y);
  ui.double_click("browser.b.pte");
  CHECK(ui.state().subject->title == "b.pte");
}

TEST_CASE_FIXTURE(CloneFaultUi, "the palette finds commands and passes") {
  press("Ctrl+P");
  type("rule size-1");
  press("Enter");
  CHECK(state().target.rule == LayoutRule::size1);
  press("Ctrl+P");
  type("ToOutVar");
  press("Enter");
  CHECK(step_id() == "ToOutVarPass");
  press("F1");
  click("help.close");
  CHECK_FALSE(shows("help.close"));
}

TEST_CASE_FIXTURE(CloneFaultUi, "one selection is shared by the graph, the tables and the findings") {
  click("card.aten_add_tensor");
  CHECK(selected() == "aten_add_tensor");
  click("argument." + clone_node);
  CHECK(selected() == clone_node);
  click("tab.view.nodes");
  click("node.x");
  CHECK(selected() == "x");
  click("finding.message");
  CHECK(state().selected_instruction() == 2);
  CHECK(step_id() == "program");
  click("finding.cause");
  CHECK(step_id() == "MemoryFormatOpsPass");
  CHECK(selected() == clone_node);
  click("tab.view.changes");
  click("change.aten_add_tensor.val.dim_order");
  CHECK(selected() == "aten_add_tensor");
}

TEST_CASE_FIXTURE(CloneFaultUi,
                  "the selected node stays put while passes are stepped, and the zoom keys move the rest") {
  const ImVec2 before = position("card." + clone_node);
  press("T");
  CHECK(position("card." + clone_node).y == doctest::Approx(before.y).epsilon(0.01));
  const auto distance = [&] { return position("card.aten_add_tensor").y - position("card." + clone_node).y; };
  press("0");
  const float fitted = distance();
  press("Minus");
  CHECK(distance() < fitted);
  press("Equal");
  CHECK(distance() == doctest::Approx(fitted));
}

TEST_CASE_FIXTURE(CloneFaultUi, "the program shows the refused instruction and its operands at fault") {
  click("tab.view.program");
  click("breakpoint.1");
  click("button.run.run");
  CHECK(state().run->summary == "Paused before instruction 1: breakpoint");
  click("button.run.run");
  CHECK(position("fault.2").y > position("instruction.0").y);
  click("column.Operator");
  CHECK(position("fault.2").y < position("instruction.0").y);
  for (const Operand& operand : state().current_finding()->operands) {
    if (operand.at_fault) CHECK(shows("at_fault." + std::to_string(*operand.value)));
  }
}

TEST_CASE_FIXTURE(CloneFaultUi, "a pass's menu replays a variant") {
  click("pass.MemoryFormatOpsPass", ImGuiMouseButton_Right);
  click("variant.preserve");
  CHECK_FALSE(state().diagnosis->error_code);
  click("button.compare.clear");
  CHECK(state().diagnosis->verdict == Verdict::error);
}

TEST_CASE_FIXTURE(CloneFaultUi, "stages fold, and panels are resized by dragging") {
  click("fold.to_edge");
  CHECK_FALSE(shows("pass.MemoryFormatOpsPass"));
  click("finding.cause");
  CHECK(shows("pass.MemoryFormatOpsPass"));
  drag("splitter.left", {64, 0});
  CHECK(state().settings.left_share == doctest::Approx(Settings{}.left_share + 0.05));
}

TEST_CASE("the file browser opens a file, and asks before it replaces one") {
  const ScratchFolder folder;
  write_chain(folder / "chain.pte", 3);
  write_file_atomically(folder / "chain.report.html", "mine");
  Ui ui;
  ui.click("button.file.open");
  ui.type(folder.path());
  ui.press("Enter");
  ui.double_click("browser.chain.pte");
  REQUIRE(ui.state().subject != nullptr);
  ui.run("view.findings");
  ui.click("button.export.screen");
  ui.click("browser.accept");
  CHECK(map_file(folder / "chain.report.html").text() == "mine");
  ui.click("browser.accept");
  CHECK(map_file(folder / "chain.report.html").text().contains("<html"));
}

TEST_CASE("every example opens with one click") {
  Ui ui({1920, 1400});
  REQUIRE_FALSE(ui.state().examples.empty());
  for (const BundledExample& example : std::vector(ui.state().examples)) {
    CAPTURE(example.title);
    ui.click("example." + example.title);
    CHECK(ui.error() == "");
    REQUIRE(ui.state().scene != nullptr);
    ui.run("file.close");
  }
}

TEST_CASE("a lone delegate is open, and a double click closes it") {
  Ui ui;
  ui.open(recorded("xnnpack_convnet.et1.6.0"));
  const NodeId call = ui.state().subject->node_of_instruction(0)->id;
  CHECK(ui.state().scene->diagram->opened_cards.size() == 1);
  ui.double_click("card." + ui.state().scene->graph->find(call)->name);
  CHECK(ui.state().scene->diagram->opened_cards.empty());
}

TEST_CASE("a file of graphs is compiled again for another release") {
  Ui ui;
  ui.open(recorded("conv_clone_add.et1.1.0", "model.pt2"));
  ui.run("release.1.6.0");
  CHECK(ui.state().diagnosis->verdict == Verdict::ok);
  ui.run("release.1.1.0");
  CHECK(ui.state().subject->document->trace->release == Release{1, 1, 0});
  CHECK(ui.state().diagnosis->error_code == 18);
  draw_every_view(ui);
}

TEST_CASE("a method can be chosen") {
  Ui ui;
  ui.open(recorded("two_methods.et1.6.0"));
  const std::string other = ui.state().subject->method_names.front();
  REQUIRE(other != ui.state().subject->method_name);
  ui.click("button.methods");
  ui.click("method." + other);
  CHECK(ui.state().subject->method_name == other);
}

TEST_CASE("every view draws an empty program, and says what to do") {
  const ScratchFolder folder;
  write_chain(folder / "empty.pte", 0);
  Ui ui;
  ui.open(folder / "empty.pte");
  draw_every_view(ui);
  for (const auto& [tab, title] : {std::pair{"view.program", "This method has no instructions"},
                                   {"view.findings", "No findings"},
                                   {"view.compare", "Nothing comes before this"},
                                   {"view.tensor", "No tensor is selected"}}) {
    ui.run(tab);
    CHECK(ui.shows(std::string("empty.") + title));
  }
}

TEST_CASE("every view draws every stage of a broken compile, in the smallest window too") {
  for (const char* name : {"cadence_w8a32.et1.1.0", "xnnpack_crash.et1.1.0"}) {
    Ui ui({640, 400});
    ui.open(traced(name));
    CHECK(ui.state().diagnosis->has_error());
    while (ui.can("pass.previous")) ui.run("pass.previous");
    for (draw_every_view(ui); ui.can("pass.next"); draw_every_view(ui)) ui.run("pass.next");
    ui.run("run.run");
    draw_every_view(ui);
    CHECK(ui.error() == "");
  }
}

TEST_CASE("on 50,000 nodes every view draws only what is on screen") {
  const ScratchFolder folder;
  write_chain(folder / "long.pte", 50'000);
  write_chain(folder / "longer.pte", 50'100);
  Ui ui;
  ui.open(folder / "long.pte");
  ui.apply(action::UseFile{FileUse::compare, folder / "longer.pte"});
  ui.select("relu_25000");
  CHECK(draw_every_view(ui) < 40'000);
  ui.run("view.graph");
  ui.run("graph.fit");
  ui.settle();
  CHECK(ui.vertices() < 40'000);
  ui.run("view.program");
  CHECK(ui.shows("instruction.25000"));
  ui.run("view.memory");
  ui.wheel("memory.plot", 40);
  ui.run("view.overview");
  CHECK(ui.shows("row.aten::relu.out"));
}

TEST_CASE("every program of the corpus opens and draws") {
  Ui ui;
  std::size_t opened = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(fixture("models"))) {
    if (entry.path().extension() != ".pte" && entry.path().filename() != "model.json") continue;
    CAPTURE(entry.path());
    ui.open(entry.path());
    REQUIRE(ui.error() == "");
    REQUIRE(ui.state().diagnosis != nullptr);
    if (!ui.state().selection) ui.run("match.previous");
    for (const char* tab :
         {"view.graph", "view.nodes", "view.layouts", "view.program", "view.memory", "view.overview"}) {
      ui.run(tab);
      ui.frame();
    }
    ++opened;
  }
  CHECK(opened > 150);
}

}  // namespace
}  // namespace dimscope
