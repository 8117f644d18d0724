#include "runtime/interpreter/results.hpp"

#include <algorithm>
#include <utility>

#include "runtime/evaluate.hpp"
#include "runtime/tensor/relabelling.hpp"

namespace dimscope {
namespace {

Tensor with_more_rows(const Tensor& old, const Dims& sizes) {
  if (!old.has_data()) return meta_tensor(old.dtype, sizes, old.dim_order);
  Tensor grown = zeros_tensor(old.dtype, sizes, old.dim_order);
  if (std::equal(sizes.begin() + 1, sizes.end(), old.sizes.begin() + 1)) {
    const std::int64_t rows = std::min(sizes[0], old.sizes[0]);
    copy_elements(old.sliced(0, 0, rows), grown.sliced(0, 0, rows));
  }
  return grown;
}

const Tensor& tensor_of(const Call& call, const BoundTensor& bound) {
  const Arg& arg = call.args[bound.parameter];
  if (const auto* list = std::get_if<Tensors>(&arg)) return (*list)[bound.item];
  if (const auto* list = std::get_if<OptionalTensors>(&arg)) return *(*list)[bound.item];
  return std::get<Tensor>(arg);
}

/// Whether each element of `out` lies on the element of `operand` that it is computed from.
bool works_in_place(const Kernel& kernel, const Call& call, const Tensor& out, const Tensor& operand) {
  if (element_size(out.dtype) != element_size(operand.dtype) || out.numel() != operand.numel()) return false;
  if (kernel.is_pointwise) return relabelling_keeps_values(operand.sizes, operand.dim_order, out.sizes, out.dim_order);
  // Where the call is speculative, nothing has checked the view's arguments yet.
  if (!kernel.view || kernel.infer(call).at(0).sizes != out.sizes) return false;
  const Tensor view = kernel.view(without_data(call));
  return is_dense_in(view.sizes, view.strides, out.dim_order);
}

}  // namespace

Tensor without_data(const Tensor& tensor) {
  return {tensor.dtype, tensor.sizes, strides_for(tensor.sizes, tensor.dim_order), tensor.dim_order};
}

Call without_data(Call call) {
  call.for_each_tensor([](Tensor& tensor, std::size_t, int) { tensor = without_data(tensor); });
  return call;
}

Tensors written_tensors(const Call& call) {
  Tensors written;
  call.for_each_tensor([&](const Tensor& tensor, std::size_t parameter, int) {
    if (call.schema->parameters[parameter].is_written) written.push_back(tensor);
  });
  return written;
}

void resize_results(Call& call, const Shapes& shapes) {
  auto shape = shapes.begin();
  call.for_each_tensor([&](Tensor& tensor, std::size_t parameter, int) {
    if (!call.schema->parameters[parameter].is_written) return;
    const Dims& sizes = (shape++)->sizes;
    if (sizes != tensor.sizes) tensor = with_more_rows(tensor, sizes);
  });
}

Tensors allocate_results(Call& call, const MakeStorage& make_storage) {
  Tensors results;
  std::size_t next_index = 0;
  call.for_each_tensor([&](Tensor& tensor, std::size_t parameter, int) {
    const std::size_t index = next_index++;
    if (!call.schema->parameters[parameter].is_written) return;
    Tensor storage = make_storage ? make_storage(index, without_data(tensor)) : Tensor{};
    if (!storage.has_data()) {
      storage = (make_storage ? zeros_tensor : empty_tensor)(tensor.dtype, tensor.sizes, tensor.dim_order);
    }
    if (tensor.has_data()) copy_elements(tensor, storage);
    tensor = results.emplace_back(std::move(storage));
  });
  return results;
}

Tensors compute_results(const Kernel& kernel, Call call, bool defers_copy) {
  if (!kernel.view || kernel.run || call.out().numel() == 0) {
    Tensors results = allocate_results(call);
    run_body(kernel, call);
    return results;
  }
  const Tensor& out = call.out();
  Tensor view = kernel.view(call);
  const bool fits = view.has_data() && view.dtype == out.dtype && view.sizes == out.sizes;
  // A view that repeats elements is copied even so: its readers' work must stay in proportion to real memory.
  const bool defers = defers_copy && view.numel() <= call.tensor(0).numel();
  if (fits && (defers || is_dense_in(view.sizes, view.strides, out.dim_order))) {
    view.dim_order = out.dim_order;
    return {std::move(view)};
  }
  Tensors results = allocate_results(call);
  copy_elements(view, results[0]);
  return results;
}

std::optional<SelfOverlap> find_self_overlap(const Binding& binding, const Memory& memory, const Kernel& kernel) {
  const auto& tensors = binding.tensors;
  for (std::size_t out = 0; out < tensors.size(); ++out) {
    const auto out_at = tensors[out].datum ? std::nullopt : memory.allocation_of(tensors[out].slot);
    if (!out_at) continue;
    const Tensor& result = tensor_of(binding.call, tensors[out]);
    const std::uint64_t out_end = out_at->offset + byte_count(result.dtype, result.sizes);
    for (std::size_t operand = 0; operand < tensors.size(); ++operand) {
      const auto at = tensors[operand].datum ? memory.allocation_of(tensors[operand].slot) : std::nullopt;
      if (!at || at->arena != out_at->arena) continue;
      const Tensor& read = tensors[operand].datum->faithful;
      const std::uint64_t end = at->offset + byte_count(read.dtype, read.sizes);
      if (std::max(at->offset, out_at->offset) >= std::min(end, out_end)) continue;
      if (at == out_at && (tensors[operand].is_written || works_in_place(kernel, binding.call, result, read))) continue;
      return SelfOverlap{out, operand};
    }
  }
  return std::nullopt;
}

}  // namespace dimscope
