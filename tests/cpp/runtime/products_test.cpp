// Every path through the product and convolution code, against the definitions written out as plain loops.

#include <doctest/doctest.h>

#include <random>
#include <string>
#include <vector>

#include "runtime/kernels/convolve.hpp"
#include "runtime/kernels/matrix.hpp"
#include "runtime/tensor/typed.hpp"

namespace dimscope {
namespace {

/// Small whole numbers, so that every dtype holds them and their sums exactly.
Tensor random_tensor(DType dtype, const Dims& sizes, const DimOrder& order = {}) {
  static std::mt19937 random(1);
  Tensor tensor = empty_tensor(dtype, sizes, order);
  const Results<double> values(tensor);
  for (double& value : values) value = static_cast<double>(random() % 7) - 3;
  values.store();
  return tensor;
}

std::vector<double> values_of(const Tensor& tensor) {
  const Values<double> values(tensor);
  return {values.begin(), values.end()};
}

std::vector<double> product_by_definition(const Tensor& a, const Tensor& b, const Tensor& start) {
  const Values<double> left(a);
  const Values<double> right(b);
  std::vector<double> sums = values_of(start);
  const std::int64_t inner = a.sizes[1];
  const std::int64_t columns = b.sizes[1];
  for (std::int64_t i = 0; i < std::ssize(sums); ++i) {
    for (std::int64_t k = 0; k < inner; ++k) {
      sums[i] += left[i / columns * inner + k] * right[k * columns + i % columns];
    }
  }
  return sums;
}

std::vector<double> convolution_by_definition(const Convolution& convolution, const Tensor& input, const Tensor& weight,
                                              const Dims& sizes) {
  const Values<double> in(input);
  const Values<double> taps(weight);
  const Axis& down = convolution.window[0];
  const Axis& across = convolution.window[1];
  std::vector<double> sums(element_count(sizes));
  for (std::int64_t i = 0; i < std::ssize(sums); ++i) {
    const std::int64_t image = i / sizes[3] / sizes[2] / sizes[1];
    const std::int64_t filter = i / sizes[3] / sizes[2] % sizes[1];
    const std::int64_t first_channel = filter / (sizes[1] / convolution.groups) * weight.sizes[1];
    const std::int64_t count = taps.size() / sizes[1];
    for (std::int64_t tap = 0; tap < count; ++tap) {
      const std::int64_t plane = image * input.sizes[1] + first_channel + tap / across.kernel / down.kernel;
      const std::int64_t y =
          i / sizes[3] % sizes[2] * down.stride + tap / across.kernel % down.kernel * down.dilation - down.before;
      const std::int64_t x = i % sizes[3] * across.stride + tap % across.kernel * across.dilation - across.before;
      if (y < 0 || y >= input.sizes[2] || x < 0 || x >= input.sizes[3]) continue;
      sums[i] += in[(plane * input.sizes[2] + y) * input.sizes[3] + x] * taps[filter * count + tap];
    }
  }
  return sums;
}

TEST_CASE("a product is right for every storage order of its three matrices") {
  const struct {
    std::string why;
    std::int64_t rows, inner, columns;
  } cases[] = {{"small", 3, 4, 5},
               {"no terms", 3, 0, 5},
               {"one row", 1, 150, 130},
               {"one column", 130, 150, 1},
               {"one term", 140, 1, 150},
               {"one result", 1, 20'000, 1},
               {"split by rows", 150, 90, 81},
               {"split by columns", 33, 200, 171}};
  for (const auto& c : cases) {
    for (const DType dtype : {DType::float32, DType::float64, DType::int64}) {
      for (int transposes = 0; transposes < 8; ++transposes) {
        CAPTURE(c.why);
        CAPTURE(transposes);
        const auto order = [&](int bit) { return (transposes >> bit & 1) != 0 ? DimOrder{1, 0} : DimOrder{0, 1}; };
        const Tensor a = random_tensor(dtype, {c.rows, c.inner}, order(0));
        const Tensor b = random_tensor(dtype, {c.inner, c.columns}, order(1));
        const Tensor sum = random_tensor(dtype, {c.rows, c.columns}, order(2));
        const std::vector<double> want = product_by_definition(a, b, sum);
        multiply_matrices(a, b, sum, Into::accumulate);
        CHECK(values_of(sum) == want);
      }
    }
  }
}

TEST_CASE("a product takes operands that are broadcast or have gaps") {
  const Tensor a = random_tensor(DType::float32, {1, 60}).expanded(Dims{40, 60});
  const Tensor b = random_tensor(DType::float32, {60, 100}).sliced(1, 1, 50, 2);
  const Tensor out = random_tensor(DType::float32, {40, 50});
  multiply_matrices(a, b, out);
  CHECK(values_of(out) == product_by_definition(a, b, zeros_tensor(DType::float32, out.sizes)));
}

TEST_CASE("a linear layer is right for a few tokens against a large weight") {
  for (const DType dtype : {DType::float32, DType::float16, DType::bfloat16}) {
    const Tensor input = random_tensor(dtype, {3, 7, 400});
    const Tensor weight = random_tensor(dtype, {301, 400});
    const Tensor bias = random_tensor(dtype, {301});
    const Tensor out = empty_tensor(DType::float32, {3, 7, 301});
    linear(input, weight, &bias, out);
    CHECK(values_of(out) ==
          product_by_definition(as_matrix(input, 2), weight.transposed(0, 1), bias.expanded(out.sizes)));
  }
}

TEST_CASE("a convolution is right for every layout of its tensors") {
  const struct {
    std::string why;
    Dims input, weight;
    Axis axis;
    std::int64_t groups;
  } cases[] = {{"pointwise", {2, 24, 9, 7}, {20, 24, 1, 1}, {}, 1},
               {"strided pointwise", {1, 24, 9, 8}, {40, 24, 1, 1}, {.stride = 2}, 1},
               {"padded at one end", {2, 6, 9, 7}, {4, 3, 3, 3}, {.kernel = 3, .dilation = 2, .after = 2}, 2},
               {"depthwise", {2, 5, 9, 7}, {10, 1, 3, 3}, {.kernel = 3, .stride = 2, .before = 1, .after = 1}, 5},
               {"in several bands", {1, 16, 101, 80}, {2, 16, 3, 3}, {.kernel = 3, .before = 1, .after = 1}, 1}};
  for (const auto& c : cases) {
    const Convolution convolution{.window = {c.axis, c.axis}, .groups = c.groups};
    const Tensor input = random_tensor(DType::float32, c.input);
    const Tensor weight = random_tensor(DType::float32, c.weight);
    const Dims sizes = convolved_sizes(convolution, input, weight, nullptr);
    const std::vector<double> want = convolution_by_definition(convolution, input, weight, sizes);
    for (int layouts = 0; layouts < 8; ++layouts) {
      CAPTURE(c.why);
      CAPTURE(layouts);
      const auto order = [&](int bit) {
        return (layouts >> bit & 1) != 0 ? channels_last_order(4) : contiguous_order(4);
      };
      const Tensor out = random_tensor(DType::float32, sizes, order(2));
      convolve(convolution, laid_out(input, order(0)), laid_out(weight, order(1)), nullptr, out);
      CHECK(values_of(out) == want);
    }
  }
}

}  // namespace
}  // namespace dimscope
