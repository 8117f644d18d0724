#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "runtime/contract/contract.hpp"
#include "runtime/tensor/tensor.hpp"

namespace dimscope {

/// How a convolution's or a pool's window slides along one dim.
struct Axis {
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t before = 0;  ///< Padding.
  std::int64_t after = 0;

  /// From the window's first tap to its last, inclusive.
  [[nodiscard]] std::int64_t span() const { return dilation * (kernel - 1) + 1; }
  /// How many windows fit. Refuses if none does. With `ceil_mode` the last may overhang.
  [[nodiscard]] std::int64_t windows(std::int64_t input, bool ceil_mode = false) const;
  /// The size of a transposed convolution's result, before output padding.
  [[nodiscard]] std::int64_t spread(std::int64_t input) const;
};

/// One axis for each spatial dim.
using Window = std::vector<Axis>;

/// One number for each of `rank` dims, from a list of that many or of one. Refuses any other list, and a number that is
/// below `least` or too large for the runtime's sizes.
Dims per_axis(std::string_view name, DimsView numbers, std::size_t rank, std::int64_t least);

/// Validates and broadcasts the lists. Without `after`, both ends are padded alike.
Window make_window(DimsView kernel, DimsView stride, DimsView dilation, DimsView before, DimsView after = {});

/// For a kernel that works out one offset and uses it in several tensors of the same sizes.
Assumption addressed_like(std::string_view model, Names operands);

}  // namespace dimscope
