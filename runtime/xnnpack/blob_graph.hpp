#pragma once

#include "model/graph.hpp"
#include "model/program.hpp"
#include "runtime/xnnpack/blob.hpp"

namespace dimscope::xnnpack {

/// The blob as a graph that any view can show. Nodes have a spec, contiguous over the blob's own dims.
GraphPtr blob_graph(const Blob& blob);

/// The graph inside a delegate. Null if it is another backend's, or the program came without blobs.
/// Fails on a damaged blob.
GraphPtr delegate_graph(const Delegate& delegate, const Program& program);

}  // namespace dimscope::xnnpack
