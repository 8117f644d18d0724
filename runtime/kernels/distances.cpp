#include <algorithm>
#include <cmath>

#include "runtime/kernels/families.hpp"
#include "runtime/tensor/typed.hpp"
#include "runtime/work/cancellation.hpp"
#include "runtime/work/parallel.hpp"

namespace dimscope {
namespace {

double distance(const double* a, const double* b, std::int64_t count, double p) {
  spend(1 + count);
  double total = 0;
  const auto fold = [&](auto step) {
    for (std::int64_t i = 0; i < count; ++i) total = step(std::abs(a[i] - b[i]));
    return total;
  };
  if (p == 0) return fold([&](double gap) { return total + (gap == 0 ? 0 : 1); });
  if (p == 1) return fold([&](double gap) { return total + gap; });
  if (p == 2) return std::sqrt(fold([&](double gap) { return total + gap * gap; }));
  if (std::isinf(p)) return fold([&](double gap) { return std::max(total, gap); });
  return std::pow(fold([&](double gap) { return total + std::pow(gap, p); }), 1 / p);
}

double order_of(const Call& call) {
  const double p = call.real("p");
  require(p >= 0, "p is {}, which is negative", p);
  return p;
}

DimsView batch_sizes(const Tensor& points) { return DimsView(points.sizes).first(points.sizes.size() - 2); }

Shapes infer_cdist(const Call& call) {
  const Tensor& x1 = call.tensor("x1");
  const Tensor& x2 = call.tensor("x2");
  require(x1.rank() >= 2 && x2.rank() >= 2, "x1 and x2 have ranks {} and {}, not 2 or more", x1.rank(), x2.rank());
  require(x1.size(-1) == x2.size(-1), "x1 has {} columns and x2 has {}", x1.size(-1), x2.size(-1));
  const std::int64_t mode = call.integer_or("compute_mode", 0);
  require(mode >= 0 && mode <= 2, "compute_mode is {}, not 0, 1 or 2", mode);
  order_of(call);
  Dims sizes = broadcast_sizes(batch_sizes(x1), batch_sizes(x2));
  sizes.insert(sizes.end(), {x1.size(-2), x2.size(-2)});
  return {{x1.dtype, sizes}};
}

Tensor over_batches(const Tensor& points, const Tensor& out) {
  Dims sizes = out.sizes;
  std::ranges::copy(DimsView(points.sizes).last(2), sizes.end() - 2);
  return points.expanded(sizes);
}

void run_cdist(const Call& call) {
  const Values<double> x1(over_batches(call.tensor("x1"), call.out()));
  const Values<double> x2(over_batches(call.tensor("x2"), call.out()));
  const Results<double> out(call.out());
  const std::int64_t rows = call.out().size(-2);
  const std::int64_t columns = call.out().size(-1);
  const std::int64_t width = x1.tensor().size(-1);
  const double p = order_of(call);
  parallel_for(out.size(), grain_for(width), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      const std::int64_t other = i / (rows * columns) * columns + i % columns;
      out[i] = distance(x1.data() + i / columns * width, x2.data() + other * width, width, p);
    }
  });
  out.store();
}

Shapes infer_pdist(const Call& call) {
  const Tensor& self = call.tensor("self");
  require(self.rank() == 2, "self has rank {}, not 2", self.rank());
  order_of(call);
  const std::int64_t points = self.sizes[0];
  validate_sizes(Dims{points, points});
  return {{self.dtype, {points * (points - 1) / 2}}};
}

void run_pdist(const Call& call) {
  const Values<double> points(call.tensor("self"));
  const Results<double> out(call.out());
  const std::int64_t count = points.tensor().sizes[0];
  const std::int64_t width = points.tensor().sizes[1];
  const double p = order_of(call);
  double* next = out.data();
  for (std::int64_t i = 0; i < count; ++i) {
    for (std::int64_t j = i + 1; j < count; ++j) {
      *next++ = distance(points.data() + i * width, points.data() + j * width, width, p);
    }
  }
  out.store();
}

Cost distance_cost(const Call& call) { return cost_per_result(call, static_cast<double>(call.tensor(0).size(-1))); }

}  // namespace

Kernels distance_kernels() {
  return {
      {.name = "aten::_cdist_forward.out",
       .infer = infer_cdist,
       .run = run_cdist,
       .guards = {same_dim_order({"x1", "x2", "out"}), default_dim_order({"x1"}), same_dtype({"x1", "x2", "out"}),
                  dtype_in({"out"}, dtypes::floathbf16)},
       .extra_cost = distance_cost},
      {.name = "aten::_pdist_forward.out",
       .infer = infer_pdist,
       .run = run_pdist,
       .guards = {same_dtype({"self", "out"}), same_dim_order({"self", "out"}), default_dim_order({"self"}),
                  dtype_in({"self"}, dtypes::floathbf16)},
       .extra_cost = distance_cost},
  };
}

}  // namespace dimscope
