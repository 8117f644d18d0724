#pragma once

#include <string>

#include "model/base/bytes.hpp"
#include "model/program/program.hpp"

namespace dimscope {

bool is_pte(const Bytes& bytes);

/// Verifies and reads a .pte of any release. Weights stay slices of `bytes` and are not touched.
Program read_pte(const Bytes& bytes);

/// Reads a .pte's FlatBuffer alone. Weights and delegate blobs that lie in its segments are absent.
Program read_pte_structure(const Bytes& bytes);

/// A .pte that every release from 1.0 loads. It keeps every field of the program's own file, but moves the deprecated
/// constant_buffer into a segment. Fails if the program lacks its weights.
std::string write_pte(const Program& program);

}  // namespace dimscope
