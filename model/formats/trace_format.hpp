#pragma once

// What the trace's reader and writer agree on. docs/trace-format.md describes the format.
#include <array>
#include <cstddef>
#include <filesystem>
#include <string_view>

namespace dimscope::trace_format {

inline constexpr std::string_view version_key = "dimscope_trace";
inline constexpr int oldest_version = 1;
inline constexpr int version = 2;

/// The side file starts with this, and then with the id that the JSON names.
inline constexpr std::string_view data_magic = "dimscope data 1\n";
inline constexpr std::size_t data_id_size = 32;
inline constexpr std::size_t data_alignment = 64;

/// export.trace.json has export.trace.data.
inline std::filesystem::path data_path(std::filesystem::path trace) {
  return trace.extension() == ".json" ? trace.replace_extension(".data") : trace += ".data";
}

// The spellings of the model's enums, in the order of their values.
using namespace std::string_view_literals;
inline constexpr std::array lane_kinds{"method"sv, "partition"sv, "scratch"sv};
inline constexpr std::array step_kinds{"pass"sv,        "stage"sv,   "exporter"sv, "outside"sv,   "quantizer"sv,
                                       "partitioner"sv, "backend"sv, "emitter"sv,  "serializer"sv};
inline constexpr std::string_view exclusions[] = {"unknown", "filter", "further_filter", "module_name"};
inline constexpr std::array node_kinds{"placeholder"sv, "get_attr"sv, "call"sv, "output"sv};
inline constexpr std::array dialects{""sv, "aten"sv, "edge"sv, "backend"sv};
inline constexpr std::array roles{""sv, "user_input"sv, "parameter"sv, "buffer"sv, "constant"sv};
inline constexpr std::array memory_formats{"contiguous"sv, "preserve"sv, "channels_last"sv, "channels_last_3d"sv};
inline constexpr std::array dynamisms{"fixed"sv, "bounded"sv, "unbounded"sv};

}  // namespace dimscope::trace_format
