#pragma once

#include "model/bytes.hpp"
#include "model/program.hpp"

namespace dimscope {

bool is_ptd(const Bytes& bytes);
ExternalData read_ptd(const Bytes& bytes);

}  // namespace dimscope
