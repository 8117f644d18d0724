#include "views/reports/accuracy_report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "model/base/text.hpp"
#include "model/formats/json.hpp"
#include "passes/diagnosis/wording/accuracy_words.hpp"

namespace dimscope {
namespace {

constexpr std::size_t most_rows = 10;

Json rounded(std::optional<double> decibels) {
  return decibels ? Json(std::round(*decibels * 100) / 100 + 0.0) : Json();
}

Json layer_json(const LayerAccuracy& layer) {
  return {{"module", layer.module},
          {"node", layer.node.name},
          {"source", layer.node.source.known() ? Json(layer.node.source.location()) : Json()},
          {"gain_db", rounded(layer.gain)},
          {"own_sqnr_db", rounded(layer.own_sqnr)},
          {"sqnr_db", rounded(layer.sqnr)},
          {"reason", describe_reason(layer)}};
}

std::string layers_text(const std::vector<LayerAccuracy>& layers) {
  const auto shown = layers | std::views::take(most_rows);
  std::size_t width = 0;
  for (const LayerAccuracy& layer : shown) width = std::max(width, printable(module_label(layer.module)).size());
  constexpr std::string_view row = "  {:>9}  {:>8}  {:{}}  {}\n";
  width = std::max<std::size_t>(width, 5);
  std::string text = "What the output gains if one layer stays in float, and that layer's own SQNR:\n";
  text += fmt::format(row, "gain", "own", "layer", width, "reason");
  for (const LayerAccuracy& layer : shown) {
    text += fmt::format(row, gain_text(layer.gain), decibels_text(layer.own_sqnr),
                        printable(module_label(layer.module)), width, printable(describe_reason(layer)));
  }
  if (layers.size() > most_rows) {
    text += fmt::format("  and {} that gain less; --json and -o list them all\n", layers.size() - most_rows);
  }
  return text;
}

page::Chart chart_of(const Accuracy& accuracy) {
  std::vector<const LayerAccuracy*> layers;
  for (const LayerAccuracy& layer : accuracy.layers) layers.push_back(&layer);
  std::ranges::sort(layers, {}, &LayerAccuracy::position);
  page::Chart chart{.caption = "SQNR along the model",
                    .unit = "dB",
                    .series = {{"In the quantized model"}, {"On exact inputs"}},
                    .goal = accuracy.goal()};
  for (const LayerAccuracy* layer : layers) {
    chart.labels.push_back(module_label(layer->module));
    chart.series[0].values.push_back(layer->sqnr);
    chart.series[1].values.push_back(layer->own_sqnr);
  }
  return chart;
}

page::Table table_of(const Accuracy& accuracy) {
  page::Table table{"What the output gains if one layer stays in float",
                    {"Layer", "Gain", "Own SQNR", "Reason", "Source"}};
  for (const LayerAccuracy& layer : accuracy.layers) {
    const bool is_kept = accuracy.plan && std::ranges::contains(accuracy.plan->modules, layer.module);
    table.rows.push_back({{module_label(layer.module), is_kept ? page::Tone::warning : page::Tone::plain},
                          {gain_text(layer.gain)},
                          {decibels_text(layer.own_sqnr)},
                          {describe_reason(layer), page::Tone::plain, false},
                          {layer.node.source.location()}});
  }
  return table;
}

}  // namespace

std::string decibels_text(std::optional<double> decibels) {
  if (decibels >= most_decibels) return "exact";
  return decibels ? fmt::format("{:.1f} dB", *decibels) : "-";
}

std::string output_text(const OutputAccuracy& output) {
  if (!output.sqnr) return "not judged: it is no float, or all zero";
  std::string text = decibels_text(output.sqnr);
  if (output.top1_agreement) text += fmt::format(", top-1 agrees in {:.0f}%", 100 * *output.top1_agreement);
  if (output.dead) text += "; " + describe(*output.dead);
  return text;
}

std::string accuracy_caption(const Accuracy& accuracy) {
  return fmt::format("SQNR of the {} against the float model, on {}",
                     accuracy.is_of_program ? "program" : "quantized graph", describe_samples(accuracy));
}

std::string plan_text(const Accuracy& accuracy) {
  if (!accuracy.plan) return fmt::format("No set of modules in float reaches {:g} dB.", accuracy.goal());
  if (accuracy.plan->modules.empty()) {
    return fmt::format("Nothing need stay in float to reach {:g} dB.", accuracy.goal());
  }
  const auto labels = accuracy.plan->modules | std::views::transform(module_label) | std::ranges::to<std::vector>();
  const bool is_exact = accuracy.plan->sqnr >= most_decibels;
  return fmt::format(
      "Keep {} in float, {}.", python_for(*accuracy.plan).empty() ? listed(labels) : some_of(labels),
      is_exact ? "which leaves nothing quantized" : fmt::format("for about {:.1f} dB", accuracy.plan->sqnr));
}

std::string accuracy_text(const Accuracy& accuracy) {
  std::string text = accuracy_caption(accuracy) + ":\n";
  for (const auto& [index, output] : std::views::enumerate(accuracy.outputs)) {
    text += fmt::format("  output {}  {}\n", index, output_text(output));
  }
  text += fmt::format("\n{}\n{}\n", layers_text(accuracy.layers), printable(plan_text(accuracy)));
  for (const std::string& line : accuracy.plan ? python_for(*accuracy.plan) : std::vector<std::string>()) {
    text += printable(line) + "\n";
  }
  return text;
}

Json accuracy_json(const Accuracy& accuracy) {
  Json json = {{"outputs", Json::array()}, {"layers", Json::array()}};
  for (const OutputAccuracy& output : accuracy.outputs) {
    json["outputs"].push_back({{"sqnr_db", rounded(output.sqnr)}, {"top1_agreement", output.top1_agreement}});
  }
  for (const LayerAccuracy& layer : accuracy.layers) json["layers"].push_back(layer_json(layer));
  const std::optional<FloatPlan>& plan = accuracy.plan;
  json["keep_in_float"] = plan ? Json(plan->modules) : Json();
  json["promised_sqnr_db"] = plan ? rounded(plan->sqnr) : Json();
  json["python"] = plan ? python_for(*plan) : std::vector<std::string>();
  return json;
}

std::vector<page::Block> accuracy_blocks(const Accuracy& accuracy) {
  page::Table outputs{accuracy_caption(accuracy)};
  for (const auto& [index, output] : std::views::enumerate(accuracy.outputs)) {
    outputs.rows.push_back(
        {{fmt::format("Output {}", index), page::Tone::plain, false}, {output_text(output), page::Tone::plain, false}});
  }
  page::Table python;
  for (const std::string& line : accuracy.plan ? python_for(*accuracy.plan) : std::vector<std::string>()) {
    python.rows.push_back({{"Python", page::Tone::plain, false}, {line}});
  }
  std::vector<page::Block> blocks{page::Heading{2, "Accuracy"}, outputs, page::Paragraph{plan_text(accuracy)}};
  if (!python.rows.empty()) blocks.emplace_back(std::move(python));
  blocks.emplace_back(chart_of(accuracy));
  blocks.emplace_back(table_of(accuracy));
  return blocks;
}

}  // namespace dimscope
