#include "views/facts/device_times.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "model/base/error.hpp"
#include "passes/accuracy/device.hpp"

namespace dimscope {
namespace {

constexpr double seconds_in_a_tick = 1e-9;

class Totals {
 public:
  void add(const std::string& name, double seconds, std::size_t instruction) {
    totals_.try_emplace(name, name, 0, instruction).first->second.seconds += seconds;
  }

  [[nodiscard]] std::vector<Timing> slowest_first() const {
    auto timings = totals_ | std::views::values | std::ranges::to<std::vector>();
    std::ranges::stable_sort(timings, std::greater{}, &Timing::seconds);
    return timings;
  }

 private:
  std::map<std::string, Timing> totals_;
};

void add_times(Subject& subject, const EtDump& dump) {
  std::vector<double> seconds(subject.method->instructions.size());
  const auto runs = static_cast<double>(dump.runs.size());
  Totals kernels;
  for (const DeviceRun& run : dump.runs) {
    for (const DeviceCall& call : run.calls) {
      expect_same_program(*subject.method, call);
      seconds.at(call.instruction) += seconds_of(call) / runs;
      for (const DeviceKernel& kernel : call.kernels) {
        const std::string name = fmt::format("{} in instruction {}", kernel.name, call.instruction);
        kernels.add(name, static_cast<double>(kernel.ticks) * seconds_in_a_tick / runs, call.instruction);
      }
    }
  }
  if (std::ranges::all_of(seconds, [](double taken) { return taken == 0; })) fail("it has no timings");
  subject.device_seconds = std::move(seconds);
  subject.device_kernels = kernels.slowest_first();
}

/// "a", "a.b" and "a.b.c" for "a.b.c".
std::vector<std::string> paths_to(const std::string& module) {
  std::vector<std::string> paths;
  for (std::size_t end = 0; end < module.size();) {
    end = std::min(module.find('.', end + 1), module.size());
    paths.push_back(module.substr(0, end));
  }
  return paths;
}

/// A delegate call has the meta of just one of its nodes, and belongs only to the modules that hold them all.
std::vector<std::string> modules_of(const Located& traced) {
  std::vector<std::string> paths = paths_to(traced.node->module);
  if (traced.node->target != targets::delegate) return paths;
  for (const GraphPtr& inner : graphs_held_by(*traced.node, *traced.graph)) {
    for (const NodePtr& node : inner->nodes()) {
      if (node->kind != NodeKind::call || node->target == targets::getitem) continue;
      const std::vector<std::string> own = paths_to(node->module);
      paths.erase(std::ranges::mismatch(paths, own).in1, paths.end());
    }
  }
  return paths;
}

}  // namespace

double seconds_of(const DeviceCall& call) { return static_cast<double>(call.ticks) * seconds_in_a_tick; }

void add_device_times(Subject& subject, const std::filesystem::path& etdump) {
  const DocumentPtr document = open_document(etdump);
  within(etdump.string(), [&] {
    if (!document->etdump) fail("it is not an ETDump");
    if (subject.method == nullptr) fail("{} has no program that it could be of", subject.title);
    add_times(subject, *document->etdump);
  });
}

std::vector<Timing> time_by_module(const Subject& subject) {
  const Document& document = *subject.document;
  if (!document.trace || subject.device_seconds.empty()) return {};
  const EmittedMethod* emitted = document.trace->emitted(*document.program, subject.method_name);
  if (emitted == nullptr) return {};
  Totals totals;
  for (std::size_t instruction = 0; instruction < subject.device_seconds.size(); ++instruction) {
    const Located traced = subject.follow(*subject.node_of_instruction(instruction), emitted->step);
    std::vector<std::string> modules = traced ? modules_of(traced) : std::vector<std::string>();
    if (modules.empty()) modules.emplace_back("(in no one module)");
    for (const std::string& module : modules) totals.add(module, subject.device_seconds[instruction], instruction);
  }
  return totals.slowest_first();
}

std::vector<Timing> time_by_operator(const Subject& subject) {
  Totals totals;
  for (std::size_t instruction = 0; instruction < subject.device_seconds.size(); ++instruction) {
    totals.add(std::string(subject.method->label_of(instruction)), subject.device_seconds[instruction], instruction);
  }
  return totals.slowest_first();
}

}  // namespace dimscope
