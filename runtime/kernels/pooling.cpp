#include "runtime/kernels/pooling.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <ranges>
#include <vector>

#include "runtime/kernels/families.hpp"
#include "runtime/tensor/typed.hpp"
#include "runtime/work/budget.hpp"
#include "runtime/work/cancellation.hpp"
#include "runtime/work/parallel.hpp"

namespace dimscope {
namespace {

constexpr Quirk drops_nan =
    quirk("drops-nan", "ignores a NaN unless it comes first in the window, where PyTorch returns it");

constexpr Quirk adds_to_old_bytes = never_clears(0, "adds the gradients to whatever its output's memory held");

constexpr std::int64_t largest_uncounted_window = 64;

/// The indices along one dim that one window covers.
struct Reach {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::int64_t step = 1;
  std::int64_t padded_size = 0;

  [[nodiscard]] std::int64_t size() const { return std::max<std::int64_t>(end - begin, 0); }
};
using Reaches = std::vector<Reach>;

Reaches room_for_reaches(std::int64_t count) {
  require_memory(count * sizeof(Reach));
  Reaches reaches;
  reaches.reserve(count);
  return reaches;
}

Reaches sliding(const Axis& axis, std::int64_t input, std::int64_t output) {
  Reaches reaches = room_for_reaches(output);
  for (std::int64_t i = 0; i < output; ++i) {
    const std::int64_t start = i * axis.stride - axis.before;
    const std::int64_t end = std::min(start + axis.span(), input + axis.after);
    const std::int64_t skipped = start < 0 ? (axis.dilation - 1 - start) / axis.dilation : 0;
    reaches.push_back({start + skipped * axis.dilation, std::min(end, input), axis.dilation, end - start});
  }
  return reaches;
}

Reaches adaptive(std::int64_t input, std::int64_t output) {
  Reaches reaches = room_for_reaches(output);
  for (std::int64_t i = 0; i < output; ++i) {
    reaches.push_back({.begin = i * input / output, .end = ((i + 1) * input + output - 1) / output});
  }
  return reaches;
}

/// Calls `visit(plane, rows, columns, place)` for each window, with the offsets of its plane and of its result.
template <class Visit>
void for_each_window(const Tensor& input, const Reaches& rows, const Reaches& columns, Visit&& visit) {
  const std::int64_t plane_size = input.size(-2) * input.size(-1);
  parallel_for(input.numel() / plane_size, grain_for(plane_size), [&](std::int64_t begin, std::int64_t end) {
    std::int64_t place = begin * std::ssize(rows) * std::ssize(columns);
    for (std::int64_t plane = begin; plane < end; ++plane) {
      for (const Reach& row : rows) {
        for (const Reach& column : columns) {
          const std::int64_t elements = (1 + row.size()) * (1 + column.size());
          if (elements > largest_uncounted_window) spend(elements);
          visit(plane * plane_size, row, column, place++);
        }
        spend(std::ssize(columns));
      }
    }
  });
}

template <class T>
struct Maximum {
  T value = std::numeric_limits<T>::has_infinity ? -std::numeric_limits<T>::infinity() : std::numeric_limits<T>::min();
  std::int64_t index = 0;
};

template <class T>
Maximum<T> find_maximum(const T* plane, std::int64_t width, const Reach& rows, const Reach& columns, const Call* call) {
  Maximum<T> best{.index = rows.begin * width + columns.begin};
  if (rows.size() == 0 || columns.size() == 0) return best;
  best.value = plane[best.index];
  std::int64_t last_nan = -1;
  for (std::int64_t y = rows.begin; y < rows.end; y += rows.step) {
    for (std::int64_t index = y * width + columns.begin; index < y * width + columns.end; index += columns.step) {
      const T value = plane[index];
      if (std::isnan(value)) [[unlikely]] {
        last_nan = index;
      }
      // Arithmetic, since a branch here is mispredicted half the time.
      best.index += (index - best.index) * static_cast<std::int64_t>(value > best.value);
      best.value = std::max(best.value, value);
    }
  }
  if (last_nan < 0 || (call != nullptr && call->follows(drops_nan))) return best;
  return {plane[last_nan], last_nan};
}

template <class Divisor>
void average(const Tensor& input, const Tensor& out, const Reaches& rows, const Reaches& columns, Divisor&& divisor) {
  visit_floating(is_floating(input.dtype) ? input.dtype : DType::float64, [&]<class T>() {
    const Values<T> in(input);
    const Results<T> results(out);
    const std::int64_t width = input.size(-1);
    for_each_window(
        input, rows, columns, [&](std::int64_t plane, const Reach& row, const Reach& column, std::int64_t place) {
          T sum = 0;
          for (std::int64_t y = row.begin; y < row.end; ++y) {
            for (std::int64_t x = column.begin; x < column.end; ++x) sum += in[plane + y * width + x];
          }
          results[place] = row.size() > 0 && column.size() > 0 ? sum / static_cast<T>(divisor(row, column)) : 0;
        });
    results.store();
  });
}

const Tensor& planes_of(const Call& call) {
  const Tensor& self = call.tensor("self");
  require(self.rank() == 3 || self.rank() == 4, "self has rank {}, not 3 or 4", self.rank());
  require(self.size(-3) > 0 && self.size(-2) > 0 && self.size(-1) > 0, "self is empty in a dim other than the batch");
  return self;
}

Window window_of(const Call& call) {
  const Dims kernel = per_axis("kernel size", call.ints("kernel_size"), 2, 1);
  const DimsView stride = call.optional_ints("stride");
  Window window = make_window(kernel, stride.empty() ? kernel : stride,
                              call.has("dilation") ? call.ints("dilation") : Dims{1}, call.ints("padding"));
  for (const Axis& axis : window) {
    require(axis.before <= axis.kernel / 2, "a padding of {} is over half a kernel of {}", axis.before, axis.kernel);
  }
  return window;
}

Shape pooled_shape(const Call& call) {
  Shape shape = shape_of(planes_of(call));
  auto size = shape.sizes.end() - 2;
  for (const Axis& axis : window_of(call)) {
    *size = axis.windows(*size, call.boolean("ceil_mode"));
    ++size;
  }
  return shape;
}

Cost pool_cost(const Call& call) {
  return cost_per_result(call, pooled_elements(window_of(call), call.tensor("self").sizes));
}

Shapes infer_max_pool(const Call& call) {
  const Shape shape = pooled_shape(call);
  return {shape, {DType::int64, shape.sizes}};
}

void run_max_pool(const Call& call) {
  max_pool(window_of(call), call.tensor("self"), call.out(0), &call.out(1), &call);
}

Shapes infer_max_pool_gradient(const Call& call) {
  const Dims sizes = pooled_shape(call).sizes;
  require(call.tensor("grad_output").sizes == sizes && call.tensor("indices").sizes == sizes,
          "grad_output and indices do not have the sizes of the pool's result");
  return {shape_of(call.tensor("self"))};
}

void run_max_pool_gradient(const Call& call) {
  const Tensor& out = call.out();
  const Values<double> gradients(call.tensor("grad_output"));
  const Values<std::int64_t> indices(call.tensor("indices"));
  const Results<double> results(out);
  if (call.has_old_results && call.follows(adds_to_old_bytes)) {
    std::ranges::copy(Values<double>(out), results.begin());
  } else {
    std::ranges::fill(results, 0);
  }
  const std::int64_t plane_size = out.size(-2) * out.size(-1);
  const std::int64_t windows = indices.tensor().size(-2) * indices.tensor().size(-1);
  for (std::int64_t i = 0; i < indices.size(); ++i) {
    if (indices[i] == -1) continue;
    if (indices[i] < 0 || indices[i] >= plane_size) {
      out_of_bounds(fmt::format("index {} is outside a plane of {} elements", indices[i], plane_size));
    }
    results[i / windows * plane_size + indices[i]] += gradients[i];
  }
  results.store();
}

Shapes infer_average_pool(const Call& call) {
  require(call.integer_or("divisor_override", 1) != 0, "divisor_override is 0");
  return {pooled_shape(call)};
}

void run_average_pool(const Call& call) {
  average_pool(window_of(call), call.tensor("self"), call.out(), call.boolean("count_include_pad"),
               call.integer_or("divisor_override", 0));
}

Shapes infer_adaptive_pool(const Call& call) {
  Shape shape = shape_of(planes_of(call));
  std::ranges::copy(per_axis("output_size", call.ints("output_size"), 2, 0), shape.sizes.end() - 2);
  return {shape};
}

void run_adaptive_pool(const Call& call) { adaptive_average_pool(call.tensor("self"), call.out()); }

std::vector<Guard> average_guards() {
  return {same_dtype({"self", "out"}), default_or_channels_last({"self", "out"}), same_dim_order({"self", "out"}),
          default_dim_order({"self"}), dtype_in({"self"}, dtypes::floathbf16 | DTypeSet{DType::int64})};
}

}  // namespace

double pooled_elements(const Window& window, DimsView sizes) {
  double elements = 1;
  for (const auto& [axis, size] : std::views::zip(window, sizes.last(window.size()))) {
    elements *= static_cast<double>(std::min(axis.kernel, size));
  }
  return elements;
}

void max_pool(const Window& window, const Tensor& input, const Tensor& out, const Tensor* indices, const Call* call) {
  if (out.numel() == 0) return;
  const std::int64_t width = input.size(-1);
  const Reaches rows = sliding(window[0], input.size(-2), out.size(-2));
  const Reaches columns = sliding(window[1], width, out.size(-1));
  std::optional<Results<std::int64_t>> places;
  if (indices != nullptr) places.emplace(*indices);
  visit_real(input.dtype, [&]<class T>() {
    const Values<T> in(input);
    const Results<T> results(out);
    for_each_window(input, rows, columns,
                    [&](std::int64_t plane, const Reach& row, const Reach& column, std::int64_t place) {
                      const Maximum<T> best = find_maximum(in.data() + plane, width, row, column, call);
                      results[place] = best.value;
                      if (places) (*places)[place] = best.index;
                    });
    results.store();
  });
  if (places) places->store();
}

void average_pool(const Window& window, const Tensor& input, const Tensor& out, bool count_padding,
                  std::int64_t divisor) {
  if (out.numel() == 0) return;
  average(input, out, sliding(window[0], input.size(-2), out.size(-2)),
          sliding(window[1], input.size(-1), out.size(-1)), [&](const Reach& row, const Reach& column) {
            if (divisor != 0) return divisor;
            return count_padding ? row.padded_size * column.padded_size : row.size() * column.size();
          });
}

void adaptive_average_pool(const Tensor& input, const Tensor& out) {
  if (out.numel() == 0) return;
  average(input, out, adaptive(input.size(-2), out.size(-2)), adaptive(input.size(-1), out.size(-1)),
          [](const Reach& row, const Reach& column) { return row.size() * column.size(); });
}

Kernels pooling_kernels() {
  return {
      {.name = "aten::max_pool2d_with_indices.out",
       .infer = infer_max_pool,
       .run = run_max_pool,
       .guards = {same_dtype({"self", "out"}), dtype_in({"indices"}, {DType::int64}),
                  default_or_channels_last({"self", "out"}), dtype_in({"self"}, dtypes::realhbf16)},
       .assumes = {addressed_like("out", {"indices"})},
       .quirks = {drops_nan},
       .extra_cost = pool_cost},
      {.name = "aten::max_pool2d_with_indices_backward.grad_input",
       .infer = infer_max_pool_gradient,
       .run = run_max_pool_gradient,
       .guards = {same_dtype({"grad_output", "self", "grad_input"}), dtype_in({"indices"}, {DType::int64}),
                  default_or_channels_last({"self", "grad_output"}), dtype_in({"self"}, dtypes::floathbf16)},
       .assumes = {as_if_contiguous({"grad_output", "indices", "grad_input"})},
       .quirks = {adds_to_old_bytes.until({1, 5})}},
      {.name = "aten::avg_pool2d.out",
       .infer = infer_average_pool,
       .run = run_average_pool,
       .guards = average_guards(),
       .extra_cost = pool_cost},
      {.name = "aten::_adaptive_avg_pool2d.out",
       .infer = infer_adaptive_pool,
       .run = run_adaptive_pool,
       .guards = average_guards()},
  };
}

}  // namespace dimscope
