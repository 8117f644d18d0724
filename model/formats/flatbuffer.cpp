#include "model/formats/flatbuffer.hpp"

#include <algorithm>

namespace dimscope {

// A buffer inside another file need not be aligned, and FlatBuffers reads numbers in place.
FlatBuffer::FlatBuffer(const Bytes& bytes)
    : bytes_(bytes.slice(0, std::min<std::size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1))
                 .aligned_to(alignof(std::uint64_t))),
      budget_(bytes_.size()) {}

flatbuffers::Verifier FlatBuffer::make_verifier() const {
  flatbuffers::Verifier::Options options;
  options.max_tables = static_cast<flatbuffers::uoffset_t>(bytes_.size());
  return flatbuffers::Verifier(reinterpret_cast<const std::uint8_t*>(bytes_.data()), bytes_.size(), options);
}

void FlatBuffer::spend(std::size_t items) {
  if (items > budget_) fail("its FlatBuffer is damaged: it unfolds into more items than it has bytes");
  budget_ -= items;
}

std::string FlatBuffer::text(const flatbuffers::String* string) {
  return count<char>(string) == 0 ? std::string() : string->str();
}

Bytes FlatBuffer::bytes(const flatbuffers::Vector<std::uint8_t>* vector) const {
  if (vector == nullptr) return {};
  return bytes_.slice(reinterpret_cast<const std::byte*>(vector->data()) - bytes_.data(), vector->size());
}

DType stored_dtype(std::int64_t number) {
  const auto dtype = dtype_numbered(number);
  if (!dtype) fail("scalar type {} is unknown", number);
  return *dtype;
}

}  // namespace dimscope
