// mm, bmm, addmm and linear.

#include <algorithm>
#include <cmath>

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/matrix.hpp"
#include "runtime/tensor/typed.hpp"

namespace dimscope {
namespace {

using enum KernelLibrary;

/// The optimized kernels pass BLAS a leading dimension of 0, which it rejects.
bool blas_gets_no_terms(const Call& call) {
  const Tensor& first = call.tensor(0);
  const bool writes = !call.has("out") || call.tensor("out").numel() > 0;
  return first.size(-1) == 0 && dtypes::floats.contains(first.dtype) && !call.has("bias") && writes;
}

bool batches_have_no_terms(const Call& call) {
  const Tensor& self = call.tensor("self");
  return self.size(-1) == 0 && self.size(0) > 0 && self.size(-2) > 0 && call.tensor("mat2").size(-1) > 0;
}

constexpr std::string_view unwritten_text = "never writes its output if the inner size is 0, where PyTorch gives zeros";
constexpr Quirk skips_empty_product = quirk("skips-empty-product", unwritten_text, blas_gets_no_terms);
constexpr Quirk skips_empty_batches = quirk("skips-empty-product", unwritten_text, batches_have_no_terms);
constexpr Quirk scales_ignored_self =
    quirk("reads-self-at-beta-0", "lets a NaN or infinity in self through when beta is 0, where PyTorch ignores self");

Shape product_shape(const Tensor& a, const Tensor& b, std::int64_t rank) {
  require(a.rank() == rank && b.rank() == rank, "the operands have ranks {} and {}, not {}", a.rank(), b.rank(), rank);
  require(a.dtype == b.dtype, "the operands are {} and {}", name_of(a.dtype), name_of(b.dtype));
  if (a.size(-1) != b.size(-2) || (rank == 3 && a.size(0) != b.size(0))) {
    refuse(fmt::format("{} and {} cannot be multiplied", format_sizes(a.sizes), format_sizes(b.sizes)));
  }
  Shape shape = shape_of(a);
  shape.sizes.back() = b.size(-1);
  return shape;
}

Shapes infer_mm(const Call& call) { return {product_shape(call.tensor("self"), call.tensor("mat2"), 2)}; }

void run_mm(const Call& call) {
  if (blas_gets_no_terms(call) && call.follows(skips_empty_product)) return;
  linear(call.tensor("self"), call.tensor("mat2").transposed(0, 1), nullptr, call.out());
}

Shapes infer_bmm(const Call& call) { return {product_shape(call.tensor("self"), call.tensor("mat2"), 3)}; }

void run_bmm(const Call& call) {
  if (batches_have_no_terms(call) && call.follows(skips_empty_batches)) return;
  const Tensor& self = call.tensor("self");
  const Tensor weights = call.tensor("mat2").transposed(1, 2);
  const Tensor& out = call.out();
  const double operations = static_cast<double>(out.size(1) * out.size(2)) * static_cast<double>(self.size(2));
  for_each_product(out.size(0), operations, [&](std::int64_t batch) {
    linear(self.selected(0, batch), weights.selected(0, batch), nullptr, out.selected(0, batch));
  });
}

void require_broadcasts(const Tensor& addend, const Shape& result) {
  require(addend.dtype == result.dtype, "the addend is {}, not {}", name_of(addend.dtype), name_of(result.dtype));
  if (broadcast_sizes(addend.sizes, result.sizes) != result.sizes) {
    refuse(fmt::format("{} does not broadcast to {}", format_sizes(addend.sizes), format_sizes(result.sizes)));
  }
}

Shapes infer_addmm(const Call& call) {
  const Shape shape = product_shape(call.tensor("mat1"), call.tensor("mat2"), 2);
  require_broadcasts(call.tensor("self"), shape);
  return {shape};
}

bool is_finite(const Tensor& tensor) {
  return std::ranges::all_of(Values<double>(tensor), [](double value) { return std::isfinite(value); });
}

void run_addmm(const Call& call) {
  const Tensor& self = call.tensor("self");
  const Tensor& mat1 = call.tensor("mat1");
  const Tensor weight = call.tensor("mat2").transposed(0, 1);
  if (call.real("alpha") == 1 && call.real("beta") == 1) return linear(mat1, weight, &self, call.out());

  const DType dtype = product_dtype(self.dtype);
  const Tensor product = empty_tensor(dtype, call.out().sizes);
  linear(mat1, weight, nullptr, product);
  const Tensor sum = zeros_tensor(dtype, product.sizes);
  add_products(sum, product, scalar_tensor(dtype, call.scalar("alpha")));
  if (call.real("beta") != 0 || (!is_finite(self) && call.follows(scales_ignored_self))) {
    add_products(sum, self, scalar_tensor(dtype, call.scalar("beta")));
  }
  copy_elements(sum, call.out());
}

Shapes infer_linear(const Call& call) {
  const Tensor& input = call.tensor("input");
  const Tensor& weight = call.tensor("weight");
  require(input.rank() >= 1 && weight.rank() == 2, "input and weight have ranks {} and {}", input.rank(),
          weight.rank());
  require(input.dtype == weight.dtype, "input is {} and weight is {}", name_of(input.dtype), name_of(weight.dtype));
  require(input.size(-1) == weight.size(1), "input has {} features and weight takes {}", input.size(-1),
          weight.size(1));
  Shape shape = shape_of(input);
  shape.sizes.back() = weight.size(0);
  if (const Tensor* bias = call.optional_tensor("bias")) require_broadcasts(*bias, shape);
  return {shape};
}

void run_linear(const Call& call) {
  if (blas_gets_no_terms(call) && call.follows(skips_empty_product)) return;
  linear(call.tensor("input"), call.tensor("weight"), call.optional_tensor("bias"), call.out());
}

/// `left` is the position of the operand whose last dim is summed over.
template <int left>
Cost product_cost(const Call& call) {
  const Tensor& operand = call.tensor(left);
  return cost_per_result(call, static_cast<double>(operand.size(-1)) * operations_per_term(operand.dtype));
}

/// The optimized mm and bmm checked no layout before 1.5.
Kernel plain_product(Kernel kernel, DTypeSet dtypes, const Quirk& skips) {
  const Names operands{"self", "mat2", "out"};
  kernel.guards = {same_dtype(operands),
                   same_dim_order(operands).only(portable),
                   default_dim_order({"self"}).only(portable),
                   same_dim_order(operands).since({1, 5}).only(wheel),
                   default_dim_order({"self"}).since({1, 5}).only(wheel),
                   dtype_in({"self"}, dtypes)};
  kernel.assumes = {as_if_contiguous(operands).until({1, 4}).only(wheel)};
  kernel.quirks = {skips.only(wheel)};
  kernel.extra_cost = product_cost<0>;
  return kernel;
}

}  // namespace

Kernels product_kernels() {
  return {
      plain_product({.name = "aten::mm.out", .infer = infer_mm, .run = run_mm}, dtypes::realhbf16, skips_empty_product),
      plain_product({.name = "aten::bmm.out", .infer = infer_bmm, .run = run_bmm}, dtypes::realhbf16 | dtypes::complexh,
                    skips_empty_batches),
      {.name = "aten::addmm.out",
       .infer = infer_addmm,
       .run = run_addmm,
       .guards = {same_dtype({"self", "out"}), same_dim_order({"self", "mat1", "mat2", "out"}),
                  default_dim_order({"self"}), dtype_in({"self"}, dtypes::realhbf16)},
       .quirks = {scales_ignored_self},
       .extra_cost = product_cost<1>},
      {.name = "aten::linear.out",
       .infer = infer_linear,
       .run = run_linear,
       .guards = {guard("input has rank 2 or more", [](const Call& call) { return call.tensor("input").rank() >= 2; }),
                  same_dtype({"input", "out"}),
                  guard("bias has rank 1",
                        [](const Call& call) { return !call.has("bias") || call.tensor("bias").rank() == 1; }),
                  dtype_in({"out"}, dtypes::realhbf16)},
       .assumes = {as_if_contiguous({"input", "weight", "out"})},
       .quirks = {skips_empty_product},
       .extra_cost = product_cost<0>},
  };
}

}  // namespace dimscope
