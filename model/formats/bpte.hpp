#pragma once

#include <string>
#include <string_view>

#include "model/base/bytes.hpp"
#include "model/program/program.hpp"

namespace dimscope {

bool is_bpte(const Bytes& bytes);
/// The program inside, with its test cases.
Program read_bpte(const Bytes& bytes);

/// The test cases of `original`, which read_bpte has accepted, round another .pte.
std::string write_bpte(const Bytes& original, std::string_view pte);

}  // namespace dimscope
