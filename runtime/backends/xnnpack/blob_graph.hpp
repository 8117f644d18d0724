#pragma once

#include "model/graph/graph.hpp"
#include "model/program/program.hpp"
#include "runtime/backends/xnnpack/blob.hpp"

namespace dimscope::xnnpack {

/// The blob as a graph that any view can show. Nodes have a spec, contiguous over the blob's own dims.
GraphPtr blob_graph(const Blob& blob);

// The names of its placeholders.
std::string node_name(const Port& input);
std::string constant_name(ValueId id);

}  // namespace dimscope::xnnpack
