#pragma once

// Heavy: include this from source files only.
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "model/formats/json.hpp"
#include "model/graph/graph.hpp"

// The leaves of an exported graph's JSON: dtypes, sizes, operator names and stack traces.

namespace dimscope {

/// Who wrote the JSON. ExecuTorch keeps a fork of torch's schema, with its own versions and dtype numbers.
enum class GraphWriter : std::uint8_t { torch, executorch };

/// Fails, naming the version, unless it is one that we read.
GraphWriter writer_of(const Json& exported_program);

/// The tag and the value of a union, which is an object with one key.
std::pair<std::string_view, const Json&> open_union(const Json& json);

DType read_scalar_type(const Json& number, GraphWriter writer);
MemoryFormat read_memory_format(const Json& number);
TensorVal read_tensor_meta(const Json& meta, GraphWriter writer, Release release);

/// A SymPy constructor expression as one would write it: "Mul(Integer(2), Symbol('s0'))" gives "2*s0".
/// It is parsed, never evaluated.
std::string readable_expression(std::string_view expression);

/// Sets the node's target and dialect from a name such as "torch.ops.aten.add.Tensor".
void read_target(std::string_view name, Node& node);
/// Sets the node's source line, module and extras.
void read_node_metadata(const Json& metadata, Node& node);

}  // namespace dimscope
