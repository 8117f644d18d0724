#include "runtime/backends/xnnpack/blob.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <unordered_map>

#include "model/base/error.hpp"
#include "model/base/limits.hpp"
#include "xnnpack_blob_generated.h"

namespace dimscope::xnnpack {
namespace {

static_assert(static_cast<int>(Kind::approximate_gelu) == static_cast<int>(wire::Operation::MAX));

constexpr std::uint32_t no_id = 0xFFFFFFFF;
constexpr std::uint32_t input_flag = 1;
constexpr std::uint32_t output_flag = 2;
constexpr std::int32_t four_bit_zero_point = 8;
/// No value or node takes fewer bytes in a graph whose entries are its own.
constexpr std::size_t least_entry_bytes = 24;
constexpr std::size_t most_unfolding = 2;

struct DatatypeRow {
  std::string_view name;
  DType dtype;
};

constexpr std::array<DatatypeRow, 15> datatypes{{
    {"unknown", DType::uint8},
    {"fp32", DType::float32},
    {"fp16", DType::float16},
    {"qint8", DType::int8},
    {"quint8", DType::uint8},
    {"qint32", DType::int32},
    {"qcint8", DType::int8},
    {"qcint32", DType::int32},
    {"qcint4", DType::uint8},
    {"qdint8", DType::int8},
    {"qbint4", DType::uint8},
    {"qpint8", DType::int8},
    {"int32", DType::int32},
    {"pfp32", DType::float32},
    {"bf16", DType::bfloat16},
}};

Dims dims_of(const flatbuffers::Vector<std::uint32_t>* numbers) {
  if (numbers == nullptr) return {};
  limits::rank.enforce(numbers->size());
  return {numbers->begin(), numbers->end()};
}

/// The runtime's own conversion of block scales that older compilers stored as float32.
Bytes narrow_block_scales(const flatbuffers::Vector<float>& scales) {
  constexpr float rounding_nudge = 1.00389105F;
  std::vector<std::uint16_t> narrow;
  for (const float scale : scales) narrow.push_back(std::bit_cast<std::uint32_t>(scale * rounding_nudge) >> 16);
  return Bytes::copy_of(std::as_bytes(std::span(narrow)));
}

template <class Table>
void add_window(Operation& operation, const Table& table) {
  operation.attributes = {{"kernel", {table.height(), table.width()}},
                          {"pad_before", {table.top(), table.left()}},
                          {"pad_after", {table.bottom(), table.right()}}};
  if constexpr (requires { table.stride_height(); }) {
    operation.attributes.push_back({"stride", {table.stride_height(), table.stride_width()}});
    // Average pooling has no dilation, and stores zeros.
    operation.attributes.push_back(
        {"dilation", {std::max(table.dilation_height(), 1U), std::max(table.dilation_width(), 1U)}});
  }
}

template <class Table>
const Table& as(const void* table) {
  return *static_cast<const Table*>(table);
}

class Reader {
 public:
  Reader(const wire::Blob& root, Bytes constant_data, const Program& program, std::size_t graph_size)
      : root_(root),
        constant_data_(std::move(constant_data)),
        program_(program),
        unfolding_{"bytes that a graph unfolds into", most_unfolding * graph_size} {}

  Blob read() && {
    if (root_.values() == nullptr || root_.nodes() == nullptr) fail("it lists no values or no nodes");
    for (const wire::Value* value : *root_.values()) {
      within("value", blob_.values.size(), [&] { read_value(*value); });
    }
    for (const wire::Node* node : *root_.nodes()) {
      within("node", blob_.operations.size(), [&] { read_node(*node); });
    }
    std::ranges::sort(blob_.inputs, {}, &Port::argument);
    std::ranges::sort(blob_.outputs, {}, &Port::argument);
    for (const Port& port : blob_.outputs) require_defined(port.value);
    return std::move(blob_);
  }

 private:
  /// Any number of entries can point at one table or vector, which we would copy for each.
  void unfold(std::size_t bytes) {
    unfolded_ += bytes;
    unfolding_.enforce(unfolded_);
  }

