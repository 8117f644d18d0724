// Calls every kernel with arguments drawn at random from its schema, most of them senseless, as a damaged file's are.

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <random>

#include "model/base/error.hpp"
#include "runtime/evaluate.hpp"
#include "runtime/kernels/vector_math.hpp"
#include "runtime/tensor/agreement.hpp"
#include "runtime/tensor/typed.hpp"

namespace dimscope {
namespace {

constexpr int calls_per_kernel = 400;
constexpr std::int64_t most_result_elements = 100'000;

class Arguments {
 public:
  explicit Arguments(unsigned seed) : generator_(seed) {}

  std::vector<Arg> draw(const Schema& schema) {
    usual_sizes_ = sizes();
    std::vector<Arg> args;
    for (const Parameter& parameter : schema.parameters) args.push_back(parameter.is_out ? Arg() : argument(parameter));
    return args;
  }

 private:
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(generator_() % limit); }

  std::int64_t integer() {
    using Limits = std::numeric_limits<std::int64_t>;
    constexpr std::array<std::int64_t, 6> extremes{Limits::min(), Limits::max(), 1LL << 31, 1LL << 32, -7, 7};
    constexpr std::array<std::int64_t, 8> usual{0, 0, 1, 1, 1, 2, 3, -1};
    return below(12) == 0 ? extremes[below(extremes.size())] : usual[below(usual.size())];
  }

  Dims sizes() {
    Dims drawn(below(6));
    for (std::int64_t& size : drawn) size = below(16) == 0 ? 0 : 1 + below(4);
    return drawn;
  }

  Dims integers() {
    if (below(6) == 0) return usual_sizes_;
    Dims drawn(below(5));
    for (std::int64_t& value : drawn) value = integer();
    return drawn;
  }

  Tensor tensor(bool is_index) {
    constexpr std::array dtypes{DType::float64, DType::float16, DType::int64,    DType::int32,
                                DType::uint8,   DType::boolean, DType::complex64};
    const DType usual = is_index ? DType::int64 : DType::float32;
    const std::int64_t kind = below(4);
    const Dims drawn = kind < 2 ? usual_sizes_ : kind == 2 ? Dims{1 + below(4)} : sizes();
    const Results<double> values(empty_tensor(DType::float64, drawn));
    for (double& value : values) value = static_cast<double>(below(40) == 0 ? integer() : below(2));
    return contiguous(values.tensor(), below(4) == 0 ? dtypes[below(dtypes.size())] : usual);
  }

  Arg argument(const Parameter& parameter) {
    std::string_view type = parameter.type;
    if (type.ends_with('?')) {
      if (below(2) == 0) return {};
      type.remove_suffix(1);
    }
    if (type == "Tensor") return tensor(parameter.name.starts_with("ind"));
    if (type == "Tensor[]") return Tensors{tensor(false), tensor(false)};
    if (type == "Tensor?[]") {
      OptionalTensors indices(below(3));
      for (auto& index : indices) index = below(3) == 0 ? std::nullopt : std::optional(tensor(true));
      return indices;
    }
    if (type == "float[]") return std::vector<double>(below(3), static_cast<double>(integer()));
    if (type.ends_with("[]")) return integers();
    if (type == "str") return std::string("none");
    if (type == "bool") return Scalar(below(2) == 0);
    if (type == "float") return Scalar(static_cast<double>(integer()) / 2);
    return Scalar(integer());
  }

  std::mt19937 generator_;
  Dims usual_sizes_;
};

/// The same elements under the same label, stored in reverse dim order, with gaps and with the last dim backwards.
Tensor scattered(const Tensor& tensor) {
  if (tensor.rank() == 0 || tensor.numel() == 0) return tensor;
  Dims sizes = tensor.sizes;
  sizes.back() *= 2;
  DimOrder reversed = contiguous_order(sizes.size());
  std::ranges::reverse(reversed);
  const Tensor view = zeros_tensor(tensor.dtype, sizes, reversed).sliced(-1, sizes.back() - 1, tensor.size(-1), -2);
  copy_elements(tensor, view);
  return view;
}

/// Absent if the kernel refuses, or if the results would be large.
std::optional<Tensors> results_of(const Kernel& kernel, const std::vector<Arg>& args) {
  try {
    for (const Shape& shape : kernel.infer ? infer_shapes(kernel, args) : Shapes()) {
      validate_sizes(shape.sizes);
      if (element_count(shape.sizes) > most_result_elements) return std::nullopt;
    }
    return evaluate(kernel, args);
  } catch (const Refusal&) {
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

TEST_CASE("a kernel refuses or runs on any arguments, and its results do not depend on strides") {
  int accepted = 0;
  for (const Kernel& kernel : all_kernels()) {
    // It leaves the slots before its own unwritten.
    if (kernel.name == "executorch_prim::et_copy_index.tensor") continue;
    CAPTURE(kernel.name);
    for (int seed = 0; seed < calls_per_kernel; ++seed) {
      CAPTURE(seed);
      Call call = make_call(kernel, Arguments(seed).draw(*find_schema(kernel.name)));
      const auto expected = results_of(kernel, call.args);
      if (!expected) continue;
      ++accepted;
      call.for_each_tensor([](Tensor& tensor, std::size_t, int) { tensor = scattered(tensor); });
      const auto actual = results_of(kernel, call.args);
      REQUIRE(actual.has_value());
      for (std::size_t i = 0; i < expected->size(); ++i) CHECK_FALSE(compare_values((*actual)[i], (*expected)[i]));
    }
  }
  CHECK(accepted > 50 * std::ssize(all_kernels()));
}

TEST_CASE("vector_exp agrees with the C library from underflow to overflow") {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  double worst = 0;
  for (int step = -87'000; step < 88'700; ++step) {
    const float x = static_cast<float>(step) / 1000;
    worst = std::max(worst, std::abs(vector_exp(x) / std::exp(static_cast<double>(x)) - 1));
  }
  CHECK(worst < 2 * std::numeric_limits<float>::epsilon());
  CHECK(vector_exp(-infinity) == 0);
  CHECK(vector_exp(-110.0F) == 0);
  CHECK(vector_exp(88.8F) == infinity);
  CHECK(std::isnan(vector_exp(std::nanf(""))));
}

}  // namespace dimscope
