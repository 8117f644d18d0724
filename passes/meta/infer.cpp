#include "passes/meta/infer.hpp"

#include <algorithm>
#include <charconv>
#include <exception>
#include <utility>

#include "model/graph/schema.hpp"
#include "passes/meta/stride_rules.hpp"
#include "passes/meta/views.hpp"
#include "runtime/evaluate.hpp"
#include "runtime/graphs/node_call.hpp"

namespace dimscope {
namespace {

/// How many nodes of arithmetic on sizes one inference follows. A broken graph may have a cycle of them.
constexpr int most_size_nodes = 256;

std::string format_number(Scalar number) {
  if (number.is_bool()) return number.to<bool>() ? "True" : "False";
  return number.is_int() ? fmt::format("{}", number.to<std::int64_t>()) : fmt::format("{:#}", number.to<double>());
}

class Inferrer {
 public:
  Inferrer(const NodeLookup& find, Release release) : find_(find), release_(release) {}

  Inference infer(const Node& node) {
    if (node.kind != NodeKind::call) cannot_tell("only a call has a val to infer");
    if (node.target == targets::getitem) return inferred(item_of_tuple(node));
    if (const auto number = compute_number(node, resolver())) {
      return inferred({.present = true, .scalar = format_number(*number)});
    }
    const Call call = bind_node(node, resolver());
    if (auto views = infer_as_view(node, call)) return std::move(*views);
    return infer_by_kernel(node, call);
  }

  bool met_symbols = false;

 private:
  const Node& input(NodeId id) const {
    const Node* node = find_(id);
    if (node == nullptr) cannot_tell("an input is not in the graph");
    if (!node->val.present) cannot_tell(fmt::format("{} has no val", node->name));
    return *node;
  }

  const Node* first_input(const Node& node) const {
    const NodeId* id = node.args.empty() ? nullptr : node.args.front().value.get<NodeId>();
    return id == nullptr ? nullptr : &input(*id);
  }

  ArgResolver resolver() {
    return [this](NodeId id) { return resolve(input(id)); };
  }

  Arg resolve(const Node& node) {
    met_symbols = met_symbols || node.val.tensor() == nullptr || !node.val.tensor()->symbolic_sizes.empty();
    if (const TensorVal* val = node.val.tensor()) {
      if (has_unbacked_size(*val)) cannot_tell(fmt::format("the sizes of {} depend on data", node.name));
      storage_extent(*val);
      return Tensor{.dtype = val->dtype, .sizes = val->sizes, .strides = val->strides, .dim_order = val->dim_order};
    }
    if (node.val.scalar == "None") return {};
    if (const auto number = parse_number(node.val.scalar)) return *number;
    if (++size_nodes_ <= most_size_nodes) {
      if (const auto number = compute_number(node, resolver())) return *number;
    }
    cannot_tell(fmt::format("we do not know the value of {}", node.name));
  }

  Val item_of_tuple(const Node& node) const {
    const Node* tuple = first_input(node);
    const auto* index = node.args.size() == 2 ? node.args[1].value.get<std::int64_t>() : nullptr;
    if (tuple == nullptr || index == nullptr || !tuple->val.is_tuple) cannot_tell("the input's val is no tuple");
    const std::int64_t count = std::ssize(tuple->val.items);
    require(*index >= -count && *index < count, "{} has no result {}", tuple->name, *index);
    const TensorVal* item = tuple->val.at(*index < 0 ? *index + count : *index);
    if (item == nullptr) cannot_tell("the item is no tensor");
    return Val::of(*item);
  }

  std::optional<Inference> infer_as_view(const Node& node, const Call& call) const {
    const Node* self = first_input(node);
    if (self == nullptr || self->val.tensor() == nullptr) return std::nullopt;
    std::optional<Views> views = infer_views(call, *self->val.tensor());
    if (!views) return std::nullopt;
    require(!views->needs_copy || short_operator_name(node.target) != "view", "the strides of {} allow no such view",
            self->name);
    if (views->needs_copy && node.target == "aten::_unsafe_view") cannot_tell("torch does not check such a view");
    if (copies_its_view(*call.schema)) {
      for (TensorVal& val : views->vals) val = {val.dtype, val.sizes, contiguous_strides(val.sizes)};
    }
    return inferred(val_of(views->vals, *call.schema));
  }

