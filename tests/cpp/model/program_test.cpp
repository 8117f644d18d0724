#include <doctest/doctest.h>

#include <algorithm>

#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "model/document.hpp"
#include "model/formats/json.hpp"
#include "model/formats/program_json.hpp"
#include "model/formats/pte.hpp"
#include "model/program/program_graph.hpp"
#include "tests/support/paths.hpp"

namespace dimscope {
namespace {

Json json_of(const std::filesystem::path& path) { return parse_json(map_file(path).text()); }

std::vector<std::filesystem::path> recorded_cases() {
  return {std::filesystem::directory_iterator(fixture("models")), {}};
}

Graph graph_of(const Method& method) { return *program_graph(method, analyse_dataflow(method)).graph; }

bool same_structure(const Method& a, const Method& b) {
  return std::ranges::equal(graph_of(a).nodes(), graph_of(b).nodes(),
                            [](const NodePtr& x, const NodePtr& y) { return *x == *y; });
}

Method method_of(std::string_view name) { return open_document(recorded(name))->program->method(); }

TEST_CASE("every recorded program has the instructions, operators and input orders that ExecuTorch reported") {
  for (const auto& folder : recorded_cases()) {
    CAPTURE(folder.filename().string());
    const Json expected = json_of(folder / "expected.json");
    const Method method = method_of(folder.filename().string());
    CHECK(method.instructions.size() == expected["instructions"].get<std::size_t>());
    CHECK(method.operators == expected["operators"].get<std::vector<std::string>>());
    for (std::size_t i = 0; i < method.inputs.size(); ++i) {
      const TensorValue* tensor = method.tensor(method.inputs[i]);
      CHECK((tensor != nullptr ? tensor->dim_order : DimOrder()) == as_integers(expected["input_dim_orders"][i]));
    }
  }
}

TEST_CASE("a program's JSON reads as its .pte does") {
  for (const auto& folder : recorded_cases()) {
    if (!exists(folder / "model.json")) continue;
    CAPTURE(folder.filename().string());
    CHECK(
        same_structure(open_document(folder / "model.json")->program->method(), method_of(folder.filename().string())));
  }
}

TEST_CASE("the compiler's own JSON, with numbers for enums and weights inline, reads too") {
  const Program program = read_program_json(parse_json(R"({
    "constant_buffer": [{"storage": []}, {"storage": [0, 0, 128, 63]}],
    "execution_plan": [{"name": "f", "outputs": [0.0], "values": [
      {"val": {"scalar_type": 6, "sizes": [1e0], "dim_order": [0], "data_buffer_idx": 1, "allocation_info": null},
       "val_type": "Tensor"},
      {"val": {"double_val": "-inf"}, "val_type": "Double"}]}]})"));
  CHECK(program.method().tensor(0)->data->read<float>(0) == 1.0F);
  CHECK(std::get<double>(program.method().values[1]) == -std::numeric_limits<double>::infinity());
}

TEST_CASE("a damaged program is refused with the method and the value or instruction") {
  const struct {
    std::string pointer;
    Json value;
    std::string message;
  } cases[] = {
      {"/values/2/val/dim_order", {0, 2, 2, 1}, "method forward: value 2: dim_order (0,2,2,1) is not a permutation"},
      {"/values/2/val/sizes", {1 << 30, 1 << 30, 1 << 30, 1}, "method forward: value 2: sizes"},
      {"/values/2/val/allocation_info/memory_id", 9, "method forward: value 2: arena 9 does not exist"},
      {"/chains/0/instructions/1/instr_args/args/0", 999, "method forward: instruction 1: value 999 does not exist"},
      {"/chains/0/instructions/1/instr_args/op_index", -1, "method forward: instruction 1: operator -1 does not exist"},
      {"/values/0", {{"val_type", "IntList"}, {"val", {{"items", {0}}}}}, "value 0: the list holds value 0"},
  };
  for (const auto& c : cases) {
    Json json = json_of(recorded("conv_clone_add.et1.6.0", "model.json"));
    json["execution_plan"][0][Json::json_pointer(c.pointer)] = c.value;
    CHECK_THROWS_WITH_AS(read_program_json(json), doctest::Contains(c.message.c_str()), Error);
  }
}

TEST_CASE("a static view is a node that reads its base") {
  const Graph graph = graph_of(method_of("patch_embedding_channels_last.et1.6.0"));
  const auto view = std::ranges::find(graph.nodes(), targets::view, &Node::target);
  REQUIRE(view != graph.nodes().end());
  CHECK(graph.find((*view)->inputs().at(0))->target == "aten::convolution.out");
}

TEST_CASE("tensors are state only where the source says so") {
  for (const auto& folder : recorded_cases()) {
    const std::string name = folder.filename().string();
    CAPTURE(name);
    const Method method = method_of(name);
    const Dataflow flow = analyse_dataflow(method);
    const bool has_state = std::ranges::any_of(flow.values, &ValueFlow::is_state);
    CHECK(has_state == (name.starts_with("mutable_buffer") || name.starts_with("llm_") || name.starts_with("map.")));
  }
}

TEST_CASE("external weights are found beside the program, whatever their file is called") {
  const ScratchFolder folder;
  copy(recorded("external_weights.et1.6.0"), folder / "net.bin");
  CHECK_FALSE(open_document(folder / "net.bin")->program->external);
  copy(recorded("external_weights.et1.6.0", "_default_external_constant.ptd"), folder / "weights.ptd");
  CHECK(open_document(folder / "net.bin")->program->external);
}

}  // namespace
}  // namespace dimscope
