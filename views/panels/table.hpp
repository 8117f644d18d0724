#pragma once

#include <imgui.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Long lists and tables, of which only the rows on screen are drawn.

namespace dimscope {

struct Column {
  const char* title;
  float width;  ///< In lines of text; if negative, a weight in sharing out the rest.
  ImGuiTableColumnFlags flags = 0;
};

inline ImGuiTableColumnFlags shown_if(bool is_shown) { return is_shown ? 0 : ImGuiTableColumnFlags_Disabled; }

/// A scrolling, sortable table with its header drawn. Call ImGui::EndTable if this returns true.
bool begin_table(const char* id, const std::vector<Column>& columns);

struct Sorting {
  int column = 0;
  bool descending = false;

  bool operator==(const Sorting&) const = default;
};

/// What the user chose by clicking on the current table's header. Absent for the rows' own order.
std::optional<Sorting> chosen_sorting();

/// Rows sort by the number, with NaN above all, and then by the text.
struct SortKey {
  double number = 0;
  std::string text;
};

/// Remembers a table's rows as the user has sorted them.
class RowOrder {
 public:
  using KeyOf = std::function<SortKey(std::size_t row, std::string_view column)>;

  /// Call it within the table. It sorts again only for a new choice, or for a new `source` of the keys.
  void update(std::size_t count, const std::shared_ptr<const void>& source, const KeyOf& key_of);
  [[nodiscard]] bool is_sorted() const { return sorting_.has_value(); }
  /// The row that is shown `by` places from `row`, or the first. There must be one.
  [[nodiscard]] std::size_t next_to(std::optional<std::size_t> row, int by) const;
  /// As `visible_rows`, but `current` and what `draw` is given count in the rows' own order.
  void draw_rows(std::optional<std::size_t> current, const std::function<void(std::size_t)>& draw) const;

 private:
  std::optional<Sorting> sorting_;
  std::weak_ptr<const void> source_;
  std::vector<std::size_t> rows_;
};

/// Calls `draw` for the rows on screen, which must be of one height. Scrolls to row `current` whenever that changes.
/// The arrow keys click the row next to that.
void visible_rows(std::size_t count, std::optional<std::size_t> current, const std::function<void(std::size_t)>& draw);

/// The place of `item` in `items`, as `visible_rows` wants it.
template <class Items, class Item, class Key = std::identity>
std::optional<std::size_t> place_of(const Items& items, const Item& item, Key key = {}) {
  const auto found = std::ranges::find(items, item, key);
  return found == items.end() ? std::nullopt : std::optional<std::size_t>(found - items.begin());
}

}  // namespace dimscope
