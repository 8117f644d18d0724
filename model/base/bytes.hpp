#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dimscope {

using ByteView = std::span<const std::byte>;

/// Immutable bytes that keep their owner, such as a file mapping, alive. Cheap to copy and slice.
class Bytes {
 public:
  Bytes() = default;
  Bytes(std::shared_ptr<const void> owner, ByteView view) : owner_(std::move(owner)), view_(view) {}
  explicit Bytes(std::vector<std::byte> buffer);
  static Bytes copy_of(ByteView view);
  static Bytes copy_of(std::string_view text);

  [[nodiscard]] const std::byte* data() const { return view_.data(); }
  [[nodiscard]] std::size_t size() const { return view_.size(); }
  [[nodiscard]] bool empty() const { return view_.empty(); }
  [[nodiscard]] ByteView view() const { return view_; }
  [[nodiscard]] std::string_view text() const { return {reinterpret_cast<const char*>(data()), size()}; }

  /// Fails if the range is not inside these bytes.
  [[nodiscard]] Bytes slice(std::uint64_t offset, std::uint64_t size) const;
  [[nodiscard]] Bytes from(std::uint64_t offset) const;
  /// These bytes, or a copy of them if they do not start at a multiple of `alignment`.
  [[nodiscard]] Bytes aligned_to(std::size_t alignment) const;
  [[nodiscard]] bool has_at(std::size_t offset, std::string_view magic) const;

  /// A little-endian number at any alignment. Fails past the end.
  template <class Number>
  [[nodiscard]] Number read(std::uint64_t offset) const {
    Number number;
    std::memcpy(&number, slice(offset, sizeof number).data(), sizeof number);
    return number;
  }

 private:
  std::shared_ptr<const void> owner_;
  ByteView view_;
};

}  // namespace dimscope
