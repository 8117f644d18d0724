#include "runtime/backends/xnnpack/loading.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "model/base/error.hpp"
#include "runtime/tensor/refusal.hpp"

namespace dimscope::xnnpack {
namespace {

constexpr Release since_sine_and_cosine_exist{1, 1};
constexpr Release since_blobs_are_verified{1, 3};
constexpr Release since_slopes_are_kept{1, 4};
constexpr Release since_gelu_may_be_approximate{1, 6};

/// New kinds are added at the end.
Kind newest_kind_of(Release release) {
  if (release >= since_gelu_may_be_approximate) return Kind::approximate_gelu;
  return release >= since_sine_and_cosine_exist ? Kind::cos : Kind::exp;
}

void check_kinds(const Blob& blob, Release release) {
  for (const Operation& operation : blob.operations) {
    if (operation.kind == Kind::unknown && release > newest_release) continue;
    if (operation.kind != Kind::unknown && operation.kind <= newest_kind_of(release)) continue;
    refuse(fmt::format("its node {} is of a kind that only a later release has", node_name(blob, operation)),
           ErrorCode::not_implemented);
  }
}

/// XNNPACK's own refusals all reach the caller as Internal.
template <class... Args>
void xnnpack_requires(bool condition, fmt::format_string<Args...> format, Args&&... args) {
  if (!condition) refuse(fmt::vformat(format.str, fmt::make_format_args(args...)), ErrorCode::internal);
}

void check_value(const Value& value) {
  constexpr std::size_t highest_rank = 6;
  xnnpack_requires(value.dims.size() <= highest_rank, "a tensor has rank {}, above {}", value.dims.size(),
                   highest_rank);
  if (value.datatype != Datatype::qint8 && value.datatype != Datatype::quint8) return;
  const Quantization& quantization = value.quantization;
  xnnpack_requires(quantization.scale > 0 && std::isnormal(quantization.scale), "a tensor's scale is {}",
                   quantization.scale);
  const std::int32_t zero_point = quantization.zero_point;
  const bool is_in_range = value.datatype == Datatype::qint8 ? std::in_range<std::int8_t>(zero_point)
                                                             : std::in_range<std::uint8_t>(zero_point);
  xnnpack_requires(is_in_range, "a {} tensor's zero point is {}", name_of(value.datatype), zero_point);
}

/// Whether XNNPACK has a form of the node that makes the one datatype of the other.
bool can_convert(Kind kind, Datatype from, Datatype to) {
  constexpr std::array only_move{Kind::pad, Kind::transpose, Kind::reshape, Kind::slice, Kind::copy, Kind::max_pool};
  if (std::ranges::contains(only_move, kind)) return is_floating(dtype_of(from)) == is_floating(dtype_of(to));
  if (!has_filter(kind) && !is_binary(kind)) return true;
  if (from == Datatype::qdint8) return has_filter(kind) && is_floating(dtype_of(to));
  const bool is_packed = from == Datatype::qpint8 || from == Datatype::pfp32;
  return from == to || is_packed || (from == Datatype::bf16 && to == Datatype::fp32);
}

float largest_scale(const Value& filter) {
  const std::optional<Bytes>& scales = filter.quantization.scales;
  if (filter.datatype != Datatype::qcint8 && filter.datatype != Datatype::qcint4) return filter.quantization.scale;
  float largest = 0;
  for (std::size_t at = 0; scales && at + sizeof(float) <= scales->size(); at += sizeof(float)) {
    largest = std::max(largest, scales->read<float>(at));
  }
  return largest;
}

void check_operation(const Blob& blob, const Operation& operation) {
  constexpr float requantization_limit = 256;
  const std::string name = node_name(blob, operation);
  const Value& input = blob.values[operation.inputs[0]];
  const Value& output = blob.values[operation.outputs[0]];
  xnnpack_requires(can_convert(operation.kind, input.datatype, output.datatype), "its node {} takes {} and gives {}",
                   name, name_of(input.datatype), name_of(output.datatype));
  for (const auto& [attribute, numbers] : operation.attributes) {
    const bool must_be_positive =
        attribute == "kernel" || attribute == "stride" || attribute == "groups" || attribute == "size";
    xnnpack_requires(!must_be_positive || !std::ranges::contains(numbers, 0), "its node {} has a {} of 0", name,
                     attribute);
  }
  if (!has_filter(operation.kind)) return;
  xnnpack_requires(operation.lowest <= operation.highest, "its node {} clamps to from {} to {}", name, operation.lowest,
                   operation.highest);
  if (output.datatype != Datatype::qint8 && output.datatype != Datatype::quint8) return;
  const float factor =
      input.quantization.scale * largest_scale(blob.values[operation.inputs[1]]) / output.quantization.scale;
  xnnpack_requires(
      factor < requantization_limit,
      "its node {} scales its sums by {:.4g}, and XNNPACK takes less than {}: the output's scale is tiny, as "
      "when the layer gave only zeros in calibration",
      name, factor, requantization_limit);
}

/// To 1.3 the backend frees every weight once XNNPACK has packed those that it packs, and a slope is not one.
void check_slopes(const Blob& blob, Release release) {
  for (const Operation& operation : blob.operations) {
    if (release >= since_slopes_are_kept || operation.kind != Kind::prelu ||
        blob.values[operation.inputs[1]].key.empty()) {
      continue;
    }
    abort_process(fmt::format("its node {} reads a slope that the backend has freed; ExecuTorch 1.4.1 keeps it",
                              node_name(blob, operation)));
  }
}

/// The backend frees a filter once it has packed it, though another node may still point at it.
void check_filters(const Blob& blob) {
  std::vector<bool> is_freed(blob.values.size());
  for (const Operation& operation : blob.operations) {
    if (has_filter(operation.kind)) is_freed[operation.inputs[1]] = !blob.values[operation.inputs[1]].key.empty();
  }
  for (const Operation& operation : blob.operations) {
    if (operation.kind != Kind::transpose || !is_freed[operation.inputs[0]]) continue;
    abort_process(fmt::format("its node {} reads a weight that is also a filter, and so was freed after packing",
                              node_name(blob, operation)));
  }
}

/// Before 1.3 the backend verified next to nothing, and crashed on what it now refuses.
Blob read_as_backend(const Bytes& bytes, const Program& program, Release release) {
  const bool verifies = release >= since_blobs_are_verified;
  const auto reject = [&](std::string_view reason, ErrorCode code) {
    verifies ? refuse(reason, code) : abort_process(reason);
  };
  constexpr std::size_t header_size = 30;
  if (bytes.size() < header_size) refuse("its blob is cut short");
  const Sections sections = sections_of(bytes);
  if (verifies && !sections.fit) refuse("its blob is shorter than its header says");
  if (!has_known_version(sections.graph)) {
    refuse("its graph is neither XN00 nor XN01", ErrorCode::delegate_invalid_compatibility);
  }
  if (!is_intact(sections.graph)) reject("its graph is damaged", ErrorCode::delegate_invalid_compatibility);
  try {
    return read_blob(bytes, program);
  } catch (const Error& error) {
    reject(error.what(), ErrorCode::internal);
    std::unreachable();
  }
}

}  // namespace

Blob load_blob(const Bytes& bytes, const Program& program, Release release) {
  Blob blob = read_as_backend(bytes, program, release);
  std::ranges::for_each(blob.values, check_value);
  check_kinds(blob, release);
  for (const Operation& operation : blob.operations) {
    if (operation.kind != Kind::unknown) check_operation(blob, operation);
  }
  check_filters(blob);
  check_slopes(blob, release);
  return blob;
}

}  // namespace dimscope::xnnpack
