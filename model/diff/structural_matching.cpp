// First anchors the nodes that are certain: the interface, and whatever has a history that occurs once in each graph.
// Then grows the matching outwards from every matched pair, always by the safest rule that still applies anywhere.
#include "model/diff/structural_matching.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/graph/adjacency.hpp"

namespace dimscope {
namespace {

using Index = std::uint32_t;
using Indices = std::vector<Index>;
using Hash = std::uint64_t;
constexpr Index unmatched = UINT32_MAX;

Hash mix(Hash seed, Hash value) { return std::rotl((seed ^ value) * 0x9e3779b97f4a7c15ULL, 29) + 1; }
Hash hash_of(std::string_view text) { return std::hash<std::string_view>{}(text); }

/// Leaves out the nodes that it names, whose ids mean nothing across files.
Hash hash_of(const Argument& argument) {
  Hash hash = argument.value.index();
  if (const auto* list = argument.get<Argument::List>()) {
    for (const Argument& item : *list) hash = mix(hash, hash_of(item));
  }
  if (const auto* number = argument.get<std::int64_t>()) hash = mix(hash, static_cast<Hash>(*number));
  if (const auto* number = argument.get<double>()) hash = mix(hash, std::bit_cast<Hash>(*number));
  if (const auto* text = argument.get<std::string>()) hash = mix(hash, hash_of(*text));
  return hash;
}

/// `known` remembers the operators seen so far.
Hash family_of(const Node& node, std::unordered_map<std::string_view, Hash>& known) {
  if (node.kind == NodeKind::call) {
    const auto [entry, is_new] = known.try_emplace(node.target);
    if (is_new) entry->second = hash_of(operator_family(node.target));
    return entry->second;
  }
  return hash_of(node.kind == NodeKind::output ? "(output)" : is_user_input(node) ? "(input)" : "(weight)");
}

Hash sizes_of(const Node& node) {
  const Dims* sizes = node.val.at(0) ? &node.val.at(0)->sizes : node.spec.at(0) ? &node.spec.at(0)->sizes : nullptr;
  return sizes ? std::accumulate(sizes->begin(), sizes->end(), Hash{1}, mix) : 0;
}

/// The first bytes tell weights apart without reading them all.
Hash contents_of(const Node& node, const DataSource* data) {
  if (node.kind == NodeKind::call) return 0;
  const std::optional<Array> array = data ? (*data)(node) : std::nullopt;
  return hash_of(array ? array->bytes.text().substr(0, 256) : std::string_view(node.constant));
}

/// What two nodes must have in common.
enum Likeness : std::uint8_t { everything, family_and_sizes, family, sizes, likeness_count };

struct Side {
  Side(const Graph& graph, const DataSource* data) : graph(graph), edges(graph), partner(graph.size(), unmatched) {
    std::unordered_map<std::string_view, Hash> families;
    for (const NodePtr& node : graph.nodes()) {
      keys[family].push_back(family_of(*node, families));
      const bool is_operator = node->kind == NodeKind::call && node->target != targets::delegate;
      keys[sizes].push_back(mix(sizes_of(*node), is_operator ? 0 : keys[family].back()));
      keys[family_and_sizes].push_back(mix(keys[family].back(), keys[sizes].back()));
      Hash all = mix(keys[family_and_sizes].back(), contents_of(*node, data));
      for (const NamedArgument& argument : node->args) all = mix(all, hash_of(argument.value));
      keys[everything].push_back(all);
    }
  }

  /// Equal for nodes that compute the same from the same.
  [[nodiscard]] std::vector<Hash> histories() const {
    std::vector<Hash> hashes = keys[everything];
    Hash inputs_seen = 0;
    for (Index node = 0; node < hashes.size(); ++node) {
      if (is_user_input(*graph.nodes()[node])) hashes[node] = mix(0, ++inputs_seen);
      for (const Index input : edges.inputs[node]) hashes[node] = mix(hashes[node], hashes[input]);
    }
    return hashes;
  }

