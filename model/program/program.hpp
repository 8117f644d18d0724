#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/base/bytes.hpp"
#include "model/graph/recorded_operator.hpp"
#include "model/graph/source.hpp"
#include "model/tensor/array.hpp"
#include "model/tensor/tensor_meta.hpp"

namespace dimscope {

/// An index into Method::values. Readers check every one, and the kinds of list items.
using ValueIndex = std::int32_t;
inline constexpr ValueIndex no_value = -1;

/// Where a tensor's first contents come from.
enum class Contents : std::uint8_t {
  none,      ///< Written at run time.
  embedded,  ///< In the program: a constant, or the initial value of a planned tensor.
  external,  ///< Likewise, but in a .ptd under the tensor's name.
};

/// Numbered as a .pte numbers them: type 0 is the CPU.
struct Device {
  std::int8_t type = 0;
  std::int8_t index = 0;

  bool operator==(const Device&) const = default;
};

struct TensorValue {
  DType dtype = DType::float32;
  Dims sizes;  ///< Upper bounds, if dynamic.
  DimOrder dim_order;
  Dynamism dynamism = Dynamism::fixed;
  std::optional<Allocation> allocation;
  Contents contents = Contents::none;
  /// Embedded contents. Absent in a program read from JSON, which has no weights. See `contents_of`.
  std::optional<Bytes> data;
  std::uint32_t data_index = 0;     ///< The file's buffer index: constants with the same one share their bytes.
  std::string name;                 ///< Fully qualified, if the file has it.
  std::int32_t storage_offset = 0;  ///< The runtime refuses any but 0.
  bool requires_grad = false;
  std::int8_t layout = 0;  ///< 0 is strided.
  Device device;
  std::uint64_t initial_values = 0;  ///< Into Storage::initial_values, for a planned tensor with embedded contents.

  [[nodiscard]] bool is_constant() const { return contents != Contents::none && !allocation; }
  [[nodiscard]] std::uint64_t bytes() const { return byte_count(dtype, sizes); }
};

struct IntList {
  std::vector<ValueIndex> items;  ///< Indices of Int values, which prim ops may overwrite at run time.
};
struct DoubleList {
  std::vector<double> items;
};
struct BoolList {
  std::vector<bool> items;
};
struct TensorList {
  std::vector<ValueIndex> items;  ///< `no_value`, or the index of a None, only if `optional`.
  bool optional = false;
};

/// std::monostate is None.
using Value = std::variant<std::monostate, std::int64_t, bool, double, TensorValue, std::string, IntList, DoubleList,
                           BoolList, TensorList>;

struct KernelCall {
  std::int32_t op = 0;           ///< Into Method::operators.
  std::vector<ValueIndex> args;  ///< The schema's arguments in order, then the return value.
};
struct DelegateScratch {
  Allocation allocation;
  std::uint64_t size = 0;
};
struct DelegateCall {
  std::int32_t delegate = 0;     ///< Into Method::delegates.
  std::vector<ValueIndex> args;  ///< Inputs, then outputs, with no marker between them.
  std::vector<DelegateScratch> scratch;
};
struct MoveCall {
  ValueIndex from = 0;
  ValueIndex to = 0;
};
struct JumpFalseCall {
  ValueIndex condition = 0;
  std::int32_t destination = 0;  ///< May equal the number of instructions.
};
struct FreeCall {
  ValueIndex value = 0;
};

using Instruction = std::variant<KernelCall, DelegateCall, MoveCall, JumpFalseCall, FreeCall>;

struct CompileSpec {
  std::string key;
  Bytes value;
};

struct Delegate {
  std::string backend;        ///< The name that the runtime knows it by.
  std::optional<Bytes> blob;  ///< Absent in a program read from JSON.
  std::vector<CompileSpec> compile_specs;
};

struct ArenaDevice {
  std::int32_t arena = 0;
  Device device;
};

/// A stretch of a method's instructions, as the file has them. The compiler writes one.
struct Chain {
  std::vector<ValueIndex> inputs;
  std::vector<ValueIndex> outputs;
  std::size_t length = 0;
  std::vector<std::vector<SourceLine>> stacks;  ///< Whole stack traces, outermost frame first.
};

/// One execution plan.
struct Method {
  std::string name;
  std::vector<Value> values;
  std::vector<ValueIndex> inputs;
  std::vector<ValueIndex> outputs;
  std::vector<Instruction> instructions;
  std::vector<std::string> operators;  ///< "aten::add.out", "aten::sym_numel".
  std::vector<Delegate> delegates;
  std::vector<std::uint64_t> arena_sizes;  ///< Entry 0 is unused.
  std::vector<SourceLine> sources;         ///< One for each instruction, or none if the file has no stack traces.
  std::string input_structure;             ///< How arguments nest, as the compiler's JSON.
  std::string output_structure;
  std::vector<ArenaDevice> arena_devices;
  std::vector<Chain> chains;  ///< Empty if we made the method, which is then one chain.

  [[nodiscard]] const TensorValue* tensor(ValueIndex index) const;
  /// The operator, the backend's name, "move", "jump_false" or "free".
  [[nodiscard]] std::string_view label_of(std::size_t instruction) const;
};

/// An entry of a .ptd. An opaque blob has no layout.
struct ExternalEntry {
  Bytes bytes;
  std::optional<TensorSpec> layout;
};
using ExternalData = std::map<std::string, ExternalEntry>;

/// One test case of a .bpte. Scalars are arrays of rank 0.
struct BundledCase {
  std::string method;
  std::vector<Array> inputs;
  std::vector<Array> expected_outputs;
};

/// Bytes that a .pte holds outside its tables.
struct StoredBytes {
  Bytes bytes;
  std::uint64_t alignment = 1;  ///< The largest that their place in the file has.
};

/// Offsets into one segment: the constants, or the initial values of planned tensors.
struct SegmentParts {
  std::uint32_t segment = 0;
  std::vector<std::uint64_t> offsets;
};

/// Where a program's file kept its data. The writer leaves all of it in place. Empty for a program that we made.
struct Storage {
  Bytes pte;
  Bytes bpte;  ///< The file round it, if there is one.
  std::uint32_t version = 0;
  std::uint64_t segment_area_alignment = 0;
  std::vector<StoredBytes> segments;
  std::vector<StoredBytes> inline_blobs;
  SegmentParts constants;
  std::vector<SegmentParts> initial_values;
  std::vector<std::pair<std::string, std::uint32_t>> named_segments;

  bool has_constant_buffer = false;  ///< The file keeps its constants in that deprecated table, and in no segment.
};

struct Program {
  std::vector<Method> methods;
  std::map<std::string, Bytes> named_data;  ///< Blobs that delegates refer to by key.
  std::optional<ExternalData> external;     ///< The .ptd, if one was given or lies beside the file.
  std::vector<BundledCase> bundled_cases;
  Storage storage;
  /// From the trace that the program came in. Null for any other.
  std::shared_ptr<const RecordedOperators> recorded_operators;

  /// The method of that name. With an empty name: "forward", else the first. Fails, listing the names, otherwise.
  [[nodiscard]] const Method& method(std::string_view name = {}) const;
  /// A tensor's first contents, embedded or external, if we have them.
  [[nodiscard]] std::optional<Bytes> contents_of(const TensorValue& tensor) const;
  /// A delegate's blob by key, from the program or the .ptd.
  [[nodiscard]] std::optional<Bytes> named(const std::string& key) const;
};

/// "Tensor", "Int", "IntList"...
std::string_view kind_of(const Value& value);

}  // namespace dimscope
