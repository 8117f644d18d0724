// Programs that no compiler emits: each must end in a finding, or be stopped by a limit that is named.

#include <doctest/doctest.h>

#include <cstdlib>
#include <thread>

#include "runtime/budget.hpp"
#include "runtime/evaluate.hpp"
#include "runtime/parallel.hpp"
#include "tests/cpp/runtime/method_sketch.hpp"

namespace dimscope {
namespace {

using doctest::Contains;

constexpr std::uint64_t vast_arena = std::uint64_t{1} << 60;

/// Sets DIMSCOPE_LIMIT_FACTOR while it lives.
struct LimitFactor {
  explicit LimitFactor(const char* factor) { setenv("DIMSCOPE_LIMIT_FACTOR", factor, 1); }
  LimitFactor(const LimitFactor&) = delete;
  LimitFactor& operator=(const LimitFactor&) = delete;
  ~LimitFactor() { unsetenv("DIMSCOPE_LIMIT_FACTOR"); }
};

/// Its one output is a tensor of that many floats, which nothing writes.
MethodSketch asking_for(std::int64_t rows, std::int64_t columns) {
  MethodSketch sketch;
  sketch.method().arena_sizes[1] = vast_arena;
  sketch.output(sketch.tensor({rows, columns}, 0));
  return sketch;
}

TEST_CASE("a small program may not take much memory, unless the environment allows it") {
  MethodSketch large = asking_for(1 << 15, 1 << 14);
  CHECK(large.check().verdict == Verdict::ok);
  CHECK_THROWS_WITH_AS(large.run(), Contains("limit on memory"), OverBudget);

  MethodSketch modest = asking_for(1 << 10, 1 << 10);
  CHECK(modest.run().state() == Run::State::finished);
  const LimitFactor factor("0.003");
  CHECK_THROWS_WITH_AS(modest.run(), Contains("limit on memory"), OverBudget);
}

TEST_CASE("real inputs earn a run its memory, and made-up ones a quarter as much") {
  const LimitFactor factor("0.003");
  MethodSketch sketch;
  sketch.method().arena_sizes[1] = vast_arena;
  const ValueIndex x = sketch.input({1 << 22}, 0);
  sketch.output(sketch.call("aten::neg.out", {x, sketch.tensor({1 << 22}, 1 << 30)}));
  Inputs inputs = logical_inputs({to_array(zeros_tensor(DType::float32, {1 << 22}))});
  CHECK(sketch.run(inputs).state() == Run::State::finished);
  inputs.are_invented = true;
  CHECK_THROWS_WITH_AS(sketch.run(inputs), Contains("limit on memory"), OverBudget);

  sketch.declared(x).sizes = {1 << 27};
  CHECK_THROWS_WITH_AS(random_inputs(sketch.method()), Contains("inputs that dimscope makes up"), Error);
}

TEST_CASE("a loop that may go round for as long as a vast dim is stopped") {
  const LimitFactor factor("0.02");
  MethodSketch sketch;
  sketch.tensor({0, INT32_MAX}, 0);
  sketch.call("aten::neg.out", {sketch.input({1024}, 0), sketch.tensor({1024}, 8192)});
  sketch.method().instructions.emplace_back(JumpFalseCall{sketch.add(false), 0});
  CHECK_THROWS_WITH_AS(sketch.run(), Contains("limit on time"), OverBudget);
}

TEST_CASE("a kernel whose work is far more than its operands' size can be stopped") {
  const auto zeros = [](Dims sizes, DType dtype = DType::float32) { return zeros_tensor(dtype, std::move(sizes)); };
  const Dims one{1};
  const struct {
    std::string op;
    std::vector<Arg> args;
  } cases[] = {
      {"aten::mm.out", {zeros({2000, 2000}, DType::int64), zeros({2000, 2000}, DType::int64)}},
      {"aten::convolution.out",
       {zeros({1, 2, 2000, 2000}), zeros({2, 1, 900, 900}), {}, one, Dims{0}, one, false, Dims{0}, 2}},
      {"aten::max_pool2d_with_indices.out", {zeros({1, 2000, 2000}), Dims{1000}, one, Dims{0}, one, false}},
      {"aten::_pdist_forward.out", {zeros({2000, 4000}), 3.5}},
      {"aten::_fft_r2c.out", {zeros({1'000'003}), Dims{0}, 0, true}},
      {"aten::_upsample_bilinear2d_aa.out", {zeros({1, 1, 100'000, 1}), Dims{1, 100'000}, false}},
      {"aten::tril.out", {zeros({1 << 26, 1}, DType::int8), -(1 << 26)}},
  };
  for (const auto& [op, args] : cases) {
    CAPTURE(op);
    Budget budget(Budget::Seconds(0.05), 1 << 30);
    CHECK_THROWS_WITH_AS(budget.apply([&] { evaluate(*find_kernel(op), args); }), Contains("limit on time"),
                         OverBudget);
  }
}

TEST_CASE("a norm over countless empty planes takes no time") {
  const Tensor statistics = zeros_tensor(DType::float32, {1 << 10});
  const Tensor input = zeros_tensor(DType::float32, {INT32_MAX, 1 << 10, 0});
  const Kernel& norm = *find_kernel("aten::_native_batch_norm_legit.no_stats_out");
  CHECK(evaluate(norm, {input, statistics, statistics, true, 0.1, 1e-5}).at(1).sizes == statistics.sizes);
}

TEST_CASE("a tensor that has moved is read whatever has taken its old slot") {
  MethodSketch sketch;
  const ValueIndex unwritten = sketch.tensor({2}, 64);
  const ValueIndex moved = sketch.add(TensorValue{DType::float32, {2}, {0}});
  sketch.method().instructions = {MoveCall{unwritten, moved}, MoveCall{sketch.add(std::string("text")), unwritten}};
  sketch.output(sketch.call("aten::neg.out", {moved, sketch.tensor({2}, 128)}));
  CHECK(sketch.check().findings.at(0).kind == FindingKind::unwritten_read);
  CHECK(elements(sketch.run().outputs().at(0).faithful) == std::vector<float>{0, 0});
}

TEST_CASE("an empty view may not have sizes whose strides overflow") {
  MethodSketch sketch;
  const ValueIndex base = sketch.input({0, 1, 1, 1}, 0);
  const ValueIndex large = sketch.integer(INT32_MAX);
  const ValueIndex sizes = sketch.add(IntList{{sketch.integer(0), large, large, large}});
  const ValueIndex view = sketch.add(TensorValue{DType::float32, {0, 1, 1, 1}, {0, 1, 2, 3}, Dynamism::bounded});
  sketch.method().operators = {"executorch_prim::et_view.default"};
  sketch.method().instructions = {KernelCall{0, {base, sizes, view}}};
  sketch.output(view);
  CHECK(sketch.run().diagnosis().verdict == Verdict::error);
}

TEST_CASE("threads that compete for the cores each get all their work done, or their own exception") {
  constexpr std::int64_t count = 1000;
  const auto compete = [](std::int64_t& rounds_right) {
    for (int round = 0; round < 200; ++round) {
      std::vector<int> visits(count);
      const auto visit = [&](std::int64_t begin, std::int64_t end) {
        if (round % 2 == 1 && end == count) fail("round {}", round);
        parallel_for(end - begin, 1, [&](std::int64_t first, std::int64_t last) {
          for (std::int64_t i = first; i < last; ++i) ++visits[begin + i];
        });
      };
      try {
        Budget(Budget::Seconds(60), 0).apply([&] { parallel_for(count, 10, visit); });
        rounds_right += round % 2 == 0 && std::ranges::count(visits, 1) == count ? 1 : 0;
      } catch (const Error& error) {
        rounds_right += error.what() == fmt::format("round {}", round) ? 1 : 0;
      }
    }
  };
  std::int64_t here = 0;
  std::int64_t there = 0;
  std::thread other(compete, std::ref(there));
  compete(here);
  other.join();
  CHECK(here == 200);
  CHECK(there == 200);
}

}  // namespace
}  // namespace dimscope
