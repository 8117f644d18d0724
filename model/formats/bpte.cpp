#include "model/formats/bpte.hpp"

#include "bundled_program_generated.h"
#include "model/formats/flatbuffer.hpp"
#include "model/formats/pte.hpp"

namespace dimscope {
namespace {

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

}  // namespace

bool is_bpte(const Bytes& bytes) { return bytes.has_at(4, bpte::RootIdentifier()); }

Program read_bpte(const Bytes& bytes) {
  FlatBuffer buffer(bytes);
  const auto& root = buffer.verified_root<bpte::Root>();
  if (root.version() != known_version) {
    fail("version {} of the .bpte format is unknown; we read version {}", root.version(), known_version);
  }
  Program program = within("the bundled .pte", [&] { return read_pte(buffer.bytes(root.program())); });
  for (const bpte::Suite* suite : buffer.tables(root.suites())) {
    const std::string method = buffer.text(suite->method());
    for (const bpte::Case* stored : buffer.tables(suite->cases())) {
      program.bundled_cases.push_back(
          within("test case", program.bundled_cases.size(), [&] { return read_case(buffer, *stored, method); }));
    }
  }
  return program;
}

}  // namespace dimscope
