#pragma once

#include <vector>

#include "passes/diagnosis/detect/bisection.hpp"

namespace dimscope {

struct NodeError {
  const Node* node = nullptr;
  double sqnr = 0;  ///< In decibels, against the node's result before quantization.
};

/// What a step that quantizes the model does to its results.
struct QuantizationError {
  LinkId link;
  std::vector<NodeError> nodes;  ///< In graph order.
};

std::vector<QuantizationError> quantization_errors(Bisection& bisection);

}  // namespace dimscope
