#include "views/state/accuracy_view.hpp"

#include <algorithm>
#include <utility>

namespace dimscope {

const LayerAccuracy* AccuracyView::layer_of(const Subject& subject, NodeRef node) const {
  const Located located = subject.follow(node, accuracy->step);
  if (!located || located.node->kind != NodeKind::call) return nullptr;
  const auto found = std::ranges::find(accuracy->layers, located.node->module, &LayerAccuracy::module);
  return found == accuracy->layers.end() ? nullptr : &*found;
}

AccuracyView view_accuracy(Accuracy accuracy) {
  AccuracyView view{std::make_shared<const Accuracy>(std::move(accuracy))};
  for (const LayerAccuracy& layer : view.accuracy->layers) view.in_graph_order.push_back(&layer);
  std::ranges::sort(view.in_graph_order, {}, &LayerAccuracy::position);
  return view;
}

}  // namespace dimscope
