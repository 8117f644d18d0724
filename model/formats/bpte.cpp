#include "model/formats/bpte.hpp"

#include "bundled_program_generated.h"
#include "model/formats/flatbuffer.hpp"
#include "model/formats/pte.hpp"

namespace dimscope {
namespace {

using flatbuffers::Offset;

constexpr std::uint32_t known_version = 2;

Array read_array(FlatBuffer& buffer, const bpte::Slot& slot) {
  if (const auto* tensor = slot.payload_as_Tensor()) {
    return make_array(stored_dtype(tensor->dtype()), buffer.numbers<std::int64_t>(tensor->sizes()),
                      buffer.numbers<std::int64_t>(tensor->dim_order()), buffer.bytes(tensor->data()));
  }
  if (const auto* number = slot.payload_as_Int()) return scalar_array(DType::int64, number->value());
  if (const auto* truth = slot.payload_as_Bool()) return scalar_array(DType::boolean, truth->value());
  if (const auto* number = slot.payload_as_Double()) return scalar_array(DType::float64, number->value());
  fail("a value's kind, {}, is unknown", static_cast<int>(slot.payload_type()));
}

BundledCase read_case(FlatBuffer& buffer, const bpte::Case& stored, const std::string& method) {
  BundledCase result{.method = method};
  for (const bpte::Slot* slot : buffer.tables(stored.inputs())) result.inputs.push_back(read_array(buffer, *slot));
  for (const bpte::Slot* slot : buffer.tables(stored.expected_outputs())) {
    result.expected_outputs.push_back(read_array(buffer, *slot));
  }
  return result;
}

Offset<void> copy_payload(flatbuffers::FlatBufferBuilder& builder, FlatBuffer& buffer, const bpte::Slot& slot) {
  if (const auto* number = slot.payload_as_Int()) return bpte::CreateInt(builder, number->value()).Union();
  if (const auto* truth = slot.payload_as_Bool()) return bpte::CreateBool(builder, truth->value()).Union();
  if (const auto* number = slot.payload_as_Double()) return bpte::CreateDouble(builder, number->value()).Union();
  constexpr std::size_t data_alignment = 16;
  const bpte::Tensor& tensor = *slot.payload_as_Tensor();
  const Bytes bytes = buffer.bytes(tensor.data());
  const auto sizes = builder.CreateVector(buffer.numbers<std::int32_t>(tensor.sizes()));
  const auto order = builder.CreateVector(buffer.numbers<std::uint8_t>(tensor.dim_order()));
  builder.PreAlign(bytes.size(), data_alignment);
  const auto data = builder.CreateVector(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  return bpte::CreateTensor(builder, tensor.dtype(), sizes, data, order).Union();
}

std::vector<Offset<bpte::Slot>> copy_slots(flatbuffers::FlatBufferBuilder& builder, FlatBuffer& buffer,
                                           const flatbuffers::Vector<Offset<bpte::Slot>>* stored) {
  std::vector<Offset<bpte::Slot>> slots;
  for (const bpte::Slot* slot : buffer.tables(stored)) {
    slots.push_back(bpte::CreateSlot(builder, slot->payload_type(), copy_payload(builder, buffer, *slot)));
  }
  return slots;
}

}  // namespace

bool is_bpte(const Bytes& bytes) { return bytes.has_at(4, bpte::RootIdentifier()); }

Program read_bpte(const Bytes& bytes) {
  FlatBuffer buffer(bytes);
  const auto& root = buffer.verified_root<bpte::Root>();
  if (root.version() != known_version) {
    fail("version {} of the .bpte format is unknown; we read version {}", root.version(), known_version);
  }
  Program program = within("the bundled .pte", [&] { return read_pte(buffer.bytes(root.program())); });
  program.storage.bpte = bytes;
  for (const bpte::Suite* suite : buffer.tables(root.suites())) {
    const std::string method = buffer.text(suite->method());
    for (const bpte::Case* stored : buffer.tables(suite->cases())) {
      program.bundled_cases.push_back(
          within("test case", program.bundled_cases.size(), [&] { return read_case(buffer, *stored, method); }));
    }
  }
  return program;
}

std::string write_bpte(const Bytes& original, std::string_view pte) {
  constexpr std::size_t program_alignment = 32;
  FlatBuffer buffer(original);
  flatbuffers::FlatBufferBuilder builder;
  builder.ForceDefaults(true);  // Or -0.0 would be dropped as the default.
  builder.PreAlign(pte.size(), program_alignment);
  const auto program = builder.CreateVector(reinterpret_cast<const std::uint8_t*>(pte.data()), pte.size());
  std::vector<Offset<bpte::Suite>> suites;
  for (const bpte::Suite* suite : buffer.tables(buffer.verified_root<bpte::Root>().suites())) {
    std::vector<Offset<bpte::Case>> cases;
    for (const bpte::Case* stored : buffer.tables(suite->cases())) {
      const auto inputs = copy_slots(builder, buffer, stored->inputs());
      const auto outputs = copy_slots(builder, buffer, stored->expected_outputs());
      cases.push_back(bpte::CreateCaseDirect(builder, &inputs, &outputs));
    }
    suites.push_back(bpte::CreateSuiteDirect(builder, buffer.text(suite->method()).c_str(), &cases));
  }
  bpte::FinishRootBuffer(builder, bpte::CreateRoot(builder, known_version, builder.CreateVector(suites), program));
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

}  // namespace dimscope
