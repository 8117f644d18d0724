// quantized_decomposed:: operators whose weight alone is quantized: embeddings and mixed products.

#include <algorithm>
#include <utility>

#include "runtime/kernels/affine.hpp"
#include "runtime/kernels/families.hpp"
#include "runtime/kernels/matrix.hpp"
#include "runtime/tensor/typed.hpp"

namespace dimscope {
namespace {

bool scales_differ_from_out(const Call& call) {
  return call.has("out") && call.tensor("out").numel() > 0 &&
         call.tensor("weight_scales").dtype != call.tensor("out").dtype;
}

constexpr Quirk misreads_scales =
    quirk("misreads-scales", "reads the scales as if they had out's dtype", scales_differ_from_out);

/// How many scales each row of the weight has.
std::int64_t groups_of(const Call& call) {
  const Tensor& weight = call.tensor("weight");
  const Tensor& scales = call.tensor("weight_scales");
  const Tensor* zero_points = call.optional_tensor("weight_zero_points");
  require(weight.rank() == 2, "weight has rank {}, not 2", weight.rank());
  require((scales.rank() == 1 || scales.rank() == 2) && scales.sizes[0] == weight.sizes[0] && scales.size(-1) > 0,
          "weight_scales does not have a row for each of weight's");
  require(zero_points == nullptr || zero_points->sizes == scales.sizes, "the zero points and scales differ in size");
  return scales.rank() == 2 ? scales.sizes[1] : 1;
}

Affine affine_of_row(const Call& call, std::int64_t row, std::int64_t run) {
  const Tensor scales = call.tensor("weight_scales").selected(0, row);
  if (!call.has("weight_zero_points")) return affine_of(scales, nullptr, run);
  const Tensor zero_points = call.tensor("weight_zero_points").selected(0, row);
  return affine_of(scales, &zero_points, run);
}

template <int bits>
Shapes infer_embedding(const Call& call) {
  const std::int64_t groups = groups_of(call);
  const std::int64_t width = call.tensor("weight").sizes[1] * (8 / bits);
  if (width % groups != 0) abort_process(fmt::format("{} groups do not divide a row of {}", groups, width));
  Dims sizes = call.tensor("indices").sizes;
  sizes.push_back(width);
  // PyTorch's packed forms give float32 unless told otherwise.
  const DType usual = bits == 8 ? call.tensor("weight_scales").dtype : DType::float32;
  return {{call.dtype_or("dtype", usual), sizes}};
}

/// Packed codes are stored with half their range added.
template <int bits>
void dequantize_row(const Call& call, std::int64_t row, const Tensor& values) {
  Affine affine = affine_of_row(call, row, values.numel() / groups_of(call));
  const Tensor codes = call.tensor("weight").selected(0, row);
  if (bits == 8) return dequantize(affine, codes, values);
  for (float& zero_point : affine.zero_points) zero_point += 1 << (bits - 1);
  dequantize(affine, unpacked(codes, bits, bits == 4 ? Packing::high_first : Packing::low_first), values);
}

template <int bits>
void run_embedding(const Call& call) {
  if (scales_differ_from_out(call) && call.follows(misreads_scales)) {
    out_of_bounds(fmt::format("it reads {} scales as {}", name_of(call.tensor("weight_scales").dtype),
                              name_of(call.out().dtype)));
  }
  const Values<std::int64_t> indices(call.tensor("indices"));
  const Results<float> out(call.out());
  const Tensor rows = as_matrix(out.tensor(), call.out().rank() - 1);
  const std::int64_t count = call.tensor("weight").sizes[0];
  for (std::int64_t i = 0; i < indices.size(); ++i) {
    if (indices[i] < 0 || indices[i] >= count) {
      // Only the 8-bit kernel checks.
      const auto stop = bits == 8 ? abort_process : out_of_bounds;
      stop(fmt::format("index {} is outside a weight of {} rows", indices[i], count));
    }
    dequantize_row<bits>(call, indices[i], rows.selected(0, i));
  }
  out.store();
}

template <int bits>
Kernel embedding(std::string_view overload, std::vector<Quirk> quirks = {}) {
  constexpr DTypeSet before_bfloat16{DType::float32, DType::float16};
  const Names floats{"weight_scales", "out"};
  std::vector guards{dtype_in({"weight"}, bits == 8 ? DTypeSet{DType::uint8, DType::int8} : DTypeSet{DType::uint8}),
                     dtype_in(floats, before_bfloat16).until({1, 3}),
                     dtype_in(floats, before_bfloat16 | DTypeSet{DType::bfloat16}).since({1, 4}),
                     same_dtype({"weight_zero_points", "out"})};
  if (bits == 8) {
    guards.push_back(dtype_in({"indices"}, {DType::int64}));
  } else {
    guards.push_back(dtype_in({"indices"}, {DType::int64}).until({1, 0}));
    guards.push_back(dtype_in({"indices"}, {DType::int32, DType::int64}).since({1, 1}));
  }
  for (Guard& each : guards) each = each.aborting();
  return {.name = fmt::format("quantized_decomposed::embedding_{}", overload),
          .infer = infer_embedding<bits>,
          .run = run_embedding<bits>,
          .guards = std::move(guards),
          .assumes = {as_if_contiguous({"weight", "weight_scales", "weight_zero_points", "indices", "out"})},
          .quirks = std::move(quirks)};
}

/// `inner_dim` is the dim of the weight that the product sums over.
template <int inner_dim>
Shapes infer_mixed(const Call& call) {
  const Tensor& input = call.tensor("input");
  const Tensor& weight = call.tensor("weight");
  const std::int64_t groups = groups_of(call);
  require(inner_dim == 1 || call.tensor("weight_scales").rank() == 1, "weight_scales has rank 2, not 1");
  require(groups <= std::max<std::int64_t>(weight.sizes[1], 1), "a row of weight has more scales than elements");
  require(input.rank() == 2 && input.sizes[1] == weight.sizes[inner_dim], "input and weight cannot be multiplied");
  return {{call.dtype_or("dtype", input.dtype), {input.sizes[0], weight.sizes[1 - inner_dim]}}};
}

template <int inner_dim>
void run_mixed(const Call& call) {
  const Tensor& codes = call.tensor("weight");
  const Tensor weight = empty_tensor(DType::float32, codes.sizes);
  const std::int64_t groups = groups_of(call);
  const std::int64_t run = (codes.sizes[1] + groups - 1) / groups;  // The last group may be short.
  for (std::int64_t row = 0; row < codes.sizes[0]; ++row) {
    dequantize(affine_of_row(call, row, run), codes.selected(0, row), weight.selected(0, row));
  }
  linear(converted(call.tensor("input"), DType::float32), weight.transposed(inner_dim, 1), nullptr, call.out());
}

template <int inner_dim>
Kernel mixed_product(std::string_view name, Names same) {
  return {
      .name = fmt::format("quantized_decomposed::{}.out", name),
      .infer = infer_mixed<inner_dim>,
      .run = run_mixed<inner_dim>,
      .guards = {same_dtype(std::move(same)), dtype_in({"weight"}, {DType::int8}),
                 dtype_in({"input"}, {DType::float32, DType::float16}),
                 guard("there are no zero points", [](const Call& call) { return !call.has("weight_zero_points"); })},
      .assumes = {as_if_contiguous({"input", "weight", "weight_scales", "out"})},
      .extra_cost = [](const Call& call) {
        return cost_per_result(
            call, static_cast<double>(call.tensor("input").size(-1)) * operations_per_term(DType::float32));
      }};
}

}  // namespace

Kernels quantized_weight_kernels() {
  return {embedding<8>("byte.out", {misreads_scales}),
          embedding<8>("byte.dtype_out"),
          embedding<4>("4bit.out", {misreads_scales}),
          embedding<4>("4bit.dtype_out"),
          embedding<2>("2bit.out", {misreads_scales}),
          embedding<2>("2bit.dtype_out"),
          mixed_product<0>("mixed_mm", {"input", "weight_scales", "out"}),
          mixed_product<1>("mixed_linear", {"input", "weight_scales"})};
}

}  // namespace dimscope
