#pragma once

#include <map>

#include "passes/snapshots/evaluator.hpp"
#include "passes/snapshots/history.hpp"

namespace dimscope {

/// QuantizeInputs and QuantizeOutputs take a graph's first quantize and last dequantize nodes out, and leave them to
/// its caller. This is that caller, so that what comes after can still be held against the model.
class CallersQuantization {
 public:
  explicit CallersQuantization(const History& history);

  /// The model's inputs as that snapshot takes them.
  [[nodiscard]] OptionalArrays inputs_for(SnapshotId at, OptionalArrays inputs) const;
  /// Makes the snapshot's outputs the model's.
  void restore_outputs(SnapshotId at, Evaluation& evaluation) const;

 private:
  struct Removed {
    SnapshotId first_without;
    const Node* node = nullptr;
  };

  void note_inputs(const History& history, LinkId link);
  void note_outputs(const History& history, LinkId link);

  std::map<std::size_t, Removed> inputs_;
  std::map<std::size_t, Removed> outputs_;  ///< Counted from the end.
};

}  // namespace dimscope