  Inference infer_by_kernel(const Node& node, const Call& call) const {
    if (mutated_parameter(*call.schema) == 0 && call.schema->returns.size() == 1) {
      const Node* self = first_input(node);
      if (self != nullptr && kernel_for(node.target) != nullptr) return inferred(self->val);
    }
    const Kernel* kernel = kernel_for(node.target);
    if (kernel == nullptr) cannot_tell(fmt::format("we have no kernel for {}", node.target));
    Shapes shapes = infer_shapes(*kernel, kernel_arguments(call, *kernel));
    // An out variant may also update operands, such as running statistics, which are no results of the node.
    if (!returns_list(*call.schema) && shapes.size() > call.schema->returns.size()) {
      shapes.erase(shapes.begin(), shapes.end() - std::ssize(call.schema->returns));
    }
    std::vector<TensorVal> vals;
    bool strides_known = true;
    for (const Shape& shape : shapes) {
      validate_sizes(shape.sizes);
      const std::optional<Dims> strides = result_strides(call, vals.size(), shape.sizes);
      strides_known = strides_known && strides.has_value();
      const DType dtype = requested_dtype(call, *kernel).value_or(shape.dtype);
      vals.push_back({dtype, shape.sizes, strides.value_or(contiguous_strides(shape.sizes))});
    }
    if (vals.empty()) cannot_tell("the operator has no result");
    return {.status = Inference::Status::inferred, .val = val_of(vals, *call.schema), .strides_known = strides_known};
  }

  Val val_of(const std::vector<TensorVal>& vals, const Schema& schema) const {
    Val val{.present = true, .is_tuple = vals.size() != 1 || returns_list(schema)};
    for (const TensorVal& item : vals) {
      val.items.emplace_back(make_val(item.dtype, item.sizes, item.strides, release_));
      val.items.back()->storage_offset = item.storage_offset;
    }
    return val;
  }

  static Inference inferred(Val val) { return {.status = Inference::Status::inferred, .val = std::move(val)}; }

  const NodeLookup& find_;
  Release release_;
  int size_nodes_ = 0;
};

}  // namespace

std::optional<Scalar> parse_number(std::string_view text) {
  if (text == "True" || text == "False") return Scalar(text == "True");
  const auto parses = [&](auto& number) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size();
  };
  if (std::int64_t integer = 0; parses(integer)) return Scalar(integer);
  if (double real = 0; parses(real)) return Scalar(real);
  return std::nullopt;
}

bool has_unbacked_size(const TensorVal& val) {
  // Torch names such symbols u0, u1..., and those that have an example s0, s1...
  return std::ranges::any_of(val.symbolic_sizes, [](std::string_view expression) {
    const auto is_symbol = [](char letter, char digit) { return letter == 'u' && digit >= '0' && digit <= '9'; };
    return std::ranges::adjacent_find(expression, is_symbol) != expression.end();
  });
}

Inference infer_val(const Node& node, const NodeLookup& find, Release release) {
  Inferrer inferrer(find, release);
  try {
    return inferrer.infer(node);
  } catch (const Refusal& refusal) {
    // The example sizes of two symbolic tensors need not fit each other, once either has been taken at its bound.
    const bool is_rejected = refusal.kind == Refusal::Kind::error && !inferrer.met_symbols;
    return {.status = is_rejected ? Inference::Status::invalid : Inference::Status::unknown, .reason = refusal.what()};
  } catch (const std::exception& error) {
    return {.reason = error.what()};
  }
}

Inference infer_val(const Node& node, const Graph& graph, Release release) {
  return infer_val(node, [&](NodeId id) { return graph.find(id); }, release);
}

}  // namespace dimscope
