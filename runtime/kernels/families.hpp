#pragma once

#include "runtime/contract/kernel.hpp"

namespace dimscope {

// Elementwise operators and prim ops.
Kernels activation_kernels();
Kernels arithmetic_kernels();
Kernels comparison_kernels();
Kernels prim_kernels();
Kernels unary_kernels();

// Operators that move, select or reduce elements.
Kernels copy_kernels();
Kernels creation_kernels();
Kernels gather_kernels();
Kernels indexing_kernels();
Kernels join_kernels();
Kernels normalization_kernels();
Kernels padding_kernels();
Kernels rearrangement_kernels();
Kernels reduction_kernels();
Kernels scan_kernels();
Kernels search_kernels();
Kernels softmax_kernels();
Kernels view_kernels();

// Products, windows, transforms and quantized operators.
Kernels attention_kernels();
Kernels convolution_kernels();
Kernels distance_kernels();
Kernels fourier_kernels();
Kernels grid_sampling_kernels();
Kernels pooling_kernels();
Kernels product_kernels();
Kernels quantization_kernels();
Kernels quantized_weight_kernels();
Kernels resampling_kernels();

/// Each family is one file's table.
inline constexpr Kernels (*kernel_families[])() = {
    // Elementwise operators and prim ops.
    activation_kernels,
    arithmetic_kernels,
    comparison_kernels,
    prim_kernels,
    unary_kernels,

    // Operators that move, select or reduce elements.
    copy_kernels,
    creation_kernels,
    gather_kernels,
    indexing_kernels,
    join_kernels,
    normalization_kernels,
    padding_kernels,
    rearrangement_kernels,
    reduction_kernels,
    scan_kernels,
    search_kernels,
    softmax_kernels,
    view_kernels,

    // Products, windows, transforms and quantized operators.
    attention_kernels,
    convolution_kernels,
    distance_kernels,
    fourier_kernels,
    grid_sampling_kernels,
    pooling_kernels,
    product_kernels,
    quantization_kernels,
    quantized_weight_kernels,
    resampling_kernels,
};

}  // namespace dimscope
