#include "passes/diagnosis/detect/audit.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <unordered_set>
#include <utility>

#include "passes/meta/strides.hpp"
#include "passes/snapshots/graph_traits.hpp"

namespace dimscope {
namespace {

constexpr std::size_t kind_count = 5;
/// By kind of flaw: the detail of each one that a node has.
using Details = std::array<std::optional<std::string>, kind_count>;

bool is_about_val(FlawKind kind) { return kind == FlawKind::missing_val || kind == FlawKind::stale_val; }

/// SpecPropPass gives the placeholders their specs too. A delegate call may bring one along long before.
bool has_specs(const Graph& graph) {
  return std::ranges::any_of(
      graph.nodes(), [](const NodePtr& node) { return node->kind == NodeKind::placeholder && node->spec.present; });
}

/// Follows each node's flaws from link to link, looking only at what a link touched.
class FlawTracker {
 public:
  explicit FlawTracker(const History& history) : history_(history) {}

  std::vector<Flaw> run() && {
    for (const LinkId link : history_.links()) {
      if (!history_.is_idle(link)) follow(link);
      if (history_.step(link).name == spec_prop_pass && !history_.step(link).failure) dismiss_survivors(link);
    }
    std::vector<Flaw> kept;
    for (std::size_t i = 0; i < flaws_.size(); ++i) {
      if (!dismissed_.contains(i)) kept.push_back(std::move(flaws_[i]));
    }
    return kept;
  }

 private:
  void follow(LinkId link) {
    const Graph& before = history_.before(link);
    const Graph& after = history_.after(link);
    const bool expects_specs = has_specs(after);
    const bool looks_at_all = expects_specs != has_specs(before);
    std::unordered_set<NodeId> new_vals;
    for (const NodePtr& node : after.nodes()) {
      const Node* old = before.find(node->id);
      const bool has_new_val = old == nullptr || (old != node.get() && old->val != node->val);
      if (has_new_val) new_vals.insert(node->id);
      const auto misplaced = misplaced_input(*node, after);
      const auto has_new = [&](NodeId input) { return new_vals.contains(input); };
      const bool is_touched = has_new_val || misplaced || is_open(node->id) || is_edited(*old, *node) ||
                              (!new_vals.empty() && std::ranges::any_of(node->inputs(), has_new));
      if (!is_touched && !looks_at_all && old->spec == node->spec) continue;
      Details details;
      detail_of(details, FlawKind::invalid_call) = misplaced;
      if (is_touched && !misplaced) check_val(*node, link, details);
      check_spec(*node, expects_specs, details);
      update(node->id, std::move(details), link);
    }
    std::erase_if(open_, [&](const auto& entry) {
      const bool is_gone = after.find(entry.first.first) == nullptr;
      if (is_gone) flaws_[entry.second].closed = link;
      return is_gone;
    });
  }

  static bool is_edited(const Node& old, const Node& node) {
    return &old != &node && (old.target != node.target || old.args != node.args || old.constant != node.constant);
  }

  static std::optional<std::string>& detail_of(Details& details, FlawKind kind) {
    return details[std::to_underlying(kind)];
  }

  [[nodiscard]] bool is_open(NodeId id) const {
    const auto found = open_.lower_bound({id, FlawKind{}});
    return found != open_.end() && found->first.first == id;
  }

  void check_val(const Node& node, LinkId link, Details& details) const {
    const Trace& trace = history_.trace();
    if (!node.val.present && needs_val(node)) detail_of(details, FlawKind::missing_val) = "";
    if (const auto data = trace.constants.find(node.constant); data != trace.constants.end()) {
      detail_of(details, FlawKind::stale_val) = val_against_data(node.val, data->second);
    }
    if (node.kind != NodeKind::call || has_folded_qparams(node)) return;
    const NodeLookup find = [&](NodeId id) { return history_.after(link).find(id); };
    const bool is_suspect = history_.is_users(link) || is_open(node.id);
    const Inference inference =
        is_suspect ? infer_through_decomposition(node, find, trace.release) : infer_val(node, find, trace.release);
    if (inference.status == Inference::Status::invalid) detail_of(details, FlawKind::invalid_call) = inference.reason;
    if (inference.ok()) detail_of(details, FlawKind::stale_val) = val_against_inference(node.val, inference);
  }

  static void check_spec(const Node& node, bool expects_specs, Details& details) {
    // An alloc node gets its operator's own spec, and only in memory planning.
    if (node.kind == NodeKind::output || node.kind == NodeKind::get_attr || node.target == targets::alloc) return;
    detail_of(details, FlawKind::spec_differs) = spec_against_val(node.spec, node.val);
    if (expects_specs && node.val.at(0) != nullptr && node.spec.at(0) == nullptr) {
      detail_of(details, FlawKind::missing_spec) = "";
    }
  }

