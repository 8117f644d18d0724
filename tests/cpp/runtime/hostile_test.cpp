// Programs that no compiler emits: each must end in a fault, or be stopped by a limit that is named.

#include <doctest/doctest.h>

#include <cstdlib>
#include <thread>

#include "runtime/evaluate.hpp"
#include "runtime/usable_inputs.hpp"
#include "runtime/work/budget.hpp"
#include "runtime/work/parallel.hpp"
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

TEST_CASE("a run that needs more memory than there is is refused before it takes any") {
  MethodSketch vast = asking_for(1 << 25, 1 << 24);
  CHECK(vast.check().verdict == Verdict::ok);
  CHECK_THROWS_WITH_AS(vast.run(), Contains("at once, which is over the limit on memory"), OverBudget);
  CHECK(asking_for(1 << 10, 1 << 10).run().state() == Run::State::finished);
}

TEST_CASE("large sizes that do not fit one another get little memory, unless the environment allows more") {
  MethodSketch sketch;
  sketch.method().arena_sizes[1] = vast_arena;
  const ValueIndex x = sketch.input({1 << 20}, 0);
  sketch.output(sketch.call("aten::neg.out", {x, sketch.tensor({4}, 1ULL << 40)}));
  CHECK(run_on_own_inputs(sketch.program, sketch.method(), {}).run.prediction().verdict == Verdict::error);
  {
    const LimitFactor factor("0.003");
    CHECK_THROWS_WITH_AS(sketch.run(), Contains("limit on memory"), OverBudget);
  }
  sketch.declared(x).sizes = {1 << 29};
  CHECK_THROWS_WITH_AS(run_on_own_inputs(sketch.program, sketch.method(), {}), Contains("finds a fault"), OverBudget);
}

TEST_CASE("a loop is charged for each time that it goes round") {
  const LimitFactor factor("0.002");
  MethodSketch sketch;
  sketch.tensor({1 << 24}, 0);
  sketch.method().arena_sizes[1] = vast_arena;
  sketch.call("aten::neg.out", {sketch.input({1024}, 0), sketch.tensor({1024}, 8192)});
  sketch.method().instructions.emplace_back(JumpFalseCall{sketch.add(false), 0});
  CHECK_THROWS_WITH_AS(sketch.run(), Contains("limit on work"), OverBudget);
}

TEST_CASE("the cost of a kernel whose work is far more than its operands' size is known from the sizes") {
  const auto meta = [](Dims sizes, DType dtype = DType::float32) { return meta_tensor(dtype, std::move(sizes)); };
  const Dims one{1};
  const struct {
    std::string op;
    std::vector<Arg> args;
    double least_operations;
  } cases[] = {
      {"aten::mm.out", {meta({2000, 2000}, DType::int64), meta({2000, 2000}, DType::int64)}, 8e9},
      {"aten::convolution.out",
       {meta({1, 2, 2000, 2000}), meta({2, 1, 900, 900}), {}, one, Dims{0}, one, false, Dims{0}, 2},
       1e12},
      {"aten::max_pool2d_with_indices.out", {meta({1, 2000, 2000}), Dims{1000}, one, Dims{0}, one, false}, 1e12},
      {"aten::_pdist_forward.out", {meta({2000, 4000}), 3.5}, 7e9},
      {"aten::_fft_r2c.out", {meta({1'000'003}), Dims{0}, 0, true}, 1e12},
      {"aten::_upsample_bilinear2d_aa.out", {meta({1, 1, 100'000, 1}), Dims{1, 100'000}, false}, 1e10},
  };
  for (const auto& [op, args, least_operations] : cases) {
    CAPTURE(op);
    const Kernel& kernel = *find_kernel(op);
    std::vector<Arg> with_results = args;
    const auto& parameters = find_schema(op)->parameters;
    with_results.resize(std::ranges::count(parameters, false, &Parameter::is_out));
    for (const Shape& shape : infer_shapes(kernel, args)) with_results.emplace_back(meta(shape.sizes, shape.dtype));
    CHECK(cost_of(kernel, make_call(kernel, with_results)).operations >= least_operations);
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
  CHECK(sketch.check().faults.at(0).kind == FindingKind::unwritten_read);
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
  CHECK(sketch.run().prediction().verdict == Verdict::error);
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
        parallel_for(count, 10, visit);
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
