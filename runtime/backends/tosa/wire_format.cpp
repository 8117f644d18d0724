#include "runtime/backends/tosa/wire_format.hpp"

#include <array>
#include <map>
#include <utility>

#include "model/base/text.hpp"
#include "runtime/tensor/tensor.hpp"
#include "tosa_blob_generated.h"

namespace dimscope::tosa {
namespace {

constexpr std::uint32_t int4_type = 2;
constexpr std::uint32_t int48_type = 6;

using Arguments = std::vector<NamedArgument>;

template <class Table>
const Table& attribute_of(const wire::Operator& op) {
  return *static_cast<const Table*>(op.attribute());
}

Argument number_in(const Bytes& bytes, DType dtype) {
  const Scalar number = first_element(to_tensor(make_array(dtype, {}, {}, bytes.slice(0, element_size(dtype)))));
  return number.is_double() ? Argument{number.to<double>()} : Argument{number.to<std::int64_t>()};
}

Arguments with_nan_mode(Arguments arguments, std::uint32_t mode) {
  constexpr std::uint32_t ignore = 2;
  if (mode == ignore) arguments.push_back({"nan_mode", {std::string("IGNORE")}});
  return arguments;
}

Arguments read_rescale(const wire::Rescale& rescale, DType dtype) {
  constexpr std::uint32_t double_round = 3;
  return {{"dtype", {dtype}},
          {"double_round", {rescale.is_32_bits() && rescale.rounding() == double_round}},
          {"input_unsigned", {rescale.input_unsigned()}},
          {"output_unsigned", {rescale.output_unsigned()}}};
}

}  // namespace

std::string operator_name(std::uint32_t number) {
  static const std::vector<std::string_view> names = split(
      "UNKNOWN ARGMAX AVG_POOL2D CONV2D CONV3D DEPTHWISE_CONV2D FFT2D MATMUL MAX_POOL2D RFFT2D TRANSPOSE_CONV2D CLAMP "
      "ERF SIGMOID TANH ADD ARITHMETIC_RIGHT_SHIFT BITWISE_AND BITWISE_OR BITWISE_XOR INTDIV LOGICAL_AND "
      "LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT LOGICAL_OR LOGICAL_XOR MAXIMUM MINIMUM MUL POW SUB TABLE ABS BITWISE_NOT "
      "CEIL CLZ COS EXP FLOOR LOG LOGICAL_NOT NEGATE RECIPROCAL RSQRT SIN SELECT EQUAL GREATER GREATER_EQUAL "
      "REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PRODUCT REDUCE_SUM CONCAT PAD RESHAPE REVERSE SLICE TILE "
      "TRANSPOSE GATHER SCATTER RESIZE CAST RESCALE CONST IDENTITY CUSTOM COND_IF WHILE_LOOP VARIABLE VARIABLE_WRITE "
      "VARIABLE_READ CONST_SHAPE",
      ' ');
  return number < names.size() ? std::string(names[number]) : fmt::format("OPERATOR_{}", number);
}

std::string input_name(std::string_view op, std::size_t position, std::size_t count) {
  static const std::map<std::string_view, std::vector<std::string_view>> names = {
      {"AVG_POOL2D", {"input", "input_zp", "output_zp"}},
      {"GATHER", {"values", "indices"}},
      {"MATMUL", {"input1", "input2", "input_zp", "weight_zp"}},
      {"MUL", {"input1", "input2", "shift"}},
      {"NEGATE", {"input", "input_zp", "output_zp"}},
      {"PAD", {"input", "padding", "value"}},
      {"RESCALE", {"input", "multiplier", "shift", "in_zp", "out_zp"}},
      {"RESHAPE", {"input", "shape"}},
      {"RESIZE", {"input", "scale_factors", "offset", "border"}},
      {"SLICE", {"input", "start", "size"}},
      {"TABLE", {"input", "table"}},
      {"TILE", {"input", "multiples"}},
  };
  static const std::vector<std::string_view> of_convolution = {"input", "weight", "bias", "input_zp", "weight_zp"};
  const auto found = names.find(op);
  const auto* own = op.contains("CONV") ? &of_convolution : found == names.end() ? nullptr : &found->second;
  if (own != nullptr && position < own->size()) return std::string((*own)[position]);
  return count == 1 ? "input" : fmt::format("input{}", position + 1);
}

std::optional<DType> dtype_for(std::uint32_t type) {
  constexpr std::array dtypes = {DType::boolean, DType::int8,    DType::int8,    DType::int16,    DType::int32,
                                 DType::int64,   DType::float32, DType::float16, DType::bfloat16, DType::int64};
  return type >= 1 && type <= dtypes.size() ? std::optional(dtypes[type - 1]) : std::nullopt;
}

Array read_contents(std::uint32_t type, Dims sizes, const Bytes& bytes) {
  const DType dtype = dtype_for(type).value();
  const auto count = static_cast<std::size_t>(element_count(sizes));
  if (type != int4_type && type != int48_type) {
    return make_array(dtype, sizes, contiguous_order(sizes.size()), bytes.slice(0, byte_count(dtype, sizes)));
  }
  const Bytes packed = bytes.slice(0, type == int4_type ? (count + 1) / 2 : count * 6);
  const Tensor numbers = empty_tensor(DType::int64, std::move(sizes));
  for (std::size_t i = 0; i < count; ++i) {
    if (type == int4_type) {
      numbers.as<std::int64_t>()[i] =
          static_cast<std::int8_t>(packed.read<std::uint8_t>(i / 2) << (i % 2 == 0 ? 4 : 0)) >> 4;
    } else {
      numbers.as<std::int64_t>()[i] =
          (std::int64_t{packed.read<std::int16_t>(6 * i + 4)} << 32) + packed.read<std::uint32_t>(6 * i);
    }
  }
  return to_array(contiguous(numbers, dtype));
}

Arguments read_attribute(const wire::Operator& op, DType dtype, FlatBuffer& buffer) {
  using Kind = wire::Attribute;
  const auto list = [&](const flatbuffers::Vector<std::int32_t>* numbers) {
    return Argument::list_of(buffer.numbers<std::int64_t>(numbers));
  };
  const auto axis = [](std::int64_t number) { return Arguments{{"axis", {number}}}; };
  switch (op.attribute() == nullptr ? Kind::NONE : op.attribute_type()) {
    case Kind::arg_max:
    case Kind::reduce_max:
    case Kind::reduce_min:
      return with_nan_mode(axis(attribute_of<wire::AlongAxis>(op).axis()),
                           attribute_of<wire::AlongAxis>(op).nan_mode());
    case Kind::reduce_all:
    case Kind::reduce_any:
    case Kind::reduce_product:
    case Kind::reduce_sum:
    case Kind::concatenate:
    case Kind::reverse:
      return axis(attribute_of<wire::OnlyAxis>(op).axis());
    case Kind::average_pool:
    case Kind::max_pool: {
      const auto& pooling = attribute_of<wire::Pooling>(op);
      return with_nan_mode(
          {{"kernel", list(pooling.kernel())}, {"stride", list(pooling.stride())}, {"pad", list(pooling.pad())}},
          op.attribute_type() == Kind::max_pool ? pooling.mode() : 0);
    }
    case Kind::convolution:
    case Kind::convolution_3d:
    case Kind::depthwise_convolution: {
      const auto& window = attribute_of<wire::Convolution>(op);
      return {{"stride", list(window.stride())}, {"pad", list(window.pad())}, {"dilation", list(window.dilation())}};
    }
    case Kind::transposed_convolution: {
      const auto& window = attribute_of<wire::TransposedConvolution>(op);
      return {{"out_pad", list(window.pad())}, {"stride", list(window.stride())}};
    }
    case Kind::clamp: {
      const auto& bounds = attribute_of<wire::Bounds>(op);
      return with_nan_mode({{"min_val", number_in(buffer.bytes(bounds.lowest()), dtype)},
                            {"max_val", number_in(buffer.bytes(bounds.highest()), dtype)}},
                           bounds.nan_mode());
    }
    case Kind::right_shift:
      return {{"round", {attribute_of<wire::Flag>(op).is_set()}}};
    case Kind::maximum:
    case Kind::minimum:
      return with_nan_mode({}, attribute_of<wire::Mode>(op).mode());
    case Kind::transpose:
      return {{"perms", list(attribute_of<wire::Permutation>(op).dims())}};
    case Kind::resize:
      return {{"resize_mode", {std::string(attribute_of<wire::Mode>(op).mode() == 2 ? "bilinear" : "nearest")}}};
    case Kind::rescale:
      return read_rescale(attribute_of<wire::Rescale>(op), dtype);
    default:
      return operator_name(op.number()) == "CAST" ? Arguments{{"dtype", {dtype}}} : Arguments{};
  }
}

}  // namespace dimscope::tosa
