#include "passes/snapshots/evaluator.hpp"

#include <algorithm>
#include <exception>
#include <functional>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "model/base/error.hpp"
#include "model/finding.hpp"
#include "model/graph/schema.hpp"
#include "passes/compiler/decompose.hpp"
#include "passes/meta/strides.hpp"
#include "passes/meta/views.hpp"
#include "passes/snapshots/control_flow.hpp"
#include "passes/snapshots/exported_sizes.hpp"
#include "passes/snapshots/graph_traits.hpp"
#include "runtime/graphs/graph_operators.hpp"
#include "runtime/graphs/node_call.hpp"
#include "runtime/graphs/recorded_calls.hpp"
#include "runtime/tensor/relabelling.hpp"

namespace dimscope {
namespace {

bool needs_decomposing(const NodePtr& node) {
  if (node->kind != NodeKind::call || !node->target.starts_with("aten::")) return false;
  const std::string& target = node->target;
  const bool is_known = kernel_for(target) != nullptr || is_view_operator(target) || is_graph_operator(target);
  return !is_known && !target.contains("assert");
}

/// A decomposition goes by the sizes in the vals.
GraphPtr lowered_at(const Graph& graph, const Trace& trace, const std::vector<std::optional<Dims>>& sizes) {
  GraphPtr prepared = with_vals_from_data(graph, trace);
  const auto is_as_traced = [](const Node* input, const std::optional<Dims>& given) {
    return input->val.tensor() == nullptr || !given || input->val.tensor()->sizes == *given;
  };
  if (!std::ranges::equal(user_inputs(graph), sizes, is_as_traced)) {
    prepared = with_input_sizes(*prepared, sizes, trace.release);
  }
  return decompose_for_evaluation(*prepared, trace.release);
}

/// Null if we can run the graph as it is.
GraphPtr decomposed(const Graph& graph, const Trace& trace, const ComputedList& arguments) {
  if (std::ranges::none_of(graph.nodes(), needs_decomposing)) return nullptr;
  std::vector<std::optional<Dims>> sizes;
  for (const Computed& argument : arguments) {
    const auto* view = argument.get<StorageView>();
    sizes.push_back(view == nullptr ? std::nullopt : std::optional(view->val().sizes));
  }
  return lowered_at(graph, trace, sizes);
}

/// One run of one graph.
class Frame {
 public:
  Frame(const Graph& graph, const Trace& trace, const EvaluationHooks& hooks, ComputedList arguments)
      : lowered_(decomposed(graph, trace, arguments)),
        graph_(lowered_ ? *lowered_ : graph),
        trace_(trace),
        hooks_(hooks),
        reads_strides_(std::ranges::any_of(graph_.nodes(),
                                           [](const NodePtr& node) { return node->target.contains("as_strided"); })),
        arguments_(std::move(arguments)) {}

  ComputedList run() {
    const auto reads = last_reads(graph_);
    for (std::size_t position = 0; position < graph_.size(); ++position) {
      const Node& node = *graph_.nodes()[position];
      if (node.kind == NodeKind::output) return finish(node);
      if (!reads.contains(node.id)) {
        if (takes_argument(node)) ++next_argument_;
        continue;
      }
      if (hooks_.may_go_on && !hooks_.may_go_on()) fail("cancelled");
      current = &node;
      report(node, results_[node.id] = replaced(node, compute(node)));
      if (const std::optional<NodeId> list = list_written_by(node)) results_[*list] = Computed(results_[node.id]);
      for (const NodeId input : node.inputs()) {
        const Node* spent = reads.at(input) == position ? graph_.find(input) : nullptr;
        if (spent != nullptr && spent->kind == NodeKind::call) results_.erase(input);
      }
    }
    fail("the graph has no output");
  }

  std::map<std::string, Tensor> mutated;
  std::map<std::string, Tensor> written;
  const Node* current = nullptr;  ///< The node that is being computed.

 private:
  [[nodiscard]] Computed replaced(const Node& node, Computed result) const {
    if (!hooks_.replace || node.kind != NodeKind::call || result.get<StorageView>() == nullptr) return result;
    const std::optional<Tensor> other = hooks_.replace(node, *result.tensor());
    return other ? Computed{StorageView(*other)} : result;
  }

  void report(const Node& node, const Computed& result) const {
    const auto* tuple = result.get<ComputedList>();
    const auto* view =
        tuple == nullptr || tuple->empty() ? result.get<StorageView>() : tuple->front().get<StorageView>();
    if (view != nullptr && hooks_.on_result) hooks_.on_result(node, view->tensor());
  }

