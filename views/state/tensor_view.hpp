#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "passes/snapshots/step_values.hpp"
#include "runtime/run.hpp"
#include "runtime/tensor/tensor.hpp"
#include "views/facts/subject.hpp"

namespace dimscope {

/// Of the finite values, but for the two counts.
struct Statistics {
  double least = 0;
  double most = 0;
  double mean = 0;
  double deviation = 0;
  std::int64_t nans = 0;
  std::int64_t infinities = 0;
  std::vector<float> histogram;  ///< From `least` to `most`.
};

Statistics statistics_of(std::span<const double> values);

/// One of the tensors that stand side by side.
struct TensorPane {
  std::string title;
  Array array;
  Tensor values;  ///< Contiguous float64.
  Statistics statistics;

  [[nodiscard]] double at(std::int64_t logical_offset) const { return values.as<double>()[logical_offset]; }
};

struct TensorView {
  std::string name;
  std::string caption;            ///< Where it is from, and what its codes stand for.
  std::vector<TensorPane> panes;  ///< One; or a value, what it is held against, and their difference.
  std::string remark;             ///< How the two compare; with no panes, why there are none.
  bool is_across_step = false;    ///< The second pane is the earlier, and is drawn first.
  bool differs = false;
  std::optional<DimOrder> true_order;  ///< The order that the faithful bytes are really in, if not their label's.
  std::optional<Dims> worst;  ///< The index of the element that is most wrong, if any differs or is not finite.

  static constexpr std::size_t reference_pane = 1;
  static constexpr std::size_t difference_pane = 2;

  /// The pane whose dim order says where this one's elements lie.
  [[nodiscard]] const Array& stored(std::size_t pane) const { return panes[pane == difference_pane ? 0 : pane].array; }
  /// Whether the two runs part by more than rounding at this logical offset.
  [[nodiscard]] bool differs_at(std::int64_t offset) const;
  /// How much an element deserves to be seen: by its error if the runs differ, else by its distance from the mean.
  /// Infinite for one that is not finite, unless both runs have it so and differ elsewhere.
  [[nodiscard]] double salience(std::size_t pane, std::int64_t offset) const;
};

using TensorViewPtr = std::shared_ptr<const TensorView>;

/// The data of a weight or constant, if the node is one and the file has it.
std::optional<Array> constant_of(const Subject& subject, NodeRef node);

TensorView view_one(std::string name, std::string title, const Array& array);
/// The runtime's beside PyTorch's.
TensorView view_result(std::string name, const ValuePair& pair);
TensorView view_across(std::string name, const ValuesAcross& values);

/// The two innermost dims of a tensor in some order, at fixed indices of the others.
struct Plane {
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::int64_t start = 0;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;

  /// `outer` has the index of each dim, by its logical number, or 0 if it is short. The plane's own two are ignored.
  Plane(DimsView sizes, DimsView order, DimsView outer);
  /// Counted in logical order.
  [[nodiscard]] std::int64_t offset(std::int64_t row, std::int64_t column) const {
    return start + row * row_stride + column * column_stride;
  }
};

/// The logical index of the element at `position` in memory.
Dims index_at(DimsView sizes, DimsView order, std::int64_t position);
/// `index` in a tensor of these sizes: each dim within its bounds, and 0 for those that it lacks.
Dims nearest_index(DimsView sizes, DimsView index);
/// Where an index lies in memory, in elements.
std::int64_t position_of(DimsView sizes, DimsView order, DimsView index);

}  // namespace dimscope
