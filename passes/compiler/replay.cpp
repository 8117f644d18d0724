#include "passes/compiler/replay.hpp"

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>

#include "model/graph/schema.hpp"
#include "passes/compiler/emitter.hpp"
#include "passes/compiler/fidelity.hpp"
#include "passes/compiler/pipeline.hpp"
#include "passes/compiler/start.hpp"

namespace dimscope {
namespace {

/// The lane's steps before the start, as a trace of one lane.
Trace history_before(const Trace& source, const ReplayStart& start, Release release) {
  Trace trace{.release = release, .replayed = true, .script = source.script, .notes = source.notes};
  trace.lanes.push_back({.name = source.lanes[start.lane].name, .method = source.lanes[start.lane].method});
  std::vector<std::optional<StepId>> new_index(start.step);
  for (const StepId i : first_ids<StepId>(start.step)) {
    Step step = source.steps[i];
    step.parent = step.parent ? new_index[*step.parent] : std::nullopt;
    new_index[i] = step.lane == start.lane ? StepId(trace.steps.size()) : step.parent;
    if (std::exchange(step.lane, LaneId()) == start.lane) trace.steps.push_back(std::move(step));
  }
  return trace;
}

/// Runs passes, and records each as a step.
class PassRunner {
 public:
  PassRunner(Trace& trace, GraphPtr graph) : trace_(trace), graph_(std::move(graph)) {}

  [[nodiscard]] const GraphPtr& graph() const { return graph_; }

  /// Goes on inside the stage that the kept steps left open.
  void resume(std::string_view stage) {
    const auto open =
        std::find_if(trace_.steps.rbegin(), trace_.steps.rend(), [](const Step& step) { return !step.parent; });
    if (open == trace_.steps.rend() || !open->name.starts_with(stage)) return;
    stage_ = StepId(trace_.steps.rend() - open - 1);
    open->after = graph_;
    open->failure.reset();
  }

  /// False if the compile cannot go on. The step is recorded either way, with the graph as it stood.
  bool run(std::string_view stage, Step step, const std::function<GraphPtr()>& pass) {
    enter(stage);
    step.parent = stage_;
    step.before = graph_;
    const auto began = std::chrono::steady_clock::now();
    try {
      graph_ = pass();
    } catch (const CompileFailure& failure) {
      step.failure = failure.what();
      step.failed_node = failure.node;
    } catch (const std::exception& error) {
      trace_.stopped = fmt::format("{}: {}", step.name, error.what());
    }
    step.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    step.after = graph_;
    step.changed = step.before != step.after && differ(*step.before, *step.after);
    if (stage_) {
      Step& enclosing = trace_.steps[*stage_];
      enclosing.after = graph_;
      enclosing.changed |= step.changed;
      enclosing.seconds += step.seconds;
    }
    return !trace_.steps.emplace_back(std::move(step)).failure && trace_.stopped.empty();
  }

 private:
  void enter(std::string_view stage) {
    if (stage.empty() || (stage_ && trace_.steps[*stage_].name.starts_with(stage))) return;
    stage_ = StepId(trace_.steps.size());
    trace_.steps.push_back({.name = std::string(stage), .before = graph_, .after = graph_, .kind = StepKind::stage});
  }

