#include "views/facts/weights.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "model/base/text.hpp"
#include "runtime/backends/backend.hpp"
#include "views/facts/weight_names.hpp"

namespace dimscope {
namespace {

class Collector {
 public:
  explicit Collector(const Document& document)
      : trace_(document.trace.get()), program_(*document.program), names_(trace_) {}

  std::vector<Weight> collect() && {
    for (const Method& method : program_.methods) add_constants(method);
    for (const Method& method : program_.methods) {
      for (std::size_t index = 0; index < method.delegates.size(); ++index) add_delegate(method, index);
    }
    for (const auto& [key, bytes] : program_.named_data) {
      add({.name = "named data " + key.substr(0, 12),
           .bytes = bytes.size(),
           .delegate = "a delegate",
           .contents = bytes});
    }
    return std::move(weights_);
  }

 private:
  void add(Weight weight) {
    const bool is_new = !weight.contents || places_.insert(weight.contents->data()).second;
    if (is_new && weight.bytes > 0) weights_.push_back(std::move(weight));
  }

  [[nodiscard]] std::string in_method(const Method& method, const std::string& name) const {
    return &method == &program_.method() ? name : fmt::format("{}: {}", method.name, name);
  }

  [[nodiscard]] std::string constant_name(const Method& method, const EmittedMethod* emitted, ValueIndex value) const {
    const bool is_traced =
        emitted != nullptr && value < std::ssize(emitted->node_of_value) && emitted->node_of_value[value];
    const Node* node = is_traced ? trace_->steps[emitted->step].after->find(*emitted->node_of_value[value]) : nullptr;
    if (node != nullptr && node->kind != NodeKind::call) return node->target;
    const std::string& own = method.tensor(value)->name;
    return own.empty() ? in_method(method, fmt::format("constant_v{}", value)) : own;
  }

  void add_constants(const Method& method) {
    const EmittedMethod* emitted = trace_ == nullptr ? nullptr : trace_->emitted(program_, method.name);
    for (ValueIndex value = 0; value < std::ssize(method.values); ++value) {
      const TensorValue* tensor = method.tensor(value);
      if (tensor == nullptr || tensor->contents == Contents::none) continue;
      const std::string external_name = tensor->contents == Contents::external ? tensor->name : "";
      if (!buffers_.emplace(tensor->data_index, tensor->is_constant(), external_name).second) continue;
      add({.name = constant_name(method, emitted, value),
           .bytes = tensor->bytes(),
           .method = method.name,
           .value = value,
           .contents = program_.contents_of(*tensor)});
    }
  }

  [[nodiscard]] GraphPtr graph_in(const Delegate& delegate) const {
    try {
      return delegate_graph(program_, delegate);
    } catch (const std::runtime_error&) {
      return nullptr;  // The check reports a damaged blob.
    }
  }

  /// By their modules, where a trace knows those: "layers.0.fc.filter".
  [[nodiscard]] std::map<NodeId, std::string> names_by_use(const Graph& graph, const Method& method) const {
    std::map<NodeId, std::string> names;
    for (const NodePtr& node : graph.nodes()) {
      const auto handle = node->extras.find("debug_handle");
      const std::string module = handle == node->extras.end() ? "" : names_.module_at(method.name, handle->second);
      for (const NamedArgument& argument : node->args) {
        const NodeId* operand = argument.value.get<NodeId>();
        if (operand != nullptr && !module.empty()) names.try_emplace(*operand, module + "." + argument.name);
      }
    }
    return names;
  }

  void add_delegate(const Method& method, std::size_t index) {
    const Delegate& delegate = method.delegates[index];
    const std::string title = in_method(method, fmt::format("delegate {}", index));
    const GraphPtr graph = graph_in(delegate);
    if (!graph && delegate.blob) {
      add({.name = title + ", whole",
           .bytes = delegate.blob->size(),
           .delegate = delegate.backend,
           .contents = delegate.blob});
    }
    if (!graph) return;
    std::map<NodeId, std::string> uses = names_by_use(*graph, method);
    for (const NodePtr& node : graph->nodes()) {
      const TensorSpec* spec = node->spec.tensor();
      if (node->role != InputRole::constant || spec == nullptr) continue;
      const auto key = node->extras.find("named_key");
      const std::optional<Bytes> contents = key == node->extras.end() ? std::nullopt : program_.named(key->second);
      std::string name = contents ? names_.by_contents(*contents) : names_.by_node(node->name);
      if (name.empty()) name = uses[node->id];
      if (name.empty()) name = fmt::format("{}, {}", title, node->name);
      add({.name = name,
           .bytes = contents ? contents->size() : byte_count(spec->dtype, spec->sizes),
           .delegate = delegate.backend,
           .method = method.name,
           .contents = contents});
    }
  }

  const Trace* trace_;
  const Program& program_;
  WeightNames names_;
  std::set<std::tuple<std::uint32_t, bool, std::string>> buffers_;
  std::set<const std::byte*> places_;
  std::vector<Weight> weights_;
};

void mark_duplicates(std::vector<Weight>& weights) {
  std::map<std::pair<std::uint64_t, std::string_view>, const Weight*> first_with;
  for (Weight& weight : weights) {
    if (!weight.contents) continue;
    const auto [first, is_new] =
        first_with.try_emplace({weight.bytes, weight.contents->text().substr(0, weight.bytes)}, &weight);
    if (!is_new) weight.same_bytes_as = first->second->name;
  }
}

}  // namespace

std::vector<Weight> weights_of(const Document& document) {
  if (!document.program) return {};
  std::vector<Weight> weights = Collector(document).collect();
  std::ranges::stable_sort(weights, std::greater{}, &Weight::bytes);
  mark_duplicates(weights);
  return weights;
}

}  // namespace dimscope
