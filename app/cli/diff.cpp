#include <algorithm>
#include <string>

#include "app/cli/output.hpp"
#include "app/cli/subcommands.hpp"
#include "model/base/error.hpp"
#include "model/diff/comparison.hpp"
#include "model/methods.hpp"
#include "passes/compiler/replay.hpp"
#include "views/reports/comparison_report.hpp"

namespace dimscope {
namespace {

const Trace& trace_of(const Document& document) {
  if (!document.trace) fail("it has no passes; give a second file to compare it with, or a trace");
  return *document.trace;
}

/// With --method, a plain name means the pass's first run on that method.
StepId find_step(const Document& document, const std::string& name, const std::string& method) {
  return within(document.path.string(), [&] {
    const Trace& trace = trace_of(document);
    const StepId named = trace.step_named(name);
    if (method.empty() || trace.steps[named].name != name) return named;
    const auto found = std::ranges::find_if(
        trace.steps, [&](const Step& step) { return step.name == name && trace.lanes[step.lane].method == method; });
    if (found == trace.steps.end()) fail("{} did not run on a method called {}", name, method);
    return StepId(found - trace.steps.begin());
  });
}

std::vector<Link> history_of(const Document& document, const std::string& method) {
  return within(document.path.string(), [&] {
    const Trace& trace = trace_of(document);
    std::vector<Link> links = trace.history(method_lane(trace, method));
    if (links.empty()) fail("it holds no graph");
    return links;
  });
}

/// An end that is not named is the first graph, or the last.
Comparison compare_range(const Document& first, const Document& second, const Options& options) {
  const std::string& from = options.pass.empty() ? options.from : options.pass;
  const std::string& to = options.pass.empty() ? options.to : options.pass;
  const std::string& method = options.method;
  const StepId start = from.empty() ? history_of(first, method).front().step : find_step(first, from, method);
  const StepId end = to.empty() ? history_of(second, method).back().step : find_step(second, to, method);
  return compare_steps(first, start, second, end);
}

struct Answer {
  Comparison comparison;
  std::optional<DiffOverview> overview;
};

Answer compare(const Options& options) {
  if (options.files.size() == 1) {
    // An exported graph has passes only once it is replayed. Against another file, it stands for itself.
    const DocumentPtr document = open_and_replay(options.files[0], options.open_options());
    if (options.pass.empty()) return {compare_range(*document, *document, options)};
    return {compare_pass(*document, find_step(*document, options.pass, options.method))};
  }
  const DocumentPtr first = open_document(options.files.at(0), options.open_options());
  const DocumentPtr second = open_document(options.files[1], options.open_options());
  if (!options.pass.empty() || !options.from.empty() || !options.to.empty()) {
    return {compare_range(*first, *second, options)};
  }
  return {compare_documents(*first, *second, options.method),
          overview_of({*first, options.target_for(*first)}, {*second, options.target_for(*second)}, options.method)};
}

}  // namespace

ExitStatus diff_command(const Options& options) {
  const auto [comparison, overview] = compare(options);
  deliver(options,
          [&](ReportFormat format) { return render_comparison(comparison, overview ? &*overview : nullptr, format); });
  return comparison.differs() ? ExitStatus::found : ExitStatus::ok;
}

}  // namespace dimscope
