#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "runtime/contract/call.hpp"
#include "runtime/interpreter/memory.hpp"

namespace dimscope {

/// One tensor argument.
struct BoundTensor {
  std::size_t parameter = 0;
  int item = -1;  ///< In a list.
  ValueIndex slot = no_value;
  bool is_written = false;
  DatumPtr datum;  ///< Null if the call only writes it.
};

/// An instruction's arguments, read from memory. Reusing one for many instructions saves allocations.
class Binding {
 public:
  /// `first_is_fresh` takes the first argument for a plain out tensor, though the schema has it in place.
  void bind(const Schema& schema, std::span<const ValueIndex> args, bool first_is_fresh, Memory& memory,
            std::size_t instruction, FaultLog& log);

  /// The same call on the reference run's values.
  [[nodiscard]] Call reference_call() const;
  /// "self", "tensors[1]".
  [[nodiscard]] std::string name_of(const BoundTensor& tensor) const;
  [[nodiscard]] ValueIndex layout_origin() const;
  /// The misplacement that every operand with more than one element has, if there is one and no other fault.
  [[nodiscard]] std::shared_ptr<const Misplacement> shared_misplacement() const;
  /// Lets go of the operands' storage.
  void release();

  Call call;                         ///< On the faithful run's values. Out tensors have no data.
  std::vector<BoundTensor> tensors;  ///< In the order of Call::for_each_tensor.
  Taint taint = Taint::none;
  Certainty numbers = Certainty::exact;  ///< The worst among the number arguments.
  bool has_dynamic_tensor = false;
  bool has_data = true;    ///< Every operand that is read.
  bool runs_agree = true;  ///< The reference call would be the same.

 private:
  struct Context;
  struct OtherNumber {
    std::size_t parameter;
    int item;
    Scalar reference;
  };

  void bind_argument(std::size_t parameter, ValueIndex slot, const Context& context);
  void bind_tensor(Tensor& tensor, BoundTensor bound, const Context& context);
  void bind_tensor_list(std::size_t parameter, const TensorList& list, const Context& context);
  Scalar bind_number(const Number& number, std::size_t parameter, int item, const Context& context);

  std::vector<OtherNumber> other_numbers_;
};

}  // namespace dimscope