  ComputedList finish(const Node& output) {
    const Computed all = output.args.empty() ? Computed{ComputedList{}} : result_of(output.args.front().value);
    ComputedList results = all.get<ComputedList>() == nullptr ? ComputedList{all} : *all.get<ComputedList>();
    for (std::size_t i = 0; i < std::min(results.size(), output.mutates.size()); ++i) {
      const std::optional<Tensor> tensor = results[i].tensor();
      if (tensor && !output.mutates[i].empty()) mutated[output.mutates[i]] = *tensor;
    }
    for (const auto& [id, result] : results_) {
      const Node& node = *graph_.find(id);
      const auto* view = result.get<StorageView>();
      if (node.kind == NodeKind::call || view == nullptr) continue;
      if (view->was_written()) mutated.try_emplace(node.target, view->tensor());
      if (mutated.contains(node.target)) written[node.target] = view->tensor();
    }
    return results;
  }

  [[nodiscard]] const Computed& result_of(NodeId id) const {
    const auto found = results_.find(id);
    if (found == results_.end()) fail("it reads a node that is not defined before it");
    return found->second;
  }

  [[nodiscard]] Computed result_of(const Argument& argument) const {
    if (const auto* id = argument.get<NodeId>()) return result_of(*id);
    if (const auto* integer = argument.get<std::int64_t>()) return {Scalar(*integer)};
    if (const auto* real = argument.get<double>()) return {Scalar(*real)};
    if (const auto* flag = argument.get<bool>()) return {Scalar(*flag)};
    if (const auto* items = argument.get<Argument::List>()) {
      ComputedList results;
      for (const Argument& item : *items) results.push_back(result_of(item));
      return {std::move(results)};
    }
    return {};
  }

  [[nodiscard]] ComputedList arguments_of(const Node& node) const {
    ComputedList arguments;
    for (const NamedArgument& argument : node.args) arguments.push_back(result_of(argument.value));
    return arguments;
  }

  [[nodiscard]] ArgResolver resolver() const {
    return [this](NodeId id) -> Arg {
      const Computed& result = result_of(id);
      if (const auto* view = result.get<StorageView>()) return view->tensor();
      if (const auto* number = result.get<Scalar>()) return *number;
      if (result.get<ComputedList>() == nullptr) return {};
      Tensors tensors;
      for (const Computed& item : result.as<ComputedList>()) tensors.push_back(item.as<StorageView>().tensor());
      return tensors;
    };
  }

  Computed compute(const Node& node) {
    if (node.kind != NodeKind::call) return load(node);
    if (const Tensor* known = hooks_.recall ? hooks_.recall(node) : nullptr) return {StorageView(*known)};
    if (has_folded_qparams(node)) fail("we do not know what it means with the quantization in its meta");
    if (node.target == targets::alloc) return allocate(node);
    if (node.target.starts_with("higher_order::auto_functionalized")) return call_on_copies(node);
    if (is_graph_operator(node.target)) return compute_without_kernel(node);
    if (const auto number = compute_number(node, resolver())) return {*number};
    if (const RecordedOperator* recorded = find_recorded(trace_.operators.get(), node.target);
        recorded != nullptr && kernel_for(node.target) == nullptr) {
      return compute_recorded(node, recorded->schema);
    }
    if (find_schema(node.target) == nullptr || node.target.starts_with("higher_order::")) {
      return compute_special(node, arguments_of(node));
    }
    const Call call = bind_node(node, resolver());
    if (std::optional<Computed> views = compute_views(node, call)) return *std::move(views);
    return compute_by_kernel(node, call);
  }

  Computed load(const Node& node) {
    if (const GraphPtr inner = graph_.subgraph_of(node)) return {inner.get()};
    if (!takes_argument(node)) {
      const auto data = trace_.constants.find(node.constant);
      if (data == trace_.constants.end()) fail("the trace lacks its contents");
      return {StorageView(to_tensor(data->second))};
    }
    if (next_argument_ >= arguments_.size()) fail("there is no input for it");
    const Computed& argument = arguments_[next_argument_++];
    const auto* given = argument.get<StorageView>();
    // A number comes as an array of rank 0.
    const bool is_number = node.val.present && node.val.at(0) == nullptr && given != nullptr;
    return is_number ? Computed{first_element(*argument.tensor())} : argument;
  }

