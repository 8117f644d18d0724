// A program that is read and written again has every field as it was, and every byte of data at the same alignment.

#include <doctest/doctest.h>
#include <flatbuffers/idl.h>

#include <ranges>
#include <set>

#include "model/base/platform.hpp"
#include "model/document.hpp"
#include "model/formats/json.hpp"
#include "model/formats/pte.hpp"
#include "tests/support/paths.hpp"

namespace dimscope {
namespace embedded {
std::string_view program_schema();
}

namespace {

/// Each field of the schema with another value than its default, but for the deprecated constant_buffer.
constexpr std::string_view every_field = R"({
  "version": 3,
  "execution_plan": [{
    "name": "forward", "container_meta_type": {"encoded_inp_str": "in", "encoded_out_str": "out"},
    "values": [
      {"val_type": "Null", "val": {}}, {"val_type": "Int", "val": {"int_val": -7}},
      {"val_type": "Bool", "val": {"bool_val": true}}, {"val_type": "Double", "val": {"double_val": 2.5}},
      {"val_type": "String", "val": {"string_val": "tanh"}}, {"val_type": "IntList", "val": {"items": [1, 1]}},
      {"val_type": "DoubleList", "val": {"items": [0.5]}}, {"val_type": "BoolList", "val": {"items": [true]}},
      {"val_type": "TensorList", "val": {"items": [10]}}, {"val_type": "OptionalTensorList", "val": {"items": [-1, 10]}},
      {"val_type": "Tensor", "val": {"scalar_type": "HALF", "storage_offset": 1, "sizes": [2, 3], "dim_order": [1, 0],
        "requires_grad": true, "data_buffer_idx": 1, "layout": 1, "shape_dynamism": "DYNAMIC_BOUND",
        "allocation_info": {"memory_id": 2, "memory_offset_low": 64, "memory_offset_high": 1},
        "extra_tensor_info": {"mutable_data_segments_idx": 1, "fully_qualified_name": "cache", "device_type": "CUDA", "device_index": 3}}},
      {"val_type": "Tensor", "val": {"scalar_type": "FLOAT", "sizes": [4], "dim_order": [0], "data_buffer_idx": 2}},
      {"val_type": "Tensor", "val": {"scalar_type": "FLOAT", "sizes": [4], "dim_order": [0],
        "extra_tensor_info": {"fully_qualified_name": "weight", "location": "EXTERNAL"}}}],
    "inputs": [1], "outputs": [10],
    "chains": [
      {"inputs": [1], "outputs": [10], "instructions": [
        {"instr_args_type": "KernelCall", "instr_args": {"op_index": 1, "args": [11, 10]}},
        {"instr_args_type": "DelegateCall", "instr_args": {"delegate_index": 1, "args": [10],
          "scratch": [{"allocation": {"memory_id": 1, "memory_offset_low": 16}, "size": 32}]}}],
       "stacktrace": [{"items": [{"filename": "a.py", "lineno": 1, "name": "f", "context": "g(x) + 1"},
                                 {"filename": "b.py", "lineno": 2, "name": "g", "context": "x + 1"}]}]},
      {"inputs": [], "outputs": [], "instructions": [
        {"instr_args_type": "MoveCall", "instr_args": {"move_from": 11, "move_to": 10}},
        {"instr_args_type": "JumpFalseCall", "instr_args": {"cond_value_index": 2, "destination_instruction": 2}},
        {"instr_args_type": "FreeCall", "instr_args": {"value_index": 10}}]}],
    "operators": [{"name": "aten::sym_numel", "overload": ""}, {"name": "aten::relu", "overload": "out"}],
    "delegates": [
      {"id": "A", "processed": {"location": "INLINE", "index": 1}, "compile_specs": [{"key": "k", "value": [1, 2]}]},
      {"id": "B", "processed": {"location": "SEGMENT", "index": 3}, "compile_specs": []},
      {"id": "B", "processed": {"location": "SEGMENT", "index": 3}, "compile_specs": []}],
    "non_const_buffer_sizes": [0, 64, 8589934592],
    "non_const_buffer_device": [{"buffer_idx": 2, "device_type": "CUDA", "device_index": 3}]}],
  "constant_buffer": [],
  "backend_delegate_data": [{"data": [1]}, {"data": [2, 3]}],
  "segments": [{"size": 5}, {"offset": 4096, "size": 272}, {"offset": 8192, "size": 12}, {"offset": 12288, "size": 9}],
  "constant_segment": {"segment_index": 1, "offsets": [0, 0, 256]},
  "mutable_data_segments": [{"offsets": [0]}, {"segment_index": 2, "offsets": [0, 0]}],
  "named_data": [{"key": "z", "segment_index": 3}, {"key": "a", "segment_index": 3}]})";

