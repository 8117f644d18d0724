#include "passes/diagnosis/detect/stored_constants.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "model/base/since.hpp"
#include "model/base/text.hpp"
#include "passes/diagnosis/wording/flaw_words.hpp"
#include "runtime/tensor/agreement.hpp"

namespace dimscope {
namespace {

/// A tensor of the program that stands for one of the model's own.
struct Stored {
  ValueIndex index;
  const TensorValue* value;
  const Node* node;
  const Array* original;
};

std::vector<Stored> stored_tensors(const Audit& audit, const Emitted& emitted) {
  std::vector<Stored> stored;
  const auto count = static_cast<ValueIndex>(std::min(emitted.map.node_of_value.size(), emitted.method.values.size()));
  for (ValueIndex index = 0; index < count; ++index) {
    const std::optional<NodeId> id = emitted.map.node_of_value[index];
    const Node* node = id ? audit.state(audit.last_state()).find(*id) : nullptr;
    if (node == nullptr || emitted.method.tensor(index) == nullptr) continue;
    const auto original = audit.trace().constants.find(node->constant);
    if (original != audit.trace().constants.end()) {
      stored.push_back({index, emitted.method.tensor(index), node, &original->second});
    }
  }
  return stored;
}

Finding emitter_finding(const Audit& audit, const Emitted& emitted, const std::vector<Stored>& faulty) {
  Finding finding{.kind = FindingKind::value_changed, .severity = Severity::error, .is_for_fix = true};
  blame_step(finding, audit.trace(), emitted.map.step);
  point_at(finding, *faulty.front().node);
  const Graph& graph = audit.state(audit.last_state());
  const auto reader = std::ranges::find_if(graph.nodes(), [&](const NodePtr& node) {
    return std::ranges::contains(node->inputs(), faulty.front().node->id);
  });
  if (reader != graph.nodes().end()) finding.source = (*reader)->source;
  std::vector<std::string> others;
  for (const Stored& stored : faulty) others.push_back(stored.node->target);
  if (others.size() > 1) {
    finding.consequences.push_back("also affected: " + some_of({others.begin() + 1, others.end()}));
  }
  return finding;
}

Array as_stored(const Stored& stored, const Bytes& bytes) {
  return {stored.value->dtype, stored.value->sizes, stored.value->dim_order, bytes};
}

bool holds_its_original(const Stored& stored, const Program& program) {
  const std::optional<Bytes> bytes = program.contents_of(*stored.value);
  const bool is_comparable = bytes && stored.value->dtype == stored.original->dtype &&
                             stored.value->sizes == stored.original->sizes && is_permutation(stored.value->dim_order) &&
                             bytes->size() == stored.original->bytes.size();
  return !is_comparable || with_dim_order(*stored.original, stored.value->dim_order).bytes.text() == bytes->text();
}

std::vector<Stored> lost_state(const Audit& audit, const Emitted& emitted) {
  std::vector<Stored> lost = stored_tensors(audit, emitted);
  std::erase_if(lost, [](const Stored& stored) {
    if (stored.value->contents != Contents::none) return true;
    return std::ranges::all_of(stored.original->bytes.view(), [](std::byte byte) { return byte == std::byte{}; });
  });
  return lost;
}

std::vector<TrueContents> true_contents(const std::vector<Stored>& tensors) {
  std::vector<TrueContents> contents;
  for (const Stored& stored : tensors) contents.push_back({stored.index, stored.node, *stored.original});
  return contents;
}

std::vector<Stored> misstored(const Audit& audit, const Emitted& emitted, Constants which) {
  std::vector<Stored> faulty = stored_tensors(audit, emitted);
  std::erase_if(faulty, [&](const Stored& stored) {
    const bool is_usual =
        is_contiguous_order(stored.value->dim_order) && is_contiguous_order(stored.original->dim_order);
    return (is_usual && which == Constants::unusual) || holds_its_original(stored, emitted.program);
  });
  return faulty;
}

}  // namespace

std::vector<TrueContents> misstored_constants(const Audit& audit, const Emitted& emitted, Constants which) {
  return true_contents(misstored(audit, emitted, which));
}

std::vector<TrueContents> lost_initial_values(const Audit& audit, const Emitted& emitted) {
  return true_contents(lost_state(audit, emitted));
}

std::optional<Finding> doubt_weight_order(const Method& method, Release release) {
  const auto is_in_doubt = [](const Value& value) {
    const auto* tensor = std::get_if<TensorValue>(&value);
    return tensor != nullptr && tensor->contents != Contents::none &&
           !same_bytes(tensor->sizes, tensor->dim_order, contiguous_order(tensor->sizes.size()));
  };
  const auto found = std::ranges::find_if(method.values, is_in_doubt);
  if (release >= since::weights_are_stored_in_their_dim_order || found == method.values.end()) return std::nullopt;
  Finding finding{.kind = FindingKind::silently_wrong, .method = method.name};
  finding.message = fmt::format(
      "if ExecuTorch 1.1 or an older release compiled this program, value {} is wrong: a weight labelled {}",
      found - method.values.begin(), describe_order(std::get<TensorValue>(*found).dim_order));
  finding.rule =
      "those releases store every weight as contiguous, whatever its label, and a .pte does not say who wrote it";
  finding.next =
      "record the compile with `python -m dimscope`: its trace shows it, and `dimscope fix` mends it from there";
  return finding;
}

std::vector<Finding> check_stored_constants(const Audit& audit, const Emitted& emitted, Constants which) {
  const std::vector<Stored> faulty = misstored(audit, emitted, which);
  if (faulty.empty()) return {};

  const Stored& first = faulty.front();
  const Array array = as_stored(first, *emitted.program.contents_of(*first.value));
  const std::optional<DimOrder> real = true_dim_order(to_tensor(array), to_tensor(*first.original));
  Finding finding = emitter_finding(audit, emitted, faulty);
  finding.operands.push_back({.name = "weight",
                              .dtype = array.dtype,
                              .sizes = array.sizes,
                              .dim_order = array.dim_order,
                              .at_fault = true,
                              .remark = real ? "stored as " + format_order(*real) : "stored with other values",
                              .value = first.index,
                              .node = first.node->id});
  finding.message = real ? fmt::format("{} is labelled {} but stored as {}: the right values in the wrong places",
                                       first.node->target, format_order(array.dim_order), format_order(*real))
                         : fmt::format("the program's {} is not the model's", first.node->target);
  finding.rule = "a weight's bytes lie in the order of its label";
  finding.cause = fmt::format("{} wrote the bytes and the label differently", audit.describe_step(emitted.map.step));
  finding.next = "make the weight contiguous before the export";
  if (audit.trace().release < since::weights_are_stored_in_their_dim_order && real)
    finding.next = "fixed in ExecuTorch 1.2.0; or " + finding.next;

  // The emitter may only have believed a label that one of the user's passes had changed.
  const auto is_relabelled = [&](std::size_t link) {
    const Node* before = audit.state(link).find(first.node->id);
    const Node* after = audit.state(link + 1).find(first.node->id);
    if (before == nullptr || after == nullptr || before->constant != after->constant) return false;
    const bool has_spec = before->spec.at(0) != nullptr && after->spec.at(0) != nullptr;
    return before->val != after->val || (has_spec && before->spec.at(0)->dim_order != after->spec.at(0)->dim_order);
  };
  for (std::size_t link = 0; link < audit.link_count(); ++link) {
    if (!audit.is_users(link) || !is_relabelled(link)) continue;
    audit.blame(finding, link, first.node->id);
    finding.cause = fmt::format("{} changed the weight's label and not its data", audit.describe(link));
    finding.next = "change the tensor in the program's state_dict along with its val, and leave its spec alone";
  }
  return {finding};
}

std::vector<Finding> check_initial_state(const Audit& audit, const Emitted& emitted) {
  const std::vector<Stored> lost = lost_state(audit, emitted);
  if (lost.empty()) return {};
  Finding finding = emitter_finding(audit, emitted, lost);
  const std::string& name = lost.front().node->target;
  finding.message = fmt::format("the program does not start the buffer {} at its value in the model", name);
  finding.cause = fmt::format("{} drops the initial value of a buffer that the method mutates",
                              audit.describe_step(emitted.map.step));
  finding.next = fmt::format("pass ExecutorchBackendConfig(passes=[InitializedMutableBufferPass([\"{}\"])])",
                             lost.front().node->name);
  return {finding};
}

}  // namespace dimscope
