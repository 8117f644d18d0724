#pragma once

#include "model/target.hpp"
#include "runtime/xnnpack/blob.hpp"

namespace dimscope::xnnpack {

/// Reads a blob, and throws a Refusal where that release's backend or XNNPACK itself would not load it.
Blob load_blob(const Bytes& bytes, const Program& program, Release release);

}  // namespace dimscope::xnnpack
