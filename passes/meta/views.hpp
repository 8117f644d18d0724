#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/tensor/tensor_meta.hpp"
#include "runtime/contract/call.hpp"

namespace dimscope {

/// The results of an operator that only rearranges its first operand. Their `dim_order` is left empty.
struct Views {
  std::vector<TensorVal> vals;
  /// No view will do, as for a reshape of a transposed tensor. There is then one val, of new storage that takes the
  /// operand's elements in logical order.
  bool needs_copy = false;
};

/// For ATen's views, and for reshape, contiguous and to, which are views where they can be. A `*_copy` operator gives
/// the views that it copies. Absent for any other operator. Refuses arguments that torch would.
std::optional<Views> infer_views(const Call& call, const TensorVal& self);

/// Whether `infer_views` knows the operator.
bool is_view_operator(std::string_view target);

/// Whether the schema is a `*_copy` form, such as permute_copy.
bool copies_its_view(const Schema& schema);

/// The strides that a call's `dim_order` or `memory_format` asks for. Absent if it asks to preserve them, or nothing.
std::optional<Dims> requested_strides(const Call& call, DimsView sizes);

/// One past the last element of the storage that the val addresses. Refuses a val that no tensor could have.
std::int64_t storage_extent(const TensorVal& val);

}  // namespace dimscope
