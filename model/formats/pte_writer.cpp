#include <flatbuffers/flatbuffers.h>

#include <algorithm>

#include "model/base/error.hpp"
#include "model/formats/pte.hpp"
#include "model/formats/pte_data.hpp"
#include "model/program/validate.hpp"
#include "program_generated.h"

namespace dimscope {
namespace {

using flatbuffers::Offset;

constexpr std::uint32_t header_size = 32;

template <class Number>
void append_number(std::string& file, Number number) {
  file.append(reinterpret_cast<const char*>(&number), sizeof number);
}

Chain whole_chain(const Method& method) {
  Chain chain{method.inputs, method.outputs, method.instructions.size()};
  for (const SourceLine& source : method.sources) chain.stacks.emplace_back(source.known() ? 1 : 0, source);
  return chain;
}

class ProgramWriter {
 public:
  explicit ProgramWriter(const Program& program) : program_(program), data_(program) {}

  std::string write() && {
    std::vector<Offset<pte::Plan>> plans;
    for (const Method& method : program_.methods) {
      plans.push_back(within("method", method.name, [&] { return add_method(method); }));
    }
    finish(plans);
    return join_with_segments();
  }

  Offset<pte::Slot> operator()(std::monostate) { return slot(pte::CreateNull(builder_)); }
  Offset<pte::Slot> operator()(std::int64_t number) { return slot(pte::CreateInt(builder_, number)); }
  Offset<pte::Slot> operator()(bool truth) { return slot(pte::CreateBool(builder_, truth)); }
  Offset<pte::Slot> operator()(double number) {
    builder_.ForceDefaults(true);  // Or -0.0 would be dropped as the default.
    const auto stored = pte::CreateDouble(builder_, number);
    builder_.ForceDefaults(false);
    return slot(stored);
  }
  Offset<pte::Slot> operator()(const std::string& text) {
    return slot(pte::CreateString(builder_, builder_.CreateString(text)));
  }
  Offset<pte::Slot> operator()(const IntList& list) {
    return slot(pte::CreateIntList(builder_, numbers<std::int64_t>(list.items)));
  }
  Offset<pte::Slot> operator()(const DoubleList& list) {
    return slot(pte::CreateDoubleList(builder_, numbers<double>(list.items)));
  }
  Offset<pte::Slot> operator()(const BoolList& list) {
    return slot(pte::CreateBoolList(builder_, numbers<std::uint8_t>(list.items)));
  }
  Offset<pte::Slot> operator()(const TensorList& list) {
    const auto items = numbers<std::int32_t>(list.items);
    return list.optional ? slot(pte::CreateOptionalTensorList(builder_, items))
                         : slot(pte::CreateTensorList(builder_, items));
  }
  Offset<pte::Slot> operator()(const TensorValue& tensor) {
    const auto sizes = numbers<std::int32_t>(tensor.sizes);
    const auto order = numbers<std::uint8_t>(tensor.dim_order);
    const auto placement = tensor.allocation ? add_placement(*tensor.allocation) : 0;
    const auto extras = add_extras(tensor);
    return slot(pte::CreateTensor(builder_, static_cast<pte::ScalarType>(tensor.dtype), tensor.storage_offset, sizes,
                                  order, tensor.requires_grad, data_.place(tensor), placement, tensor.layout,
                                  static_cast<pte::Dynamism>(tensor.dynamism), extras));
  }

  Offset<pte::Instruction> operator()(const KernelCall& call) {
    return instruction(pte::CreateKernelCall(builder_, call.op, numbers<std::int32_t>(call.args)));
  }
  Offset<pte::Instruction> operator()(const DelegateCall& call) {
    std::vector<Offset<pte::Scratch>> buffers;
    for (const DelegateScratch& buffer : call.scratch) {
      buffers.push_back(pte::CreateScratch(builder_, add_placement(buffer.allocation), buffer.size));
    }
    return instruction(pte::CreateDelegateCallDirect(builder_, call.delegate, &call.args, unless_empty(buffers)));
  }
  Offset<pte::Instruction> operator()(const MoveCall& call) {
    return instruction(pte::CreateMoveCall(builder_, call.from, call.to));
  }
  Offset<pte::Instruction> operator()(const JumpFalseCall& call) {
    return instruction(pte::CreateJumpFalseCall(builder_, call.condition, call.destination - chain_start_));
  }
  Offset<pte::Instruction> operator()(const FreeCall& call) {
    return instruction(pte::CreateFreeCall(builder_, call.value));
  }

