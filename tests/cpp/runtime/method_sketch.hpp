#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/program/program.hpp"
#include "runtime/check.hpp"
#include "runtime/run.hpp"
#include "runtime/tensor/typed.hpp"

namespace dimscope {

/// Writes a program by hand, for faults that no compiler emits on request.
class MethodSketch {
 public:
  MethodSketch() { program.methods.push_back({.name = "forward", .arena_sizes = {0, 1 << 20}}); }

  Method& method() { return program.methods.front(); }
  TensorValue& declared(ValueIndex index) { return std::get<TensorValue>(method().values[index]); }

  ValueIndex add(Value value) {
    method().values.push_back(std::move(value));
    return static_cast<ValueIndex>(method().values.size() - 1);
  }

  ValueIndex tensor(Dims sizes, std::uint64_t offset, DimOrder order = {}, DType dtype = DType::float32) {
    if (order.empty()) order = contiguous_order(sizes.size());
    return add(TensorValue{dtype, std::move(sizes), std::move(order), Dynamism::fixed, Allocation{1, offset}});
  }

  ValueIndex input(Dims sizes, std::uint64_t offset, DimOrder order = {}, DType dtype = DType::float32) {
    return method().inputs.emplace_back(tensor(std::move(sizes), offset, std::move(order), dtype));
  }

  ValueIndex integer(std::int64_t value) { return add(value); }

  /// The last argument is the out tensor, which the emitter repeats as the return value.
  ValueIndex call(std::string op, std::vector<ValueIndex> args) {
    args.push_back(args.back());
    method().operators.push_back(std::move(op));
    method().instructions.emplace_back(KernelCall{static_cast<std::int32_t>(method().operators.size() - 1), args});
    return args.back();
  }

  void output(ValueIndex index) { method().outputs.push_back(index); }

  Prediction check(const Target& target = {}) { return check_method(program, method(), target); }

  Run run(const Inputs& inputs, const RunOptions& options = {}) {
    Run run(program, method(), options);
    run.start(inputs);
    run.finish();
    return run;
  }

  Run run(const RunOptions& options = {}) {
    return run(invented_inputs(method(), {.floats = Recipe::Floats::ramp, .matrices = 0}), options);
  }

  Program program;
};

inline Array floats(Dims sizes, const std::vector<float>& values) {
  const Tensor tensor = empty_tensor(DType::float32, std::move(sizes));
  std::ranges::copy(values, tensor.as<float>());
  return to_array(tensor);
}

/// In logical order.
inline std::vector<float> elements(const std::optional<Array>& array) {
  const Values<float> values(to_tensor(array.value()));
  return {values.begin(), values.end()};
}

}  // namespace dimscope
