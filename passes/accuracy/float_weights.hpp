#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "passes/snapshots/history.hpp"
#include "runtime/tensor/tensor.hpp"

namespace dimscope {

/// Finds the weight that codes were made from.
class FloatWeights {
 public:
  explicit FloatWeights(const History& history);

  struct Found {
    Tensor values;
    const FloatWeight* replaced = nullptr;  ///< If it was `quantize_` that made the codes.
  };

  /// For a dequantize node that reads a weight.
  [[nodiscard]] std::optional<Found> behind(const Node& dequantize, const Graph& graph) const;

 private:
  void note_folded(const Step& step, bool is_own);
  [[nodiscard]] const FloatWeight* replaced_by(const Node& dequantize, const Graph& graph) const;

  const Trace& trace_;
  /// By the codes' contents and name: the contents alone are all zero in every layer that was never calibrated.
  std::map<std::pair<std::string, std::string>, Tensor> folded_;
};

}  // namespace dimscope
