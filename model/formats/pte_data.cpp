#include "model/formats/pte_data.hpp"

#include <algorithm>
#include <bit>
#include <ranges>
#include <set>

#include "model/base/error.hpp"
#include "model/base/limits.hpp"

namespace dimscope {
namespace {

constexpr std::uint64_t default_segment_alignment = 128;
constexpr std::uint64_t default_tensor_alignment = 16;
constexpr std::uint64_t page_size = 4096;

std::optional<std::uint64_t> pool_key(const TensorValue& tensor) {
  return tensor.allocation ? std::optional(tensor.initial_values) : std::nullopt;
}

std::uint64_t common_alignment(const std::vector<std::uint64_t>& offsets) {
  std::uint64_t bits = 0;
  for (const std::uint64_t offset : offsets) bits |= offset;
  if (bits == 0) return default_tensor_alignment;
  return std::clamp(std::uint64_t{1} << std::countr_zero(bits), default_tensor_alignment, page_size);
}

}  // namespace

PteData::PteData(const Program& program) : program_(program), tables_(program.storage) {
  if (tables_.pte.empty()) tables_ = {};  // The tables of a program that was read without its data.
  if (tables_.segment_area_alignment == 0) tables_.segment_area_alignment = default_segment_alignment;
  for (std::uint32_t i = 0; i < tables_.segments.size(); ++i) {
    const Bytes& bytes = tables_.segments[i].bytes;
    sizes_.push_back(bytes.size());
    blobs_.try_emplace({bytes.data(), bytes.size()}, BlobPlace{.index = i});
  }
  for (std::uint32_t i = 0; i < tables_.inline_blobs.size(); ++i) {
    const Bytes& bytes = tables_.inline_blobs[i].bytes;
    blobs_.try_emplace({bytes.data(), bytes.size()}, BlobPlace{.is_inline = true, .index = i});
  }
  // The segments of a damaged file may all lie on the same bytes, and we would write those out for each.
  const Limit unfolded{"bytes that a program's segments unfold into", 2 * tables_.pte.size() + (1U << 24)};
  if (!sizes_.empty()) unfolded.enforce(extents().back().offset + sizes_.back());
  // Index 0 of a pool stands for no data.
  if (tables_.constants.offsets.empty()) tables_.constants = {add_segment({}), {0}};
  name_segments();
}

std::uint32_t PteData::add_segment(const Bytes& bytes) {
  tables_.segments.push_back({bytes, tables_.segment_area_alignment});
  sizes_.push_back(bytes.size());
  return static_cast<std::uint32_t>(sizes_.size() - 1);
}

PteData::BlobPlace PteData::place_blob(const Bytes& blob) {
  const auto [entry, is_new] = blobs_.try_emplace({blob.data(), blob.size()});
  if (is_new) entry->second.index = add_segment(blob);
  return entry->second;
}

std::uint32_t PteData::segment_of(const Bytes& bytes) {
  const BlobPlace place = place_blob(bytes);
  return place.is_inline ? add_segment(bytes) : place.index;
}

void PteData::name_segments() {
  std::set<std::string> named;
  for (const auto& [key, index] : tables_.named_segments) named.insert(key);
  for (const auto& [key, bytes] : program_.named_data) {
    if (!named.contains(key)) tables_.named_segments.emplace_back(key, segment_of(bytes));
  }
}

SegmentParts& PteData::parts_of(const TensorValue& tensor) {
  if (!tensor.allocation) return tables_.constants;
  if (tensor.initial_values > tables_.initial_values.size()) fail("its initial values are in no segment");
  if (tensor.initial_values == tables_.initial_values.size()) tables_.initial_values.push_back({add_segment({}), {0}});
  return tables_.initial_values[tensor.initial_values];
}

PteData::Pool& PteData::pool_of(const TensorValue& tensor) {
  const auto [entry, is_new] = pools_.try_emplace(pool_key(tensor));
  Pool& pool = entry->second;
  if (!is_new) return pool;
  const SegmentParts& parts = parts_of(tensor);
  if (parts.segment >= tables_.segments.size()) fail("segment {} does not exist", parts.segment);
  const Bytes& segment = tables_.segments[parts.segment].bytes;
  pool.alignment = common_alignment(parts.offsets);
  for (std::uint32_t i = 1; i < parts.offsets.size(); ++i) {
    if (parts.offsets[i] < segment.size()) pool.stored[segment.data() + parts.offsets[i]] = i;
  }
  find_vacancies(tensor);
  return pool;
}

/// Its own index where that still holds, since an empty tensor shares its offset with the next.
std::optional<std::uint32_t> PteData::stored_index(const TensorValue& tensor) {
  const Pool& pool = pool_of(tensor);
  const SegmentParts& parts = parts_of(tensor);
  const Bytes& segment = tables_.segments[parts.segment].bytes;
  const bool has_index = tensor.data_index > 0 && tensor.data_index < parts.offsets.size();
  if (has_index && parts.offsets[tensor.data_index] <= segment.size() &&
      (tensor.data->empty() || segment.data() + parts.offsets[tensor.data_index] == tensor.data->data())) {
    return tensor.data_index;
  }
  const auto found = pool.stored.find(tensor.data->data());
  return found == pool.stored.end() ? std::nullopt : std::optional(found->second);
}

void PteData::find_vacancies(const TensorValue& kin) {
  std::set<const std::byte*> in_use;
  for (const Method& method : program_.methods) {
    for (const Value& value : method.values) {
      const auto* tensor = std::get_if<TensorValue>(&value);
      if (tensor != nullptr && tensor->data) in_use.insert(tensor->data->data());
    }
  }
  Pool& pool = pool_of(kin);
  const Bytes& segment = tables_.segments[parts_of(kin).segment].bytes;
  const std::byte* end = segment.data() + segment.size();
  for (const auto& [start, index] : pool.stored | std::views::reverse) {
    if (!in_use.contains(start)) pool.vacancies.emplace(end - start, index);
    end = start;
  }
}

std::uint32_t PteData::place(const TensorValue& tensor) {
  if (tensor.contents != Contents::embedded) return tensor.contents == Contents::external ? tensor.data_index : 0;
  if (!tensor.data) fail("its weights are not in the file that it was read from");
  if (const std::optional<std::uint32_t> index = stored_index(tensor)) return *index;

  Pool& pool = pool_of(tensor);
  const Bytes& bytes = *tensor.data;
  const auto [entry, is_new] = pool.added.try_emplace({bytes.data(), bytes.size()});
  if (!is_new) return entry->second;
  SegmentParts& parts = parts_of(tensor);
  if (const auto vacancy = pool.vacancies.lower_bound(bytes.size()); vacancy != pool.vacancies.end()) {
    entry->second = vacancy->second;
    pool.vacancies.erase(vacancy);
  } else {
    entry->second = static_cast<std::uint32_t>(parts.offsets.size());
    parts.offsets.push_back(aligned(sizes_[parts.segment], pool.alignment));
    sizes_[parts.segment] = parts.offsets.back() + bytes.size();
  }
  additions_.push_back({parts.segment, parts.offsets[entry->second], bytes});
  return entry->second;
}

std::vector<PteData::Extent> PteData::extents() const {
  std::vector<Extent> extents;
  std::uint64_t end = 0;
  for (std::size_t i = 0; i < sizes_.size(); ++i) {
    extents.push_back({aligned(end, tables_.segments[i].alignment), sizes_[i]});
    end = extents.back().offset + sizes_[i];
  }
  return extents;
}

void PteData::append_segments(std::string& file) const {
  const std::vector<Extent> places = extents();
  const std::size_t start = file.size();
  file.resize(start + places.back().offset + places.back().size);
  for (std::size_t i = 0; i < places.size(); ++i) {
    std::ranges::copy(tables_.segments[i].bytes.text(), file.data() + start + places[i].offset);
  }
  for (const auto& [segment, offset, bytes] : additions_) {
    std::ranges::copy(bytes.text(), file.data() + start + places[segment].offset + offset);
  }
}

}  // namespace dimscope
