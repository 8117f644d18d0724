#include "runtime/backends/vulkan/backend.hpp"

#include <array>
#include <map>
#include <memory>
#include <utility>

#include "model/formats/flatbuffer.hpp"
#include "model/program/validate.hpp"
#include "vulkan_blob_generated.h"

namespace dimscope::vulkan {
namespace {

using Kind = wire::AnyValue;

template <std::size_t count>
std::string word_for(std::uint8_t number, const std::array<std::string_view, count>& words) {
  constexpr std::uint8_t left_open = 255;
  if (number == left_open) return "the runtime's choice";
  return number < count && !words[number].empty() ? std::string(words[number]) : fmt::format("number {}", number);
}

std::map<std::string, std::string> layout_of(const wire::Tensor& tensor) {
  constexpr std::array<std::string_view, 3> storages = {"buffer", "3D texture", "2D texture"};
  constexpr std::array<std::string_view, 10> packings = {
      "width",    "height",   "channels", "int8, 4W4C", "int8, 4H4W",
      "int8, 4W", "int8, 4C", "",         "int8, 4C1W", "int8, for a convolution"};
  std::map<std::string, std::string> layout = {{"storage", word_for(tensor.storage(), storages)},
                                               {"packing", word_for(tensor.packing(), packings)}};
  if (tensor.memory_object() >= 0) layout["memory_object"] = std::to_string(tensor.memory_object());
  return layout;
}

class GraphReader {
 public:
  explicit GraphReader(const Bytes& graph)
      : buffer_(graph), blob_(buffer_.verified_root<wire::Blob>()), values_(buffer_.tables(blob_.values())) {}

  GraphPtr read() && {
    for (const std::int64_t index : buffer_.numbers<std::int64_t>(blob_.inputs())) {
      const std::string name = fmt::format("input_{}", nodes_.size());
      add({.kind = NodeKind::placeholder, .name = name, .target = name, .role = InputRole::user_input}, index);
    }
    for (const wire::Call* call : buffer_.tables(blob_.calls())) add_call(*call);
    const Argument results = arguments_at(buffer_.numbers<std::int64_t>(blob_.outputs()));
    add({.kind = NodeKind::output, .name = "output", .target = "output", .args = {{"", results}}});
    return std::make_shared<const Graph>(std::move(nodes_));
  }

 private:
  [[nodiscard]] const wire::Value& value_at(std::int64_t index) const { return *item_at(values_, index, "value"); }

  TensorSpec spec_of(const wire::Tensor& tensor) {
    static const std::vector dtypes = {DType::boolean, DType::uint8,   DType::int8,    DType::int32,
                                       DType::float16, DType::float32, DType::float64, DType::int64};
    const Dims sizes = buffer_.numbers<std::int64_t>(tensor.sizes());
    validate_sizes(sizes);
    return {.dtype = item_at(dtypes, tensor.datatype(), "datatype"),
            .sizes = sizes,
            .dim_order = contiguous_order(sizes.size()),
            .is_const = tensor.constant() >= 0};
  }

  /// Among the program's named data.
  std::string key_of(const wire::Tensor& tensor) {
    const auto* constants = blob_.constants();
    const bool is_stored =
        constants != nullptr && tensor.constant() >= 0 && std::cmp_less(tensor.constant(), constants->size());
    return is_stored ? buffer_.text(constants->Get(tensor.constant())->key()) : "";
  }

  NodeId add(Node node) {
    node.id = static_cast<NodeId>(nodes_.size());
    nodes_.push_back(std::make_shared<const Node>(std::move(node)));
    return nodes_.back()->id;
  }

  /// Adds the node that gives a value.
  void add(Node node, std::int64_t index) {
    if (const wire::Tensor* tensor = value_at(index).value_as_Tensor()) {
      node.spec = Spec::of(spec_of(*tensor));
      node.extras.merge(layout_of(*tensor));
      if (std::string key = key_of(*tensor); !key.empty()) node.extras["named_key"] = std::move(key);
    }
    makers_[index] = add(std::move(node));
  }

  Argument arguments_at(const Dims& indices, bool opens_lists = true) {
    Argument::List items;
    for (const std::int64_t index : indices) items.push_back(argument_at(index, opens_lists));
    return {std::move(items)};
  }

  template <class To, class From>
  Argument list_of(const flatbuffers::Vector<From>* numbers) {
    Argument::List items;
    for (const auto number : buffer_.numbers<std::conditional_t<std::is_same_v<To, bool>, char, To>>(numbers)) {
      items.push_back({static_cast<To>(number)});
    }
    return {std::move(items)};
  }