  template <class Test>
  [[nodiscard]] Indices unmatched_where(Test test) const {
    Indices found;
    for (Index node = 0; node < partner.size(); ++node) {
      if (partner[node] == unmatched && test(*graph.nodes()[node])) found.push_back(node);
    }
    return found;
  }

  /// The unmatched nodes that a walk through unmatched nodes reaches in `reach` steps, nearest first.
  [[nodiscard]] Indices unmatched_near(Index start, const IndexLists& next, int reach) const {
    // Beyond the direct neighbours, a small bound keeps the whole matching linear.
    constexpr std::size_t most = 32;
    Indices found;
    std::ranges::copy_if(next[start], std::back_inserter(found), [&](Index n) { return partner[n] == unmatched; });
    std::size_t expanded = 0;
    for (int step = 1; step < reach; ++step) {
      for (const std::size_t end = found.size(); expanded < end && found.size() < most; ++expanded) {
        const std::span<const Index> neighbours = next[found[expanded]];
        for (const Index node : neighbours.first(std::min(neighbours.size(), most))) {
          if (partner[node] == unmatched && !std::ranges::contains(found, node)) found.push_back(node);
        }
      }
    }
    return found;
  }

  const Graph& graph;
  Adjacency edges;
  std::array<std::vector<Hash>, likeness_count> keys;
  Indices partner;
};

/// What to do with several candidates that are all alike.
enum class Ties : std::uint8_t { leave, pair_in_order };

struct Rule {
  Likeness likeness;
  int reach;  ///< Above 1, it looks past nodes that one graph inserted or dropped.
  Ties inputs;
  Ties users;
};

/// Safest first. Operands have an order that means something; users are in whatever order the graph was written.
constexpr Rule rules[] = {
    {everything, 1, Ties::leave, Ties::leave},
    {everything, 1, Ties::pair_in_order, Ties::leave},
    {family_and_sizes, 1, Ties::leave, Ties::leave},
    {family_and_sizes, 1, Ties::pair_in_order, Ties::leave},
    {everything, 4, Ties::leave, Ties::leave},
    {family_and_sizes, 4, Ties::leave, Ties::leave},
    {family, 1, Ties::leave, Ties::leave},
    {everything, 1, Ties::pair_in_order, Ties::pair_in_order},
    {family_and_sizes, 4, Ties::pair_in_order, Ties::pair_in_order},
    {family, 1, Ties::pair_in_order, Ties::pair_in_order},
    {family, 4, Ties::leave, Ties::leave},
    {sizes, 1, Ties::leave, Ties::leave},
};

/// Keys, each with a place in a list of candidates.
using Keyed = std::vector<std::pair<Hash, Index>>;

Keyed sorted_by_key(const Indices& nodes, const std::vector<Hash>& keys) {
  Keyed keyed;
  keyed.reserve(nodes.size());
  for (Index place = 0; place < nodes.size(); ++place) keyed.emplace_back(keys[nodes[place]], place);
  std::ranges::sort(keyed);
  return keyed;
}

bool is_tied(const Keyed& keyed, std::size_t i) {
  return (i > 0 && keyed[i - 1].first == keyed[i].first) ||
         (i + 1 < keyed.size() && keyed[i + 1].first == keyed[i].first);
}

class Matcher {
 public:
  Matcher(Side before, Side after, NodeMatching& matching)
      : before_(std::move(before)), after_(std::move(after)), matching_(matching) {
    for (Index node = 0; node < before_.graph.size(); ++node) {
      if (const auto id = matching.after_of(before_.graph.nodes()[node]->id)) {
        pair(node, static_cast<Index>(*after_.graph.index_of(*id)));
      }
    }
  }