  const wire::Constant& constant_entry(std::uint32_t index) const {
    if (root_.constants() == nullptr || index >= root_.constants()->size()) fail("there is no constant {}", index);
    return *root_.constants()->Get(index);
  }

  std::optional<Bytes> constant(std::uint32_t index) {
    const wire::Constant& entry = constant_entry(index);
    if (entry.key() == nullptr) return constant_data_.slice(entry.offset(), entry.size());
    unfold(entry.key()->size());
    return program_.named(entry.key()->str());
  }

  Quantization read_quantization(const wire::Quantized& quantized, Datatype datatype) {
    Quantization result;
    if (datatype == Datatype::qcint4 || datatype == Datatype::qbint4) result.zero_point = four_bit_zero_point;
    if (const auto* whole = quantized.scheme_as_PerTensor()) {
      result.scale = whole->scale();
      result.zero_point = whole->zero_point();
    } else if (const auto* tokens = quantized.scheme_as_PerToken()) {
      result.token_dims = tokens->token_dims();
    } else if (const auto* channels = quantized.scheme_as_PerChannel()) {
      result.channel_dim = channels->dim();
      if (channels->scales_constant() != 0) {
        result.scales = constant(channels->scales_constant());
      } else if (const auto* scales = channels->scales()) {
        unfold(scales->size() * sizeof(float));
        result.scales = Bytes::copy_of(std::as_bytes(std::span(scales->data(), scales->size())));
      }
    } else if (const auto* blocks = quantized.scheme_as_PerBlock()) {
      result.block_size = blocks->block_size();
      if (blocks->scales_constant() != 0) {
        result.scales = constant(blocks->scales_constant());
      } else if (blocks->scales() != nullptr) {
        unfold(blocks->scales()->size() * sizeof(float));
        result.scales = narrow_block_scales(*blocks->scales());
      }
    }
    return result;
  }

  void read_value(const wire::Value& entry) {
    const wire::Quantized* quantized = entry.value_as_Quantized();
    const wire::Plain* plain = quantized != nullptr ? quantized->tensor() : entry.value_as_Plain();
    if (plain == nullptr) fail("it holds no tensor");

    Value value{.dims = dims_of(plain->dims()), .is_constant = plain->constant() != 0};
    validate_sizes(value.dims);
    unfold(least_entry_bytes + value.dims.size() * sizeof(std::uint32_t));
    if (static_cast<std::size_t>(plain->datatype()) < datatypes.size()) {
      value.datatype = static_cast<Datatype>(plain->datatype());
    }
    if (quantized != nullptr) value.quantization = read_quantization(*quantized, value.datatype);
    if (value.is_constant) {
      value.data = constant(plain->constant());
      value.key = flatbuffers::GetString(constant_entry(plain->constant()).key());
    }

    const ValueId id = blob_.values.size();
    const bool is_input = (plain->flags() & input_flag) != 0;
    if (is_input && value.is_constant) fail("it is both an input and a constant");
    if (is_input) blob_.inputs.push_back({plain->argument(), id});
    if ((plain->flags() & output_flag) != 0) blob_.outputs.push_back({plain->argument(), id});
    ids_.emplace(plain->id(), id);
    defined_.push_back(is_input || value.is_constant);
    blob_.values.push_back(std::move(value));
  }

  ValueId resolve(std::uint32_t id) const {
    const auto found = ids_.find(id);
    if (found == ids_.end()) fail("there is no value with id {}", id);
    return found->second;
  }

  void require_defined(ValueId value) const {
    if (!defined_[value] && !past_unknown_) fail("value {} is used before anything writes it", value);
  }

  /// Every table has an output and flags.
  template <class Table>
  void connect(Operation& operation, const Table& table, const std::vector<std::uint32_t>& inputs) {
    for (const std::uint32_t id : inputs) {
      operation.inputs.push_back(resolve(id));
      require_defined(operation.inputs.back());
    }
    operation.outputs = {resolve(table.output())};
    operation.flags = table.flags();
  }

