#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "model/graph/graph.hpp"
#include "model/graph/schema.hpp"
#include "model/program/program.hpp"
#include "runtime/contract/kernel.hpp"

namespace dimscope {

/// A delegate's blob as one more kernel, whose closures own what was parsed. Its call has the instruction's arguments
/// by position: the inputs, named input0, input1..., then the outputs, named output0...
struct LoadedDelegate {
  Kernel kernel;
  std::size_t input_count = 0;
  std::size_t node_count = 0;
  bool is_quantized = false;
};

/// What one node of a blob gave.
struct BlobResult {
  std::string node;
  std::uint32_t debug_handle = 0;  ///< Of the graph's node that it was written for.
  Tensors readings;                ///< Its values in each order that the graph's node may have them in.
};

/// All that we know of one backend. Leave out what it lacks, or what we do not model: that part is then unchecked.
struct Backend {
  std::string_view name;  ///< As a .pte's delegates and a trace's steps have it.

  /// The blob as a graph that any view can show. Fails on a damaged one.
  GraphPtr (*read_blob)(const Bytes& blob, const Program&) = nullptr;

  /// See `load_delegate`. The delegate has its blob.
  LoadedDelegate (*load)(const Program&, const Delegate&, Release) = nullptr;

  /// Runs the blob on inputs that are labelled as it was compiled for, and keeps what its nodes give. May fail.
  std::vector<BlobResult> (*look_inside)(const Bytes& blob, const Program&, const Tensors& inputs) = nullptr;

  /// A snapshot's node with what the backend's passes have moved into its meta keys, given what its operator alone
  /// computes. Absent if they moved nothing.
  std::optional<Tensor> (*node_meaning)(const Node&, const Tensor& result) = nullptr;

  /// Its own operators. Their schemas are in an operator_schemas.txt in its folder.
  Kernels (*kernels)() = nullptr;

  /// The bytes that its kernels may read past a tensor, and that an arena therefore gets at its end.
  std::uint64_t arena_padding = 0;
};

std::span<const Backend* const> all_backends();

/// Null if we know nothing of it.
const Backend* find_backend(std::string_view name);

/// For a backend that is built outside this tree, as a test's is. Call it before any other thread or lookup starts.
void add_backend(const Backend& backend);

/// The most that any of the method's delegates needs.
std::uint64_t arena_padding(const Method& method);

/// Null if we cannot read that backend's blobs, or the program came without them. Fails on a damaged blob.
GraphPtr delegate_graph(const Program& program, const Delegate& delegate);

/// Reads the blob's graph and none of its weights. Throws a Refusal: of kind `unknown` for a backend or a node that we
/// do not model, and `error` or `abort` where the real backend fails to initialise.
LoadedDelegate load_delegate(const Program& program, const Delegate& delegate, Release release);

/// The schema of a call with that many tensors of each kind.
Schema delegate_schema(std::string name, std::size_t inputs, std::size_t outputs);

}  // namespace dimscope
