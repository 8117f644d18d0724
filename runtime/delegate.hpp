#pragma once

#include <cstddef>
#include <memory>

#include "model/program.hpp"
#include "model/schema.hpp"
#include "runtime/kernel.hpp"

namespace dimscope {

/// A delegate's blob as one more kernel, whose closures own what was parsed. Its call has the instruction's arguments
/// by position: the inputs, named input0, input1..., then the outputs, named output0...
struct LoadedDelegate {
  Kernel kernel;
  std::size_t input_count = 0;
  std::size_t node_count = 0;
  bool is_quantized = false;
};

/// Reads the blob's graph and none of its weights. Throws a Refusal: of kind `unknown` for a backend or a node that we
/// do not model, and `error` or `abort` where the real backend fails to initialise.
LoadedDelegate load_delegate(const Program& program, const Delegate& delegate, Release release);

/// The schema of a call with that many tensors of each kind.
Schema delegate_schema(std::string name, std::size_t inputs, std::size_t outputs);

}  // namespace dimscope
