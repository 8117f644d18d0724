#include "runtime/check.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/interpreter/forecast.hpp"
#include "runtime/interpreter/machine.hpp"
#include "runtime/interpreter/memory_faults.hpp"

namespace dimscope {
namespace {

/// Tries every combination of up to this many conditions. Further ones share a choice with an earlier one.
constexpr std::size_t most_independent_conditions = 6;
/// Fewer in a long program, but always both sides of each condition.
constexpr std::size_t most_steps = 500'000;

/// Walks a method once for each combination of the conditions that only a run could decide.
class Paths {
 public:
  Paths(const LoadedMethod& loaded, const InputSizes& sizes)
      : loaded_(loaded), sizes_(sizes), is_visited_(loaded.method.instructions.size()) {
    while (bits_ > 1 && (is_visited_.size() << bits_) > most_steps) --bits_;
  }

  FaultLog explore() {
    for (std::size_t path = 0; path < std::size_t{1} << std::min(bit_of_.size(), bits_); ++path) walk(path);
    if (bit_of_.size() > bits_) report_unvisited();
    return std::move(log_);
  }

 private:
  void walk(std::size_t path) {
    const Machine::BranchChoice choose = [&](ValueIndex condition) {
      const std::size_t bit = bit_of_.try_emplace(condition, bit_of_.size() % bits_).first->second;
      return (path >> bit & 1U) == 0;
    };
    Machine machine(loaded_, false, std::move(log_));
    machine.start_without_inputs(sizes_);
    while (!machine.is_at_end()) {
      is_visited_[machine.state.position] = true;
      machine.step(choose);
    }
    machine.collect_outputs();
    log_ = std::move(machine.state.log);
  }

  void report_unvisited() {
    for (std::size_t i = 0; i < is_visited_.size(); ++i) {
      if (is_visited_[i] || loaded_.callee_at(i) == nullptr) continue;
      log_.report({FaultKey::Site::unvisited}, static_cast<std::int32_t>(i), FaultLog::Effect::none, [&] {
        Fault fault = not_checked(without_overload(loaded_.callee_at(i)->name),
                                  instruction_name(loaded_.method, i) + ",", "its branch is nested too deeply");
        place(fault, loaded_.method, i);
        return fault;
      });
    }
  }

  const LoadedMethod& loaded_;
  const InputSizes& sizes_;
  std::vector<bool> is_visited_;
  std::size_t bits_ = most_independent_conditions;
  std::map<ValueIndex, std::size_t> bit_of_;
  FaultLog log_;
};

}  // namespace

Prediction check_method(const Program& program, const Method& method, const Target& target, const InputSizes& sizes) {
  const LoadedMethod loaded(program, method, target, false);
  return Paths(loaded, sizes).explore().prediction(method.name);
}

std::optional<InputSizes> first_fitting(const Program& program, const Method& method, const Target& target,
                                        std::span<const InputSizes> candidates) {
  const LoadedMethod loaded(program, method, target, false);
  const auto found =
      std::ranges::find_if(candidates, [&](const InputSizes& sizes) { return forecast_of(loaded, sizes).is_sound; });
  return found == candidates.end() ? std::nullopt : std::optional(*found);
}

void require_affordable(const Program& program, const Method& method, const Target& target) {
  const Forecast forecast = forecast_of(LoadedMethod(program, method, target, false), declared_sizes(method));
  forecast.budget(size_of(program, method)).enforce(forecast.cost);
}

std::vector<Overlap> find_overlaps(const Program& program, const Method& method) {
  std::vector<Overlap> overlaps;
  for (Fault& fault : check_method(program, method, {}).faults) {
    if (fault.kind != FindingKind::memory_overlap) continue;
    std::erase_if(fault.operands, [](const Operand& operand) { return !operand.at_fault; });
    overlaps.push_back({fault.operands.front().value.value(), fault.operands.back().value.value()});
  }
  return overlaps;
}

}  // namespace dimscope
