#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/program/program.hpp"

namespace dimscope {

constexpr std::uint64_t aligned(std::uint64_t offset, std::uint64_t alignment) {
  return alignment <= 1 ? offset : (offset + alignment - 1) / alignment * alignment;
}

/// The data of a .pte that is being written. What the program's own file held keeps its index and its alignment. A new
/// weight takes the place of one that is no longer used, or else goes at the end.
class PteData {
 public:
  struct BlobPlace {
    bool is_inline = false;
    std::uint32_t index = 0;
  };
  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  explicit PteData(const Program& program);

  /// The tensor's data_buffer_idx. Fails if its contents are not at hand.
  std::uint32_t place(const TensorValue& tensor);
  BlobPlace place_blob(const Bytes& blob);

  // These hold once everything has its place.
  [[nodiscard]] const Storage& tables() const { return tables_; }
  /// Of each segment, from the start of the first.
  [[nodiscard]] std::vector<Extent> extents() const;
  void append_segments(std::string& file) const;

 private:
  /// Bytes are the same piece of data if they are the same memory.
  using Identity = std::pair<const std::byte*, std::size_t>;

  /// What we know of one SegmentParts.
  struct Pool {
    std::map<const std::byte*, std::uint32_t> stored;
    std::map<Identity, std::uint32_t> added;
    std::multimap<std::uint64_t, std::uint32_t> vacancies;  ///< By their room.
    std::uint64_t alignment = 0;
  };
  struct Addition {
    std::uint32_t segment = 0;
    std::uint64_t offset = 0;
    Bytes bytes;
  };

  std::uint32_t add_segment(const Bytes& bytes);
  std::uint32_t segment_of(const Bytes& bytes);
  SegmentParts& parts_of(const TensorValue& tensor);
  Pool& pool_of(const TensorValue& tensor);
  std::optional<std::uint32_t> stored_index(const TensorValue& tensor);
  void find_vacancies(const TensorValue& kin);
  void name_segments();

  const Program& program_;
  Storage tables_;
  std::vector<std::uint64_t> sizes_;  ///< Of the segments, with what was added to them.
  std::map<Identity, BlobPlace> blobs_;
  std::map<std::optional<std::uint64_t>, Pool> pools_;  ///< By TensorValue::initial_values; without one, the constants.
  std::vector<Addition> additions_;
};

}  // namespace dimscope
