#include "runtime/graphs/flat_graph.hpp"

#include <map>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "runtime/evaluate.hpp"
#include "runtime/graphs/graph_operators.hpp"
#include "runtime/graphs/node_call.hpp"
#include "runtime/graphs/recorded_calls.hpp"
#include "runtime/kernels/matrix.hpp"
#include "runtime/tensor/agreement.hpp"
#include "runtime/work/cancellation.hpp"

namespace dimscope {
namespace {

/// Functionalization leaves a few operators that the runtime knows under another name.
const Kernel* kernel_in_flat_graph(const std::string& target) {
  static const std::map<std::string_view, std::string_view> synonyms = {
      {"aten::__lshift__.Scalar", "aten::bitwise_left_shift.Tensor_Scalar"},
      {"aten::__lshift__.Tensor", "aten::bitwise_left_shift.Tensor"},
      {"aten::__rshift__.Scalar", "aten::bitwise_right_shift.Tensor_Scalar"},
      {"aten::__rshift__.Tensor", "aten::bitwise_right_shift.Tensor"},
      {"aten::lift_fresh_copy", "aten::alias_copy"},
  };
  if (const auto found = synonyms.find(target); found != synonyms.end()) return kernel_for(found->second);
  if (const Kernel* kernel = kernel_for(target)) return kernel;
  const std::string_view name = without_overload(target);
  return kernel_for(fmt::format("{}_copy{}", name, target.substr(name.size())));
}

/// A kernel widens codes before it takes their zero point off. A body that forgets to is no guide to it.
void require_no_overflow(Call call, const Kernel& kernel, const Tensor& difference) {
  call.for_each_tensor([](Tensor& tensor, std::size_t, int) { tensor = converted(tensor, DType::int64); });
  if (compare_values(difference, compute_by_kernel(call, kernel).at(0))) {
    cannot_tell(fmt::format("it overflows {}", name_of(difference.dtype)));
  }
}

class FlatRun {
 public:
  FlatRun(const FlatGraph& flat, const ResultCallback& on_result) : flat_(flat), on_result_(on_result) {
    for (const NodePtr& node : flat.graph.nodes()) {
      for (const NodeId input : node->inputs()) ++readers_[input];
    }
  }

  Tensors run(const Tensors& inputs) {
    const std::vector<const Node*> placeholders = inputs_of_flat_graph(flat_.graph);
    require(placeholders.size() == inputs.size(), "it takes {} tensors, not {}", placeholders.size(), inputs.size());
    for (const auto& [node, input] : std::views::zip(placeholders, inputs)) results_[node->id] = {input};
    for (const NodePtr& node : flat_.graph.nodes()) {
      if (node->kind == NodeKind::output) return outputs_of(*node);
      if (readers_[node->id] > 0 && !results_.contains(node->id)) step(*node);
    }
    refuse("the graph has no output");
  }

 private:
  void step(const Node& node) {
    check_cancelled();
    Tensors& results = results_[node.id] = node.kind == NodeKind::call ? compute(node) : load(node);
    if (const TensorSpec* spec = node.spec.tensor(); spec != nullptr && results.size() == 1) {
      require(results[0].sizes == spec->sizes, "its node {} gives {}, and is declared as {}", node.name,
              format_sizes(results[0].sizes), format_sizes(spec->sizes));
      results[0] = converted(results[0], spec->dtype);
    }
    if (on_result_ && node.kind == NodeKind::call && !results.empty()) on_result_(node, results[0]);
    for (const NodeId input : node.inputs()) {
      if (--readers_[input] == 0) results_.erase(input);
    }
  }

  [[nodiscard]] Tensors load(const Node& node) const {
    const auto data = flat_.constants.find(node.constant);
    if (data == flat_.constants.end()) cannot_tell(fmt::format("the contents of {} are missing", node.name));
    return {to_tensor(data->second)};
  }

  [[nodiscard]] const Tensors& results_of(NodeId id) const {
    const auto found = results_.find(id);
    require(found != results_.end() && !found->second.empty(), "a node reads one that is not defined before it");
    return found->second;
  }

  [[nodiscard]] Tensors compute(const Node& node) const {
    if (node.target == targets::getitem) return {item_of(node)};
    const ArgResolver resolve = [this](NodeId id) -> Arg { return results_of(id).front(); };
    if (is_graph_operator(node.target)) return compute_graph_operator(node, resolve);
    if (const Kernel* kernel = kernel_in_flat_graph(node.target)) {
      const Schema* schema = find_schema(node.target);
      const Call call = bind_node(node, schema != nullptr ? *schema : functional_schema(*kernel), resolve);
      const Tensors results = compute_by_kernel(call, *kernel);
      if (node.target == "aten::sub.Tensor" && holds_codes(results.at(0).dtype)) {
        require_no_overflow(call, *kernel, results[0]);
      }
      return results;
    }
    const RecordedOperator* recorded = find_recorded(flat_.operators, node.target);
    if (recorded == nullptr) cannot_tell(fmt::format("we have no kernel for {}", node.target));
    return call_recorded(*flat_.operators, bind_node(node, recorded->schema, resolve), flat_.depth + 1);
  }

  static const Schema& functional_schema(const Kernel& kernel) {
    const Schema& own = *find_schema(kernel.name);
    return own.functional.empty() ? own : *find_schema(own.functional);
  }

  [[nodiscard]] Tensor item_of(const Node& node) const {
    const auto* tuple = node.args.size() == 2 ? node.args[0].value.get<NodeId>() : nullptr;
    const auto* index = tuple != nullptr ? node.args[1].value.get<std::int64_t>() : nullptr;
    require(index != nullptr && *index >= 0 && *index < std::ssize(results_of(*tuple)), "{} picks no result",
            node.name);
    return results_of(*tuple)[*index];
  }

  [[nodiscard]] Tensors outputs_of(const Node& output) const {
    Tensors outputs;
    for (const NodeId id : output.inputs()) outputs.push_back(results_of(id).front());
    return outputs;
  }

  const FlatGraph& flat_;
  const ResultCallback& on_result_;
  std::unordered_map<NodeId, int> readers_;
  std::unordered_map<NodeId, Tensors> results_;
};

}  // namespace

Tensors run_flat_graph(const FlatGraph& flat, const Tensors& inputs, const ResultCallback& on_result) {
  return FlatRun(flat, on_result).run(inputs);
}

std::vector<const Node*> inputs_of_flat_graph(const Graph& graph) {
  std::vector<const Node*> inputs;
  for (const NodePtr& node : graph.nodes()) {
    if (node->kind == NodeKind::placeholder && node->role != InputRole::constant) inputs.push_back(node.get());
  }
  return inputs;
}

}  // namespace dimscope
