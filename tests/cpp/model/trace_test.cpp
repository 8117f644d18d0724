#include "model/trace/trace.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "model/document.hpp"
#include "model/formats/json.hpp"
#include "model/formats/program_json.hpp"
#include "model/formats/pte.hpp"
#include "model/formats/trace_writer.hpp"
#include "model/program/program_graph.hpp"
#include "tests/support/paths.hpp"

namespace dimscope {
namespace {

DocumentPtr open_trace(std::string_view name) {
  return open_document(fixture("traces") / fmt::format("{}.trace.json", name));
}

const Node& node_after(const Trace& trace, std::string_view pass, NodeId id) {
  const Node* node = trace.steps[trace.step_named(pass)].after->find(id);
  REQUIRE(node != nullptr);
  return *node;
}

TEST_CASE("a record in a node's meta that was written whole is read field by field") {
  const DocumentPtr document = open_trace("whole_records.et1.6.0");
  const Trace& trace = *document->trace;
  std::size_t count = 0;
  for (const NodePtr& node : trace.steps[trace.step_named("FuseActivationPass")].after->nodes()) {
    if (!node->extras.contains("XNN_FUSED_ACTIVATION.output_min")) continue;
    CHECK(node->extras.at("XNN_FUSED_ACTIVATION.output_min") == "0");
    CHECK(node->extras.at("XNN_FUSED_ACTIVATION.output_max") == "+inf");
    ++count;
  }
  CHECK(count > 0);
}

/// A copy of the 1.1.0 clone's trace that a test may damage.
class TraceCopy {
 public:
  TraceCopy() {
    for (const std::string suffix : {"json", "data"}) {
      copy_file(fixture("traces/conv_clone.et1.1.0.trace." + suffix), folder_ / ("copy." + suffix));
    }
  }

  [[nodiscard]] std::filesystem::path json() const { return folder_ / "copy.json"; }
  [[nodiscard]] std::filesystem::path data() const { return folder_ / "copy.data"; }

  void edit(const std::function<void(Json&)>& change) const {
    Json parsed = parse_json(map_file(json()).text());
    change(parsed);
    write_file_atomically(json(), dump_json(parsed));
  }

