#include "model/diff/field_changes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "model/base/text.hpp"
#include "model/graph/schema.hpp"

namespace dimscope {
namespace {

constexpr std::string_view permuted = "same values, permuted";

FieldValue text_value(std::string_view text) { return {.text = std::string(text)}; }
FieldValue optional_text(std::string_view text) { return text.empty() ? FieldValue{} : text_value(text); }
FieldValue sizes_value(const Dims& sizes) { return {format_sizes(sizes), sizes}; }
FieldValue order_value(const Dims& order) { return {format_order(order), order}; }

FieldValue joined(const std::vector<std::string>& items) {
  const bool blank = std::ranges::all_of(items, &std::string::empty);
  return blank ? FieldValue{} : text_value(fmt::format("{}", fmt::join(items, ",")));
}

FieldValue allocation_value(const std::optional<Allocation>& at) {
  return at ? text_value(fmt::format("arena {} + {}", at->arena, at->offset)) : FieldValue{};
}

FieldValue lifetime_value(const std::optional<Lifetime>& lifetime) {
  return lifetime ? text_value(fmt::format("{} to {}", lifetime->first, lifetime->last)) : FieldValue{};
}

FieldValue dynamism_value(Dynamism dynamism) {
  return text_value(dynamism == Dynamism::fixed ? "static" : dynamism == Dynamism::bounded ? "bounded" : "unbounded");
}

FieldValue dialect_value(Dialect dialect) {
  constexpr std::string_view names[] = {"", "ATen", "Edge", "backend"};
  return optional_text(names[std::to_underlying(dialect)]);
}

template <class Tensor>
FieldValue summary_of(const Tensor* tensor) {
  return tensor ? text_value(fmt::format("{} {}", name_of(tensor->dtype), format_sizes(tensor->sizes))) : FieldValue{};
}

template <class Tensor>
FieldValue summary_of(const Meta<Tensor>& meta) {
  if (!meta.present) return {};
  if (meta.is_tuple) return text_value("a tuple of " + counted(meta.items.size(), "result"));
  return meta.tensor() ? summary_of(meta.tensor()) : text_value(meta.scalar.empty() ? "no tensor" : meta.scalar);
}

/// The same for any order of the same elements, but for a collision.
std::uint64_t unordered_hash(const Array& array) {
  const std::size_t width = element_size(array.dtype);
  std::uint64_t sum = 0;
  for (std::size_t at = 0; at < array.bytes.size(); at += width) {
    sum += std::hash<std::string_view>{}(array.bytes.text().substr(at, width));
  }
  return sum;
}

/// How two weights differ in value, or nothing if they are equal index by index.
std::optional<std::string_view> data_difference(const Array& before, const Array& after) {
  if (before.dtype != after.dtype || before.bytes.size() != after.bytes.size()) return "other values";
  const bool same_sizes = before.sizes == after.sizes;
  if (same_sizes && with_dim_order(before, after.dim_order).bytes.text() == after.bytes.text()) return std::nullopt;
  if (!same_sizes && before.bytes.text() == after.bytes.text()) return "same bytes, reshaped";
  return unordered_hash(before) == unordered_hash(after) ? permuted : "other values";
}

class NodeDiffer {
 public:
  NodeDiffer(const Node& before, const Node& after, const DiffContext& context)
      : before_(before), after_(after), context_(context) {}

  std::vector<FieldChange> changes() && {
    if (after_.kind == NodeKind::output) {
      // Its val and spec only repeat those of its operands.
      if (!context_.across_levels) compare("mutates", joined(before_.mutates), joined(after_.mutates));
    } else if (context_.across_levels) {
      compare_across_levels();
    } else {
      compare_meta("val", before_.val, after_.val);
      compare_meta("spec", before_.spec, after_.spec);
      compare_extras();
    }
    compare_operator();
    compare_arguments();
    compare_data();
    put_notable_first(changes_);
    return std::move(changes_);
  }

 private:
  void compare(std::string field, FieldValue before, FieldValue after, bool incidental = false) {
    if (before == after) return;
    changes_.push_back({std::move(field), std::move(before), std::move(after), {}, incidental});
  }

  /// Most parts are equal, so nothing is put into words until they are known to differ. Returns whether they do.
  template <class Part, class Show>
  bool compare_part(const std::string& prefix, const char* name, const Part& before, const Part& after, Show show,
                    bool incidental = false) {
    if (before == after) return false;
    compare(prefix + name, show(before), show(after), incidental);
    return true;
  }

