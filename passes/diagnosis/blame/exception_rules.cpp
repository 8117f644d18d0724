#include <algorithm>
#include <cctype>

#include "passes/diagnosis/blame/rules.hpp"

namespace dimscope::rules {
namespace {

bool mentions(std::string_view text, std::string_view word) {
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (std::size_t at = text.find(word); at != std::string_view::npos && !word.empty(); at = text.find(word, at + 1)) {
    if (!is_letter(at - 1) && !is_letter(at + word.size())) return true;
  }
  return false;
}

std::size_t count_of_ends(const Graph& graph) {
  const auto is_input = [](const NodePtr& node) { return node->kind == NodeKind::placeholder; };
  const Node* output = graph.output();
  return std::ranges::count_if(graph.nodes(), is_input) + (output == nullptr ? 0 : output->inputs().size());
}

/// What an exception says, held against the graph that its step was given. Its text is Python's, and none of ours.
class Exception {
 public:
  Exception(const StepRaised& raised, const Audit& audit)
      : audit_(audit), step_(audit.trace().steps[raised.step]), message_(*step_.failure), given_(raised.given) {}

  [[nodiscard]] bool is_users() const { return dimscope::is_users(step_); }
  [[nodiscard]] bool says(std::string_view text) const { return message_.contains(text); }

  [[nodiscard]] bool is_named(const Node& node) const {
    return step_.failed_node == node.id || mentions(message_, node.name) || names_operator_of(node);
  }

  /// The node that it is about: the one in hand, else the only call that fits what the message says.
  [[nodiscard]] const Node* subject() const {
    if (const Node* node = step_.failed_node ? step_.after->find(*step_.failed_node) : nullptr) {
      if (node->kind != NodeKind::output) return node;
    }
    std::vector<const Node*> calls = named_calls();
    const auto lacks_line = [&](const Node* node) {
      return !mentions(message_, fmt::format("line {}", node->source.line));
    };
    if (!std::ranges::all_of(calls, lacks_line)) std::erase_if(calls, lacks_line);
    const auto is_elsewhere = [&](const Node* node) { return node->source != calls.front()->source; };
    return calls.empty() || std::ranges::any_of(calls, is_elsewhere) ? nullptr : calls.front();
  }

  [[nodiscard]] std::vector<const Node*> named_calls() const {
    std::vector<const Node*> calls;
    for (const NodePtr& node : audit_.flat(given_).nodes()) {
      if (names_operator_of(*node) || says("%" + node->name + " ")) calls.push_back(node.get());
    }
    return calls;
  }

  /// The message may spell it as "aten::sort", "aten.sort.default" or "aten.sort".
  [[nodiscard]] bool names_operator_of(const Node& node) const {
    std::string name = node.target.substr(0, node.target.find('.'));
    if (node.kind != NodeKind::call || !name.contains("::")) return false;
    return mentions(message_, name) || mentions(message_, name.replace(name.find("::"), 2, "."));
  }

  [[nodiscard]] bool raises_on_purpose() const {
    const std::string& code = step_.failed_at.code;
    return !step_.failed_at.is_library() && (code.starts_with("raise") || code.starts_with("assert"));
  }

  [[nodiscard]] const Flaw* culprit_flaw() const {
    const Flaw* missing = open_flaw([&](const Flaw& flaw, const Node&) {
      return (flaw.kind == FlawKind::missing_val && mentions(message_, "val")) ||
             (flaw.kind == FlawKind::missing_spec && mentions(message_, "spec"));
    });
    if (missing != nullptr || raises_on_purpose()) return missing;

    // A backend's own passes leave flaws that do no harm, so only the user's are suspects there.
    const auto is_suspect = [&](const Flaw& flaw) { return audit_.is_of_method() || audit_.is_users(flaw.opened); };
    const auto lacks_input = [](const Flaw& flaw, const Node& node) {
      return flaw.kind == FlawKind::missing_val && node.kind == NodeKind::placeholder;
    };
    const bool cannot_retrace = audit_.retrace(given_).rejected || open_flaw(lacks_input) != nullptr;
    if (is_scripts_own(step_)) return open_flaw([&](const Flaw& flaw, const Node&) { return feeds_named_node(flaw); });
    if (is_users() && !cannot_retrace) return nullptr;
    const Flaw* named = open_flaw([&](const Flaw& flaw, const Node& node) {
      return is_suspect(flaw) && (flaw.kind == FlawKind::invalid_call || is_named(node));
    });
    if (named != nullptr) return named;
    return open_flaw([&](const Flaw& flaw, const Node&) { return audit_.is_users(flaw.opened); });
  }

