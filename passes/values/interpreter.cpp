#include "passes/values/interpreter.hpp"

#include <algorithm>
#include <exception>
#include <ranges>
#include <unordered_map>
#include <utility>
#include <variant>

#include "model/error.hpp"
#include "model/schema.hpp"
#include "passes/meta/binding.hpp"
#include "passes/meta/strides.hpp"
#include "passes/meta/views.hpp"
#include "passes/replay/decompose.hpp"
#include "passes/values/graph_traits.hpp"
#include "passes/values/storage_view.hpp"
#include "runtime/evaluate.hpp"
#include "runtime/view.hpp"

namespace dimscope {
namespace {

/// What a node gives. A get_attr node may give a graph.
struct Result {
  using Tuple = std::vector<Result>;
  std::variant<std::monostate, Scalar, StorageView, Tuple, const Graph*> value;

  template <class T>
  [[nodiscard]] const T* get() const {
    return std::get_if<T>(&value);
  }
  template <class T>
  [[nodiscard]] const T& as() const {
    if (get<T>() == nullptr) fail("an argument is not of the kind that the operator takes");
    return *get<T>();
  }
  [[nodiscard]] std::optional<Tensor> tensor() const {
    if (const auto* number = get<Scalar>()) return scalar_tensor(number->dtype(), *number);
    return get<StorageView>() == nullptr ? std::nullopt : std::optional(get<StorageView>()->tensor());
  }
};
using Results = Result::Tuple;

bool needs_decomposing(const NodePtr& node) {
  if (node->kind != NodeKind::call || !node->target.starts_with("aten::")) return false;
  return kernel_for(node->target) == nullptr && !is_view_operator(node->target) && !node->target.contains("assert");
}

Tensor stacked(const std::vector<Results>& rows, std::size_t column) {
  const Tensor first = rows.front().at(column).as<StorageView>().tensor();
  const Tensor all = empty_tensor(first.dtype, [&] {
    Dims sizes = first.sizes;
    sizes.insert(sizes.begin(), std::ssize(rows));
    return sizes;
  }());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Tensor part = rows[row].at(column).as<StorageView>().tensor();
    if (part.sizes != first.sizes) fail("the rows of a map differ in size");
    copy_elements(part, all.selected(0, static_cast<std::int64_t>(row)));
  }
  return all;
}

/// One run of one graph.
class Frame {
 public:
  Frame(const Graph& graph, const Trace& trace, const EvaluationHooks& hooks)
      : lowered_(std::ranges::any_of(graph.nodes(), needs_decomposing)
                     ? decompose_for_evaluation(*with_vals_from_data(graph, trace), trace.release)
                     : nullptr),
        graph_(lowered_ ? *lowered_ : graph),
        trace_(trace),
        hooks_(hooks),
        reads_strides_(std::ranges::any_of(graph_.nodes(),
                                           [](const NodePtr& node) { return node->target.contains("as_strided"); })) {}

  Results run(Results arguments) {
    arguments_ = std::move(arguments);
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
      report(node, results_[node.id] = compute(node));
      for (const NodeId input : node.inputs()) {
        if (reads.at(input) == position && graph_.find(input)->kind == NodeKind::call) results_.erase(input);
      }
    }
    fail("the graph has no output");
  }

  std::map<std::string, Tensor> mutated;
  const Node* current = nullptr;  ///< The node that is being computed.

 private:
  void report(const Node& node, const Result& result) const {
    const auto* tuple = result.get<Results>();
    const auto* view =
        tuple == nullptr || tuple->empty() ? result.get<StorageView>() : tuple->front().get<StorageView>();
    if (view != nullptr && hooks_.on_result) hooks_.on_result(node, view->tensor());
  }

  Results finish(const Node& output) {
    const Result all = output.args.empty() ? Result{Results{}} : result_of(output.args.front().value);
    Results results = all.get<Results>() == nullptr ? Results{all} : *all.get<Results>();
    for (const auto& [id, result] : results_) {
      const Node& node = *graph_.find(id);
      const auto* view = result.get<StorageView>();
      if (node.kind != NodeKind::call && view != nullptr && view->was_written()) mutated[node.target] = view->tensor();
    }
    for (std::size_t i = 0; i < std::min(results.size(), output.mutates.size()); ++i) {
      const std::optional<Tensor> tensor = results[i].tensor();
      if (tensor && !output.mutates[i].empty()) mutated[output.mutates[i]] = *tensor;
    }
    return results;
  }

  [[nodiscard]] const Result& result_of(NodeId id) const {
    const auto found = results_.find(id);
    if (found == results_.end()) fail("it reads a node that is not defined before it");
    return found->second;
  }

