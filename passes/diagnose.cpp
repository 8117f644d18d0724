#include "passes/diagnose.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "model/methods.hpp"
#include "passes/accuracy/judge.hpp"
#include "passes/diagnosis/detect/shared_state.hpp"
#include "passes/diagnosis/inquiry.hpp"
#include "passes/diagnosis/verdict.hpp"
#include "passes/diagnosis/wording/remarks.hpp"
#include "passes/repair/repair.hpp"
#include "runtime/usable_inputs.hpp"

namespace dimscope {
namespace {

/// A graph that was only exported on the way, as before it is quantized, counts as "forward" and is no method.
bool was_compiled(const Trace& trace, const std::string& method) {
  return std::ranges::any_of(trace.steps,
                             [&](const Step& step) {
                               return step.kind == StepKind::stage && method_of(trace.lanes[step.lane]) == method;
                             }) ||
         std::ranges::any_of(trace.emissions, [&](const Emission& emission) {
           return std::ranges::contains(emission.methods, method, &EmittedMethod::name);
         });
}

std::vector<std::string> chosen_methods(const Document& document, const MethodChoice& choice) {
  if (!document.trace && !document.program) fail("it holds neither a program nor a graph");
  const std::vector<std::string> emitted =
      document.program ? method_names(*document.program) : std::vector<std::string>();
  const std::vector<std::string> all = document.trace ? methods_of(document) : emitted;
  if (all.empty() && document.trace && choice.first.empty()) return {""};
  std::vector<std::string> chosen{pick_method(choice.first.empty() && !emitted.empty() ? emitted : all, choice.first)};
  for (const std::string& name : all) {
    const bool is_method =
        emitted.empty() || std::ranges::contains(emitted, name) || was_compiled(*document.trace, name);
    if (choice.has_others && is_method && !std::ranges::contains(chosen, name)) chosen.push_back(name);
  }
  return chosen;
}

/// Only where it would leave no error.
void offer_fix(Diagnosis& diagnosis, const Document& document, const MethodChoice& choice, const Target& target) {
  const auto is_beyond_fix = [](const Finding& finding) {
    return finding.severity == Severity::error && !finding.is_for_fix;
  };
  const bool would_work = diagnosis.has_error() && std::ranges::none_of(diagnosis.findings, is_beyond_fix) &&
                          can_fix(document, choice.has_others ? "" : choice.first, target);
  for (Finding& finding : diagnosis.findings) {
    finding.is_for_fix = finding.is_for_fix && finding.severity == Severity::error && would_work;
    if (finding.is_for_fix) advise_fix(finding);
  }
}

/// `diagnose` is called with each method's inquiry, and whether that is the first.
Diagnosis diagnose_each(const Document& document, const MethodChoice& choice, const Target& target,
                        const ProgressCallback& progress, const std::function<Diagnosis(Inquiry&, bool)>& diagnose) {
  const std::vector<std::string> names = chosen_methods(document, choice);
  std::vector<Diagnosis> methods;
  for (const std::string& name : names) {
    const ProgressCallback of_method = [&](double done, std::string_view activity) {
      return !progress ||
             progress((static_cast<double>(methods.size()) + done) / static_cast<double>(names.size()), activity);
    };
    Inquiry inquiry(document, name, target, of_method);
    methods.push_back(diagnose(inquiry, methods.empty()));
  }
  Diagnosis whole = combine(std::move(methods));
  for (const StateGap& gap : find_state_gaps(document)) {
    if (std::ranges::contains(names, gap.other)) whole.findings.push_back(word(gap));
  }
  sort_findings(whole.findings);
  offer_fix(whole, document, choice, target);
  return whole;
}

Diagnosis conclude_stepped(Inquiry& inquiry, const SteppedRun& run, bool compares_values) {
  inquiry.note_inputs(run.inputs, run.input_kind);
  return inquiry.conclude(run.prediction, compares_values);
}

}  // namespace

MethodChoice MethodChoice::all_from(std::string first) {
  MethodChoice choice(std::move(first));
  choice.has_others = true;
  return choice;
}

Diagnosis check_document(const Document& document, const MethodChoice& methods, const Target& target) {
  return diagnose_each(document, methods, target, {},
                       [](Inquiry& inquiry, bool) { return inquiry.conclude(inquiry.check(), false); });
}

RunOutcome run_document(const Document& document, const MethodChoice& methods, const Target& target,
                        const RunRequest& request) {
  RunOutcome first;
  Diagnosis whole = diagnose_each(document, methods, target, request.progress, [&](Inquiry& inquiry, bool is_first) {
    inquiry.ask_about_accuracy(is_first ? request.accuracy
                                        : AccuracyRequest{.least_sqnr = request.accuracy.least_sqnr});
    Prediction prediction = inquiry.run(is_first ? request.calls : std::vector<Inputs>(), request.past_refusals);
    Diagnosis diagnosis = inquiry.conclude(std::move(prediction), true);
    if (is_first) first = inquiry.outcome();
    return diagnosis;
  });
  first.diagnosis = std::move(whole);
  return first;
}

std::optional<Inputs> stored_example(const Document& document, const Method& method) {
  const EmittedMethod* emitted = document.trace ? document.trace->emitted(*document.program, method.name) : nullptr;
  return emitted == nullptr ? std::nullopt : example_inputs(*document.trace, emitted->lane, method);
}

Inputs own_inputs(const Document& document, std::string_view name, const Target& target) {
  if (!document.program) fail("it holds no program");
  const Method& method = document.program->method(name);
  if (std::optional<Inputs> example = stored_example(document, method)) return *std::move(example);
  return run_on_own_inputs(*document.program, method, {.target = target}).inputs;
}

WantedInputs wanted_inputs(const Document& document, std::string_view asked) {
  const std::string name = chosen_methods(document, std::string(asked)).front();
  std::vector<const Node*> inputs;
  if (document.trace && std::ranges::contains(method_names(*document.trace), name)) {
    const History history(*document.trace, method_lane(*document.trace, name));
    inputs = user_inputs(history.snapshot(exported_snapshot(history)));
  }
  WantedInputs wanted{.count = inputs.size()};
  if (document.program && std::ranges::contains(method_names(*document.program), name)) {
    const Method& method = document.program->method(name);
    const std::vector<ValueIndex> slots = array_slots(method);
    wanted.count = slots.size();
    if (inputs.size() != method.inputs.size()) return wanted;
    for (const auto& [slot, input] : std::views::zip(method.inputs, inputs)) {
      if (std::ranges::contains(slots, slot)) wanted.names.push_back(input->name);
    }
    return wanted;
  }
  for (const Node* input : inputs) wanted.names.push_back(input->name);
  return wanted;
}

OptionalArrays arguments_for(const Document& document, std::string_view asked, const Inputs& inputs) {
  const std::string name = chosen_methods(document, std::string(asked)).front();
  const bool is_emitted = document.program && std::ranges::contains(method_names(*document.program), name);
  return as_arguments(is_emitted ? &document.program->method(name) : nullptr, inputs);
}

std::vector<Batch> batches_at(const Document& document, std::string_view asked, const std::filesystem::path& path) {
  const auto read = [&document, method = std::string(asked),
                     wanted = wanted_inputs(document, asked)](const std::string& file) {
    return arguments_for(document, method, logical_inputs(read_saved_inputs(map_file(file), wanted)));
  };
  std::vector<Batch> batches;
  for (const std::string file : within(path.string(), [&] { return input_files_at(path); })) {
    batches.push_back({file, [=] { return within(file, [&] { return read(file); }); }});
  }
  return batches;
}

std::optional<Accuracy> rank_accuracy(const Document& document, std::string_view method, const Target& target,
                                      std::vector<Batch> batches, const ProgressCallback& progress) {
  const std::vector<TracedCompile> compiles = compiles_of(document, method);
  if (compiles.empty()) return std::nullopt;
  return judge_accuracy(compiles.front(), &target, {.batches = std::move(batches), .ranks_layers = true}, progress);
}

FloatTrial try_in_float(const Document& document, std::string_view method, std::vector<Batch> batches,
                        const std::set<std::string>& modules, const ProgressCallback& progress) {
  return judge_with_float(compiles_of(document, method).at(0).audit, std::move(batches), modules, progress);
}

Diagnosis explain_run(const Document& document, const Target& target, const SteppedRun& run) {
  return diagnose_each(document, MethodChoice::all_from(run.method), target, {}, [&](Inquiry& inquiry, bool is_first) {
    return is_first ? conclude_stepped(inquiry, run, false) : inquiry.conclude(inquiry.check(), false);
  });
}

Diagnosis explain_finished_run(const Document& document, const Target& target, const SteppedRun& run,
                               const ProgressCallback& progress) {
  return diagnose_each(
      document, MethodChoice::all_from(run.method), target, progress, [&](Inquiry& inquiry, bool is_first) {
        return is_first ? conclude_stepped(inquiry, run, true) : inquiry.conclude(inquiry.run({}, false), true);
      });
}

}  // namespace dimscope
