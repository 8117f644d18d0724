#pragma once

#include <string_view>

#include "model/base/bytes.hpp"

namespace dimscope {

/// Feeds the bytes to the named target: a reader, or "run". Bad input may be refused, so no exception leaves.
/// Fails if there is no such target.
void fuzz(std::string_view target, const Bytes& bytes);

}  // namespace dimscope