  template <class Table>
  const Table& connect_input(Operation& operation, const void* table) {
    connect(operation, as<Table>(table), {as<Table>(table).input()});
    return as<Table>(table);
  }

  template <class Table>
  void connect_filter(Operation& operation, const Table& table) {
    std::vector inputs{table.input(), table.filter()};
    if (table.bias() != no_id) inputs.push_back(table.bias());
    connect(operation, table, inputs);
  }

  void read_concatenate(Operation& operation, const wire::Concatenate& table, std::size_t count) {
    std::vector inputs{table.first(), table.second(), table.third(), table.fourth(), table.fifth()};
    inputs.resize(count);
    connect(operation, table, inputs);
    operation.attributes = {{"axis", {table.axis()}}};
  }

  void read_operands(Operation& operation, const void* table) {
    switch (operation.kind) {
      case Kind::add:
      case Kind::subtract:
      case Kind::multiply:
      case Kind::divide:
      case Kind::minimum:
      case Kind::maximum:
      case Kind::prelu:
      case Kind::batch_matmul: {
        const auto& binary = as<wire::Binary>(table);
        return connect(operation, binary, {binary.first(), binary.second()});
      }
      case Kind::fully_connected:
        return connect_filter(operation, as<wire::FullyConnected>(table));
      case Kind::convolution:
      case Kind::depthwise_convolution:
      case Kind::transposed_convolution: {
        const auto& convolution = as<wire::Convolution>(table);
        add_window(operation, convolution);
        operation.attributes.push_back({"groups", {convolution.groups()}});
        operation.attributes.push_back({"output_padding", {convolution.extra_height(), convolution.extra_width()}});
        return connect_filter(operation, convolution);
      }
      case Kind::average_pool:
      case Kind::max_pool:
        return add_window(operation, connect_input<wire::Pool>(operation, table));
      case Kind::arg_max_pool: {
        const auto& pool = connect_input<wire::ArgMaxPool>(operation, table);
        operation.outputs.push_back(resolve(pool.indices()));
        return add_window(operation, pool);
      }
      case Kind::transpose:
      case Kind::reshape:
        operation.attributes = {{operation.kind == Kind::transpose ? "perm" : "shape",
                                 dims_of(connect_input<wire::Reshaped>(operation, table).dims())}};
        return;
      case Kind::resize_bilinear: {
        const auto& resize = connect_input<wire::Resize>(operation, table);
        operation.attributes = {{"size", {resize.height(), resize.width()}}};
        return;
      }
      case Kind::pad: {
        const auto& pad = connect_input<wire::Pad>(operation, table);
        operation.attributes = {{"pad_before", dims_of(pad.before())}, {"pad_after", dims_of(pad.after())}};
        operation.number = pad.fill();
        return;
      }
      case Kind::slice: {
        const auto& slice = connect_input<wire::Slice>(operation, table);
        operation.attributes = {{"offsets", dims_of(slice.offsets())}, {"sizes", dims_of(slice.sizes())}};
        return;
      }
      case Kind::leaky_relu:
      case Kind::elu:
        operation.number = connect_input<wire::Sloped>(operation, table).slope();
        return;
      case Kind::concatenate2:
        return read_concatenate(operation, as<wire::Concatenate>(table), 2);
      case Kind::concatenate3:
        return read_concatenate(operation, as<wire::Concatenate>(table), 3);
      case Kind::concatenate4:
        return read_concatenate(operation, as<wire::Concatenate>(table), 4);
      case Kind::concatenate5:
        return read_concatenate(operation, as<wire::Concatenate>(table), 5);
      case Kind::attention: {
        const auto& attention = as<wire::Attention>(table);
        return connect(operation, attention,
                       {attention.query(), attention.key(), attention.value(), attention.scale(), attention.mask()});
      }
      default:
        connect_input<wire::Unary>(operation, table);
    }
  }

