// Operators that reduce each fiber to a number. The real ones read by strides, and write in the default order.

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/fibers.hpp"
#include "runtime/kernels/operands.hpp"

namespace dimscope {
namespace {

constexpr Quirk sums_in_float32 =
    quirk("sums-in-float32", "adds integers along a single dim in float32, which rounds a total above 2^24");
constexpr Quirk nan_without_freedom = quirk(
    "nan-without-freedom", "returns NaN where the correction is at least the count; PyTorch's variance is infinite");

/// All dims where the call names none, except that `any` takes an empty list at its word.
Dims reduced_dims(const Call& call) {
  const Tensor& self = call.tensor("self");
  const Dims dims = dim_or_dims(call);
  const bool is_literal = call.has("dim") && call.schema->name == "aten::any.dims_out";
  return dims.empty() && !is_literal ? contiguous_order(self.sizes.size()) : distinct_dims(dims, self.rank());
}

Shape reduced_shape(const Call& call, DType dtype) {
  const Tensor& self = call.tensor("self");
  const Dims dims = reduced_dims(call);
  const bool keeps_dims = call.has("keepdim") && call.boolean("keepdim");
  Shape shape{dtype, {}};
  for (std::int64_t dim = 0; dim < self.rank(); ++dim) {
    if (!std::ranges::contains(dims, dim)) {
      shape.sizes.push_back(self.sizes[dim]);
    } else if (keeps_dims) {
      shape.sizes.push_back(1);
    }
  }
  return shape;
}

/// Stores `reduce(fiber)` for each fiber of self.
template <class T, class Reduce>
void reduce_fibers(const Tensor& self, DimsView dims, const Tensor& out, Reduce&& reduce) {
  const Results<T> results(out);
  Fibers<T>(self, dims).for_each([&](std::int64_t fiber, std::span<const T> values) {
    results[fiber] = reduce(values);
  });
  results.store();
}

Shapes infer_total(const Call& call) {
  const DType dtype = call.tensor("self").dtype;
  return {reduced_shape(call, call.dtype_or("dtype", dtypes::intb.contains(dtype) ? DType::int64 : dtype))};
}

Shapes infer_mean(const Call& call) {
  const DType dtype = call.dtype_or("dtype", call.tensor("self").dtype);
  require(is_floating(dtype) || is_complex(dtype), "a mean cannot have dtype {}", name_of(dtype));
  return {reduced_shape(call, dtype)};
}

/// Divides each total by `divisor`.
void add_floats(const Call& call, std::int64_t divisor) {
  const Tensor& out = call.out();
  const Tensor& self = call.tensor("self");
  const Tensor parts = as_real(is_complex(self.dtype) == is_complex(out.dtype) ? self : contiguous(self, out.dtype));
  const Dims dims = reduced_dims(call);
  const DType totals = dtype_of_totals(call, out.dtype, fiber_length(self, dims));
  visit_floating(real_part_of(out.dtype), [&]<class T>() {
    reduce_fibers<T>(parts, dims, as_real(out), [&](std::span<const T> fiber) {
      return static_cast<T>(total_of(fiber, totals) / static_cast<double>(divisor));
    });
  });
}

bool takes_optimized_sum(const Call& call) {
  return dim_or_dims(call).size() == 1 && call.tensor("self").dtype == call.out().dtype;
}

void add_integers(const Call& call) {
  const bool may_round = takes_optimized_sum(call);
  reduce_fibers<std::int64_t>(call.tensor("self"), reduced_dims(call), call.out(), [&](auto fiber) {
    std::uint64_t total = 0;
    double magnitude = 0;
    for (const std::int64_t value : fiber) {
      total += static_cast<std::uint64_t>(value);
      magnitude += std::abs(static_cast<double>(value));
    }
    const bool rounds = may_round && magnitude > 0x1p24 && call.follows(sums_in_float32);
    return rounds ? convert_number<std::int64_t>(total_of(fiber, DType::float32)) : static_cast<std::int64_t>(total);
  });
}

void run_sum(const Call& call) {
  if (dtypes::intb.contains(call.out().dtype)) return add_integers(call);
  add_floats(call, 1);
}

void run_mean(const Call& call) { add_floats(call, fiber_length(call.tensor("self"), reduced_dims(call))); }

/// The real kernel multiplies in float16 or bfloat16. So does PyTorch, so that is no quirk.
void run_prod(const Call& call) {
  const DType dtype = call.out().dtype;
  if (is_complex(dtype)) cannot_tell("dimscope does not multiply complex numbers along a dim");
  visit_real(dtype, [&]<class T>() {
    reduce_fibers<T>(call.tensor("self"), reduced_dims(call), call.out(), [](std::span<const T> fiber) {
      RunningTotal<T> product = 1;
      for (const T value : fiber) product *= value;
      return static_cast<T>(product);
    });
  });
}

Shapes infer_any(const Call& call) {
  return {reduced_shape(call, call.tensor("self").dtype == DType::uint8 ? DType::uint8 : DType::boolean)};
}

void run_any(const Call& call) {
  const Tensor truths = contiguous(call.tensor("self"), DType::boolean);
  reduce_fibers<std::uint8_t>(truths, reduced_dims(call), call.out(),
                              [](auto fiber) { return std::ranges::contains(fiber, 1); });
}

Shapes infer_variance(const Call& call) {
  const DType dtype = call.tensor("self").dtype;
  require(is_floating(dtype), "self is {}, and a variance needs a floating type", name_of(dtype));
  return Shapes(call.schema->index_of("out1") ? 2 : 1, reduced_shape(call, dtype));
}

void run_variance(const Call& call) {
  const Tensor& self = call.tensor("self");
  const Dims dims = reduced_dims(call);
  const std::int64_t length = fiber_length(self, dims);
  const double correction = call.has("unbiased") ? call.boolean("unbiased") : call.real_or("correction", 1);
  const double freedom = std::max(static_cast<double>(length) - correction, 0.0);
  const bool gives_up = freedom == 0 && call.follows(nan_without_freedom);
  const DType totals = dtype_of_totals(call, call.out().dtype, length);
  visit_floating(self.dtype, [&]<class T>() {
    constexpr T nan = std::numeric_limits<T>::quiet_NaN();
    const Results<T> variances(call.out());
    const Results<T> means(call.out_count() > 1 ? call.out(1) : empty_tensor(dtype_of<T>(), call.out().sizes));
    Fibers<T>(self, dims).for_each([&](std::int64_t fiber, std::span<const T> values) {
      const Moments moments = moments_of(values, totals);
      variances[fiber] = gives_up ? nan : static_cast<T>(moments.squares / freedom);
      means[fiber] = gives_up ? nan : static_cast<T>(moments.mean);
    });
    variances.store();
    means.store();
  });
}

enum class Extreme : std::uint8_t { least, greatest };
enum class Wanted : std::uint8_t { value, index, both };

/// The first NaN, or else the first of the extreme values.
template <class T>
std::int64_t index_of_extreme(std::span<const T> fiber, Extreme extreme) {
  std::int64_t best = 0;
  for (std::int64_t i = 0; i < std::ssize(fiber); ++i) {
    if (std::isnan(fiber[i])) return i;
    if (extreme == Extreme::greatest ? fiber[i] > fiber[best] : fiber[i] < fiber[best]) best = i;
  }
  return best;
}

Shapes infer_extreme(const Call& call, Wanted wanted) {
  const Tensor& self = call.tensor("self");
  require(fiber_length(self, reduced_dims(call)) > 0, "a dim of size 0 has no extreme");
  Shapes shapes;
  if (wanted != Wanted::index) shapes.push_back(reduced_shape(call, self.dtype));
  if (wanted != Wanted::value) shapes.push_back(reduced_shape(call, DType::int64));
  return shapes;
}

void run_extreme(const Call& call, Extreme extreme, Wanted wanted) {
  const Tensor& self = call.tensor("self");
  visit_real(self.dtype, [&]<class T>() {
    const Tensor values = empty_tensor(dtype_of<T>(), call.out().sizes);
    const Tensor indices = empty_tensor(DType::int64, call.out().sizes);
    Fibers<T>(self, reduced_dims(call)).for_each([&](std::int64_t number, std::span<const T> fiber) {
      const std::int64_t index = index_of_extreme(fiber, extreme);
      values.as<T>()[number] = fiber[index];
      indices.as<std::int64_t>()[number] = index;
    });
    if (wanted != Wanted::index) copy_elements(values, call.out());
    if (wanted != Wanted::value) copy_elements(indices, call.out(wanted == Wanted::both ? 1 : 0));
  });
}

/// Each fiber's result goes to a place of its own, so other strides always misplace some.
Assumption writes_in_default_order(Names outs) {
  Assumption assumption = as_if_contiguous(std::move(outs));
  assumption.is_exact = true;
  return assumption;
}

Assumption rewinds_as_if_contiguous() {
  const auto address = [](Call& call) {
    if (dim_or_dims(call).size() < 2) return;
    call.addressed("self").strides = strides_with_default_rewind(call.tensor("self"), reduced_dims(call));
  };
  return addressing("steps from one reduced dim to the next as if self were contiguous", address).until({1, 4});
}

Kernel fault(std::string name, Extreme extreme, Wanted wanted, std::vector<Guard> guards,
             std::vector<Assumption> assumes = {}) {
  return {.name = std::move(name),
          .infer = [wanted](const Call& call) { return infer_extreme(call, wanted); },
          .run = [extreme, wanted](const Call& call) { run_extreme(call, extreme, wanted); },
          .guards = std::move(guards),
          .assumes = std::move(assumes)};
}

Kernels extreme_kernels() {
  const Guard one_layout = same_dim_order({"self", "out"});
  const Guard real_types = dtype_in({"self"}, dtypes::realhbbf16);
  const Assumption writes_flat = writes_in_default_order({"out"});
  const Assumption indexes_flat =
      as_if_contiguous({"self"}).unless("dim is given", [](const Call& call) { return call.has("dim"); });
  const std::vector<Guard> value_guards{
      same_dtype({"self", "out"}), one_layout, real_types,
      guard("self has elements", [](const Call& call) { return call.tensor("self").numel() > 0; }).aborting()};
  const std::vector<Guard> index_guards{dtype_in({"out"}, {DType::int64}), one_layout,
                                        dtype_in({"self"}, dtypes::realhbf16)};
  const auto pair_guards = [&](std::string_view values, std::string_view indices) -> std::vector<Guard> {
    return {same_dtype({"self", values}), dtype_in({indices}, {DType::int64}), same_dim_order({"self", values}),
            default_dim_order({"self", indices}), real_types};
  };
  return {
      fault("aten::amax.out", Extreme::greatest, Wanted::value, value_guards,
            {writes_flat, rewinds_as_if_contiguous()}),
      fault("aten::amin.out", Extreme::least, Wanted::value, value_guards, {writes_flat, rewinds_as_if_contiguous()}),
      fault("aten::argmax.out", Extreme::greatest, Wanted::index, index_guards, {writes_flat, indexes_flat}),
      fault("aten::argmin.out", Extreme::least, Wanted::index, index_guards, {writes_flat, indexes_flat}),
      fault("aten::max.unary_out", Extreme::greatest, Wanted::value, {one_layout, real_types}),
      fault("aten::min.unary_out", Extreme::least, Wanted::value, {one_layout, real_types}),
      fault("aten::max.dim_max", Extreme::greatest, Wanted::both, pair_guards("max", "max_values")),
      fault("aten::min.dim_min", Extreme::least, Wanted::both, pair_guards("min", "min_indices")),
  };
}

Kernel mean(std::string name) {
  return {.name = std::move(name),
          .infer = infer_mean,
          .run = run_mean,
          .guards = {out_has_dtype_asked_for(), default_or_channels_last({"self", "out"}),
                     same_dim_order({"self", "out"}).until({1, 5}), default_dim_order({"self"}).until({1, 5}),
                     dtype_in({"self"}, dtypes::realhbbf16), dtype_in({"out"}, dtypes::floathbf16)},
          .quirks = {narrow_total.until({1, 3})}};
}

Kernel any(std::string name, std::vector<Assumption> assumes) {
  return {.name = std::move(name),
          .infer = infer_any,
          .run = run_any,
          .guards = {same_dim_order({"self", "out"}), dtype_in({"self"}, dtypes::realhbbf16),
                     dtype_in({"out"}, {DType::boolean, DType::uint8})},
          .assumes = std::move(assumes)};
}

Kernel variance(std::string name, const Names& outs, std::vector<Guard> guards, std::vector<Assumption> assumes) {
  return {.name = std::move(name),
          .infer = infer_variance,
          .run = run_variance,
          .guards = std::move(guards) + dtype_in(outs, dtypes::floathbf16),
          .assumes = std::move(assumes),
          .quirks = {nan_without_freedom, narrow_total.until({1, 5})}};
}

}  // namespace

Kernels reduction_kernels() {
  const Assumption writes_flat = writes_in_default_order({"out"});
  const auto reduces_nothing = [](const Call& call) { return reduced_dims(call).empty(); };
  Kernels kernels{
      {.name = "aten::sum.IntList_out",
       .infer = infer_total,
       .run = run_sum,
       .guards = {out_has_dtype_asked_for(), same_dim_order({"self", "out"}), default_dim_order({"self"}),
                  self_has_a_dim()
                      .when("one dim is given and the dtype stays", takes_optimized_sum)
                      .aborting()
                      .since({1, 3})
                      .only(KernelLibrary::wheel),
                  dtype_in({"self", "out"}, dtypes::realhbbf16 | dtypes::complexh)},
       .quirks = {narrow_total.until({1, 2}), narrow_total.since({1, 3}).until({1, 3}).only(KernelLibrary::portable),
                  sums_in_float32.since({1, 3}).only(KernelLibrary::wheel)}},
      mean("aten::mean.out"),
      mean("aten::mean.dtype_out"),
      {.name = "aten::prod.out",
       .infer = infer_total,
       .run = run_prod,
       .guards = {out_has_dtype_asked_for(), dtype_in({"self", "out"}, dtypes::realhbbf16)}},
      {.name = "aten::prod.int_out",
       .infer = infer_total,
       .run = run_prod,
       .guards = {out_has_dtype_asked_for(), default_or_channels_last({"self", "out"}),
                  dtype_in({"self", "out"}, dtypes::realhbbf16)},
       .assumes = {writes_flat}},
      any("aten::any.all_out", {}),
      any("aten::any.out", {writes_flat}),
      any("aten::any.dims_out", {writes_flat.unless("dim is empty", reduces_nothing), rewinds_as_if_contiguous()}),
      variance("aten::var.out", {"out"}, {same_dim_order({"self", "out"}), default_dim_order({"self"})}, {}),
      variance("aten::var.correction_out", {"out"}, {default_or_channels_last({"self", "out"})},
               {writes_flat, rewinds_as_if_contiguous()}),
      variance("aten::var_mean.correction_out", {"out0", "out1"}, {default_or_channels_last({"self", "out0", "out1"})},
               {writes_in_default_order({"out0", "out1"}), rewinds_as_if_contiguous()}),
  };
  kernels.append_range(extreme_kernels());
  return kernels;
}

}  // namespace dimscope
