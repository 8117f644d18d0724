#include "runtime/kernels/pointwise.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/kernels/operands.hpp"
#include "runtime/tensor/rows.hpp"

namespace dimscope {
namespace {

constexpr std::int64_t block_length = 512;
constexpr std::size_t widest_element = 16;

int category_of(DType dtype) {
  if (is_complex(dtype)) return 3;
  return is_floating(dtype) ? 2 : dtype == DType::boolean ? 0 : 1;
}

DType promote_with_numbers(DType dtype, const Call& call, const Names& numbers) {
  for (const std::string_view name : numbers) {
    if (call.has(name)) dtype = promote_with_scalar(dtype, call.scalar(name));
  }
  return dtype;
}

/// torch.result_type, in which a tensor of rank 0 counts only if it is of a higher category.
DType torch_result_type(const Call& call, const Signature& signature) {
  std::optional<DType> ranked;
  std::optional<DType> rank_zero;
  for (const std::string_view name : signature.tensors) {
    if (!call.has(name) && name != signature.tensors.front()) continue;
    const Tensor& tensor = call.tensor(name);
    std::optional<DType>& group = tensor.rank() > 0 ? ranked : rank_zero;
    group = group ? promote_types(*group, tensor.dtype) : tensor.dtype;
  }
  DType dtype = ranked ? *ranked : *rank_zero;
  if (rank_zero && category_of(*rank_zero) > category_of(dtype)) dtype = promote_types(dtype, *rank_zero);
  return promote_with_numbers(dtype, call, signature.numbers);
}

DType result_dtype(DType common, ResultType result) {
  switch (result) {
    case ResultType::floating:
      return is_floating(common) || is_complex(common) ? common : DType::float32;
    case ResultType::real_part:
      return real_part_of(common);
    case ResultType::boolean:
      return DType::boolean;
    default:
      return common;
  }
}

/// Division rounds, and so keeps its operands' dtype, only if it has a rounding mode.
ResultType result_type_of(const Call& call, ResultType declared) {
  return declared == ResultType::floating && call.has("rounding_mode") ? ResultType::common : declared;
}

Shapes infer_pointwise(const Call& call, const Signature& signature, ResultType result) {
  Shapes shapes(1);
  shapes[0].dtype = result_dtype(torch_result_type(call, signature), result_type_of(call, result));
  Dims& sizes = shapes[0].sizes;
  call.for_each_tensor([&](const Tensor& tensor, std::size_t parameter, int) {
    if (call.schema->parameters[parameter].is_out || tensor.sizes == sizes) return;
    sizes = broadcast_sizes(sizes, tensor.sizes);
  });
  return shapes;
}

/// The optimized library's get_broadcast_dim finds one: exactly one inner dim has a size of 1 on either side.
bool broadcast_along_one_dim(DimsView a, DimsView b) {
  if (a.size() != b.size() || a.empty()) return false;
  int count = 0;
  for (std::size_t dim = 1; dim < a.size(); ++dim) count += a[dim] == 1 || b[dim] == 1 ? 1 : 0;
  return count == 1;
}

/// Whether one flat loop pairs the right elements: each operand has one element, or lies in memory as out does.
bool lie_alike(const Call& call) {
  const Tensor& out = call.out();
  bool alike = true;
  call.for_each_tensor([&](const Tensor& tensor, std::size_t, int) {
    if (tensor.numel() == 1) return;
    alike = alike && tensor.numel() == out.numel() &&
            is_dense_in(out.sizes, tensor.expanded(out.sizes).strides, out.dim_order);
  });
  return alike;
}

bool any_broadcasts(const Call& call) {
  bool any = false;
  call.for_each_tensor([&](const Tensor& tensor, std::size_t, int) { any |= !need_no_broadcast(tensor, call.out()); });
  return any;
}

void address_flat(Call& call) {
  if (lie_alike(call)) return;
  for (int position = 0; position < std::ssize(call.args); ++position) call.address_as_contiguous(position);
}

void address_as_portable(Call& call) {
  if (!any_broadcasts(call)) return address_flat(call);
  call.address_as_contiguous("out");
}

std::vector<Assumption> assumptions_of(const Pointwise& op, bool may_broadcast) {
  Assumption portable = addressing(may_broadcast ? "writes out as if contiguous whenever an operand broadcasts"
                                                 : "walks self and out in one flat loop",
                                   address_as_portable);
  portable.is_exact = true;
  using enum Pointwise::Optimized;
  if (op.optimized != broadcasts && op.optimized != broadcasts_and_single) return {portable};

  const auto is_fast = [has_single_path = op.optimized == broadcasts_and_single](const Call& call) {
    return takes_fast_path(call, has_single_path);
  };
  const Assumption fast =
      addressing("addresses every operand as if contiguous when it broadcasts along one dim", [is_fast](Call& call) {
        if (is_fast(call)) address_flat(call);
      });
  Assumption fallback = portable.unless("", is_fast);
  fallback.text = portable.text;
  return {fast.only(KernelLibrary::wheel), fallback.only(KernelLibrary::wheel), portable.only(KernelLibrary::portable)};
}

Guard out_dtype_guard(const Signature& signature, ResultType result) {
  if (result == ResultType::boolean) return dtype_in({"out"}, dtypes::realhbbf16);
  return guard("the result can be cast to out's dtype", [signature, result](const Call& call) {
    return can_cast(result_dtype(common_dtype(call, signature), result_type_of(call, result)), call.out().dtype);
  });
}

/// One operand's elements of a row, as dense blocks of the compute type.
class BlockReader {
 public:
  const void* read(const Row& row, std::size_t operand, DType dtype, DType compute, std::int64_t first,
                   std::int64_t count) {
    const std::int64_t step = row.step[operand];
    const std::byte* from = row.data[operand] + first * step * static_cast<std::int64_t>(element_size(dtype));
    if (dtype == compute && step == 1) return from;
    if (step != 0 || first == 0) convert_row(dtype, from, step, compute, buffer_.data(), 1, count);
    return buffer_.data();
  }