  void read_node(const wire::Node& node) {
    unfold(least_entry_bytes);
    Operation operation{.debug_handle = node.debug_handle()};
    if (node.operation() == nullptr || node.operation_type() == wire::Operation::NONE) fail("it holds no operation");
    if (node.operation_type() <= wire::Operation::MAX) {
      operation.kind = static_cast<Kind>(node.operation_type());
      read_operands(operation, node.operation());
    } else {
      past_unknown_ = true;
    }
    if (const wire::Range* range = node.range()) {
      operation.lowest = range->lowest();
      operation.highest = range->highest();
    }
    for (const ValueId output : operation.outputs) {
      if (defined_[output]) fail("value {} is written twice", output);
      defined_[output] = true;
    }
    blob_.operations.push_back(std::move(operation));
  }

  const wire::Blob& root_;
  Bytes constant_data_;
  const Program& program_;
  Limit unfolding_;
  std::uint64_t unfolded_ = 0;
  Blob blob_;
  std::unordered_map<std::uint32_t, ValueId> ids_;
  std::vector<bool> defined_;
  bool past_unknown_ = false;  ///< A node of a newer release may have written any value.
};

}  // namespace

const Dims& Operation::attribute(std::string_view name) const {
  for (const auto& [known, numbers] : attributes) {
    if (known == name) return numbers;
  }
  fail("{} has no {}", name_of(kind), name);
}

Sections sections_of(const Bytes& bytes) {
  if (!bytes.has_at(4, "XH00")) return {.graph = bytes};  // Early compilers wrote the graph alone.
  Sections sections;
  const auto section = [&](std::uint64_t offset, std::uint64_t size) {
    const Bytes rest = bytes.from(std::min<std::uint64_t>(offset, bytes.size()));
    sections.fit = sections.fit && offset <= bytes.size() && size <= rest.size();
    return rest.slice(0, std::min<std::uint64_t>(size, rest.size()));
  };
  sections.graph = section(bytes.read<std::uint32_t>(10), bytes.read<std::uint32_t>(14));
  sections.constants = section(bytes.read<std::uint32_t>(18), bytes.read<std::uint64_t>(22));
  return sections;
}

bool has_known_version(const Bytes& graph) { return graph.has_at(4, "XN01") || graph.has_at(4, "XN00"); }

bool is_intact(const Bytes& graph) {
  if (graph.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) return false;
  const Bytes aligned = graph.aligned_to(sizeof(std::uint64_t));
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(aligned.data()), aligned.size());
  return wire::VerifyBlobBuffer(verifier);
}

Blob read_blob(const Bytes& bytes, const Program& program) {
  const Sections sections = sections_of(bytes);
  // Copied, since nothing aligns a blob that is stored inline.
  const Bytes graph = Bytes::copy_of(sections.graph.view());
  if (!has_known_version(graph)) fail("its graph is neither XN00 nor XN01");
  if (!is_intact(graph)) fail("its graph is damaged");
  return Reader(*wire::GetBlob(graph.data()), sections.constants, program, graph.size()).read();
}

std::string node_name(const Blob& blob, const Operation& operation) {
  return fmt::format("{}_{}", name_of(operation.kind), &operation - blob.operations.data());
}

bool is_binary(Kind kind) {
  return std::ranges::contains(
      std::array{Kind::add, Kind::subtract, Kind::multiply, Kind::divide, Kind::minimum, Kind::maximum, Kind::prelu},
      kind);
}

bool has_filter(Kind kind) {
  return kind == Kind::fully_connected || kind == Kind::convolution || kind == Kind::depthwise_convolution ||
         kind == Kind::transposed_convolution;
}

std::string_view name_of(Kind kind) {
  return kind == Kind::unknown ? "unknown" : wire::EnumNameOperation(static_cast<wire::Operation>(kind));
}

std::string_view name_of(Datatype datatype) { return datatypes[static_cast<std::size_t>(datatype)].name; }

DType dtype_of(Datatype datatype) { return datatypes[static_cast<std::size_t>(datatype)].dtype; }

}  // namespace dimscope::xnnpack