  Trace& trace_;
  GraphPtr graph_;
  std::optional<StepId> stage_;
};

void prepare_namer(const Trace& source, const Graph& start, NodeNamer& namer) {
  for (const Step& step : source.steps) {
    if (step.after != step.before) namer.avoid_ids(*step.after);
  }
  namer.avoid_ids(start);
  namer.restart_names(start, true);
}

/// Our retrace knows only the example's sizes, and would quietly make the program static.
void require_static_sizes(const Node& node) {
  const auto is_symbolic = [](const auto& val) { return val && !val->symbolic_sizes.empty(); };
  if (std::ranges::any_of(node.val.items, is_symbolic)) {
    fail("node {} has dynamic sizes, and we replay only static ones", node.name);
  }
}

/// An argument that we dropped or made up would give another program than the real compiler's.
void require_schemas_arguments(const Node& node) {
  const Schema* schema = node.kind == NodeKind::call ? find_schema(node.target) : nullptr;
  if (schema == nullptr || std::ranges::contains(node.args, "", &NamedArgument::name)) return;
  for (const NamedArgument& argument : node.args) {
    if (!schema->index_of(argument.name)) {
      fail("node {}: {} has no parameter {}", node.name, node.target, argument.name);
    }
  }
  for (const Parameter& parameter : schema->parameters) {
    if (!parameter.default_value && node.arg(parameter.name) == nullptr) {
      fail("node {}: the argument {} of {} is missing", node.name, parameter.name, node.target);
    }
  }
}

void require_replayable(const Graph& graph) {
  for (const NodePtr& node : graph.nodes()) {
    require_static_sizes(*node);
    require_schemas_arguments(*node);
  }
  for (const auto& [name, subgraph] : graph.subgraphs()) require_replayable(*subgraph);
}

bool run_passes(std::span<const NativePass> passes, PassRunner& runner, Compile& compile) {
  bool is_first = true;
  return std::ranges::all_of(passes, [&](const NativePass& pass) {
    if (compile.release < pass.since || (pass.is_wanted && !pass.is_wanted(*runner.graph(), compile))) return true;
    return runner.run(pass.stage, {.name = std::string(pass.name)}, [&] {
      if (std::exchange(is_first, false)) require_replayable(*runner.graph());
      return pass.run(runner.graph(), compile);
    });
  });
}

Trace replay_from(const Trace& source, const ReplayStart& start, Release release, VariantChoices chosen) {
  chosen.insert(start.variants.begin(), start.variants.end());
  Compile compile{.release = release, .variants = std::move(chosen), .constants = source.constants};
  prepare_namer(source, *start.graph, compile.namer);
  if (!start.skipped.empty()) {
    compile.remarks.push_back("Not replayed, for want of a native form: " + listed(start.skipped));
  }

  Trace trace = history_before(source, start, compile.release);
  PassRunner runner(trace, start.graph);
  if (start.step < source.steps.size() && source.steps[start.step].parent) {
    const auto stage = native_pipeline()[std::min(start.position, native_pipeline().size() - 1)].stage;
    runner.resume(stage.empty() ? "to_edge" : stage);
  }
  if (run_passes(native_pipeline().subspan(start.position), runner, compile)) {
    runner.run("to_executorch", {.name = "emit_program", .kind = StepKind::emitter}, [&] {
      Emission emission = emit_program(*runner.graph(), trace.lanes[0].method, compile, source);
      emission.methods[0].step = StepId(trace.steps.size());
      trace.emissions.push_back(std::move(emission));
      return runner.graph();
    });
  }
  trace.constants = std::move(compile.constants);
  trace.remarks = std::move(compile.remarks);
  return trace;
}

const Method* compiled_method(const Trace& trace, LaneId lane) {
  for (const auto& [program, methods] : trace.emissions) {
    const auto emitted = std::ranges::find(methods, lane, &EmittedMethod::lane);
    if (emitted != methods.end()) return &program->method(emitted->name);
  }
  return nullptr;
}

/// Holds the real program against a replay that changes nothing. That `replayed` may be one saves making another.
void warn_of_other_options(const Trace& source, const ReplayStart& start, bool is_plain, Trace& replayed) {
  const Method* real = compiled_method(source, start.lane);
  if (real == nullptr || source.replayed || !start.skipped.empty()) return;
  const std::vector<Emission> plain =
      is_plain ? replayed.emissions : replay_from(source, start, source.release, {}).emissions;
  if (plain.empty()) return;
  const std::vector<std::string> departures = departures_from_defaults(*real, plain.back().program->methods.front());
  if (departures.empty()) return;
  replayed.remarks.push_back(
      "Warning: a replay has the default options, and the real compile seems to have had others: " +
      listed(departures));
}

}  // namespace

DocumentPtr replay(const Document& source, const ReplayOptions& options) {
  if (!source.trace) fail("it holds a compiled program but no graph; replay a .pt2, an ETRecord or a trace");
  const ReplayStart start = find_start(*source.trace, options);
  const Release release = options.release.value_or(source.default_release());
  Trace trace = replay_from(*source.trace, start, release, options.variants);
  warn_of_other_options(*source.trace, start, options.variants.empty() && release == source.trace->release, trace);

  Document result{.path = source.path, .format = source.format, .file_size = source.file_size};
  if (!trace.emissions.empty()) result.program = trace.emissions.back().program;
  result.trace = std::make_shared<const Trace>(std::move(trace));
  return std::make_shared<const Document>(std::move(result));
}

DocumentPtr open_and_replay(const std::filesystem::path& path, const OpenOptions& options) {
  const DocumentPtr document = open_document(path, options);
  if (document->format != Format::exported_program) return document;
  return within(path.string(), [&] { return replay(*document); });
}

}  // namespace dimscope
