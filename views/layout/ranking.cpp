#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <vector>

#include "views/layout/layered.hpp"

namespace dimscope::layered {
namespace {

/// Spans in ranks. An edge up to `near` is always drawn; one past `far` never is.
constexpr Index minor_span = 6;
constexpr Index near_span = 48;
constexpr Index far_span = 400;
/// How many edges longer than `near_span` may pass one rank.
constexpr std::size_t long_tracks = 4;

constexpr std::int64_t unranked = std::numeric_limits<std::int64_t>::max();

/// The edges that point forwards, by their start. One pass over them visits a vertex before its users.
std::vector<Edge> forward_edges(const Topology& topology) {
  std::vector<Edge> edges;
  std::ranges::copy_if(topology.edges, std::back_inserter(edges), [](const Edge& e) { return e.from < e.to; });
  std::ranges::stable_sort(edges, {}, &Edge::from);
  return edges;
}

/// The input with the longest way to go. A mask or a position is an input too, but joins in later.
Index main_input(const Topology& topology, const std::vector<Edge>& edges) {
  std::vector<Index> height(topology.vertices);
  for (auto edge = edges.rbegin(); edge != edges.rend(); ++edge) {
    height[edge->from] = std::max(height[edge->from], height[edge->to] + 1);
  }
  const auto tallest = std::ranges::max_element(topology.inputs, {}, [&](Index input) { return height[input]; });
  if (tallest != topology.inputs.end() && height[*tallest] > 0) return *tallest;
  return static_cast<Index>(std::ranges::max_element(height) - height.begin());
}

/// Ranks what descends from `start` by longest path, and sinks whatever feeds that as far as it will go.
void rank_from(Index start, const std::vector<Edge>& edges, std::vector<std::int64_t>& rank) {
  std::vector<bool> descends(rank.size());
  descends[start] = true;
  rank[start] = 0;
  for (const Edge& edge : edges) {
    if (!descends[edge.from]) continue;
    rank[edge.to] = std::max(descends[edge.to] ? rank[edge.to] : 0, rank[edge.from] + 1);
    descends[edge.to] = true;
  }
  for (auto edge = edges.rbegin(); edge != edges.rend(); ++edge) {
    if (descends[edge->from] || rank[edge->to] == unranked) continue;
    rank[edge->from] = std::min(rank[edge->from], rank[edge->to] - 1);
  }
}

/// What neither descends from the main input nor feeds its flow hangs below its own inputs. A vertex with no edge at
/// all goes to the bottom, out of the way.
void rank_leftovers(const std::vector<Edge>& edges, std::vector<std::int64_t>& rank) {
  std::vector<bool> leftover(rank.size());
  std::ranges::transform(rank, leftover.begin(), [](std::int64_t r) { return r == unranked; });
  for (const Edge& edge : edges) {
    if (rank[edge.from] == unranked) rank[edge.from] = 0;
    if (!leftover[edge.to]) continue;
    rank[edge.to] = rank[edge.to] == unranked ? rank[edge.from] + 1 : std::max(rank[edge.to], rank[edge.from] + 1);
  }
  std::int64_t last = 0;
  for (const std::int64_t r : rank) last = r == unranked ? last : std::max(last, r);
  std::ranges::replace(rank, unranked, last);
}

/// Disjoint spans of ranks, by their start.
using Track = std::map<Index, Index>;

bool reserve(Track& track, Index first, Index last) {
  const auto next = track.lower_bound(first);
  if (next != track.end() && next->first < last) return false;
  if (next != track.begin() && std::prev(next)->second > first) return false;
  track.emplace_hint(next, first, last);
  return true;
}

/// A skip connection is drawn even if long, while there is room. A value that many distant vertices use is not.
std::vector<bool> find_stubs(const Topology& topology, const std::vector<Index>& rank) {
  const auto span_of = [&](Index edge) { return rank[topology.edges[edge].to] - rank[topology.edges[edge].from]; };
  std::vector<bool> is_stub(topology.edges.size());
  std::vector<Index> long_edges;
  std::vector<Index> distant_users(topology.vertices);
  for (Index i = 0; i < topology.edges.size(); ++i) {
    const Edge& edge = topology.edges[i];
    is_stub[i] = edge.from >= edge.to || span_of(i) > (edge.minor ? minor_span : near_span);
    if (edge.from >= edge.to || !is_stub[i]) continue;
    ++distant_users[edge.from];
    if (!edge.minor && span_of(i) <= far_span) long_edges.push_back(i);
  }
  std::ranges::stable_sort(long_edges, {}, span_of);
  std::array<Track, long_tracks> tracks;
  for (const Index i : long_edges) {
    const Edge& edge = topology.edges[i];
    const auto has_room = [&](Track& track) { return reserve(track, rank[edge.from], rank[edge.to]); };
    is_stub[i] = distant_users[edge.from] > 1 || std::ranges::none_of(tracks, has_room);
  }
  return is_stub;
}

/// What `start` reaches by edges that are not minor.
std::vector<bool> main_flow(Index start, const std::vector<Edge>& edges, Index vertices) {
  std::vector<bool> flow(vertices);
  flow[start] = true;
  for (const Edge& edge : edges) flow[edge.to] = flow[edge.to] || (flow[edge.from] && !edge.minor);
  return flow;
}

/// A mask, a size or a table of positions is a stub in the later layers. Making it one in the first layer too sets its
/// computation aside, and lets that layer look like the rest.
void set_shared_values_aside(const Topology& topology, const std::vector<bool>& flow, std::vector<bool>& is_stub) {
  std::vector<bool> is_aside(topology.vertices);
  for (std::size_t i = 0; i < is_stub.size(); ++i) {
    if (is_stub[i] && !flow[topology.edges[i].from]) is_aside[topology.edges[i].from] = true;
  }
  for (std::size_t i = 0; i < is_stub.size(); ++i) is_stub[i] = is_stub[i] || is_aside[topology.edges[i].from];
}

}  // namespace

Ranking rank_vertices(const Topology& topology) {
  if (topology.vertices == 0) return {};
  const std::vector<Edge> edges = forward_edges(topology);
  std::vector<std::int64_t> rank(topology.vertices, unranked);
  const Index start = main_input(topology, edges);
  rank_from(start, edges, rank);
  rank_leftovers(edges, rank);

  const auto [first, last] = std::ranges::minmax(rank);
  Ranking ranking{.ranks = static_cast<Index>(last - first + 1)};
  for (const std::int64_t r : rank) ranking.rank.push_back(static_cast<Index>(r - first));
  ranking.is_stub = find_stubs(topology, ranking.rank);
  set_shared_values_aside(topology, main_flow(start, edges, topology.vertices), ranking.is_stub);
  return ranking;
}

}  // namespace dimscope::layered
