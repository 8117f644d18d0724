#include "passes/compiler/core_aten.hpp"

#include <ranges>
#include <unordered_set>

namespace dimscope {
namespace {

/// Operators of the aten namespace, from a list with spaces between them.
class OperatorSet {
 public:
  explicit OperatorSet(std::string_view names) {
    for (const auto name : std::views::split(names, ' ')) names_.emplace(name);
  }

  [[nodiscard]] bool contains(std::string_view target) const {
    constexpr std::string_view prefix = "aten::";
    return target.starts_with(prefix) && names_.contains(target.substr(prefix.size()));
  }

 private:
  std::unordered_set<std::string_view> names_;
};

}  // namespace

bool is_core_view(std::string_view target) {
  static const OperatorSet views(
      "alias as_strided diagonal expand permute select.int slice.Tensor split_with_sizes squeeze.dims "
      "unsqueeze view");
  return views.contains(target);
}

bool is_core_aten(std::string_view target) {
  static const OperatorSet others(
      "abs acos acosh add.Scalar add.Tensor asin asinh atan atan2 atanh bitwise_and.Scalar bitwise_and.Tensor "
      "bitwise_not bitwise_or.Scalar bitwise_or.Tensor bitwise_xor.Scalar bitwise_xor.Tensor ceil clamp clamp.Tensor "
      "cos cosh div.Scalar div.Scalar_mode div.Tensor div.Tensor_mode elu eq.Scalar eq.Tensor erf exp expm1 floor "
      "fmod.Scalar fmod.Tensor ge.Scalar ge.Tensor gelu gt.Scalar gt.Tensor hardtanh isinf isnan le.Scalar le.Tensor "
      "leaky_relu log log10 log1p log2 logical_and logical_not logical_or logical_xor lt.Scalar lt.Tensor maximum "
      "minimum mul.Scalar mul.Tensor ne.Scalar ne.Tensor neg pow.Scalar pow.Tensor_Scalar pow.Tensor_Tensor "
      "reciprocal relu remainder.Scalar remainder.Tensor round rsqrt sigmoid sign sin sinh sqrt sub.Scalar "
      "sub.Tensor tan tanh trunc where.self "
      "_adaptive_avg_pool2d _adaptive_avg_pool3d _cdist_forward _embedding_bag _fft_c2r _fft_r2c _log_softmax "
      "_native_batch_norm_legit.no_stats _native_batch_norm_legit_no_training _pdist_forward _softmax _to_copy "
      "_upsample_bilinear2d_aa addmm amax amin any any.dim any.dims arange.start_step argmax argmin avg_pool2d "
      "avg_pool3d bmm cat clone constant_pad_nd convolution copy cumsum embedding empty.memory_format empty_like "
      "empty_strided flip full full_like gather grid_sampler_2d index.Tensor index_put index_select masked_scatter "
      "max max.dim max_pool2d_with_indices max_pool3d_with_indices mean mean.dim min min.dim mm native_dropout "
      "native_group_norm native_layer_norm prod prod.dim_int rand randn randperm repeat scalar_tensor scatter.src "
      "scatter.value scatter_add scatter_reduce.two slice_scatter sort sum.dim_IntList topk upsample_bilinear2d.vec "
      "upsample_nearest2d.vec var.correction");
  return others.contains(target) || is_core_view(target);
}

}  // namespace dimscope
