#include <algorithm>
#include <bit>
#include <limits>

#include "model/base/limits.hpp"
#include "model/formats/flatbuffer.hpp"
#include "model/formats/pte.hpp"
#include "model/program/validate.hpp"
#include "program_generated.h"

namespace dimscope {
namespace {

/// The largest power of two that divides an offset, up to a huge page.
std::uint64_t alignment_of(std::uint64_t offset) { return std::uint64_t{1} << std::min(std::countr_zero(offset), 21); }

Allocation read_allocation(const pte::Placement& placement) {
  return {placement.memory_id(), placement.memory_offset_low() | std::uint64_t{placement.memory_offset_high()} << 32};
}

template <class Table>
Device read_device(const Table& table) {
  return {static_cast<std::int8_t>(table.device_type()), table.device_index()};
}

class ProgramReader {
 public:
  /// `segment_area` is absent where only the structure is at hand.
  ProgramReader(const Bytes& structure, std::optional<Bytes> segment_area, Storage storage = {})
      : structure_(structure),
        buffer_(structure),
        root_(buffer_.verified_root<pte::Root>()),
        segment_area_(std::move(segment_area)),
        storage_(std::move(storage)) {}

  Program read() && {
    read_data_tables();
    Program program;
    for (const pte::Plan* plan : buffer_.tables(root_.execution_plan())) {
      const std::string name = buffer_.text(plan->name());
      program.methods.push_back(within("method", name, [&] { return read_method(*plan, name); }));
    }
    for (const auto& [key, index] : storage_.named_segments) {
      if (auto bytes = segment(index)) program.named_data[key] = *bytes;
    }
    program.storage = std::move(storage_);
    return program;
  }

 private:
  void read_data_tables() {
    storage_.version = root_.version();
    inline_constants_ = buffer_.tables(root_.constant_buffer());
    if (segment_area_) read_segments();
    for (const pte::InlineBlob* blob : buffer_.tables(root_.backend_delegate_data())) {
      const Bytes bytes = buffer_.bytes(blob->data());
      storage_.inline_blobs.push_back({bytes, bytes.empty() ? 1 : alignment_of(bytes.data() - structure_.data())});
    }
    if (root_.constant_segment() != nullptr) storage_.constants = read_parts(*root_.constant_segment());
    storage_.has_constant_buffer = segment_area_ && storage_.constants.offsets.empty();
    for (const auto* parts : buffer_.tables(root_.mutable_data_segments())) {
      storage_.initial_values.push_back(read_parts(*parts));
    }
    for (const pte::NamedSegment* named : buffer_.tables(root_.named_data())) {
      storage_.named_segments.emplace_back(buffer_.text(named->key()), named->segment_index());
    }
  }

  void read_segments() {
    for (const pte::Segment* entry : buffer_.tables(root_.segments())) {
      const Bytes bytes = within("segment", storage_.segments.size(), [&] {
        return entry->size() == 0 ? Bytes() : segment_area_->slice(entry->offset(), entry->size());
      });
      // A segment at offset 0 is aligned as the whole area is.
      const std::uint64_t alignment =
          entry->offset() == 0 ? storage_.segment_area_alignment : alignment_of(entry->offset());
      storage_.segments.push_back({bytes, alignment});
    }
  }

  SegmentParts read_parts(const pte::SegmentParts& parts) {
    return {parts.segment_index(), buffer_.numbers<std::uint64_t>(parts.offsets())};
  }

  [[nodiscard]] std::optional<Bytes> segment(std::uint32_t index) const {
    if (!segment_area_) return std::nullopt;
    return item_at(storage_.segments, index, "segment").bytes;
  }

  [[nodiscard]] std::optional<Bytes> part(const SegmentParts& parts, std::uint32_t index, std::uint64_t size) const {
    const std::uint64_t offset = item_at(parts.offsets, index, "data buffer");
    return segment(parts.segment).transform([&](const Bytes& bytes) { return bytes.slice(offset, size); });
  }

  [[nodiscard]] std::optional<Bytes> embedded_data(const TensorValue& tensor) const {
    if (tensor.allocation) {
      if (!segment_area_) return std::nullopt;
      const auto index = static_cast<std::int64_t>(tensor.initial_values);
      return part(item_at(storage_.initial_values, index, "mutable data segment"), tensor.data_index, tensor.bytes());
    }
    if (!storage_.constants.offsets.empty()) return part(storage_.constants, tensor.data_index, tensor.bytes());
    if (!segment_area_ && inline_constants_.size() <= 1) return std::nullopt;
    const auto* constant = item_at(inline_constants_, tensor.data_index, "data buffer");
    return buffer_.bytes(constant->storage()).slice(0, tensor.bytes());
  }

