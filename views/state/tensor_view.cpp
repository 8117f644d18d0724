#include "views/state/tensor_view.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>

#include "model/base/error.hpp"
#include "runtime/tensor/agreement.hpp"

namespace dimscope {
namespace {

constexpr std::size_t histogram_bins = 48;
/// Each is held as a double, up to three times over.
constexpr std::int64_t most_elements_shown = 1 << 26;

std::span<const double> values_of(const Tensor& tensor) {
  return {tensor.as<double>(), static_cast<std::size_t>(tensor.numel())};
}

TensorPane make_pane(std::string title, Array array) {
  const std::int64_t count = element_count(array.sizes);
  if (count > most_elements_shown) fail("Its {} elements are too many to show.", count);
  // A weight lies in the mapped file, which an export script may truncate while this is on screen.
  array.bytes = Bytes::copy_of(array.bytes.view());
  Tensor values = contiguous(to_tensor(array), DType::float64);
  Statistics statistics = statistics_of(values_of(values));
  if (is_complex(array.dtype)) title += ", real parts";
  return {std::move(title), std::move(array), std::move(values), std::move(statistics)};
}

TensorPane difference_pane(const TensorPane& faithful, const TensorPane& reference) {
  const Tensor difference = empty_tensor(DType::float64, faithful.array.sizes);
  std::ranges::transform(values_of(faithful.values), values_of(reference.values), difference.as<double>(),
                         [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)) ? 0 : a - b; });
  return make_pane("Difference", to_array(difference));
}

void find_worst(TensorView& view) {
  const TensorPane& first = view.panes.front();
  const bool is_finite = first.statistics.nans + first.statistics.infinities == 0;
  if (first.values.numel() == 0 || (is_finite && !view.differs)) return;
  const auto offsets = std::views::iota(std::int64_t{0}, first.values.numel());
  const std::int64_t worst = std::ranges::max(offsets, {}, [&](std::int64_t at) { return view.salience(0, at); });
  view.worst = index_at(first.array.sizes, contiguous_order(first.array.sizes.size()), worst);
}

/// Adds the difference of its two panes.
TensorView compared(TensorView view, const std::string& if_alike) {
  const Tensor actual = to_tensor(view.panes[0].array);
  const Tensor expected = to_tensor(view.panes[1].array);
  const Difference difference = compare_values(actual, expected);
  view.differs = static_cast<bool>(difference);
  view.remark = view.differs ? difference.describe() : if_alike;
  if (actual.sizes != expected.sizes) {
    view.remark =
        fmt::format("The sizes are {} in place of {}", format_sizes(actual.sizes), format_sizes(expected.sizes));
    return view;
  }
  view.panes.push_back(difference_pane(view.panes[0], view.panes[1]));
  find_worst(view);
  if (view.differs && !view.is_across_step) view.true_order = true_dim_order(actual, expected);
  if (view.true_order) view.remark = "Right values, wrong places: the bytes are in " + describe_order(*view.true_order);
  return view;
}

}  // namespace

bool TensorView::differs_at(std::int64_t offset) const {
  if (!differs || panes.size() <= difference_pane) return false;
  const TensorPane& reference = panes[reference_pane];
  const double error = std::abs(panes[difference_pane].at(offset));
  const double scale =
      std::abs(reference.at(offset)) + std::abs(reference.statistics.mean) + reference.statistics.deviation;
  return !std::isfinite(error) || error > rounding_tolerance(reference.array.dtype) * scale;
}

double TensorView::salience(std::size_t pane, std::int64_t offset) const {
  const bool has_errors = differs && panes.size() > difference_pane;
  const double amount =
      has_errors ? panes[difference_pane].at(offset) : panes[pane].at(offset) - panes[pane].statistics.mean;
  return std::isnan(amount) ? std::numeric_limits<double>::infinity() : std::abs(amount);
}