  void update(NodeId id, Details details, LinkId link) {
    for (std::size_t i = 0; i < kind_count; ++i) {
      const auto kind = static_cast<FlawKind>(i);
      const auto found = open_.find({id, kind});
      if (found != open_.end() && !details[i]) {
        flaws_[found->second].closed = link;
        open_.erase(found);
      } else if (found == open_.end() && details[i]) {
        // What a graph is born with is no pass's doing. An export's vals are right by definition.
        if (history_.is_start(link) || history_.step(link).kind == StepKind::exporter) {
          dismissed_.insert(flaws_.size());
        }
        open_[{id, kind}] = flaws_.size();
        flaws_.push_back({.kind = kind, .node = id, .detail = std::move(*details[i]), .opened = link});
      }
    }
  }

  /// SpecPropPass retraces every call. Where its result still differs from our inference, the mistake is ours.
  void dismiss_survivors(LinkId link) {
    for (const auto& [key, index] : open_) {
      const bool is_call = history_.after(link).find(key.first)->kind == NodeKind::call;
      if (is_call && (is_about_val(key.second) || key.second == FlawKind::invalid_call)) dismissed_.insert(index);
    }
  }

  const History& history_;
  std::vector<Flaw> flaws_;
  std::map<std::pair<NodeId, FlawKind>, std::size_t> open_;
  std::unordered_set<std::size_t> dismissed_;
};

/// Where we only guess the strides, a val keeps its own unless an input has a new layout.
bool should_replace(const Node& node, Inference inference, bool has_changed_input) {
  inference.strides_known = inference.strides_known || (has_changed_input && !is_contiguous(*inference.val.at(0)));
  return !node.val.present || val_against_inference(node.val, inference).has_value();
}

}  // namespace

Audit::Audit(const Trace& trace, LaneId lane) : History(trace, lane), flaws_(FlawTracker(*this).run()) {
  for (std::size_t i = 0; i < flaws_.size(); ++i) flaws_of_node_.emplace(flaws_[i].node, i);
  open_counts_.resize(last_snapshot() + 1);
  for (const Flaw& flaw : flaws_) {
    ++open_counts_[end_of(flaw.opened)];
    if (flaw.closed) --open_counts_[end_of(*flaw.closed)];
  }
  std::partial_sum(open_counts_.begin(), open_counts_.end(), open_counts_.begin());
}

const Flaw* Audit::open_flaw(NodeId node, SnapshotId at) const {
  const Flaw* first = nullptr;
  for (auto [entry, end] = flaws_of_node_.equal_range(node); entry != end; ++entry) {
    const Flaw& flaw = flaws_[entry->second];
    if (flaw.is_open_in(at) && (first == nullptr || &flaw < first)) first = &flaw;
  }
  return first;
}

const Flaw* Audit::delegated_flaw(const Node& delegate) const {
  if (delegate.target != targets::delegate) return nullptr;
  const Flaw* first = nullptr;
  for (const NodeId origin : delegate.origins) {
    for (auto [entry, end] = flaws_of_node_.equal_range(origin); entry != end; ++entry) {
      const Flaw& flaw = flaws_[entry->second];
      const bool was_removed = flaw.closed && after(*flaw.closed).find(origin) == nullptr;
      if (was_removed && is_users(flaw.opened) && (first == nullptr || &flaw < first)) first = &flaw;
    }
  }
  return first;
}

const Retrace& Audit::retrace(SnapshotId index) const {
  static const Retrace no_change;
  if (open_counts_[index] == 0) return no_change;
  const auto [entry, is_new] = retraces_.try_emplace(index);
  Retrace& result = entry->second;
  if (!is_new) return result;

  const NodeLookup find = [&](NodeId id) {
    const auto found = result.changed.find(id);
    return found == result.changed.end() ? flat(index).find(id) : &found->second;
  };
  for (const NodePtr& node : flat(index).nodes()) {
    const bool has_changed_input =
        std::ranges::any_of(node->inputs(), [&](NodeId id) { return result.changed.contains(id); });
    if (!has_changed_input && open_flaw(node->id, index) == nullptr) continue;
    const Inference inference = infer_through_decomposition(*node, find, trace().release);
    const auto misplaced = misplaced_input(*node, flat(index));
    if ((misplaced || inference.status == Inference::Status::invalid) && !result.rejected) {
      result.rejected = node->id;
      result.reason = misplaced.value_or(inference.reason);
    }
    if (inference.val.at(0) != nullptr && should_replace(*node, inference, has_changed_input)) {
      result.changed.emplace(node->id, *node).first->second.val = inference.val;
    }
  }
  return result;
}

const Node* Audit::implied(NodeId id, SnapshotId index) const {
  const auto& changed = retrace(index).changed;
  const auto found = changed.find(id);
  return found == changed.end() ? flat(index).find(id) : &found->second;
}

}  // namespace dimscope
