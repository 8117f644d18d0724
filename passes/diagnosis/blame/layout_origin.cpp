#include "passes/diagnosis/blame/layout_origin.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "passes/snapshots/graph_traits.hpp"

namespace dimscope {
namespace {

const Dims* sizes_of(const Node& node) {
  if (const TensorVal* val = node.val.at(0)) return &val->sizes;
  return node.spec.at(0) == nullptr ? nullptr : &node.spec.at(0)->sizes;
}

bool same_rank(const Node& a, const Node& b) {
  return order_of(a) != nullptr && order_of(b) != nullptr && order_of(a)->size() == order_of(b)->size();
}

bool same_order(const Node& a, const Node& b) { return same_rank(a, b) && *order_of(a) == *order_of(b); }

bool is_unusual(const Node& node) { return order_of(node) != nullptr && !is_contiguous_order(*order_of(node)); }

/// The tensors that the node computes from. Only earlier nodes count, so every walk upstream ends.
std::vector<NodeId> operands_of(const Node& node, const Graph& graph) {
  std::vector<NodeId> operands = node.inputs();
  const std::optional<std::size_t> position = graph.index_of(node.id);
  std::erase_if(operands, [&](NodeId id) {
    const std::optional<std::size_t> index = graph.index_of(id);
    return !index || index >= position || graph.nodes()[*index]->target == targets::alloc;
  });
  return operands;
}

/// The operand that hands the node its layout: one in the same order, else for an unusual node any unusual one.
const Node* layout_giver(const Node& node, const Graph& graph, const NodeLookup& find) {
  const Node* unusual = nullptr;
  for (const NodeId id : operands_of(node, graph)) {
    const Node* operand = find(id);
    if (same_order(node, *operand)) return operand;
    if (unusual == nullptr && is_unusual(*operand)) unusual = operand;
  }
  return is_unusual(node) ? unusual : nullptr;
}

}  // namespace

/// One operand at one snapshot, on its way back through the passes.
class LayoutOrigins::Walk {
 public:
  Walk(LayoutOrigins& origins, SnapshotId at, NodeId operand, std::optional<NodeId> user)
      : origins_(origins), audit_(*origins.audit_), at_(at), operand_(operand), user_(user) {}

  Origin trace() && {
    while (at_ > 0 && !audit_.is_start(link_into(at_))) {
      const Node* earlier = counterpart();
      if (const DimOrder* own = order_of(*now(operand_))) order_ = *own;
      // A snapshot in which the node has no val says nothing of its layout.
      if (earlier != nullptr && (order_of(*earlier) == nullptr || *order_of(*earlier) == order_)) {
        operand_ = earlier->id;
        --at_;
      } else if (earlier == nullptr && is_observer(*now(operand_)) &&
                 !operands_of(*now(operand_), audit_.flat(at_)).empty()) {
        user_ = std::exchange(operand_, operands_of(*now(operand_), audit_.flat(at_)).front());
      } else if (std::optional<Origin> origin = examine_change(earlier)) {
        return *std::move(origin);
      }
    }
    if (of_stock_pass_) return *std::move(of_stock_pass_);
    const Graph& graph = audit_.flat(at_);
    return origins_.in_first_snapshots_.try_emplace(at_, graph).first->second.of(*graph.find(operand_));
  }

 private:
  [[nodiscard]] const Node* now(NodeId id) const { return audit_.implied(id, at_); }
  [[nodiscard]] const Node* then(NodeId id) const { return audit_.implied(id, at_.previous()); }

  /// What stood in the operand's place before the link: what the user read there, else the node or its origin.
  [[nodiscard]] const Node* counterpart() const {
    const Node& operand = *now(operand_);
    if (const Node* replaced = replaced_input()) return replaced;
    if (const Node* same = then(operand_)) return same;
    for (const NodeId origin : operand.origins) {
      if (then(origin) != nullptr && same_rank(*then(origin), operand)) return then(origin);
    }
    return nullptr;
  }

  [[nodiscard]] const Node* replaced_input() const {
    if (!user_ || audit_.is_idle(link_into(at_)) || now(*user_) == nullptr || then(*user_) == nullptr) return nullptr;
    const std::vector<NodeId> inputs = now(*user_)->inputs();
    const std::vector<NodeId> old_inputs = then(*user_)->inputs();
    const auto slot = static_cast<std::size_t>(std::ranges::find(inputs, operand_) - inputs.begin());
    if (slot >= std::min(inputs.size(), old_inputs.size()) || std::ranges::contains(old_inputs, operand_)) {
      return nullptr;
    }
    const Node* old = then(old_inputs[slot]);
    const bool fits = old != nullptr && same_rank(*old, *now(operand_)) && *sizes_of(*old) == *sizes_of(*now(operand_));
    return fits ? old : nullptr;
  }

  [[nodiscard]] const Node* giver_of(const Node& node) const {
    return layout_giver(node, audit_.flat(at_), [this](NodeId id) { return now(id); });
  }

