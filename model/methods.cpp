#include "model/methods.hpp"

#include <algorithm>

#include "model/base/error.hpp"

namespace dimscope {

std::string pick_method(const std::vector<std::string>& names, std::string_view asked) {
  if (names.empty()) fail("it holds no graph or method");
  const std::string_view wanted = asked.empty() ? default_method : asked;
  if (std::ranges::contains(names, wanted)) return std::string(wanted);
  if (!asked.empty()) fail("there is no method {}; it has {}", asked, listed(names));
  return names.front();
}

std::vector<std::string> method_names(const Program& program) {
  std::vector<std::string> names;
  for (const Method& method : program.methods) names.push_back(method.name);
  return names;
}

std::vector<std::string> method_names(const Trace& trace) {
  std::vector<std::string> names;
  for (const Lane& lane : trace.lanes) {
    if (lane.kind == LaneKind::method && !std::ranges::contains(names, method_of(lane))) {
      names.push_back(method_of(lane));
    }
  }
  return names;
}

std::string method_of(const Lane& lane) { return lane.method.empty() ? std::string(default_method) : lane.method; }

LaneId method_lane(const Trace& trace, std::string_view asked) {
  const std::string method = pick_method(method_names(trace), asked);
  if (!trace.emissions.empty()) {
    if (const EmittedMethod* emitted = trace.emitted(*trace.emissions.back().program, method)) return emitted->lane;
  }
  const auto is_its_lane = [&](const Lane& lane) { return lane.kind == LaneKind::method && method_of(lane) == method; };
  return LaneId(std::ranges::find_last_if(trace.lanes, is_its_lane).begin() - trace.lanes.begin());
}

}  // namespace dimscope
