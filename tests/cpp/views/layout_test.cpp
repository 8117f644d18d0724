#include <doctest/doctest.h>

#include <algorithm>
#include <functional>
#include <random>
#include <set>
#include <vector>

#include "views/layout/layered.hpp"

namespace dimscope::layered {
namespace {

struct Case {
  Topology topology;
  std::vector<Point> sizes;
  Ranking ranking;
  Layout layout;

  void lay_out(std::span<const Hint> hints = {}) {
    ranking = rank_vertices(topology);
    layout = *place_vertices(topology, ranking, sizes, hints);
  }
};

/// Mostly short edges, as in a model, with some long ones, some that point backwards and some vertices with none.
Case random_case(std::uint32_t seed, Index vertices) {
  std::mt19937 random(seed);
  const auto below = [&](Index bound) { return static_cast<Index>(random() % bound); };
  Case made{.topology = {.vertices = vertices}};
  for (Index to = 0; to < vertices; ++to) {
    made.sizes.push_back({40.0 + 2 * below(100), 20.0 + below(80)});
    std::set<Index> inputs{to};
    for (Index count = below(4); count > 0 && to > 0; --count) {
      const Index from = below(8) == 0 ? below(vertices) : to - 1 - below(std::min<Index>(to, 4));
      if (inputs.insert(from).second) made.topology.edges.push_back({from, to, below(10) == 0});
    }
    if (inputs.size() == 1 && below(3) == 0) made.topology.inputs.push_back(to);
  }
  made.lay_out();
  return made;
}

/// Checks a property on graphs of every size up to 200 vertices, the smallest first.
void for_all_cases(const std::function<void(const Case&, std::uint32_t seed)>& check) {
  for (std::uint32_t seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    check(random_case(seed, seed / 3), seed);
  }
}

std::vector<Hint> hints_from(const Layout& layout) {
  std::vector<Hint> hints;
  for (Index v = 0; v < layout.boxes.size(); ++v) hints.push_back({layout.boxes[v].centre().x, layout.trunk_x[v]});
  return hints;
}

void assert_nothing_overlaps(const Case& c) {
  const std::vector<Rect>& boxes = c.layout.boxes;
  for (Index v = 0; v < boxes.size(); ++v) {
    REQUIRE(boxes[v].size() == c.sizes[v]);
    REQUIRE((boxes[v].left >= 0 && boxes[v].right <= c.layout.size.x && boxes[v].bottom <= c.layout.size.y));
    REQUIRE(std::ranges::count_if(boxes, [&](const Rect& other) { return other.overlaps(boxes[v]); }) == 1);
  }
  for (const Row& row : c.layout.rows) {
    REQUIRE(std::ranges::adjacent_find(row.trunks, std::greater_equal{}, &Trunk::x) == row.trunks.end());
    for (const Trunk& trunk : row.trunks) {
      REQUIRE(std::ranges::none_of(row.vertices, [&](Index v) { return boxes[v].contains({trunk.x, row.top}); }));
    }
  }
}

TEST_CASE("no box overlaps another, and no edge runs through one") {
  for_all_cases([](const Case& c, std::uint32_t) { assert_nothing_overlaps(c); });
}

TEST_CASE("that holds whatever the hints say") {
  for_all_cases([](Case c, std::uint32_t seed) {
    std::vector<Hint> hints = hints_from(random_case(seed + 1000, c.topology.vertices).layout);
    for (std::size_t v = 0; v < hints.size(); v += 5) hints[v] = {};
    c.lay_out(hints);
    assert_nothing_overlaps(c);
  });
}

TEST_CASE("edges point down, and each that is no stub can be followed from end to end") {
  for_all_cases([](const Case& c, std::uint32_t) {
    for (std::size_t i = 0; i < c.topology.edges.size(); ++i) {
      const auto [from, to, minor] = c.topology.edges[i];
      REQUIRE((from < to ? c.layout.boxes[from].bottom < c.layout.boxes[to].top : c.ranking.is_stub[i]));
      if (c.ranking.is_stub[i]) continue;
      double x = c.layout.boxes[from].centre().x;
      for (Index rank = c.ranking.rank[from]; rank < c.ranking.rank[to]; ++rank) {
        const Index target = rank + 1 == c.ranking.rank[to] ? to : none;
        const std::vector<Link>& links = c.layout.rows[rank].links;
        const auto link = std::ranges::find_if(
            links, [&](const Link& l) { return l.source == from && l.target == target && l.from_x == x; });
        REQUIRE((link != links.end() || (target == none && rank > c.ranking.rank[from])));
        if (link != links.end()) x = link->to_x;
        const auto carries = [&](const Trunk& trunk) { return trunk.source == from && trunk.x == x; };
        REQUIRE((target != none || std::ranges::any_of(c.layout.rows[rank + 1].trunks, carries)));
      }
      REQUIRE(c.layout.boxes[to].contains({x, c.layout.boxes[to].top}));
    }
  });
}

TEST_CASE("the layout is repeatable, and hit testing finds every box") {
  for_all_cases([](const Case& c, std::uint32_t) {
    Case again = c;
    again.lay_out();
    REQUIRE(again.layout.boxes == c.layout.boxes);
    again.lay_out(hints_from(c.layout));
    REQUIRE(again.layout.boxes == c.layout.boxes);
    for (Index v = 0; v < c.topology.vertices; ++v) {
      REQUIRE(c.layout.vertex_at(c.layout.boxes[v].centre()) == v);
      REQUIRE(!c.layout.vertex_at(c.layout.boxes[v].corner() - Point{1, 0}).has_value());
    }
  });
}

TEST_CASE("survivors keep their order when a vertex is added, unless that tangles the drawing") {
  int compared = 0;
  int reordered = 0;
  for_all_cases([&](const Case& before, std::uint32_t seed) {
    const Index added = before.topology.vertices;
    if (added == 0) return;
    const Index parent = seed * 31 % added;
    Case after = before;
    after.topology.edges.push_back({parent, after.topology.vertices++});
    after.sizes.push_back({100, 40});
    std::vector<Hint> hints = hints_from(before.layout);
    hints.emplace_back();
    after.lay_out(hints);
    if (!std::ranges::equal(before.ranking.rank, std::span(after.ranking.rank).first(added))) return;
    ++compared;
    for (std::size_t rank = 0; rank < before.layout.rows.size(); ++rank) {
      std::vector<Index> survivors = after.layout.rows[rank].vertices;
      std::erase(survivors, added);
      if (survivors == before.layout.rows[rank].vertices) continue;
      ++reordered;
      return;
    }
  });
  CHECK(compared > 300);
  // The exceptions: a fresh order has far fewer crossings, or the new vertex moves the longest chain.
  CHECK(reordered <= compared / 50);
}

TEST_CASE("a layout that is told to stop returns nothing") {
  const Case c = random_case(1, 50);
  std::stop_source stop;
  stop.request_stop();
  CHECK_FALSE(place_vertices(c.topology, c.ranking, c.sizes, {}, stop.get_token()));
}

}  // namespace
}  // namespace dimscope::layered