 private:
  ScratchFolder folder_;
};

TEST_CASE("a captured node keeps its id from export to instruction") {
  const DocumentPtr document = open_trace("conv_clone.et1.1.0");
  const Trace& trace = *document->trace;
  CHECK(trace.release == Release{1, 1, 0});
  const Node* clone = trace.steps[0].after->find("clone");
  REQUIRE(clone != nullptr);
  CHECK(clone->source.location() == "conv_clone.py:14");
  CHECK(clone->val.tensor()->dim_order == DimOrder{0, 2, 3, 1});

  const Node& changed = node_after(trace, "MemoryFormatOpsPass", clone->id);
  CHECK(changed.target == "dim_order_ops::_clone_dim_order");
  CHECK(changed.val.tensor()->dim_order == DimOrder{0, 1, 2, 3});
  CHECK(changed.made_at.file == "executorch/exir/passes/memory_format_ops_pass.py");
  CHECK_FALSE(changed.spec.present);
  CHECK(node_after(trace, "SpecPropPass", clone->id).spec.tensor()->dim_order == DimOrder{0, 1, 2, 3});

  const EmittedMethod* method = trace.emitted(*document->program, "forward");
  REQUIRE(method != nullptr);
  CHECK(method->node_of_instruction[1] == clone->id);
}

TEST_CASE("each lane's history is an unbroken chain") {
  for (const char* name : {"conv_clone.et1.6.0", "cadence_w8a32.et1.1.0", "cadence_w8a32.et1.6.0",
                           "xnnpack_crash.et1.1.0", "xnnpack_crash.et1.6.0", "vulkan_convnet.et1.6.0"}) {
    CAPTURE(std::string(name));
    const DocumentPtr document = open_trace(name);
    const Trace& trace = *document->trace;
    CHECK(trace.notes.empty());
    for (const LaneId lane : trace.lane_ids()) {
      const std::vector<Link> links = trace.history(lane);
      REQUIRE_FALSE(links.empty());
      for (std::size_t i = 1; i < links.size(); ++i) CHECK(links[i].before == links[i - 1].after);
      for (const Link& link : links) {
        if (trace.steps[link.step].kind == StepKind::stage) CHECK(link.before == link.after);
      }
    }
  }
}

TEST_CASE("what a pass does after the calls inside it is its own") {
  const DocumentPtr document = open_trace("conv_clone.et1.1.0");
  const std::vector<Link> links = document->trace->history(LaneId(0));
  const auto first_with_specs =
      std::ranges::find_if(links, [](const Link& link) { return link.after->nodes()[0]->spec.present; });
  REQUIRE(first_with_specs != links.end());
  CHECK(document->trace->steps[first_with_specs->step].name == "SpecPropPass");
}

TEST_CASE("steps are named by their run") {
  const DocumentPtr document = open_trace("conv_clone.et1.1.0");
  const Trace& trace = *document->trace;
  for (const StepId i : trace.step_ids()) CHECK(trace.step_named(trace.label_of(i)) == i);
  CHECK(trace.step_named("dead_code_elimination_pass#2") > trace.step_named("SpecPropPass"));
  CHECK_FALSE(trace.steps[trace.step_named("SymToTensorPass")].changed);
  CHECK(trace.steps[trace.step_named("MemoryFormatOpsPass")].changed);
  CHECK_THROWS_WITH((void)trace.step_named("SpecPropPass#2"), "there is no SpecPropPass#2: SpecPropPass ran 1 time");
  CHECK_THROWS_WITH((void)trace.step_named("specprop"), "no pass is called specprop; did you mean SpecPropPass?");
}

TEST_CASE("a failure belongs to the innermost call") {
  const DocumentPtr document = open_trace("xnnpack_crash.et1.6.0");
  const Trace& trace = *document->trace;
  CHECK(document->program == nullptr);
  CHECK(std::ranges::count_if(trace.steps, [](const Step& step) { return step.failure.has_value(); }) == 1);
  const Step& step = trace.steps[trace.step_named("ChannelsLastTaggedReshapePass")];
  CHECK(step.failure.has_value());
  CHECK(step.changed);
  CHECK(trace.lanes[step.lane].kind == LaneKind::partition);
}

TEST_CASE("a trace opens without its side file") {
  const TraceCopy copy;
  const DocumentPtr whole = open_document(copy.json());
  REQUIRE(whole->trace->steps[0].example != nullptr);
  CHECK(whole->trace->steps[0].example->results.size() == 1);
  CHECK(whole->program->method().tensor(0)->data.has_value());

  SUBCASE("absent") { remove(copy.data()); }
  SUBCASE("cut short") { resize_file(copy.data(), file_size(copy.data()) / 2); }
  SUBCASE("another trace's") {
    copy_file(fixture("traces/conv_clone.et1.6.0.trace.data"), copy.data(),
              std::filesystem::copy_options::overwrite_existing);
  }
  const DocumentPtr bare = open_document(copy.json());
  CHECK(bare->trace->constants.empty());
  CHECK(bare->trace->steps[0].example == nullptr);
  REQUIRE(bare->trace->notes.size() == 1);
  CHECK(bare->trace->notes[0].contains("copy.data"));
  CHECK(bare->program->method().operators == whole->program->method().operators);
  CHECK(bare->program->method().tensor(0)->is_constant());
  CHECK_FALSE(bare->program->method().tensor(0)->data.has_value());
}

void check_same_graph(const Graph& a, const Graph& b) {
  CHECK(std::ranges::equal(a.nodes(), b.nodes(), [](const NodePtr& x, const NodePtr& y) { return *x == *y; }));
  REQUIRE(a.subgraphs().size() == b.subgraphs().size());
  for (const auto& [name, inside] : a.subgraphs()) check_same_graph(*inside, *b.subgraphs().at(name));
}

TEST_CASE("a written trace reads back the same") {
  for (const char* name : {"conv_clone.et1.1.0", "cadence_w8a32.et1.1.0", "vulkan_convnet.et1.6.0"}) {
    CAPTURE(std::string(name));
    const ScratchFolder folder;
    const DocumentPtr original = open_trace(name);
    write_trace(*original->trace, folder / "again.json");
    const DocumentPtr again = open_document(folder / "again.json");
    CHECK(again->trace->notes.empty());
    REQUIRE(again->trace->steps.size() == original->trace->steps.size());
    for (const auto& [a, b] : std::views::zip(original->trace->steps, again->trace->steps)) {
      CHECK(std::tie(a.name, a.kind, a.parent, a.lane, a.changed, a.failure, a.failed_node, a.defined_at) ==
            std::tie(b.name, b.kind, b.parent, b.lane, b.changed, b.failure, b.failed_node, b.defined_at));
      check_same_graph(*a.after, *b.after);
    }
    CHECK(again->trace->steps[0].example->results[0]->bytes.text() ==
          original->trace->steps[0].example->results[0]->bytes.text());
    if (!original->program) continue;
    CHECK(write_pte(*again->program) == write_pte(*original->program));
    CHECK(again->trace->emissions[0].methods[0].node_of_value ==
          original->trace->emissions[0].methods[0].node_of_value);
  }
}

TEST_CASE("a program's structure survives JSON") {
  for (const char* name :
       {"map.et1.6.0", "nested_io.et1.6.0", "xnnpack_interrupted.et1.6.0", "external_weights.et1.6.0"}) {
    CAPTURE(std::string(name));
    const Program program = read_pte(map_file(recorded(name)));
    const Program bare = read_program_json(structure_json(program));
    CHECK(bare.method().operators == program.method().operators);
    CHECK(structure_json(bare) == structure_json(program));
    CHECK_FALSE(differ(*program_graph(bare.method(), analyse_dataflow(bare.method())).graph,
                       *program_graph(program.method(), analyse_dataflow(program.method())).graph));
  }
}

TEST_CASE("a damaged trace is refused with the cause") {
  const struct {
    std::string pointer;
    Json value;
    std::string message;
  } cases[] = {
      {"/dimscope_trace", 3, "trace of version 3"},
      {"/steps", Json::array(), "the trace is empty"},
      {"/steps/1/parent", 1, "step 1: it refers to parent 1"},
      {"/steps/1/after", 9999, "step 1: it refers to graph 9999"},
      {"/steps/1/kind", "dance", "\"dance\" has no meaning"},
      {"/graphs/1/subgraphs", {{"self", 1}}, "graph 1: it refers to graph 1"},
      {"/graphs/1/nodes/0/1", 9999, "graph 1"},
      {"/nodes/0/val/strides", {1}, "node row 0: val: strides (1) do not fit sizes [16,3,3,3]"},
      {"/nodes/0/val/sizes/0", -1, "node row 0: val"},
      {"/nodes/3/args/0", 7, "node row 3: args"},
      {"/emissions/0/methods/0/lane", 5, "emission 0: it refers to lane 5"},
  };
  for (const auto& c : cases) {
    CAPTURE(c.pointer);
    const TraceCopy copy;
    copy.edit([&](Json& json) { json[Json::json_pointer(c.pointer)] = c.value; });
    CHECK_THROWS_WITH_AS(open_document(copy.json()), doctest::Contains(c.message.c_str()), Error);
  }
}

TEST_CASE("subgraphs that double at each level meet a limit") {
  const TraceCopy copy;
  copy.edit([](Json& json) {
    for (int level = 0; level < 60; ++level) {
      const std::size_t last = json["graphs"].size() - 1;
      json["graphs"].push_back({{"subgraphs", {{"a", last}, {"b", last}}}});
    }
  });
  CHECK_THROWS_WITH_AS(open_document(copy.json()), doctest::Contains("nodes or instructions in a graph"), Error);
}

}  // namespace
}  // namespace dimscope
