#include "passes/meta/stride_rules.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <string_view>
#include <vector>

#include "passes/meta/strides.hpp"
#include "passes/meta/views.hpp"
#include "runtime/contract/kernel.hpp"
#include "runtime/tensor/refusal.hpp"

namespace dimscope {
namespace {

/// What a rule decides from.
struct Result {
  const Call& call;
  std::vector<TensorVal> operands;  ///< Every tensor that the call reads, in order.
  DimsView sizes;

  [[nodiscard]] const TensorVal& self() const {
    if (operands.empty()) cannot_tell("the operator has no tensor operand");
    return operands.front();
  }
  [[nodiscard]] Dims in_format(bool channels_last) const {
    const bool has_format = sizes.size() == 4 || sizes.size() == 5;
    return channels_last && has_format ? strides_for(sizes, channels_last_order(sizes.size()))
                                       : contiguous_strides(sizes);
  }
};

using Strides = std::optional<Dims>;

Strides always_contiguous(const Result& result) { return result.in_format(false); }

Strides contiguous_if_all_are(const Result& result) {
  return std::ranges::all_of(result.operands, is_contiguous) ? always_contiguous(result) : std::nullopt;
}

Strides elementwise(const Result& result) {
  std::vector<const TensorVal*> operands;
  for (const TensorVal& operand : result.operands) operands.push_back(&operand);
  return elementwise_strides(result.sizes, operands);
}

Strides elementwise_on_self(const Result& result) { return elementwise_strides(result.sizes, {&result.self()}); }

Strides as_requested(const Result& result) {
  if (Strides strides = requested_strides(result.call, result.sizes)) return strides;
  return result.operands.empty() ? always_contiguous(result) : elementwise_on_self(result);
}

Strides clone(const Result& result) {
  return requested_strides(result.call, result.sizes).value_or(preserved_strides(result.self()));
}

Strides preserved(const Result& result) { return preserved_strides(result.self()); }

Strides in_selfs_format(const Result& result) { return result.in_format(suggests_channels_last(result.self())); }

/// Tensor.contiguous(format) leaves a contiguous tensor alone if size-1 dims let it pass for that format too.
Strides made_contiguous_in_selfs_format(const Result& result) {
  const Dims plain = contiguous_strides(result.sizes);
  const bool passes = result.sizes.size() == 4 && is_dense_in(result.sizes, plain, channels_last_order(4));
  return passes ? plain : in_selfs_format(result);
}

Strides in_selfs_format_2d(const Result& result) {
  return result.sizes.size() == 4 ? in_selfs_format(result) : always_contiguous(result);
}

/// The first half of self, times the sigmoid of the second.
Strides gated(const Result& result) {
  const TensorVal half{.sizes = Dims(result.sizes.begin(), result.sizes.end()), .strides = result.self().strides};
  return elementwise_strides(result.sizes, {&half});
}

Strides convolution(const Result& result) {
  if (result.operands.size() < 2) return std::nullopt;
  TensorVal weight = result.operands[1];
  if (result.sizes.size() == 5 && !suggests_channels_last(result.self()) && !suggests_channels_last(weight)) {
    return always_contiguous(result);
  }
  if (result.sizes.size() == 4) {
    return result.in_format(suggests_channels_last(result.self()) || suggests_channels_last(weight));
  }
  if (result.sizes.size() != 3 || weight.sizes.size() != 3) return std::nullopt;
  // A 1-D convolution runs as a 2-D one, on a contiguous input and with a dim of size 1 in the weight.
  weight.strides.insert(weight.strides.begin() + 2, weight.sizes[2] * weight.strides[2]);
  weight.sizes.insert(weight.sizes.begin() + 2, 1);
  return strides_for(result.sizes, suggests_channels_last(weight) ? DimOrder{0, 2, 1} : DimOrder{0, 1, 2});
}

Strides concatenation(const Result& result) {
  return result.in_format(std::ranges::all_of(result.operands, suggests_channels_last));
}

/// Torch restrides self to the result's sizes, with stride 0 along the indexed dims, and iterates over that.
Strides advanced_index(const Result& result) {
  const OptionalTensors& indices = result.call.optional_tensors("indices");
  const TensorVal& self = result.self();
  const auto is_given = [](const std::optional<Tensor>& index) { return index.has_value(); };
  const auto first = std::ranges::find_if(indices, is_given);
  const auto last = std::find_if_not(first, indices.end(), is_given);
  const bool has_mask = std::any_of(first, last, [](const auto& index) { return element_size(index->dtype) == 1; });
  if (has_mask || std::any_of(last, indices.end(), is_given) || indices.size() > self.sizes.size()) return std::nullopt;

  TensorVal restrided{.sizes = Dims(result.sizes.begin(), result.sizes.end()), .strides = Dims(result.sizes.size(), 0)};
  std::copy_n(self.strides.begin(), first - indices.begin(), restrided.strides.begin());
  std::copy_backward(self.strides.begin() + (last - indices.begin()), self.strides.end(), restrided.strides.end());
  return elementwise_strides(result.sizes, {&restrided});
}

/// A division that rounds floats down is a long chain of operators, whose layout no one operand decides.
Strides division(const Result& result) {
  const bool rounds_down = result.call.has("rounding_mode") ? result.call.string("rounding_mode") == "floor"
                                                            : result.call.schema->name.contains("floor");
  const auto is_float = [](const TensorVal& operand) { return is_floating(operand.dtype); };
  return rounds_down && std::ranges::any_of(result.operands, is_float) ? contiguous_if_all_are(result)
                                                                       : elementwise(result);
}

Strides unknown(const Result&) { return std::nullopt; }

using StrideRule = Strides (*)(const Result&);

struct Family {
  StrideRule rule;
  std::string_view operators;
};

constexpr Family families[] = {
    {elementwise_on_self,
     "_conj_physical _native_batch_norm_legit _native_batch_norm_legit_no_training dequantize_per_channel "
     "dequantize_per_tensor "
     "dequantize_per_token fill flip index_put native_dropout quantize_per_channel quantize_per_tensor "
     "quantize_per_token"},
    {as_requested, "_empty_dim_order empty empty_like full_like ones_like zeros_like"},
    {clone, "_clone_dim_order _to_copy _to_dim_order_copy clone"},
    {preserved, "copy select_scatter slice_scatter"},
    {in_selfs_format,
     "_adaptive_avg_pool2d _upsample_bicubic2d_aa _upsample_bilinear2d_aa avg_pool2d constant_pad_nd "
     "max_pool2d_with_indices native_group_norm"},
    {made_contiguous_in_selfs_format, "upsample_bilinear2d upsample_nearest2d"},
    {in_selfs_format_2d, "pixel_shuffle pixel_unshuffle reflection_pad2d replication_pad2d"},
    {division, "div floor_divide"},
    {gated, "glu"},
    {convolution, "convolution"},
    {concatenation, "cat"},
    {advanced_index, "index"},
    {always_contiguous,
     "_cdist_forward _log_softmax _pdist_forward _softmax addmm amax amin any argmax argmin bmm bucketize cummin "
     "cumsum embedding gather grid_sampler_2d index_select linear masked_fill masked_scatter max mean min mm "
     "native_layer_norm prod repeat scatter scatter_add sum topk tril var var_mean"},
    {unknown, "_fft_c2r _fft_r2c nonzero"},
};

StrideRule find_rule(std::string_view name) {
  static const auto rules = [] {
    std::map<std::string_view, StrideRule> by_name;
    for (const Family& family : families) {
      for (const auto word : std::views::split(family.operators, ' ')) by_name[std::string_view(word)] = family.rule;
    }
    return by_name;
  }();
  const auto found = rules.find(name);
  return found == rules.end() ? nullptr : found->second;
}

}  // namespace

std::optional<Dims> result_strides(const Call& call, std::size_t result, DimsView sizes) {
  Result asked{.call = call, .sizes = sizes};
  call.for_each_tensor([&](const Tensor& tensor, std::size_t parameter, int) {
    if (!call.schema->parameters[parameter].is_out) {
      asked.operands.push_back({tensor.dtype, tensor.sizes, tensor.strides});
    }
  });
  // Further results of another rank are statistics, such as a norm's mean.
  if (result > 0 && sizes.size() != asked.self().sizes.size()) return always_contiguous(asked);
  if (const StrideRule rule = find_rule(short_operator_name(call.schema->name))) return rule(asked);
  return is_pointwise(call.schema->name) ? elementwise(asked) : contiguous_if_all_are(asked);
}

}  // namespace dimscope
