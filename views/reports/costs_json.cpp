#include "views/reports/costs_json.hpp"

#include "views/facts/delegation.hpp"
#include "views/facts/device_times.hpp"
#include "views/facts/memory_map.hpp"

namespace dimscope {
namespace {

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json timings_json(const std::vector<Timing>& timings) {
  Json list = Json::array();
  for (const Timing& timing : timings) list.push_back({{"name", timing.name}, {"seconds", timing.seconds}});
  return list;
}

}  // namespace

Json not_delegated_json(const Subject& subject) {
  if (!subject.document->trace) return {};
  Json list = Json::array();
  for (const LeftOut& each : delegation_of(subject).value_or(Delegation{}).left_out) {
    list.push_back({{"node", each.node->name},
                    {"operator", each.node->target},
                    {"source", or_null(each.node->source.location())},
                    {"reason", each.reason},
                    {"cuts", each.cut.has_value()}});
  }
  return list;
}

Json peaks_json(const Subject& subject) {
  Json peaks = Json::array();
  for (const ArenaMap& arena : map_arenas(*subject.document->program, *subject.method, subject.flow)) {
    Json live = Json::array();
    for (const MemoryBlock* block : live_at_peak(arena)) {
      live.push_back({{"name", subject.value_name(block->value)}, {"bytes", block->bytes}});
    }
    peaks.push_back({{"arena", arena.id},
                     {"bytes", arena.peak},
                     {"instruction", std::max<std::int64_t>(arena.peak_at, 0)},
                     {"live", std::move(live)}});
  }
  return peaks;
}

Json time_json(const Subject& subject) {
  if (subject.device_seconds.empty()) return {};
  return {{"modules", timings_json(time_by_module(subject))},
          {"operators", timings_json(time_by_operator(subject))},
          {"inside_delegates", timings_json(subject.device_kernels)}};
}

Json weights_json(const std::vector<Weight>& weights) {
  Json list = Json::array();
  for (const Weight& weight : weights) {
    list.push_back({{"name", weight.name},
                    {"bytes", weight.bytes},
                    {"same_bytes_as", weight.same_bytes_as},
                    {"delegate", or_null(weight.delegate)}});
  }
  return list;
}

}  // namespace dimscope