  void run() {
    const auto any = [](const Node&) { return true; };
    const auto is_output = [](const Node& node) { return node.kind == NodeKind::output; };
    const auto is_no_call = [](const Node& node) { return node.kind != NodeKind::call; };
    pair_everywhere(is_user_input, family, Ties::pair_in_order);
    pair_everywhere(is_output, family, Ties::pair_in_order);
    pair_alike(before_.unmatched_where(any), before_.histories(), after_.unmatched_where(any), after_.histories(),
               Ties::leave);
    grow();
    // What no edge led to: the inside of a part that a delegate took, unused weights, dead code.
    pair_everywhere(is_no_call, everything, Ties::pair_in_order);
    grow();
    pair_everywhere(any, everything, Ties::leave);
    pair_everywhere(is_no_call, family_and_sizes, Ties::leave);
    grow();
  }

 private:
  [[nodiscard]] bool is_complete() const {
    return paired_.size() == std::min(before_.graph.size(), after_.graph.size());
  }

  void pair(Index before, Index after) {
    before_.partner[before] = after;
    after_.partner[after] = before;
    paired_.push_back(before);
    matching_.add(before_.graph.nodes()[before]->id, after_.graph.nodes()[after]->id);
  }

  void pair_alike(const Indices& before, const std::vector<Hash>& keys_before, const Indices& after,
                  const std::vector<Hash>& keys_after, Ties ties) {
    if (before.empty() || after.empty()) return;
    const Keyed ours = sorted_by_key(before, keys_before);
    const Keyed theirs = sorted_by_key(after, keys_after);
    std::vector<std::pair<Index, Index>> places;
    for (std::size_t i = 0, j = 0; i < ours.size() && j < theirs.size();) {
      if (ours[i].first != theirs[j].first) {
        ++(ours[i].first < theirs[j].first ? i : j);
        continue;
      }
      if (ties == Ties::pair_in_order || (!is_tied(ours, i) && !is_tied(theirs, j))) {
        places.emplace_back(ours[i].second, theirs[j].second);
      }
      ++i;
      ++j;
    }
    // In the candidates' order, so that the outcome does not depend on the hash function.
    std::ranges::sort(places);
    for (const auto& [i, j] : places) pair(before[i], after[j]);
  }

  template <class Test>
  void pair_everywhere(Test test, Likeness likeness, Ties ties) {
    if (is_complete()) return;
    pair_alike(before_.unmatched_where(test), before_.keys[likeness], after_.unmatched_where(test),
               after_.keys[likeness], ties);
  }

  void apply(const Rule& rule, Index node) {
    for (const auto& [direction, ties] :
         {std::pair(&Adjacency::inputs, rule.inputs), std::pair(&Adjacency::users, rule.users)}) {
      const Indices candidates = before_.unmatched_near(node, before_.edges.*direction, rule.reach);
      if (candidates.empty()) continue;
      pair_alike(candidates, before_.keys[rule.likeness],
                 after_.unmatched_near(before_.partner[node], after_.edges.*direction, rule.reach),
                 after_.keys[rule.likeness], ties);
    }
  }

  /// Each rule meets each pair once, and only when no safer rule has a pair left to look at.
  void grow() {
    for (std::size_t rule = 0; rule < std::size(rules) && !is_complete();) {
      if (next_pair_[rule] == paired_.size()) {
        ++rule;
        continue;
      }
      apply(rules[rule], paired_[next_pair_[rule]++]);
      rule = 0;
    }
  }

  Side before_;
  Side after_;
  NodeMatching& matching_;
  Indices paired_;  ///< Nodes of the earlier graph, in the order in which they found a partner.
  std::array<std::size_t, std::size(rules)> next_pair_{};
};

}  // namespace

void match_by_structure(const Graph& before, const Graph& after, const MatchOptions& options, NodeMatching& matching) {
  const bool by_data = options.data_before && options.data_after;
  Matcher(Side(before, by_data ? &options.data_before : nullptr), Side(after, by_data ? &options.data_after : nullptr),
          matching)
      .run();
}

}  // namespace dimscope
