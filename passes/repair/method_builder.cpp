#include "passes/repair/method_builder.hpp"

#include <algorithm>

#include "model/graph/schema.hpp"
#include "passes/repair/replan.hpp"

namespace dimscope {
namespace {

bool has_whole_stacks(const Method& method) {
  return method.chains.size() == 1 && method.chains.front().stacks.size() == method.instructions.size();
}

}  // namespace

MethodBuilder::MethodBuilder(const Method& source, bool has_siblings)
    : source_(source),
      has_siblings_(has_siblings),
      method_{.name = source.name, .arena_devices = source.arena_devices} {}

ValueIndex MethodBuilder::add(Value value) {
  method_.values.push_back(std::move(value));
  return static_cast<ValueIndex>(method_.values.size() - 1);
}

ValueIndex MethodBuilder::add_tensor(TensorValue tensor) {
  if (tensor.allocation) {
    tensor.allocation->offset = next_offset_;
    next_offset_ += tensor.bytes() + 1;
  } else if (tensor.contents == Contents::embedded) {
    tensor.data_index = method_.values.size() + 1;  // No constant here is a view of another.
  }
  return add(std::move(tensor));
}

ValueIndex MethodBuilder::carry_tensor(TensorValue tensor, bool is_state) {
  const std::optional<Allocation> place = tensor.allocation;
  const ValueIndex added = add_tensor(std::move(tensor));
  if (has_siblings_ && place && (is_state || place->arena != 1)) kept_places_[added] = *place;
  return added;
}

ValueIndex MethodBuilder::add_view(ValueIndex base, TensorValue view) {
  view.allocation = tensor(base).allocation;
  view.contents = Contents::none;
  view.data.reset();
  view.name.clear();
  return add(std::move(view));
}

void MethodBuilder::set_scalar(ValueIndex source, Value value) { scalars_[source] = add(std::move(value)); }

ValueIndex MethodBuilder::add_integers(DimsView numbers) {
  const auto [entry, is_new] = integer_lists_.try_emplace(Dims(numbers.begin(), numbers.end()));
  if (is_new) {
    IntList list;
    for (const std::int64_t number : entry->first) list.items.push_back(add(number));
    entry->second = add(std::move(list));
  }
  return entry->second;
}

std::vector<ValueIndex> MethodBuilder::carry_all(const std::vector<ValueIndex>& sources, const TensorMap& tensor_for) {
  std::vector<ValueIndex> carried;
  carried.reserve(sources.size());
  for (const ValueIndex source : sources) carried.push_back(source == no_value ? source : carry(source, tensor_for));
  return carried;
}

ValueIndex MethodBuilder::carry(ValueIndex source, const TensorMap& tensor_for) {
  const Value& value = source_.values[source];
  if (std::holds_alternative<TensorValue>(value)) return tensor_for(source);
  if (const auto* list = std::get_if<TensorList>(&value)) {
    return add(TensorList{carry_all(list->items, tensor_for), list->optional});
  }
  if (!scalars_.contains(source)) {
    const auto* list = std::get_if<IntList>(&value);
    set_scalar(source, list != nullptr ? IntList{carry_all(list->items, tensor_for)} : value);
  }
  return scalars_[source];
}

KernelCall MethodBuilder::kernel_call(const std::string& name, std::vector<ValueIndex> args) {
  const auto op = std::ranges::find(method_.operators, name) - method_.operators.begin();
  if (op == std::ssize(method_.operators)) method_.operators.push_back(name);
  const Schema* schema = find_schema(name);
  const auto order = schema != nullptr ? schema->index_of("dim_order") : std::nullopt;
  if (order && *order < args.size() && method_.tensor(args.back()) != nullptr) {
    args[*order] = add_integers(DimOrder(tensor(args.back()).dim_order));
  }
  return {static_cast<std::int32_t>(op), std::move(args)};
}

std::int32_t MethodBuilder::carry_delegate(std::int32_t source) {
  const auto [entry, is_new] = delegates_.try_emplace(source, method_.delegates.size());
  if (is_new) method_.delegates.push_back(source_.delegates[source]);
  return entry->second;
}

Instruction MethodBuilder::carry_call(const Instruction& source, const TensorMap& tensor_for) {
  if (const auto* call = std::get_if<KernelCall>(&source)) {
    return kernel_call(source_.operators[call->op], carry_all(call->args, tensor_for));
  }
  if (const auto* call = std::get_if<DelegateCall>(&source)) {
    return DelegateCall{carry_delegate(call->delegate), carry_all(call->args, tensor_for), call->scratch};
  }
  if (const auto* call = std::get_if<MoveCall>(&source)) {
    return MoveCall{carry(call->from, tensor_for), carry(call->to, tensor_for)};
  }
  if (const auto* call = std::get_if<JumpFalseCall>(&source)) {
    return JumpFalseCall{carry(call->condition, tensor_for), call->destination};
  }
  return FreeCall{carry(std::get<FreeCall>(source).value, tensor_for)};
}

void MethodBuilder::carry_instruction(std::size_t source, const TensorMap& tensor_for) {
  Instruction call = carry_call(source_.instructions[source], tensor_for);
  positions_[source] = static_cast<std::int32_t>(method_.instructions.size());
  method_.instructions.push_back(std::move(call));
  if (!source_.sources.empty()) method_.sources.push_back(source_.sources[source]);
  if (has_whole_stacks(source_)) chain_.stacks.push_back(source_.chains.front().stacks[source]);
}

void MethodBuilder::add_layout_copy(ValueIndex from, ValueIndex to) {
  const ValueIndex non_blocking = add(false);
  method_.instructions.emplace_back(
      kernel_call("dim_order_ops::_to_dim_order_copy.out", {from, non_blocking, no_value, to, to}));
  if (!source_.sources.empty()) method_.sources.emplace_back();
  if (has_whole_stacks(source_)) chain_.stacks.emplace_back();
}

Method MethodBuilder::finish(std::vector<ValueIndex> inputs, std::vector<ValueIndex> outputs) && {
  for (Instruction& instruction : method_.instructions) {
    auto* jump = std::get_if<JumpFalseCall>(&instruction);
    if (jump == nullptr) continue;
    const auto next = positions_.lower_bound(jump->destination);
    jump->destination =
        next != positions_.end() ? next->second : static_cast<std::int32_t>(method_.instructions.size());
  }
  method_.inputs = std::move(inputs);
  method_.outputs = std::move(outputs);
  if (source_.chains.size() == 1) {
    const Chain& old = source_.chains.front();
    if (old.inputs == source_.inputs) chain_.inputs = method_.inputs;
    if (old.outputs == source_.outputs) chain_.outputs = method_.outputs;
    chain_.length = method_.instructions.size();
    method_.chains = {std::move(chain_)};
  }
  method_.arena_sizes = source_.arena_sizes;
  if (!has_siblings_) std::ranges::fill(method_.arena_sizes, 0);
  replan_memory(method_, source_, kept_places_);
  return std::move(method_);
}

}  // namespace dimscope
