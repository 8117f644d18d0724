#include "runtime/backends/tosa/blob.hpp"

#include <map>
#include <memory>
#include <utility>

#include "model/base/limits.hpp"
#include "model/program/validate.hpp"
#include "runtime/backends/tosa/operators.hpp"
#include "runtime/backends/tosa/wire_format.hpp"
#include "runtime/tensor/typed.hpp"
#include "tosa_blob_generated.h"

namespace dimscope::tosa {
namespace {

constexpr std::uint32_t shape_type = 10;

class BlobReader {
 public:
  explicit BlobReader(const Bytes& bytes) : buffer_(bytes) {}

  Blob read() && {
    const auto regions = buffer_.tables(buffer_.verified_root<wire::Blob>().regions());
    const wire::Block& block = *item_at(buffer_.tables(item_at(regions, 0, "region")->blocks()), 0, "block");
    for (const wire::Tensor* tensor : buffer_.tables(block.tensors())) tensors_[buffer_.text(tensor->name())] = tensor;
    for (const wire::Shape* shape : buffer_.tables(block.shapes())) read_shape(*shape);
    for (const std::string& name : names(block.inputs())) {
      add({.kind = NodeKind::placeholder, .target = name, .role = InputRole::user_input}, name);
    }
    for (const wire::Operator* op : buffer_.tables(block.operators())) add_operator(*op);
    const Argument::List results = values_named(names(block.outputs()));
    add({.kind = NodeKind::output, .name = "output", .target = "output", .args = {{"", {results}}}});
    blob_.graph = std::make_shared<const Graph>(std::move(nodes_));
    return std::move(blob_);
  }

 private:
  std::vector<std::string> names(const flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>* list) {
    std::vector<std::string> texts;
    for (const flatbuffers::String* text : buffer_.tables(list)) texts.push_back(buffer_.text(text));
    return texts;
  }

  void cannot_run(std::string what) {
    if (!blob_.unsupported) blob_.unsupported = std::move(what);
  }

  void read_shape(const wire::Shape& shape) {
    const Bytes data = buffer_.bytes(shape.data());
    if (data.empty() && shape.rank() > 0) return;  // Computed at run time.
    limits::rank.enforce(shape.rank() / 2);
    const Values<std::int64_t> sizes(to_tensor(read_contents(shape_type, {shape.rank()}, data)));
    values_[buffer_.text(shape.name())] = Argument::list_of(Dims(sizes.begin(), sizes.end()));
  }

  const wire::Tensor* tensor_named(const std::string& name) const {
    const auto found = tensors_.find(name);
    return found == tensors_.end() ? nullptr : found->second;
  }

  /// Absent for what we cannot compute.
  Spec spec_of(const std::string& name) {
    const wire::Tensor* tensor = tensor_named(name);
    const std::optional<DType> dtype =
        tensor == nullptr || tensor->is_variable() ? std::nullopt : dtype_for(tensor->type());
    const Dims sizes = dtype ? buffer_.numbers<std::int64_t>(tensor->sizes()) : Dims();
    if (!dtype || std::ranges::contains(sizes, -1)) {
      cannot_run(fmt::format("the type or the dynamic shape of {}", name));
      return {};
    }
    validate_sizes(sizes);
    return Spec::of({.dtype = *dtype, .sizes = sizes, .dim_order = contiguous_order(sizes.size())});
  }

  NodeId add(Node node) {
    node.id = static_cast<NodeId>(nodes_.size());
    nodes_.push_back(std::make_shared<const Node>(std::move(node)));
    return nodes_.back()->id;
  }

  void add(Node node, const std::string& name) {
    node.name = name;
    node.spec = spec_of(name);
    values_[name] = {add(std::move(node))};
  }

  /// A zero point or a shift reads better as a number than as one more node.
  Argument value_named(const std::string& name, bool as_number) {
    if (values_.contains(name)) return values_.at(name);
    const Spec spec = spec_of(name);
    if (spec.tensor() == nullptr) return {};
    const wire::Tensor& tensor = *tensor_named(name);
    const Array contents =
        within(name, [&] { return read_contents(tensor.type(), spec.tensor()->sizes, buffer_.bytes(tensor.data())); });
    if (as_number && element_count(contents.sizes) == 1) {
      const Scalar number = first_element(to_tensor(contents));
      return number.is_double() ? Argument{number.to<double>()} : Argument{number.to<std::int64_t>()};
    }
    blob_.constants[name] = contents;
    add({.kind = NodeKind::placeholder, .target = name, .role = InputRole::constant, .constant = name}, name);
    return values_.at(name);
  }

  Argument::List values_named(const std::vector<std::string>& names) {
    Argument::List values;
    for (const std::string& name : names) values.push_back(value_named(name, false));
    return values;
  }

  std::vector<NamedArgument> operands_of(const std::string& op, const std::vector<std::string>& inputs) {
    if (op == "CONCAT") return {{"inputs", {values_named(inputs)}}};
    std::vector<NamedArgument> args;
    for (const std::string& input : inputs) {
      const std::string role = input_name(op, args.size(), inputs.size());
      args.push_back(
          {role, value_named(input, role.ends_with("_zp") || role == "value" || (op == "MUL" && role == "shift"))});
    }
    return args;
  }

  /// A constant is added where it is first read.
  void add_operator(const wire::Operator& op) {
    const std::string name = operator_name(op.number());
    const std::vector<std::string> outputs = names(op.outputs());
    if (name.starts_with("CONST")) return;
    Node node{.target = "tosa::" + name, .dialect = Dialect::backend, .args = operands_of(name, names(op.inputs()))};
    const Spec result = spec_of(item_at(outputs, 0, "result"));
    if (result.tensor() != nullptr) node.args.append_range(read_attribute(op, result.tensor()->dtype, buffer_));
    if (find_operator(node.target) == nullptr || outputs.size() > 1 || node.arg("nan_mode") != nullptr) {
      cannot_run(fmt::format("its {} node", name));
    }
    add(std::move(node), outputs[0]);
    for (const std::string& other : outputs) values_[other] = values_[outputs[0]];
  }

  FlatBuffer buffer_;
  Blob blob_;
  std::map<std::string, const wire::Tensor*> tensors_;
  std::map<std::string, Argument> values_;
  std::vector<NodePtr> nodes_;
};

}  // namespace

Blob read_blob(const Bytes& bytes) {
  if (!bytes.has_at(4, "TOSA")) fail("it is no TOSA graph");
  return BlobReader(bytes).read();
}

}  // namespace dimscope::tosa
