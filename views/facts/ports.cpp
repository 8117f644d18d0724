#include "views/facts/ports.hpp"

#include <algorithm>
#include <map>

namespace dimscope {
namespace {

/// By each name that it has, the input that an operator overwrites.
std::map<ValueIndex, ValueIndex> mutated_inputs(const Subject& subject) {
  std::map<ValueIndex, ValueIndex> mutated;
  for (const Access& access : subject.flow.access) {
    for (const ValueIndex value : access.writes) {
      if (!std::ranges::contains(subject.method->inputs, value)) continue;
      mutated[value] = value;
      if (access.alias && access.alias->of == value) mutated[access.alias->name] = value;
    }
  }
  return mutated;
}

}  // namespace

std::vector<Port> inputs_of(const Subject& subject) {
  std::vector<Port> ports;
  for (const ValueIndex value : subject.method->inputs) ports.push_back({subject.value_name(value), value});
  return ports;
}

std::vector<Port> outputs_of(const Subject& subject) {
  const std::map<ValueIndex, ValueIndex> mutated = mutated_inputs(subject);
  std::vector<Port> ports;
  for (const ValueIndex value : subject.method->outputs) {
    const auto input = mutated.find(value);
    ports.push_back(
        {subject.value_name(value), value, input == mutated.end() ? "" : subject.value_name(input->second)});
  }
  return ports;
}

}  // namespace dimscope