 private:
  /// For the fields that the compiler leaves out, and does not write empty.
  template <class Item>
  static const std::vector<Item>* unless_empty(const std::vector<Item>& items) {
    return items.empty() ? nullptr : &items;
  }

  template <class Stored, class Number>
  Offset<flatbuffers::Vector<Stored>> numbers(const std::vector<Number>& items) {
    return builder_.CreateVector(std::vector<Stored>(items.begin(), items.end()));
  }

  template <class Payload>
  Offset<pte::Slot> slot(Offset<Payload> payload) {
    return pte::CreateSlot(builder_, pte::PayloadTraits<Payload>::enum_value, payload.Union());
  }

  template <class Call>
  Offset<pte::Instruction> instruction(Offset<Call> call) {
    return pte::CreateInstruction(builder_, pte::CallTraits<Call>::enum_value, call.Union());
  }

  Offset<pte::Placement> add_placement(const Allocation& place) {
    return pte::CreatePlacement(builder_, place.arena, static_cast<std::uint32_t>(place.offset), place.offset >> 32);
  }

  Offset<pte::TensorExtras> add_extras(const TensorValue& tensor) {
    const bool is_external = tensor.contents == Contents::external;
    if (tensor.name.empty() && !is_external && tensor.device == Device{} && tensor.initial_values == 0) return 0;
    return pte::CreateTensorExtrasDirect(builder_, tensor.initial_values,
                                         tensor.name.empty() ? nullptr : tensor.name.c_str(),
                                         is_external ? pte::TensorPlace::EXTERNAL : pte::TensorPlace::SEGMENT,
                                         static_cast<pte::Device>(tensor.device.type), tensor.device.index);
  }

