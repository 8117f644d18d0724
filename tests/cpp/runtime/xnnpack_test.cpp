#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "model/formats/pte.hpp"
#include "runtime/backends/backend.hpp"
#include "runtime/evaluate.hpp"
#include "tests/support/paths.hpp"

namespace dimscope {
namespace {

std::vector<std::string> calls_in(const Graph& graph) {
  std::vector<std::string> targets;
  for (const NodePtr& node : graph.nodes()) {
    if (node->kind == NodeKind::call) targets.push_back(node->target);
  }
  return targets;
}

/// Runs the method's first instruction, a delegate call, on zeros.
void run_first_delegate(const Program& program, const Delegate& delegate) {
  const LoadedDelegate loaded = load_delegate(program, delegate, newest_release);
  const Method& method = program.method();
  const auto& slots = std::get<DelegateCall>(method.instructions[0]).args;
  require(loaded.input_count < slots.size(), "too few arguments");
  const Schema schema = delegate_schema(delegate.backend, loaded.input_count, slots.size() - loaded.input_count);
  Call call{.schema = &schema};
  for (const ValueIndex slot : slots) {
    const TensorValue& tensor = *method.tensor(slot);
    call.args.emplace_back(zeros_tensor(tensor.dtype, tensor.sizes, tensor.dim_order));
  }
  require(loaded.kernel.infer(call).at(0).sizes == call.out().sizes, "the result has other sizes");
  run_body(loaded.kernel, call);
}

TEST_CASE("an XNNPACK blob opens as a graph, with its dims in the order of memory") {
  const Program program = read_pte(map_file(recorded("patch_embedding_channels_last_xnnpack.et1.6.0")));
  const GraphPtr graph = delegate_graph(program, program.method().delegates.at(0));
  REQUIRE(graph != nullptr);
  CHECK(calls_in(*graph) == std::vector<std::string>{"xnnpack::convolution", "xnnpack::transpose", "xnnpack::reshape",
                                                     "xnnpack::transpose"});

  const Node& convolution = *graph->find("convolution_0");
  CHECK(convolution.arg("stride")->integers() == Dims{2, 2});
  CHECK(convolution.spec.tensor()->sizes == Dims{1, 2, 3, 4});
  CHECK(graph->find(*convolution.arg("input")->get<NodeId>())->spec.tensor()->sizes == Dims{1, 4, 6, 3});
  CHECK(graph->find(*convolution.arg("filter")->get<NodeId>())->role == InputRole::constant);
  CHECK(graph->output()->inputs() == std::vector{graph->find("transpose_3")->id});
}

TEST_CASE("another backend's blob has no graph") {
  CHECK(delegate_graph({}, {.backend = "CoreMLBackend", .blob = Bytes::copy_of("{}")}) == nullptr);
}

TEST_CASE("a blob with any one number changed runs or is turned down") {
  const Program program = read_pte(map_file(fixture("compute/xnnpack_int8_per_channel.et1.6.0/model.pte")));
  Delegate delegate = program.method().delegates.at(0);
  const std::string intact(delegate.blob->text());
  CHECK_NOTHROW(run_first_delegate(program, delegate));

  std::size_t turned_down = 0;
  for (std::size_t position = 0; position < intact.size(); position += 4) {
    std::string damaged = intact;
    damaged[position] ^= 5;  // The low byte: a huge padding would be valid, and merely slow.
    delegate.blob = Bytes::copy_of(damaged);
    try {
      run_first_delegate(program, delegate);
    } catch (const Refusal&) {
      ++turned_down;
    } catch (const Error&) {
      ++turned_down;
    }
  }
  CHECK(turned_down > intact.size() / 40);
}

}  // namespace
}  // namespace dimscope