 private:
  alignas(64) std::array<std::byte, block_length * widest_element> buffer_;
};

}  // namespace

DType common_dtype(const Call& call, const Signature& signature) {
  DType dtype = call.tensor(signature.tensors.front()).dtype;
  for (const std::string_view name : std::span(signature.tensors).subspan(1)) {
    if (const Tensor* tensor = call.optional_tensor(name)) dtype = promote_types(dtype, tensor->dtype);
  }
  return promote_with_numbers(dtype, call, signature.numbers);
}

Guard out_has_common_dtype(const Signature& signature) {
  return guard("out has the promoted dtype",
               [signature](const Call& call) { return common_dtype(call, signature) == call.out().dtype; });
}

bool need_no_broadcast(const Tensor& a, const Tensor& b) {
  return std::ranges::equal(without_leading_ones(a.sizes), without_leading_ones(b.sizes));
}

bool takes_fast_path(const Call& call, bool has_single_path) {
  const Tensor& self = call.tensor("self");
  const Tensor& other = call.tensor("other");
  const bool is_reduced = self.dtype == DType::float16 || self.dtype == DType::bfloat16;
  if (self.dtype != other.dtype || self.dtype != call.out().dtype || is_reduced) return false;
  if (has_single_path && (self.numel() == 1 || other.numel() == 1)) return true;
  const DimsView a = without_leading_ones(self.sizes);
  const DimsView b = without_leading_ones(other.sizes);
  const bool is_matrix_and_row = a.size() + b.size() == 3 && !a.empty() && !b.empty() && a.back() == b.back();
  return need_no_broadcast(self, other) || is_matrix_and_row || broadcast_along_one_dim(a, b);
}

Kernel make_kernel(Pointwise op) {
  Names operands = op.signature.tensors;
  if (!op.signature.selector.empty()) operands.push_back(op.signature.selector);
  Kernel kernel{.name = op.name, .assumes = assumptions_of(op, operands.size() > 1), .is_pointwise = true};
  kernel.infer = [signature = op.signature, result = op.result](const Call& call) {
    return infer_pointwise(call, signature, result);
  };
  kernel.run = [signature = op.signature, run = op.run](const Call& call) { run(call, common_dtype(call, signature)); };
  kernel.quirks = std::move(op.quirks);

  operands.emplace_back("out");
  const Guard same_order = same_dim_order(operands);
  kernel.guards = {op.optimized == Pointwise::Optimized::unguarded ? same_order.only(KernelLibrary::portable)
                                                                   : same_order};
  kernel.guards.append_range(op.guards);
  kernel.guards.push_back(dtype_in(op.signature.tensors, op.takes));
  kernel.guards.push_back(out_dtype_guard(op.signature, op.result));
  return kernel;
}

Kernels make_kernels(std::vector<Pointwise> ops) {
  Kernels kernels;
  for (Pointwise& op : ops) kernels.push_back(make_kernel(std::move(op)));
  return kernels;
}

Tensor operand_of(const Call& call, ArgKey key, DType common) {
  if (const auto* tensor = std::get_if<Tensor>(&call[key])) return *tensor;
  const Scalar number = call.scalar(key);
  return scalar_tensor(is_integer(common) ? common : number.dtype(), number);
}

void map_blocks(const Tensors& inputs, DType compute, const Tensor& out, DType result, const BlockFunction& map) {
  Tensors tensors{out};
  for (const Tensor& input : inputs) tensors.push_back(input.expanded(out.sizes));
  const auto out_size = static_cast<std::int64_t>(element_size(out.dtype));
  for_each_row(tensors, [&](const Row& row) {
    std::array<BlockReader, most_row_operands - 1> readers;
    std::array<const void*, most_row_operands - 1> blocks{};
    alignas(64) std::array<std::byte, block_length * widest_element> results;
    const bool is_direct = out.dtype == result && row.step[0] == 1;
    for (std::int64_t first = 0; first < row.count; first += block_length) {
      const std::int64_t count = std::min(block_length, row.count - first);
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        blocks[i] = readers[i].read(row, i + 1, inputs[i].dtype, compute, first, count);
      }
      std::byte* to = row.data[0] + first * row.step[0] * out_size;
      map(blocks.data(), is_direct ? to : results.data(), count);
      if (!is_direct) convert_row(result, results.data(), 1, out.dtype, to, row.step[0], count);
    }
  });
}

}  // namespace dimscope
