#include "passes/compiler/kernelless_vals.hpp"

#include "model/base/error.hpp"
#include "passes/compiler/graph_editor.hpp"
#include "passes/meta/strides.hpp"
#include "runtime/kernels/window.hpp"

namespace dimscope {
namespace {

/// The argument's entry for one of three axes, where a single entry stands for all.
std::int64_t along(const Node& node, std::string_view name, std::size_t axis, std::int64_t fallback) {
  const Dims values = node.arg(name) != nullptr ? node.arg(name)->integers().value_or(Dims{}) : Dims{};
  const std::int64_t value = values.empty() ? fallback : values.at(values.size() == 1 ? 0 : axis);
  if (value < 0 || value > INT32_MAX) fail("its {} is out of range", name);
  return value;
}

std::int64_t pooled_size(const Node& pool, std::size_t axis, std::int64_t size) {
  if (pool.arg("output_size") != nullptr) return along(pool, "output_size", axis, size);
  const std::int64_t kernel = along(pool, "kernel_size", axis, 1);
  const std::int64_t stride = std::max<std::int64_t>(along(pool, "stride", axis, kernel), 1);
  const std::int64_t padding = along(pool, "padding", axis, 0);
  const bool rounds_up = pool.arg("ceil_mode") != nullptr && *pool.arg("ceil_mode") == Argument{true};
  return Axis{kernel, stride, along(pool, "dilation", axis, 1), padding, padding}.windows(size, rounds_up);
}

Val with_indices(const TensorVal& values) {
  TensorVal indices = values;
  indices.dtype = DType::int64;
  return {.items = {values, indices}, .present = true, .is_tuple = true};
}

}  // namespace

std::optional<Val> kernelless_val(const Node& node, const NodeLookup& find, Release release) {
  const bool is_max_pool = node.target == "aten::max_pool3d_with_indices";
  const bool is_pool = is_max_pool || node.target == "aten::avg_pool3d" || node.target == "aten::_adaptive_avg_pool3d";
  const Node* input = is_pool || node.target == "aten::sort" ? find(first_input(node)) : nullptr;
  if (input == nullptr || input->val.tensor() == nullptr) return std::nullopt;
  const TensorVal& self = *input->val.tensor();
  if (!is_pool) return with_indices(make_val(self.dtype, self.sizes, preserved_strides(self), release));

  Dims sizes = self.sizes;
  if (sizes.size() < 4) return std::nullopt;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    std::int64_t& size = sizes[sizes.size() - 3 + axis];
    size = pooled_size(node, axis, size);
  }
  validate_sizes(sizes);
  const bool is_channels_last = is_max_pool && sizes.size() == 5 && suggests_channels_last(self);
  const Dims strides = is_channels_last ? strides_for(sizes, channels_last_order(5)) : contiguous_strides(sizes);
  const TensorVal pooled = make_val(self.dtype, sizes, strides, release);
  return is_max_pool ? with_indices(pooled) : Val::of(pooled);
}

}  // namespace dimscope
