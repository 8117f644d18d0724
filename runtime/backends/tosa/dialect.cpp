#include "runtime/backends/tosa/dialect.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <ranges>
#include <utility>

#include "model/base/error.hpp"
#include "model/base/text.hpp"
#include "runtime/backends/spelling.hpp"

namespace dimscope::tosa {
namespace {

/// Before it, nodes keep PyTorch's sizes, and only their meta says in which order the blob has the dims.
constexpr Release nodes_have_their_channels_last{1, 3};

bool is_input(const Node& node) { return node.kind == NodeKind::placeholder && node.constant.empty(); }

const TensorVal& val_of(const Node* node) {
  if (node == nullptr || node->val.tensor() == nullptr) fail("a node lacks the val that its layout follows from");
  return *node->val.tensor();
}

Dims permuted(const Dims& sizes, const Dims& order) { return meta_tensor(DType::float32, sizes).permuted(order).sizes; }

void add_zero_point(Node& node, const std::string& name, const FoldedQParams& folded, std::size_t position) {
  if (folded.contains(position)) node.args.push_back({name, {folded.at(position)->zero_points.at(0)}});
}

/// The serializer reads these from the node's meta.
void add_zero_points(Node& node, const Graph& graph) {
  const std::vector<NodeId> inputs = node.inputs();
  const Node* input = inputs.empty() ? nullptr : graph.find(inputs.front());
  if (input == nullptr || input->val.at(0) == nullptr || !holds_codes(input->val.at(0)->dtype)) return;
  if (node.target.contains("CONV") || node.target == "tosa::MATMUL") {
    add_zero_point(node, "input_zp", node.input_qparams, 0);
    add_zero_point(node, "weight_zp", node.input_qparams, 1);
  } else if (node.target == "tosa::NEGATE" && input->val.at(0)->dtype == DType::int8) {
    add_zero_point(node, "input_zp", node.input_qparams, 0);
    add_zero_point(node, "output_zp", node.output_qparams, 0);
  }
}

/// So that a retrace takes int8, ConvertELUParamsPass gives the node integers. The real ones are in its meta, if at
/// all.
void restore_elu(Node& node) {
  for (NamedArgument& argument : node.args) {
    const auto real = node.extras.find("float_" + argument.name);
    if (real != node.extras.end()) {
      argument.value = {std::strtod(real->second.c_str(), nullptr)};
    } else if (argument.name == "input_scale" && argument.value == Argument{std::int64_t{2}}) {
      argument.value = {1.0};
    }
  }
}

/// Up to 1.2 a resize has PyTorch's arguments, and the serializer works out the specification's.
void set_resize_parameters(Node& node, const Dims& from, const Dims& to) {
  const Argument mode = node.arg("resize_mode") != nullptr ? *node.arg("resize_mode") : Argument{};
  const bool aligns =
      mode == Argument{std::string("bilinear")} && node.args.size() > 2 && node.args[2].value == Argument{true};
  Dims scale;
  Dims offset;
  Dims border;
  for (const std::size_t dim : {2, 3}) {
    const std::int64_t less = aligns && from.at(dim) > 1 && to.at(dim) > 1 ? 1 : 0;
    const std::int64_t common = std::max<std::int64_t>(std::gcd(to.at(dim) - less, from.at(dim) - less), 1);
    const std::int64_t numerator = 2 * (to[dim] - less) / common;
    const std::int64_t denominator = 2 * (from[dim] - less) / common;
    scale.append_range(Dims{numerator, denominator});
    offset.push_back(aligns ? 0 : denominator / 2 - numerator / 2);
    border.push_back(denominator * (to[dim] - 1) - numerator * (from[dim] - 1) + offset.back());
  }
  node.args = {node.args.at(0),
               {"scale_factors", Argument::list_of(scale)},
               {"offset", Argument::list_of(offset)},
               {"border", Argument::list_of(border)},
               {"resize_mode", mode}};
}

class DialectSpelling {
 public:
  DialectSpelling(const Graph& graph, const Pipeline& pipeline)
      : graph_(graph),
        first_(pipeline.first),
        spelling_(graph),
        keeps_pytorchs_sizes_(pipeline.release < nodes_have_their_channels_last),
        has_boundary_as_it_lies_(pipeline.has_run("NormalizeDelegateIOLayoutPass")),
        has_integer_elus_(pipeline.has_run("ConvertELUParamsPass")) {}

  GraphPtr run() && {
    for (const NodePtr& node : graph_.nodes()) {
      if (has_boundary_as_it_lies_ && is_input(*node)) {
        spell_input(node);
      } else if (has_boundary_as_it_lies_ && node->kind == NodeKind::output) {
        spell_output(node);
      } else if (node->target.starts_with("tosa::") || (has_integer_elus_ && node->target == "aten::elu")) {
        spell_call(*node);
      } else if (node->target == "aten::view_copy" && node->extras.contains("tosa_dim_order")) {
        reshape_in_memory(*node, in_blob_order(node->inputs().at(0)));
      } else {
        spelling_.keep(with_shapes_as_lists(node));
      }
    }
    return std::move(spelling_).finish();
  }