  TensorValue read_tensor(const pte::Tensor& stored) {
    const auto dynamism = static_cast<std::uint8_t>(stored.shape_dynamism());
    if (dynamism > 2) fail("shape dynamism {} is unknown", dynamism);
    TensorValue tensor{.dtype = stored_dtype(static_cast<std::int8_t>(stored.scalar_type())),
                       .sizes = buffer_.numbers<std::int64_t>(stored.sizes()),
                       .dim_order = buffer_.numbers<std::int64_t>(stored.dim_order()),
                       .dynamism = static_cast<Dynamism>(dynamism),
                       .data_index = stored.data_buffer_idx(),
                       .storage_offset = stored.storage_offset(),
                       .requires_grad = stored.requires_grad(),
                       .layout = stored.layout()};
    validate_layout(tensor.sizes, tensor.dim_order);
    if (stored.allocation_info() != nullptr) tensor.allocation = read_allocation(*stored.allocation_info());

    const pte::TensorExtras* extras = stored.extra_tensor_info();
    if (extras != nullptr) {
      tensor.name = buffer_.text(extras->fully_qualified_name());
      tensor.device = read_device(*extras);
      tensor.initial_values = extras->mutable_data_segments_idx();
    }
    if (extras != nullptr && extras->location() == pte::TensorPlace::EXTERNAL) {
      tensor.contents = Contents::external;
    } else if (tensor.data_index > 0) {
      tensor.contents = Contents::embedded;
      tensor.data = embedded_data(tensor);
    }
    return tensor;
  }

  IntList read_int_list(const pte::IntList& list) {
    IntList result;
    for (const std::int64_t index : buffer_.numbers<std::int64_t>(list.items())) {
      if (!std::in_range<ValueIndex>(index)) fail("value {} does not exist", index);
      result.items.push_back(static_cast<ValueIndex>(index));
    }
    return result;
  }

  Value read_value(const pte::Slot& slot) {
    if (slot.val_type() == pte::Payload::Null) return {};
    if (const auto* tensor = slot.val_as_Tensor()) return read_tensor(*tensor);
    if (const auto* number = slot.val_as_Int()) return number->int_val();
    if (const auto* truth = slot.val_as_Bool()) return truth->bool_val();
    if (const auto* number = slot.val_as_Double()) return number->double_val();
    if (const auto* string = slot.val_as_String()) return buffer_.text(string->string_val());
    if (const auto* list = slot.val_as_IntList()) return read_int_list(*list);
    if (const auto* list = slot.val_as_DoubleList()) return DoubleList{buffer_.numbers<double>(list->items())};
    if (const auto* list = slot.val_as_BoolList()) return BoolList{buffer_.numbers<bool>(list->items())};
    if (const auto* list = slot.val_as_TensorList()) return TensorList{buffer_.numbers<ValueIndex>(list->items())};
    if (const auto* list = slot.val_as_OptionalTensorList()) {
      return TensorList{buffer_.numbers<ValueIndex>(list->items()), true};
    }
    fail("its kind, {}, is unknown or has no contents", static_cast<int>(slot.val_type()));
  }

  DelegateCall read_delegate_call(const pte::DelegateCall& stored) {
    DelegateCall call{stored.delegate_index(), buffer_.numbers<ValueIndex>(stored.args())};
    for (const pte::Scratch* scratch : buffer_.tables(stored.scratch())) {
      if (scratch->allocation() == nullptr) fail("a scratch buffer has no place");
      call.scratch.push_back({read_allocation(*scratch->allocation()), scratch->size()});
    }
    return call;
  }

  /// Chains run one after another, so we join them; `chain_start` is where this one begins.
  Instruction read_instruction(const pte::Instruction& stored, std::int32_t chain_start) {
    if (const auto* call = stored.instr_args_as_KernelCall()) {
      return KernelCall{call->op_index(), buffer_.numbers<ValueIndex>(call->args())};
    }
    if (const auto* call = stored.instr_args_as_DelegateCall()) return read_delegate_call(*call);
    if (const auto* call = stored.instr_args_as_MoveCall()) return MoveCall{call->move_from(), call->move_to()};
    if (const auto* call = stored.instr_args_as_FreeCall()) return FreeCall{call->value_index()};
    if (const auto* call = stored.instr_args_as_JumpFalseCall()) {
      const std::int64_t destination = std::int64_t{chain_start} + call->destination_instruction();
      const std::int64_t most = std::numeric_limits<std::int32_t>::max();
      return JumpFalseCall{call->cond_value_index(), static_cast<std::int32_t>(std::min(destination, most))};
    }
    fail("its kind, {}, is unknown or has no contents", static_cast<int>(stored.instr_args_type()));
  }

