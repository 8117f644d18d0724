#include <cmath>

#include "model/formats/trace_fields.hpp"

namespace dimscope::trace_format {
namespace {

Annotation read_annotation(const Json& names) {
  const std::vector<std::string> asked = as_texts(as_list(names));
  return {.inputs = std::ranges::contains(asked, "inputs"),
          .output = std::ranges::contains(asked, "output"),
          .follows = std::ranges::contains(asked, "follows")};
}

std::map<NodeId, Interval> read_ranges(const Json::array_t& observers, const Array& table) {
  if (table.dtype != DType::float64 || table.sizes != Dims{std::ssize(observers), 2}) {
    fail("its ranges are not two numbers for each observer");
  }
  const Bytes ends = with_dim_order(table, contiguous_order(2)).bytes;
  std::map<NodeId, Interval> ranges;
  for (std::size_t i = 0; i < observers.size(); ++i) {
    const Interval range{ends.read<double>(2 * i * sizeof(double)), ends.read<double>((2 * i + 1) * sizeof(double))};
    if (!std::isnan(range.lowest)) ranges[as_node_id(observers[i])] = range;
  }
  return ranges;
}

}  // namespace

Calibration read_calibration(const Json& json, const NamedArrays& tensors) {
  Calibration calibration{.calls = as_index(member(json, "calls"), std::numeric_limits<std::int64_t>::max(), "call")};
  for (const Json& batch : items_of(json, "batches")) {
    calibration.batches.push_back(arrays_named(as_list(batch), tensors));
  }
  for (const Json& pair : items_of(json, "annotations")) {
    if (as_list(pair).size() != 2) fail("an annotation is not a node and what it asks for");
    calibration.annotations[as_node_id(pair[0])] = read_annotation(pair[1]);
  }
  if (const auto table = tensors.find(text_of(json, "ranges")); table != tensors.end()) {
    calibration.ranges = read_ranges(items_of(json, "observers"), table->second);
  }
  return calibration;
}

std::vector<FloatWeight> read_float_weights(const Json::array_t& rows, const std::vector<SourceLine>& sources,
                                            const NamedArrays& tensors) {
  std::vector<FloatWeight> weights;
  for (const Json& row : rows) {
    const auto values = tensors.find(text_of(row, "values"));
    if (values == tensors.end()) continue;
    weights.push_back({.module = text_of(row, "module"),
                       .values = values->second,
                       .parts = as_texts(items_of(row, "parts")),
                       .quantized_at = source_at(find_member(row, "source"), sources),
                       .is_filtered = flag_of(row, "filtered")});
  }
  return weights;
}

}  // namespace dimscope::trace_format
