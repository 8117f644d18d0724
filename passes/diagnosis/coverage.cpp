#include "passes/diagnosis/coverage.hpp"

#include <algorithm>
#include <map>

#include "runtime/graphs/recorded_calls.hpp"

namespace dimscope {

void count_passes(Coverage& coverage, const TracedCompile& compile, const ValueReport& values) {
  const Trace& trace = compile.audit.trace();
  std::map<StepId, bool> is_compared;
  for (const LinkId link : compile.audit.links()) {
    const bool is_inside = values.compared_links.first <= link && link < values.compared_links.second;
    is_compared.try_emplace(compile.audit.step_id(link), true).first->second &= is_inside;
  }
  for (const StepId step : trace.step_ids()) {
    if (!std::ranges::binary_search(compile.partition_lanes, trace.steps[step].lane)) continue;
    is_compared[step] = values.has_compared_program || values.compared_in_partitions.contains(step);
  }
  for (const auto& [id, compared] : is_compared) {
    const Step& step = trace.steps[id];
    if (!step.changed || step.kind == StepKind::stage || step.before->size() == 0) continue;
    ++coverage.passes;
    if (!compared && !std::ranges::contains(coverage.unchecked_passes, step.name)) {
      coverage.unchecked_passes.push_back(step.name);
    }
  }
}

std::vector<std::string> python_operators(const Program& program, const Method& method) {
  std::vector<std::string> names;
  for (const std::string& name : method.operators) {
    const bool is_recorded =
        find_kernel(name) == nullptr && find_recorded(program.recorded_operators.get(), name) != nullptr;
    if (is_recorded && !std::ranges::contains(names, without_overload(name))) {
      names.emplace_back(without_overload(name));
    }
  }
  return names;
}

}  // namespace dimscope
