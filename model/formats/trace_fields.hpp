#pragma once

// Checked reading of the fields of a trace's JSON. Include this from source files only.
#include <algorithm>
#include <cstddef>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/error.hpp"
#include "model/formats/json.hpp"
#include "model/graph/graph.hpp"
#include "model/graph/recorded_operator.hpp"
#include "model/trace/quantization.hpp"

namespace dimscope::trace_format {

inline const std::string& as_text(const Json& json) {
  if (!json.is_string()) fail("expected text, not a JSON {}", json.type_name());
  return json.get_ref<const std::string&>();
}

inline const Json::array_t& as_list(const Json& json) {
  if (!json.is_array()) fail("expected a list, not a JSON {}", json.type_name());
  return json.get_ref<const Json::array_t&>();
}

inline const Json::object_t& as_object(const Json& json) {
  if (!json.is_object()) fail("expected an object, not a JSON {}", json.type_name());
  return json.get_ref<const Json::object_t&>();
}

/// Empty if the member is absent.
inline std::string text_of(const Json& object, std::string_view key) {
  const Json* found = find_member(object, key);
  return found == nullptr ? std::string() : as_text(*found);
}

inline bool flag_of(const Json& object, std::string_view key) {
  const Json* found = find_member(object, key);
  return found != nullptr && *found == true;
}

inline std::vector<std::string> as_texts(const Json::array_t& items) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const Json& item : items) texts.push_back(as_text(item));
  return texts;
}

/// A reference to one of the first `count` rows of a table.
inline std::size_t as_index(const Json& json, std::size_t count, std::string_view noun) {
  const std::int64_t index = as_integer(json);
  if (index < 0 || std::cmp_greater_equal(index, count)) fail("it refers to {} {}, which is out of range", noun, index);
  return static_cast<std::size_t>(index);
}

inline NodeId as_node_id(const Json& json) {
  // The upper half is left free, so that a replay can number new nodes on from the highest.
  return static_cast<NodeId>(as_index(json, std::numeric_limits<std::int32_t>::max(), "node"));
}

template <class Enum>
Enum as_enum(const Json& json, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, as_text(json));
  if (found == names.end()) fail("\"{}\" has no meaning here", as_text(json));
  return static_cast<Enum>(found - names.begin());
}

/// Unknown if `reference` is null.
inline SourceLine source_at(const Json* reference, const std::vector<SourceLine>& sources) {
  if (reference == nullptr || reference->is_null()) return {};
  return sources[as_index(*reference, sources.size(), "source")];
}

Argument read_argument(const Json& json);
std::vector<NamedArgument> read_arguments(const Json& json);

/// A null for each hash that names no stored tensor.
std::vector<std::optional<Array>> arrays_named(const Json::array_t& hashes, const NamedArrays& tensors);

RecordedOperators read_operators(const Json::array_t& rows, const std::vector<GraphPtr>& graphs,
                                 const NamedArrays& tensors);

Calibration read_calibration(const Json& json, const NamedArrays& tensors);

/// Leaves out those whose values the side file lacks.
std::vector<FloatWeight> read_float_weights(const Json::array_t& rows, const std::vector<SourceLine>& sources,
                                            const NamedArrays& tensors);

/// Reads a trace's "nodes": every state that any node was in. `release` decides the dim order of each val.
std::vector<NodePtr> read_nodes(const Json& trace, const std::vector<SourceLine>& sources, Release release);

}  // namespace dimscope::trace_format
