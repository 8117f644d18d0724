#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "model/base/platform.hpp"
#include "model/formats/npy.hpp"
#include "model/formats/pte.hpp"
#include "tests/cpp/window/driver.hpp"
#include "views/state/commands.hpp"

namespace dimscope {
namespace {

using Names = std::vector<std::string>;

constexpr std::string_view clone_node = "dim_order_ops__clone_dim_order_default";

std::string contents(const std::filesystem::path& path) { return std::string(map_file(path).text()); }

/// The trace of the clone fault, opened.
struct CloneFault : App {
  CloneFault() { open(traced("conv_clone.et1.1.0")); }
};

TEST_CASE("commands have distinct ids and shortcuts") {
  std::set<std::string> ids;
  std::set<std::string> shortcuts;
  for (const Command& entry : all_commands()) {
    CAPTURE(entry.id);
    CHECK(ids.insert(entry.id).second);
    CHECK((entry.shortcut.empty() || shortcuts.insert(entry.shortcut).second));
  }
}

TEST_CASE_FIXTURE(CloneFault, "a trace opens on its first fault") {
  CHECK(step_id() == "MemoryFormatOpsPass");
  CHECK(selected() == clone_node);
  REQUIRE(state().current_finding() != nullptr);
  CHECK(state().current_finding()->kind == FindingKind::kernel_refuses);
  const NodeChange* change = state().scene->change_of(state().selected().node->id);
  REQUIRE(change != nullptr);
  REQUIRE(change->field("val.dim_order") != nullptr);
  CHECK(change->field("val.dim_order")->before.numbers == Dims{0, 2, 3, 1});
  CHECK(change->field("val.dim_order")->after.numbers == Dims{0, 1, 2, 3});
}

TEST_CASE("--pass and --select say where a file opens") {
  App app;
  app.apply(action::Open{{.path = traced("conv_clone.et1.1.0"), .pass = "SpecPropPass", .node = "clone"}});
  CHECK(app.step_id() == "SpecPropPass");
  CHECK(app.selected() == clone_node);
  app.apply(action::Open{{.path = traced("conv_clone.et1.1.0"), .pass = "NoSuchPass"}});
  CHECK(app.error().ends_with("there is no pass NoSuchPass"));
}

TEST_CASE_FIXTURE(CloneFault, "the selection follows its node from the export to the instruction") {
  while (can("pass.previous")) run("pass.previous");
  CHECK(selected() == "clone");
  CHECK(state().selected().node->val.tensor()->dim_order == Dims{0, 2, 3, 1});
  while (can("pass.next")) {
    run("pass.next");
    CHECK(selected().contains("clone"));
    CHECK((step_id().ends_with("program") || state().subject->step(state().step_id)->changed));
  }
  CHECK(step_id() == "program");
  CHECK(state().selected_instruction() == 1);
}

TEST_CASE_FIXTURE(CloneFault, "stepping by touch stops only where the node changed") {
  run("touch.previous");
  CHECK(step_id() == "OpReplacePass");
  run("touch.previous");
  CHECK(step_id() == "export");
  run("touch.next");
  CHECK(step_id() == "OpReplacePass");
}

TEST_CASE_FIXTURE(CloneFault, "idle passes are listed on request") {
  const std::size_t busy = state().passes.size();
  run("pass.idle");
  CHECK(state().passes.size() == state().subject->step_ids.size());
  CHECK(busy < state().passes.size());
}

TEST_CASE_FIXTURE(CloneFault, "a run stops at the refusal, goes past it and steps back") {
  run("run.run");
  CHECK(state().run->summary == "Refused at instruction 2");
  CHECK(step_id() == "program");
  CHECK(selected() == "aten_add_tensor");
  CHECK(state().scene->mark_of(state().selected().node->id)->label == "refused");
  CHECK(state().current_finding()->pass == "MemoryFormatOpsPass");
  run("run.go_on");
  CHECK(state().run->state == Run::State::finished);
  run("run.back");
  CHECK(state().run->state == Run::State::refused);
  run("run.back");
  CHECK(state().run->summary == "Paused before instruction 2");
  run("run.end");
  CHECK(state().run == nullptr);
  CHECK_FALSE(state().diagnosed_by_run);
}

TEST_CASE_FIXTURE(CloneFault, "steps, breakpoints and run-to pause where they should") {
  run("run.step");
  CHECK(state().run->position == 1);
  CHECK(state().run->records[0].status == InstructionStatus::ok);
  for (const char* breakpoint : {"break.instruction", "break.operator"}) {
    run(breakpoint);
    run("run.end");
    run("run.run");
    CHECK(state().run->summary == "Paused before instruction 1: breakpoint");
    run("break.clear");
  }
  select("aten_convolution_default");
  run("run.to");
  CHECK(state().run->summary == "Paused before instruction 0");
}

TEST_CASE("a run can stop at the first mismatch, whose tensor shows all three sides") {
  App app;
  app.open(recorded("flip_channels_last.et1.6.0"));
  app.run("break.mismatch");
  app.run("run.run");
  CHECK(app.state().run->summary.ends_with("the first mismatch"));
  CHECK(app.selected().starts_with("flip"));
  app.run("view.tensor");
  REQUIRE(app.state().tensor->panes.size() == 3);
  CHECK(app.state().tensor->differs);

  const ScratchFolder folder;
  app.apply(action::UseFile{FileUse::tensor, folder / "flip.npy"});
  CHECK(read_npy(map_file(folder / "flip.npy")).sizes == app.state().tensor->panes[0].array.sizes);
}

TEST_CASE("a run takes inputs from a file, and can stop at the first NaN") {
  const ScratchFolder folder;
  write_chain(folder / "chain.pte", 3);
  const std::vector<float> values(16, std::numeric_limits<float>::quiet_NaN());
  const Array input =
      make_array(DType::float32, {1, 4, 2, 2}, {0, 1, 2, 3}, Bytes::copy_of(std::as_bytes(std::span(values))));
  write_file_atomically(folder / "in.npy", write_npy(input));
  App app;
  app.open(folder / "chain.pte");
  app.run("break.nan");
  app.run("run.run");
  CHECK(app.state().run->summary == "Finished: both runs agree");
  app.apply(action::UseFile{FileUse::inputs, folder / "in.npy"});
  app.run("run.run");
  CHECK(app.state().run->summary == "Stopped after instruction 0: the first NaN");

  app.apply(action::UseFile{FileUse::inputs, folder / "chain.pte"});
  app.run("run.run");
  CHECK(app.error().contains("chain.pte"));
  CHECK_FALSE(app.state().running);
}

TEST_CASE("inputs in another order than the program's are a fault") {
  App app;
  app.open(recorded("control_channels_last_conv_relu.et1.6.0"));
  app.run("inputs.ramp");
  app.run("run.run");
  CHECK(app.state().diagnosis->verdict == Verdict::ok);
  app.run("inputs.contiguous");
  app.run("run.run");
  REQUIRE(app.state().current_finding() != nullptr);
  CHECK(app.state().current_finding()->kind == FindingKind::input_layout);
}

TEST_CASE("the findings follow the rule and the release") {
  App app;
  app.open(recorded("mixed_maximum_one_pixel.et1.6.0"));
  CHECK(app.state().diagnosis->verdict == Verdict::error);
  app.run("rule.size1");
  CHECK(app.state().diagnosis->verdict == Verdict::ok);
  app.open(recorded("cat_channels_last.et1.1.0"));
  CHECK(app.state().diagnosis->verdict == Verdict::error);
  app.run("release.1.1.0");
  CHECK(app.state().diagnosis->verdict == Verdict::wrong);
}

TEST_CASE_FIXTURE(CloneFault, "search takes names, operators, sizes, orders, patterns and log lines") {
  const std::string clone(clone_node);
  const struct {
    std::string query;
    Names found;
  } cases[] = {{"CLONE", {clone}},
               {"aten::add", {"aten_add_tensor"}},
               {"[1, 16, 8, 8] 0231", {"aten_convolution_default"}},
               {"1x16x8x8 channels-last", {"aten_convolution_default"}},
               {"(0,1,2,3) clone float32", {clone}},
               {"/^aten_(add|sub)_/", {"aten_add_tensor"}},
               {"KernelCall failed at instruction 0:2 in operator aten::add.out: 0x12", {"aten_add_tensor"}},
               {"nothing", {}}};
  for (const auto& each : cases) {
    CAPTURE(each.query);
    search(each.query);
    CHECK(listed_nodes() == each.found);
    CHECK(state().scene->rows->problem.empty());
  }
  for (const char* query : {"/(/", "instruction 0:99"}) {
    search(query);
    CHECK_FALSE(state().scene->rows->problem.empty());
  }
  search("aten_");
  run("match.next");
  CHECK(selected() == "aten_convolution_default");
  run("match.previous");
  CHECK(selected() == "aten_add_tensor");
}

TEST_CASE_FIXTURE(CloneFault, "any two stages or files can be compared") {
  run("compare.pin");
  CHECK(state().scene->diff->empty());
  go_to("SpecPropPass");
  CHECK(state().scene->before.title == "after MemoryFormatOpsPass");
  CHECK_FALSE(state().scene->diff->empty());
  run("compare.clear");
  CHECK(state().scene->before.title == "before SpecPropPass");

  apply(action::UseFile{FileUse::compare, traced("conv_clone.et1.6.0")});
  const auto order_before = [&] {
    return state().scene->change_of(state().selected().node->id)->field("val.dim_order")->before.numbers;
  };
  REQUIRE(state().scene->change_of(state().selected().node->id) != nullptr);
  CHECK(state().target.release == Release{1, 6, 0});
  CHECK(order_before() == Dims{0, 1, 2, 3});
  run("view.changes");
  CHECK(state().diff_overview->before.verdict == Verdict::error);
  run("compare.swap");
  CHECK(state().target.release == Release{1, 1, 0});
  CHECK(order_before() == Dims{0, 2, 3, 1});
}

TEST_CASE("two programs that differ only in a weight's bytes do differ") {
  const ScratchFolder folder;
  Program program = read_pte(map_file(recorded("conv_only.et1.6.0")));
  for (Value& value : program.methods.front().values) {
    auto* tensor = std::get_if<TensorValue>(&value);
    if (tensor != nullptr && tensor->data && tensor->sizes.size() == 4) {
      tensor->data = Bytes(std::vector<std::byte>(tensor->data->size()));
    }
  }
  write_file_atomically(folder / "zeroed.pte", write_pte(program));
  App app;
  app.apply(action::Open{{.path = folder / "zeroed.pte", .baseline = recorded("conv_only.et1.6.0")}});
  REQUIRE(app.state().scene->diff->changes.size() == 1);
  CHECK(app.state().scene->diff->changes.front().field("data") != nullptr);
}

TEST_CASE_FIXTURE(CloneFault, "a variant stands beside the original") {
  apply(action::TryVariants{{{"MemoryFormatOpsPass", "preserve"}}});
  CHECK(error() == "");
  CHECK(step_id() == "MemoryFormatOpsPass");
  CHECK(state().main_tab == MainTab::compare);
  CHECK_FALSE(state().diagnosis->error_code);
  CHECK(state().selected().node->val.tensor()->dim_order == Dims{0, 2, 3, 1});
  run("compare.clear");
  CHECK(state().diagnosis->verdict == Verdict::error);
}

TEST_CASE_FIXTURE(CloneFault, "a fixed program opens beside the original, and a reduced one on its fault") {
  const ScratchFolder folder;
  apply(action::UseFile{FileUse::fix, folder / "fixed.pte"});
  CHECK(state().subject->title == "fixed.pte");
  CHECK(state().diagnosis->verdict == Verdict::ok);
  CHECK_FALSE(state().scene->diff->empty());
  run("compare.swap");
  apply(action::UseFile{FileUse::reduce, folder / "reduced.pte"});
  CHECK(state().subject->method->instructions.size() == 1);
  CHECK(state().diagnosis->error_code == 18);
}

TEST_CASE("what cannot be fixed is refused with a reason") {
  const ScratchFolder folder;
  App app;
  app.open(recorded("sort_has_no_kernel.et1.6.0"));
  app.apply(action::UseFile{FileUse::fix, folder / "fixed.pte"});
  CHECK(app.error().starts_with("Wrote nothing: "));
  CHECK_FALSE(exists(folder / "fixed.pte"));
}

TEST_CASE("focus and folding narrow the drawing") {
  App app;
  app.open(traced("cadence_w8a32.et1.1.0"));
  CHECK(app.state().scene->marks.size() == 2);  // Both permutes.
  const auto cards = [&] { return app.state().scene->diagram->cards.size(); };
  const std::size_t whole = cards();
  app.run("focus.finding");
  CHECK(cards() < whole);
  app.run("focus.clear");
  CHECK(cards() == whole);

  app.open(traced("vulkan_convnet.et1.6.0"));
  app.go_to("export");
  app.select("conv2d");
  app.run("fold.module");
  const auto is_module = [](const Card& card) { return !card.module.empty(); };
  CHECK(app.state().diagram.folded.size() == 1);
  app.run("fold.less");
  CHECK(std::ranges::none_of(app.state().scene->diagram->cards, is_module));

  const ScratchFolder folder;
  write_chain(folder / "chain.pte", 20);
  app.open(folder / "chain.pte");
  app.select("relu_10");
  app.run("focus.node");
  CHECK(cards() == 5);
  app.run("focus.clear");
  CHECK(cards() == 22);
}

TEST_CASE_FIXTURE(CloneFault, "nodes and findings are copied as text") {
  run("node.copy");
  CHECK(clipboard.contains("dim_order_ops::_clone_dim_order"));
  CHECK(clipboard.contains("conv_clone.py:14"));
  run("finding.copy");
  CHECK(clipboard.contains("MemoryFormatOpsPass"));
}

TEST_CASE_FIXTURE(CloneFault, "reports and drawings are exported") {
  const ScratchFolder folder;
  const struct {
    FileUse use;
    std::string name;
    std::string holds;
  } cases[] = {{FileUse::report, "r.json", "kernel-refuses"},
               {FileUse::report, "r.html", "MemoryFormatOpsPass"},
               {FileUse::report, "r.md", "MemoryFormatOpsPass"},
               {FileUse::diff, "d.json", "val.dim_order"},
               {FileUse::diff, "d.html", "(0,2,3,1)"},
               {FileUse::diff, "d.md", "(0,2,3,1)"},
               {FileUse::svg, "g.svg", "<svg"}};
  for (const auto& each : cases) {
    CAPTURE(each.name);
    apply(action::UseFile{each.use, folder / each.name});
    REQUIRE(error() == "");
    CHECK(contents(folder / each.name).contains(each.holds));
  }
  apply(action::UseFile{FileUse::report, folder / "absent/r.html"});
  CHECK(error().contains("absent/r.html"));
}

}  // namespace
}  // namespace dimscope
