#include "passes/diagnosis/detect/divergence.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "model/base/text.hpp"

namespace dimscope {
namespace {

class DivergenceFinder {
 public:
  DivergenceFinder(const Bisection& bisection, const ValueChange& change, SnapshotId before, SnapshotId after)
      : bisection_(bisection),
        change_(change),
        before_id_(before),
        after_id_(after),
        before_(bisection.history().flat(before)),
        after_(bisection.history().flat(after)),
        old_values_(sample_nodes(bisection, before)),
        new_values_(sample_nodes(bisection, after)) {}

  [[nodiscard]] std::optional<Divergence> find() const {
    const std::unordered_set<NodeId> tainted = tainted_nodes();
    const std::unordered_set<NodeId> feeders = inputs_of_new_nodes(tainted);
    const Node* last_new = nullptr;
    for (const NodePtr& node : after_.nodes()) {
      if (!tainted.contains(node->id) || node->kind == NodeKind::placeholder || node->kind == NodeKind::get_attr) {
        continue;
      }
      const Node* old = before_.find(node->id);
      if (old == nullptr) {
        last_new = node.get();
      } else if (node->kind == NodeKind::output ||
                 (was_computed(node->id) && !lies_between_new_nodes(*node, feeders))) {
        const bool reads_new = last_new != nullptr && std::ranges::contains(node->inputs(), last_new->id);
        if (!reads_new || !same_operation(*old, *node)) return divergence(*node, old);
        return divergence(*last_new, replaced_by(*last_new, *node, *old));
      }
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] bool was_computed(NodeId id) const { return old_values_.contains(id) && new_values_.contains(id); }

  [[nodiscard]] bool is_unchanged(NodeId id) const {
    if (was_computed(id) && change_.is_only_of_dtype) return old_values_.at(id).dtype == new_values_.at(id).dtype;
    return was_computed(id) && change_.tolerance.accepts(new_values_.at(id), old_values_.at(id));
  }

  /// The nodes from which the wrong result can be reached without passing one that is still right.
  [[nodiscard]] std::unordered_set<NodeId> tainted_nodes() const {
    std::unordered_set<NodeId> tainted;
    for (const NodePtr& node : after_.nodes() | std::views::reverse) {
      const bool is_last = node == after_.nodes().back();
      if (node->kind == NodeKind::output) tainted.insert(node->id);
      if (!tainted.contains(node->id)) continue;
      bool leads_on = false;
      for (const NodeId input : node->inputs()) {
        const bool is_wrong =
            !is_unchanged(input) && (is_last || node->kind != NodeKind::output || new_values_.contains(input));
        if (is_wrong) tainted.insert(input);
        leads_on = leads_on || is_wrong;
      }
      // The output of a branch counts only if something wrong arrives there.
      if (node->kind == NodeKind::output && !is_last && !leads_on) tainted.erase(node->id);
    }
    return tainted;
  }

  [[nodiscard]] bool is_new(NodeId id) const { return before_.find(id) == nullptr; }

  [[nodiscard]] std::unordered_set<NodeId> inputs_of_new_nodes(const std::unordered_set<NodeId>& tainted) const {
    std::unordered_set<NodeId> inputs;
    for (const NodePtr& node : after_.nodes()) {
      if (tainted.contains(node->id) && is_new(node->id)) inputs.insert_range(node->inputs());
    }
    return inputs;
  }

  /// Such a node may compute something else on purpose, such as the same in another layout.
  [[nodiscard]] bool lies_between_new_nodes(const Node& node, const std::unordered_set<NodeId>& feeders) const {
    return feeders.contains(node.id) && same_operation(*before_.find(node.id), node) &&
           std::ranges::any_of(node.inputs(), [&](NodeId input) { return is_new(input); });
  }

  [[nodiscard]] const Node* replaced_by(const Node& inserted, const Node& user, const Node& old_user) const {
    const std::vector<NodeId> inputs = user.inputs();
    const std::vector<NodeId> old_inputs = old_user.inputs();
    const auto slot = static_cast<std::size_t>(std::ranges::find(inputs, inserted.id) - inputs.begin());
    return slot < old_inputs.size() ? before_.find(old_inputs[slot]) : nullptr;
  }

  [[nodiscard]] std::optional<Tensor> value_of(NodeId id, SnapshotId at) const {
    std::optional<Tensor> value;
    bisection_.observe(at, {.on_result = [&](const Node& node, const Tensor& tensor) {
                         if (node.id == id) value = tensor;
                       }});
    return value;
  }

  [[nodiscard]] Divergence divergence(const Node& node, const Node* old) const {
    const std::optional<std::string> edit = describe_edit(node, old);
    Divergence found{.node = node.id,
                     .edit = edit.value_or(fmt::format("changed what {} computes", node.name)),
                     .is_edited = edit.has_value()};
    const std::optional<Tensor> expected = old == nullptr ? std::nullopt : value_of(old->id, before_id_);
    const std::optional<Tensor> actual = expected ? value_of(node.id, after_id_) : std::nullopt;
    if (!actual) return found;
    found.difference = change_.is_only_of_dtype ? describe_dtypes(*actual, *expected)
                                                : describe_difference(*actual, *expected, change_.tolerance);
    found.sqnr = sqnr(sample_of(*actual), sample_of(*expected));
    return found;
  }

  [[nodiscard]] std::optional<std::string> describe_edit(const Node& node, const Node* old) const {
    if (old == nullptr) return fmt::format("inserted {}", node.name);
    if (old->id != node.id) return fmt::format("put {} in the place of {}", node.name, old->name);
    if (old->target != node.target) return fmt::format("changed {} from {} to {}", node.name, old->target, node.target);
    const std::vector<NodeId> inputs = node.inputs();
    if (inputs != old->inputs() && std::ranges::is_permutation(inputs, old->inputs())) {
      return fmt::format("swapped the operands of {}", node.name);
    }
    for (const NamedArgument& argument : node.args) {
      const Argument* was = old->arg(argument.name);
      if (was != nullptr && *was == argument.value) continue;
      return fmt::format("changed {} of {} from {} to {}", argument.name.empty() ? "the arguments" : argument.name,
                         node.name, was == nullptr ? "its default" : format_argument(*was, before_),
                         format_argument(argument.value, after_));
    }
    std::vector<std::string> weights;
    for (const NodeId id : inputs) {
      const Node* now = after_.find(id);
      if (now != nullptr && before_.find(id) != nullptr && now->constant != before_.find(id)->constant) {
        weights.push_back(now->target);
      }
    }
    if (weights.empty()) return std::nullopt;
    return fmt::format("changed the contents of {}, which {} reads", listed(weights), node.name);
  }

  const Bisection& bisection_;
  const ValueChange& change_;
  SnapshotId before_id_;
  SnapshotId after_id_;
  const Graph& before_;
  const Graph& after_;
  NodeSamples old_values_;
  NodeSamples new_values_;
};

}  // namespace

NodeSamples sample_nodes(const Bisection& bisection, SnapshotId at) {
  NodeSamples samples;
  bisection.observe(
      at, {.on_result = [&](const Node& node, const Tensor& tensor) { samples[node.id] = sample_of(tensor); }});
  return samples;
}

std::optional<Divergence> find_divergence(const Bisection& bisection, const ValueChange& change, SnapshotId before,
                                          SnapshotId after) {
  return DivergenceFinder(bisection, change, before, after).find();
}

}  // namespace dimscope
