#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/program/program.hpp"

namespace dimscope {

/// Builds a method out of parts of another. Add a static view after its base and before its first reader.
class MethodBuilder {
 public:
  /// The new value that stands for a tensor of the source.
  using TensorMap = std::function<ValueIndex(ValueIndex)>;

  /// With `has_siblings`, other methods may count on where the source keeps its buffers.
  explicit MethodBuilder(const Method& source, bool has_siblings = false);

  /// A planned tensor gets a place of its own.
  ValueIndex add_tensor(TensorValue tensor);
  /// The same for a tensor of the source, which keeps its place if another method may share it.
  ValueIndex carry_tensor(TensorValue tensor, bool is_state);
  /// `view` on the bytes of `base`, which is planned.
  ValueIndex add_view(ValueIndex base, TensorValue view);
  /// Makes `value` stand for a number of the source.
  void set_scalar(ValueIndex source, Value value);
  /// A value of the source. A number stays one slot for all its users, since a prim op may write it.
  ValueIndex carry(ValueIndex source, const TensorMap& tensor_for);

  /// An instruction of the source. If it has a dim_order argument, that follows its result.
  void carry_instruction(std::size_t source, const TensorMap& tensor_for);
  /// Copies one new tensor into another, of another dim order.
  void add_layout_copy(ValueIndex from, ValueIndex to);

  [[nodiscard]] const TensorValue& tensor(ValueIndex index) const { return *method_.tensor(index); }

  /// Points jumps at their instructions' new places and plans the memory.
  Method finish(std::vector<ValueIndex> inputs, std::vector<ValueIndex> outputs) &&;

 private:
  ValueIndex add(Value value);
  ValueIndex add_integers(DimsView numbers);
  std::vector<ValueIndex> carry_all(const std::vector<ValueIndex>& sources, const TensorMap& tensor_for);
  Instruction carry_call(const Instruction& source, const TensorMap& tensor_for);
  KernelCall kernel_call(const std::string& name, std::vector<ValueIndex> args);
  std::int32_t carry_delegate(std::int32_t source);

  const Method& source_;
  bool has_siblings_;
  Method method_;
  Chain chain_;
  std::map<ValueIndex, Allocation> kept_places_;
  std::unordered_map<ValueIndex, ValueIndex> scalars_;
  std::unordered_map<std::int32_t, std::int32_t> delegates_;
  std::map<Dims, ValueIndex> integer_lists_;
  std::map<std::size_t, std::int32_t> positions_;  ///< Of the source's instructions.
  std::uint64_t next_offset_ = 0;
};

}  // namespace dimscope
