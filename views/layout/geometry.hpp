#pragma once

namespace dimscope {

/// Doubles, because a long model is millions of units tall. y grows downwards.
struct Point {
  double x = 0;
  double y = 0;

  Point operator+(Point other) const { return {x + other.x, y + other.y}; }
  Point operator-(Point other) const { return {x - other.x, y - other.y}; }
  Point operator*(double factor) const { return {x * factor, y * factor}; }
  bool operator==(const Point&) const = default;
};

struct Rect {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  static Rect at(Point corner, Point size) { return {corner.x, corner.y, corner.x + size.x, corner.y + size.y}; }

  [[nodiscard]] double width() const { return right - left; }
  [[nodiscard]] double height() const { return bottom - top; }
  [[nodiscard]] Point corner() const { return {left, top}; }
  [[nodiscard]] Point size() const { return {width(), height()}; }
  [[nodiscard]] Point centre() const { return {(left + right) / 2, (top + bottom) / 2}; }
  [[nodiscard]] Rect moved(Point by) const { return at(corner() + by, size()); }
  [[nodiscard]] Rect grown(double by) const { return {left - by, top - by, right + by, bottom + by}; }
  [[nodiscard]] bool contains(Point p) const { return left <= p.x && p.x < right && top <= p.y && p.y < bottom; }
  [[nodiscard]] bool overlaps(const Rect& other) const {
    return left < other.right && other.left < right && top < other.bottom && other.top < bottom;
  }
  bool operator==(const Rect&) const = default;
};

}  // namespace dimscope