  /// Gives the wrapped operator's result, and then the new value of each tensor that it overwrites.
  Computed call_on_copies(const Node& wrapper) {
    const auto [call, overwritten] = unwrap_functionalized(wrapper);
    ComputedList originals;
    for (const NodeId id : overwritten) {
      originals.push_back(result_of(id));
      results_[id] = {originals.back().as<StorageView>().detached()};
    }
    ComputedList results = {compute_by_kernel(call, bind_node(call, resolver()))};
    for (std::size_t i = 0; i < overwritten.size(); ++i) {
      results.push_back(std::exchange(results_[overwritten[i]], originals[i]));
    }
    return {std::move(results)};
  }

  /// Only its dtype matters: kernels return their results.
  static Computed allocate(const Node& node) {
    const TensorVal* val = node.val.at(0);
    if (val == nullptr) return {};
    const Computed stand_in{StorageView(empty_tensor(val->dtype, {0}))};
    return node.val.is_tuple ? Computed{ComputedList(node.val.items.size(), stand_in)} : stand_in;
  }

  /// Whatever is not an operator with a schema.
  Computed compute_special(const Node& node, const ComputedList& arguments) const {
    const std::string& target = node.target;
    if (target == targets::getitem) {
      return arguments.at(0).as<ComputedList>().at(arguments.at(1).as<Scalar>().to<std::int64_t>());
    }
    if (target == targets::view) return reshaped(arguments.at(0).as<StorageView>(), arguments.at(1).as<ComputedList>());
    if (target == targets::delegate) return call_delegate(node, arguments);
    if (is_observer(node)) return arguments.at(0);
    return {run_control_flow(target, arguments, std::bind_front(&Frame::call, this))};
  }

  [[nodiscard]] Computed compute_without_kernel(const Node& node) const {
    ComputedList results;
    for (const Tensor& tensor : compute_graph_operator(node, resolver())) {
      results.push_back(fresh(node, results.size(), tensor));
    }
    return results.size() == 1 ? results.front() : Computed{std::move(results)};
  }

  [[nodiscard]] Computed compute_recorded(const Node& node, const Schema& schema) const {
    ComputedList results;
    for (const Tensor& tensor : call_recorded(*trace_.operators, bind_node(node, schema, resolver()))) {
      results.push_back(fresh(node, results.size(), tensor));
    }
    return packed(std::move(results), schema);
  }

  /// What the view is meant to be. That it relabels bytes is for the faithful run to show.
  static Computed reshaped(const StorageView& base, const ComputedList& sizes) {
    Dims wanted;
    for (const Computed& size : sizes) wanted.push_back(size.as<Scalar>().to<std::int64_t>());
    const Tensor tensor = base.tensor();
    return {StorageView(tensor.reshaped(resolve_view_sizes(wanted, tensor.numel())))};
  }

  [[nodiscard]] ComputedList call(const Graph& callee, ComputedList arguments) const {
    return Frame(callee, trace_, hooks_, std::move(arguments)).run();
  }

  [[nodiscard]] Computed call_delegate(const Node& node, const ComputedList& arguments) const {
    const Graph& callee = *arguments.at(0).as<const Graph*>();
    const ComputedList inputs(arguments.begin() + 1, arguments.end());
    if (hooks_.on_delegate) {
      OptionalArrays arrays;
      for (const Computed& input : inputs) arrays.push_back(input.tensor().transform(to_array));
      hooks_.on_delegate(node, std::move(arrays));
    }
    ComputedList results = call(callee, inputs);
    // A delegate keeps the buffers that it mutates to itself.
    const std::ptrdiff_t kept = std::ssize(results) - std::ssize(node.val.items);
    if (node.val.is_tuple && kept > 0) results.erase(results.begin(), results.begin() + kept);
    return {std::move(results)};
  }

  [[nodiscard]] std::optional<Computed> compute_views(const Node& node, const Call& call) const {
    if (!is_view_operator(node.target)) return std::nullopt;
    const StorageView self = result_of(node.args.at(0).value).as<StorageView>();
    const Views views = infer_views(call, self.val()).value();
    ComputedList results;
    for (const TensorVal& val : views.vals) {
      if (views.needs_copy) {
        results.push_back(fresh(node, 0, contiguous(self.tensor(), val.dtype).reshaped(val.sizes)));
      } else if (!copies_its_view(*call.schema)) {
        results.push_back({self.viewed_as(val)});
      } else if (reads_strides_) {
        results.push_back({StorageView(contiguous(self.viewed_as(val).tensor()))});
      } else {
        results.push_back({self.viewed_as(val).detached()});
      }
    }
    return packed(std::move(results), *call.schema);
  }

