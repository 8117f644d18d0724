#include <algorithm>

#include "model/base/since.hpp"
#include "passes/diagnosis/wording/phrases.hpp"

namespace dimscope {
namespace {

bool is_weight(const Node& node) {
  return node.kind != NodeKind::call && node.role != InputRole::none && node.role != InputRole::user_input;
}

bool has_unusual_weight(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const NodePtr& node) {
    return is_weight(*node) && order_of(*node) != nullptr && !is_contiguous_order(*order_of(*node));
  });
}

/// Whether the source gave the copy no memory format, or preserve_format.
bool asks_to_preserve(const Node* node) {
  if (node == nullptr || (node->target != "aten::clone" && node->target != "aten::_to_copy")) return false;
  const Argument* format = node->arg("memory_format");
  return format == nullptr || format->is_none() || *format == Argument{MemoryFormat::preserve};
}

/// What the user called the node: "clone", where the Edge dialect has "dim_order_ops__clone_dim_order_default".
const std::string& first_name(const Audit& audit, const Node& node) {
  for (const SnapshotId at : audit.snapshots()) {
    if (const Node* first = audit.flat(at).find(node.id)) return first->name;
  }
  return node.name;
}

/// The node of `before` that a new node is a part of, if the part is of other sizes and so stands for no earlier
/// tensor.
const Node* decomposed_node(const Graph& before, const Node& part) {
  const Node* whole = before.find(part.id) != nullptr || part.origins.empty() ? nullptr : before.find(part.origins[0]);
  if (whole == nullptr || whole->val.at(0) == nullptr || part.val.at(0) == nullptr) return nullptr;
  return whole->val.at(0)->sizes == part.val.at(0)->sizes ? nullptr : whole;
}

void tell_of_pass(Finding& finding, const Origin& origin, const Audit& audit) {
  const LinkId link = *origin.link;
  const std::string pass = describe(audit, link);
  const std::string& name = first_name(audit, *origin.node);
  const Node* old = audit.before(link).find(origin.node->id);
  if (!origin.was) {
    finding.cause = fmt::format("{} made {} {}", pass, name, describe_order(origin.order));
  } else if (const Node* whole = decomposed_node(audit.before(link), *origin.node)) {
    finding.cause = fmt::format("{} broke up {}, and gave it the operand {}, which is {} where the others are {}", pass,
                                whole->name, name, format_order(origin.order), format_order(*origin.was));
  } else if (old == nullptr) {
    finding.cause = fmt::format("{} inserted {}, which gives {} where there was {}", pass, name,
                                format_order(origin.order), format_order(*origin.was));
  } else if (order_of(*old) != nullptr && *order_of(*old) == origin.order && same_operation(*old, *origin.node) &&
             !audit.retrace(end_of(link)).changed.contains(old->id)) {
    finding.cause = fmt::format("{} put {}, which is {}, in the place of a {} tensor", pass, name,
                                format_order(origin.order), format_order(*origin.was));
  } else {
    finding.cause =
        fmt::format("{} changed {} from {} to {}", pass, name, format_order(*origin.was), format_order(origin.order));
  }

  const bool drops_format = asks_to_preserve(old) && origin.node->arg("dim_order") != nullptr;
  if (drops_format) finding.cause += "; the source asked to preserve it";
  if (drops_format && !audit.is_users(link) && audit.trace().release < since::copies_preserve_their_dim_order) {
    finding.next = fixed_in(since::copies_preserve_their_dim_order);
  } else if (audit.is_users(link)) {
    finding.next = fmt::format("make the pass convert back to {} before the tensor is used",
                               origin.was ? format_order(*origin.was) : "contiguous");
  } else {
    finding.next = "export with contiguous inputs and weights";
  }
}

void tell_of_source(Finding& finding, const Origin& origin, const ProgramSource& source) {
  const Node& node = *origin.node;
  const std::string order = describe_order(origin.order);
  // Unlike contiguous(), a clone also relabels a tensor whose size-1 dims let it pass for contiguous.
  constexpr std::string_view relabel = ".clone(memory_format=torch.contiguous_format)";
  if (is_weight(node)) {
    finding.cause = fmt::format("the weight {} is {}", node.target.empty() ? node.name : node.target, order);
    finding.next = fmt::format("before the export, replace the weight by its {}", relabel);
  } else if (node.kind == NodeKind::placeholder) {
    finding.cause = fmt::format("the example input {} was {} at export", node.name, order);
    finding.next = fmt::format("export with the input's {}{}", relabel,
                               has_unusual_weight(source.graph()) ? ", and with contiguous weights" : "");
  } else {
    const std::optional<std::int32_t> instruction = source.instruction_of(node);
    std::string who = instruction ? fmt::format("instruction {}, {},", *instruction, node.target) : node.name;
    if (node.source.known()) who += fmt::format(" at {}", node.source.location());
    finding.cause = origin.was
                        ? fmt::format("{} turns {} into {}", who, format_order(*origin.was), format_order(origin.order))
                        : fmt::format("{} gives {}", who, order);
    finding.next = is_contiguous_order(origin.order)
                       ? "keep that tensor's layout, or make the other operands contiguous too"
                       : fmt::format("follow it with {}", relabel);
    if (node.source.known()) finding.source = node.source;
  }
}

}  // namespace

void tell_of_layout(Finding& finding, const Origin& origin, const Evidence& evidence) {
  finding.is_for_fix = true;
  if (origin.link) return tell_of_pass(finding, origin, *evidence.audit);
  tell_of_source(finding, origin, *evidence.source);
}

}  // namespace dimscope
