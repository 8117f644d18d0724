#include "model/adjacency.hpp"

namespace dimscope {

Adjacency::Adjacency(const Graph& graph) : inputs(graph.size()), users(graph.size()) {
  for (std::uint32_t user = 0; user < graph.size(); ++user) {
    for (const NodeId id : graph.nodes()[user]->inputs()) {
      const auto input = graph.index_of(id);
      if (!input || (!users[*input].empty() && users[*input].back() == user)) continue;
      inputs[user].push_back(static_cast<std::uint32_t>(*input));
      users[*input].push_back(user);
    }
  }
}

}  // namespace dimscope
