#include "passes/snapshots/graph_traits.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "model/base/error.hpp"
#include "model/graph/schema.hpp"
#include "runtime/graphs/node_call.hpp"

namespace dimscope {
namespace {

bool has_effect(const Node& node) {
  if (node.kind != NodeKind::call) return node.kind == NodeKind::output;
  if (const Schema* schema = find_schema(node.target)) return mutated_parameter(*schema) || list_written_by(node);
  return node.target.contains("::") && short_operator_name(node.target).ends_with('_');
}

bool is_active_dropout(const Node& node) {
  if (!node.target.starts_with("aten::") || !short_operator_name(node.target).contains("dropout")) return false;
  const Argument* train = node.arg("train");
  const Argument* share = node.arg("p");
  const bool drops_none = share != nullptr && (*share == Argument{0.0} || *share == Argument{std::int64_t{0}});
  return train != nullptr && *train != Argument{false} && !drops_none;
}

bool draws_numbers(const NodePtr& node) {
  if (!node->target.starts_with("aten::") && !node->target.starts_with("prims::")) return false;
  const std::string_view name = short_operator_name(node->target);
  if (name.contains("dropout")) return is_active_dropout(*node);
  constexpr std::array<std::string_view, 6> stems = {"rand",   "bernoulli", "multinomial",
                                                     "normal", "uniform",   "exponential"};
  return std::ranges::any_of(stems, [&](std::string_view stem) { return name.starts_with(stem); });
}

bool depends_on_sizes(const Val& val) {
  const auto is_symbolic = [](const std::optional<TensorVal>& item) { return item && !item->symbolic_sizes.empty(); };
  return val.items.empty() || std::ranges::any_of(val.items, is_symbolic);
}

/// "llama.update_cache.default" gives "llama::update_cache".
std::string schema_name(std::string text) {
  constexpr std::string_view no_overload = ".default";
  if (text.ends_with(no_overload)) text.resize(text.size() - no_overload.size());
  return text.contains('.') && !text.contains("::") ? text.replace(text.find('.'), 1, "::") : text;
}

}  // namespace

std::unordered_map<NodeId, std::size_t> last_reads(const Graph& graph) {
  std::unordered_map<NodeId, std::size_t> reads;
  for (std::size_t position = graph.size(); position-- > 0;) {
    const Node& node = *graph.nodes()[position];
    if (has_effect(node)) reads.try_emplace(node.id, position);
    if (!reads.contains(node.id)) continue;
    for (const NodeId input : node.inputs()) reads.try_emplace(input, position);
  }
  return reads;
}

bool takes_argument(const Node& node) {
  const bool is_fed = node.role == InputRole::none || node.role == InputRole::user_input;
  return node.kind == NodeKind::placeholder && is_fed && node.constant.empty();
}

bool has_folded_qparams(const Node& node) {
  const bool has_typed = !node.input_qparams.empty() || !node.output_qparams.empty();
  return has_typed || node.extras.contains("input_qparams") || node.extras.contains("output_qparams");
}

std::optional<NodeId> list_written_by(const Node& node) {
  const Schema* schema = node.dialect == Dialect::backend ? find_schema(node.target) : nullptr;
  const Argument* out = schema != nullptr && schema->returns.empty() ? node.arg("out") : nullptr;
  return out == nullptr || out->get<NodeId>() == nullptr ? std::nullopt : std::optional(*out->get<NodeId>());
}

std::vector<const Node*> active_dropouts(const Graph& graph) {
  std::vector<const Node*> found;
  for (const NodePtr& node : graph.nodes()) {
    if (is_active_dropout(*node)) found.push_back(node.get());
  }
  for (const auto& [name, inner] : graph.subgraphs()) found.append_range(active_dropouts(*inner));
  return found;
}

std::size_t count_appended_weights(const Graph& graph) {
  const Node* output = graph.output();
  const std::vector<NodeId> results = output == nullptr ? std::vector<NodeId>() : output->inputs();
  const auto is_weight = [&](NodeId id) {
    return graph.find(id) != nullptr && graph.find(id)->extras.contains("weight_has_gradient");
  };
  return std::ranges::find_if_not(results.rbegin(), results.rend(), is_weight) - results.rbegin();
}

std::string operator_of(const Node& node) {
  const bool is_wrapper = node.target.starts_with("higher_order::auto_functionalized") && !node.args.empty();
  const auto* wrapped = is_wrapper ? node.args.front().value.get<Opaque>() : nullptr;
  return std::string(without_overload(wrapped == nullptr ? node.target : schema_name(wrapped->text)));
}

GraphPtr with_input_sizes(const Graph& graph, const std::vector<std::optional<Dims>>& sizes, Release release) {
  std::vector<NodePtr> nodes = graph.nodes();
  auto next = sizes.begin();
  for (NodePtr& node : nodes) {
    Node changed = *node;
    const TensorVal* val = node->val.tensor();
    if (takes_argument(*node) && next != sizes.end()) {
      const std::optional<Dims>& given = *next++;
      if (val == nullptr || !given || given->size() != val->sizes.size()) continue;
      changed.val = Val::of(make_val(val->dtype, *given, strides_for(*given, val->dim_order), release));
    } else if (node->kind == NodeKind::call && depends_on_sizes(node->val)) {
      changed.val = {};
    }
    node = std::make_shared<const Node>(std::move(changed));
  }
  return std::make_shared<const Graph>(std::move(nodes), graph.subgraphs());
}

bool same_static_sizes(DimsView sizes, const TensorVal& val) {
  if (sizes.size() != val.sizes.size()) return false;
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    const bool is_symbolic = dim < val.symbolic_sizes.size() && !val.symbolic_sizes[dim].empty();
    if (!is_symbolic && sizes[dim] != val.sizes[dim]) return false;
  }
  return true;
}