  [[nodiscard]] Result result_of(const Argument& argument) const {
    if (const auto* id = argument.get<NodeId>()) return result_of(*id);
    if (const auto* integer = argument.get<std::int64_t>()) return {Scalar(*integer)};
    if (const auto* real = argument.get<double>()) return {Scalar(*real)};
    if (const auto* flag = argument.get<bool>()) return {Scalar(*flag)};
    if (const auto* items = argument.get<Argument::List>()) {
      Results results;
      for (const Argument& item : *items) results.push_back(result_of(item));
      return {std::move(results)};
    }
    return {};
  }

  [[nodiscard]] Results arguments_of(const Node& node) const {
    Results arguments;
    for (const NamedArgument& argument : node.args) arguments.push_back(result_of(argument.value));
    return arguments;
  }

  [[nodiscard]] ArgResolver resolver() const {
    return [this](NodeId id) -> Arg {
      const Result& result = result_of(id);
      if (const auto* view = result.get<StorageView>()) return view->tensor();
      if (const auto* number = result.get<Scalar>()) return *number;
      if (result.get<Results>() == nullptr) return {};
      Tensors tensors;
      for (const Result& item : result.as<Results>()) tensors.push_back(item.as<StorageView>().tensor());
      return tensors;
    };
  }

  Result compute(const Node& node) {
    if (node.kind != NodeKind::call) return load(node);
    if (node.target == targets::alloc) return allocate(node);
    if (node.target.starts_with("higher_order::auto_functionalized")) return call_on_copies(node);
    if (const auto number = compute_number(node, resolver())) return {*number};
    if (find_schema(node.target) == nullptr || node.target.starts_with("higher_order::")) {
      return compute_special(node, arguments_of(node));
    }
    const Call call = bind_node(node, resolver());
    if (std::optional<Result> views = compute_views(node, call)) return *std::move(views);
    return compute_by_kernel(node, call);
  }

  Result load(const Node& node) {
    if (const auto inner = graph_.subgraphs().find(node.target);
        node.kind == NodeKind::get_attr && inner != graph_.subgraphs().end()) {
      return {inner->second.get()};
    }
    if (!takes_argument(node)) {
      const auto data = trace_.constants.find(node.constant);
      if (data == trace_.constants.end()) fail("the trace lacks its contents");
      return {StorageView(to_tensor(data->second))};
    }
    if (next_argument_ >= arguments_.size()) fail("there is no input for it");
    const Result& argument = arguments_[next_argument_++];
    // A number comes as an array of rank 0.
    const bool is_number = node.val.present && node.val.at(0) == nullptr && argument.get<StorageView>() != nullptr;
    return is_number ? Result{first_element(*argument.tensor())} : argument;
  }

  /// Gives the wrapped operator's result, and then the new value of each tensor that it overwrites.
  Result call_on_copies(const Node& wrapper) {
    const auto [call, written] = unwrap_functionalized(wrapper);
    Results originals;
    for (const NodeId id : written) {
      originals.push_back(result_of(id));
      results_[id] = {originals.back().as<StorageView>().detached()};
    }
    Results results = {compute_by_kernel(call, bind_node(call, resolver()))};
    for (std::size_t i = 0; i < written.size(); ++i) {
      results.push_back(std::exchange(results_[written[i]], originals[i]));
    }
    return {std::move(results)};
  }

  /// Only its dtype matters: kernels return their results.
  static Result allocate(const Node& node) {
    const TensorVal* val = node.val.at(0);
    if (val == nullptr) return {};
    const Result stand_in{StorageView(empty_tensor(val->dtype, {0}))};
    return node.val.is_tuple ? Result{Results(node.val.items.size(), stand_in)} : stand_in;
  }

  /// Whatever is not an operator with a schema.
  Result compute_special(const Node& node, const Results& arguments) const {
    const std::string& target = node.target;
    if (target == targets::getitem) {
      return arguments.at(0).as<Results>().at(arguments.at(1).as<Scalar>().to<std::int64_t>());
    }
    if (target == targets::view) return reshaped(arguments.at(0).as<StorageView>(), arguments.at(1).as<Results>());
    if (target == targets::delegate) return call_delegate(node, arguments);
    if (target == "higher_order::cond") {
      const bool holds = first_element(arguments.at(0).tensor().value()).to<bool>();
      return call(arguments.at(holds ? 1 : 2), arguments.at(3).as<Results>());
    }
    if (target == "higher_order::map_impl") {
      return map(arguments.at(0), arguments.at(1).as<Results>(), arguments.at(2).as<Results>());
    }
    if (target.starts_with("higher_order::wrap_with_set_grad")) {
      return call(arguments.at(1), {arguments.begin() + 2, arguments.end()});
    }
    if (is_observer(node)) return arguments.at(0);
    fail("we do not know {}", target);
  }

