#include "runtime/graphs/graph_operators.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <span>

#include "runtime/backends/backend.hpp"
#include "runtime/tensor/refusal.hpp"

namespace dimscope {
namespace {

template <class T>
std::span<T> elements_of(const Tensor& dense) {
  return {dense.as<T>(), static_cast<std::size_t>(dense.numel())};
}

/// Stable, and with NaN as the largest value.
Tensors sort(const Call& call) {
  const Tensor& self = call.tensor("self");
  const std::int64_t dim = call.integer_or("dim", -1);
  const bool is_descending = call.has("descending") && call.boolean("descending");
  const auto along_last = [&](const Tensor& tensor) { return self.rank() == 0 ? tensor : tensor.transposed(dim, -1); };
  const Tensor lanes = contiguous(along_last(self));
  const Tensor keys = contiguous(lanes, DType::float64);
  const Tensor values = empty_tensor(self.dtype, lanes.sizes);
  const Tensor indices = empty_tensor(DType::int64, lanes.sizes);
  const std::int64_t length = lanes.size(-1);
  const auto width = static_cast<std::int64_t>(element_size(self.dtype));
  for (std::int64_t start = 0; start < lanes.numel(); start += length) {
    const std::span<std::int64_t> order = elements_of<std::int64_t>(indices).subspan(start, length);
    const auto is_less = [lane = keys.as<double>() + start](std::int64_t a, std::int64_t b) {
      return std::isnan(lane[b]) ? !std::isnan(lane[a]) : lane[a] < lane[b];
    };
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](auto a, auto b) { return is_descending ? is_less(b, a) : is_less(a, b); });
    for (std::int64_t i = 0; i < length; ++i) {
      std::copy_n(lanes.data + (start + order[i]) * width, width, values.data + (start + i) * width);
    }
  }
  return {along_last(values), along_last(indices)};
}

Tensors argsort(const Call& call) { return {sort(call).back()}; }

/// The input cut into the blocks that share a scale and a zero point.
class Blocks {
 public:
  explicit Blocks(const Call& call) : sizes_(call.tensor("input").sizes), block_(call.ints("block_size")) {
    require(block_.size() == sizes_.size(), "the block has another rank than the input");
    for (std::size_t dim = 0; dim < sizes_.size(); ++dim) {
      require(block_[dim] > 0 && sizes_[dim] % block_[dim] == 0, "the block does not divide the input");
      counts_.push_back(sizes_[dim] / block_[dim]);
    }
    const Tensor view = by_block(contiguous(call.tensor("input")));
    values_ = empty_tensor(DType::float32, view.sizes);
    copy_elements(view, values_);
  }

  [[nodiscard]] std::int64_t count() const { return element_count(counts_); }
  /// A copy of the block's elements, to work on in place.
  [[nodiscard]] std::span<float> operator[](std::int64_t block) const {
    const std::int64_t length = element_count(block_);
    return elements_of<float>(values_).subspan(block * length, length);
  }

  /// Of a tensor with one element for each block. Unless dims are kept, one that a block spans whole is left out.
  [[nodiscard]] Dims parameter_sizes(bool keeps_dims) const {
    Dims sizes;
    for (std::size_t dim = 0; dim < sizes_.size(); ++dim) {
      if (keeps_dims || counts_[dim] != 1 || block_[dim] == 1) sizes.push_back(counts_[dim]);
    }
    return sizes;
  }

  /// The argument's value for each block. Zeros if it is absent or empty.
  [[nodiscard]] Tensor parameter(const Call& call, std::string_view name) const {
    if (!call.has(name) || call.tensor(name).numel() == 0) return zeros_tensor(DType::float32, {count()});
    require(call.tensor(name).numel() == count(), "{} does not have one element for each block", name);
    return contiguous(call.tensor(name), DType::float32);
  }

  /// The blocks put together again.
  [[nodiscard]] Tensor joined(DType dtype) const {
    const Tensor whole = empty_tensor(dtype, sizes_);
    copy_elements(values_, by_block(whole));
    return whole;
  }

 private:
  /// A view of a contiguous tensor whose first dims pick a block, and whose others an element of it.
  [[nodiscard]] Tensor by_block(const Tensor& dense) const {
    Dims sizes = counts_;
    Dims strides = contiguous_strides(sizes_);
    sizes.append_range(block_);
    strides.append_range(Dims(strides));
    for (std::size_t dim = 0; dim < block_.size(); ++dim) strides[dim] *= block_[dim];
    return dense.strided(std::move(sizes), std::move(strides));
  }

  Dims sizes_;
  Dims block_;
  Dims counts_;
  Tensor values_;
};

struct CodeRange {
  float lowest;
  float highest;

  [[nodiscard]] float clamped(float code) const { return std::min(std::max(code, lowest), highest); }
};