std::vector<const Node*> random_draws(const Graph& graph) {
  std::vector<const Node*> draws;
  if (std::ranges::any_of(graph.nodes(), draws_numbers)) {
    const auto reads = last_reads(graph);
    for (const NodePtr& node : graph.nodes()) {
      if (draws_numbers(node) && reads.contains(node->id)) draws.push_back(node.get());
    }
  }
  for (const auto& [name, inner] : graph.subgraphs()) draws.append_range(random_draws(*inner));
  return draws;
}

std::size_t count_user_outputs(const Graph& graph) {
  const Node* output = graph.output();
  if (output == nullptr || output->args.empty()) return 0;
  const auto* items = output->args.front().value.get<Argument::List>();
  const std::size_t mutations = std::ranges::count_if(output->mutates, [](const auto& name) { return !name.empty(); });
  return std::max(items == nullptr ? 1 : items->size(), mutations) - mutations;
}

const Node* first_input(const Node& node, const Graph& graph) {
  const auto* id = node.args.empty() ? nullptr : node.args.front().value.get<NodeId>();
  return id == nullptr ? nullptr : graph.find(*id);
}

bool quantizes(const Node& node) { return node.kind == NodeKind::call && node.target.contains("::quantize_"); }

bool dequantizes(const Node& node) { return node.kind == NodeKind::call && node.target.contains("::dequantize_"); }

bool is_observer(const Node& node) { return node.target.starts_with("module.") && node.target.contains("Observer"); }

GraphPtr with_vals_from_data(const Graph& graph, const Trace& trace) {
  std::vector<NodePtr> nodes = graph.nodes();
  for (NodePtr& node : nodes) {
    const auto data = trace.constants.find(node->constant);
    if (!is_observer(*node) && (node->val.present || data == trace.constants.end())) continue;
    Node changed = *node;
    if (is_observer(*node)) {
      changed.target = "aten::alias";
      if (!changed.args.empty()) changed.args.front().name = "self";
    } else {
      const Array& array = data->second;
      changed.val =
          Val::of(make_val(array.dtype, array.sizes, strides_for(array.sizes, array.dim_order), trace.release));
    }
    node = std::make_shared<const Node>(std::move(changed));
  }
  return std::make_shared<const Graph>(std::move(nodes), graph.subgraphs());
}

Functionalized unwrap_functionalized(const Node& wrapper) {
  const auto* op = wrapper.args.empty() ? nullptr : wrapper.args.front().value.get<Opaque>();
  const Schema* schema = op == nullptr ? nullptr : find_schema(schema_name(op->text));
  if (schema == nullptr) fail("we do not know the operator that it wraps");
  const Argument* bases = wrapper.arg("_all_bases");
  Functionalized unwrapped{.call = {.name = wrapper.name, .target = schema->name}};
  for (const Parameter& parameter : schema->parameters) {
    const Argument* argument = wrapper.arg(parameter.name);
    if (parameter.is_written && bases != nullptr) {
      // The second version lists the bases, and describes an operand that is a view of one by further arguments.
      const auto has = [&](std::string_view part) { return wrapper.arg(fmt::format("_{}_{}", parameter.name, part)); };
      const auto* index = has("base_index") == nullptr ? nullptr : has("base_index")->get<std::int64_t>();
      const auto* list = bases->get<Argument::List>();
      if (index == nullptr || list == nullptr || has("size") || has("slice_dim")) fail("it overwrites a view");
      argument = &list->at(*index);
    }
    if (argument == nullptr) continue;
    unwrapped.call.args.push_back({parameter.name, *argument});
    if (parameter.is_written && argument->get<NodeId>() != nullptr) {
      unwrapped.written.push_back(*argument->get<NodeId>());
    }
  }
  return unwrapped;
}

}  // namespace dimscope
