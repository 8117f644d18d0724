#include "passes/accuracy/study.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "passes/snapshots/trial_inputs.hpp"

namespace dimscope {
namespace {

constexpr std::uint64_t room_for_a_run = std::uint64_t{384} << 20;
constexpr std::int64_t most_reference_elements = 1 << 24;

void add(Noise& noise, const std::optional<Tensor>& actual, const std::optional<Tensor>& exact) {
  if (actual && exact && actual->sizes == exact->sizes) noise.add(*actual, *exact);
}

}  // namespace

Study::Study(const QuantizedModel& model, const Samples& samples, Progress progress)
    : model_(model), samples_(samples), progress_(std::move(progress)) {}

void Study::report(double of_call) const {
  if (progress_ && !progress_(done_ + of_call * share_of_call_, activity_)) throw CannotJudge("it was cancelled");
}

void Study::for_each_call(std::string_view activity, const std::function<bool(const OptionalArrays&)>& visit) {
  activity_ = activity;
  call_ = 0;
  done_ = 0;
  for (const Batch& batch : samples_.batches) {
    const OptionalArrays arrays = batch.read();
    const std::vector<OptionalArrays> calls = calls_in(arrays, *model_.history);
    if (calls.empty()) fail("{}: {}", batch.name, describe_misfit(arrays, *model_.history));
    share_of_call_ = 1 / static_cast<double>(samples_.batches.size() * calls.size());
    for (const OptionalArrays& inputs : calls) {
      report(0);
      if (!graph_ || sizes_in(inputs) != sizes_) graph_.emplace(model_, inputs);
      sizes_ = sizes_in(inputs);
      if (!visit(inputs)) return;
      ++call_;
      done_ += share_of_call_;
    }
  }
  call_count_ = call_;
}

Outputs Study::float_outputs(const OptionalArrays& inputs) {
  if (call_ < references_.size()) return references_[call_];
  const Nodes nodes = graph_->nodes(model_.every_layer(true));
  return remembered(graph_->compute(nodes, inputs, graph_->outputs(nodes)));
}

Outputs Study::remembered(Outputs reference) {
  if (call_ != references_.size()) return reference;
  for (const std::optional<Tensor>& output : reference) reference_elements_ += output ? output->numel() : 0;
  if (reference_elements_ <= most_reference_elements) references_.push_back(reference);
  return reference;
}

KeptRun Study::kept_run(const LayerSet& in_float, const OptionalArrays& inputs) {
  KeptRun run(graph_->nodes(in_float), room_for_a_run);
  graph_->compute(run.nodes(), inputs, graph_->outputs(run.nodes()), nullptr, &run);
  return run;
}

/// Empty unless they are needed.
std::vector<Interval> Study::own_ranges(const LayerSet& in_float) {
  const auto stops_sharing = [&](LayerId layer) { return in_float.contains(layer) && model_.layers[layer].joined; };
  std::vector<Interval> ranges;
  if (std::ranges::none_of(model_.layer_ids(), stops_sharing)) return ranges;
  for (const RoundingProfile& profile : profiles()) ranges.push_back(profile.exact.range());
  return ranges;
}

std::optional<std::vector<OutputAccuracy>> Study::judge(
    const std::function<std::optional<Outputs>(const OptionalArrays&)>& run, std::string_view activity) {
  std::vector<OutputTally> tallies;
  bool has_run = true;
  for_each_call(activity, [&](const OptionalArrays& inputs) {
    const std::optional<Outputs> actual = run(inputs);
    const Outputs exact = actual ? float_outputs(inputs) : Outputs();
    has_run = actual && actual->size() >= exact.size();
    tallies.resize(exact.size());
    for (std::size_t i = 0; has_run && i < exact.size(); ++i) {
      const std::optional<Tensor>& output = (*actual)[actual->size() - exact.size() + i];
      if (output && exact[i]) tallies[i].add(*output, *exact[i]);
      has_run = output || !exact[i];
    }
    return has_run;
  });
  if (!has_run) return std::nullopt;
  return tallies | std::views::transform(&OutputTally::result) | std::ranges::to<std::vector>();
}

std::vector<OutputAccuracy> Study::judge(const LayerSet& in_float, std::string_view activity) {
  const std::vector<Interval> ranges = own_ranges(in_float);
  const auto run = [&](const OptionalArrays& inputs) {
    const Nodes nodes = graph_->nodes(in_float, ranges);
    return std::optional(graph_->compute(nodes, inputs, graph_->outputs(nodes)));
  };
  return judge(run, activity).value_or(std::vector<OutputAccuracy>());
}

const std::vector<RoundingProfile>& Study::profiles() {
  if (!profiles_.empty()) return profiles_;
  std::vector<RoundingProfile> profiles(model_.sites.size());
  for_each_call("Looking at each tensor's range", [&](const OptionalArrays& inputs) {
    const KeptRun exact = kept_run(model_.every_layer(true), inputs);
    remembered(graph_->compute(exact.nodes(), inputs, graph_->outputs(exact.nodes()), &exact));
    for (const auto& [site, profile] : std::views::zip(model_.sites, profiles)) {
      if (site.is_weight && call_ > 0) continue;
      if (!graph_->has(site.dequantize)) continue;
      const Outputs both =
          graph_->compute(exact.nodes(), inputs, {{site.dequantize}, {graph_->unrounded(site.dequantize)}}, &exact);
      if (both[0] && both[1]) profile.add(*both[0], *both[1], site.levels);
    }
    return true;
  });
  return profiles_ = std::move(profiles);
}

std::vector<LayerFigures> Study::weigh(std::span<const LayerId> layers, std::size_t output) {
  const std::vector<Interval> ranges = own_ranges(model_.every_layer(true));
  Noise as_it_is;
  std::vector<LayerNoise> noises(layers.size());
  for_each_call("Trying each layer in float", [&](const OptionalArrays& inputs) {
    const KeptRun exact = kept_run(model_.every_layer(true), inputs);
    const KeptRun quantized = kept_run(model_.every_layer(false), inputs);
    const auto value_in = [&](const Nodes& nodes, const Argument& wanted, const KeptRun& earlier) {
      return graph_->compute(nodes, inputs, {wanted}, &earlier).front();
    };
    const auto output_of = [&](const Nodes& nodes, const KeptRun& earlier) {
      return value_in(nodes, graph_->outputs(nodes).at(output), earlier);
    };
    const std::optional<Tensor> reference = output_of(exact.nodes(), exact);
    add(as_it_is, output_of(quantized.nodes(), quantized), reference);
    for (std::size_t i = 0; i < layers.size(); ++i) {
      report(static_cast<double>(i) / static_cast<double>(layers.size()));
      LayerSet only_it = model_.every_layer(false);
      LayerSet all_but_it = model_.every_layer(true);
      only_it.layers[layers[i]] = true;
      all_but_it.layers[layers[i]] = false;
      add(noises[i].output, output_of(graph_->nodes(only_it, ranges), quantized), reference);

      const NodeId end = model_.layers[layers[i]].end;
      if (!graph_->has(end)) continue;
      const std::optional<Tensor> result = value_in(exact.nodes(), {graph_->unrounded(end)}, exact);
      add(noises[i].own, value_in(graph_->nodes(all_but_it), {end}, exact), result);
      add(noises[i].so_far, value_in(quantized.nodes(), {end}, quantized), result);
    }
    return true;
  });
  std::vector<LayerFigures> figures;
  for (const LayerNoise& noise : noises) {
    const double gain = noise.output.decibels().value_or(0) - as_it_is.decibels().value_or(0);
    figures.push_back({gain, noise.own.decibels(), noise.so_far.decibels()});
  }
  return figures;
}

}  // namespace dimscope
