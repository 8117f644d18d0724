#include <doctest/doctest.h>

#include "passes/diagnose.hpp"
#include "runtime/backends/backend.hpp"
#include "runtime/backends/spelling.hpp"
#include "runtime/evaluate.hpp"
#include "tests/cpp/runtime/method_sketch.hpp"
#include "tests/support/trace_sketch.hpp"

// All that it takes to add a backend, and what the diagnosis then does for it.

namespace dimscope {
namespace {

// The backend. Its blob is the name of one operator, and its pass may fold a negation into a meta key.

Tensor apply(std::string_view op, const Tensor& input) { return evaluate(*find_kernel(op), {input}).at(0); }

LoadedDelegate load(const Program&, const Delegate& delegate, Release) {
  const auto run = [op = std::string(delegate.blob->text())](const Call& call) {
    copy_elements(apply(op, call.tensor(0)), call.out());
  };
  return {.kernel = {.name = delegate.backend, .infer = like_self, .run = run}, .input_count = 1, .node_count = 1};
}

std::vector<BlobResult> look_inside(const WrittenBlob& written, const Tensors& inputs) {
  return {{written.visits.at(0).node, "the_only_node", {apply(written.bytes.text(), inputs.at(0))}}};
}

GraphPtr spell_out(const Graph& graph, const Pipeline&) {
  Spelling spelling(graph);
  for (const NodePtr& node : graph.nodes()) {
    if (!node->extras.contains("TOY_NEGATED")) {
      spelling.keep(node);
      continue;
    }
    spelling.add_call("aten::neg", {{"self", {spelling.add(*node)}}}, node->val);
    spelling.stand_for(*node);
  }
  return std::move(spelling).finish();
}

constexpr Backend toy{
    .name = "ToyBackend", .load = load, .look_inside = look_inside, .spell_out = spell_out, .arena_padding = 8};

const bool is_added = (add_backend(toy), true);

// A compile of `-x` with it.

enum Id : std::uint32_t { x, negation, output, lowered, call, item };

GraphPtr graph_with(const std::string& op, bool is_negated = false) {
  Node node = sketched_call(negation, op, x);
  if (is_negated) node.extras["TOY_NEGATED"] = "True";
  return graph_of({sketched(x, NodeKind::placeholder, "x"), node, sketched_output(output, {negation})});
}

GraphPtr delegated(const GraphPtr& partition) {
  Node module = sketched(lowered, NodeKind::get_attr, "lowered");
  module.extras["backend"] = toy.name;
  Node delegate =
      sketched(call, NodeKind::call, std::string(targets::delegate), {{"", {NodeId{lowered}}}, {"", {NodeId{x}}}});
  delegate.origins = {NodeId{negation}};
  delegate.val.is_tuple = true;
  const Node result =
      sketched(item, NodeKind::call, std::string(targets::getitem), {{"", {NodeId{call}}}, {"", {std::int64_t{0}}}});
  return graph_of({sketched(x, NodeKind::placeholder, "x"), module, delegate, result, sketched_output(output, {item})},
                  {{"lowered", partition}});
}

std::shared_ptr<const Program> program_with(std::string_view blob) {
  MethodSketch sketch;
  const ValueIndex input = sketch.input({4}, 0);
  sketch.output(sketch.tensor({4}, 64));
  sketch.method().delegates.push_back({std::string(toy.name), Bytes::copy_of(blob)});
  sketch.method().instructions.emplace_back(DelegateCall{0, {input, sketch.method().outputs[0]}});
  return std::make_shared<const Program>(sketch.program);
}

/// The backend's pass leaves `after_pass`, and then it writes `blob`.
Diagnosis diagnose(const GraphPtr& after_pass, std::string_view blob) {
  const GraphPtr model = graph_with("aten::neg");
  const Example example{{floats({4}, {1, -2, 3, -4})}, {floats({4}, {-1, 2, -3, 4})}};
  const LaneId partition(1);
  TraceSketch sketch;
  sketch.trace.lanes.push_back({std::string(toy.name), "forward", LaneId(), LaneKind::partition});
  sketch.add({.name = "export", .kind = StepKind::exporter, .example = std::make_shared<const Example>(example)},
             model);
  const StepId to_backend = sketch.add({.name = "to_backend", .kind = StepKind::stage}, delegated(model));
  const StepId backend = sketch.add({.name = std::string(toy.name),
                                     .parent = to_backend,
                                     .lane = partition,
                                     .before = model,
                                     .kind = StepKind::backend});
  sketch.add({.name = "ToyFoldPass", .parent = backend, .lane = partition}, after_pass);
  sketch.add({.name = "ToyVisitor",
              .parent = backend,
              .lane = partition,
              .kind = StepKind::serializer,
              .visits = {{NodeId{negation}}}});
  sketch.trace.steps[backend].after = after_pass;
  const StepId emitter = sketch.add({.name = "emit_program", .kind = StepKind::emitter});
  const std::shared_ptr<const Program> program = program_with(blob);
  sketch.trace.emissions.push_back(
      {program, {{"forward", LaneId(), emitter, {NodeId{call}}, {NodeId{x}, NodeId{item}}}}});
  const Document document{.trace = std::make_shared<const Trace>(sketch.trace), .program = program};
  return run_document(document, {}, {}).diagnosis;
}

TEST_CASE("a new backend's blob is run, and its needs of the memory plan are met") {
  CHECK(diagnose(graph_with("aten::clone", true), "aten::neg").verdict == Verdict::ok);
  CHECK(arena_padding(program_with("aten::neg")->method()) == 8);
}

TEST_CASE("a fault that is planted in a new backend's pass is blamed on that pass") {
  const Diagnosis diagnosis = diagnose(graph_with("aten::abs"), "aten::abs");
  CHECK(diagnosis.verdict == Verdict::wrong);
  REQUIRE(diagnosis.findings.size() == 1);
  CHECK(diagnosis.findings[0].pass == "ToyFoldPass");
  CHECK(diagnosis.findings[0].cause_kind == CauseKind::changed_values);
}

TEST_CASE("a blob that forgets what the pass put into a meta key is its visitor's fault") {
  const Finding finding = diagnose(graph_with("aten::clone", true), "aten::clone").findings.at(0);
  CHECK(finding.cause_kind == CauseKind::serializer);
  CHECK(finding.pass == "ToyVisitor");
  CHECK(finding.node_id == NodeId{negation});
}

}  // namespace

}  // namespace dimscope