  Offset<flatbuffers::Vector<std::uint8_t>> add_bytes(const Bytes& bytes) {
    return builder_.CreateVector(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  }

  Offset<pte::Delegate> add_delegate(const Delegate& delegate) {
    if (!delegate.blob) fail("its delegates are not in the file that it was read from");
    std::vector<Offset<pte::CompileSpec>> specs;
    for (const CompileSpec& spec : delegate.compile_specs) {
      const auto value = add_bytes(spec.value);
      specs.push_back(pte::CreateCompileSpec(builder_, builder_.CreateString(spec.key), value));
    }
    const auto [is_inline, index] = data_.place_blob(*delegate.blob);
    const auto blob =
        pte::CreateBlobReference(builder_, is_inline ? pte::BlobPlace::INLINE : pte::BlobPlace::SEGMENT, index);
    return pte::CreateDelegateDirect(builder_, delegate.backend.c_str(), blob, &specs);
  }

  Offset<pte::Operator> add_operator(const std::string& name) {
    const std::size_t dot = name.find('.');
    const std::string overload = dot == std::string::npos ? "" : name.substr(dot + 1);
    return pte::CreateOperatorDirect(builder_, name.substr(0, dot).c_str(), overload.c_str());
  }

  Offset<pte::Stack> add_stack(const std::vector<SourceLine>& stack) {
    std::vector<Offset<pte::Frame>> frames;
    for (const SourceLine& line : stack) {
      frames.push_back(
          pte::CreateFrameDirect(builder_, line.file.c_str(), line.line, line.function.c_str(), line.code.c_str()));
    }
    return pte::CreateStackDirect(builder_, &frames);
  }

  Offset<pte::Chain> add_chain(const Method& method, const Chain& chain) {
    std::vector<Offset<pte::Instruction>> instructions;
    for (std::size_t i = 0; i < chain.length; ++i) {
      instructions.push_back(std::visit(*this, method.instructions.at(chain_start_ + i)));
    }
    chain_start_ += static_cast<std::int32_t>(chain.length);
    std::vector<Offset<pte::Stack>> stacks;
    for (const auto& stack : chain.stacks) stacks.push_back(add_stack(stack));
    return pte::CreateChainDirect(builder_, &chain.inputs, &chain.outputs, &instructions, unless_empty(stacks));
  }

  std::vector<Offset<pte::Chain>> add_chains(const Method& method) {
    chain_start_ = 0;
    if (method.chains.empty()) return {add_chain(method, whole_chain(method))};
    std::vector<Offset<pte::Chain>> chains;
    for (const Chain& chain : method.chains) chains.push_back(add_chain(method, chain));
    if (chain_start_ != std::ssize(method.instructions)) fail("its chains leave out some of its instructions");
    return chains;
  }

  Offset<pte::Plan> add_method(const Method& method) {
    validate_method(method);
    std::vector<Offset<pte::Slot>> values;
    for (const Value& value : method.values) values.push_back(std::visit(*this, value));
    std::vector<Offset<pte::Operator>> operators;
    for (const std::string& name : method.operators) operators.push_back(add_operator(name));
    std::vector<Offset<pte::Delegate>> delegates;
    for (const Delegate& delegate : method.delegates) delegates.push_back(add_delegate(delegate));
    const auto chains = add_chains(method);
    std::vector<Offset<pte::ArenaDevice>> devices;
    for (const auto& [arena, device] : method.arena_devices) {
      devices.push_back(pte::CreateArenaDevice(builder_, arena, static_cast<pte::Device>(device.type), device.index));
    }
    const auto nesting =
        pte::CreateNestingDirect(builder_, method.input_structure.c_str(), method.output_structure.c_str());
    const std::vector<std::int64_t> arenas(method.arena_sizes.begin(), method.arena_sizes.end());
    return pte::CreatePlanDirect(builder_, method.name.c_str(), nesting, &values, &method.inputs, &method.outputs,
                                 &chains, &operators, &delegates, &arenas, unless_empty(devices));
  }

  Offset<pte::SegmentParts> add_parts(const SegmentParts& parts) {
    return pte::CreateSegmentPartsDirect(builder_, parts.segment, &parts.offsets);
  }

  std::vector<Offset<pte::InlineBlob>> add_inline_blobs() {
    std::vector<Offset<pte::InlineBlob>> blobs;
    for (const auto& [bytes, alignment] : data_.tables().inline_blobs) {
      table_alignment_ = std::max(table_alignment_, alignment);
      builder_.PreAlign(bytes.size(), alignment);
      blobs.push_back(pte::CreateInlineBlob(builder_, add_bytes(bytes)));
    }
    return blobs;
  }

  void finish(const std::vector<Offset<pte::Plan>>& plans) {
    const Storage& tables = data_.tables();
    std::vector<Offset<pte::Segment>> segments;
    for (const auto& [offset, size] : data_.extents()) segments.push_back(pte::CreateSegment(builder_, offset, size));
    std::vector<Offset<pte::SegmentParts>> initial_values;
    for (const SegmentParts& parts : tables.initial_values) initial_values.push_back(add_parts(parts));
    std::vector<Offset<pte::NamedSegment>> named;
    for (const auto& [key, index] : tables.named_segments) {
      named.push_back(pte::CreateNamedSegment(builder_, builder_.CreateString(key), index));
    }
    const auto constants = add_parts(tables.constants);
    const auto blobs = add_inline_blobs();
    const std::vector<Offset<pte::InlineConstant>> no_constant_buffer;
    pte::FinishRootBuffer(builder_, pte::CreateRootDirect(builder_, tables.version, &plans, &no_constant_buffer, &blobs,
                                                          &segments, constants, unless_empty(initial_values), &named));
  }

  /// The extended header goes between the identifier and the tables, whose offsets are relative and so still hold.
  [[nodiscard]] std::string join_with_segments() const {
    const std::string_view built(reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize());
    const PteData::Extent last = data_.extents().back();
    const std::uint64_t segment_bytes = last.offset + last.size;
    if (segment_bytes == 0) return std::string(built);

    const auto header_room = static_cast<std::uint32_t>(aligned(header_size, table_alignment_));
    const std::uint64_t structure_size = built.size() + header_room;
    const std::uint64_t segment_base = aligned(structure_size, data_.tables().segment_area_alignment);
    std::string file;
    file.reserve(segment_base + segment_bytes);
    append_number(file, flatbuffers::ReadScalar<std::uint32_t>(builder_.GetBufferPointer()) + header_room);
    file += built.substr(4, 4);
    file += "eh00";
    append_number(file, header_size);
    for (const std::uint64_t number : {structure_size, segment_base, segment_bytes}) append_number(file, number);
    file.resize(8 + header_room);
    file += built.substr(8);
    file.resize(segment_base);
    data_.append_segments(file);
    return file;
  }

  const Program& program_;
  PteData data_;
  flatbuffers::FlatBufferBuilder builder_;
  std::uint64_t table_alignment_ = 1;
  std::int32_t chain_start_ = 0;  ///< A jump's destination counts from here.
};

}  // namespace

std::string write_pte(const Program& program) { return ProgramWriter(program).write(); }

}  // namespace dimscope
