#pragma once

#include "model/base/bytes.hpp"
#include "model/program/program.hpp"

namespace dimscope {

bool is_ptd(const Bytes& bytes);
ExternalData read_ptd(const Bytes& bytes);

}  // namespace dimscope