  template <class Before, class After>
  void compare_layout(const std::string& prefix, const Before& before, const After& after) {
    const bool only_the_rank =
        is_contiguous_order(before.dim_order) && is_contiguous_order(after.dim_order) && before.sizes != after.sizes;
    if (compare_part(prefix, "dim_order", before.dim_order, after.dim_order, order_value, only_the_rank)) {
      const auto fits = [&](const DimOrder& order) {
        return order.size() == before.sizes.size() && is_permutation(order);
      };
      const bool comparable = before.sizes == after.sizes && fits(before.dim_order) && fits(after.dim_order);
      if (comparable && same_bytes(before.sizes, before.dim_order, after.dim_order)) {
        changes_.back().remark = "same bytes";
      }
    }
    compare_part(prefix, "sizes", before.sizes, after.sizes, sizes_value);
    compare_part(prefix, "dtype", before.dtype, after.dtype, [](DType dtype) { return text_value(name_of(dtype)); });
  }

  void compare_tensor(const std::string& prefix, const TensorVal& before, const TensorVal& after) {
    compare_layout(prefix, before, after);
    const bool follows = before.dim_order != after.dim_order || before.sizes != after.sizes;
    compare_part(prefix, "strides", before.strides, after.strides, order_value, follows);
    compare_part(prefix, "storage_offset", before.storage_offset, after.storage_offset,
                 [](std::int64_t offset) { return text_value(std::to_string(offset)); });
    compare_part(prefix, "symbolic_sizes", before.symbolic_sizes, after.symbolic_sizes, joined);
  }

  void compare_tensor(const std::string& prefix, const TensorSpec& before, const TensorSpec& after) {
    compare_layout(prefix, before, after);
    compare_part(prefix, "dynamism", before.dynamism, after.dynamism, dynamism_value);
    compare_part(prefix, "const", before.is_const, after.is_const,
                 [](bool is) { return text_value(is ? "True" : "False"); });
    compare_part(prefix, "allocation", before.allocation, after.allocation, allocation_value, true);
    // Lifetimes are indices, which mean nothing across files.
    if (context_.options.lineage == Lineage::shared) {
      compare_part(prefix, "lifetime", before.lifetime, after.lifetime, lifetime_value, true);
    }
  }

  template <class Tensor>
  void compare_meta(std::string_view name, const Meta<Tensor>& before, const Meta<Tensor>& after) {
    if (before == after) return;
    if (!before.tensor() || !after.tensor()) compare(std::string(name), summary_of(before), summary_of(after));
    for (std::size_t i = 0; i < std::max(before.items.size(), after.items.size()); ++i) {
      const bool indexed = before.is_tuple || after.is_tuple;
      const std::string prefix = indexed ? fmt::format("{}[{}].", name, i) : fmt::format("{}.", name);
      const Tensor* was = before.at(i);
      const Tensor* is = after.at(i);
      if (was && is) {
        compare_tensor(prefix, *was, *is);
      } else {
        compare(prefix + "dim_order", was ? order_value(was->dim_order) : FieldValue{},
                is ? order_value(is->dim_order) : FieldValue{});
      }
    }
  }

  void compare_across_levels() {
    if (before_.val.at(0) && after_.spec.at(0)) compare_layout("", *before_.val.at(0), *after_.spec.at(0));
    if (before_.spec.at(0) && after_.val.at(0)) compare_layout("", *before_.spec.at(0), *after_.val.at(0));
  }

  void compare_extras() {
    if (before_.extras == after_.extras) return;
    std::map<std::string_view, std::pair<FieldValue, FieldValue>> keys;
    for (const auto& [key, text] : before_.extras) keys[key].first = text_value(text);
    for (const auto& [key, text] : after_.extras) keys[key].second = text_value(text);
    for (const auto& [key, values] : keys) {
      // Debug handles number the nodes, so they mean nothing across files.
      const bool is_index = key == "debug_handle";
      if (is_index && context_.options.lineage == Lineage::separate) continue;
      const bool is_renumbered = key == "delegation_tag" && values.first.text && values.second.text;
      compare(fmt::format("extras.{}", key), values.first, values.second, is_index || is_renumbered);
    }
  }

  [[nodiscard]] bool became_out_variant() const {
    const auto writes_to_alloc = [](const Node& node, const Graph& graph) {
      return std::ranges::any_of(node.inputs(), [&](NodeId input) {
        return graph.find(input) != nullptr && graph.find(input)->target == targets::alloc;
      });
    };
    return context_.options.lineage == Lineage::shared && before_.target != after_.target &&
           without_overload(before_.target) == without_overload(after_.target) &&
           writes_to_alloc(after_, context_.after) && !writes_to_alloc(before_, context_.before);
  }

