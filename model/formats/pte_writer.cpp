#include <flatbuffers/flatbuffers.h>

#include <map>

#include "model/error.hpp"
#include "model/formats/pte.hpp"
#include "model/validate.hpp"
#include "program_generated.h"

namespace dimscope {
namespace {

using flatbuffers::Offset;

constexpr std::size_t segment_alignment = 128;
constexpr std::size_t tensor_alignment = 16;
constexpr std::uint32_t header_size = 32;

std::size_t aligned(std::size_t offset, std::size_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

template <class Number>
void append_number(std::string& file, Number number) {
  file.append(reinterpret_cast<const char*>(&number), sizeof number);
}

/// Pieces of data laid one after another. Pieces that are the same bytes in memory are stored once.
class Segment {
 public:
  /// The piece's index. Index 0 is reserved to mean "no data".
  std::uint32_t add(const Bytes& bytes) {
    const auto [entry, is_new] = indices_.try_emplace({bytes.data(), bytes.size()}, offsets_.size());
    if (is_new) {
      offsets_.push_back(aligned(size_, tensor_alignment));
      pieces_.push_back(bytes);
      size_ = offsets_.back() + bytes.size();
    }
    return entry->second;
  }

  [[nodiscard]] const std::vector<std::uint64_t>& offsets() const { return offsets_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  void append_to(std::string& file) const {
    const std::size_t start = file.size();
    for (std::size_t i = 1; i < pieces_.size(); ++i) {
      file.resize(start + offsets_[i]);
      file += pieces_[i].text();
    }
  }

 private:
  std::map<std::pair<const std::byte*, std::size_t>, std::uint32_t> indices_;
  std::vector<Bytes> pieces_{Bytes()};
  std::vector<std::uint64_t> offsets_{0};
  std::uint64_t size_ = 0;
};

class ProgramWriter {
 public:
  std::string write(const Program& program) && {
    std::vector<Offset<pte::Plan>> plans;
    for (const Method& method : program.methods) {
      plans.push_back(within("method", method.name, [&] { return add_method(method); }));
    }
    std::vector<Offset<pte::NamedSegment>> named;
    for (const auto& [key, bytes] : program.named_data) {
      named.push_back(pte::CreateNamedSegment(builder_, builder_.CreateString(key), add_segment(bytes)));
    }
    finish(plans, named);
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
                                  order, tensor.requires_grad, add_data(tensor), placement, 0,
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
    return instruction(pte::CreateDelegateCallDirect(builder_, call.delegate, &call.args, &buffers));
  }
  Offset<pte::Instruction> operator()(const MoveCall& call) {
    return instruction(pte::CreateMoveCall(builder_, call.from, call.to));
  }
  Offset<pte::Instruction> operator()(const JumpFalseCall& call) {
    return instruction(pte::CreateJumpFalseCall(builder_, call.condition, call.destination));
  }
  Offset<pte::Instruction> operator()(const FreeCall& call) {
    return instruction(pte::CreateFreeCall(builder_, call.value));
  }

 private:
  static constexpr std::uint32_t constants = 0;
  static constexpr std::uint32_t initial_values = 1;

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
    if (tensor.name.empty() && !is_external) return 0;
    return pte::CreateTensorExtras(builder_, 0, builder_.CreateString(tensor.name),
                                   is_external ? pte::TensorPlace::EXTERNAL : pte::TensorPlace::SEGMENT);
  }

  std::uint32_t add_data(const TensorValue& tensor) {
    if (tensor.contents != Contents::embedded) return 0;
    if (!tensor.data) fail("its weights are not in the file that it was read from");
    return segments_[tensor.allocation ? initial_values : constants].add(*tensor.data);
  }

  std::uint32_t add_segment(const Bytes& bytes) {
    segments_.emplace_back().add(bytes);
    return segments_.size() - 1;
  }

  Offset<pte::Delegate> add_delegate(const Delegate& delegate) {
    if (!delegate.blob) fail("its delegates are not in the file that it was read from");
    std::vector<Offset<pte::CompileSpec>> specs;
    for (const CompileSpec& spec : delegate.compile_specs) {
      const auto value =
          builder_.CreateVector(reinterpret_cast<const std::uint8_t*>(spec.value.data()), spec.value.size());
      specs.push_back(pte::CreateCompileSpec(builder_, builder_.CreateString(spec.key), value));
    }
    const auto blob = pte::CreateBlobReference(builder_, pte::BlobPlace::SEGMENT, add_segment(*delegate.blob));
    return pte::CreateDelegateDirect(builder_, delegate.backend.c_str(), blob, &specs);
  }

  Offset<pte::Operator> add_operator(const std::string& name) {
    const std::size_t dot = name.find('.');
    const std::string overload = dot == std::string::npos ? "" : name.substr(dot + 1);
    return pte::CreateOperatorDirect(builder_, name.substr(0, dot).c_str(), overload.c_str());
  }

  Offset<pte::Stack> add_stack(const SourceLine& source) {
    std::vector<Offset<pte::Frame>> frames;
    if (source.known()) {
      frames.push_back(pte::CreateFrameDirect(builder_, source.file.c_str(), source.line, source.function.c_str(),
                                              source.code.c_str()));
    }
    return pte::CreateStackDirect(builder_, &frames);
  }

  Offset<pte::Chain> add_chain(const Method& method) {
    std::vector<Offset<pte::Instruction>> instructions;
    for (const Instruction& call : method.instructions) instructions.push_back(std::visit(*this, call));
    std::vector<Offset<pte::Stack>> stacks;
    for (const SourceLine& source : method.sources) stacks.push_back(add_stack(source));
    return pte::CreateChainDirect(builder_, &method.inputs, &method.outputs, &instructions,
                                  stacks.empty() ? nullptr : &stacks);
  }

  Offset<pte::Plan> add_method(const Method& method) {
    validate_method(method);
    std::vector<Offset<pte::Slot>> values;
    for (const Value& value : method.values) values.push_back(std::visit(*this, value));
    std::vector<Offset<pte::Operator>> operators;
    for (const std::string& name : method.operators) operators.push_back(add_operator(name));
    std::vector<Offset<pte::Delegate>> delegates;
    for (const Delegate& delegate : method.delegates) delegates.push_back(add_delegate(delegate));
    const std::vector chains{add_chain(method)};
    const auto nesting =
        pte::CreateNestingDirect(builder_, method.input_structure.c_str(), method.output_structure.c_str());
    const std::vector<std::int64_t> arenas(method.arena_sizes.begin(), method.arena_sizes.end());
    return pte::CreatePlanDirect(builder_, method.name.c_str(), nesting, &values, &method.inputs, &method.outputs,
                                 &chains, &operators, &delegates, &arenas);
  }

  void finish(const std::vector<Offset<pte::Plan>>& plans, const std::vector<Offset<pte::NamedSegment>>& named) {
    std::vector<Offset<pte::Segment>> table;
    for (const Segment& segment : segments_) {
      segment_bytes_ = aligned(segment_bytes_, segment_alignment);
      table.push_back(pte::CreateSegment(builder_, segment_bytes_, segment.size()));
      segment_bytes_ += segment.size();
    }
    const auto constant_parts = pte::CreateSegmentPartsDirect(builder_, constants, &segments_[constants].offsets());
    const std::vector mutable_parts{
        pte::CreateSegmentPartsDirect(builder_, initial_values, &segments_[initial_values].offsets())};
    const std::vector<Offset<pte::InlineConstant>> no_constants;
    const std::vector<Offset<pte::InlineBlob>> no_blobs;
    pte::FinishRootBuffer(builder_, pte::CreateRootDirect(builder_, 0, &plans, &no_constants, &no_blobs, &table,
                                                          constant_parts, &mutable_parts, &named));
  }

  /// The extended header goes between the identifier and the tables, whose offsets are relative and so still hold.
  [[nodiscard]] std::string join_with_segments() const {
    const std::string_view built(reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize());
    const std::uint64_t structure_size = built.size() + header_size;
    const std::uint64_t segment_base = aligned(structure_size, segment_alignment);
    std::string file;
    file.reserve(segment_base + segment_bytes_);
    append_number(file, flatbuffers::ReadScalar<std::uint32_t>(builder_.GetBufferPointer()) + header_size);
    file += built.substr(4, 4);
    file += "eh00";
    append_number(file, header_size);
    for (const std::uint64_t number : {structure_size, segment_base, segment_bytes_}) append_number(file, number);
    file += built.substr(8);
    for (const Segment& segment : segments_) {
      file.resize(aligned(file.size(), segment_alignment));
      segment.append_to(file);
    }
    return file;
  }

  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Segment> segments_ = std::vector<Segment>(2);
  std::uint64_t segment_bytes_ = 0;
};

}  // namespace

std::string write_pte(const Program& program) { return ProgramWriter().write(program); }

}  // namespace dimscope
