#include "runtime/backends/xnnpack/blob_graph.hpp"

#include <cmath>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "model/base/error.hpp"

namespace dimscope::xnnpack {
namespace {

TensorSpec spec_of(const Value& value) {
  return {.dtype = dtype_of(value.datatype),
          .sizes = value.dims,
          .dim_order = contiguous_order(value.dims.size()),
          .is_const = value.is_constant};
}

/// Empty if the value is not quantized.
std::string describe_quantization(const Value& value) {
  const Quantization& scheme = value.quantization;
  switch (value.datatype) {
    case Datatype::qint8:
    case Datatype::quint8:
    case Datatype::qint32:
      return fmt::format("scale {}, zero point {}", scheme.scale, scheme.zero_point);
    case Datatype::qcint4:
    case Datatype::qcint8:
    case Datatype::qcint32:
      return fmt::format("a scale for each index of dim {}", scheme.channel_dim);
    case Datatype::qbint4:
      return fmt::format("a scale for each block of {}", scheme.block_size);
    case Datatype::qdint8:
      return "scales chosen at run time";
    default:
      return {};
  }
}

std::string input_name(const Operation& operation, std::size_t index) {
  if (has_filter(operation.kind)) return index == 0 ? "input" : index == 1 ? "filter" : "bias";
  return operation.inputs.size() == 1 ? "input" : fmt::format("input{}", index + 1);
}

class Builder {
 public:
  explicit Builder(const Blob& blob) : blob_(blob), producers_(blob.values.size()) {}

  GraphPtr build() && {
    for (const Port& port : blob_.inputs) {
      const std::string name = node_name(port);
      add({.kind = NodeKind::placeholder, .name = name, .target = name, .role = InputRole::user_input}, port.value);
    }
    for (ValueId id = 0; id < blob_.values.size(); ++id) {
      if (!blob_.values[id].is_constant) continue;
      const std::string name = constant_name(id);
      add({.kind = NodeKind::placeholder, .name = name, .target = name, .role = InputRole::constant}, id);
    }
    for (const Operation& operation : blob_.operations) add_operation(operation);

    Argument::List results;
    for (const Port& port : blob_.outputs) results.push_back(producers_[port.value]);
    add({.kind = NodeKind::output, .name = "output", .target = "output", .args = {{"", {std::move(results)}}}});
    return std::make_shared<Graph>(std::move(nodes_));
  }

 private:
  NodeId add(Node node) {
    node.id = static_cast<NodeId>(nodes_.size());
    nodes_.push_back(std::make_shared<Node>(std::move(node)));
    return nodes_.back()->id;
  }

  /// Adds the node that produces a value.
  void add(Node node, ValueId id) {
    const Value& value = blob_.values[id];
    node.spec = Spec::of(spec_of(value));
    node.extras["datatype"] = name_of(value.datatype);
    if (std::string text = describe_quantization(value); !text.empty()) node.extras["quantization"] = std::move(text);
    if (!value.key.empty()) node.extras["named_key"] = value.key;
    producers_[id] = {add(std::move(node))};
  }

  std::vector<NamedArgument> arguments_of(const Operation& operation) const {
    std::vector<NamedArgument> args;
    for (std::size_t i = 0; i < operation.inputs.size(); ++i) {
      args.push_back({input_name(operation, i), producers_[operation.inputs[i]]});
    }
    for (const auto& [name, numbers] : operation.attributes) {
      args.push_back({std::string(name), numbers.size() == 1 ? Argument{numbers[0]} : Argument::list_of(numbers)});
    }
    if (operation.number != 0) {
      args.push_back({operation.kind == Kind::pad ? "value" : "slope", {double{operation.number}}});
    }
    if (std::isfinite(operation.lowest)) args.push_back({"output_min", {double{operation.lowest}}});
    if (std::isfinite(operation.highest)) args.push_back({"output_max", {double{operation.highest}}});
    if (operation.flags != 0) args.push_back({"flags", {std::int64_t{operation.flags}}});
    return args;
  }

  void add_operation(const Operation& operation) {
    const std::string name = node_name(blob_, operation);
    Node node{.name = name,
              .target = fmt::format("xnnpack::{}", name_of(operation.kind)),
              .dialect = Dialect::backend,
              .args = arguments_of(operation),
              .extras = {{"debug_handle", std::to_string(operation.debug_handle)}}};
    if (operation.outputs.size() == 1) return add(std::move(node), operation.outputs[0]);

    node.spec.present = node.spec.is_tuple = true;
    for (const ValueId output : operation.outputs) node.spec.items.emplace_back(spec_of(blob_.values[output]));
    const NodeId tuple = add(std::move(node));
    for (std::int64_t i = 0; std::cmp_less(i, operation.outputs.size()); ++i) {
      add({.name = fmt::format("{}_{}", name, i),
           .target = std::string(targets::getitem),
           .args = {{"", {tuple}}, {"", {i}}}},
          operation.outputs[i]);
    }
  }

  const Blob& blob_;
  std::vector<NodePtr> nodes_;
  std::vector<Argument> producers_;  ///< None for a value that an unknown node writes.
};

}  // namespace

std::string node_name(const Port& input) { return fmt::format("input_{}", input.argument); }

std::string constant_name(ValueId id) { return fmt::format("constant_{}", id); }

GraphPtr blob_graph(const Blob& blob) { return Builder(blob).build(); }

}  // namespace dimscope::xnnpack
