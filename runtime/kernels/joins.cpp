// Operators that put tensors together, or take one apart, along a dim.

#include <algorithm>
#include <utility>

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/operands.hpp"
#include "runtime/kernels/view_geometry.hpp"

namespace dimscope {
namespace {

constexpr Quirk copies_bits =
    quirk("copies-bits",
          "copies an input's bits, without converting them, where its dtype differs from out's but has its size");

/// PyTorch lets cat skip a tensor of sizes [0], whatever the rank of the others.
bool is_placeholder(const Tensor& tensor) { return tensor.rank() == 1 && tensor.sizes[0] == 0; }

DType common_dtype(const Tensors& tensors) {
  require(!tensors.empty(), "the list of tensors is empty");
  DType dtype = tensors.front().dtype;
  for (const Tensor& tensor : tensors) dtype = promote_types(dtype, tensor.dtype);
  return dtype;
}

void require_sizes(const Tensor& tensor, const Dims& sizes) {
  if (tensor.sizes == sizes) return;
  refuse(fmt::format("a tensor has sizes {} where {} would fit", format_sizes(tensor.sizes), format_sizes(sizes)));
}

Shapes infer_cat(const Call& call) {
  const Tensors& tensors = call.tensors("tensors");
  const DType dtype = common_dtype(tensors);
  const auto first = std::ranges::find_if_not(tensors, is_placeholder);
  if (first == tensors.end()) return {{dtype, {0}}};

  const std::int64_t dim = existing_dim(call.integer("dim"), *first);
  std::int64_t total = 0;
  for (const Tensor& tensor : tensors) {
    if (is_placeholder(tensor)) continue;
    require_sizes(tensor, resized(first->sizes, dim, tensor.size(dim)));
    total = checked_size(total + tensor.size(dim));
  }
  return {{dtype, resized(first->sizes, dim, total)}};
}

void run_cat(const Call& call) {
  const Tensor& out = call.out();
  const std::int64_t dim = call.integer("dim");
  std::int64_t start = 0;
  for (Tensor tensor : call.tensors("tensors")) {
    if (is_placeholder(tensor)) continue;
    const bool is_lookalike = tensor.dtype != out.dtype && element_size(tensor.dtype) == element_size(out.dtype);
    if (is_lookalike && call.follows(copies_bits)) tensor.dtype = out.dtype;
    copy_elements(tensor, out.sliced(dim, start, tensor.size(dim)));
    start += tensor.size(dim);
  }
}

Shapes infer_stack(const Call& call) {
  const Tensors& tensors = call.tensors("tensors");
  const DType dtype = common_dtype(tensors);
  for (const Tensor& tensor : tensors) require_sizes(tensor, tensors.front().sizes);
  const std::int64_t dim = call.integer("dim");
  return {{dtype, resized(tensors.front().unsqueezed(dim).sizes, dim, std::ssize(tensors))}};
}

void run_stack(const Call& call) {
  std::int64_t index = 0;
  for (const Tensor& tensor : call.tensors("tensors")) {
    copy_elements(tensor, call.out().selected(call.integer("dim"), index++));
  }
}

/// A file of a few bytes could otherwise ask for billions of results.
void require_room_for(std::int64_t pieces, const Call& call) {
  constexpr std::int64_t most_inferred = 100'000;
  const std::int64_t given = call.has("out") ? std::ssize(call.tensors("out")) : std::min(pieces, most_inferred);
  require(pieces == given, "there are {} pieces and {} out tensors", pieces, given);
}

Dims piece_lengths(const Call& call, std::int64_t size) {
  if (call.has("split_sizes")) return call.ints("split_sizes");
  const std::int64_t length = call.integer("split_size");
  require(length > 0 || (length == 0 && size == 0), "split_size {} cannot split a dim of size {}", length, size);
  if (length >= size) return {size};
  require_room_for((size - 1) / length + 1, call);
  Dims lengths(size / length, length);
  if (size % length != 0) lengths.push_back(size % length);
  return lengths;
}

Tensors split_pieces(const Call& call) {
  const Tensor& self = call.tensor("self");
  const std::int64_t dim = existing_dim(call.integer("dim"), self);
  Tensors pieces;
  std::int64_t start = 0;
  for (const std::int64_t length : piece_lengths(call, self.sizes[dim])) {
    pieces.push_back(self.sliced(dim, start, length));
    start += length;
  }
  require(start == self.sizes[dim], "the pieces add up to {}, and the dim has size {}", start, self.sizes[dim]);
  require_room_for(std::ssize(pieces), call);
  return pieces;
}

Tensors unbound_pieces(const Call& call) {
  const Tensor& self = call.tensor("self");
  const std::int64_t dim = existing_dim(call.integer("dim"), self);
  require_room_for(self.sizes[dim], call);
  Tensors pieces;
  for (std::int64_t index = 0; index < self.sizes[dim]; ++index) pieces.push_back(self.selected(dim, index));
  return pieces;
}

Kernel splitting(std::string name, Tensors (*pieces_of)(const Call&), Guard default_only,
                 std::vector<Assumption> assumes = {}) {
  const auto infer = [pieces_of](const Call& call) {
    Shapes shapes;
    for (const Tensor& piece : pieces_of(call)) shapes.push_back(shape_of(piece));
    return shapes;
  };
  const auto run = [pieces_of](const Call& call) {
    auto out = call.tensors("out").begin();
    for (const Tensor& piece : pieces_of(call)) copy_elements(piece, *out++);
  };
  return {.name = std::move(name),
          .infer = infer,
          .run = run,
          .guards = {same_dim_order({"self", "out"}), std::move(default_only),
                     dtype_in({"self", "out"}, dtypes::realhbbf16)},
          .assumes = std::move(assumes)};
}

/// A copy of self in which one part is replaced by src.
Kernel replacing(std::string name, geometry::Rule part, std::vector<Guard> layout_guards) {
  const auto infer = [part](const Call& call) {
    require_sizes(call.tensor("src"), geometry::view_of(call.tensor("self"), part, call).sizes);
    return like_self(call);
  };
  const auto run = [part](const Call& call) {
    copy_elements(call.tensor("self"), call.out());
    copy_elements(call.tensor("src"), geometry::view_of(call.out(), part, call));
  };
  return {.name = std::move(name),
          .infer = infer,
          .run = run,
          .guards = std::move(layout_guards) + default_dim_order({"self"}).since({1, 6}) + same_dtype({"self", "out"}) +
                    dtype_in({"self", "src"}, dtypes::realhbbf16),
          .assumes = {slabs_as_if_contiguous({"self", "src", "out"}).until({1, 5})}};
}

}  // namespace

Kernels join_kernels() {
  const Guard casts_to_out = guard("each tensor can be cast to out's dtype", [](const Call& call) {
    const DType dtype = call.out().dtype;
    return std::ranges::all_of(call.tensors("tensors"), [&](const Tensor& in) { return can_cast(in.dtype, dtype); });
  });
  const auto is_complex_out = [](const Call& call) { return is_complex(call.out().dtype); };
  const Guard default_pieces = default_dim_order({"out"}).since({1, 6});
  const Assumption split_ignores_strides = slabs_as_if_contiguous({"self", "out"}).until({1, 5});
  return {
      {.name = "aten::cat.out",
       .infer = infer_cat,
       .run = run_cat,
       .guards = {casts_to_out, same_dim_order({"tensors", "out"}), default_dim_order({"out"}).since({1, 6}),
                  dtype_in({"tensors", "out"}, dtypes::realhbbf16 | dtypes::complexh),
                  same_dtype({"tensors", "out"}).when("out is complex", is_complex_out)},
       .assumes = {slabs_as_if_contiguous({"tensors", "out"}).until({1, 5})},
       .quirks = {copies_bits.until({1, 4})}},
      {.name = "aten::stack.out",
       .infer = infer_stack,
       .run = run_stack,
       .guards = {casts_to_out, same_dim_order({"tensors", "out"}), default_dim_order({"out"}),
                  dtype_in({"tensors", "out"}, dtypes::realhbbf16)}},
      splitting("aten::split_copy.Tensor_out", split_pieces, default_pieces, {split_ignores_strides}),
      splitting("aten::split_with_sizes_copy.out", split_pieces, default_pieces, {split_ignores_strides}),
      splitting("aten::unbind_copy.int_out", unbound_pieces, default_dim_order({"self"})),
      replacing("aten::select_scatter.out", geometry::select, {same_dim_order({"self", "src", "out"})}),
      replacing("aten::slice_scatter.out", geometry::slice,
                {same_dim_order({"self", "out"}).until({1, 5}), same_dim_order({"self", "src", "out"}).since({1, 6})}),
  };
}

}  // namespace dimscope