 private:
  /// Whether the flaw is in a call that the exception names, or in what such a call reads.
  [[nodiscard]] bool feeds_named_node(const Flaw& flaw) const {
    return std::ranges::any_of(audit_.flat(given_).nodes(), [&](const NodePtr& node) {
      const bool is_concerned = node->id == flaw.node || std::ranges::contains(node->inputs(), flaw.node);
      const bool has_name = is_named(*node) || mentions(message_, short_operator_name(node->target));
      return is_concerned && node->kind == NodeKind::call && has_name && flaw.kind != FlawKind::missing_val;
    });
  }

  template <class Predicate>
  [[nodiscard]] const Flaw* open_flaw(Predicate wanted) const {
    const auto found = std::ranges::find_if(audit_.flaws(), [&](const Flaw& flaw) {
      return flaw.is_open_in(given_) && wanted(flaw, *audit_.flat(given_).find(flaw.node));
    });
    return found == audit_.flaws().end() ? nullptr : &*found;
  }

  const Audit& audit_;
  const Step& step_;
  std::string_view message_;
  SnapshotId given_;
};

const Node* changed_operand(const Audit& audit, NodeId id, LinkId link) {
  const Node* before = audit.before(link).find(id);
  const Node* after = audit.after(link).find(id);
  if (before == nullptr || after == nullptr) return nullptr;
  const std::vector<NodeId> old_inputs = before->inputs();
  for (const NodeId input : after->inputs()) {
    const Node* operand = audit.implied(input, end_of(link));
    const auto had_its_val = [&](NodeId old_input) {
      const Node* old = audit.implied(old_input, start_of(link));
      return old != nullptr && old->val == operand->val;
    };
    if (operand != nullptr && operand->val.tensor() != nullptr && std::ranges::none_of(old_inputs, had_its_val)) {
      return operand;
    }
  }
  return nullptr;
}

}  // namespace

Answer raised_on_bad_meta(const StepRaised& seen, Evidence& evidence) {
  const Flaw* flaw = Exception(seen, *evidence.audit).culprit_flaw();
  return flaw == nullptr ? std::nullopt : Answer(cause_in(*evidence.audit, *flaw));
}

/// The exception is about a node, and one of the user's passes had handed that node another kind of tensor.
Answer a_pass_changed_its_operand(const StepRaised& seen, Evidence& evidence) {
  const Audit& audit = *evidence.audit;
  const Exception exception(seen, audit);
  if (exception.raises_on_purpose()) return std::nullopt;
  std::vector<NodeId> named;
  for (const NodePtr& node : audit.flat(seen.given).nodes()) {
    if (node->kind == NodeKind::call && exception.is_named(*node)) named.push_back(node->id);
  }
  for (const LinkId link : links_back_from(seen.given)) {
    if (!audit.is_users(link)) continue;
    for (const NodeId id : named) {
      if (const Node* operand = changed_operand(audit, id, link)) return Cause{.link = link, .node = operand};
    }
  }
  return std::nullopt;
}

Answer a_pass_made_the_named_node(const StepRaised& seen, Evidence& evidence) {
  const Exception exception(seen, *evidence.audit);
  if (exception.is_users()) return std::nullopt;
  for (const NodePtr& node : evidence.audit->flat(seen.given).nodes()) {
    const auto link = exception.is_named(*node) ? evidence.audit->users_last_edit(node->id, seen.given) : std::nullopt;
    if (link) return Cause{.link = link, .node = node.get()};
  }
  return std::nullopt;
}

/// A stage verifies the program only when its passes are done. They rarely may change its inputs or outputs.
Answer a_pass_changed_the_signature(const StepRaised& seen, Evidence& evidence) {
  const Audit& audit = *evidence.audit;
  const Exception exception(seen, audit);
  if (exception.is_users()) return std::nullopt;
  for (const LinkId link : links_back_from(seen.given)) {
    if (!audit.is_users(link)) continue;
    if (count_of_ends(audit.snapshot(start_of(link))) == count_of_ends(audit.snapshot(end_of(link)))) continue;
    const bool is_concerned = is_within(audit.trace(), audit.step_id(link), seen.step) || exception.says("signature");
    return is_concerned ? Answer(Cause{.link = link}) : std::nullopt;
  }
  return std::nullopt;
}

/// The program calls only out variants, so an operator that has none had to be delegated or fused before.
Answer no_stage_took_the_node(const StepRaised& seen, Evidence& evidence) {
  const Audit& audit = *evidence.audit;
  const Exception exception(seen, audit);
  const std::vector<const Node*> calls =
      exception.says("Missing out variants") ? exception.named_calls() : std::vector<const Node*>();
  if (calls.empty()) return std::nullopt;
  Cause cause{.step = seen.step, .node = calls.front()};
  for (const StepId step : audit.passes()) {
    if (audit.trace().steps[step].kind == StepKind::partitioner) cause.partitioner = step;
  }
  return cause;
}

Answer the_step_itself(const StepRaised& seen, Evidence& evidence) {
  return Cause{.step = seen.step, .node = Exception(seen, *evidence.audit).subject()};
}

}  // namespace dimscope::rules