  [[nodiscard]] Computed compute_by_kernel(const Node& node, const Call& call) const {
    const Kernel* kernel = kernel_for(node.target);
    if (kernel == nullptr) fail("we have no kernel for {}", node.target);
    const Tensors tensors = dimscope::compute_by_kernel(call, *kernel);

    // The kernel returns its in-place operands first. For "relu_" it has none, and its one result is the operand.
    const Schema& schema = *find_schema(kernel->name);
    std::size_t used = 0;
    for (const Parameter& parameter : (mutated_parameter(schema) ? schema : *call.schema).parameters) {
      if (!parameter.is_written || parameter.is_out) continue;
      const Tensor& values = tensors.at(used++);
      const auto own = call.schema->index_of(parameter.name);
      const Argument* operand = own && call.schema->parameters[*own].is_written ? node.arg(parameter.name) : nullptr;
      if (operand != nullptr && !operand->is_none()) result_of(*operand).as<StorageView>().write(values);
    }
    if (used == tensors.size() && mutated_parameter(*call.schema)) return result_of(node.args.at(0).value);
    ComputedList results;
    for (const Tensor& tensor : tensors | std::views::drop(used == tensors.size() ? 0 : used)) {
      results.push_back(fresh(node, results.size(), tensor));
    }
    return packed(std::move(results), *call.schema);
  }

  /// Layout changes no logical value, unless as_strided reads the storage. Only then do we follow the node's val.
  [[nodiscard]] Computed fresh(const Node& node, std::size_t index, const Tensor& tensor) const {
    const TensorVal* val = node.val.at(index);
    const bool follows_val = reads_strides_ && val != nullptr && val->sizes == tensor.sizes;
    return {StorageView(follows_val ? laid_out(tensor, order_by_stride(*val)) : tensor)};
  }

  static Computed packed(ComputedList results, const Schema& schema) {
    return results.size() == 1 && !returns_list(schema) ? results.front() : Computed{std::move(results)};
  }

  GraphPtr lowered_;
  const Graph& graph_;
  const Trace& trace_;
  const EvaluationHooks& hooks_;
  bool reads_strides_;
  ComputedList arguments_;
  std::size_t next_argument_ = 0;
  std::unordered_map<NodeId, Computed> results_;
};

std::string unchecked_name(const Node* stopped_at) {
  if (stopped_at == nullptr) return std::string(unchecked::passes);
  if (stopped_at->kind != NodeKind::call) {
    return std::string(takes_argument(*stopped_at) ? unchecked::inputs : unchecked::weights);
  }
  return stopped_at->target.contains("::") ? operator_of(*stopped_at) : std::string(unchecked::passes);
}

}  // namespace

GraphPtr lowered_for(const Graph& graph, const Trace& trace, const OptionalArrays& inputs) {
  std::vector<std::optional<Dims>> sizes;
  for (const std::optional<Array>& input : inputs) sizes.push_back(input ? std::optional(input->sizes) : std::nullopt);
  return lowered_at(graph, trace, sizes);
}

void drop_appended_weights(Evaluation& evaluation, const Graph& graph) {
  evaluation.outputs.resize(evaluation.outputs.size() -
                            std::min(evaluation.outputs.size(), count_appended_weights(graph)));
}

Evaluation evaluate_snapshot(const Graph& graph, const Trace& trace, const OptionalArrays& inputs,
                             const EvaluationHooks& hooks) {
  std::optional<Frame> frame;
  try {
    ComputedList arguments;
    for (const std::optional<Array>& input : inputs) {
      arguments.push_back(input ? Computed{StorageView(to_tensor(*input))} : Computed{});
    }
    frame.emplace(graph, trace, hooks, std::move(arguments));
    Evaluation evaluation;
    for (const Computed& result : frame->run()) evaluation.outputs.push_back(result.tensor());
    drop_appended_weights(evaluation, graph);
    evaluation.mutated = std::move(frame->mutated);
    evaluation.written = std::move(frame->written);
    return evaluation;
  } catch (const std::exception& error) {
    const auto* refusal = dynamic_cast<const Refusal*>(&error);
    const Node* node = frame ? frame->current : nullptr;
    const auto* call = dynamic_cast<const UnrecordedCall*>(&error);
    return {.obstacle = (node != nullptr ? node->name + ": " : "") + error.what(),
            .unchecked = unchecked_name(node),
            .is_rejected = refusal != nullptr && refusal->kind != Refusal::Kind::unknown,
            .stray = call == nullptr ? std::nullopt
                                     : std::optional(Evaluation::Stray{call->name, call->given, call->recorded})};
  }
}

}  // namespace dimscope
