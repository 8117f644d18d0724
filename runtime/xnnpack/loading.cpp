#include "runtime/xnnpack/loading.hpp"

#include <algorithm>
#include <array>

#include "model/error.hpp"
#include "runtime/refusal.hpp"

namespace dimscope::xnnpack {
namespace {

/// New kinds are added at the end.
Kind newest_kind_of(Release release) {
  if (release >= Release{1, 6}) return Kind::approximate_gelu;
  return release >= Release{1, 1} ? Kind::cos : Kind::exp;
}

void check_kinds(const Blob& blob, Release release) {
  for (const Operation& operation : blob.operations) {
    if (operation.kind == Kind::unknown && release > newest_release) continue;
    if (operation.kind != Kind::unknown && operation.kind <= newest_kind_of(release)) continue;
    refuse(fmt::format("its node {} is of a kind that only a later release has", node_name(blob, operation)),
           ErrorCode::not_implemented);
  }
}

/// XNNPACK will not define a node that only moves or picks elements if it would also have to quantize them.
void check_datatypes(const Blob& blob) {
  constexpr std::array keep_datatype{Kind::pad,   Kind::transpose, Kind::reshape,
                                     Kind::slice, Kind::copy,      Kind::max_pool};
  for (const Operation& operation : blob.operations) {
    if (!std::ranges::contains(keep_datatype, operation.kind)) continue;
    const Datatype from = blob.values[operation.inputs[0]].datatype;
    const Datatype to = blob.values[operation.outputs[0]].datatype;
    if (is_floating(dtype_of(from)) == is_floating(dtype_of(to))) continue;
    refuse(fmt::format("its node {} takes {} and gives {}", node_name(blob, operation), name_of(from), name_of(to)),
           ErrorCode::internal);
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

}  // namespace

Blob load_blob(const Bytes& bytes, const Program& program, Release release) {
  Blob blob;
  try {
    blob = read_blob(bytes, program);
  } catch (const Error& error) {
    cannot_tell(fmt::format("its blob cannot be read: {}", error.what()));
  }
  check_kinds(blob, release);
  check_datatypes(blob);
  check_filters(blob);
  return blob;
}

}  // namespace dimscope::xnnpack
