// Copies that keep every element at its logical index: clones, casts and changes of dim order.

#include <algorithm>
#include <utility>

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/operands.hpp"

namespace dimscope {
namespace {

constexpr std::int64_t contiguous_format = 0;

Tensor view_self(const Call& call) { return call.tensor("self"); }

Shapes infer_cast(const Call& call) {
  const Tensor& self = call.tensor("self");
  return {{out_dtype_or(call, self.dtype), self.sizes}};
}

void run_cast(const Call& call) { copy_elements(call.tensor("self"), call.out()); }

Tensor broadcast_source(const Call& call) { return call.tensor("src").expanded(call.tensor("self").sizes); }

Shapes infer_copy(const Call& call) { return {{call.tensor("self").dtype, broadcast_source(call).sizes}}; }

void run_copy(const Call& call) { copy_elements(call.tensor("src"), call.out()); }

/// One memcpy does the work then, whatever the dtype.
bool source_is_like_self(const Call& call) {
  const Tensor& self = call.tensor("self");
  const Tensor& source = call.tensor("src");
  return source.dtype == self.dtype && source.numel() == self.numel() && source.numel() > 0;
}

bool source_is_laid_out_like_out(const Call& call) {
  const Tensor& source = call.tensor("src");
  return source.sizes == call.out().sizes && source.dim_order == call.out().dim_order;
}

bool has_elements(const Call& call) { return call.tensor("self").numel() > 0; }

bool changes_dim_order(const Call& call) {
  return has_elements(call) && call.tensor("self").dim_order != call.out().dim_order;
}

bool casts_real_types(const Call& call) {
  return has_elements(call) && !is_complex(call.tensor("self").dtype) && !is_complex(call.out().dtype);
}

bool casts_complex_types(const Call& call) { return has_elements(call) && !casts_real_types(call); }

Guard is_blocking() {
  return guard("non_blocking is false", [](const Call& call) { return !call.boolean("non_blocking"); });
}

Guard contiguous_format_only() {
  return guard("memory_format is None or contiguous_format", [](const Call& call) {
    return call.integer_or("memory_format", contiguous_format) == contiguous_format;
  });
}

std::vector<Guard> dim_order_argument_guards() {
  const auto is_familiar = [](const Call& call) {
    const DimsView order = call.optional_ints("dim_order");
    return is_contiguous_order(order) || is_channels_last_order(order);
  };
  const auto is_order_of_out = [](const Call& call) {
    return call.out().dim_order == (call.has("dim_order") ? call.ints("dim_order") : call.tensor("self").dim_order);
  };
  return {is_blocking(), layout_guard("dim_order is None, contiguous or channels-last", {"out"}, is_familiar),
          layout_guard("out has the dim_order asked for, or else self's", {"self", "out"}, is_order_of_out)};
}

/// One memcpy between tensors of one layout.
Kernel plain_copy(std::string name) {
  return {.name = std::move(name),
          .infer = like_self,
          .view = view_self,
          .guards = {same_dtype({"self", "out"}), same_dim_order({"self", "out"})}};
}

Kernel clone() {
  Kernel kernel = plain_copy("aten::clone.out");
  kernel.guards.push_back(contiguous_format_only());
  return kernel;
}

Kernel device_copy(std::string name) {
  return {
      .name = std::move(name), .infer = like_self, .view = view_self, .assumes = {as_if_contiguous({"self", "out"})}};
}

}  // namespace

Kernels copy_kernels() {
  const Guard converts_real_types =
      dtype_in({"self", "src"}, dtypes::realhbbf16).when("src is broadcast or converted", [](const Call& call) {
        return !source_is_like_self(call);
      });
  const auto copy_loop = [](std::string_view out) {
    return flat_unless_broadcasting({"src"}, out).unless("both have one layout", source_is_laid_out_like_out);
  };
  return {
      plain_copy("aten::alias_copy.out"),
      plain_copy("aten::detach_copy.out"),
      plain_copy("aten::lift_fresh_copy.out"),
      clone(),
      device_copy("et_copy::_d2h_copy.out"),
      device_copy("et_copy::_h2d_copy.out"),
      {.name = "dim_order_ops::_clone_dim_order.out",
       .infer = like_self,
       .view = view_self,
       .guards = dim_order_argument_guards() + same_dtype({"self", "out"}) +
                 dtype_in({"self"}, dtypes::realhbbf16).when("it has elements", has_elements).until({1, 0}) +
                 dtype_in({"self"}, dtypes::realhbbf16).when("the order changes", changes_dim_order).since({1, 1})},
      {.name = "dim_order_ops::_to_dim_order_copy.out",
       .infer = infer_cast,
       .run = run_cast,
       .guards = dim_order_argument_guards() +
                 dtype_in({"self", "out"}, dtypes::realhbbf16).when("they have elements", has_elements).until({1, 1}) +
                 dtype_in({"self", "out"}, dtypes::realhbbf16).when("both are real", casts_real_types).since({1, 2}) +
                 dtype_in({"self", "out"}, dtypes::floath | dtypes::complexh)
                     .when("either is complex", casts_complex_types)
                     .since({1, 2})},
      {.name = "aten::_to_copy.out",
       .infer = infer_cast,
       .run = run_cast,
       .guards = {is_blocking(), contiguous_format_only(), same_dim_order({"self", "out"}), default_dim_order({"self"}),
                  dtype_in({"self", "out"}, dtypes::realhbbf16)}},
      {.name = "aten::copy.out",
       .infer = infer_copy,
       .run = run_copy,
       .guards = {is_blocking(), same_dtype({"self", "out"}), same_dim_order({"self", "out"}), converts_real_types},
       .assumes = {copy_loop("out")}},
      {.name = "aten::copy_",
       .infer = infer_copy,
       .run = run_copy,
       .guards = {is_blocking(), same_dim_order({"self", "src"}), converts_real_types},
       .assumes = {copy_loop("self")}},
  };
}

}  // namespace dimscope
