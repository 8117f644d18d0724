#pragma once

#include "runtime/backends/backend.hpp"

namespace dimscope::xnnpack {

/// An XNNPACK delegate as a kernel, with its contract. Throws `cannot_tell` for a blob that we cannot read or run,
/// and another Refusal for one that the real backend cannot.
LoadedDelegate load_as_kernel(const Program& program, const Delegate& delegate, Release release);

}  // namespace dimscope::xnnpack
