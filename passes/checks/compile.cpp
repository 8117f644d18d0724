#include "passes/checks/compile.hpp"

#include <algorithm>
#include <string>

#include "model/error.hpp"
#include "model/methods.hpp"

namespace dimscope {
namespace {

/// A method that was exported but never emitted can still be asked for.
std::string choose_method(const Document& document, std::string_view asked) {
  std::vector<std::string> names = document.program ? method_names(*document.program) : std::vector<std::string>();
  if (asked.empty() && !names.empty()) return pick_method(names, asked);
  for (const std::string& name : method_names(*document.trace)) {
    if (!std::ranges::contains(names, name)) names.push_back(name);
  }
  return asked.empty() && names.empty() ? std::string() : pick_method(names, asked);
}

bool has_users_step(const Trace& trace, std::size_t lane) {
  return std::ranges::any_of(trace.steps,
                             [&](const Step& step) { return step.lane == lane && step.changed && is_users(step); });
}

bool is_part_of(const Trace& trace, std::size_t lane, std::size_t outer) {
  std::optional<std::size_t> parent = trace.lanes[lane].parent;
  while (parent && *parent > outer) parent = trace.lanes[*parent].parent;
  return parent == outer;
}

std::optional<Emitted> emitted_from(const Trace& trace, std::size_t lane, const std::string& name) {
  for (const Emission& emission : trace.emissions) {
    const auto map = std::ranges::find(emission.methods, name, &EmittedMethod::name);
    const auto method = std::ranges::find(emission.program->methods, name, &Method::name);
    if (map != emission.methods.end() && map->lane == lane && method != emission.program->methods.end()) {
      return Emitted{*emission.program, *method, *map};
    }
  }
  return std::nullopt;
}

TracedCompile compile_in(const Trace& trace, std::size_t lane, const std::string& method) {
  TracedCompile compile{.audit = Audit(trace, lane), .emitted = emitted_from(trace, lane, method)};
  for (std::size_t other = lane + 1; other < trace.lanes.size(); ++other) {
    if (trace.lanes[other].kind == LaneKind::partition && is_part_of(trace, other, lane) &&
        has_users_step(trace, other)) {
      compile.partitions.emplace_back(trace, other);
    }
  }
  return compile;
}

}  // namespace

std::vector<TracedCompile> compiles_of(const Document& document, std::string_view asked) {
  const Trace& trace = *document.trace;
  const std::string method = choose_method(document, asked);
  const EmittedMethod* own = document.program ? trace.emitted(*document.program, method) : nullptr;
  std::vector<TracedCompile> compiles;
  if (own != nullptr) compiles.push_back(compile_in(trace, own->lane, method));
  for (std::size_t lane = trace.lanes.size(); lane-- > 0;) {
    if (trace.lanes[lane].kind != LaneKind::method || method_of(trace.lanes[lane]) != method) continue;
    const bool has_something_to_show =
        compiles.empty() || has_users_step(trace, lane) || emitted_from(trace, lane, method);
    if (has_something_to_show && (own == nullptr || lane != own->lane)) {
      compiles.push_back(compile_in(trace, lane, method));
    }
  }
  return compiles;
}

}  // namespace dimscope
