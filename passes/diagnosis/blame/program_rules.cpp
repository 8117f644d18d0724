#include "passes/diagnosis/blame/program_rules.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "model/base/text.hpp"
#include "passes/diagnosis/blame/layout_clauses.hpp"
#include "passes/diagnosis/merging.hpp"
#include "passes/diagnosis/wording/flaw_words.hpp"
#include "passes/diagnosis/wording/layout_words.hpp"

namespace dimscope {
namespace {

bool is_about_the_call(FindingKind kind) {
  return kind == FindingKind::kernel_refuses || kind == FindingKind::missing_kernel ||
         kind == FindingKind::silently_wrong;
}

/// Whether the rule that is broken is about layout. A kernel may also refuse a channels-last tensor for its dtype.
bool is_about_layout(const Finding& finding) {
  if (finding.kind != FindingKind::kernel_refuses && finding.kind != FindingKind::silently_wrong) return false;
  const auto is_unusual = [](const Operand& operand) { return !is_contiguous_order(operand.dim_order); };
  const auto says = [&](std::string_view word) {
    return finding.rule.contains(word) || finding.message.contains(word);
  };
  return std::ranges::any_of(finding.operands, is_unusual) &&
         (says("contiguous") || says("channels-last") || says("order") || says("stride") || says("layout") ||
          says("size-1-aware"));
}

/// A tensor that a node reads or writes.
struct Party {
  const Node* node = nullptr;
  DimOrder order;
  const Node* reader = nullptr;  ///< Null for the node's own result.
};

class CauseFinder {
 public:
  CauseFinder(Scene& scene, const Target& target, const std::vector<Finding>& findings)
      : scene_(scene), target_(target), audit_(scene.audit()) {
    for (const Finding& finding : findings) {
      if (const Node* node = scene.node_of_instruction(finding.instruction)) failing_.insert(node->id);
    }
  }

  /// Points the finding and its operands at their nodes, and finds where the fault began.
  std::optional<Origin> locate(Finding& finding) {
    const Node* symptom = scene_.node_of_instruction(finding.instruction);
    for (Operand& operand : finding.operands) {
      const Node* node = scene_.node_of_value(operand.value);
      operand.node = node == nullptr ? std::nullopt : std::optional(node->id);
      if (symptom == nullptr && operand.at_fault) symptom = node;
    }
    if (symptom == nullptr) return std::nullopt;
    point_at(finding, *symptom);
    finding.step = scene_.step();
    if (finding.kind == FindingKind::unchecked || !finding.cause.empty()) return std::nullopt;
    if (auto origin = wrong_metadata(finding, *symptom)) return origin;
    if (finding.kind == FindingKind::memory_overlap || finding.is_for_fix) return planning(finding, *symptom);
    std::optional<Origin> origin = is_about_layout(finding) ? layout(parties_to(finding, *symptom)) : std::nullopt;
    if (audit_ == nullptr || !is_about_the_call(finding.kind)) return origin;
    // If no pass of the user's chose the layout, one may have put there the operator that cannot take it.
    const auto edit =
        origin && is_users(*origin) ? std::nullopt : audit_->users_last_edit(symptom->id, audit_->last_state());
    if (edit) origin = Origin{.node = symptom, .link = edit};
    return origin && is_about_layout(finding) ? before_rewrites(*std::move(origin), *symptom) : origin;
  }

  void tell(Finding& finding, const Origin& origin) const {
    const NodeId symptom = *finding.node_id;
    if (origin.defect != nullptr) {
      blame_defect(finding, *audit_, *origin.defect);
    } else if (!origin.order.empty()) {
      tell_layout_story(finding, origin, scene_);
    } else if (origin.link) {
      tell_of_node(finding, origin);
    }
    finding.path =
        path_between(origin.link ? audit_->state(*origin.link + 1) : scene_.graph(), origin.node->id, symptom);
  }

 private:
  [[nodiscard]] bool is_users(const Origin& origin) const { return origin.link && audit_->is_users(*origin.link); }

  void tell_of_node(Finding& finding, const Origin& origin) const {
    audit_->blame(finding, *origin.link, origin.node->id);
    const std::string pass = audit_->describe(*origin.link);
    if (finding.kind == FindingKind::load_refused) {
      finding.cause = fmt::format("{} placed {} past the end of its arena", pass, origin.node->name);
      finding.next = is_users(origin) ? "make the arena large enough for every tensor" : "report it to ExecuTorch";
      return;
    }
    if (finding.kind != FindingKind::memory_overlap) {
      finding.cause = fmt::format("{} put this call into the graph", pass);
      finding.next = "make the pass use an operator, dtypes and layouts that the runtime takes";
      return;
    }
    finding.cause = fmt::format("{} placed {} on bytes that are still in use", pass, origin.node->name);
    finding.next = is_users(origin) ? "give tensors that are live together separate bytes" : "";
    finding.is_for_fix = true;
  }

