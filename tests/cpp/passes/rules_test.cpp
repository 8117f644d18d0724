#include <doctest/doctest.h>

#include "passes/diagnosis/explain.hpp"
#include "tests/cpp/runtime/method_sketch.hpp"
#include "tests/support/trace_sketch.hpp"

// The rules of blame that no real compile shows on request. tests/python/test_planted_faults.py has the others.

namespace dimscope {
namespace {

enum Id : std::uint32_t { x, sine, cosine, output };

/// cos(sin(x)), which a test may edit before it makes it the result of a step.
struct Compile : TraceSketch {
  Compile() { add({.name = "export", .kind = StepKind::exporter}, graph()); }

  [[nodiscard]] GraphPtr graph() const { return graph_of(nodes); }
  [[nodiscard]] Audit audit() const { return {trace, LaneId()}; }

  StepId leave_stale_val(Id id) {
    nodes[id].val.items[0]->dtype = DType::float16;
    return users_pass("LeavesStaleVal", graph());
  }

  std::vector<Node> nodes{sketched(x, NodeKind::placeholder, "x"), sketched_call(sine, "aten::sin", x),
                          sketched_call(cosine, "aten::cos", sine), sketched_output(output, {cosine})};
};

ValueChange some_change() { return {.disagreement = {.name = "output 0"}}; }

void check_blame(const Finding& finding, CauseKind kind, std::string_view pass) {
  CHECK(name_of(finding.cause_kind.value()) == name_of(kind));
  CHECK(finding.pass == pass);
  CHECK_FALSE(finding.cause.empty());
  CHECK_FALSE(finding.next.empty());
}

TEST_CASE("a program that is not well formed") {
  Compile compile;
  compile.add({.name = std::string(spec_prop_pass)});
  const auto emit = [&] {
    const StepId emitter = compile.add({.name = "emit_program", .failure = "amiss", .wrote_invalid_program = true});
    return explain(symptom_of_failure(compile.audit(), emitter), compile.audit());
  };
  SUBCASE("is the emitter's, if no pass of the user's ran on the specs") {
    check_blame(emit(), CauseKind::emitter, "emit_program");
  }
  SUBCASE("is most likely the doing of one that did") {
    compile.users_pass("SharesASpec");
    const Finding finding = emit();
    check_blame(finding, CauseKind::ran_on_specs, "SharesASpec");
    CHECK(finding.cause.starts_with("most likely"));
  }
}

TEST_CASE("a program that departs from its graph is blamed on wrong metadata that the emitter was given") {
  Compile compile;
  compile.leave_stale_val(cosine);
  check_blame(explain(ProgramDeparts{some_change()}, compile.audit()), CauseKind::believed_bad_meta, "LeavesStaleVal");
}

TEST_CASE("a pass that changes results beside a stale val") {
  Compile compile;
  compile.leave_stale_val(sine);
  compile.nodes[cosine].target = "aten::tanh";
  const ValuesPart part{.change = some_change(), .suspects = {LinkId(2)}, .divergence = Divergence{NodeId{cosine}}};
  SUBCASE("only reveals it, if it is a stock pass") {
    compile.add({.name = "Stock"}, compile.graph());
    check_blame(explain(part, compile.audit()), CauseKind::believed_bad_meta, "LeavesStaleVal");
  }
  SUBCASE("is blamed itself, if it is the user's") {
    compile.users_pass("Mine", compile.graph());
    check_blame(explain(part, compile.audit()), CauseKind::changed_values, "Mine");
  }
}

TEST_CASE("an exception about the signature is blamed on the pass that added an output") {
  Compile compile;
  compile.nodes[output] = sketched_output(output, {cosine, sine});
  compile.users_pass("AddsAnOutput", compile.graph());
  const auto raise = [&](const std::string& exception) {
    const StepId verifier = compile.add({.name = "Verifier", .failure = exception});
    return explain(symptom_of_failure(compile.audit(), verifier), compile.audit());
  };
  SUBCASE("if it speaks of that") {
    check_blame(raise("SpecViolationError: not as in the signature"), CauseKind::changed_signature, "AddsAnOutput");
  }
  SUBCASE("and no other exception is") { CHECK(raise("MemoryError").pass == "Verifier"); }
}

TEST_CASE("a weight that is stored wrongly is blamed on a pass that relabelled it") {
  Compile compile;
  compile.leave_stale_val(x);
  MethodSketch sketch;
  const Array weight = floats({4}, {1, 2, 3, 4});
  sketch.add(TensorValue{
      .sizes = {4}, .dim_order = {0}, .contents = Contents::embedded, .data = floats({4}, {0, 0, 0, 0}).bytes});
  const EmittedMethod map{.step = compile.add({.name = "emit_program", .kind = StepKind::emitter})};
  const Emitted emitted{sketch.program, sketch.method(), map};
  const WrongContents seen{.tensors = {{0, &compile.nodes[x], weight}}, .emitted = &emitted};
  check_blame(explain(seen, compile.audit()), CauseKind::relabelled_weight, "LeavesStaleVal");
}

TEST_CASE("a refusal of sizes that the export rules out is blamed on the input") {
  MethodSketch sketch;
  sketch.output(sketch.call("aten::neg.out", {sketch.input({4}, 0), sketch.tensor({4}, 64)}));
  const Prediction prediction = sketch.run(logical_inputs({floats({2}, {1, 2})})).prediction();
  const Node input = sketched(x, NodeKind::placeholder, "x");
  const Circumstances circumstances{.breach = SizeBreach{.input = &input, .given = 2, .wanted = 4}};
  check_blame(explain(prediction.faults, ProgramSource(sketch.method()), {}, circumstances).at(0),
              CauseKind::inputs_outside_export, "");
}

}  // namespace

}  // namespace dimscope
