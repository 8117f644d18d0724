#include "passes/diagnosis/detect/traced_compile.hpp"

#include <algorithm>
#include <string>

#include "model/base/error.hpp"
#include "model/methods.hpp"

namespace dimscope {
namespace {

/// A method that was exported but never emitted can still be asked for.
std::string choose_method(const Document& document, std::string_view asked) {
  const bool goes_by_program = asked.empty() && document.program && !document.program->methods.empty();
  const std::vector<std::string> names = goes_by_program ? method_names(*document.program) : methods_of(document);
  return asked.empty() && names.empty() ? std::string() : pick_method(names, asked);
}

/// For each lane, whether a pass of the user's changed its graph.
std::vector<bool> edited_lanes(const Trace& trace) {
  std::vector<bool> is_edited(trace.lanes.size());
  for (const Step& step : trace.steps) {
    if (step.changed && is_users(step)) is_edited[step.lane] = true;
  }
  return is_edited;
}

bool is_part_of(const Trace& trace, LaneId lane, LaneId outer) {
  std::optional<LaneId> parent = trace.lanes[lane].parent;
  while (parent && *parent > outer) parent = trace.lanes[*parent].parent;
  return parent == outer;
}

std::optional<Emitted> emitted_from(const Trace& trace, LaneId lane, const std::string& name) {
  for (const Emission& emission : trace.emissions) {
    const auto map = std::ranges::find(emission.methods, name, &EmittedMethod::name);
    const auto method = std::ranges::find(emission.program->methods, name, &Method::name);
    if (map != emission.methods.end() && map->lane == lane && method != emission.program->methods.end()) {
      return Emitted{*emission.program, *method, *map};
    }
  }
  return std::nullopt;
}

TracedCompile compile_in(const Trace& trace, LaneId lane, const std::string& method,
                         const std::vector<bool>& is_edited) {
  TracedCompile compile{.audit = Audit(trace, lane), .emitted = emitted_from(trace, lane, method)};
  for (LaneId other = lane.next(); other < trace.lanes.size(); ++other) {
    if (trace.lanes[other].kind != LaneKind::partition || !is_part_of(trace, other, lane)) continue;
    compile.partition_lanes.push_back(other);
    if (is_edited[other]) compile.partitions.emplace_back(trace, other);
  }
  return compile;
}

}  // namespace

const Delegate* TracedCompile::delegate_of(NodeId call) const {
  if (!emitted) return nullptr;
  const auto& [program, method, map] = *emitted;
  const auto index = std::ranges::find(map.node_of_instruction, call) - map.node_of_instruction.begin();
  if (index >= std::ssize(method.instructions)) return nullptr;
  const auto* instruction = std::get_if<DelegateCall>(&method.instructions[index]);
  return instruction == nullptr ? nullptr : &method.delegates[instruction->delegate];
}

std::vector<std::string> methods_of(const Document& document) {
  std::vector<std::string> names = document.program ? method_names(*document.program) : std::vector<std::string>();
  for (const std::string& name : method_names(*document.trace)) {
    if (!std::ranges::contains(names, name)) names.push_back(name);
  }
  return names;
}

std::vector<TracedCompile> compiles_of(const Document& document, std::string_view asked) {
  const Trace& trace = *document.trace;
  const std::string method = choose_method(document, asked);
  const EmittedMethod* own = document.program ? trace.emitted(*document.program, method) : nullptr;
  const std::vector<bool> is_edited = edited_lanes(trace);
  std::vector<TracedCompile> compiles;
  if (own != nullptr) compiles.push_back(compile_in(trace, own->lane, method, is_edited));
  for (const LaneId lane : trace.lane_ids() | std::views::reverse) {
    if (trace.lanes[lane].kind != LaneKind::method || method_of(trace.lanes[lane]) != method) continue;
    const bool has_something_to_show = compiles.empty() || is_edited[lane] || emitted_from(trace, lane, method);
    if (has_something_to_show && (own == nullptr || lane != own->lane)) {
      compiles.push_back(compile_in(trace, lane, method, is_edited));
    }
  }
  return compiles;
}

}  // namespace dimscope