CodeRange range_of(const Call& call, DType dtype) {
  const double count = std::exp2(8.0 * static_cast<double>(element_size(dtype)));
  const double lowest = dtype == DType::uint8 ? 0 : -count / 2;
  return {static_cast<float>(call.real_or("quant_min", lowest)),
          static_cast<float>(call.real_or("quant_max", lowest + count - 1))};
}

Tensors quantize_affine(const Call& call) {
  const Blocks blocks(call);
  const Tensor scales = blocks.parameter(call, "scale");
  const Tensor zero_points = blocks.parameter(call, "zero_point");
  const CodeRange range = range_of(call, call.dtype("output_dtype"));
  for (std::int64_t block = 0; block < blocks.count(); ++block) {
    const float inverse = 1 / scales.as<float>()[block];
    for (float& value : blocks[block]) {
      value = range.clamped(std::nearbyint(value * inverse) + zero_points.as<float>()[block]);
    }
  }
  return {blocks.joined(call.dtype("output_dtype"))};
}

Tensors dequantize_affine(const Call& call) {
  const Blocks blocks(call);
  const Tensor scales = blocks.parameter(call, "scale");
  const Tensor zero_points = blocks.parameter(call, "zero_point");
  for (std::int64_t block = 0; block < blocks.count(); ++block) {
    for (float& value : blocks[block]) value = (value - zero_points.as<float>()[block]) * scales.as<float>()[block];
  }
  return {blocks.joined(call.dtype_or("output_dtype", DType::float32))};
}

/// For values from `low`, which is at most 0, to `high`, which is at least 0.
float scale_for(std::string_view mapping, float low, float high, CodeRange range) {
  const float steps = range.highest - range.lowest;
  if (mapping == "ASYMMETRIC") return (high - low) / steps;
  if (mapping == "SYMMETRIC") return std::max(-low, high) / (steps / 2);
  if (mapping != "SYMMETRIC_NO_CLIPPING_ERR") cannot_tell("we do not know this mapping type");
  return std::max(low / range.lowest, high / range.highest);
}

Tensors choose_qparams_affine(const Call& call) {
  const Blocks blocks(call);
  const std::string_view mapping = call.string("mapping_type");
  const CodeRange range = range_of(call, call.dtype("target_dtype"));
  const auto least_scale = static_cast<float>(call.real_or("eps", std::numeric_limits<float>::min()));
  const Dims sizes = blocks.parameter_sizes(call.has("keepdim") && call.boolean("keepdim"));
  const Tensor scales = empty_tensor(DType::float32, sizes);
  const Tensor zero_points = empty_tensor(DType::float32, sizes);
  for (std::int64_t block = 0; block < blocks.count(); ++block) {
    const auto [least, most] = std::ranges::minmax(blocks[block]);
    const float low = std::min(least, 0.0F);
    const float scale = std::max(scale_for(mapping, low, std::max(most, 0.0F), range), least_scale);
    scales.as<float>()[block] = scale;
    zero_points.as<float>()[block] = mapping == "ASYMMETRIC" ? range.clamped(range.lowest - std::nearbyint(low / scale))
                                                             : std::trunc((range.highest + range.lowest + 1) / 2);
  }
  return {contiguous(scales, call.dtype_or("scale_dtype", call.tensor("input").dtype)),
          contiguous(zero_points, call.dtype_or("zero_point_dtype", DType::int32))};
}

GraphOperator body_of(std::string_view target) {
  static const std::map<std::string_view, GraphOperator> bodies = {
      {"aten::argsort", argsort},
      {"aten::sort", sort},
      {"torchao::choose_qparams_affine", choose_qparams_affine},
      {"torchao::dequantize_affine", dequantize_affine},
      {"torchao::quantize_affine", quantize_affine},
  };
  const auto found = bodies.find(target.substr(0, target.find('.')));
  if (found != bodies.end()) return found->second;
  for (const Backend* backend : all_backends()) {
    if (const GraphOperator body = backend->find_operator == nullptr ? nullptr : backend->find_operator(target)) {
      return body;
    }
  }
  return nullptr;
}

/// Binding needs to know only what a list holds.
std::string type_of(const Argument& argument, const ArgResolver& resolve) {
  const auto* items = argument.get<Argument::List>();
  if (items == nullptr || items->empty()) return {};
  const auto* id = items->front().get<NodeId>();
  if (id != nullptr && std::holds_alternative<Tensor>(resolve(*id))) return "Tensor[]";
  return std::ranges::any_of(*items, [](const Argument& item) { return item.get<double>() != nullptr; }) ? "float[]"
                                                                                                         : "";
}

}  // namespace

bool is_graph_operator(std::string_view target) { return body_of(target) != nullptr; }

Tensors compute_graph_operator(const Node& node, const ArgResolver& resolve) {
  Schema schema{.name = node.target};
  for (const auto& [name, value] : node.args) schema.parameters.push_back({name, type_of(value, resolve)});
  return body_of(node.target)(bind_node(node, schema, resolve));
}

}  // namespace dimscope
