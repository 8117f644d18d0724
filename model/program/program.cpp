#include "model/program/program.hpp"

#include <algorithm>

#include "model/methods.hpp"

namespace dimscope {

const TensorValue* Method::tensor(ValueIndex index) const {
  return index >= 0 && index < std::ssize(values) ? std::get_if<TensorValue>(&values[index]) : nullptr;
}

std::string_view Method::label_of(std::size_t instruction) const {
  const Instruction& call = instructions[instruction];
  if (const auto* kernel = std::get_if<KernelCall>(&call)) return operators[kernel->op];
  if (const auto* delegate = std::get_if<DelegateCall>(&call)) return delegates[delegate->delegate].backend;
  if (std::holds_alternative<MoveCall>(call)) return "move";
  return std::holds_alternative<JumpFalseCall>(call) ? "jump_false" : "free";
}

const Method& Program::method(std::string_view name) const {
  return *std::ranges::find(methods, pick_method(method_names(*this), name), &Method::name);
}

std::optional<Bytes> Program::contents_of(const TensorValue& tensor) const {
  if (tensor.contents != Contents::external) return tensor.data;
  if (!external) return std::nullopt;
  const auto entry = external->find(tensor.name);
  if (entry == external->end() || entry->second.bytes.size() < tensor.bytes()) return std::nullopt;
  return entry->second.bytes.slice(0, tensor.bytes());
}

std::optional<Bytes> Program::named(const std::string& key) const {
  if (const auto found = named_data.find(key); found != named_data.end()) return found->second;
  if (external && external->contains(key)) return external->at(key).bytes;
  return std::nullopt;
}

std::string_view kind_of(const Value& value) {
  constexpr std::string_view names[] = {"None",   "Int",     "Bool",       "Double",   "Tensor",
                                        "String", "IntList", "DoubleList", "BoolList", "TensorList"};
  return names[value.index()];
}

}  // namespace dimscope
