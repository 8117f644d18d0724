#include "runtime/evaluate.hpp"

#include <utility>

#include "model/base/error.hpp"

namespace dimscope {
namespace {

Tensors allocate_results(const Shapes& shapes) {
  Tensors results;
  for (const Shape& shape : shapes) results.push_back(empty_tensor(shape.dtype, shape.sizes));
  return results;
}

void attach_results(Call& call, const Tensors& results) {
  auto next = results.begin();
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Parameter& parameter = call.schema->parameters[i];
    if (!parameter.is_written) continue;
    if (parameter.type.ends_with("[]")) {
      call.args[i] = Tensors(next, results.end());
      next = results.end();
      continue;
    }
    if (next == results.end()) fail("{} infers too few results", call.schema->name);
    const Tensor* old = std::get_if<Tensor>(&call.args[i]);
    if (!parameter.is_out && old != nullptr && old->sizes == next->sizes) copy_elements(*old, *next);
    call.args[i] = *next++;
  }
}

}  // namespace

Call make_call(const Kernel& kernel, std::vector<Arg> args) {
  const Schema* schema = find_schema(kernel.name);
  if (schema == nullptr) fail("{} has no schema", kernel.name);
  require(args.size() <= schema->parameters.size(), "{} takes {} arguments, not {}", kernel.name,
          schema->parameters.size(), args.size());
  args.resize(schema->parameters.size());
  return {.schema = schema, .args = std::move(args)};
}

Shapes infer_shapes(const Kernel& kernel, std::vector<Arg> args) {
  if (!kernel.infer) cannot_tell("the result is not a tensor");
  return kernel.infer(make_call(kernel, std::move(args)));
}

Tensors evaluate(const Kernel& kernel, std::vector<Arg> args) {
  Call call = make_call(kernel, std::move(args));
  if (kernel.compute_scalar) {
    const Scalar result = kernel.compute_scalar(call);
    return {scalar_tensor(result.dtype(), result)};
  }
  call.for_each_tensor([&](const Tensor& tensor, std::size_t parameter, int) {
    if (!tensor.has_data() && !call.schema->parameters[parameter].is_out) {
      cannot_tell("an operand's values are not known");
    }
  });
  Tensors results = allocate_results(kernel.infer(call));
  attach_results(call, results);
  if (call.out_count() == 0 && kernel.view) copy_elements(kernel.view(call), results.at(0));  // et_view has no out.
  run_body(kernel, call);
  return results;
}

void run_body(const Kernel& kernel, const Call& call) {
  bool has_elements = false;
  call.for_each_tensor([&](const Tensor& tensor, std::size_t parameter, int) {
    has_elements = has_elements || (call.schema->parameters[parameter].is_written && tensor.numel() > 0);
  });
  if (!has_elements) return;
  if (kernel.run) return kernel.run(call);
  copy_elements(kernel.view(call), call.out());
}

}  // namespace dimscope
