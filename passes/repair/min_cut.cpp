#include "passes/repair/min_cut.hpp"

#include <algorithm>

namespace dimscope {

MinCut::Vertex MinCut::add_vertex() {
  edges_from_.emplace_back();
  return static_cast<Vertex>(edges_from_.size() - 1);
}

void MinCut::add_edge(Vertex from, Vertex to, std::int64_t cost) {
  if (from == to || from == sink || to == source) return;
  edges_from_[from].push_back(static_cast<std::int32_t>(edges_.size()));
  edges_.push_back({to, cost});
  edges_from_[to].push_back(static_cast<std::int32_t>(edges_.size()));
  edges_.push_back({from, 0});
}

void MinCut::saturate(const std::vector<std::int32_t>& path) {
  std::int64_t flow = forbidden;
  for (const std::int32_t edge : path) flow = std::min(flow, edges_[edge].room);
  for (const std::int32_t edge : path) {
    edges_[edge].room -= flow;
    edges_[edge ^ 1].room += flow;
  }
}

/// One depth-first sweep that augments every path that it finds, visiting each vertex once. Costs are small, so a few
/// sweeps do. The last, which finds none, leaves the source side in `visited`.
bool MinCut::push_flow(std::vector<bool>& visited) {
  visited.assign(edges_from_.size(), false);
  visited[source] = true;
  std::vector<std::size_t> tried(edges_from_.size());
  std::vector<std::int32_t> path;
  bool pushed = false;
  while (true) {
    const Vertex at = path.empty() ? source : edges_[path.back()].to;
    if (at == sink) {
      saturate(path);
      path.clear();
      pushed = true;
    } else if (tried[at] < edges_from_[at].size()) {
      const std::int32_t edge = edges_from_[at][tried[at]++];
      const Vertex next = edges_[edge].to;
      if (edges_[edge].room == 0 || visited[next]) continue;
      visited[next] = next != sink;
      path.push_back(edge);
    } else if (path.empty()) {
      return pushed;
    } else {
      path.pop_back();
    }
  }
}

std::vector<bool> MinCut::solve() {
  std::vector<bool> visited;
  while (push_flow(visited)) {
  }
  return visited;
}

}  // namespace dimscope