  /// What the view is meant to be. That it relabels bytes is for the faithful run to show.
  static Result reshaped(const StorageView& base, const Results& sizes) {
    Dims wanted;
    for (const Result& size : sizes) wanted.push_back(size.as<Scalar>().to<std::int64_t>());
    const Tensor tensor = base.tensor();
    return {StorageView(tensor.reshaped(resolve_view_sizes(wanted, tensor.numel())))};
  }

  [[nodiscard]] Result call(const Result& callee, Results arguments) const {
    return {Frame(*callee.as<const Graph*>(), trace_, hooks_).run(std::move(arguments))};
  }

  [[nodiscard]] Result call_delegate(const Node& node, const Results& arguments) const {
    const Result& callee = arguments.at(0);
    const Results inputs(arguments.begin() + 1, arguments.end());
    if (hooks_.on_delegate) {
      OptionalArrays arrays;
      for (const Result& input : inputs) arrays.push_back(input.tensor().transform(to_array));
      hooks_.on_delegate(std::move(arrays));
    }
    Results results = call(callee, inputs).as<Results>();
    // A delegate keeps the buffers that it mutates to itself.
    const std::ptrdiff_t kept = std::ssize(results) - std::ssize(node.val.items);
    if (node.val.is_tuple && kept > 0) results.erase(results.begin(), results.begin() + kept);
    return {std::move(results)};
  }

  [[nodiscard]] Result map(const Result& body, const Results& mapped, const Results& shared) const {
    std::vector<Results> rows;
    for (std::int64_t row = 0; row < mapped.at(0).as<StorageView>().tensor().size(0); ++row) {
      Results arguments;
      for (const Result& operand : mapped) {
        arguments.push_back({StorageView(operand.as<StorageView>().tensor().selected(0, row))});
      }
      arguments.insert(arguments.end(), shared.begin(), shared.end());
      rows.push_back(call(body, std::move(arguments)).as<Results>());
    }
    Results results;
    for (std::size_t column = 0; column < rows.at(0).size(); ++column) {
      results.push_back({StorageView(stacked(rows, column))});
    }
    return {std::move(results)};
  }

  [[nodiscard]] std::optional<Result> compute_views(const Node& node, const Call& call) const {
    if (!is_view_operator(node.target)) return std::nullopt;
    const StorageView self = result_of(node.args.at(0).value).as<StorageView>();
    const Views views = infer_views(call, self.val()).value();
    Results results;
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

  [[nodiscard]] Result compute_by_kernel(const Node& node, const Call& call) const {
    const Kernel* kernel = kernel_for(node.target);
    if (kernel == nullptr) fail("we have no kernel for {}", node.target);
    Tensors tensors = evaluate(*kernel, kernel_arguments(call, *kernel));
    if (const auto dtype = requested_dtype(call, *kernel)) tensors.at(0) = contiguous(tensors.at(0), *dtype);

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
    Results results;
    for (const Tensor& tensor : tensors | std::views::drop(used == tensors.size() ? 0 : used)) {
      results.push_back(fresh(node, results.size(), tensor));
    }
    return packed(std::move(results), *call.schema);
  }

  /// Layout changes no logical value, unless as_strided reads the storage. Only then do we follow the node's val.
  [[nodiscard]] Result fresh(const Node& node, std::size_t index, const Tensor& tensor) const {
    const TensorVal* val = node.val.at(index);
    const bool follows_val = reads_strides_ && val != nullptr && val->sizes == tensor.sizes;
    return {StorageView(follows_val ? laid_out(tensor, order_by_stride(*val)) : tensor)};
  }

  static Result packed(Results results, const Schema& schema) {
    return results.size() == 1 && !returns_list(schema) ? results.front() : Result{std::move(results)};
  }

  GraphPtr lowered_;
  const Graph& graph_;
  const Trace& trace_;
  const EvaluationHooks& hooks_;
  bool reads_strides_;
  Results arguments_;
  std::size_t next_argument_ = 0;
  std::unordered_map<NodeId, Result> results_;
};

}  // namespace

Evaluation evaluate_snapshot(const Graph& graph, const Trace& trace, const OptionalArrays& inputs,
                             const EvaluationHooks& hooks) {
  std::optional<Frame> frame;
  try {
    Results arguments;
    for (const std::optional<Array>& input : inputs) {
      arguments.push_back(input ? Result{StorageView(to_tensor(*input))} : Result{});
    }
    frame.emplace(graph, trace, hooks);
    Evaluation evaluation;
    for (const Result& result : frame->run(std::move(arguments))) evaluation.outputs.push_back(result.tensor());
    evaluation.mutated = std::move(frame->mutated);
    return evaluation;
  } catch (const std::exception& error) {
    const auto* refusal = dynamic_cast<const Refusal*>(&error);
    const std::string place = frame && frame->current != nullptr ? frame->current->name + ": " : "";
    return {.obstacle = place + error.what(),
            .is_rejected = refusal != nullptr && refusal->kind != Refusal::Kind::unknown};
  }
}

}  // namespace dimscope
