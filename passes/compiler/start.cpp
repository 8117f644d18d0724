#include "passes/compiler/start.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "model/diff/comparison.hpp"
#include "model/methods.hpp"
#include "passes/compiler/pipeline.hpp"

namespace dimscope {
namespace {

/// A step of the trace that has a native form.
struct Counterpart {
  StepId step;
  std::size_t position = 0;
};

std::string_view stage_of(const Trace& trace, const Step& step) {
  if (!step.parent) return {};
  const std::string_view parent = trace.steps[*step.parent].name;
  return parent == "to_edge_transform_and_lower" ? "to_edge" : parent;
}

/// Matches the lane's steps since its last export with the pipeline, in order, since some passes run twice.
std::vector<Counterpart> find_counterparts(const Trace& trace, LaneId lane) {
  const auto pipeline = native_pipeline();
  std::vector<Counterpart> found;
  for (const StepId i : trace.step_ids()) {
    const Step& step = trace.steps[i];
    if (step.lane != lane) continue;
    if (step.kind == StepKind::exporter) found.clear();
    for (std::size_t position = found.empty() ? 0 : found.back().position + 1; position < pipeline.size(); ++position) {
      const NativePass& pass = pipeline[position];
      const bool in_stage = pass.stage.empty() || pass.stage == stage_of(trace, step);
      const bool runs_later = trace.release < pass.since && pass.name.starts_with("convert_");
      if (!pass.is_called(step.name) || !in_stage || runs_later) continue;
      found.push_back({i, position});
      break;
    }
  }
  return found;
}

/// Where a graph that no known pass follows joins the pipeline.
std::size_t position_for(const Graph& graph) {
  const bool is_edge = std::ranges::any_of(graph.nodes(), [](const NodePtr& node) {
    return node->dialect == Dialect::edge || node->target == targets::delegate;
  });
  return is_edge ? pipeline_position("insert_write_back_for_buffers_pass") : 0;
}

/// The lane's last graph, as a .pt2, an ETRecord or a compile that failed has no pass to start at.
void start_at_end(const Trace& trace, std::size_t wanted, ReplayStart& start) {
  start.step = StepId(trace.steps.size());
  for (const Link& link : trace.history(start.lane)) {
    // An ETRecord's Edge graph is past the pass to vary, so its exported graph must serve.
    if (start.graph && position_for(*link.after) > wanted) {
      start.step = link.step;
      break;
    }
    start.graph = link.after;
  }
  if (!start.graph) fail("it holds no graph of that method");
  start.position = position_for(*start.graph);
}

/// Whether it is a backend's pass, which a replay runs only once a variant of it is chosen.
bool is_backends_choice(std::string_view step) {
  return !variants_for_step(step).empty() && native_pipeline()[pipeline_position(step)].stage.empty();
}

bool is_upstreams_own(const Trace& trace, const Step& step) {
  constexpr std::array idle{"DebugHandleGeneratorPass", "ReplaceSymSizeOpPass",
                            "NormalizeTransposePass",   "ReplaceBrokenOpsWithFunctionalOpsPass",
                            "SymToTensorPass",          "EdgeToBackendOpsPass",
                            "PropagateDevicePass",      "ConstraintBasedSymShapeEvalPass"};
  if (std::ranges::contains(idle, step.name) || step.kind == StepKind::emitter) return true;
  return pipeline_position(step.name) < native_pipeline().size() && !stage_of(trace, step).empty();
}

std::vector<std::string> skipped_steps(const Trace& trace, const ReplayStart& start) {
  std::vector<std::string> names;
  for (const Step& step : trace.steps | std::views::drop(start.step)) {
    const std::string_view stage = stage_of(trace, step);
    const bool is_outermost = stage.empty() || stage == "to_edge" || stage == "to_executorch";
    const bool is_replayed = step.name.starts_with("to_e") || is_backends_choice(step.name);
    if (step.lane != start.lane || !step.changed || !is_outermost || is_replayed || is_upstreams_own(trace, step)) {
      continue;
    }
    if (!std::ranges::contains(names, step.name)) names.push_back(step.name);
  }
  return names;
}

/// Options that the compile used show in which passes it ran.
void adopt_variants(const std::vector<Counterpart>& counterparts, Release release, VariantChoices& variants) {
  const auto ran = [&](std::string_view pass) {
    return std::ranges::contains(counterparts, pipeline_position(pass), &Counterpart::position);
  };
  if (ran("lift_constant_tensor_pass") && !ran("MemoryFormatOpsPass")) variants.emplace("MemoryFormatOpsPass", "off");
  for (const Counterpart& counterpart : counterparts) {
    const std::string_view pass = native_pipeline()[counterpart.position].name;
    if (is_backends_choice(pass)) variants.emplace(pass, default_variant(pass, release));
  }
}

}  // namespace

ReplayStart find_start(const Trace& trace, const ReplayOptions& options) {
  const std::optional<StepId> from =
      options.from.empty() ? std::nullopt : std::optional(trace.step_named(options.from));
  const bool from_names_lane =
      from && options.method.empty() && trace.lanes[trace.steps[*from].lane].kind == LaneKind::method;
  ReplayStart start{.lane = from_names_lane ? trace.steps[*from].lane : method_lane(trace, options.method)};
  std::size_t varied = native_pipeline().size();
  for (const Variant& variant : all_variants()) {
    if (options.variants.contains(variant.pass)) varied = std::min(varied, pipeline_position(variant.step()));
  }
  const std::size_t wanted = from || options.variants.empty() ? 0 : varied;

  const std::vector<Counterpart> counterparts = find_counterparts(trace, start.lane);
  const auto first = std::ranges::find_if(counterparts, [&](const Counterpart& counterpart) {
    return counterpart.step >= from.value_or(StepId()) && counterpart.position >= wanted;
  });
  if (first != counterparts.end()) {
    start.step = first->step;
    start.position = from ? first->position : wanted;
    start.graph = trace.steps[first->step].before;
  } else if (from && !counterparts.empty() && counterparts.back().position + 1 == native_pipeline().size()) {
    start.step = *from;
    start.position = native_pipeline().size();
    start.graph = trace.steps[counterparts.back().step].after;
  } else {
    start_at_end(trace, from && trace.steps[*from].kind == StepKind::exporter ? 0 : varied, start);
  }
  if (varied < start.position) {
    fail("{} has run by then, so its variant cannot apply; start earlier", native_pipeline()[varied].name);
  }
  adopt_variants(counterparts, options.release.value_or(trace.release), start.variants);
  start.skipped = skipped_steps(trace, start);
  return start;
}

}  // namespace dimscope
