#include "model/graph/adjacency.hpp"

#include <numeric>
#include <utility>

namespace dimscope {

Adjacency::Adjacency(const Graph& graph) {
  std::vector<std::uint32_t> last_user(graph.size(), UINT32_MAX);
  users.starts.resize(graph.size() + 1);
  inputs.starts.push_back(0);
  for (std::uint32_t user = 0; user < graph.size(); ++user) {
    for (const NodeId id : graph.nodes()[user]->inputs()) {
      const auto input = graph.index_of(id);
      if (!input || std::exchange(last_user[*input], user) == user) continue;
      inputs.items.push_back(static_cast<std::uint32_t>(*input));
      ++users.starts[*input + 1];
    }
    inputs.starts.push_back(static_cast<std::uint32_t>(inputs.items.size()));
  }

  std::partial_sum(users.starts.begin(), users.starts.end(), users.starts.begin());
  users.items.resize(inputs.items.size());
  std::vector<std::uint32_t> next = users.starts;
  for (std::uint32_t user = 0; user < graph.size(); ++user) {
    for (const std::uint32_t input : inputs[user]) users.items[next[input]++] = user;
  }
}

}  // namespace dimscope
