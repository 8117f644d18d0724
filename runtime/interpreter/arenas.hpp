#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "model/tensor/tensor_meta.hpp"
#include "runtime/interpreter/datum.hpp"

namespace dimscope {

/// The planned memory, as a map from byte ranges to the writes that they hold. No arena is ever allocated: a clean
/// read costs no copy, and an arena of any size is safe to open. Bytes that were never written read as zero.
class Arenas {
 public:
  struct Piece {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::uint64_t datum_begin = 0;  ///< Where the write began, which is before `begin` once its start is overwritten.
    DatumPtr datum;
  };

  void write(Allocation at, std::uint64_t size, DatumPtr datum);

  /// The write that begins at `at`, if it is intact for `size` bytes.
  [[nodiscard]] DatumPtr intact_at(Allocation at, std::uint64_t size) const;
  /// What the range holds, in order and cut to it.
  [[nodiscard]] std::vector<Piece> pieces_in(Allocation at, std::uint64_t size) const;
  /// The bytes at `at` as a tensor like `meta`. Without data if some of them are not known.
  [[nodiscard]] Tensor bytes_as(Allocation at, const Tensor& meta) const;

 private:
  /// Makes `at` a boundary between pieces, and returns the first piece from there.
  std::map<Allocation, Piece>::iterator cut(Allocation at);

  std::map<Allocation, Piece> pieces_;
};

}  // namespace dimscope
