// The static check on operands that are too large to try whole. The same program at small sizes, where a run computes
// both results, is the oracle.

#include <doctest/doctest.h>

#include <functional>

#include "runtime/contract/miniature.hpp"
#include "tests/cpp/runtime/method_sketch.hpp"

namespace dimscope {
namespace {

const DimOrder channels_last{0, 2, 3, 1};
constexpr Target old_release{{1, 1, 0}};
constexpr std::uint64_t far = std::uint64_t{1} << 40;

ValueIndex int_list(MethodSketch& sketch, const Dims& numbers) {
  IntList list;
  for (const std::int64_t number : numbers) list.items.push_back(sketch.integer(number));
  return sketch.add(list);
}

MethodSketch with_image(const Dims& sizes) {
  MethodSketch sketch;
  sketch.method().arena_sizes[1] = 4 * far;
  sketch.input(sizes, 0, channels_last);
  return sketch;
}

MethodSketch flipping(const Dims& sizes, const Dims& dims) {
  MethodSketch sketch = with_image(sizes);
  sketch.output(sketch.call("aten::flip.out", {0, int_list(sketch, dims), sketch.tensor(sizes, far, channels_last)}));
  return sketch;
}

/// Sums a flattened view of the image along these dims.
MethodSketch summing(const Dims& sizes, const Dims& dims) {
  MethodSketch sketch = with_image(sizes);
  Dims flat{sizes[0], sizes[1], sizes[2] * sizes[3]};
  const ValueIndex view = sketch.tensor(flat, 0);
  for (const std::int64_t dim : dims) flat[dim] = 1;
  sketch.output(sketch.call("aten::sum.IntList_out", {view, int_list(sketch, dims), sketch.add(true), sketch.add({}),
                                                      sketch.tensor(flat, far)}));
  return sketch;
}

TEST_CASE("a large misaddressed operand is harmful just where a small one is") {
  const struct {
    MethodSketch (*program)(const Dims&, const Dims&);
    Dims dims;
    Verdict verdict;
  } cases[] = {
      {flipping, {1, 2, 3}, Verdict::ok}, {flipping, {0, 1, 2, 3}, Verdict::ok}, {flipping, {3}, Verdict::wrong},
      {flipping, {2, 3}, Verdict::wrong}, {summing, {0, 1, 2}, Verdict::ok},     {summing, {1, 2}, Verdict::ok},
      {summing, {2}, Verdict::wrong},     {summing, {0}, Verdict::wrong},
  };
  for (const auto& [program, dims, verdict] : cases) {
    CAPTURE(format_order(dims));
    CHECK(program({2, 3, 4, 5}, dims).run({.target = old_release}).prediction().verdict == verdict);
    CHECK(program({32, 64, 300, 500}, dims).check(old_release).verdict == verdict);
  }
}

TEST_CASE("a misaddressing that cannot be tried is unchecked, and neither an error nor fine") {
  const Prediction prediction = flipping({1, 4096, 64, 64}, {3}).check(old_release);
  CHECK(prediction.verdict == Verdict::unknown);
  CHECK(prediction.faults.at(0).message.contains("only a run can tell"));
}

TEST_CASE("the miniature of a reshape splits and merges the same dims") {
  CHECK(miniature_of_reshape(Dims{1, 768, 14, 3}, Dims{12, 64, 42}) == std::pair(Dims{1, 64, 8, 3}, Dims{8, 8, 24}));
  CHECK_FALSE(miniature_of_reshape(Dims{20, 30}, Dims{30, 20}));
}

}  // namespace
}  // namespace dimscope
