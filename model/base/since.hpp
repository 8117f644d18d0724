#pragma once

#include "model/base/target.hpp"

// The first release that behaves in each way: `release >= since::calls_have_a_step_limit`. What differs in one kernel
// is a clause of its contract, and a backend keeps a table like this one in its own folder.

namespace dimscope::since {

// The runtime.
inline constexpr Release calls_have_a_step_limit{1, 3};
inline constexpr Release constant_buffer_is_refused{1, 3};

// The compiler.
inline constexpr Release constants_are_restrided_after_lifting{1, 2};
inline constexpr Release copies_preserve_their_dim_order{1, 2};
inline constexpr Release weights_are_stored_in_their_dim_order{1, 2};
inline constexpr Release write_back_returns_its_destination{1, 3};
inline constexpr Release dim_orders_are_legalized{1, 4};
inline constexpr Release zero_stride_raises_runtime_error{1, 4};
inline constexpr Release cat_gets_one_dtype{1, 6};
inline constexpr Release copy_sources_are_legalized{1, 6};
inline constexpr Release dequantize_quantize_pairs_are_folded{1, 6};
inline constexpr Release empty_like_is_replaced{1, 6};
inline constexpr Release every_weight_is_restrided{1, 6};
inline constexpr Release operands_share_a_cast{1, 6};
inline constexpr Release tied_strides_prefer_channels_last{1, 6};
inline constexpr Release views_of_mutated_bases_stay_copies{1, 6};
inline constexpr Release write_backs_come_early{1, 6};
inline constexpr Release write_backs_get_no_memory{1, 6};

// The torch that a release depends on.
inline constexpr Release attention_adds_a_missing_batch{1, 6};
inline constexpr Release cosine_similarity_clamps_by_a_tensor{1, 6};
inline constexpr Release empty_like_is_not_decomposed{1, 6};
inline constexpr Release flash_attention_shares_one_head{1, 6};
inline constexpr Release group_norm_keeps_its_inputs_strides{1, 6};
inline constexpr Release idle_dropout_makes_no_clone{1, 6};
inline constexpr Release instance_norm_leaves_unchanged_statistics{1, 6};
inline constexpr Release lstm_squeezes_its_time_dim{1, 6};
inline constexpr Release nearest_3d_keeps_its_format{1, 6};
inline constexpr Release norm_wraps_its_dims{1, 6};
inline constexpr Release one_hot_compares_with_arange{1, 6};
inline constexpr Release padding_keeps_its_inputs_format{1, 6};
inline constexpr Release retrace_may_change_a_convolutions_layout{1, 6};
inline constexpr Release softshrink_rounds_its_bound{1, 6};

}  // namespace dimscope::since
