#include "runtime/interpreter/forecast.hpp"

#include <algorithm>

#include "runtime/interpreter/machine.hpp"

namespace dimscope {
namespace {

/// The bytes that a run holds for each value, where they are not the weights'.
std::vector<double> declared_bytes(const LoadedMethod& loaded) {
  std::vector<double> bytes(loaded.method.values.size());
  for (ValueIndex value = 0; value < std::ssize(bytes); ++value) {
    const TensorValue* tensor = loaded.method.tensor(value);
    if (tensor == nullptr || tensor->is_constant() || loaded.flow.values[value].view_of != no_value) continue;
    bytes[value] = static_cast<double>(tensor->bytes());
  }
  return bytes;
}

double peak_of(const Dataflow& flow, const std::vector<double>& bytes, const std::vector<double>& scratch) {
  std::vector<double> changes(scratch.size() + 1);
  for (std::size_t value = 0; value < bytes.size(); ++value) {
    const std::optional<Lifetime>& lifetime = flow.values[value].lifetime;
    if (!lifetime) continue;
    changes[lifetime->first] += bytes[value];
    changes[lifetime->last + 1] -= bytes[value];
  }
  double live = 0;
  double peak = 0;
  for (std::size_t at = 0; at < scratch.size(); ++at) {
    live += changes[at];
    peak = std::max(peak, live + scratch[at]);
  }
  return peak;
}

}  // namespace

Forecast forecast_of(const LoadedMethod& loaded, const InputSizes& sizes) {
  const std::size_t count = loaded.method.instructions.size();
  Forecast forecast{.operations = std::vector<double>(count)};
  std::vector<double> bytes = declared_bytes(loaded);
  std::vector<double> scratch(count + 1);
  Machine machine(loaded, false);
  const auto note_writes = [&] {
    for (const auto& [slot, datum] : machine.state.writes) {
      bytes[slot] = static_cast<double>(byte_count(datum->faithful.dtype, datum->faithful.sizes));
    }
  };
  machine.state.only_sizes = true;
  machine.start_without_inputs(sizes);
  note_writes();
  while (!machine.is_at_end()) {
    const std::size_t at = machine.state.position;
    machine.step();
    note_writes();
    if (const std::optional<Alias>& alias = loaded.flow.access[at].alias) bytes[alias->name] = 0;
    forecast.operations[at] = machine.state.step_cost.operations;
    forecast.cost.operations += machine.state.step_cost.operations;
    scratch[at] = machine.state.step_cost.bytes;
  }
  forecast.cost.bytes = peak_of(loaded.flow, bytes, scratch);
  forecast.is_sound = !machine.state.log.has_stop();
  return forecast;
}

}  // namespace dimscope
