#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "model/program/dataflow.hpp"
#include "model/program/program.hpp"
#include "runtime/backends/backend.hpp"
#include "runtime/contract/predict.hpp"
#include "runtime/interpreter/fault.hpp"

namespace dimscope {

/// What a kernel call or a delegate call resolves to.
struct Callee {
  enum class Role : std::uint8_t {
    plain,
    view,    ///< et_view, which points its result at its operand's bytes.
    append,  ///< et_copy_index, which grows its first operand by a row.
  };

  std::string name;
  const Kernel* kernel = nullptr;  ///< Null if we cannot run it.
  const Schema* schema = nullptr;
  Contract contract;
  Role role = Role::plain;
  bool is_delegate = false;
  std::size_t node_count = 0;  ///< In a delegate's blob.
};

/// A fault from loading, and whether the real process would die of it.
struct LoadFault {
  Fault fault;
  bool aborts = false;
};

/// A method made ready for one target, as Method::load does. Immutable.
class LoadedMethod {
 public:
  /// `needs_weights` is false for the static check, which can do without a .ptd.
  LoadedMethod(const Program& program, const Method& method, const Target& target, bool needs_weights);
  LoadedMethod(const LoadedMethod&) = delete;
  LoadedMethod& operator=(const LoadedMethod&) = delete;
  ~LoadedMethod() = default;

  /// Null for a move, a jump or a free.
  [[nodiscard]] const Callee* callee_at(std::size_t instruction) const { return callee_at_[instruction]; }
  /// Whether the tensor lies inside an arena.
  [[nodiscard]] bool is_planned(const TensorValue& tensor) const;

  const Program& program;
  const Method& method;
  const Target target;
  const Dataflow flow;
  std::vector<ValueIndex> initialised;  ///< The planned tensors that have an initial value.
  std::vector<LoadFault> faults;        ///< In the order in which the real loader meets them.

 private:
  void check_storage();
  void check_tensors(bool needs_weights);
  void resolve_delegates();
  void resolve_operators();
  const Callee& resolve_delegate(const DelegateCall& call, std::size_t instruction);
  const Callee& resolve_operator(const std::string& name, std::size_t instruction);

  std::deque<LoadedDelegate> delegates_;
  std::deque<Schema> delegate_schemas_;
  std::deque<Kernel> recorded_kernels_;
  std::deque<Callee> callees_;
  std::vector<const Callee*> callee_at_;
};

}  // namespace dimscope
