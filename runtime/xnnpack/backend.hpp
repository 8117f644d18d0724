#pragma once

#include "runtime/delegate.hpp"

namespace dimscope::xnnpack {

/// An XNNPACK delegate as a kernel, with its contract. Throws `cannot_tell` for a blob that we cannot read or run.
LoadedDelegate load_backend(const Program& program, const Delegate& delegate);

}  // namespace dimscope::xnnpack
