#include "passes/accuracy/judge.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "passes/accuracy/fewest_layers.hpp"
#include "passes/accuracy/reasons.hpp"
#include "passes/snapshots/callers_quantization.hpp"
#include "passes/snapshots/trial_inputs.hpp"
#include "runtime/run.hpp"

namespace dimscope {
namespace {

constexpr std::string_view judging = "Comparing with the float model";

double sqnr_of(const OutputAccuracy& output) { return output.sqnr.value_or(most_decibels); }

bool has_dead_channels(const std::vector<OutputAccuracy>& outputs) {
  return std::ranges::any_of(outputs, [](const OutputAccuracy& output) { return output.dead.has_value(); });
}

bool reaches(const std::vector<OutputAccuracy>& outputs, double goal) {
  const auto is_enough = [&](const OutputAccuracy& output) { return sqnr_of(output) >= goal; };
  return std::ranges::all_of(outputs, is_enough) && !has_dead_channels(outputs);
}

/// One that has lost channels counts as the worst, unless another falls short.
std::size_t worst_of(const std::vector<OutputAccuracy>& outputs, double goal) {
  const auto rank = [&](const OutputAccuracy& output) {
    return std::tuple(std::min(sqnr_of(output), goal), !output.dead, sqnr_of(output), !output.sqnr);
  };
  return std::ranges::min_element(outputs, {}, rank) - outputs.begin();
}

std::optional<Outputs> run_program(const TracedCompile& compile, const Target& target, const OptionalArrays& inputs) {
  const CallersQuantization caller(compile.audit);
  Run run(compile.emitted->program, compile.emitted->method, {.target = target});
  run.start(as_program_inputs(caller.inputs_for(compile.audit.last_snapshot(), inputs)));
  run.finish();
  if (run.state() != Run::State::finished || run.prediction().has_error()) return std::nullopt;
  Evaluation evaluation;
  for (const ValuePair& output : run.outputs()) evaluation.outputs.push_back(output.faithful.transform(to_tensor));
  caller.restore_outputs(compile.audit.last_snapshot(), evaluation);
  return std::move(evaluation.outputs);
}

bool needs_calibration(const QuantizedModel& model) {
  return std::ranges::any_of(model.sites, [](const Site& site) {
    return !site.is_weight && site.levels && !(site.observed && site.observed->empty());
  });
}

std::vector<LayerAccuracy> rank_layers(const QuantizedModel& model, Study& study, const Accuracy& accuracy) {
  constexpr std::size_t most_suspects = 6;
  std::vector<LayerAccuracy> layers;
  for (const LayerId layer : model.layer_ids()) {
    layers.push_back(examine_layer(model, layer, study.profiles(), accuracy.outputs[accuracy.worst_output].dead));
  }
  // Of two that gain the same, the one with the plainer fault comes first.
  std::ranges::stable_sort(layers, {},
                           [](const LayerAccuracy& layer) { return std::pair(layer.reason, worst_sqnr(layer)); });
  if (!accuracy.is_ranked && layers.size() > most_suspects) layers.resize(most_suspects);

  std::vector<LayerId> ids;
  for (const LayerAccuracy& layer : layers) ids.emplace_back(layer.position);
  const std::vector<LayerFigures> weighed = study.weigh(ids, accuracy.worst_output);
  for (auto&& [layer, figures] : std::views::zip(layers, weighed)) {
    layer.gain = figures.gain;
    layer.own_sqnr = figures.own_sqnr;
    layer.sqnr = figures.sqnr;
  }
  std::ranges::stable_sort(layers, std::greater(), &LayerAccuracy::gain);
  return layers;
}

FloatPlan plan_for(const QuantizedModel& model, std::span<const LayerId> layers,
                   const std::vector<OutputAccuracy>& outputs) {
  FloatPlan plan{.sqnr = most_decibels, .exclusion = model.exclusion};
  for (const OutputAccuracy& output : outputs) plan.sqnr = std::min(plan.sqnr, sqnr_of(output));
  for (const LayerId id : layers) {
    const Layer& layer = model.layers[id];
    plan.modules.push_back(layer.module);
    if (layer.replaced == nullptr) {
      plan.for_quantizer.push_back(layer.module);
    } else {
      plan.for_filter_fn.push_back(layer.replaced->module);
      plan.has_filter_fn = plan.has_filter_fn || layer.replaced->is_filtered;
    }
  }
  return plan;
}

/// Where several layers each ruin the output, no one of them gains anything. Their own errors still show them.
std::vector<std::vector<LayerId>> orders_to_try(const QuantizedModel& model, const Accuracy& accuracy) {
  std::vector<const LayerAccuracy*> layers;
  for (const LayerAccuracy& layer : accuracy.layers) {
    if (!layer.module.empty() || model.exclusion != Exclusion::module_name) layers.push_back(&layer);
  }
  const auto ids = std::views::transform([](const LayerAccuracy* layer) { return LayerId(layer->position); }) |
                   std::ranges::to<std::vector>();
  std::vector<std::vector<LayerId>> orders{layers | ids};
  std::ranges::stable_sort(layers, {},
                           [](const LayerAccuracy* layer) { return layer->own_sqnr.value_or(most_decibels); });
  orders.push_back(layers | ids);
  std::ranges::stable_sort(layers, {}, &LayerAccuracy::reason);
  if ((layers | ids) != orders.back()) orders.push_back(layers | ids);
  return orders;
}

std::optional<FloatPlan> choose_plan(const QuantizedModel& model, Study& study, const Accuracy& accuracy) {
  if (reaches(accuracy.outputs, accuracy.goal())) return plan_for(model, {}, accuracy.outputs);
  std::map<std::vector<bool>, std::vector<OutputAccuracy>> tried;
  const auto outputs_with = [&](std::span<const LayerId> layers) -> const std::vector<OutputAccuracy>& {
    const LayerSet in_float = model.excluding(layers);
    if (!tried.contains(in_float.layers)) {
      tried[in_float.layers] = study.judge(in_float, "Choosing what to keep in float");
    }
    return tried.at(in_float.layers);
  };
  const auto suffices = [&](std::span<const LayerId> layers) { return reaches(outputs_with(layers), accuracy.goal()); };
  const std::optional<std::vector<LayerId>> layers = fewest_layers(orders_to_try(model, accuracy), suffices);
  if (!layers) return std::nullopt;
  return plan_for(model, *layers, outputs_with(*layers));
}

}  // namespace

std::optional<Accuracy> judge_accuracy(const TracedCompile& compile, const Target* device,
                                       const AccuracyRequest& request, const Study::Progress& progress) {
  const std::optional<QuantizedModel> model = find_quantized_model(compile.audit);
  if (!model) return std::nullopt;
  const Samples samples = choose_samples(*model, request.batches);
  Study study(*model, samples, progress);
  if (request.ranks_layers) study.profiles();  // First, since its run of the float model serves the judging too.
  std::optional<std::vector<OutputAccuracy>> of_program;
  if (device != nullptr && compile.emitted) {
    of_program =
        study.judge([&](const OptionalArrays& inputs) { return run_program(compile, *device, inputs); }, judging);
  }

  Accuracy accuracy{.source = samples.source,
                    .may_be_dummy = samples.source == SampleSource::example && needs_calibration(*model),
                    .is_of_program = of_program.has_value(),
                    .unknown_weights = model->unknown_weights,
                    .outputs = of_program ? *of_program : study.judge(model->every_layer(false), judging),
                    .least_sqnr = request.least_sqnr,
                    .is_ranked = request.ranks_layers,
                    .conversion = model->conversion};
  if (std::ranges::none_of(accuracy.outputs, [](const OutputAccuracy& output) { return output.sqnr.has_value(); })) {
    throw CannotJudge("none of its outputs is a float that differs from 0");
  }
  accuracy.calls = study.call_count();
  accuracy.worst_output = worst_of(accuracy.outputs, accuracy.goal());
  if (model->at > 0) accuracy.step = compile.audit.step_id(link_into(model->at));
  for (const Layer& layer : model->layers) {
    if (layer.replaced != nullptr) accuracy.quantized_at = layer.replaced->quantized_at;
  }
  if (accuracy.is_ranked || !reaches(accuracy.outputs, accuracy.goal())) {
    accuracy.layers = rank_layers(*model, study, accuracy);
  }
  if (accuracy.is_ranked) accuracy.plan = choose_plan(*model, study, accuracy);
  return accuracy;
}

FloatTrial judge_with_float(const History& history, std::vector<Batch> batches, const std::set<std::string>& modules,
                            const Study::Progress& progress) {
  const std::optional<QuantizedModel> model = find_quantized_model(history);
  if (!model) throw CannotJudge("nothing in it is quantized");
  std::vector<LayerId> layers;
  for (const LayerId layer : model->layer_ids()) {
    if (modules.contains(model->layers[layer].module)) layers.push_back(layer);
  }
  const Samples samples = choose_samples(*model, std::move(batches));
  const std::vector<OutputAccuracy> outputs = Study(*model, samples, progress).judge(model->excluding(layers), judging);
  return {plan_for(*model, layers, outputs), outputs};
}

}  // namespace dimscope