class PteSchema {
 public:
  PteSchema() {
    parser_.opts.strict_json = true;
    REQUIRE(parser_.Parse(std::string(embedded::program_schema()).c_str()));
  }

  /// With the segments from byte 16384 on.
  Bytes file_of(std::string_view json) {
    REQUIRE_MESSAGE(parser_.ParseJson(std::string(json).c_str()), parser_.error_);
    std::string file(reinterpret_cast<const char*>(parser_.builder_.GetBufferPointer()), parser_.builder_.GetSize());
    const struct {
      char magic[4] = {'e', 'h', '0', '0'};
      std::uint32_t length = 32;
      std::uint64_t program_size, segment_base = 16384, segment_size = 12297;
    } header{.program_size = file.size() + 32};
    file.insert(8, reinterpret_cast<const char*>(&header), sizeof header);
    flatbuffers::WriteScalar(file.data(), flatbuffers::ReadScalar<std::uint32_t>(file.data()) + 32);
    file.resize(header.segment_base);
    for (std::size_t i = 0; i < header.segment_size; ++i) file += static_cast<char>(i % 251);
    return Bytes::copy_of(file);
  }

  /// A field that holds its default is left out, and so is an empty list.
  [[nodiscard]] Json fields_of(const Bytes& file) const {
    std::string text;
    REQUIRE(flatbuffers::GenText(parser_, file.data(), &text) == nullptr);
    Json json = parse_json(text).flatten();
    for (auto item = json.begin(); item != json.end();) {
      item = item->is_null() || *item == 0 ? json.erase(item) : ++item;
    }
    return json;
  }

  [[nodiscard]] std::set<std::string> field_names() const {
    std::set<std::string> names;
    for (const auto* table : parser_.structs_.vec) {
      for (const auto* field : table->fields.vec) names.insert(field->name);
    }
    return names;
  }

 private:
  flatbuffers::Parser parser_;
};

void require_round_trip(const PteSchema& schema, const Bytes& file) {
  const Program before = read_pte(file);
  const Bytes written = Bytes::copy_of(write_pte(before));
  REQUIRE(Json::diff(schema.fields_of(file), schema.fields_of(written)).dump() == "[]");
  const Storage after = read_pte(written).storage;
  REQUIRE(after.segment_area_alignment >= before.storage.segment_area_alignment);
  for (const auto& [old, now] : std::views::zip(before.storage.segments, after.segments)) {
    REQUIRE(old.bytes.text() == now.bytes.text());
  }
  for (const auto& [old, now] : std::views::zip(before.storage.inline_blobs, after.inline_blobs)) {
    REQUIRE(old.alignment <= now.alignment);
  }
}

TEST_CASE("every field of the schema survives") {
  PteSchema schema;
  const Bytes file = schema.file_of(every_field);
  std::set<std::string> missing = schema.field_names();
  const Json fields = schema.fields_of(file);
  for (const auto& field : fields.items()) {
    for (const auto name : std::views::split(field.key(), '/')) missing.erase(std::string(std::string_view(name)));
  }
  CHECK(missing == std::set<std::string>{"constant_buffer", "storage"});
  require_round_trip(schema, file);
}

TEST_CASE("every recorded program survives") {
  const PteSchema schema;
  for (const auto& file : std::filesystem::recursive_directory_iterator(fixture("models"))) {
    if (file.path().extension() != ".pte") continue;
    CAPTURE(file.path().string());
    require_round_trip(schema, map_file(file.path()));
  }
}

TEST_CASE("a new weight takes the place of one that is gone, and otherwise keeps the others' alignment") {
  PteSchema schema;
  Program program = read_pte(schema.file_of(every_field));
  std::vector<Value>& values = program.methods[0].values;
  std::get<TensorValue>(values[11]).data = Bytes::copy_of(std::string(16, 'x'));
  CHECK(read_pte(Bytes::copy_of(write_pte(program))).storage.constants.offsets ==
        std::vector<std::uint64_t>{0, 0, 256});

  for (const char filler : {'y', 'z'}) {
    TensorValue another = std::get<TensorValue>(values[11]);
    another.data = Bytes::copy_of(std::string(16, filler));
    values.emplace_back(std::move(another));
  }
  const Program written = read_pte(Bytes::copy_of(write_pte(program)));
  CHECK(written.storage.constants.offsets == std::vector<std::uint64_t>{0, 0, 256, 512});
  CHECK(written.method().tensor(11)->data->text() == std::string(16, 'x'));
  CHECK(written.method().tensor(14)->data->text() == std::string(16, 'z'));
}

}  // namespace
}  // namespace dimscope
