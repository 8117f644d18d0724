#include "passes/diagnosis/wording/accuracy_words.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "model/base/text.hpp"
#include "model/formats/json.hpp"
#include "passes/diagnosis/wording/phrases.hpp"

namespace dimscope {
namespace {

/// Less is within what two ways of rounding differ by.
constexpr double telling_gain = 1;

std::string percent(double part, double whole) {
  const double share = whole == 0 ? 0 : 100 * part / whole;
  return share < 10 ? fmt::format("{:.2g}%", share) : fmt::format("{:.0f}%", share);
}

std::string span_text(double lowest, double highest) { return fmt::format("{:.3g} to {:.3g}", lowest, highest); }

std::string details_of(const RoundedTensor& tensor, Reason reason) {
  const RoundingProfile& profile = tensor.profile;
  const Interval& values = profile.exact.range();
  const Levels levels = tensor.levels.value_or(Levels{0, profile.rounded.lowest, profile.rounded.highest});
  const std::string name = describe(tensor);
  switch (reason) {
    case Reason::never_calibrated:
      return fmt::format("the observer of its {} saw no data, so its scale is a default", name);
    case Reason::outlier_in_weight:
      return fmt::format("it reaches {:.3g} where {:.2g} is typical, so {} of it rounds to 0",
                         std::max(-values.lowest, values.highest), profile.typical,
                         percent(profile.zeroed, profile.nonzero));
    case Reason::shared_scale:
      return fmt::format("values of very different size share steps of {:.2g}, so {} of its {} rounds to 0",
                         levels.step, percent(profile.zeroed, profile.nonzero), name);
    case Reason::clipped:
      return fmt::format("its {} runs from {}, and {} of it lies outside the calibrated {}", name,
                         span_text(values.lowest, values.highest), percent(profile.clipped, profile.count),
                         span_text(levels.lowest, levels.highest));
    case Reason::wide_range:
      return fmt::format("its {} is typically {:.2g}, and is quantized from {}", name, profile.typical,
                         span_text(levels.lowest, levels.highest));
    case Reason::rounding:
      break;
  }
  return fmt::format("its {} keeps {:.0f} dB", name, profile.noise.decibels().value_or(most_decibels));
}

std::string remedy_for(const LayerAccuracy& layer, SampleSource source) {
  const std::string keep = fmt::format("keep {} in float", module_label(layer.module));
  switch (layer.reason) {
    case Reason::never_calibrated:
      return "call the prepared model on real inputs before convert_pt2e";
    case Reason::clipped:
      if (source != SampleSource::calibration) return "calibrate on inputs like these";
      return keep + ", or use an observer that keeps the whole range, such as MinMaxObserver";
    case Reason::outlier_in_weight:
      return keep + ", or give its weight more scales";
    case Reason::shared_scale:
      return "return values of different size as separate outputs, or " + keep;
    case Reason::wide_range:
      return keep + ", or give it 16-bit activations";
    case Reason::rounding:
      break;
  }
  return keep;
}

/// A fault of the calibration shows first in the earliest layer. Any other is named only for a gain that was measured.
const LayerAccuracy* culprit_of(const Accuracy& accuracy) {
  const auto earliest_with = [&](Reason reason) -> const LayerAccuracy* {
    auto layers =
        std::views::filter(accuracy.layers, [&](const LayerAccuracy& layer) { return layer.reason == reason; });
    return layers.empty() ? nullptr : &*std::ranges::min_element(layers, {}, &LayerAccuracy::position);
  };
  if (const LayerAccuracy* layer = earliest_with(Reason::never_calibrated)) return layer;
  if (accuracy.sqnr() >= accuracy.goal()) return earliest_with(Reason::shared_scale);
  if (!accuracy.layers.empty() && accuracy.layers.front().gain >= telling_gain) return accuracy.layers.data();
  for (const Reason reason : {Reason::clipped, Reason::outlier_in_weight, Reason::shared_scale}) {
    if (const LayerAccuracy* layer = earliest_with(reason)) return layer;
  }
  return nullptr;
}

Severity severity_of(const Accuracy& accuracy) {
  const bool is_broken = !accuracy.may_be_dummy && accuracy.sqnr() < broken_sqnr;
  if (accuracy.least_sqnr ? accuracy.sqnr() < *accuracy.least_sqnr : is_broken) return Severity::error;
  const bool is_in_doubt = accuracy.sqnr() < accuracy.goal() || accuracy.outputs[accuracy.worst_output].dead;
  return is_in_doubt ? Severity::warning : Severity::note;
}

std::string figure_text(const Accuracy& accuracy) {
  const std::string output =
      accuracy.outputs.size() == 1 ? "the output" : fmt::format("output {}", accuracy.worst_output);
  std::string text = fmt::format("{} has an SQNR of {:.1f} dB against the float model, on {}", output, accuracy.sqnr(),
                                 describe_samples(accuracy));
  if (accuracy.unknown_weights > 0) {
    text +=
        fmt::format(", leaving out {} whose float values the trace lacks", counted(accuracy.unknown_weights, "weight"));
  }
  return text;
}

void explain_loss(Finding& finding, const Accuracy& accuracy) {
  const LayerAccuracy* layer = culprit_of(accuracy);
  const std::string_view ranking = accuracy.is_ranked ? "" : "; `dimscope accuracy` ranks the layers";
  if (layer == nullptr) {
    finding.cause = fmt::format("{} rounds in many layers, and {} gains {:.0f} dB in float", finding.pass,
                                accuracy.is_ranked ? "none" : "none that we tried", telling_gain);
    finding.next = fmt::format("give the model more bits or more scales, or keep several layers in float{}", ranking);
  } else {
    point_at(finding, layer->node);
    finding.cause = fmt::format("{}, in {}: {}", finding.pass, module_label(layer->module), describe_reason(*layer));
    if (layer->gain >= telling_gain) finding.cause += "; in float it gives " + gain_text(layer->gain);
    finding.next = fmt::format("{}{}", remedy_for(*layer, accuracy.source), ranking);
  }
  if (accuracy.may_be_dummy) {
    finding.next = "the example may be unlike the calibration data, so give real inputs with --inputs";
  }
}

/// As JSON spells a string, Python reads it.
std::string python_set(const std::vector<std::string>& names) {
  const auto quoted = [](const std::string& name) { return dump_json(Json(name)); };
  return fmt::format("{{{}}}", fmt::join(names | std::views::transform(quoted), ", "));
}

std::optional<std::string> line_for_quantizer(const FloatPlan& plan) {
  const std::string is_quantized =
      fmt::format(R"([(None,), *node.meta.get("nn_module_stack", {{}}).values()][-1][0] not in {})",
                  python_set(plan.for_quantizer));
  switch (plan.exclusion) {
    case Exclusion::filter:
      return fmt::format("quantizer.set_filter_function(lambda node: {})", is_quantized);
    case Exclusion::further_filter:
      return fmt::format("quantizer.set_filter_function(lambda node, old=quantizer.filter_fn: old(node) and {})",
                         is_quantized);
    case Exclusion::module_name:
      return fmt::format("for name in {}: quantizer.set_module_name(name, None)", python_set(plan.for_quantizer));
    case Exclusion::unknown:
      break;
  }
  return std::nullopt;
}

}  // namespace

Finding word(const Accuracy& accuracy, const History& history) {
  const Severity severity = severity_of(accuracy);
  Finding finding{{.kind = FindingKind::value_changed, .severity = severity, .message = figure_text(accuracy)}};
  if (accuracy.conversion) {
    point_at(finding, history, *accuracy.conversion);
    finding.pass_source = {};
  } else {
    finding.pass = "quantize_";
    finding.pass_source = accuracy.quantized_at;
  }
  finding.step = accuracy.step;
  if (severity == Severity::note) {
    finding.message = "the model is quantized, and " + finding.message;
    return finding;
  }
  finding.kind = FindingKind::accuracy_lost;
  finding.cause_kind = CauseKind::quantization;
  if (severity == Severity::error && accuracy.least_sqnr) {
    finding.message += fmt::format(", which is under the {:g} dB asked for", *accuracy.least_sqnr);
  }
  if (const std::optional<DeadChannels>& dead = accuracy.outputs[accuracy.worst_output].dead) {
    finding.message += fmt::format("; {}", describe(*dead));
  }
  explain_loss(finding, accuracy);
  return finding;
}

Finding word(const HalfOverflow& overflow, const History& history) {
  Finding finding{{.kind = FindingKind::accuracy_lost, .severity = Severity::warning}, CauseKind::half_precision};
  finding.message =
      fmt::format("{} reaches {:.4g}, which is beyond the range of float16", overflow.node->name, overflow.value);
  finding.rule = fmt::format("float16 ends at {}, and what is larger becomes infinite", largest_half);
  finding.cause = fmt::format("{} computes this partition in float16", overflow.backend);
  finding.next =
      "scale the value down in the model, leave the node out of the partition, or ask the backend for float32";
  point_at(finding, *overflow.node);
  if (history.link_count() > 0) finding.step = history.step_id(link_into(history.last_snapshot()));
  return finding;
}

std::string gain_text(double gain) {
  constexpr double boundless = 80;  // Nothing quantized is left.
  return gain > boundless ? fmt::format("> {:+} dB", boundless)
                          : fmt::format("{:+.1f} dB", std::abs(gain) < 0.05 ? 0 : gain);
}

std::string describe_samples(const Accuracy& accuracy) {
  if (accuracy.source == SampleSource::example) return "the example";
  return accuracy.source == SampleSource::given ? counted(accuracy.calls, "given input")
                                                : counted(accuracy.calls, "calibration input");
}

std::string describe(const DeadChannels& dead) {
  if (dead.count == dead.total) return "every channel is constant where the float model's vary";
  return fmt::format("{} of its {} channels along dim {} {} constant where the float model's vary, from channel {} on",
                     dead.count, dead.total, dead.dim, dead.count == 1 ? "is" : "are", dead.first);
}

std::string_view name_of(Reason reason) {
  constexpr std::string_view names[] = {"never calibrated", "outlier in a weight", "shared scale",
                                        "clipped",          "range too wide",      "rounding"};
  return names[std::to_underlying(reason)];
}

std::string describe_reason(const LayerAccuracy& layer) {
  if (layer.tensors.empty()) return std::string(name_of(layer.reason));
  return fmt::format("{}: {}", name_of(layer.reason), details_of(layer.tensors[layer.worst_tensor], layer.reason));
}

std::string describe(const RoundedTensor& tensor) {
  if (tensor.role == RoundedTensor::Role::input) {
    return tensor.name.starts_with("input") ? tensor.name : "input " + tensor.name;
  }
  return tensor.role == RoundedTensor::Role::weight ? "weight" : "output";
}

std::string module_label(const std::string& module) {
  if (module.empty()) return "the model's own forward";
  return module.find_first_not_of("0123456789.") == std::string::npos ? "module " + module : module;
}

std::vector<std::string> python_for(const FloatPlan& plan) {
  std::vector<std::string> lines;
  if (!plan.for_filter_fn.empty()) {
    lines.push_back(fmt::format("quantize_(model, config, filter_fn=lambda module, name: {} and name not in {})",
                                plan.has_filter_fn ? "filter_fn(module, name)" : "isinstance(module, torch.nn.Linear)",
                                python_set(plan.for_filter_fn)));
  }
  if (const auto line = plan.for_quantizer.empty() ? std::nullopt : line_for_quantizer(plan)) lines.push_back(*line);
  return lines;
}

}  // namespace dimscope
