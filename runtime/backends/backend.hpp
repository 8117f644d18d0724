#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "model/graph/graph.hpp"
#include "model/graph/schema.hpp"
#include "model/program/program.hpp"
#include "model/trace/trace.hpp"
#include "runtime/contract/kernel.hpp"
#include "runtime/graphs/graph_operators.hpp"
#include "runtime/tensor/agreement.hpp"

namespace dimscope {

/// A delegate's blob as one more kernel, whose closures own what was parsed. Its call has the instruction's arguments
/// by position: the inputs, named input0, input1..., then the outputs, named output0...
struct LoadedDelegate {
  Kernel kernel;
  std::size_t input_count = 0;
  std::size_t node_count = 0;
  bool is_quantized = false;
};

/// What a blob computes for one node of the graph that it was written from.
struct BlobResult {
  NodeId node{};
  std::string operation;  ///< Its name in the blob: "softmax_3".
  Tensors readings;       ///< Its values in each form that the graph's node may have them in.
  Tolerance tolerance;
  std::optional<Levels> levels;  ///< Where the blob quantizes what the node leaves to its users to quantize.
};

/// A blob, with what its serializer worked from.
struct WrittenBlob {
  const Bytes& bytes;
  const Program& program;
  const Graph& graph;
  std::vector<Visit> visits;
};

/// How far a snapshot is through its lane.
struct Pipeline {
  Release release;
  const Graph& first;
  std::function<bool(std::string_view pass)> has_run;
};

/// All that we know of one backend. Leave out what it lacks, or what we do not model: that part is then unchecked.
struct Backend {
  std::string_view name;  ///< As a .pte's delegates and a trace's steps have it.

  /// The blob as a graph that any view can show. Fails on a damaged one.
  GraphPtr (*read_blob)(const Bytes& blob, const Program&) = nullptr;

  /// See `load_delegate`. The delegate has its blob.
  LoadedDelegate (*load)(const Program&, const Delegate&, Release) = nullptr;

  /// Runs the blob on inputs that are labelled as it was compiled for, and keeps what its nodes give. May fail.
  std::vector<BlobResult> (*look_inside)(const WrittenBlob&, const Tensors& inputs) = nullptr;

  /// What one node of `read_blob`'s graph holds, in its own dtype and dims, for the delegate's arguments. May fail.
  std::optional<Tensor> (*compute_node)(const Bytes& blob, const Program&, const Tensors& inputs,
                                        const Node&) = nullptr;

  /// A snapshot in which all that the backend's passes keep in meta keys, or leave understood, is said by operators.
  /// Each node's id stays with what gives its result. Null if there is nothing to say.
  GraphPtr (*spell_out)(const Graph&, const Pipeline&) = nullptr;

  /// Its operators that only graphs hold. Null for any other target.
  GraphOperator (*find_operator)(std::string_view target) = nullptr;

  /// Whether the Python body of one of its operators is known not to be what its kernels compute.
  bool (*has_wrong_body)(const Schema&) = nullptr;

  /// Whether its kernel takes that argument to be contiguous, whatever its dim order says.
  bool (*ignores_dim_order)(std::string_view op, std::string_view parameter) = nullptr;

  /// Whether the delegate computes in float16 what its graph has in float32.
  bool (*computes_in_half)(const Delegate&) = nullptr;

  /// Its operators that programs call. Their schemas are in an operator_schemas.txt in its folder.
  Kernels (*kernels)() = nullptr;

  /// The bytes that its kernels may read past a tensor, and that an arena therefore gets at its end.
  std::uint64_t arena_padding = 0;
};

std::span<const Backend* const> all_backends();

/// Null if we know nothing of it.
const Backend* find_backend(std::string_view name);

/// For a backend that is built outside this tree, as a test's is. Call it before any other thread or lookup starts.
void add_backend(const Backend& backend);

/// See Backend::ignores_dim_order.
bool ignores_dim_order(std::string_view op, std::string_view parameter);

/// The most that any of the method's delegates needs.
std::uint64_t arena_padding(const Method& method);

/// Null if we cannot read that backend's blobs, or the program came without them. Fails on a damaged blob.
GraphPtr delegate_graph(const Program& program, const Delegate& delegate);

/// Reads the blob's graph and none of its weights. Throws a Refusal: of kind `unknown` for a backend or a node that we
/// do not model, and `error` or `abort` where the real backend fails to initialise.
LoadedDelegate load_delegate(const Program& program, const Delegate& delegate, Release release);

/// Whether any of the method's operators, or of the delegates that we can read, works on quantized values.
bool is_quantized(const Program& program, const Method& method, Release release);

/// The schema of a call with that many tensors of each kind.
Schema delegate_schema(std::string name, std::size_t inputs, std::size_t outputs);

}  // namespace dimscope
