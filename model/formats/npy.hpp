#pragma once

#include <string>

#include "model/tensor/array.hpp"

namespace dimscope {

bool is_npy(const Bytes& bytes);

/// One array, in C or Fortran order and either byte order. Object arrays, which are pickles, are refused.
Array read_npy(const Bytes& bytes);

/// Logical values in C order, with bfloat16 as float32.
std::string write_npy(const Array& array);
std::string write_npz(const NamedArrays& arrays);

}  // namespace dimscope