 private:
  /// A pass moves the sizes of a view or a repeat into a node, some passes before the operator becomes TOSA's.
  [[nodiscard]] NodePtr with_shapes_as_lists(const NodePtr& node) const {
    NodePtr spelled = node;
    for (std::size_t i = 0; i < node->args.size(); ++i) {
      const auto* id = node->args[i].value.get<NodeId>();
      const Node* shape = id == nullptr ? nullptr : graph_.find(*id);
      if (shape == nullptr || shape->target != "tosa::CONST_SHAPE") continue;
      Node changed = *spelled;
      changed.args[i].value = shape->args.at(0).value;
      spelled = std::make_shared<const Node>(std::move(changed));
    }
    return spelled;
  }

  /// The caller still hands over the tensor that the partition first took.
  void spell_input(const NodePtr& node) {
    const Node* old = first_.find(node->id);
    if (old == nullptr || old->val.tensor() == nullptr || is_contiguous_order(old->val.tensor()->dim_order)) {
      return spelling_.keep(node);
    }
    spelling_.add_permute(spelling_.add(*old), old->val.tensor()->dim_order);
    spelling_.stand_for(*node);
  }

  void spell_output(const NodePtr& output) {
    const std::vector<NodeId> old = first_.output() == nullptr ? std::vector<NodeId>() : first_.output()->inputs();
    const std::vector<NodeId> now = output->inputs();
    if (old.size() != now.size()) return spelling_.keep(output);
    Argument::List results;
    for (const auto [was, is] : std::views::zip(old, now)) {
      const DimOrder& order = val_of(first_.find(was)).dim_order;
      results.push_back({is_contiguous_order(order) ? is : spelling_.add_permute(is, inverse_of(order))});
    }
    Node changed = *output;
    changed.args.at(0).value = {std::move(results)};
    spelling_.keep(changed == *output ? output : std::make_shared<const Node>(changed));
  }

  void spell_call(const Node& original) {
    Node node = original;
    if (node.target == "aten::elu") restore_elu(node);
    add_zero_points(node, graph_);
    if (!keeps_pytorchs_sizes_ || node.target == "aten::elu") {
      return spelling_.keep(std::make_shared<const Node>(std::move(node)));
    }
    if (node.target == "tosa::TRANSPOSE") return transpose_in_memory(original);
    if (node.target.contains("CONV") || node.target == "tosa::RESIZE") return with_channels_last(std::move(node));
    if (node.target == "tosa::RESCALE" && val_of(&node).sizes.size() >= 4) {
      node.args.push_back({"axis", {std::int64_t{1}}});
    }
    spelling_.keep(std::make_shared<const Node>(std::move(node)));
  }

  void with_channels_last(Node node) {
    const Node original = node;
    const std::vector<NodeId> inputs = node.inputs();
    const TensorVal& result = val_of(&original);
    const DimOrder order = channels_last_order(result.sizes.size());
    const bool is_resize = node.target == "tosa::RESIZE";
    if (is_resize) set_resize_parameters(node, val_of(graph_.find(inputs.at(0))).sizes, result.sizes);
    for (std::size_t i = 0; i < (is_resize ? 1 : 2); ++i) {
      node.args.at(i).value = {spelling_.add_permute(inputs.at(i), order)};
    }
    node.val = dense_val(result.dtype, permuted(result.sizes, order));
    spelling_.add_permute(spelling_.add(std::move(node)), inverse_of(order));
    spelling_.stand_for(original);
  }

  NodeId in_blob_order(NodeId id) {
    if (graph_.find(id) == nullptr) fail("a node reads one that is not in the graph");
    return spelling_.add_permute(id, order_in_blob(*graph_.find(id)));
  }

  /// Such a node leaves the logical tensor as it is, provided that it really leads from one order to the other.
  void transpose_in_memory(const Node& node) {
    const std::optional<Dims> dims = node.args.at(1).value.integers();
    if (!dims) fail("{} has no permutation", node.name);
    reshape_in_memory(node, spelling_.add_permute(in_blob_order(node.inputs().at(0)), *dims));
  }

  void reshape_in_memory(const Node& node, NodeId memory) {
    const DimOrder order = order_in_blob(node);
    const Dims sizes = permuted(val_of(&node).sizes, order);
    const NodeId reshaped =
        spelling_.add_call("aten::view_copy", {{"self", {memory}}, {"size", Argument::list_of(sizes)}},
                           dense_val(val_of(&node).dtype, sizes));
    spelling_.add_permute(reshaped, inverse_of(order));
    spelling_.stand_for(node);
  }

  const Graph& graph_;
  const Graph& first_;
  Spelling spelling_;
  bool keeps_pytorchs_sizes_;
  bool has_boundary_as_it_lies_;
  bool has_integer_elus_;
};

}  // namespace

GraphPtr spell_out_dialect(const Graph& graph, const Pipeline& pipeline) {
  return DialectSpelling(graph, pipeline).run();
}

DimOrder order_in_blob(const Node& node) {
  const auto text = node.extras.find("tosa_dim_order");
  if (text == node.extras.end() || text->second.size() < 2) return contiguous_order(val_of(&node).sizes.size());
  DimOrder order;
  for (const std::string_view dim : split(std::string_view(text->second).substr(1, text->second.size() - 2), ',')) {
    order.push_back(std::strtoll(std::string(dim).c_str(), nullptr, 10));
  }
  return order;
}

}  // namespace dimscope::tosa
