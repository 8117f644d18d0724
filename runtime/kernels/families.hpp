#pragma once

#include "runtime/kernel.hpp"

namespace dimscope {

// Elementwise operators and prim ops.
Kernels activation_kernels();

// Operators that move, select or reduce elements.

// Products, windows, transforms and quantized operators.

/// Each family is one file's table.
inline constexpr Kernels (*kernel_families[])() = {
    // Elementwise operators and prim ops.
    activation_kernels,

    // Operators that move, select or reduce elements.

    // Products, windows, transforms and quantized operators.
};

}  // namespace dimscope
