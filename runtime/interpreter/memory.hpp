#pragma once

#include <cstddef>
#include <optional>
#include <unordered_map>
#include <vector>

#include "runtime/interpreter/arenas.hpp"
#include "runtime/interpreter/datum.hpp"
#include "runtime/interpreter/loader.hpp"

namespace dimscope {

/// A method's value slots and the memory behind them. Finds the faults that have no instruction: a view of a base in
/// another order, tensors that share bytes, and bytes that were never written. Copies are cheap and independent.
class Memory {
 public:
  /// Without `with_data`, no tensor has any, and no weight is touched.
  Memory(const LoadedMethod& loaded, bool with_data);

  /// The tensor that a slot holds, which a move may have replaced. Null if it holds none.
  [[nodiscard]] const TensorValue* declared(ValueIndex slot) const;
  /// Its metadata, with its present sizes. Reuses the capacity of `tensor`.
  void describe(ValueIndex slot, Tensor& tensor) const { describe_value(cells_[slot].tensor, tensor); }
  /// Where its bytes are, if they are in an arena.
  [[nodiscard]] std::optional<Allocation> allocation_of(ValueIndex slot) const { return place_of(cells_[slot].tensor); }
  /// The value that owns its bytes: itself, unless it is a view.
  [[nodiscard]] ValueIndex root_of(ValueIndex slot) const { return cells_[cells_[slot].tensor].root; }

  /// What an instruction sees; the instruction count stands for the caller. Refuses a tensor that has no memory.
  DatumPtr read(ValueIndex slot, std::size_t instruction, FaultLog& log);
  DatumPtr write(ValueIndex slot, Datum datum);
  /// What its bytes hold now, whoever wrote them.
  [[nodiscard]] Tensor stale_bytes(ValueIndex slot, const Tensor& meta) const {
    return bytes_under(cells_[slot].tensor, meta);
  }
  /// Whether anything has written to those bytes.
  [[nodiscard]] bool has_leftovers(ValueIndex slot, const Tensor& meta) const;
  /// Its last write, or null if there is none or it has been released.
  [[nodiscard]] DatumPtr last_write(ValueIndex slot) const { return cells_[root_of(slot)].datum; }

  /// Refuses, with `code`, sizes that the tensor cannot take.
  void check_resize(ValueIndex slot, DimsView sizes, ErrorCode code) const;
  /// et_view: `view` takes these sizes and the bytes of `base`.
  void point_at(ValueIndex view, ValueIndex base, Dims sizes);
  void move(ValueIndex from, ValueIndex to);
  /// Forgets the last write of a value that nothing reads any more. The arena keeps its bytes.
  void release(ValueIndex value) { cells_[value].datum = nullptr; }

  /// Absent if the slot holds no number.
  [[nodiscard]] std::optional<Number> number(ValueIndex slot) const;
  void set_number(ValueIndex slot, const Number& number) { numbers_[slot] = number; }
  /// The slot whose declared value this one holds.
  [[nodiscard]] const Value& value(ValueIndex slot) const { return loaded_->method.values[cells_[slot].tensor]; }

 private:
  struct Cell {
    ValueIndex tensor = no_value;  ///< The declared value that the slot holds.
    ValueIndex root = no_value;
    DatumPtr datum;  ///< In a root: the last write to its bytes, through any view.
  };

  [[nodiscard]] Datum initial_contents(ValueIndex value) const;
  DatumPtr read_root(ValueIndex value, std::size_t instruction, FaultLog& log);
  DatumPtr read_overwritten(ValueIndex value, const Datum& expected, std::size_t instruction, FaultLog& log) const;
  DatumPtr read_unwritten(ValueIndex value, std::size_t instruction, FaultLog& log);
  DatumPtr read_as_view(ValueIndex value, const Datum& base, std::size_t instruction, FaultLog& log) const;
  DatumPtr read_view_of_moved(ValueIndex value, std::size_t instruction, FaultLog& log);

  // These take a declared tensor, and not a slot: a move may have put anything in the slot of that number.
  void describe_value(ValueIndex value, Tensor& tensor) const;
  [[nodiscard]] Tensor meta_of(ValueIndex value) const;
  [[nodiscard]] std::optional<Allocation> place_of(ValueIndex value) const;
  [[nodiscard]] Tensor bytes_under(ValueIndex value, const Tensor& meta) const;

  const LoadedMethod* loaded_;
  bool with_data_;
  std::vector<Cell> cells_;
  std::unordered_map<ValueIndex, Dims> resized_;
  std::unordered_map<ValueIndex, Number> numbers_;  ///< Those that instructions have written.
  Arenas arenas_;
};

/// A write seen through a view with the metadata `view`: relabelled in the faithful run, reshaped in the reference.
Datum viewed_as(const Datum& base, const Tensor& view);

}  // namespace dimscope