Statistics statistics_of(std::span<const double> values) {
  Statistics result;
  result.histogram.resize(histogram_bins);
  result.nans = std::ranges::count_if(values, [](double value) { return std::isnan(value); });
  result.infinities = std::ranges::count_if(values, [](double value) { return std::isinf(value); });
  const auto count = static_cast<double>(std::ssize(values) - result.nans - result.infinities);
  if (count == 0) return result;

  result.least = std::numeric_limits<double>::max();
  result.most = std::numeric_limits<double>::lowest();
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    result.least = std::min(result.least, value);
    result.most = std::max(result.most, value);
    result.mean += value / count;
  }
  // Halved, so that the range of two large values does not overflow.
  const double half_range = result.most / 2 - result.least / 2;
  double variance = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    variance += (value - result.mean) * (value - result.mean) / count;
    const double share = half_range > 0 ? (value / 2 - result.least / 2) / half_range : 0.5;
    ++result.histogram[std::min(static_cast<std::size_t>(share * histogram_bins), histogram_bins - 1)];
  }
  result.deviation = std::sqrt(variance);
  return result;
}

std::optional<Array> constant_of(const Subject& subject, NodeRef node) {
  if (const Located here = subject.follow(node, node.step_id); here && subject.document->trace) {
    const NamedArrays& constants = subject.document->trace->constants;
    if (const auto found = constants.find(here.node->constant); found != constants.end()) return found->second;
  }
  const ValueIndex value = subject.value_of(node);
  const TensorValue* tensor = value == no_value ? nullptr : subject.method->tensor(value);
  if (tensor == nullptr || !tensor->is_constant()) return std::nullopt;
  const auto bytes = subject.document->program->contents_of(*tensor);
  if (!bytes) fail("This file does not hold the data of its weights.");
  return make_array(tensor->dtype, tensor->sizes, tensor->dim_order, bytes->slice(0, tensor->bytes()));
}

TensorView view_one(std::string name, std::string title, const Array& array) {
  TensorView view{.name = std::move(name), .panes = {make_pane(std::move(title), array)}};
  find_worst(view);
  return view;
}

TensorView view_result(std::string name, const ValuePair& pair) {
  TensorView view{.name = std::move(name)};
  if (pair.faithful) view.panes.push_back(make_pane("ExecuTorch", *pair.faithful));
  if (pair.reference) view.panes.push_back(make_pane("PyTorch", *pair.reference));
  if (view.panes.size() == 2) return compared(std::move(view), "ExecuTorch and PyTorch agree");
  view.remark = "The run has not written it.";
  if (pair.reference) view.remark = "The real runtime never computes it.";
  if (pair.faithful) view.remark = "We cannot tell what PyTorch would give.";
  return view;
}

TensorView view_across(std::string name, const ValuesAcross& values) {
  TensorView view{.name = std::move(name), .is_across_step = true};
  if (values.after) view.panes.push_back(make_pane("After", *values.after));
  if (values.before) view.panes.push_back(make_pane("Before", *values.before));
  if (view.panes.size() == 2) return compared(std::move(view), "This step leaves the values as they were");
  view.remark = values.after ? "The node is new in this step." : "This step removes the node.";
  if (!values.obstacle.empty()) view.remark = fmt::format("We cannot compute it: {}.", values.obstacle);
  if (!view.panes.empty()) find_worst(view);
  return view;
}

Plane::Plane(DimsView sizes, DimsView order, DimsView outer) {
  const Dims index = nearest_index(sizes, outer);
  const Dims strides = contiguous_strides(sizes);
  for (std::size_t place = 0; place < order.size(); ++place) {
    const std::int64_t dim = order[place];
    if (place + 1 == order.size()) {
      columns = sizes[dim];
      column_stride = strides[dim];
    } else if (place + 2 == order.size()) {
      rows = sizes[dim];
      row_stride = strides[dim];
    } else {
      start += index[dim] * strides[dim];
    }
  }
}

Dims index_at(DimsView sizes, DimsView order, std::int64_t position) {
  Dims index(sizes.size());
  for (const std::int64_t dim : order | std::views::reverse) {
    const std::int64_t size = std::max<std::int64_t>(sizes[dim], 1);
    index[dim] = position % size;
    position /= size;
  }
  return index;
}

Dims nearest_index(DimsView sizes, DimsView index) {
  Dims nearest(sizes.size());
  for (std::size_t dim = 0; dim < std::min(sizes.size(), index.size()); ++dim) {
    nearest[dim] = std::max<std::int64_t>(0, std::min(index[dim], sizes[dim] - 1));
  }
  return nearest;
}

std::int64_t position_of(DimsView sizes, DimsView order, DimsView index) {
  const Dims strides = strides_for(sizes, order);
  return std::inner_product(index.begin(), index.end(), strides.begin(), std::int64_t{0});
}

}  // namespace dimscope
