#include "runtime/backends/tosa/folded_qparams.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "model/base/text.hpp"
#include "runtime/backends/spelling.hpp"

namespace dimscope::tosa {
namespace {

bool only_moves_codes(const Node& node) {
  static const std::vector<std::string_view> names = split(
      "_clone_dim_order _to_copy _to_dim_order_copy alias_copy amax amin argmax argmin as_strided_copy cat clone copy "
      "embedding expand_copy flip gather getitem index index_put index_select max maximum min minimum permute_copy "
      "repeat roll select_copy slice_copy slice_scatter split_copy split_with_sizes_copy squeeze_copy t_copy "
      "transpose_copy unbind_copy unfold_copy unsqueeze_copy upsample_nearest2d view_copy where",
      ' ');
  return std::ranges::contains(names, short_operator_name(node.target));
}

bool is_of_pytorch(const Node& node) {
  return node.target.starts_with("aten::") || node.target.starts_with("dim_order_ops::") ||
         node.target == targets::getitem;
}

std::vector<NamedArgument> arguments_for(NodeId input, const QParams& qparams, DType result) {
  Argument::List scales;
  for (const double scale : qparams.scales) scales.push_back({scale});
  return {{"input", {input}},
          {"scales", {std::move(scales)}},
          {"zero_points", Argument::list_of(qparams.zero_points)},
          {"axis", {qparams.axis}},
          {"lowest", {static_cast<double>(qparams.lowest)}},
          {"highest", {static_cast<double>(qparams.highest)}},
          {"dtype", {result}}};
}

class Unfolding {
 public:
  Unfolding(const Graph& graph, const Pipeline& pipeline)
      : graph_(graph),
        spelling_(graph),
        are_bounds_codes_(pipeline.has_run("QuantizeClampArgumentsPass") ||
                          pipeline.has_run("QuantizedClampActivationPass")) {}

  GraphPtr run() && {
    for (const NodePtr& node : graph_.nodes()) {
      const bool has_qparams = !node->input_qparams.empty() || !node->output_qparams.empty();
      if (!has_qparams || node->target.starts_with("higher_order::")) {
        note_dtype(*node);
        spelling_.keep(node);
      } else {
        unfold(*node);
      }
    }
    return std::move(spelling_).finish();
  }

 private:
  /// A retrace takes no account of the meta keys, so that the val of a quantized sigmoid says float32.
  void note_dtype(const Node& node) {
    const std::vector<NodeId> inputs = node.inputs();
    const bool follows_input =
        node.kind == NodeKind::call && only_moves_codes(node) && node.arg("dtype") == nullptr && !inputs.empty();
    const auto source =
        follows_input ? codes_.find(node.target.contains("where") ? inputs.back() : inputs.front()) : codes_.end();
    const TensorVal* val = node.val.at(0);
    if (source != codes_.end() && (val == nullptr || is_floating(val->dtype))) {
      codes_[node.id] = source->second;
    } else if (val != nullptr && is_integer(val->dtype)) {
      codes_[node.id] = val->dtype;
    }
  }

  [[nodiscard]] bool holds(const Argument& argument, DType dtype) const {
    const auto* id = argument.get<NodeId>();
    return id != nullptr && codes_.contains(*id) && codes_.at(*id) == dtype;
  }

  [[nodiscard]] bool computes_on_reals(const Node& node) const {
    if (node.kind != NodeKind::call || !is_of_pytorch(node)) return false;
    if (std::ranges::any_of(node.inputs(), [&](NodeId id) { return unquantized_.contains(id); })) return true;
    if (only_moves_codes(node) || (are_bounds_codes_ && short_operator_name(node.target) == "clamp")) return false;
    if (node.inputs().empty() || short_operator_name(node.target) == "full_like") return !node.output_qparams.empty();
    return std::ranges::any_of(node.input_qparams, [&](const auto& entry) {
      const auto& [position, qparams] = entry;
      return position < node.args.size() && holds_codes(qparams->dtype) &&
             holds(node.args[position].value, qparams->dtype);
    });
  }

  /// Up to 1.2, the bias of a convolution on 16 bits is taken out, and what is left gives bare sums.
  static bool gives_bare_sums(const Node& node) {
    return node.target == "aten::convolution" && node.input_qparams.contains(2) && node.args.size() > 2 &&
           node.args[2].value.is_none();
  }

  void dequantize_operands(Node& node, const FoldedQParams& folded, bool keeps_units) {
    const DType dtype = keeps_units ? DType::float64 : DType::float32;
    for (const auto& [position, qparams] : folded) {
      const auto* id = position < node.args.size() ? node.args[position].value.get<NodeId>() : nullptr;
      if (id == nullptr || !codes_.contains(*id)) continue;
      QParams used = *qparams;
      if (keeps_units) used.scales = {1};
      node.args[position].value = {
          spelling_.add_call("tosa::dequantize_folded", arguments_for(*id, used, dtype), spelling_.val_as(*id, dtype))};
    }
  }

  void unfold(const Node& original) {
    Node node = original;
    node.input_qparams.clear();
    node.output_qparams.clear();
    if (!computes_on_reals(original)) {
      note_dtype(node);
      return spelling_.keep(std::make_shared<const Node>(std::move(node)));
    }
    dequantize_operands(node, original.input_qparams, gives_bare_sums(original));
    const bool is_comparison = node.val.at(0) != nullptr && node.val.at(0)->dtype == DType::boolean;
    if (!is_comparison) make_float(node);
    const NodeId result = spelling_.add(std::move(node));
    if (gives_bare_sums(original)) {
      quantize(original, result,
               {.scales = {1},
                .zero_points = {0},
                .lowest = -(1LL << 47),
                .highest = (1LL << 47) - 1,
                .dtype = DType::int64});
    } else if (!is_comparison && !original.val.is_tuple && !original.output_qparams.empty()) {
      // Padding is written with the input's codes.
      const bool keeps_scale = original.target == "aten::constant_pad_nd" && original.input_qparams.contains(0);
      quantize(original, result, *(keeps_scale ? original.input_qparams : original.output_qparams).begin()->second);
    } else if (!is_comparison) {
      unquantized_.insert(original.id);
    }
    spelling_.stand_for(original);
  }

  static void make_float(Node& node) {
    for (NamedArgument& argument : node.args) {
      if (argument.name == "dtype") argument.value = {DType::float32};
    }
    if (node.val.at(0) != nullptr) node.val.items[0]->dtype = DType::float32;
  }

  void quantize(const Node& original, NodeId result, const QParams& qparams) {
    spelling_.add_call("tosa::quantize_folded", arguments_for(result, qparams, qparams.dtype),
                       spelling_.val_as(result, qparams.dtype));
    codes_[original.id] = qparams.dtype;
  }

  const Graph& graph_;
  Spelling spelling_;
  bool are_bounds_codes_;
  std::unordered_map<NodeId, DType> codes_;  ///< The nodes that give integers.
  std::unordered_set<NodeId> unquantized_;   ///< Those that give reals, for a later node to quantize.
};

}  // namespace

GraphPtr unfold_qparams(const Graph& graph, const Pipeline& pipeline) {
  const auto has_qparams = [](const NodePtr& node) {
    return !node->input_qparams.empty() || !node->output_qparams.empty();
  };
  return std::ranges::any_of(graph.nodes(), has_qparams) ? Unfolding(graph, pipeline).run() : nullptr;
}

}  // namespace dimscope::tosa