  /// A spec or a val that is still wrong when the program is written.
  [[nodiscard]] std::optional<Origin> wrong_metadata(const Finding& finding, const Node& symptom) const {
    if (audit_ == nullptr) return std::nullopt;
    std::vector<NodeId> involved = {symptom.id};
    for (const Operand& operand : finding.operands) involved.push_back(operand.node.value_or(symptom.id));
    for (const NodeId id : involved) {
      if (const Defect* defect = audit_->open_defect(id, audit_->last_state())) {
        return Origin{.node = scene_.graph().find(id), .link = defect->opened, .defect = defect};
      }
    }
    const Defect* inside = audit_->delegated_defect(symptom);
    if (inside == nullptr) return std::nullopt;
    return Origin{.node = &symptom, .link = inside->opened, .defect = inside};
  }

  /// The last pass that moved one of the operands in memory.
  [[nodiscard]] std::optional<Origin> planning(const Finding& finding, const Node& symptom) const {
    const auto place_of = [](const Node* node) {
      return node == nullptr || node->spec.at(0) == nullptr ? std::nullopt : node->spec.at(0)->allocation;
    };
    for (std::size_t link = audit_ == nullptr ? 0 : audit_->link_count(); link-- > 0;) {
      for (const Operand& operand : finding.operands) {
        const NodeId id = operand.node.value_or(symptom.id);
        const Node* node = audit_->state(link + 1).find(id);
        if (node != nullptr && place_of(node) != place_of(audit_->state(link).find(id))) {
          return Origin{.node = node, .link = sharer_of_spec(*node).value_or(link)};
        }
      }
    }
    return std::nullopt;
  }

  /// The planner gives two operators the same bytes and the same lifetime only if they have one spec between them.
  [[nodiscard]] std::optional<std::size_t> sharer_of_spec(const Node& node) const {
    const auto shares_it = [&](const NodePtr& other) {
      return other->id != node.id && other->target.contains("::") && other->spec == node.spec;
    };
    const std::optional<std::size_t> link = audit_->users_pass_over_specs();
    return link && std::ranges::any_of(scene_.graph().nodes(), shares_it) ? link : std::nullopt;
  }

  /// A pass that rewrites a node which would have failed anyway only moves the fault. Looks for the cause before it.
  Origin before_rewrites(Origin origin, const Node& symptom) {
    while (is_users(origin) && origin.defect == nullptr) {
      const std::size_t state = *origin.link;
      const NodeLookup find = [&](NodeId id) { return audit_->implied(id, state); };
      const Node* ancestor = audit_->ancestor(symptom.id, state);
      if (ancestor == nullptr || !has_layout_trouble(*find(ancestor->id), find, target_)) break;
      std::vector<Party> parties;
      for (const NodeId input : ancestor->inputs()) {
        const Node* operand = find(input);
        if (operand != nullptr && order_of(*operand) != nullptr) {
          parties.push_back({operand, *order_of(*operand), ancestor});
        }
      }
      std::optional<Origin> earlier = layout(parties, state);
      if (!earlier) break;
      origin = *std::move(earlier);
    }
    return origin;
  }

  [[nodiscard]] std::vector<Party> parties_to(const Finding& finding, const Node& symptom) const {
    std::vector<Party> parties;
    for (const Operand& operand : finding.operands) {
      const Node* node = operand.node ? scene_.graph().find(*operand.node) : nullptr;
      const bool is_read = node != nullptr && node != &symptom;
      parties.push_back({node, operand.dim_order, is_read ? reader_of(*node, finding, symptom) : nullptr});
    }
    return parties;
  }

  /// Of the parties' origins: the user's latest pass, else whatever took from one operand the order that the others
  /// kept, else where the unusual order began.
  std::optional<Origin> layout(const std::vector<Party>& parties, std::optional<std::size_t> state = {}) {
    std::optional<Origin> best;
    std::tuple<bool, std::size_t, int> best_rank;
    for (const auto& [node, order, reader] : parties) {
      const bool is_result = reader == nullptr;
      const bool is_plain = is_contiguous_order(order);
      if (node == nullptr || order_of(*node) == nullptr || (is_plain && (is_result || order.size() < 2))) continue;
      Origin origin = scene_.origin_of(*node, reader, state);
      if (is_plain && !lost_the_others_order(origin, parties)) continue;
      const int weight = is_result ? 0 : is_plain ? 2 : 1;
      const std::tuple rank(is_users(origin), is_users(origin) ? *origin.link : 0, weight);
      if (best && rank <= best_rank) continue;
      best = std::move(origin);
      best_rank = rank;
    }
    return best;
  }