  /// A tensor that nothing has given yet is a weight.
  Argument argument_at(std::int64_t index, bool opens_lists) {
    const wire::Value& value = value_at(index);
    if (!makers_.contains(index) && value.value_as_Tensor() != nullptr) {
      const std::string name = fmt::format("constant_{}", index);
      add({.kind = NodeKind::placeholder, .name = name, .target = name, .role = InputRole::constant}, index);
    }
    if (makers_.contains(index)) return {makers_.at(index)};
    switch (value.value() == nullptr ? Kind::NONE : value.value_type()) {
      case Kind::Integer:
        return {value.value_as_Integer()->value()};
      case Kind::Size:
        return {std::int64_t{value.value_as_Size()->value()}};
      case Kind::Real:
        return {value.value_as_Real()->value()};
      case Kind::Flag:
        return {value.value_as_Flag()->value()};
      case Kind::Text:
        return {buffer_.text(value.value_as_Text()->value())};
      case Kind::Integers:
        return list_of<std::int64_t>(value.value_as_Integers()->items());
      case Kind::Reals:
        return list_of<double>(value.value_as_Reals()->items());
      case Kind::Flags:
        return list_of<bool>(value.value_as_Flags()->items());
      case Kind::Values:
        if (!opens_lists) fail("value {} is a list inside a list", index);
        return arguments_at(buffer_.numbers<std::int64_t>(value.value_as_Values()->items()), false);
      default:
        return {};
    }
  }

  /// "aten.add.Tensor" gives "aten::add.Tensor".
  std::string target_of(const wire::Call& call) {
    constexpr std::string_view no_overload = ".default";
    std::string name = buffer_.text(call.name());
    if (name.ends_with(no_overload)) name.resize(name.size() - no_overload.size());
    return name.contains('.') ? name.replace(name.find('.'), 1, "::") : name;
  }

  void add_call(const wire::Call& call) {
    Dims args = buffer_.numbers<std::int64_t>(call.args());
    if (args.empty()) fail("a call has no result");
    const std::int64_t result = args.back();
    args.pop_back();
    Node node{.target = target_of(call), .dialect = Dialect::backend};
    node.name = fmt::format("{}_{}", plain_operator_name(node.target), call_count_++);
    const Schema* schema = find_schema(node.target);
    for (const std::int64_t index : args) {
      const bool has_name = schema != nullptr && node.args.size() < schema->parameters.size();
      node.args.push_back({has_name ? schema->parameters[node.args.size()].name : "", argument_at(index, true)});
    }
    const wire::Values* tuple = value_at(result).value_as_Values();
    if (tuple == nullptr) return add(std::move(node), result);
    const std::string name = node.name;
    const NodeId whole = add(std::move(node));
    std::int64_t position = 0;
    for (const std::int64_t index : buffer_.numbers<std::int64_t>(tuple->items())) {
      add({.name = fmt::format("{}_{}", name, position),
           .target = std::string(targets::getitem),
           .args = {{"", {whole}}, {"", {position}}}},
          index);
      ++position;
    }
  }

  FlatBuffer buffer_;
  const wire::Blob& blob_;
  std::vector<const wire::Value*> values_;
  std::map<std::int64_t, NodeId> makers_;
  std::vector<NodePtr> nodes_;
  std::size_t call_count_ = 0;
};

/// A header says where the graph lies. The weights come after it, or are among the program's named data.
GraphPtr read_as_graph(const Bytes& bytes, const Program& /*program*/) {
  if (!bytes.has_at(4, "VH00")) fail("it has no header");
  return GraphReader(bytes.slice(bytes.read<std::uint32_t>(10), bytes.read<std::uint32_t>(14))).read();
}

/// The pass packs a quantized convolution's weight with its channels last, and the body unpacks it with them first.
bool has_wrong_body(const Schema& schema) {
  const std::string& name = schema.name;
  return name.starts_with("et_vk::") && name.contains("conv2d") && name.contains("q8") && !name.ends_with("_dw") &&
         !name.ends_with("_pw");
}

bool computes_in_half(const Delegate& delegate) {
  const auto spec = std::ranges::find(delegate.compile_specs, "force_fp16", &CompileSpec::key);
  return spec != delegate.compile_specs.end() && spec->value.has_at(0, "\1");
}

}  // namespace

constexpr Backend backend{.name = "VulkanBackend",
                          .read_blob = read_as_graph,
                          .has_wrong_body = has_wrong_body,
                          .computes_in_half = computes_in_half};

}  // namespace dimscope::vulkan
