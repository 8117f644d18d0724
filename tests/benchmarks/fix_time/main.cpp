// Times `fix`, without its verifying runs, on a faulty program repeated to 5,000 and 50,000 instructions.
//
//   build/benchmark_fix_time tests/fixtures/models/resnet_channels_last.et1.6.0/model.pte

#include <chrono>
#include <cstdio>
#include <map>

#include "model/base/error.hpp"
#include "model/document.hpp"
#include "model/formats/pte.hpp"
#include "model/program/dataflow.hpp"
#include "passes/repair/method_builder.hpp"
#include "passes/repair/relayout.hpp"
#include "runtime/check.hpp"

namespace dimscope {
namespace {

/// Copies of a straight-line method, each with tensors and outputs of its own, on the same inputs.
Bytes repeated(const Method& method, std::size_t instructions) {
  const Dataflow flow = analyse_dataflow(method);
  MethodBuilder builder(method);
  std::map<ValueIndex, ValueIndex> tensors;
  const MethodBuilder::TensorMap tensor_for = [&](ValueIndex index) {
    if (tensors.contains(index)) return tensors[index];
    const ValueIndex base = flow.values[index].view_of;
    const TensorValue& tensor = *method.tensor(index);
    return tensors[index] = base == no_value ? builder.add_tensor(tensor) : builder.add_view(tensor_for(base), tensor);
  };
  std::vector<ValueIndex> inputs;
  for (const ValueIndex input : method.inputs) inputs.push_back(builder.carry(input, tensor_for));
  const std::map<ValueIndex, ValueIndex> shared = tensors;

  std::vector<ValueIndex> outputs;
  for (std::size_t count = 0; count < instructions; count += method.instructions.size()) {
    tensors = shared;
    for (std::size_t i = 0; i < method.instructions.size(); ++i) builder.carry_instruction(i, tensor_for);
    for (const ValueIndex output : method.outputs) outputs.push_back(builder.carry(output, tensor_for));
  }
  return Bytes::copy_of(write_pte({.methods = {std::move(builder).finish(inputs, outputs)}}));
}

void measure(const Bytes& file) {
  const auto start = std::chrono::steady_clock::now();
  const Program program = read_pte(file);
  if (!check_method(program, program.method(), {}).has_error()) fail("the program has no fault");
  const Relayout result = relayout(program, program.method(), {});
  const Program fixed = read_pte(Bytes::copy_of(write_pte({.methods = {result.method}})));
  if (check_method(fixed, fixed.method(), {}).has_error()) fail("the fault is still there");
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  fmt::print("| {} | {} | {:.2f} s |\n", program.method().instructions.size(), result.copies, seconds.count());
}

}  // namespace
}  // namespace dimscope

int main(int argc, char** argv) try {
  if (argc != 2) dimscope::fail("usage: benchmark_fix_time FAULTY.pte");
  const dimscope::DocumentPtr document = dimscope::open_document(argv[1]);
  fmt::print("| Instructions | Copies added | Read, check, repair, write and check again |\n|---|---|---|\n");
  for (const std::size_t count : {5'000, 50'000}) {
    dimscope::measure(dimscope::repeated(document->program->method(), count));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
