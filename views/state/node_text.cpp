#include "views/state/node_text.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "model/base/text.hpp"

namespace dimscope {
namespace {

template <class Tensor, class Describe>
std::string text_if(const Tensor* tensor, Describe describe) {
  return tensor != nullptr ? std::string(describe(*tensor)) : "";
}

void add_planning(std::vector<FieldPair>& rows, const TensorSpec& spec) {
  if (spec.dynamism != Dynamism::fixed) {
    rows.push_back({"dynamism", "", spec.dynamism == Dynamism::bounded ? "bounded" : "unbounded"});
  }
  if (spec.is_const) rows.push_back({"const", "", "yes"});
  if (spec.allocation) {
    rows.push_back({"arena", "", fmt::format("{} at {}", spec.allocation->arena, spec.allocation->offset)});
  }
  if (spec.lifetime) {
    rows.push_back({"lifetime", "", fmt::format("{} to {}", spec.lifetime->first, spec.lifetime->last)});
  }
}

}  // namespace

const Dims* NodeFacts::sizes() const {
  if (val != nullptr) return &val->sizes;
  return spec != nullptr ? &spec->sizes : nullptr;
}

std::string NodeFacts::dtype() const {
  if (val != nullptr) return std::string(name_of(val->dtype));
  return spec != nullptr ? std::string(name_of(spec->dtype)) : "";
}

std::string operator_text(const Node& node) {
  if (node.kind == NodeKind::call) return node.target;
  switch (node.role) {
    case InputRole::user_input:
      return "input";
    case InputRole::parameter:
      return "parameter";
    case InputRole::buffer:
      return "buffer";
    case InputRole::constant:
      return "constant";
    default:
      return std::string(name_of(node.kind));
  }
}

std::string sizes_text(const TensorVal& val) {
  if (val.symbolic_sizes.size() != val.sizes.size()) return format_sizes(val.sizes);
  std::vector<std::string> sizes = val.symbolic_sizes;
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (sizes[dim].empty()) sizes[dim] = std::to_string(val.sizes[dim]);
  }
  return fmt::format("[{}]", fmt::join(sizes, ","));
}

std::vector<FieldPair> val_beside_spec(const NodeFacts& facts) {
  const auto [val, spec] = facts;
  const auto order = [](const auto& tensor) { return format_order(tensor.dim_order); };
  const auto dtype = [](const auto& tensor) { return name_of(tensor.dtype); };
  const auto bytes = [](const auto& tensor) { return format_bytes(byte_count(tensor.dtype, tensor.sizes)); };
  const auto implied_strides = [](const TensorSpec& tensor) {
    if (tensor.dim_order.size() != tensor.sizes.size() || !is_permutation(tensor.dim_order)) return std::string("?");
    return format_order(strides_for(tensor.sizes, tensor.dim_order));
  };
  std::vector<FieldPair> rows{
      {"dim_order", text_if(val, order), text_if(spec, order)},
      {"sizes", text_if(val, sizes_text), text_if(spec, [](const auto& tensor) { return format_sizes(tensor.sizes); })},
      {"strides", text_if(val, [](const auto& tensor) { return format_order(tensor.strides); }),
       text_if(spec, implied_strides)},
      {"dtype", text_if(val, dtype), text_if(spec, dtype)},
  };
  // A spec's sizes are upper bounds where a val's are symbolic.
  const bool is_static = val != nullptr && val->symbolic_sizes.empty();
  for (FieldPair& row : rows) {
    const bool comparable =
        is_static || row.name == std::string_view("dim_order") || row.name == std::string_view("dtype");
    row.differs = val != nullptr && spec != nullptr && comparable && row.val != row.spec;
  }
  rows.push_back({"bytes", text_if(val, bytes), text_if(spec, bytes)});
  if (val != nullptr && val->storage_offset != 0) rows.push_back({"offset", std::to_string(val->storage_offset), ""});
  if (spec != nullptr) add_planning(rows, *spec);
  return rows;
}

std::vector<const FieldChange*> by_importance(const std::vector<FieldChange>& fields) {
  std::vector<const FieldChange*> sorted;
  for (const FieldChange& field : fields) sorted.push_back(&field);
  std::ranges::stable_sort(sorted, {}, [](const FieldChange* change) {
    if (!is_telling(*change)) return 2;
    return change->field.ends_with("dim_order") && !change->field.starts_with("args") ? 0 : 1;
  });
  return sorted;
}

std::string change_text(const FieldChange& change) {
  const std::string remark = change.remark.empty() ? "" : fmt::format(" ({})", change.remark);
  if (!change.before.text) return fmt::format("+ {} {}{}", change.field, change.after.text.value_or(""), remark);
  if (!change.after.text) return fmt::format("− {} {}{}", change.field, *change.before.text, remark);
  return fmt::format("{} {} → {}{}", change.field, *change.before.text, *change.after.text, remark);
}

std::string summarise(const NodeChange& change) {
  if (change.fields.empty()) return std::string(name_of(change.kind));
  const std::string first = change_text(*by_importance(change.fields).front());
  return change.fields.size() == 1 ? first : fmt::format("{}, and {} more", first, change.fields.size() - 1);
}

std::string node_as_text(const Node& node, const Graph& graph) {
  std::vector<std::string> arguments;
  for (const auto& [name, value] : node.args) {
    arguments.push_back((name.empty() ? "" : name + "=") + format_argument(value, graph));
  }
  std::string text = fmt::format("{} = {}({})\n", node.name, operator_text(node), fmt::join(arguments, ", "));
  for (std::size_t item = 0; item < std::max(node.val.items.size(), node.spec.items.size()); ++item) {
    text += fmt::format("  {:<10} {:<22} spec\n", "", "val");
    for (const FieldPair& row : val_beside_spec(NodeFacts(node, item))) {
      text += fmt::format("  {:<10} {:<22} {}{}\n", row.name, row.val, row.spec, row.differs ? "  <- differs" : "");
    }
  }
  if (node.source.known()) text += fmt::format("  at {}   {}\n", node.source.location(), node.source.code);
  return text;
}

}  // namespace dimscope
