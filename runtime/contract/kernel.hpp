#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/contract/call.hpp"
#include "runtime/contract/contract.hpp"
#include "runtime/work/budget.hpp"

namespace dimscope {

struct Shape {
  DType dtype = DType::float32;
  Dims sizes;

  bool operator==(const Shape&) const = default;
};
using Shapes = std::vector<Shape>;

inline Shape shape_of(const Tensor& tensor) { return {tensor.dtype, tensor.sizes}; }

/// One operator of the runtime. The body computes what PyTorch would and knows no release; the contract says how the
/// real kernel departs from that.
///
///   {.name = "aten::flip.out",
///    .infer = like_self,
///    .run = run_flip,
///    .guards = {same_dim_order({"self", "out"}), same_dtype({"self", "out"})},
///    .assumes = {as_if_contiguous({"self", "out"})}}
struct Kernel {
  std::string name;  ///< As in a .pte. find_schema must know it.

  /// PyTorch's dtype and sizes for each of Call::out, in-place operands included. Refuses what PyTorch rejects, and
  /// whatever would take the body out of bounds: arguments come from untrusted files. Out arguments may be None and
  /// tensors may have no data; `Values` throws `cannot_tell` then. Keep it cheap: the static check calls it.
  std::function<Shapes(const Call&)> infer;

  /// Called only after `infer` has passed, and only if some out tensor has elements. Those have the inferred sizes, but
  /// the program's dtypes, which `Results` and `copy_elements` convert to. They are fresh storage, not initialised,
  /// except that an in-place operand holds its old values. Any tensor may have any strides. May refuse a value, such as
  /// an index out of range. The reference run calls it even where a guard fails, so it must not rely on guards.
  std::function<void(const Call&)> run;

  /// In place of `run`, where the result is a view of an operand: permute, slice, expand. The interpreter makes the
  /// copy, or for a weight hands the view itself to the kernels that read it, so a transpose folds into its product.
  std::function<Tensor(const Call&)> view;

  /// In place of `infer` and `run`, for a prim op whose result is a number.
  std::function<Scalar(const Call&)> compute_scalar;

  std::vector<Guard> guards;  ///< In the order in which the real kernel checks them.
  std::vector<Assumption> assumes;
  std::vector<Quirk> quirks;

  /// Where the real kernel may give its results other sizes than `infer` does. It is `infer` if null.
  std::function<Shapes(const Call&)> infer_real;

  /// Work and scratch memory beyond a look at each element, once `infer` has passed and the out tensors have its sizes.
  std::function<Cost(const Call&)> extra_cost;

  /// Each result element needs only the operand elements at its own index, so out may share an operand's bytes.
  bool is_pointwise = false;
};

using Kernels = std::vector<Kernel>;

/// All that the call costs, but for the memory of its arguments. The same conditions hold as for `extra_cost`.
Cost cost_of(const Kernel& kernel, const Call& call);

/// Of a call that takes this many steps for each element of its first result.
Cost cost_per_result(const Call& call, double steps);

/// Shape inference for a result like the first argument.
Shapes like_self(const Call& call);

/// By the name in a .pte ("aten::add.out"), or by the functional one in a graph ("aten::add.Tensor"). Null if we have
/// none. Thread-safe; the result lives forever.
const Kernel* find_kernel(std::string_view name);

/// Whether the operator's kernel `is_pointwise`.
bool is_pointwise(std::string_view name);

/// Sorted by name.
std::span<const Kernel> all_kernels();

}  // namespace dimscope
