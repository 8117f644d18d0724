#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/tensor/agreement.hpp"

namespace dimscope {

/// The quantized activations of one run of a graph. Two graphs that compute the same still round a few values to other
/// codes, and layer by layer that grows into an error as large as a fault's. So a later graph's activations are put
/// back to these wherever they differ by no more than rounding, whatever node or layout they now have.
class CodeBook {
 public:
  /// Takes no notice of a tensor that holds no codes.
  void add(const Tensor& tensor);

  /// The known codes that these are a rounding of, in their shape. Absent if there are none, or they are the same.
  [[nodiscard]] std::optional<Tensor> corrected(const Tensor& tensor) const;

 private:
  /// One tensor with its dims in one order.
  struct Entry {
    Tensor codes;
    Sample sample;
  };

  std::map<std::pair<DType, std::int64_t>, std::vector<Entry>> by_dtype_and_count_;
};

}  // namespace dimscope
