#pragma once

#include "model/bytes.hpp"
#include "model/program.hpp"

namespace dimscope {

bool is_bpte(const Bytes& bytes);
/// The program inside, with its test cases.
Program read_bpte(const Bytes& bytes);

}  // namespace dimscope
