#pragma once

#include "model/base/target.hpp"
#include "model/graph/graph.hpp"

namespace dimscope {

/// Lowers a graph of any dialect to functional Core ATen as far as we can, and never fails: a node that we cannot
/// lower stays as it is. Views stay views, and `aten::copy_` nodes at the end write mutated placeholders back.
/// The node that gives an original node's result keeps its id, and the others name it as their origin.
/// Sizes become those of the example inputs. Subgraphs are left alone.
GraphPtr decompose_for_evaluation(const Graph& graph, Release release);

}  // namespace dimscope