  /// Goes upstream from the operand for as long as each node has its layout from one whose layout is new as well.
  Source source_of_change() {
    auto& known = origins_.sources_;
    std::vector<NodeId> chain = {operand_};
    while (!known.contains({at_, chain.back()})) {
      const Node* node = now(chain.back());
      const Node* giver = giver_of(*node);
      if (giver == nullptr || (then(giver->id) != nullptr && same_order(*then(giver->id), *giver))) {
        known[{at_, node->id}] = {node, giver};
      } else {
        chain.push_back(giver->id);
      }
    }
    Source source = known[{at_, chain.back()}];
    for (std::size_t i = chain.size() - 1; i > 0; --i) {
      if (source.earlier == nullptr) source.earlier = then(chain[i]);
      known[{at_, chain[i - 1]}] = source;
    }
    return source;
  }

  /// The operand's layout is new in this link. Gives the origin, or moves on to a node that only handed it down.
  std::optional<Origin> examine_change(const Node* earlier) {
    const LinkId link = link_into(at_);
    const auto [first, giver, further] = source_of_change();
    if (further != nullptr) earlier = further;
    // The compiler's own passes choose no unusual layout: they pass one on. Neither does a new node that replaces none.
    if (giver != nullptr && (earlier == nullptr || (!audit_.is_users(link) && is_unusual(*first)))) {
      user_ = first->id;
      operand_ = giver->id;
      return std::nullopt;
    }
    Origin origin{.node = first, .order = order_of(*first) == nullptr ? order_ : *order_of(*first), .link = link};
    if (earlier != nullptr && same_rank(*earlier, *first)) origin.was = *order_of(*earlier);
    if (audit_.is_users(link)) return origin;
    if (std::optional<Origin> stale = users_stale_val(*first)) return stale;

    // The stock pass may have acted on a layout that one of the user's had left.
    if (!of_stock_pass_) of_stock_pass_ = std::move(origin);
    if (giver == nullptr) return of_stock_pass_;
    user_ = first->id;
    operand_ = giver->id;
    --at_;
    return std::nullopt;
  }

  /// One that a stock pass believed when it laid out the node.
  [[nodiscard]] std::optional<Origin> users_stale_val(const Node& node) const {
    std::vector<NodeId> involved = operands_of(node, audit_.flat(at_));
    involved.push_back(node.id);
    for (const NodeId id : involved) {
      const Flaw* flaw = audit_.open_flaw(id, at_.previous());
      if (flaw == nullptr || flaw->kind != FlawKind::stale_val || !audit_.is_users(flaw->opened)) continue;
      return Origin{.node = audit_.after(flaw->opened).find(id), .link = flaw->opened, .flaw = flaw};
    }
    return std::nullopt;
  }

  LayoutOrigins& origins_;
  const Audit& audit_;
  SnapshotId at_;
  NodeId operand_;
  std::optional<NodeId> user_;
  DimOrder order_;                       ///< The operand's, when it last had one.
  std::optional<Origin> of_stock_pass_;  ///< The answer, unless one of the user's passes turns up behind it.
};

const DimOrder* order_of(const Node& node) {
  if (const TensorVal* val = node.val.at(0)) return &val->dim_order;
  return node.spec.at(0) == nullptr ? nullptr : &node.spec.at(0)->dim_order;
}

Origin GraphOrigins::of(const Node& node) {
  const NodeLookup find = [this](NodeId id) { return graph_->find(id); };
  std::vector<NodeId> walked;
  const Node* first = &node;
  while (!firsts_.contains(first->id)) {
    walked.push_back(first->id);
    const Node* giver = layout_giver(*first, *graph_, find);
    if (giver == nullptr) firsts_[first->id] = first;
    first = giver == nullptr ? first : giver;
  }
  first = firsts_[first->id];
  for (const NodeId id : walked) firsts_[id] = first;

  Origin origin{.node = first, .order = order_of(*first) == nullptr ? DimOrder{} : *order_of(*first)};
  const std::vector<NodeId> operands = operands_of(*first, *graph_);
  if (const Node* self = operands.empty() ? nullptr : find(operands.front());
      self != nullptr && same_rank(*self, *first)) {
    if (*sizes_of(*self) == *sizes_of(*first)) origin.was = *order_of(*self);
  }
  return origin;
}

Origin LayoutOrigins::of(SnapshotId at, NodeId operand, std::optional<NodeId> user) {
  return Walk(*this, at, operand, user).trace();
}

std::vector<NodeId> path_between(const Graph& graph, NodeId from, NodeId to) {
  std::unordered_map<NodeId, NodeId> next_of = {{to, to}};
  for (std::deque<NodeId> pending = {to}; !pending.empty() && !next_of.contains(from); pending.pop_front()) {
    const Node* node = graph.find(pending.front());
    for (const NodeId input : node == nullptr ? std::vector<NodeId>{} : node->inputs()) {
      if (next_of.emplace(input, node->id).second) pending.push_back(input);
    }
  }
  if (!next_of.contains(from)) return {from, to};
  std::vector<NodeId> path = {from};
  while (path.back() != to) path.push_back(next_of[path.back()]);
  return path;
}

}  // namespace dimscope
