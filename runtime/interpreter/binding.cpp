#include "runtime/interpreter/binding.hpp"

#include <algorithm>
#include <utility>

namespace dimscope {
namespace {

/// The argument as a T, keeping its buffers if it already is one.
template <class T>
T& reuse(Arg& arg) {
  T* held = std::get_if<T>(&arg);
  return held != nullptr ? *held : arg.emplace<T>();
}

}  // namespace

struct Binding::Context {
  Memory& memory;
  std::size_t instruction;
  FaultLog& log;
  bool first_is_fresh;
};

void Binding::bind(const Schema& schema, std::span<const ValueIndex> args, bool first_is_fresh, Memory& memory,
                   std::size_t instruction, FaultLog& log) {
  call.schema = &schema;
  call.quirks = nullptr;
  call.args.resize(schema.parameters.size());
  tensors.clear();
  other_numbers_.clear();
  taint = Taint::none;
  numbers = Certainty::exact;
  has_dynamic_tensor = false;
  has_data = runs_agree = true;
  if (args.size() < schema.parameters.size()) {
    refuse(fmt::format("the call has {} arguments, and the kernel takes {}", args.size(), schema.parameters.size()),
           ErrorCode::invalid_program);
  }
  const Context context{memory, instruction, log, first_is_fresh};
  for (std::size_t parameter = 0; parameter < call.args.size(); ++parameter) {
    bind_argument(parameter, args[parameter], context);
  }
}

void Binding::bind_argument(std::size_t parameter, ValueIndex slot, const Context& context) {
  Arg& arg = call.args[parameter];
  const Value& value = context.memory.value(slot);
  if (context.memory.declared(slot) != nullptr) {
    bind_tensor(reuse<Tensor>(arg), {.parameter = parameter, .slot = slot}, context);
  } else if (const auto number = context.memory.number(slot)) {
    arg = bind_number(*number, parameter, -1, context);
  } else if (const auto* ints = std::get_if<IntList>(&value)) {
    Dims& items = reuse<Dims>(arg);
    items.clear();
    for (const ValueIndex item : ints->items) {
      const auto entry = context.memory.number(item);
      if (!entry) abort_process("a list of integers holds something else");
      items.push_back(bind_number(*entry, parameter, static_cast<int>(items.size()), context).to<std::int64_t>());
    }
  } else if (const auto* list = std::get_if<TensorList>(&value)) {
    bind_tensor_list(parameter, *list, context);
  } else if (const auto* reals = std::get_if<DoubleList>(&value)) {
    arg = reals->items;
  } else if (const auto* flags = std::get_if<BoolList>(&value)) {
    arg = Dims(flags->items.begin(), flags->items.end());
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    arg = *text;
  } else {
    arg = std::monostate{};
  }
}

void Binding::bind_tensor(Tensor& tensor, BoundTensor bound, const Context& context) {
  const Parameter& parameter = call.schema->parameters[bound.parameter];
  bound.is_written = parameter.is_written;
  has_dynamic_tensor |= context.memory.declared(bound.slot)->dynamism != Dynamism::fixed;
  if (parameter.is_out || parameter.is_scratch || (context.first_is_fresh && bound.parameter == 0)) {
    context.memory.describe(bound.slot, tensor);
  } else {
    bound.datum = context.memory.read(bound.slot, context.instruction, context.log);
    tensor = bound.datum->faithful;
    taint = context.log.merge(taint, bound.datum->taint);
    has_data &= tensor.has_data();
    runs_agree &= !bound.datum->other_reference;
  }
  tensors.push_back(std::move(bound));
}

void Binding::bind_tensor_list(std::size_t parameter, const TensorList& list, const Context& context) {
  const bool is_optional = call.schema->parameters[parameter].type.starts_with("Tensor?");
  Tensors plain;
  OptionalTensors optionals;
  int item = 0;
  for (const ValueIndex slot : list.items) {
    const BoundTensor bound{.parameter = parameter, .item = item++, .slot = slot};
    if (slot != no_value && context.memory.declared(slot) != nullptr) {
      bind_tensor(is_optional ? *optionals.emplace_back(Tensor{}) : plain.emplace_back(), bound, context);
    } else if (is_optional) {
      optionals.emplace_back();
    } else {
      abort_process("a list of tensors holds something else");
    }
  }
  call.args[parameter] = is_optional ? Arg(std::move(optionals)) : Arg(std::move(plain));
}

Scalar Binding::bind_number(const Number& number, std::size_t parameter, int item, const Context& context) {
  numbers = std::max(numbers, number.certainty);
  taint = context.log.merge(taint, number.taint);
  if (number.taint != Taint::none && number.faithful != number.reference) {
    runs_agree = false;
    other_numbers_.push_back({parameter, item, number.reference});
  }
  return number.faithful;
}

Call Binding::reference_call() const {
  Call reference = call;
  reference.quirks = nullptr;
  auto bound = tensors.begin();
  reference.for_each_tensor([&](Tensor& tensor, std::size_t, int) {
    if (const DatumPtr& datum = (bound++)->datum) tensor = datum->reference();
  });
  for (const auto& [parameter, item, number] : other_numbers_) {
    if (item < 0) {
      reference.args[parameter] = number;
    } else {
      std::get<Dims>(reference.args[parameter])[item] = number.to<std::int64_t>();
    }
  }
  return reference;
}

std::string Binding::name_of(const BoundTensor& tensor) const {
  const std::string& name = call.schema->parameters[tensor.parameter].name;
  return tensor.item < 0 ? name : fmt::format("{}[{}]", name, tensor.item);
}

ValueIndex Binding::layout_origin() const {
  for (const BoundTensor& tensor : tensors) {
    if (tensor.datum && tensor.datum->layout_origin != no_value) return tensor.datum->layout_origin;
  }
  return no_value;
}

std::shared_ptr<const Misplacement> Binding::shared_misplacement() const {
  std::shared_ptr<const Misplacement> shared;
  for (const BoundTensor& tensor : tensors) {
    const Datum* datum = tensor.datum.get();
    if (datum == nullptr || (datum->taint == Taint::none && datum->faithful.numel() == 1)) continue;
    if (!datum->misplacement || (shared && *shared != *datum->misplacement)) return nullptr;
    shared = datum->misplacement;
  }
  return numbers == Certainty::unknown ? nullptr : shared;
}

void Binding::release() {
  tensors.clear();
  call.for_each_tensor([](Tensor& tensor, std::size_t, int) { tensor.owner = nullptr; });
}

}  // namespace dimscope
