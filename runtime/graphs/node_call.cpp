#include "runtime/graphs/node_call.hpp"

#include <algorithm>
#include <string>

#include "model/graph/schema.hpp"
#include "runtime/evaluate.hpp"

namespace dimscope {
namespace {

Arg single_arg(const Argument& argument, const ArgResolver& resolve) {
  if (const auto* id = argument.get<NodeId>()) return resolve(*id);
  if (const auto* integer = argument.get<std::int64_t>()) return Scalar(*integer);
  if (const auto* real = argument.get<double>()) return Scalar(*real);
  if (const auto* flag = argument.get<bool>()) return Scalar(*flag);
  if (const auto* text = argument.get<std::string>()) return *text;
  if (const auto* dtype = argument.get<DType>()) return Scalar(static_cast<int>(*dtype));
  if (const auto* format = argument.get<MemoryFormat>()) return Scalar(static_cast<int>(*format));
  if (!argument.is_none()) cannot_tell("an argument is neither a tensor nor a number");
  return {};
}

template <class Item>
Item item_as(Arg item) {
  auto* wanted = std::get_if<Item>(&item);
  if (wanted == nullptr) cannot_tell("a list holds an item of another kind");
  return std::move(*wanted);
}

template <class Item, class Convert>
std::vector<Item> convert_items(const Argument::List& items, const ArgResolver& resolve, Convert convert) {
  std::vector<Item> converted;
  for (const Argument& item : items) converted.push_back(convert(single_arg(item, resolve)));
  return converted;
}

Arg list_arg(const Argument::List& items, std::string_view type, const ArgResolver& resolve) {
  if (type.starts_with("Tensor?")) {
    return convert_items<std::optional<Tensor>>(items, resolve, [](const Arg& item) {
      return item.index() == 0 ? std::nullopt : std::optional(item_as<Tensor>(item));
    });
  }
  if (type.starts_with("Tensor")) return convert_items<Tensor>(items, resolve, item_as<Tensor>);
  if (type.starts_with("float")) {
    return convert_items<double>(items, resolve, [](const Arg& item) { return item_as<Scalar>(item).to<double>(); });
  }
  return convert_items<std::int64_t>(items, resolve,
                                     [](const Arg& item) { return item_as<Scalar>(item).to<std::int64_t>(); });
}

Arg bind_argument(const Argument& argument, const Parameter& parameter, const ArgResolver& resolve) {
  if (parameter.type.starts_with("Device") || parameter.type.starts_with("Layout")) return {};
  if (const auto* items = argument.get<Argument::List>()) return list_arg(*items, parameter.type, resolve);
  Arg arg = single_arg(argument, resolve);
  const auto* number = std::get_if<Scalar>(&arg);
  if (number != nullptr && parameter.type.starts_with("int[")) return Dims{number->to<std::int64_t>()};
  if (number != nullptr && parameter.type.starts_with("float")) return Scalar(number->to<double>());
  return arg;
}

/// A wrapped number decides the result's category and never its width, so it takes the other operand's dtype.
void wrap_numbers(Call& call) {
  DType beside = DType::boolean;
  call.for_each_tensor([&](const Tensor& tensor, std::size_t parameter, int) {
    if (beside == DType::boolean && !call.schema->parameters[parameter].is_out) beside = tensor.dtype;
  });
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const auto* number = std::get_if<Scalar>(&call.args[i]);
    if (number == nullptr || !call.schema->parameters[i].holds_tensors()) continue;
    call.args[i] = scalar_tensor(promote_with_scalar(beside, *number), *number);
  }
}

/// Until EdgeToBackendOpsPass, arithmetic on sizes is Python's own: "operator.mul", "torch.sym_max", "math.ceil".
const Kernel* arithmetic_kernel(std::string_view target) {
  if (target.contains("::")) return nullptr;
  return find_kernel(fmt::format("executorch_prim::{}.Scalar", target.substr(target.rfind('.') + 1)));
}

}  // namespace

Call bind_node(const Node& node, const ArgResolver& resolve) {
  const Schema* schema = find_schema(node.target);
  if (schema == nullptr) cannot_tell(fmt::format("we do not know {}", node.target));
  return bind_node(node, *schema, resolve);
}

