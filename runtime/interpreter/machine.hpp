#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "runtime/inputs.hpp"
#include "runtime/interpreter/binding.hpp"
#include "runtime/interpreter/fault_log.hpp"
#include "runtime/interpreter/loader.hpp"
#include "runtime/interpreter/memory.hpp"
#include "runtime/run.hpp"

namespace dimscope {

/// What the instructions of a call share.
struct MachineState {
  const LoadedMethod* loaded = nullptr;
  bool with_data = false;
  bool measures_errors = false;
  bool are_inputs_invented = false;
  Memory memory;
  FaultLog log;
  Prober prober;
  std::size_t position = 0;
  /// Takes the branches that the reference run would. Its values are then true, and the faithful ones mean nothing.
  bool follows_reference = false;
  /// Set once the two runs would take different branches. Reference values from then on are of the wrong branch.
  Taint control_taint = Taint::none;
  /// Set once a run has had to guess a branch, after which it has no values.
  bool has_guessed = false;
  /// Without data: the dynamic sizes are those of a real call, and not bounds. It ends where one depends on values.
  bool knows_sizes = false;
  /// Works out sizes and costs, and passes over the kernels' contracts.
  bool only_sizes = false;
  Cost step_cost;  ///< Of the last step, with `only_sizes`.
  /// The tensors that the last step wrote, each with its slot.
  std::vector<std::pair<ValueIndex, DatumPtr>> writes;
};

/// The interpreter. With data it is both runs; without, the static check. It always goes on past a refusal: stopping is
/// for its owner. A copy is a checkpoint.
class Machine {
 public:
  /// Chooses whether a jump whose condition is not known falls through, given the condition's slot.
  using BranchChoice = std::function<bool(ValueIndex condition)>;

  Machine(const LoadedMethod& loaded, bool with_data, FaultLog log = {});

  /// Each begins a call. The first returns false if the real runtime refuses the inputs.
  bool start(const Inputs& inputs);
  /// With no `sizes`, dynamic inputs are taken at their bounds.
  void start_without_inputs(const InputSizes& sizes = {});

  [[nodiscard]] bool is_at_end() const { return state.position >= state.loaded->method.instructions.size(); }
  InstructionRecord step(const BranchChoice& choose = {});
  /// At the end: reads the outputs, and follows each wrong value to them. A number is a tensor of rank 0.
  std::vector<DatumPtr> collect_outputs();

  /// A slot's number as a tensor of rank 0, or null if it holds none.
  [[nodiscard]] DatumPtr number_as_datum(ValueIndex slot) const;

  MachineState state;

 private:
  void begin_call();
  InstructionStatus execute(const MoveCall& move);
  InstructionStatus execute(const JumpFalseCall& jump, std::size_t& next, const BranchChoice& choose);
  std::optional<bool> evaluate_condition(const JumpFalseCall& jump);
  /// Whether to go round again. Refuses a loop that does not end.
  bool count_iteration();
  void release_dead_values();
  void follow_to_result(const Datum& datum, const std::string& name);

  std::map<const Callee*, Binding> bindings_;
  std::map<std::size_t, std::int64_t> iterations_;  ///< Of each loop, since it was entered.
  std::uint64_t steps_ = 0;
  std::uint64_t nodes_visited_ = 0;
  std::int64_t most_iterations_ = 0;
  std::int64_t end_of_loops_ = -1;  ///< The last backward jump. Until then a value may be read again.
};

/// Runs the kernel call or delegate call at `state.position`.
InstructionRecord execute_call(MachineState& state, Binding& binding);

/// Method::set_inputs. Returns false, with a fault, if the real runtime refuses them.
bool set_inputs(MachineState& state, const Inputs& inputs);
/// The same without data.
void set_input_sizes(MachineState& state, const InputSizes& sizes);

}  // namespace dimscope
