#pragma once

#include <cstdint>
#include <vector>

namespace dimscope {

/// Splits vertices into a source side and a sink side at the least cost.
class MinCut {
 public:
  using Vertex = std::int32_t;
  static constexpr Vertex source = 0;
  static constexpr Vertex sink = 1;
  static constexpr std::int64_t forbidden = 1LL << 32;

  Vertex add_vertex();
  /// Costs `cost` if `from` ends on the source side and `to` on the sink side.
  void add_edge(Vertex from, Vertex to, std::int64_t cost);

  /// For each vertex, whether it is on the source side. Of the cheapest splits, the one with the fewest there.
  [[nodiscard]] std::vector<bool> solve();

 private:
  /// Stored in pairs: edge i ^ 1 is the reverse of edge i.
  struct Edge {
    Vertex to = 0;
    std::int64_t room = 0;
  };

  bool push_flow(std::vector<bool>& visited);
  void saturate(const std::vector<std::int32_t>& path);

  std::vector<Edge> edges_;
  std::vector<std::vector<std::int32_t>> edges_from_ = std::vector<std::vector<std::int32_t>>(2);
};

}  // namespace dimscope
