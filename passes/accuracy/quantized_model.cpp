#include "passes/accuracy/quantized_model.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_set>

#include "passes/accuracy/float_weights.hpp"
#include "passes/accuracy/partial_run.hpp"
#include "passes/snapshots/disagreement.hpp"
#include "passes/snapshots/exported_sizes.hpp"
#include "passes/snapshots/graph_traits.hpp"

namespace dimscope {
namespace {

bool only_serves_rounding(const Node& node) {
  return quantizes(node) || dequantizes(node) || node.target.contains("choose_qparams");
}

std::optional<Levels> levels_of(const Node& dequantize) {
  const auto integer = [&](std::string_view name) {
    return dequantize.arg(name) == nullptr ? nullptr : dequantize.arg(name)->get<std::int64_t>();
  };
  const double* scale = dequantize.arg("scale") == nullptr ? nullptr : dequantize.arg("scale")->get<double>();
  const std::int64_t* zero = integer("zero_point");
  const std::int64_t* lowest = integer("quant_min");
  const std::int64_t* highest = integer("quant_max");
  if (scale == nullptr || zero == nullptr || lowest == nullptr || highest == nullptr) return std::nullopt;
  const auto value_of = [&](std::int64_t code) {
    return (static_cast<double>(code) - static_cast<double>(*zero)) * *scale;
  };
  return Levels{*scale, value_of(*lowest), value_of(*highest)};
}

/// An export holds torchao's weights as objects, which the first decomposition takes apart.
bool has_every_weight(const Graph& graph, const Trace& trace) {
  const auto reads = last_reads(graph);
  return std::ranges::none_of(graph.nodes(), [&](const NodePtr& node) {
    const bool is_weight = node->kind == NodeKind::placeholder && !takes_argument(*node);
    return is_weight && reads.contains(node->id) && !trace.constants.contains(node->constant);
  });
}

class ModelReader {
 public:
  explicit ModelReader(QuantizedModel& model) : model_(model), graph_(model.graph()), weights_(*model.history) {}

  void read() {
    for (const NodePtr& node : graph_.nodes()) {
      if (node->kind != NodeKind::call && node->constant.empty()) varying_.insert(node->id);
      if (std::ranges::any_of(node->inputs(), [&](NodeId id) { return varying_.contains(id); })) {
        varying_.insert(node->id);
      }
      if (dequantizes(*node)) {
        add_rounding(*node);
      } else if (!only_serves_rounding(*node)) {
        add_operator(*node);
      }
    }
    for (const auto& [layer, site] : made_) add_site(layer, site);
    find_ends();
  }

 private:
  void add_rounding(const Node& dequantize) {
    const Node* codes = first_input(dequantize, graph_);
    if (codes == nullptr) return;
    if (!site_of_codes_.contains(codes->id)) site_of_codes_[codes->id] = new_site(dequantize, *codes);
    const std::optional<SiteId> site = site_of_codes_[codes->id];
    if (!site) return;
    model_.site_of[dequantize.id] = *site;
    const bool has_fixed_scale = model_.sites[*site].is_weight || model_.sites[*site].levels;
    if (has_fixed_scale && model_.calibration != nullptr && model_.calibration->ranges.contains(dequantize.id)) {
      model_.sites[*site].observed = model_.calibration->ranges.at(dequantize.id);
    }
  }

  std::optional<SiteId> new_site(const Node& dequantize, const Node& codes) {
    const SiteId id(model_.sites.size());
    Site site{.dequantize = dequantize.id, .is_weight = !varying_.contains(codes.id), .levels = levels_of(dequantize)};
    if (const Node* source = quantizes(codes) ? first_input(codes, graph_) : nullptr) {
      site.name = source->name;
      if (annotation_of(*source).output && (site.levels || model_.calibration != nullptr)) {
        site.maker = layer_of(*source);
      }
    } else if (const auto found = site.is_weight ? weights_.behind(dequantize, graph_) : std::nullopt) {
      site.float_weight = found->values;
      replaced_[id] = found->replaced;
    } else {
      model_.unknown_weights += site.is_weight ? 1 : 0;
      return std::nullopt;
    }
    if (site.maker) made_.emplace_back(*site.maker, id);
    model_.sites.push_back(std::move(site));
    return id;
  }

  void add_operator(const Node& node) {
    std::vector<SiteId> read;
    for (const NodeId input : node.inputs()) {
      if (model_.site_of.contains(input)) read.push_back(model_.site_of.at(input));
    }
    for (const SiteId site : read) model_.sites[site].is_output |= node.kind == NodeKind::output;
    const auto has_no_maker = [&](SiteId site) { return !model_.sites[site].maker; };
    if (read.empty() || !(annotation_of(node).inputs || std::ranges::any_of(read, has_no_maker))) return;
    const LayerId layer = layer_of(node);
    model_.asking_for[node.id] = layer;
    for (const SiteId site : read) add_site(layer, site);
    if (layer != no_layer) note_join(model_.layers[layer], read);
  }

  void add_site(LayerId id, SiteId site) {
    if (id == no_layer || std::ranges::contains(model_.layers[id].sites, site)) return;
    model_.layers[id].sites.push_back(site);
    if (replaced_.contains(site)) model_.layers[id].replaced = replaced_.at(site);
  }

