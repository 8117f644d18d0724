#pragma once

#include "model/base/target.hpp"
#include "runtime/backends/xnnpack/blob.hpp"

namespace dimscope::xnnpack {

/// Reads a blob, and throws a Refusal where that release's backend or XNNPACK itself would not load it.
Blob load_blob(const Bytes& bytes, const Program& program, Release release);

}  // namespace dimscope::xnnpack
