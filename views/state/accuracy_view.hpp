#pragma once

#include <memory>
#include <string>
#include <vector>

#include "passes/accuracy/accuracy.hpp"
#include "views/facts/subject.hpp"

namespace dimscope {

/// A method's ranked layers, or why there are none.
struct AccuracyView {
  AccuracyPtr accuracy;
  std::vector<const LayerAccuracy*> in_graph_order;
  std::string obstacle;

  [[nodiscard]] NodeRef node_of(const LayerAccuracy& layer) const { return {accuracy->step, layer.node.id}; }
  /// The layer that the node is part of. Null if it is of none.
  [[nodiscard]] const LayerAccuracy* layer_of(const Subject& subject, NodeRef node) const;
};

using AccuracyViewPtr = std::shared_ptr<const AccuracyView>;

AccuracyView view_accuracy(Accuracy accuracy);

}  // namespace dimscope
