#pragma once

#include <vector>

#include "model/dataflow.hpp"

namespace dimscope {

/// A read that does not see the write that it should, because another tensor took the bytes in between.
struct Clobber {
  ValueIndex victim = no_value;
  ValueIndex intruder = no_value;
  std::int32_t written_at = 0;  ///< Where the intruder was written.
  std::int32_t read_at = 0;     ///< Where the victim is read; the instruction count for a method's output.
};

/// Checks the memory plan against the reads and writes on every path. In reading order, one for each victim.
/// The interpreter needs no such search: it meets each clobber on the path that it really takes.
std::vector<Clobber> find_clobbers(const Method& method, const Dataflow& flow);

}  // namespace dimscope
