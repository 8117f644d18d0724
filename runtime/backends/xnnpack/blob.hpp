#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/bytes.hpp"
#include "model/program/program.hpp"
#include "model/tensor/dim_order.hpp"

/// The graph that XNNPACK's backend compiles a partition to. It has no dim orders: every tensor is dense, and its dims
/// are listed in the order of memory, so that NHWC shows only as permuted sizes.
namespace dimscope::xnnpack {

/// Numbered as the blob numbers them. q: one scale; qc: one a channel; qb: one a block; qd: chosen at run time.
enum class Datatype : std::uint8_t {
  unknown,
  fp32,
  fp16,
  qint8,
  quint8,
  qint32,
  qcint8,
  qcint32,
  qcint4,
  qdint8,
  qbint4,
  qpint8,
  int32,
  pfp32,
  bf16,
};

struct Quantization {
  float scale = 1;
  std::int32_t zero_point = 0;
  std::optional<Bytes> scales;  ///< float32 for each channel, or bfloat16 for each block. Absent if in a missing .ptd.
  std::int64_t channel_dim = 0;
  std::int64_t block_size = 0;
  std::int64_t token_dims = 1;  ///< How many trailing dims share a scale that is chosen at run time.
};

struct Value {
  Datatype datatype = Datatype::unknown;
  Dims dims;  ///< As exported. At run time all but a constant's follow from the arguments.
  Quantization quantization;
  bool is_constant = false;
  std::optional<Bytes> data;  ///< Absent if in a missing .ptd.
  std::string key;            ///< Of a constant among the program's named data.
};

/// Numbered as the blob numbers them.
enum class Kind : std::uint8_t {
  unknown,
  add,
  fully_connected,
  softmax,
  sigmoid,
  transpose,
  clamp,
  convolution,
  divide,
  resize_bilinear,
  pad,
  average_pool,
  minimum,
  depthwise_convolution,
  max_pool,
  multiply,
  subtract,
  floor,
  convert,
  global_average_pool,
  reshape,
  arg_max_pool,
  square_root,
  ceiling,
  hardswish,
  leaky_relu,
  maximum,
  negate,
  square,
  elu,
  abs,
  prelu,
  concatenate2,
  concatenate3,
  concatenate4,
  slice,
  attention,
  batch_matmul,
  concatenate5,
  transposed_convolution,
  reciprocal_square_root,
  log,
  gelu,
  tanh,
  exp,
  sin,
  copy,
  cos,
  approximate_gelu,
};

/// An index into Blob::values.
using ValueId = std::size_t;

struct Operation {
  Kind kind = Kind::unknown;
  std::vector<ValueId> inputs;  ///< As many as the kind takes, less a bias that is absent. All are defined by now.
  std::vector<ValueId> outputs;
  /// What the kind needs besides, under the names that the graph shows: "perm", "stride", "groups"...
  std::vector<std::pair<std::string_view, Dims>> attributes;
  float number = 0;  ///< A slope, or the value to pad with.
  std::uint32_t flags = 0;
  float lowest = -std::numeric_limits<float>::infinity();  ///< With `highest`, a fused activation.
  float highest = std::numeric_limits<float>::infinity();
  std::uint32_t debug_handle = 0;

  [[nodiscard]] const Dims& attribute(std::string_view name) const;
};

/// A value that is an argument of the delegate call.
struct Port {
  std::size_t argument = 0;
  ValueId value = 0;
};

struct Blob {
  std::vector<Value> values;
  std::vector<Operation> operations;  ///< In the order that they run.
  std::vector<Port> inputs;           ///< By argument, as are the outputs.
  std::vector<Port> outputs;
};

/// The parts of a blob's bytes, cut short where its header claims more than there is.
struct Sections {
  Bytes graph;
  Bytes constants;
  bool fit = true;
};

Sections sections_of(const Bytes& bytes);
bool has_known_version(const Bytes& graph);
/// Whether it passes the FlatBuffers verifier.
bool is_intact(const Bytes& graph);

/// Finds weights in `program`, but reads none. Fails on a damaged blob.
Blob read_blob(const Bytes& bytes, const Program& program);

/// "convolution_3": the name of an operation's node in the blob's graph.
std::string node_name(const Blob& blob, const Operation& operation);

/// Whether it is elementwise on two inputs, which broadcast.
bool is_binary(Kind kind);
/// Whether its inputs are an activation, a filter and perhaps a bias.
bool has_filter(Kind kind);

std::string_view name_of(Kind kind);
std::string_view name_of(Datatype datatype);
/// The nearest dtype: that of the codes for a quantized type, and uint8 for pairs of 4-bit codes.
DType dtype_of(Datatype datatype);

}  // namespace dimscope::xnnpack
