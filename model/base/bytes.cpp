#include "model/base/bytes.hpp"

#include "model/base/error.hpp"

namespace dimscope {

Bytes::Bytes(std::vector<std::byte> buffer) {
  auto owned = std::make_shared<const std::vector<std::byte>>(std::move(buffer));
  view_ = *owned;
  owner_ = std::move(owned);
}

Bytes Bytes::copy_of(ByteView view) { return Bytes(std::vector(view.begin(), view.end())); }

Bytes Bytes::copy_of(std::string_view text) { return copy_of(std::as_bytes(std::span(text))); }

Bytes Bytes::slice(std::uint64_t offset, std::uint64_t size) const {
  if (offset > view_.size() || size > view_.size() - offset) {
    fail("{} bytes at offset {} run past the end, at {}; the file is cut short or damaged", size, offset, view_.size());
  }
  return {owner_, view_.subspan(offset, size)};
}

Bytes Bytes::from(std::uint64_t offset) const { return slice(offset, offset > size() ? 0 : size() - offset); }

Bytes Bytes::aligned_to(std::size_t alignment) const {
  return reinterpret_cast<std::uintptr_t>(data()) % alignment == 0 ? *this : copy_of(view_);
}

bool Bytes::has_at(std::size_t offset, std::string_view magic) const {
  return offset <= size() && text().substr(offset).starts_with(magic);
}

}  // namespace dimscope
