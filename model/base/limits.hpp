#pragma once

#include <cstdint>
#include <string_view>

namespace dimscope {

/// A bound on what a file may ask of us, far above any real model. docs/formats.md lists them.
struct Limit {
  std::string_view name;
  std::uint64_t most;

  /// Fails, naming the limit, if `amount` is over it.
  void enforce(std::uint64_t amount) const;
};

namespace limits {
inline constexpr Limit json_bytes{"JSON size in bytes", 1ULL << 30};
inline constexpr Limit json_depth{"JSON nesting", 200};
inline constexpr Limit nodes{"nodes or instructions in a graph", 10'000'000};
inline constexpr Limit trace_nodes{"nodes in all snapshots of a trace", 40'000'000};
inline constexpr Limit trace_node_bytes{"memory for the nodes of a trace, in bytes", 1ULL << 31};
inline constexpr Limit graph_depth{"nesting of subgraphs or passes", 100};
inline constexpr Limit rank{"tensor rank", 64};
inline constexpr Limit tensor_elements{"elements in a tensor", 1ULL << 48};
/// Graphs shrink some 50 times, and zeros 1,000 times, but those only in small test inputs.
constexpr Limit zip_expansion(std::uint64_t archive_bytes) {
  return {"expansion of a zip archive, in bytes", (1ULL << 27) + 100 * archive_bytes};
}
inline constexpr Limit zip_entry_bytes{"bytes in a compressed zip entry", 1ULL << 30};
/// An expanded tensor can claim any size over a few bytes of storage, and we store it dense.
inline constexpr Limit expanded_bytes{"bytes in an expanded tensor", 1ULL << 28};
}  // namespace limits

}  // namespace dimscope
