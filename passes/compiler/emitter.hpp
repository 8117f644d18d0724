#pragma once

#include <string>

#include "model/trace/trace.hpp"
#include "passes/compiler/compile.hpp"

namespace dimscope {

/// Turns a memory-planned graph into a program of one method. We cannot compile a delegate, so its blob comes from the
/// program in `source`. A weight that the compile lacks is emitted without data.
Emission emit_program(const Graph& graph, const std::string& method, const Compile& compile, const Trace& source);

}  // namespace dimscope