  /// Any other node's target is only its name.
  void compare_operator() {
    if (before_.kind != NodeKind::call && after_.kind != NodeKind::call) return;
    if (before_.target != after_.target) {
      const bool only_lowered =
          context_.across_levels && operator_family(before_.target) == operator_family(after_.target);
      compare("target", text_value(before_.target), text_value(after_.target), only_lowered || became_out_variant());
    } else if (before_.dialect != after_.dialect && !context_.across_levels) {
      compare("dialect", dialect_value(before_.dialect), dialect_value(after_.dialect));
    }
  }

  [[nodiscard]] bool same_argument(const Argument& before, const Argument& after) const {
    if (before.value.index() != after.value.index()) return false;
    if (const auto* id = before.get<NodeId>()) {
      // A broken graph may name a node that it lacks, which nothing can match.
      const bool by_id = !context_.matching || !context_.before.find(*id);
      return (by_id ? std::optional(*id) : context_.matching->after_of(*id)) == *after.get<NodeId>();
    }
    if (const auto* list = before.get<Argument::List>()) {
      return std::ranges::equal(*list, *after.get<Argument::List>(),
                                [this](const Argument& a, const Argument& b) { return same_argument(a, b); });
    }
    return before == after;
  }

  static bool is_default(const Node& node, const std::string& name, const Argument& value) {
    const Schema* schema = find_schema(node.target);
    const auto index = schema ? schema->index_of(name) : std::nullopt;
    return value.is_none() || (index && schema->parameters[*index].default_value == value);
  }

  static FieldValue argument_value(const Argument* argument, const Graph& graph) {
    return argument ? FieldValue{format_argument(*argument, graph), argument->integers()} : FieldValue{};
  }

  void compare_argument(const std::string& name, const Argument* before, const Argument* after) {
    if (before && after ? same_argument(*before, *after) : context_.across_levels) return;
    if (!after && (is_default(before_, name, *before) || is_default(after_, name, *before))) return;
    if (!before && (is_default(after_, name, *after) || is_default(before_, name, *after))) return;
    FieldChange change{"args." + name, argument_value(before, context_.before), argument_value(after, context_.after)};
    if (change.before == change.after) change.remark = "another node of that name";
    change.incidental = context_.across_levels || (after_.target == "jump_false" && name == "destination") ||
                        (!before && became_out_variant());
    changes_.push_back(std::move(change));
  }

  /// Arguments pair by name. Those without one pair by position, which is their name.
  void compare_arguments() {
    const auto name_at = [](const Node& node, std::size_t i) {
      return node.args[i].name.empty() ? std::to_string(i) : node.args[i].name;
    };
    const auto counterpart = [](const Node& node, std::size_t i, const Node& other) -> const Argument* {
      if (i < other.args.size() && other.args[i].name == node.args[i].name) return &other.args[i].value;
      return node.args[i].name.empty() ? nullptr : other.arg(node.args[i].name);
    };
    for (std::size_t i = 0; i < before_.args.size(); ++i) {
      compare_argument(name_at(before_, i), &before_.args[i].value, counterpart(before_, i, after_));
    }
    for (std::size_t i = 0; i < after_.args.size(); ++i) {
      if (!counterpart(after_, i, before_)) compare_argument(name_at(after_, i), nullptr, &after_.args[i].value);
    }
  }

  void compare_data() {
    if (after_.kind == NodeKind::call && after_.target != targets::delegate) return;
    const bool keyed = !before_.constant.empty() && !after_.constant.empty();
    if (keyed && before_.constant == after_.constant) return;
    const MatchOptions& options = context_.options;
    const auto before = options.data_before ? options.data_before(before_) : std::nullopt;
    const auto after = options.data_after ? options.data_after(after_) : std::nullopt;
    if (!before || !after) {
      if (keyed) compare("data", text_value(before_.constant), text_value(after_.constant));
    } else if (const auto difference = data_difference(*before, *after)) {
      changes_.push_back({"data", summary_of(&*before), summary_of(&*after), std::string(*difference)});
    } else {
      for (FieldChange& change : changes_) {
        if (change.field.ends_with("dim_order") && change.remark.empty()) change.remark = permuted;
      }
    }
  }

  const Node& before_;
  const Node& after_;
  const DiffContext& context_;
  std::vector<FieldChange> changes_;
};

}  // namespace

void put_notable_first(std::vector<FieldChange>& changes) {
  const auto is_notable = [](const FieldChange& change) { return !change.incidental; };
  if (!std::ranges::is_partitioned(changes, is_notable)) std::ranges::stable_partition(changes, is_notable);
}

std::vector<FieldChange> field_changes(const Node& before, const Node& after, const DiffContext& context) {
  return NodeDiffer(before, after, context).changes();
}

}  // namespace dimscope
