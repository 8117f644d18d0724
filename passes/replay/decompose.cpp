#include "passes/replay/decompose.hpp"

namespace dimscope {

GraphPtr decompose_for_evaluation(const Graph& graph, Release) { return std::make_shared<const Graph>(graph); }

}  // namespace dimscope
