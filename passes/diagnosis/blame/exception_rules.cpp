#include "passes/diagnosis/blame/exception_rules.hpp"

#include <algorithm>
#include <cctype>
#include <optional>
#include <string>
#include <string_view>

#include "model/base/text.hpp"
#include "model/formats/trace_format.hpp"
#include "passes/diagnosis/wording/flaw_words.hpp"

namespace dimscope {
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

class FailureInquiry {
 public:
  FailureInquiry(const Audit& audit, std::size_t step)
      : audit_(audit), index_(step), step_(audit.trace().steps[step]), message_(*step_.failure) {
    for (std::size_t link = 0; link < audit.link_count(); ++link) {
      const std::size_t other = audit.step_index(link);
      if (other < step || (other != step && is_within(audit.trace(), other, step))) state_ = link + 1;
    }
  }

  [[nodiscard]] Finding explain() const {
    if (message_.starts_with(trace_format::invalid_program)) return explain_invalid_program();
    if (const Defect* defect = culprit_defect()) {
      Finding finding = defect_finding(audit_, *defect);
      finding.severity = Severity::error;
      if (defect->flaw == Flaw::invalid_call && finding.node_id == defect->node) {
        finding.kind = FindingKind::pass_failed;
      }
      finding.consequences.insert(finding.consequences.begin(), "the compile stops: " + summary());
      return finding;
    }
    Finding finding{.kind = FindingKind::pass_failed, .severity = Severity::error, .message = summary()};
    if (!raises_on_purpose() && blame_changed_operand(finding)) return finding;
    if (!is_users(step_) && (blame_named_node(finding) || blame_last_pass(finding))) return finding;
    blame_step(finding, audit_.trace(), index_);
    if (const Node* node = step_.failed_node ? step_.after->find(*step_.failed_node) : nullptr) {
      point_at(finding, *node);
    }
    if (step_.failed_at.known()) {
      finding.cause = fmt::format("raised at {}   {}", step_.failed_at.location(), step_.failed_at.code);
    }
    finding.next = next_step();
    return finding;
  }

 private:
  /// The emitter raised nothing, but wrote a program that is not well formed. It only writes down the specs.
  [[nodiscard]] Finding explain_invalid_program() const {
    Finding finding{.kind = FindingKind::load_refused, .severity = Severity::error, .message = std::string(message_)};
    if (const Defect *defect =
            open_defect([&](const Defect& one, const Node&) { return audit_.is_users(one.opened); })) {
      blame_defect(finding, audit_, *defect);
    } else if (const std::optional<std::size_t> link = audit_.users_pass_over_specs()) {
      audit_.blame(finding, *link);
      finding.cause = fmt::format("most likely {}, which ran on the specs and the memory plan", audit_.describe(*link));
      finding.next = "correct the pass, or leave it out";
    } else {
      blame_step(finding, audit_.trace(), index_);
      finding.cause = "no pass of yours ran on the specs, so either the emitter or the trace is at fault";
      finding.next = "capture again, and if it stays so, report it to ExecuTorch with this trace";
    }
    return finding;
  }

  /// "SpecPropPass (pass 20 of 20) raises KeyError: 'val'", with the first line of a longer message.
  [[nodiscard]] std::string summary() const {
    std::string_view line = message_.substr(0, message_.find('\n'));
    if (line.ends_with(':')) line = message_.substr(0, message_.find('\n', line.size() + 1));
    std::string text =
        fmt::format("{} raises {}", is_scripts_own() ? "the script" : audit_.describe_step(index_), line);
    std::ranges::replace(text, '\n', ' ');
    return text;
  }

  [[nodiscard]] bool is_named(const Node& node) const {
    if (step_.failed_node == node.id || mentions(message_, node.name)) return true;
    // The message may spell the operator as "aten::sort", "aten.sort.default" or "aten.sort".
    std::string name = node.target.substr(0, node.target.find('.'));
    if (node.kind != NodeKind::call || !name.contains("::")) return false;
    return mentions(message_, name) || mentions(message_, name.replace(name.find("::"), 2, "."));
  }

  /// The script raised it between passes, as when it calibrates.
  [[nodiscard]] bool is_scripts_own() const {
    return step_.kind == StepKind::outside && !step_.parent && !step_.changed;
  }

  /// Whether the defect is in a call that the exception names, or in what such a call reads.
  [[nodiscard]] bool feeds_named_node(const Defect& defect) const {
    return std::ranges::any_of(audit_.state(state_).nodes(), [&](const NodePtr& node) {
      const bool is_concerned = node->id == defect.node || std::ranges::contains(node->inputs(), defect.node);
      const bool has_name = is_named(*node) || mentions(message_, short_operator_name(node->target));
      return is_concerned && node->kind == NodeKind::call && has_name && defect.flaw != Flaw::missing_val;
    });
  }

  [[nodiscard]] bool raises_on_purpose() const {
    const std::string& code = step_.failed_at.code;
    return !step_.failed_at.is_library() && (code.starts_with("raise") || code.starts_with("assert"));
  }

  template <class Predicate>
  [[nodiscard]] const Defect* open_defect(Predicate wanted) const {
    const auto found = std::ranges::find_if(audit_.defects(), [&](const Defect& defect) {
      return defect.is_open_in(state_) && wanted(defect, *audit_.state(state_).find(defect.node));
    });
    return found == audit_.defects().end() ? nullptr : &*found;
  }

