// Padding with a constant, with the edge, or with a mirror image. A negative amount crops.

#include <algorithm>
#include <utility>

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/operands.hpp"
#include "runtime/kernels/selection.hpp"

namespace dimscope {
namespace {

struct Padding {
  std::int64_t dim = 0;
  std::int64_t before = 0;
  std::int64_t after = 0;
};

/// The amounts come in pairs, from the last dim backwards.
std::vector<Padding> paddings_of(const Call& call) {
  const Tensor& self = call.tensor("self");
  const Dims& amounts = call.ints(1);
  require(amounts.size() % 2 == 0 && amounts.size() / 2 <= self.sizes.size(), "{} amounts cannot pad {} dims",
          amounts.size(), self.rank());
  std::vector<Padding> paddings;
  for (std::size_t i = 0; i < amounts.size(); i += 2) {
    for (const std::int64_t amount : {amounts[i], amounts[i + 1]}) checked_size(amount < 0 ? ~amount : amount);
    paddings.push_back({self.rank() - 1 - std::ssize(paddings), amounts[i], amounts[i + 1]});
  }
  return paddings;
}

Shapes infer_padded(const Call& call) {
  Shape shape = shape_of(call.tensor("self"));
  for (const auto& [dim, before, after] : paddings_of(call)) {
    shape.sizes[dim] = checked_size(shape.sizes[dim] + before + after);
  }
  return {shape};
}

void run_constant_pad(const Call& call) {
  Tensor from = call.tensor("self");
  Tensor to = call.out();
  fill_elements(to, call.scalar("value"));
  for (const auto& [dim, before, after] : paddings_of(call)) {
    const std::int64_t cropped = std::max<std::int64_t>(-before, 0);
    const std::int64_t kept = from.sizes[dim] - cropped - std::max<std::int64_t>(-after, 0);
    if (kept <= 0) return;
    from = from.sliced(dim, cropped, kept);
    to = to.sliced(dim, std::max<std::int64_t>(before, 0), kept);
  }
  copy_elements(from, to);
}

enum class Edge : std::uint8_t { reflected, replicated };

Shapes infer_edge_pad(const Call& call, Edge edge, std::int64_t padded_dims) {
  const Tensor& self = call.tensor("self");
  const std::vector<Padding> paddings = paddings_of(call);
  require(std::ssize(paddings) == padded_dims, "padding has {} amounts, not {}", 2 * paddings.size(), 2 * padded_dims);
  require(self.rank() == padded_dims + 1 || self.rank() == padded_dims + 2, "self has rank {}, not {} or {}",
          self.rank(), padded_dims + 1, padded_dims + 2);
  for (const auto& [dim, before, after] : paddings) {
    const std::int64_t size = self.sizes[dim];
    require(size > 0, "dim {} is empty, and so has no edge", dim);
    require(edge == Edge::replicated || std::max(before, after) < size, "a dim of size {} cannot mirror {} elements",
            size, std::max(before, after));
  }
  return infer_padded(call);
}

/// For each position along the padded dim, the index that it is read from.
Tensor source_indices(Edge edge, std::int64_t size, const Padding& padding) {
  Tensor indices = empty_tensor(DType::int64, {size + padding.before + padding.after});
  for (std::int64_t position = 0; position < indices.sizes[0]; ++position) {
    const std::int64_t index = position - padding.before;
    const std::int64_t nearest = std::clamp<std::int64_t>(index, 0, size - 1);
    indices.as<std::int64_t>()[position] = edge == Edge::replicated ? nearest : 2 * nearest - index;
  }
  return indices;
}

void run_edge_pad(const Call& call, Edge edge) {
  const Tensor& self = call.tensor("self");
  Selection selection{self.strided(call.out().sizes, self.strides), zeros_tensor(DType::int64, {})};
  for (const Padding& padding : paddings_of(call)) {
    const Tensor offsets = offsets_along(self, padding.dim, source_indices(edge, self.sizes[padding.dim], padding));
    selection.base.strides[padding.dim] = 0;
    selection.offsets = add_offsets(selection.offsets, with_trailing_dims(offsets, self.rank() - 1 - padding.dim));
  }
  read_selection(selection, call.out());
}

Kernel edge_pad(Edge edge, std::int64_t padded_dims) {
  const bool reflects = edge == Edge::reflected;
  Kernel kernel{.name = fmt::format("aten::{}_pad{}d.out", reflects ? "reflection" : "replication", padded_dims),
                .infer = [=](const Call& call) { return infer_edge_pad(call, edge, padded_dims); },
                .run = [=](const Call& call) { run_edge_pad(call, edge); }};
  if (reflects) {
    kernel.guards = default_order_copy_guards();
  } else {
    kernel.guards = {same_dtype({"self", "out"})};
    kernel.assumes = {as_if_contiguous({"self", "out"})};
  }
  return kernel;
}

bool only_adds(const Call& call) {
  return std::ranges::all_of(call.ints("pad"), [](std::int64_t amount) { return amount >= 0; });
}

}  // namespace

Kernels padding_kernels() {
  Kernels kernels{
      {.name = "aten::constant_pad_nd.out",
       .infer = infer_padded,
       .run = run_constant_pad,
       .guards = {same_dtype({"self", "out"}), guard("no amount is negative", only_adds).until({1, 5}),
                  same_dim_order({"self", "out"}), dtype_in({"self"}, dtypes::realhbbf16), fits_out_dtype("value")},
       .assumes = {as_if_contiguous({"self", "out"}).until({1, 5})}}};
  for (const Edge edge : {Edge::reflected, Edge::replicated}) {
    for (const std::int64_t padded_dims : {1, 2, 3}) kernels.push_back(edge_pad(edge, padded_dims));
  }
  return kernels;
}

}  // namespace dimscope
