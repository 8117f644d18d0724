#pragma once

#include <cstddef>
#include <optional>

#include "runtime/contract/call.hpp"

namespace dimscope {

/// The strides that FakeTensors give a result of an operator that is no view. Absent if we do not know its rule.
std::optional<Dims> result_strides(const Call& call, std::size_t result, DimsView sizes);

}  // namespace dimscope