  std::vector<SourceLine> read_stack(const pte::Stack& stack) {
    std::vector<SourceLine> frames;
    for (const pte::Frame* frame : buffer_.tables(stack.items())) {
      frames.push_back({buffer_.text(frame->filename()), frame->lineno(), buffer_.text(frame->name()),
                        buffer_.text(frame->context())});
    }
    return frames;
  }

  void read_chain(const pte::Chain& chain, Method& method) {
    const auto start = static_cast<std::int32_t>(method.instructions.size());
    const auto instructions = buffer_.tables(chain.instructions());
    limits::nodes.enforce(start + instructions.size());
    method.instructions.reserve(start + instructions.size());
    for (const pte::Instruction* stored : instructions) {
      method.instructions.push_back(
          within("instruction", method.instructions.size(), [&] { return read_instruction(*stored, start); }));
    }
    Chain& read = method.chains.emplace_back(buffer_.numbers<ValueIndex>(chain.inputs()),
                                             buffer_.numbers<ValueIndex>(chain.outputs()), instructions.size());
    for (const pte::Stack* stack : buffer_.tables(chain.stacktrace())) {
      method.sources.push_back(users_frame(read.stacks.emplace_back(read_stack(*stack))));
    }
  }

  Delegate read_delegate(const pte::Delegate& stored) {
    Delegate delegate{.backend = buffer_.text(stored.id())};
    const pte::BlobReference* blob = stored.processed();
    if (blob == nullptr) fail("it has no blob");
    if (blob->location() == pte::BlobPlace::SEGMENT) {
      delegate.blob = segment(blob->index());
    } else {
      delegate.blob = item_at(storage_.inline_blobs, blob->index(), "blob").bytes;
    }
    for (const pte::CompileSpec* spec : buffer_.tables(stored.compile_specs())) {
      delegate.compile_specs.push_back({buffer_.text(spec->key()), buffer_.bytes(spec->value())});
    }
    return delegate;
  }

  std::string read_operator(const pte::Operator& stored) {
    const std::string name = buffer_.text(stored.name());
    const std::string overload = buffer_.text(stored.overload());
    return overload.empty() ? name : name + "." + overload;
  }

  Method read_method(const pte::Plan& plan, const std::string& name) {
    Method method{.name = name,
                  .inputs = buffer_.numbers<ValueIndex>(plan.inputs()),
                  .outputs = buffer_.numbers<ValueIndex>(plan.outputs()),
                  .arena_sizes = buffer_.numbers<std::uint64_t>(plan.non_const_buffer_sizes())};
    const auto slots = buffer_.tables(plan.values());
    method.values.reserve(slots.size());
    for (const pte::Slot* slot : slots) {
      method.values.push_back(within("value", method.values.size(), [&] { return read_value(*slot); }));
    }
    for (const pte::Operator* stored : buffer_.tables(plan.operators())) {
      method.operators.push_back(read_operator(*stored));
    }
    for (const pte::Delegate* stored : buffer_.tables(plan.delegates())) {
      method.delegates.push_back(within("delegate", method.delegates.size(), [&] { return read_delegate(*stored); }));
    }
    for (const pte::Chain* chain : buffer_.tables(plan.chains())) read_chain(*chain, method);
    if (method.sources.size() != method.instructions.size()) method.sources.clear();
    if (const pte::Nesting* nesting = plan.container_meta_type()) {
      method.input_structure = buffer_.text(nesting->encoded_inp_str());
      method.output_structure = buffer_.text(nesting->encoded_out_str());
    }
    for (const pte::ArenaDevice* arena : buffer_.tables(plan.non_const_buffer_device())) {
      method.arena_devices.push_back({arena->buffer_idx(), read_device(*arena)});
    }
    validate_method(method);
    return method;
  }

  Bytes structure_;
  FlatBuffer buffer_;
  const pte::Root& root_;
  std::optional<Bytes> segment_area_;
  Storage storage_;
  std::vector<const pte::InlineConstant*> inline_constants_;
};

}  // namespace

bool is_pte(const Bytes& bytes) { return bytes.has_at(4, pte::RootIdentifier()); }

Program read_pte(const Bytes& bytes) {
  // Only a file with segment bytes has the extended header.
  if (!bytes.has_at(8, "eh00")) return ProgramReader(bytes, Bytes(), {.pte = bytes}).read();
  const Bytes structure = bytes.slice(0, bytes.read<std::uint64_t>(16));
  const auto start = bytes.read<std::uint64_t>(24);
  return ProgramReader(structure, bytes.from(start), {.pte = bytes, .segment_area_alignment = alignment_of(start)})
      .read();
}

Program read_pte_structure(const Bytes& bytes) { return ProgramReader(bytes, std::nullopt).read(); }

}  // namespace dimscope
