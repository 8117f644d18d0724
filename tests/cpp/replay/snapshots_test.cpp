// Each native pass against the real pass's snapshot, and replays that start inside a captured trace.

#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "model/graph/schema.hpp"
#include "passes/compiler/pipeline.hpp"
#include "passes/compiler/replay.hpp"
#include "tests/cpp/replay/comparing.hpp"

namespace dimscope {
namespace {

std::string describe(const Argument& argument, const Graph& graph) {
  if (const auto* id = argument.get<NodeId>()) return fmt::format("%{}", graph.index_of(*id).value_or(graph.size()));
  if (argument.get<Opaque>() != nullptr) return "None";  // A device or a layout, which native passes leave out.
  const auto* list = argument.get<Argument::List>();
  if (list == nullptr) return format_argument(argument, graph);
  std::vector<std::string> items;
  for (const Argument& item : *list) items.push_back(describe(item, graph));
  return fmt::format("[{}]", fmt::join(items, ","));
}

std::string describe_arguments(const Node& node, const Graph& graph) {
  std::string text;
  const Schema* schema = find_schema(node.target);
  if (schema == nullptr) {
    for (const NodeId input : node.inputs()) text += " " + describe({input}, graph);
    return text;
  }
  const std::vector<Argument> arguments = bind_arguments(node, *schema);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (schema->parameters[i].name != "pin_memory") text += " " + describe(arguments[i], graph);
  }
  return text;
}

/// All but names and ids.
std::string describe(const Node& node, const Graph& graph) {
  std::string text = fmt::format("{} {}{}", name_of(node.kind), node.kind == NodeKind::call ? node.target : "",
                                 describe_arguments(node, graph));
  if (node.kind == NodeKind::output) return text;
  for (const auto& val : node.val.items) {
    if (val) text += fmt::format(" val {}{}{}", name_of(val->dtype), val->sizes, val->strides);
  }
  for (const auto& spec : node.spec.items) {
    if (!spec) continue;
    text += fmt::format(" spec {}{}{} const={}", name_of(spec->dtype), spec->sizes, spec->dim_order, spec->is_const);
    if (spec->allocation) text += fmt::format("@{}", spec->allocation->offset);
    if (spec->lifetime) text += fmt::format(" lives {}-{}", spec->lifetime->first, spec->lifetime->last);
  }
  return text;
}

std::string first_difference(const Graph& ours, const Graph& real) {
  for (std::size_t i = 0; i < std::min(ours.size(), real.size()); ++i) {
    const std::string got = describe(*ours.nodes()[i], ours);
    const std::string wanted = describe(*real.nodes()[i], real);
    if (got != wanted) return fmt::format("node {}\n  ours {}\n  real {}", i, got, wanted);
  }
  return ours.size() == real.size() ? "" : "the numbers of nodes differ";
}

const NativePass* native_form(const Trace& trace, const Step& step) {
  if (!step.parent || trace.lanes[step.lane].kind != LaneKind::method) return nullptr;
  const auto pipeline = native_pipeline();
  const auto found = std::ranges::find(pipeline, step.name, &NativePass::name);
  // Under to_edge_transform_and_lower, a partitioner keeps some operators from being decomposed.
  const std::string& stage = trace.steps[*step.parent].name;
  return found != pipeline.end() && (stage == "to_edge" || stage == "to_executorch") ? &*found : nullptr;
}

}  // namespace

TEST_CASE("each native pass turns the real pass's input into the real pass's output") {
  std::set<std::string> exercised;
  for (const std::string release : {"1.1.0", "1.6.0"}) {
    const Unpacked traces("traces", release);
    for (const std::string& name : traces.cases(".trace.json")) {
      const DocumentPtr document = open_document(traces / (name + ".trace.json"));
      const Trace& trace = *document->trace;
      for (const Step& step : trace.steps) {
        const NativePass* pass = native_form(trace, step);
        if (pass == nullptr) continue;
        Compile compile{.release = trace.release};
        compile.namer.avoid_ids(*step.before);
        const std::string difference = first_difference(*pass->run(step.before, compile), *step.after);
        CHECK_MESSAGE(difference.empty(), name, ".et", release, " ", step.name, ": ", difference);
        if (step.changed) exercised.insert(step.name);
      }
    }
  }
  for (const char* pass :
       {"run_decompositions", "convert_constant_dim_order_pass", "ReplaceViewOpsWithViewCopyOpsPass",
        "ScalarToTensorPass", "PruneEmptyTensorsPass", "RemoveMixedTypeOperators", "ReplaceEmptyLikePass",
        "OpReplacePass", "MemoryFormatOpsPass", "lift_constant_tensor_pass", "insert_write_back_for_buffers_pass",
        "LegalizePortableDimOrderPass", "SpecPropPass", "NormalizeViewCopyBasePass", "ReplaceViewCopyWithViewPass",
        "ToOutVarPass", "MemoryPlanningPass"}) {
    CHECK_MESSAGE(exercised.contains(pass), "no trace has a change by ", std::string(pass));
  }
}

TEST_CASE("a replay from any step of a trace ends in the captured program") {
  for (const std::string release : {"1.1.0", "1.6.0"}) {
    const Unpacked traces("traces", release);
    for (const std::string name : {"convnet", "conv_mean", "transposed_constant", "mutable_buffer"}) {
      const DocumentPtr captured = open_document(traces / (name + ".trace.json"));
      for (const StepId step : captured->trace->step_ids()) {
        const std::string label = captured->trace->label_of(step);
        const DocumentPtr replayed = replay(*captured, {.from = label});
        const std::string difference = replayed->program
                                           ? first_difference(replayed->program->method(), captured->program->method())
                                           : why_it_ended(*replayed);
        CHECK_MESSAGE(difference.empty(), name, ".et", release, " from ", label, ": ", difference);
        CHECK(replayed->trace->remarks.empty());
      }
    }
  }
}

TEST_CASE("a replay after partitioning keeps the delegates, and one before it says what it leaves out") {
  for (const std::string release : {"1.1.0", "1.6.0"}) {
    const Unpacked traces("traces", release);
    const DocumentPtr captured = open_document(traces / "xnnpack_interrupted.trace.json");
    const DocumentPtr late = replay(*captured, {.from = "to_executorch"});
    REQUIRE_MESSAGE(late->program, why_it_ended(*late));
    CHECK(first_difference(late->program->method(), captured->program->method()) == "");
    CHECK(late->program->method().delegates.size() == 2);

    const DocumentPtr early = replay(*captured);
    REQUIRE_MESSAGE(early->program, why_it_ended(*early));
    CHECK(early->program->method().delegates.empty());
    CHECK(early->trace->remarks.at(0).contains("to_backend"));
  }
}

TEST_CASE("stop-at-delegate leaves the later nodes with no spec") {
  const Unpacked traces("traces", "1.6.0");
  const DocumentPtr replayed = replay(*open_document(traces / "xnnpack_interrupted.trace.json"),
                                      {.variants = {{"SpecPropPass", "stop-at-delegate"}}});
  const Trace& trace = *replayed->trace;
  const auto& nodes = trace.steps[trace.step_named("SpecPropPass")].after->nodes();
  const auto cumsum = std::ranges::find(nodes, "aten::cumsum", &Node::target);
  REQUIRE(cumsum != nodes.end());
  CHECK_FALSE((*cumsum)->spec.present);
  CHECK(why_it_ended(*replayed).contains("spec"));
}

}  // namespace dimscope
