#pragma once

// Reading FlatBuffers from strangers. Heavy: include this from source files only.

#include <flatbuffers/flatbuffers.h>

#include <cstdint>
#include <string>
#include <vector>

#include "model/base/bytes.hpp"
#include "model/base/error.hpp"
#include "model/tensor/dtype.hpp"

namespace dimscope {

/// A verified FlatBuffer. Absent vectors and strings read as empty.
/// Tables may share what they point to, so a small file could unfold without end. No honest writer does that, and
/// reading through this class stops once it has produced more items than the buffer has bytes.
class FlatBuffer {
 public:
  explicit FlatBuffer(const Bytes& bytes);

  template <class Root>
  const Root& verified_root() const {
    flatbuffers::Verifier verifier = make_verifier();
    if (!verifier.VerifyBuffer<Root>()) fail("its FlatBuffer is damaged or cut short");
    return *flatbuffers::GetRoot<Root>(bytes_.data());
  }

  /// For a buffer that starts with its own length.
  template <class Root>
  const Root& verified_size_prefixed_root() const {
    flatbuffers::Verifier verifier = make_verifier();
    if (!verifier.VerifySizePrefixedBuffer<Root>(nullptr)) fail("its FlatBuffer is damaged or cut short");
    return *flatbuffers::GetSizePrefixedRoot<Root>(bytes_.data());
  }

  std::string text(const flatbuffers::String* string);
  /// A slice of the buffer, not a copy.
  [[nodiscard]] Bytes bytes(const flatbuffers::Vector<std::uint8_t>* vector) const;

  template <class To, class From>
  std::vector<To> numbers(const flatbuffers::Vector<From>* vector) {
    std::vector<To> result(count(vector));
    for (std::size_t i = 0; i < result.size(); ++i) result[i] = static_cast<To>(number_at(*vector, i));
    return result;
  }

  template <class Table>
  std::vector<const Table*> tables(const flatbuffers::Vector<flatbuffers::Offset<Table>>* vector) {
    if (count(vector) == 0) return {};
    return {vector->begin(), vector->end()};
  }

 private:
  [[nodiscard]] flatbuffers::Verifier make_verifier() const;
  void spend(std::size_t items);

  template <class Item>
  std::size_t count(const flatbuffers::Vector<Item>* vector) {
    if (vector == nullptr) return 0;
    spend(vector->size());
    return vector->size();
  }

  /// The verifier does not check that eight-byte items are aligned.
  template <class Number>
  static Number number_at(const flatbuffers::Vector<Number>& vector, std::size_t index) {
    Number number;
    std::memcpy(&number, vector.Data() + index * sizeof number, sizeof number);
    return number;
  }

  Bytes bytes_;
  std::size_t budget_;
};

/// The item, or a failure such as "segment 4 does not exist; there are 2".
template <class Item>
const Item& item_at(const std::vector<Item>& items, std::int64_t index, std::string_view noun) {
  if (index < 0 || index >= std::ssize(items)) fail("{} {} does not exist; there are {}", noun, index, items.size());
  return items[index];
}

/// The dtype that a file numbers so, or a failure.
DType stored_dtype(std::int64_t number);

}  // namespace dimscope
