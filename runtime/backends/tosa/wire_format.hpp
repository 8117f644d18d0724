#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/formats/flatbuffer.hpp"
#include "model/graph/graph.hpp"
#include "model/tensor/array.hpp"

// How a blob spells operators, types and attributes.

namespace dimscope::tosa {

namespace wire {
struct Operator;
}

/// "ADD", or for a number that TOSA 1.0 does not have "OPERATOR_80".
std::string operator_name(std::uint32_t number);

/// What an operator calls its input at that position.
std::string input_name(std::string_view op, std::size_t position, std::size_t count);

/// The dtype that holds a type's values. Absent for one that we cannot compute in.
std::optional<DType> dtype_for(std::uint32_t type);

/// Unpacks int4 and int48. Fails if the bytes are too few.
Array read_contents(std::uint32_t type, Dims sizes, const Bytes& bytes);

/// As further arguments. `dtype` is that of the result.
std::vector<NamedArgument> read_attribute(const wire::Operator& op, DType dtype, FlatBuffer& buffer);

}  // namespace dimscope::tosa
