#include "passes/accuracy/mixed_graph.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "passes/snapshots/graph_traits.hpp"

namespace dimscope {
namespace {

constexpr std::uint64_t room_for_weights = std::uint64_t{2} << 30;

void redirect(Argument& argument, NodeId from, NodeId to) {
  if (argument == Argument{from}) argument.value = to;
  if (auto* items = std::get_if<Argument::List>(&argument.value)) {
    for (Argument& item : *items) redirect(item, from, to);
  }
}

NodePtr redirected(Node node, NodeId from, NodeId to) {
  for (NamedArgument& argument : node.args) redirect(argument.value, from, to);
  return std::make_shared<const Node>(std::move(node));
}

/// A quantize or dequantize node with the scale that an observer of that range alone would choose.
NodePtr rescaled(Node node, const Levels& old, Interval own) {
  own = {std::clamp(own.lowest, old.lowest, 0.0), std::clamp(own.highest, 0.0, old.highest)};
  const bool is_symmetric = std::abs(old.lowest + old.highest) <= 1.5 * old.step;
  if (is_symmetric) own = {-std::max(-own.lowest, own.highest), std::max(-own.lowest, own.highest)};
  const double step = std::max(old.step * own.width() / (old.highest - old.lowest), 1e-9);
  const std::int64_t shift = std::llround(old.lowest / old.step - own.lowest / step);
  for (auto& [name, argument] : node.args) {
    const auto* zero = argument.get<std::int64_t>();
    if (name == "scale") argument.value = step;
    if (name == "zero_point" && zero != nullptr && !is_symmetric) argument.value = *zero + shift;
  }
  return std::make_shared<const Node>(std::move(node));
}

}  // namespace

MixedGraph::MixedGraph(const QuantizedModel& model, const OptionalArrays& inputs)
    : model_(model), lowered_(lowered_for(model.graph(), model.history->trace(), inputs)) {
  if (lowered_->output() == nullptr || lowered_->output()->args.empty()) throw CannotJudge("the graph has no output");
  // From the top, where neither a trace's ids nor a lowering's are.
  const auto id_for = [](SiteId site) { return NodeId(std::numeric_limits<std::uint32_t>::max() - site); };
  const auto site_ids = first_ids<SiteId>(model.sites.size());
  for (const SiteId site : site_ids) {
    if (model.sites[site].float_weight) nodes_.push_back(std::make_shared<const Node>(Node{.id = id_for(site)}));
  }
  for (const NodePtr& node : lowered_->nodes()) {
    nodes_.push_back(node);
    note_readings(nodes_.size() - 1);
    const auto site = model.site_of.find(node->id);
    const Node* codes = first_input(*node, *lowered_);
    if (site == model.site_of.end() || codes == nullptr) continue;
    const Node* source = first_input(*codes, *lowered_);
    if (!model.sites[site->second].float_weight && source == nullptr) continue;
    source_of_[node->id] = model.sites[site->second].float_weight ? id_for(site->second) : source->id;
  }
  weights_.emplace(nodes_, room_for_weights);
  for (const SiteId site : site_ids) {
    if (model.sites[site].float_weight) weights_->pin(id_for(site), *model.sites[site].float_weight);
  }
}

std::optional<LayerId> MixedGraph::asker_for(const Node& reader) const {
  const bool is_original = model_.graph().find(reader.id) != nullptr || reader.origins.empty();
  const auto found = model_.asking_for.find(is_original ? reader.id : reader.origins.front());
  return found == model_.asking_for.end() ? std::nullopt : std::optional(found->second);
}

void MixedGraph::note_readings(std::size_t position) {
  for (const NodeId input : nodes_[position]->inputs()) {
    if (!source_of_.contains(input)) continue;
    const SiteId site = model_.site_of.at(input);
    Reading reading{position, input};
    if (const std::optional<LayerId> maker = model_.sites[site].maker) reading.askers.push_back(*maker);
    if (const std::optional<LayerId> asker = asker_for(*nodes_[position])) reading.askers.push_back(*asker);
    if (reading.askers.empty()) {
      // The lowering has dropped the operator that read it, such as an idle dropout.
      const auto owner = std::ranges::find_if(
          model_.layers, [&](const Layer& layer) { return std::ranges::contains(layer.sites, site); });
      reading.askers.push_back(owner == model_.layers.end() ? no_layer : LayerId(owner - model_.layers.begin()));
    }
    readings_.push_back(std::move(reading));
  }
}

Nodes MixedGraph::nodes(const LayerSet& in_float, std::span<const Interval> own_ranges) const {
  Nodes nodes = nodes_;
  std::unordered_map<NodeId, NodeId> skipped;  // Of a quantize node that reads a rounded tensor.
  for (const Reading& reading : readings_) {
    if (!std::ranges::all_of(reading.askers, [&](LayerId layer) { return in_float.contains(layer); })) continue;
    NodePtr& reader = nodes[reading.reader];
    NodeId source = source_of_.at(reading.dequantize);
    const NodeId codes = first_input(*lowered_->find(reading.dequantize), *lowered_)->id;
    if (skipped.contains(codes)) source = skipped.at(codes);
    if (quantizes(*reader)) skipped[reader->id] = source;
    reader = redirected(*reader, reading.dequantize, source);
  }
  for (const LayerId layer : model_.layer_ids()) {
    const std::optional<Levels>& shared = model_.layers[layer].joined;
    if (shared && in_float.contains(layer) && !own_ranges.empty()) unshare(nodes, *shared, own_ranges);
  }
  return nodes;
}

void MixedGraph::unshare(Nodes& nodes, const Levels& shared, std::span<const Interval> own_ranges) const {
  if (!(shared.step > 0 && shared.lowest <= 0 && shared.highest > 0)) return;
  std::unordered_map<NodeId, SiteId> of_codes;
  for (NodePtr& node : nodes | std::views::reverse) {
    const auto& sites = quantizes(*node) ? of_codes : model_.site_of;
    const auto site = sites.find(node->id);
    if (site == sites.end() || model_.sites[site->second].is_weight || model_.sites[site->second].levels != shared) {
      continue;
    }
    const SiteId id = site->second;
    if (dequantizes(*node)) of_codes[node->inputs().front()] = id;
    if (!own_ranges[id].empty()) node = rescaled(*node, shared, own_ranges[id]);
  }
}

Argument::List MixedGraph::outputs(const Nodes& nodes) const {
  const Argument& all = nodes.back()->args.front().value;
  Argument::List results = all.get<Argument::List>() == nullptr ? Argument::List{all} : *all.get<Argument::List>();
  results.erase(results.begin(),
                results.end() - std::min<std::ptrdiff_t>(count_user_outputs(model_.graph()), std::ssize(results)));
  return results;
}

NodeId MixedGraph::unrounded(NodeId id) const {
  while (source_of_.contains(id)) id = source_of_.at(id);
  return id;
}

std::vector<std::optional<Tensor>> MixedGraph::compute(const Nodes& nodes, const OptionalArrays& inputs,
                                                       const Argument::List& wanted, const KeptRun* earlier,
                                                       KeptRun* kept) {
  std::vector<const KeptRun*> runs{&*weights_};
  if (earlier != nullptr) runs.push_back(earlier);
  const auto keep = [&](const Node& node, const Tensor& tensor) {
    const auto site = model_.site_of.find(node.id);
    const bool is_weight = site != model_.site_of.end() && model_.sites[site->second].is_weight;
    if (kept != nullptr) (is_weight ? *weights_ : *kept).keep(node, tensor);
  };
  return compute_part({nodes, lowered_->subgraphs(), model_.history->trace(), inputs}, wanted, runs,
                      {.on_result = keep});
}

}  // namespace dimscope
