#include "runtime/interpreter/arenas.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <utility>

namespace dimscope {

std::map<Allocation, Arenas::Piece>::iterator Arenas::cut(Allocation at) {
  const auto next = pieces_.lower_bound(at);
  if (next == pieces_.begin()) return next;
  auto& [start, piece] = *std::prev(next);
  if (start.arena != at.arena || piece.end <= at.offset) return next;
  Piece tail = piece;
  piece.end = tail.begin = at.offset;
  return pieces_.emplace_hint(next, at, std::move(tail));
}

void Arenas::write(Allocation at, std::uint64_t size, DatumPtr datum) {
  if (size == 0) return;
  const auto first = cut(at);
  if (first != pieces_.end() && first->first == at && first->second.end == at.offset + size) {
    first->second = {at.offset, at.offset + size, at.offset, std::move(datum)};
    return;
  }
  const auto last = cut({at.arena, at.offset + size});
  pieces_.emplace_hint(pieces_.erase(first, last), at, Piece{at.offset, at.offset + size, at.offset, std::move(datum)});
}

DatumPtr Arenas::intact_at(Allocation at, std::uint64_t size) const {
  const auto found = pieces_.find(at);
  if (found == pieces_.end()) return nullptr;
  const Piece& piece = found->second;
  return piece.datum_begin == at.offset && piece.end - at.offset >= size ? piece.datum : nullptr;
}

std::vector<Arenas::Piece> Arenas::pieces_in(Allocation at, std::uint64_t size) const {
  const Allocation end{at.arena, at.offset + size};
  auto next = pieces_.lower_bound(at);
  if (next != pieces_.begin()) --next;
  std::vector<Piece> pieces;
  for (; next != pieces_.end() && next->first < end; ++next) {
    Piece piece = next->second;
    piece.begin = std::max(piece.begin, at.offset);
    piece.end = std::min(piece.end, end.offset);
    if (next->first.arena == at.arena && piece.begin < piece.end) pieces.push_back(std::move(piece));
  }
  return pieces;
}

Tensor Arenas::bytes_as(Allocation at, const Tensor& meta) const {
  Tensor tensor = zeros_tensor(meta.dtype, meta.sizes, meta.dim_order);
  for (const Piece& piece : pieces_in(at, byte_count(meta.dtype, meta.sizes))) {
    const Tensor& written = piece.datum->faithful;
    if (!written.has_data()) return meta;
    const Tensor dense = laid_out(written, written.dim_order);
    std::memcpy(tensor.data + (piece.begin - at.offset), dense.data + (piece.begin - piece.datum_begin),
                piece.end - piece.begin);
  }
  return tensor;
}

}  // namespace dimscope
