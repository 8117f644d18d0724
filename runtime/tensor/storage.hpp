#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace dimscope {

/// Bytes that are aligned for any vector load and not initialised. Large blocks are reused, because a fresh page costs
/// more than most kernels spend on it. Holds a MemoryClaim, and so may throw OverBudget.
std::shared_ptr<std::byte> allocate_storage(std::uint64_t size);

}  // namespace dimscope
