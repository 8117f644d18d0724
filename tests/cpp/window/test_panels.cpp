#include <doctest/doctest.h>

#include <algorithm>

#include "tests/cpp/window/driver.hpp"

namespace dimscope {
namespace {

const std::string clone_node = "dim_order_ops__clone_dim_order_default";

struct CloneUi : Ui {
  CloneUi() : Ui({1600, 1000}) { open(traced("conv_clone.et1.1.0")); }
};

TEST_CASE_FIXTURE(CloneUi, "the tensor follows the pass, and needs no run") {
  run("view.tensor");
  REQUIRE(state().tensor->panes.size() == 3);
  CHECK(state().tensor->caption == "across MemoryFormatOpsPass");
  CHECK_FALSE(state().tensor->differs);
  click("tensor.rows");
  click("dim.2");
  CHECK(state().tensor_look.plane == Dims{2, 3});

  go_to("program");
  CHECK(state().tensor->caption == "from instruction 1");
  run("run.step");
  CHECK(state().selected_instruction() == 1);
  CHECK(state().tensor->name == "aten_convolution_default");
  CHECK_FALSE(state().tensor->panes.empty());
}

TEST_CASE("a convolution inside a delegate is found, and shows its own codes") {
  Ui ui;
  ui.open(recorded("xnnpack_convnet_int8.et1.6.0"));
  ui.press("Ctrl+F");
  ui.type("conv");
  ui.press("Enter");
  CHECK(ui.state().main_tab == MainTab::graph);
  REQUIRE(ui.state().inside_delegate);
  ui.run("view.tensor");
  const TensorView& view = *ui.state().tensor;
  REQUIRE(view.panes.size() == 1);
  CHECK(view.panes[0].array.dtype == DType::int8);
  CHECK(view.panes[0].array.sizes == ui.state().inside_delegate.node->spec.tensor()->sizes);
  CHECK(view.panes[0].statistics.deviation > 1);
  CHECK(view.caption.contains("zero point"));
}

TEST_CASE_FIXTURE(CloneUi, "the layouts show where channels-last is lost, and a click goes there") {
  go_to("program");
  select("x");
  click("tab.view.layouts");
  CHECK_FALSE(shows("layout.p_conv_bias"));
  click("cell." + clone_node + ".MemoryFormatOpsPass");
  CHECK(step_id() == "MemoryFormatOpsPass");
  CHECK(selected() == clone_node);
  press("LeftArrow");
  CHECK(step_id() == "OpReplacePass");
  click("button.layouts.all");
  CHECK(shows("layout.p_conv_bias"));
}

TEST_CASE_FIXTURE(CloneUi, "the node table keeps to layouts or values that changed, and hides allocations") {
  run("nodes.layout_changed");
  CHECK(listed_nodes() == std::vector<std::string>{clone_node, "aten_add_tensor"});
  run("nodes.values_changed");
  CHECK(listed_nodes().empty());
  CHECK(state().scene->rows->problem == "");
  run("nodes.all");
  go_to("MemoryPlanningPass");
  CHECK_FALSE(std::ranges::contains(listed_nodes(), "alloc"));
  run("nodes.allocs");
  CHECK(std::ranges::contains(listed_nodes(), "alloc"));
}

TEST_CASE("a healthy trace opens where it has vals and specs, and bookkeeping is not counted") {
  App app;
  app.open(traced("conv_clone.et1.6.0"));
  const Node& node = *app.state().scene->graph->find("aten_add_tensor");
  CHECK((node.val.present && node.spec.present));
  CHECK(app.state().counts[*app.state().subject->step_labelled("DebugHandleGeneratorPass")].changed == 0);
  CHECK(app.state().subject->program.graph->find("p_conv_weight") != nullptr);
}

TEST_CASE_FIXTURE(CloneUi, "arrows move along edges and through tables, and selections have a history") {
  press("DownArrow");
  CHECK(selected() == "aten_add_tensor");
  press("Alt+LeftArrow");
  CHECK(selected() == clone_node);
  press("Alt+RightArrow");
  CHECK(selected() == "aten_add_tensor");
  press("Ctrl+3");
  press("UpArrow");
  CHECK(selected() == clone_node);
  click("user.aten_add_tensor");
  CHECK(selected() == "aten_add_tensor");
}

TEST_CASE_FIXTURE(CloneUi, "a menu opens, moves and closes by keys") {
  press("Alt+V");
  CHECK(shows("item.view.nodes"));
  press("Escape");
  CHECK_FALSE(shows("item.view.nodes"));
  CHECK(selected() == clone_node);
  press("Alt+V");
  press("DownArrow");
  press("Enter");
  CHECK(state().main_tab == MainTab::compare);
}

TEST_CASE_FIXTURE(CloneUi, "panels hide, fill the window and give way when empty") {
  press("Ctrl+B");
  CHECK_FALSE(shows("pass.MemoryFormatOpsPass"));
  press("Ctrl+Shift+J");
  CHECK_FALSE(shows("tab.view.graph"));
  press("Escape");
  CHECK(shows("splitter.right"));
  press("Escape");
  CHECK_FALSE(shows("splitter.right"));
  drag("splitter.findings", {50, 0});
  CHECK(state().settings.dividers.contains("findings"));
}

TEST_CASE("a bundled example shows its source") {
  Ui ui;
  ui.open(ui.state().examples.front().request.path);
  ui.run("view.source");
  REQUIRE(ui.state().sources.size() == 2);
  CHECK(ui.state().sources[0].lines.size() > 10);
  CHECK(ui.shows("cited.        return y.clone() + y"));
  CHECK(ui.state().sources[1].source.file.ends_with("memory_format_ops_pass.py"));
}

TEST_CASE("the file browser filters, completes and follows the arrows") {
  const ScratchFolder folder;
  for (const char* name : {"alpha.pte", "beta_one.pte", "beta_two.pte"}) write_chain(folder / name, 3);
  Ui ui;
  ui.click("button.file.open");
  ui.type((folder / "b").string());
  CHECK_FALSE(ui.shows("browser.alpha.pte"));
  ui.press("Tab");
  ui.type("t");
  CHECK_FALSE(ui.shows("browser.beta_one.pte"));
  ui.press("Backspace");
  ui.press("DownArrow");
  ui.press("Enter");
  REQUIRE(ui.state().subject != nullptr);
  CHECK(ui.state().subject->title == "beta_one.pte");
}

TEST_CASE("ticking a layer gives the output's new SQNR, and selection is shared") {
  Ui ui({1600, 1000});
  ui.open(traced("outlier_weight.et1.6.0"));
  ui.click("tab.view.accuracy");
  CHECK(ui.shows("status.accuracy"));
  ui.click("layer.third");
  CHECK(ui.state().subject->follow(*ui.state().selection, ui.state().accuracy->accuracy->step).node->module == "third");
  CHECK(ui.shows("accuracy.histogram"));
  ui.click("float.third");
  CHECK(ui.state().float_trial->outputs[0].sqnr < broken_sqnr);
  ui.click("float.second");
  CHECK(ui.state().float_trial->outputs[0].sqnr > sound_sqnr);
  ui.click("button.accuracy.copy");
  CHECK(ui.clipboard.contains(R"({"second", "third"})"));
  ui.run("overlay.gain");
  CHECK_FALSE(ui.state().scene->overlay->empty());
}

}  // namespace

}  // namespace dimscope
