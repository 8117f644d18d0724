#pragma once

#include <compare>
#include <concepts>
#include <cstddef>
#include <ranges>

namespace dimscope {

/// A position in one kind of list. It serves as a subscript, but neither a bare number nor another kind of index can be
/// passed for it or compared with it.
template <class Kind>
class TypedIndex {
 public:
  constexpr TypedIndex() = default;
  constexpr explicit TypedIndex(std::size_t position) : position_(position) {}
  template <class Other>
  explicit TypedIndex(TypedIndex<Other>) = delete;

  constexpr operator std::size_t() const { return position_; }

  [[nodiscard]] constexpr TypedIndex next() const { return TypedIndex(position_ + 1); }
  [[nodiscard]] constexpr TypedIndex previous() const { return TypedIndex(position_ - 1); }
  constexpr TypedIndex& operator++() { return *this = next(); }
  constexpr TypedIndex& operator--() { return *this = previous(); }

  friend constexpr auto operator<=>(TypedIndex, TypedIndex) = default;
  template <class Other>
  bool operator==(TypedIndex<Other>) const
    requires(!std::same_as<Kind, Other>)
  = delete;
  template <class Other>
  auto operator<=>(TypedIndex<Other>) const
    requires(!std::same_as<Kind, Other>)
  = delete;

  friend constexpr std::size_t format_as(TypedIndex index) { return index; }

 private:
  std::size_t position_ = 0;
};

/// The first `count` of them, in order.
template <class Id>
constexpr auto first_ids(std::size_t count) {
  return std::views::iota(std::size_t{0}, count) |
         std::views::transform([](std::size_t position) { return Id(position); });
}

}  // namespace dimscope