  [[nodiscard]] const Defect* culprit_defect() const {
    const Defect* missing = open_defect([&](const Defect& defect, const Node&) {
      return (defect.flaw == Flaw::missing_val && mentions(message_, "val")) ||
             (defect.flaw == Flaw::missing_spec && mentions(message_, "spec"));
    });
    if (missing != nullptr || raises_on_purpose()) return missing;

    // A backend's own passes leave flaws that do no harm, so only the user's are suspects there.
    const bool is_method = audit_.trace().lanes[audit_.lane()].kind == LaneKind::method;
    const auto is_suspect = [&](const Defect& defect) { return is_method || audit_.is_users(defect.opened); };
    const auto lacks_input = [](const Defect& defect, const Node& node) {
      return defect.flaw == Flaw::missing_val && node.kind == NodeKind::placeholder;
    };
    const bool cannot_retrace = audit_.retrace(state_).rejected || open_defect(lacks_input) != nullptr;
    if (is_scripts_own())
      return open_defect([&](const Defect& defect, const Node&) { return feeds_named_node(defect); });
    if (is_users(step_) && !cannot_retrace) return nullptr;
    const Defect* named = open_defect([&](const Defect& defect, const Node& node) {
      return is_suspect(defect) && (defect.flaw == Flaw::invalid_call || is_named(node));
    });
    if (named != nullptr) return named;
    return open_defect([&](const Defect& defect, const Node&) { return audit_.is_users(defect.opened); });
  }

  /// The exception is about a node that one of the user's passes made.
  bool blame_named_node(Finding& finding) const {
    for (const NodePtr& node : audit_.state(state_).nodes()) {
      const auto link = is_named(*node) ? audit_.users_last_edit(node->id, state_) : std::nullopt;
      if (!link) continue;
      audit_.blame(finding, *link, node->id);
      finding.cause =
          fmt::format("{} put {} into the graph, and the compiler rejects it", audit_.describe(*link), node->name);
      finding.next = "make the pass produce an operator and arguments that the Edge dialect and the runtime have";
      return true;
    }
    return false;
  }

  /// The exception is about a node, and one of the user's passes had handed that node another kind of tensor.
  bool blame_changed_operand(Finding& finding) const {
    std::vector<NodeId> named;
    for (const NodePtr& node : audit_.state(state_).nodes()) {
      if (node->kind == NodeKind::call && is_named(*node)) named.push_back(node->id);
    }
    for (std::size_t link = state_; link-- > 0;) {
      const Node* operand = nullptr;
      for (const NodeId id : named) {
        if (operand == nullptr && audit_.is_users(link)) operand = changed_operand(id, link);
      }
      if (operand == nullptr) continue;
      const TensorVal& val = *operand->val.tensor();
      audit_.blame(finding, link, operand->id);
      finding.cause =
          fmt::format("{} made the failing node read {}, which is {} {} {}", audit_.describe(link), operand->name,
                      name_of(val.dtype), format_sizes(val.sizes), describe_order(val.dim_order));
      finding.next = "make the pass convert the tensor back before it is used";
      return true;
    }
    return false;
  }

  [[nodiscard]] const Node* changed_operand(NodeId id, std::size_t link) const {
    const Node* before = audit_.state(link).find(id);
    const Node* after = audit_.state(link + 1).find(id);
    if (before == nullptr || after == nullptr) return nullptr;
    const std::vector<NodeId> old_inputs = before->inputs();
    for (const NodeId input : after->inputs()) {
      const Node* operand = audit_.implied(input, link + 1);
      const auto had_its_val = [&](NodeId old_input) {
        const Node* old = audit_.implied(old_input, link);
        return old != nullptr && old->val == operand->val;
      };
      if (operand != nullptr && operand->val.tensor() != nullptr && std::ranges::none_of(old_inputs, had_its_val)) {
        return operand;
      }
    }
    return nullptr;
  }

  /// A stage verifies the program only when its passes are done. They rarely may change its inputs or outputs.
  bool blame_last_pass(Finding& finding) const {
    for (std::size_t link = state_; link-- > 0;) {
      if (!audit_.is_users(link) || count_of_ends(audit_.snapshot(link)) == count_of_ends(audit_.snapshot(link + 1))) {
        continue;
      }
      if (!is_within(audit_.trace(), audit_.step_index(link), index_) && !message_.contains("signature")) return false;
      audit_.blame(finding, link);
      finding.cause = fmt::format("{} changed the number of the graph's inputs or outputs", audit_.describe(link));
      finding.next = "keep the graph's inputs and outputs, or update the program's graph_signature to match";
      return true;
    }
    return false;
  }

  [[nodiscard]] std::string next_step() const {
    if (is_scripts_own()) return "correct the script, which never finished its compile";
    if (is_users(step_)) return "fix the pass; the trace holds the graph as it stood";
    if (audit_.trace().lanes[step_.lane].kind != LaneKind::method) {
      return "compile without this partitioner, or keep the node out of its partitions";
    }
    return "change the model at that node, or report the exception to ExecuTorch with this trace";
  }

  const Audit& audit_;
  std::size_t index_;
  const Step& step_;
  std::string_view message_;
  std::size_t state_ = 0;  ///< What the step was given, or for a stage what its passes left.
};

}  // namespace

Finding explain_failure(const Audit& audit, std::size_t step) { return FailureInquiry(audit, step).explain(); }

}  // namespace dimscope