Call bind_node(const Node& node, const Schema& schema, const ArgResolver& resolve) {
  const std::vector<Argument> arguments = bind_arguments(node, schema);
  Call call{.schema = &schema};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    call.args.push_back(bind_argument(arguments[i], schema.parameters[i], resolve));
  }
  wrap_numbers(call);
  return call;
}

std::string functional_form(std::string_view target) {
  const std::string_view name = target.substr(0, target.find('.'));
  const std::string_view overload = target.substr(name.size());
  constexpr std::string_view augmented = "aten::__i";  // As in __iand__.
  if (name.starts_with(augmented)) return fmt::format("aten::__{}", target.substr(augmented.size()));
  if (!name.ends_with('_') || name.ends_with("__")) return {};
  if (name == "aten::pow_" && !overload.empty()) return fmt::format("aten::pow.Tensor_{}", overload.substr(1));
  if (target == "aten::transpose_") return "aten::transpose.int";
  return fmt::format("{}{}", name.substr(0, name.size() - 1), overload);
}

const Kernel* kernel_for(std::string_view target) {
  if (const Kernel* kernel = find_kernel(target)) return kernel;
  if (const Kernel* kernel = find_kernel(functional_form(target))) return kernel;
  if (target == "aten::item") return find_kernel("aten::_local_scalar_dense");
  // A custom operator that mutates names no out variant, though it may have one.
  if (target.contains("::") && !target.starts_with("aten::")) return find_kernel(fmt::format("{}.out", target));
  return arithmetic_kernel(target);
}

std::optional<DType> requested_dtype(const Call& call, const Kernel& kernel) {
  if (!call.has("dtype") || find_schema(kernel.name)->index_of("dtype")) return std::nullopt;
  return call.dtype("dtype");
}

std::vector<Arg> kernel_arguments(const Call& call, const Kernel& kernel) {
  const Schema& schema = *find_schema(kernel.name);
  const std::optional<DType> dtype = requested_dtype(call, kernel);
  std::vector<Arg> args(schema.parameters.size());
  for (std::size_t i = 0; i < args.size(); ++i) {
    const Parameter& parameter = schema.parameters[i];
    if (const auto same_name = call.schema->index_of(parameter.name)) {
      args[i] = call.args[*same_name];
    } else if (parameter.is_out) {
      if (dtype) args[i] = meta_tensor(*dtype, {});
    } else if (i < call.args.size() && !schema.index_of(call.schema->parameters[i].name)) {
      args[i] = call.args[i];
    } else if (parameter.default_value) {
      args[i] = bind_argument(*parameter.default_value, parameter, {});
    }
  }
  return args;
}

Tensors compute_by_kernel(const Call& call, const Kernel& kernel) {
  Tensors results = evaluate(kernel, kernel_arguments(call, kernel));
  if (const auto dtype = requested_dtype(call, kernel)) results.at(0) = contiguous(results.at(0), *dtype);
  return results;
}

std::optional<Scalar> compute_number(const Node& node, const ArgResolver& resolve) {
  const Kernel* kernel = kernel_for(node.target);
  if (kernel == nullptr || !kernel->compute_scalar) return std::nullopt;
  std::vector<Arg> args;
  for (const NamedArgument& argument : node.args) args.push_back(single_arg(argument.value, resolve));
  return kernel->compute_scalar(make_call(*kernel, std::move(args)));
}

std::optional<std::size_t> mutated_parameter(const Schema& schema) {
  const auto found = std::ranges::find_if(
      schema.parameters, [](const Parameter& parameter) { return parameter.is_written && !parameter.is_out; });
  if (found == schema.parameters.end()) return std::nullopt;
  return found - schema.parameters.begin();
}

bool returns_list(const Schema& schema) {
  const auto is_list = [](const std::string& type) { return type == "Tensor[]"; };
  const auto is_out_list = [&](const Parameter& parameter) { return parameter.is_out && is_list(parameter.type); };
  return std::ranges::any_of(schema.returns, is_list) || std::ranges::any_of(schema.parameters, is_out_list);
}

}  // namespace dimscope