  /// A node that fails itself is a consequence, and no cause.
  [[nodiscard]] bool lost_the_others_order(const Origin& origin, const std::vector<Party>& parties) const {
    if (origin.defect != nullptr) return true;
    return origin.was && !is_contiguous_order(*origin.was) &&
           std::ranges::contains(parties, *origin.was, &Party::order) &&
           (is_users(origin) || !failing_.contains(origin.node->id));
  }

  /// The failing node, or for the base of a view, the view.
  [[nodiscard]] const Node* reader_of(const Node& node, const Finding& finding, const Node& symptom) const {
    for (const Operand& operand : finding.operands) {
      const Node* other = operand.node ? scene_.graph().find(*operand.node) : nullptr;
      if (other != nullptr && other->target == targets::view && std::ranges::contains(other->inputs(), node.id)) {
        return other;
      }
    }
    return &symptom;
  }

  Scene& scene_;
  const Target& target_;
  const Audit* audit_;
  std::unordered_set<NodeId> failing_;
};

/// Blames the backend's step that was given the nodes which `call` stands for.
void blame_backend(Finding& finding, const Trace& trace, const Node& call) {
  const auto compiled_it = [&](const Step& step) {
    return step.kind == StepKind::backend && !call.origins.empty() &&
           step.before->find(call.origins.front()) != nullptr;
  };
  const auto step = std::ranges::find_if(trace.steps, compiled_it);
  if (step != trace.steps.end()) blame_step(finding, trace, step - trace.steps.begin());
}

/// For a delegate that refuses operands whose layout is not at fault.
void tell_of_delegate(Finding& finding, const Scene& scene) {
  const Node* call = scene.node_of_instruction(finding.instruction);
  const bool is_delegate = call != nullptr && call->target == targets::delegate;
  if (!is_delegate || finding.kind != FindingKind::kernel_refuses || !finding.cause.empty()) return;
  if (scene.audit() != nullptr) blame_backend(finding, scene.audit()->trace(), *call);
  finding.cause = fmt::format("{} compiled this partition into something that its own runtime refuses", finding.op);
  finding.next = "keep these operators out of the backend's partitions, and report it to ExecuTorch";
}

/// For a fault that no pass and no layout is behind.
void tell_plain_story(Finding& finding) {
  const auto say = [&](std::string_view cause, std::string_view next) {
    if (finding.cause.empty()) finding.cause = cause;
    if (finding.next.empty()) finding.next = next;
  };
  if (finding.kind == FindingKind::missing_kernel) {
    say("the model uses the operator, and the compiler does not check that a kernel exists",
        "rewrite the model without it, delegate it, or register a kernel of your own");
  } else if (finding.kind == FindingKind::input_refused) {
    say("the example inputs and dynamic_shapes of the export fix what the method takes",
        "pass inputs like the examples, or export again with dynamic_shapes that cover these");
  } else if (finding.kind == FindingKind::memory_overlap) {
    say("the memory plan gives both tensors the same bytes", "report it to ExecuTorch");
    finding.is_for_fix = true;
  } else if (finding.kind == FindingKind::load_refused && finding.is_for_fix) {
    say("the memory plan leaves too little room for the tensor", "report it to ExecuTorch");
  } else if (finding.kind == FindingKind::kernel_refuses) {
    say("the model calls the operator in a way that PyTorch takes and this kernel does not",
        "change the call to meet the rule, or delegate it");
  } else if (finding.kind == FindingKind::silently_wrong) {
    say("the kernel departs from PyTorch for these arguments", "express the operation in another way, or delegate it");
  }
}

}  // namespace

void attach_causes(std::vector<Finding>& findings, Scene& scene, const Target& target) {
  CauseFinder finder(scene, target, findings);
  std::vector<Finding> kept;
  std::map<std::pair<std::optional<std::size_t>, std::optional<NodeId>>, std::size_t> first_with_cause;
  Consequences consequences;
  for (Finding& finding : findings) {
    const std::optional<Origin> origin = finder.locate(finding);
    if (origin) {
      const auto node = origin->link ? std::nullopt : std::optional(origin->node->id);
      const auto [first, is_new] = first_with_cause.try_emplace({origin->link, node}, kept.size());
      if (!is_new) {
        consequences.add(first->second, kept[first->second], finding);
        continue;
      }
      finder.tell(finding, *origin);
    }
    tell_of_delegate(finding, scene);
    tell_plain_story(finding);
    kept.push_back(std::move(finding));
  }
  consequences.finish(kept);
  findings = std::move(kept);
}

void blame_for_refusal(std::vector<Finding>& findings, const Audit& audit, std::size_t link) {
  const auto refusal = std::ranges::find(findings, FindingKind::kernel_refuses, &Finding::kind);
  if (refusal == findings.end() || is_about_layout(*refusal)) return;
  audit.blame(*refusal, link, refusal->node_id);
  refusal->cause = fmt::format("the graph runs before {}, and no longer after it", audit.describe(link));
  refusal->next = "correct the pass, or leave it out";
}

}  // namespace dimscope
