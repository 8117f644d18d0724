#pragma once

#include "runtime/backends/backend.hpp"

namespace dimscope::cadence {

/// It has operators of its own, and no delegate.
extern const Backend backend;

// What quantized_w8a32_conv takes.
inline constexpr std::int64_t kernel_length = 3;
inline constexpr std::int64_t channel_multiple = 4;

}  // namespace dimscope::cadence
