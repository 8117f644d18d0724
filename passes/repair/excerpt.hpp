#pragma once

#include <cstddef>
#include <map>

#include "model/program/dataflow.hpp"
#include "model/program/program.hpp"
#include "model/tensor/array.hpp"

namespace dimscope {

struct ExcerptOptions {
  /// Tensors to relabel. One that is listed here is an operand in its own right, even if it is a static view.
  std::map<ValueIndex, DimOrder> orders;
  /// Tensors to make constants of, and numbers that earlier instructions compute.
  std::map<ValueIndex, Array> frozen;
};

/// One instruction as a program of its own, whose inputs are what it reads and whose outputs are what it writes.
Program excerpt(const Program& program, const Method& method, const Dataflow& flow, std::size_t instruction,
                const ExcerptOptions& options);

/// Records, as the compiler would, that none of the method's arguments and results are nested.
void describe_flat_call(Method& method);

}  // namespace dimscope
