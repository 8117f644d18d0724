#include "passes/diagnosis/blame/layout_blame.hpp"

#include <algorithm>
#include <tuple>

#include "passes/diagnosis/blame/layout_clauses.hpp"

namespace dimscope {
namespace {

/// A tensor that a node reads or writes.
struct Party {
  const Node* node = nullptr;
  DimOrder order;
  const Node* reader = nullptr;  ///< Null for the node's own result.
};

bool is_users(const std::optional<Origin>& origin, const Evidence& evidence) {
  return origin && origin->link && evidence.audit->is_users(*origin->link);
}

const Node* node_of(const Operand& operand, const Graph& graph) {
  return operand.node ? graph.find(*operand.node) : nullptr;
}

/// The failing node, or for the base of a view, the view.
const Node* reader_of(const Node& node, const ProgramFault& seen, const Graph& graph) {
  for (const Operand& operand : seen.fault.operands) {
    const Node* other = node_of(operand, graph);
    if (other != nullptr && other->target == targets::view && std::ranges::contains(other->inputs(), node.id)) {
      return other;
    }
  }
  return seen.node;
}

std::vector<Party> parties_to(const ProgramFault& seen, const Graph& graph) {
  std::vector<Party> parties;
  for (const Operand& operand : seen.fault.operands) {
    const Node* node = node_of(operand, graph);
    const bool is_read = node != nullptr && node != seen.node;
    parties.push_back({node, operand.dim_order, is_read ? reader_of(*node, seen, graph) : nullptr});
  }
  return parties;
}

/// The parties are of the last snapshot, unless `at` says otherwise.
Origin origin_of(const Party& party, std::optional<SnapshotId> at, Evidence& evidence) {
  if (evidence.audit == nullptr) {
    if (!evidence.origins_in_graph) evidence.origins_in_graph.emplace(evidence.source->graph());
    return evidence.origins_in_graph->of(*party.node);
  }
  if (!evidence.origins_in_passes) evidence.origins_in_passes.emplace(*evidence.audit);
  const std::optional<NodeId> reader = party.reader == nullptr ? std::nullopt : std::optional(party.reader->id);
  return evidence.origins_in_passes->of(at.value_or(evidence.audit->last_snapshot()), party.node->id, reader);
}

/// A node that fails itself is a consequence, and no cause.
bool lost_the_others_order(const Origin& origin, const std::vector<Party>& parties, const Evidence& evidence) {
  if (origin.flaw != nullptr) return true;
  return origin.was && !is_contiguous_order(*origin.was) &&
         std::ranges::contains(parties, *origin.was, &Party::order) &&
         (is_users(origin, evidence) || !evidence.failing.contains(origin.node->id));
}

/// The user's latest pass, else whatever took from one operand the order that the others kept, else where the unusual
/// order began.
std::optional<Origin> likeliest_origin(const std::vector<Party>& parties, std::optional<SnapshotId> at,
                                       Evidence& evidence) {
  std::optional<Origin> best;
  std::tuple<std::optional<LinkId>, int> best_rank;
  for (const Party& party : parties) {
    const bool is_result = party.reader == nullptr;
    const bool is_plain = is_contiguous_order(party.order);
    if (party.node == nullptr || order_of(*party.node) == nullptr) continue;
    if (is_plain && (is_result || party.order.size() < 2)) continue;
    Origin origin = origin_of(party, at, evidence);
    if (is_plain && !lost_the_others_order(origin, parties, evidence)) continue;
    const int weight = is_result ? 0 : is_plain ? 2 : 1;
    const std::tuple rank(is_users(origin, evidence) ? origin.link : std::nullopt, weight);
    if (best && rank <= best_rank) continue;
    best = std::move(origin);
    best_rank = rank;
  }
  return best;
}

/// Absent unless the node would have failed for its layouts before the link too.
std::optional<Origin> origin_before(LinkId link, const Node& failing, Evidence& evidence) {
  const NodeLookup find = [&](NodeId id) { return evidence.audit->implied(id, start_of(link)); };
  const Node* ancestor = evidence.audit->ancestor(failing.id, start_of(link));
  if (ancestor == nullptr || !breaks_a_layout_clause(*find(ancestor->id), find, evidence.target)) return std::nullopt;
  std::vector<Party> parties;
  for (const NodeId input : ancestor->inputs()) {
    const Node* operand = find(input);
    if (operand != nullptr && order_of(*operand) != nullptr) {
      parties.push_back({operand, *order_of(*operand), ancestor});
    }
  }
  return likeliest_origin(parties, start_of(link), evidence);
}

}  // namespace

std::optional<Origin> layout_behind(const ProgramFault& seen, std::optional<LinkId> edit, Evidence& evidence) {
  std::optional<Origin> origin = likeliest_origin(parties_to(seen, evidence.source->graph()), {}, evidence);
  if (edit && !is_users(origin, evidence)) origin = origin_before(*edit, *seen.node, evidence);
  // A pass that rewrites a node which would have failed anyway only moves the fault.
  while (is_users(origin, evidence) && origin->flaw == nullptr) {
    std::optional<Origin> earlier = origin_before(*origin->link, *seen.node, evidence);
    if (!earlier) break;
    origin = std::move(earlier);
  }
  return origin;
}

}  // namespace dimscope
