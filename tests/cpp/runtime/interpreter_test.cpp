#include <doctest/doctest.h>

#include <cmath>
#include <fstream>
#include <functional>

#include "model/document.hpp"
#include "runtime/contract/registration.hpp"
#include "runtime/tensor/relabelling.hpp"
#include "runtime/usable_inputs.hpp"
#include "tests/cpp/runtime/method_sketch.hpp"
#include "tests/support/paths.hpp"

namespace dimscope {
namespace {

using Floats = std::vector<float>;
const DimOrder channels_last{0, 2, 3, 1};

bool mentions(const std::vector<std::string>& lines, std::string_view text) {
  return std::ranges::any_of(lines, [&](const std::string& line) { return line.contains(text); });
}

/// Both the static check and a run must find exactly this.
Fault only_finding(MethodSketch& builder, Verdict verdict, FindingKind kind) {
  Fault fault;
  for (const Prediction& prediction : {builder.check(), builder.run().prediction()}) {
    CHECK(prediction.verdict == verdict);
    REQUIRE(prediction.faults.size() == 1);
    fault = prediction.faults.front();
    CHECK(fault.kind == kind);
  }
  return fault;
}

/// neg, neg, neg..., in two alternating buffers.
MethodSketch chain(int length) {
  MethodSketch builder;
  ValueIndex last = builder.input({2}, 0);
  for (int i = 0; i < length; ++i) {
    last = builder.call("aten::neg.out", {last, builder.tensor({2}, i % 2 == 0 ? 16 : 0)});
  }
  builder.output(last);
  return builder;
}

TEST_CASE("a tensor that is overwritten while it is live is an overlap") {
  MethodSketch builder;
  const ValueIndex x = builder.input({4}, 0);
  const ValueIndex negated = builder.call("aten::neg.out", {x, builder.tensor({4}, 64)});
  const ValueIndex copy = builder.call("aten::relu.out", {x, builder.tensor({4}, 72)});
  builder.output(builder.call("aten::mul.out", {negated, copy, builder.tensor({4}, 128)}));

  CHECK(only_finding(builder, Verdict::wrong, FindingKind::memory_overlap).instruction == 2);
  const ValuePair output = builder.run().outputs().at(0);
  CHECK(elements(output.faithful) == Floats{0, -1, 0, 3});
  CHECK(elements(output.reference) == Floats{0, -1, -4, -9});
}

TEST_CASE("an elementwise kernel may work in place, and a product may not") {
  MethodSketch in_place;
  in_place.output(in_place.call("aten::neg.out", {in_place.input({2, 2}, 0), in_place.tensor({2, 2}, 0)}));
  CHECK(in_place.check().faults.empty());

  MethodSketch product;
  const ValueIndex x = product.input({2, 2}, 0);
  product.output(product.call("aten::mm.out", {x, x, product.tensor({2, 2}, 0)}));
  only_finding(product, Verdict::wrong, FindingKind::memory_overlap);
}

TEST_CASE("of the recorded programs, only the one whose source says so has an overlap") {
  for (const auto& folder : std::filesystem::directory_iterator(fixture("models"))) {
    const std::string name = folder.path().filename().string();
    CAPTURE(name);
    const DocumentPtr document = open_document(recorded(name));
    const std::vector<Overlap> overlaps = find_overlaps(*document->program, document->program->method());
    CHECK(overlaps.empty() != name.starts_with("two_conds_share_memory"));
    for (const Overlap& overlap : overlaps) CHECK(overlap.victim != overlap.intruder);
  }
}

TEST_CASE("a view of a channels-last base is wrong unless the bytes are the same") {
  const auto flatten = [](const Dims& sizes) {
    MethodSketch builder;
    builder.input(sizes, 0, channels_last);
    const ValueIndex view = builder.tensor({element_count(sizes)}, 0);
    builder.output(builder.call("aten::relu.out", {view, builder.tensor({element_count(sizes)}, 256)}));
    return builder;
  };
  MethodSketch harmful = flatten({1, 2, 1, 3});
  only_finding(harmful, Verdict::wrong, FindingKind::silently_wrong);
  CHECK(elements(harmful.run().outputs().at(0).faithful) == Floats{0, 3, 1, 4, 2, 5});
  CHECK(elements(harmful.run().value(1).reference) == Floats{0, 1, 2, 3, 4, 5});
  CHECK(flatten({2, 3, 1, 1}).check().faults.empty());
}

TEST_CASE("a wrong value names the order that it is really in, and is an error only if it reaches an output") {
  MethodSketch builder;
  const ValueIndex x = builder.input({1, 2, 3, 4}, 0, channels_last);
  const ValueIndex gate = builder.input({1, 2, 1, 1}, 256, channels_last);
  const ValueIndex sum = builder.call("aten::maximum.out", {x, gate, builder.tensor({1, 2, 3, 4}, 512, channels_last)});
  builder.output(x);
  const Fault unused = only_finding(builder, Verdict::ok, FindingKind::silently_wrong);
  CHECK(unused.severity == Severity::warning);

  builder.output(builder.call("aten::neg.out", {sum, builder.tensor({1, 2, 3, 4}, 1024, channels_last)}));
  const Fault used = only_finding(builder, Verdict::wrong, FindingKind::silently_wrong);
  CHECK(mentions(used.consequences, "they lie in order (0,1,2,3)"));
  CHECK(used.operands.at(2).at_fault);
  CHECK(builder.run().records().at(1).status == InstructionStatus::affected);
}

TEST_CASE("a mutable buffer lasts across calls, and reading it first is a warning") {
  MethodSketch builder;
  const ValueIndex total = builder.tensor({2}, 64);
  const ValueIndex sum =
      builder.call("aten::add.out", {total, builder.input({2}, 0), builder.integer(1), builder.tensor({2}, 128)});
  builder.method().operators.emplace_back("aten::copy_");
  builder.method().instructions.emplace_back(KernelCall{1, {total, sum, builder.add(false), total}});
  builder.output(sum);
  CHECK(only_finding(builder, Verdict::ok, FindingKind::unwritten_read).severity == Severity::warning);

  const Inputs inputs = logical_inputs({floats({2}, {1, 2})});
  Run run = builder.run(inputs);
  run.start(inputs);
  run.finish();
  CHECK(elements(run.outputs().at(0).faithful) == Floats{2, 4});
}

TEST_CASE("the loader refuses what ExecuTorch's does") {
  const struct {
    std::function<void(TensorValue&)> damage;
    int code;
  } cases[] = {
      {[](TensorValue& tensor) { tensor.storage_offset = 1; }, 0x10},
      {[](TensorValue& tensor) { tensor.dynamism = Dynamism::unbounded; }, 0x10},
      {[](TensorValue& tensor) { tensor.allocation->arena = 2; }, 0x12},
      {[](TensorValue& tensor) { tensor.allocation->offset = UINT64_MAX; }, 0x21},
  };
  for (const auto& [damage, code] : cases) {
    MethodSketch builder = chain(1);
    damage(builder.declared(1));
    CHECK(only_finding(builder, Verdict::error, FindingKind::load_refused).error_code == code);
  }
}

TEST_CASE("an arena of any size costs nothing") {
  MethodSketch builder = chain(1);
  builder.method().arena_sizes[1] = std::uint64_t{1} << 60;
  builder.declared(1).allocation->offset = std::uint64_t{1} << 59;
  CHECK(elements(builder.run().outputs().at(0).faithful) == Floats{0, -1});
}

TEST_CASE("inputs are refused as set_input refuses them") {
  const struct {
    std::vector<Array> arrays;
    int code;
  } cases[] = {{{}, 0x12},
               {{floats({2}, {}), floats({2}, {})}, 0x12},
               {{to_array(zeros_tensor(DType::int32, {2}))}, 0x12},
               {{floats({3}, {})}, 0x10},
               {{floats({1, 2}, {})}, 0x10}};
  for (const auto& [arrays, code] : cases) {
    MethodSketch builder = chain(1);
    const Prediction prediction = builder.run(logical_inputs(arrays)).prediction();
    CHECK(prediction.error_code == code);
    CHECK(prediction.faults.at(0).kind == FindingKind::input_refused);
  }
}

TEST_CASE("a dynamic bound limits the element count, and not each size") {
  MethodSketch builder;
  builder.output(builder.call("aten::neg.out", {builder.input({10, 8}, 0), builder.tensor({10, 8}, 512)}));
  builder.declared(0).dynamism = builder.declared(1).dynamism = Dynamism::bounded;
  const auto verdict_for = [&](Dims sizes) {
    return builder.run(logical_inputs({to_array(zeros_tensor(DType::float32, std::move(sizes)))})).prediction().verdict;
  };
  CHECK(verdict_for({20, 4}) == Verdict::ok);
  CHECK(verdict_for({11, 8}) == Verdict::error);
}

TEST_CASE("an endless loop ends") {
  MethodSketch builder = chain(1);
  builder.method().instructions.emplace_back(JumpFalseCall{builder.add(false), 0});
  CHECK(only_finding(builder, Verdict::error, FindingKind::kernel_refuses).error_code == 0x23);
}

TEST_CASE("the static check looks down both sides of a branch") {
  MethodSketch builder;
  const ValueIndex x = builder.input({1, 2, 3, 4}, 0, channels_last);
  const ValueIndex flag = builder.input({}, 256, {}, DType::boolean);
  auto& instructions = builder.method().instructions;
  instructions.emplace_back(JumpFalseCall{flag, 2});
  instructions.emplace_back(JumpFalseCall{builder.add(false), 3});
  builder.call("aten::neg.out", {x, builder.tensor({1, 2, 3, 4}, 512)});
  CHECK(builder.check().instruction == 2);
}

TEST_CASE("where a wrong value picks another branch, each run has the result of its own") {
  MethodSketch builder;
  const ValueIndex x = builder.input({1}, 0);
  const ValueIndex sign = builder.call("aten::sign.out", {builder.input({}, 64), builder.tensor({}, 128)});
  const ValueIndex is_nan = builder.call("aten::isnan.out", {sign, builder.tensor({}, 192, {}, DType::boolean)});
  auto& instructions = builder.method().instructions;
  const ValueIndex negated = builder.tensor({1}, 256);
  const ValueIndex result = builder.add(TensorValue{DType::float32, {1}, {0}});
  instructions.emplace_back(MoveCall{x, result});
  instructions.emplace_back(JumpFalseCall{is_nan, 6});
  builder.call("aten::neg.out", {x, negated});
  instructions.emplace_back(MoveCall{negated, result});
  builder.output(result);

  const Run run = builder.run(logical_inputs({floats({1}, {5}), floats({}, {NAN})}));
  CHECK(run.prediction().verdict == Verdict::wrong);
  CHECK(run.prediction().instruction == 0);
  CHECK(elements(run.outputs().at(0).faithful) == Floats{-5});
  CHECK(elements(run.outputs().at(0).reference) == Floats{5});
}

TEST_CASE("a layout fault that the inputs hide is a warning") {
  MethodSketch builder;
  const auto integers = [&](Dims sizes, std::uint64_t at) {
    return builder.tensor(sizes, at, channels_last, DType::int32);
  };
  builder.method().inputs = {integers({1, 2, 3, 4}, 0), integers({1, 2, 1, 1}, 256)};
  builder.output(builder.call("aten::maximum.out", {0, 1, integers({1, 2, 3, 4}, 512)}));
  CHECK(builder.check().verdict == Verdict::wrong);
  const Prediction on_zeros = builder.run().prediction();
  CHECK(on_zeros.verdict == Verdict::ok);
  CHECK(on_zeros.faults.at(0).kind == FindingKind::silently_wrong);
}

TEST_CASE("a custom operator is unchecked, and the check goes on past it") {
  MethodSketch builder;
  const ValueIndex x = builder.input({1, 2, 3, 4}, 0);
  const ValueIndex scratch = builder.tensor({8}, 1024);
  const ValueIndex custom =
      builder.call("mine::blur.out", {x, scratch, builder.tensor({1, 2, 3, 4}, 256, channels_last)});
  builder.output(custom);
  only_finding(builder, Verdict::unknown, FindingKind::unchecked);
  CHECK_FALSE(builder.run().outputs().at(0).faithful);

  builder.call("aten::neg.out", {custom, builder.tensor({1, 2, 3, 4}, 512)});
  CHECK(builder.check().instruction == 1);
}

TEST_CASE("a failure that only made-up inputs cause is no error") {
  MethodSketch builder;
  const ValueIndex n = builder.input({2}, 0, {}, DType::int64);
  builder.output(builder.call("aten::floor_divide.out", {n, n, builder.tensor({2}, 64, {}, DType::int64)}));
  CHECK(builder.run().prediction().verdict == Verdict::unknown);
  CHECK(builder.run(logical_inputs({to_array(zeros_tensor(DType::int64, {2}))})).prediction().error_code == 0x12);
}

TEST_CASE("the first NaN is traced to its instruction") {
  MethodSketch builder = chain(1);
  const ValueIndex root = builder.call("aten::sqrt.out", {1, builder.tensor({2}, 64)});
  builder.method().outputs = {builder.call("aten::neg.out", {root, builder.tensor({2}, 128)})};
  CHECK(builder.run().prediction().verdict == Verdict::unknown);  // Made-up inputs that give NaN prove nothing.
  const Prediction prediction = builder.run(logical_inputs({floats({2}, {1, -4})})).prediction();
  CHECK(prediction.verdict == Verdict::ok);
  CHECK(prediction.faults.at(0).kind == FindingKind::non_finite);
  CHECK(prediction.faults.at(0).instruction == 1);
}

TEST_CASE("a bundled case is run with its own bytes and compared with its own outputs") {
  MethodSketch builder = chain(1);
  const auto verdict_for = [&](const Floats& expected) {
    builder.program.bundled_cases = {{"forward", {floats({2}, {3, 4})}, {floats({2}, expected)}}};
    return run_on_own_inputs(builder.program, builder.method(), {}).run.prediction().verdict;
  };
  CHECK(verdict_for({-3, -4}) == Verdict::ok);
  CHECK(verdict_for({-3, 4}) == Verdict::wrong);
}

TEST_CASE("a run pauses, resumes, and computes a dropped value again") {
  MethodSketch builder = chain(6);
  Run run(builder.program, builder.method(), {});
  run.start(logical_inputs({floats({2}, {1, 2})}));
  run.finish([](std::size_t instruction, std::size_t) { return instruction < 2; });
  CHECK(run.position() == 2);
  CHECK_FALSE(run.value(4).faithful);
  run.run_to(5);
  run.step();
  CHECK(run.state() == Run::State::finished);
  CHECK_FALSE(run.value(1, [](std::size_t, std::size_t) { return false; }).faithful);
  CHECK(elements(run.value(1).faithful) == Floats{-1, -2});
  CHECK(elements(run.value(0).reference) == Floats{1, 2});
}

TEST_CASE("a run stops at a refusal, and goes on with reference values") {
  const DocumentPtr document = open_document(recorded("conv_clone_add.et1.1.0"));
  const Method& method = document->program->method();
  Run run(*document->program, method, {.target = {{1, 1, 0}}});
  run.start(invented_inputs(method));
  run.finish();
  CHECK(run.state() == Run::State::refused);
  CHECK(run.position() == 2);

  const Fault fault = run.prediction().faults.at(0);
  CHECK(fault.rule == "all contiguous or all channels-last; a size-1-aware rule would refuse too");
  std::vector<bool> at_fault;
  for (const Operand& operand : fault.operands) at_fault.push_back(operand.at_fault);
  CHECK(at_fault == std::vector{true, false, true});

  run.go_on();
  CHECK(run.state() == Run::State::finished);
  CHECK_FALSE(run.outputs().at(0).faithful);
  CHECK(run.outputs().at(0).reference);
}

TEST_CASE("a fault says which releases behave otherwise, and repeats of one cause are one fault") {
  const auto check = [](std::string_view name) {
    const DocumentPtr document = open_document(recorded(name));
    return check_method(*document->program, document->program->method(), {});
  };
  const Fault cat = check("cat_channels_last.et1.6.0").faults.at(0);
  CHECK(cat.elsewhere.value().releases.at(Outcome::wrong).front() == 0);

  const Prediction resnet = check("resnet_channels_last.et1.6.0");
  CHECK(std::ranges::count(resnet.faults, resnet.faults.at(0).op, &Fault::op) == 1);
  CHECK(mentions(resnet.faults.at(0).consequences, "the same at instructions"));
}

TEST_CASE("the registered operators are those that each wheel reports") {
  std::ifstream table(fixture("releases/operators.txt"));
  int count = 0;
  for (std::string op, first; table >> op >> first; ++count) {
    CAPTURE(op);
    for (const Release release : known_releases()) {
      CHECK(is_registered(op, {release}) == (release >= parse_release(first)));
    }
  }
  CHECK(count > 240);
  CHECK_FALSE(is_registered("aten::sort.values", {}));
}

TEST_CASE("strides_as_view agrees with torch's view") {
  const Dims sizes{2, 3, 4, 5};
  const Dims strides = strides_for(sizes, channels_last);
  CHECK(strides_as_view(sizes, strides, Dims{2, 3, 20}) == Dims{60, 1, 3});
  CHECK(strides_as_view(sizes, strides, Dims{2, 3, 2, 10}) == Dims{60, 1, 30, 3});
  CHECK_FALSE(strides_as_view(sizes, strides, Dims{2, 60}));
  CHECK_FALSE(strides_as_view(sizes, strides, Dims{6, 20}));
}

}  // namespace
}  // namespace dimscope