  void note_join(Layer& layer, const std::vector<SiteId>& read) const {
    const Site& first = model_.sites[read.front()];
    const auto shares_scale = [&](SiteId other) {
      return other != read.front() && !model_.sites[other].is_weight && model_.sites[other].levels == first.levels;
    };
    const bool is_calibrated = first.observed && !first.observed->empty();
    if (is_calibrated && std::ranges::any_of(read, shares_scale)) layer.joined = first.levels;
  }

  /// Without a record of the calibration, every operator is taken to ask for the roundings beside it.
  [[nodiscard]] Annotation annotation_of(const Node& node) const {
    if (model_.calibration != nullptr) {
      const auto found = model_.calibration->annotations.find(node.id);
      return found == model_.calibration->annotations.end() ? Annotation{} : found->second;
    }
    const auto is_rounded = [&](NodeId id) { return model_.site_of.contains(id); };
    return {.inputs = std::ranges::any_of(node.inputs(), is_rounded), .output = node.kind == NodeKind::call};
  }

  /// An operator that is fused to the one before it, or only follows it, is of that one's layer.
  LayerId layer_of(const Node& node) {
    const Annotation annotation = annotation_of(node);
    const Node* input = first_input(node, graph_);
    if (node.kind != NodeKind::call) return no_layer;
    if (input != nullptr && annotation.follows && model_.site_of.contains(input->id)) {
      if (const std::optional<LayerId> maker = model_.sites[model_.site_of.at(input->id)].maker) return *maker;
    }
    if (input != nullptr && annotation.output && !annotation.inputs && model_.asking_for.contains(input->id)) {
      return model_.asking_for.at(input->id);
    }
    const auto [entry, is_new] = layer_of_module_.try_emplace(node.module, model_.layers.size());
    if (is_new) model_.layers.push_back({.module = node.module, .node = &node, .end = node.id});
    return entry->second;
  }

  /// A layer ends in the first tensor that it has quantized, else in its module's last operator.
  void find_ends() {
    for (const NodePtr& node : graph_.nodes()) {
      const auto layer = layer_of_module_.find(node->module);
      const bool gives_values = node->val.tensor() != nullptr && is_floating(node->val.tensor()->dtype);
      if (layer == layer_of_module_.end() || node->kind != NodeKind::call || only_serves_rounding(*node)) continue;
      if (gives_values) model_.layers[layer->second].end = node->id;
    }
    for (const auto& [layer, site] : made_ | std::views::reverse) {
      if (layer != no_layer) model_.layers[layer].end = model_.sites[site].dequantize;
    }
  }

  QuantizedModel& model_;
  const Graph& graph_;
  FloatWeights weights_;
  std::unordered_set<NodeId> varying_;  ///< What depends on the inputs.
  std::unordered_map<NodeId, std::optional<SiteId>> site_of_codes_;
  std::map<std::string, LayerId> layer_of_module_;
  std::map<SiteId, const FloatWeight*> replaced_;
  std::vector<std::pair<LayerId, SiteId>> made_;
};

void find_conversion(QuantizedModel& model) {
  const History& history = *model.history;
  for (const StepId id : history.passes()) {
    const Step& step = history.trace().steps[id];
    if (step.exclusion != Exclusion::unknown) model.exclusion = step.exclusion;
    if (step.calibration) model.calibration = step.calibration.get();
  }
  model.at = exported_snapshot(history);
  for (const LinkId link : history.links()) {
    const Step& step = history.step(link);
    const bool is_inside = step.parent && history.trace().steps[*step.parent].kind == StepKind::quantizer;
    if (step.kind == StepKind::quantizer && !is_inside) model.conversion = link;
    if (step.kind == StepKind::quantizer || is_inside) model.at = std::max(model.at, end_of(link));
  }
}

}  // namespace

LayerSet QuantizedModel::excluding(std::span<const LayerId> left_out) const {
  LayerSet set = every_layer(false);
  for (const LayerId outer : left_out) {
    set.layers[outer] = true;
    if (exclusion != Exclusion::module_name) continue;
    for (const LayerId inner : layer_ids()) {
      if (layers[inner].module.starts_with(layers[outer].module + ".")) set.layers[inner] = true;
    }
  }
  return set;
}

std::optional<QuantizedModel> find_quantized_model(const History& history) {
  QuantizedModel model{.history = &history};
  find_conversion(model);
  if (count_quantized(model.graph()) == 0) return std::nullopt;
  while (!has_every_weight(model.graph(), history.trace())) {
    if (model.at == history.last_snapshot()) throw CannotJudge("the trace lacks its weights");
    ++model.at;
  }
  const auto is_quantized = [](const auto& subgraph) { return count_quantized(*subgraph.second) > 0; };
  if (std::ranges::any_of(model.graph().subgraphs(), is_quantized)) {
    throw CannotJudge("it is quantized inside a branch or a loop");
  }
  ModelReader(model).read();
  if (model.layers.empty() ||
      (model.unknown_weights > 0 && !model.conversion && history.trace().float_weights.empty())) {
    throw CannotJudge("the trace lacks the float model, which capture stores at prepare_pt2e and quantize_");
  }
  return model;
}

}  // namespace dimscope
