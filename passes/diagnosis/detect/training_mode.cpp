#include "passes/diagnosis/detect/training_mode.hpp"

#include <string>
#include <vector>

#include "passes/snapshots/graph_traits.hpp"
#include "passes/snapshots/history.hpp"

namespace dimscope {
namespace {

void find_dropouts(const Graph& graph, std::vector<const Node*>& found) {
  for (const NodePtr& node : graph.nodes()) {
    if (is_active_dropout(*node)) found.push_back(node.get());
  }
  for (const auto& [name, inner] : graph.subgraphs()) find_dropouts(*inner, found);
}

}  // namespace

std::optional<Finding> check_training_mode(const Graph& graph) {
  std::vector<const Node*> dropouts;
  find_dropouts(graph, dropouts);
  if (dropouts.empty()) return std::nullopt;
  std::vector<std::string> names;
  for (const Node* node : dropouts) {
    names.push_back(node->module.empty() ? node->name : fmt::format("{} (module {})", node->name, node->module));
  }
  Finding finding{.kind = FindingKind::training_mode};
  finding.message = fmt::format("the model still drops values at random, in {}", some_of(names));
  finding.rule = "each call gives other results, and the runtime's dropout does not scale up what it keeps";
  finding.cause = "the model was exported in training mode";
  finding.next = "call model.eval() before the export";
  point_at(finding, *dropouts.front());
  return finding;
}

}  // namespace dimscope
