#include "passes/diagnosis/merging.hpp"

#include "model/base/text.hpp"

namespace dimscope {
namespace {

constexpr std::size_t most_listed = 8;

/// The findings that others can follow from.
class Roots {
 public:
  explicit Roots(const std::vector<Finding>& findings) : findings_(findings) {
    for (std::size_t i = 0; i < findings.size(); ++i) {
      const Finding& finding = findings[i];
      if (finding.pass.empty() || finding.severity == Severity::note) continue;
      if (finding.severity == Severity::error && finding.step) error_of_step_.emplace(*finding.step, i);
      if (finding.kind == FindingKind::value_changed && finding.node_id) change_of_node_.emplace(*finding.node_id, i);
    }
  }

  /// Another error of the same step, the read of a buffer whose value is lost, and the vals that go stale downstream
  /// of a faulty edit all have a root. Any other finding is its own.
  [[nodiscard]] std::size_t of(std::size_t index) const {
    const Finding& finding = findings_[index];
    for (const Operand& operand : finding.operands) {
      const bool is_lost_value = operand.node && change_of_node_.contains(*operand.node);
      if (is_lost_value && finding.kind == FindingKind::unwritten_read) return of(change_of_node_.at(*operand.node));
    }
    if (!finding.step || finding.pass.empty() || !error_of_step_.contains(*finding.step)) return index;
    const std::size_t root = error_of_step_.at(*finding.step);
    const bool is_downstream = finding.kind == FindingKind::stale_val && finding.node_id != findings_[root].node_id;
    return finding.severity == Severity::error || is_downstream ? root : index;
  }

 private:
  const std::vector<Finding>& findings_;
  std::map<StepId, std::size_t> error_of_step_;
  std::map<NodeId, std::size_t> change_of_node_;
};

}  // namespace

void Consequences::add(std::size_t index, Finding& first, const Observation& other) {
  if (++counts_[index] <= most_listed) first.consequences.push_back(other.message);
}

void Consequences::finish(std::vector<Finding>& findings) const {
  for (const auto& [index, count] : counts_) {
    if (count > most_listed) findings[index].consequences.push_back(fmt::format("and {} more", count - most_listed));
  }
}

void merge_by_cause(std::vector<Finding>& findings) {
  const Roots roots(findings);
  Consequences consequences;
  std::vector<bool> is_merged(findings.size());
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const std::size_t root = roots.of(i);
    is_merged[i] = root != i;
    if (is_merged[i]) consequences.add(root, findings[root], findings[i]);
  }
  consequences.finish(findings);
  std::erase_if(findings, [&](const Finding& finding) { return is_merged[&finding - findings.data()]; });
}

}  // namespace dimscope
