#include <algorithm>
#include <cmath>
#include <utility>

#include "model/base/text.hpp"
#include "model/formats/json.hpp"
#include "model/formats/program_json.hpp"

namespace dimscope {
namespace {

/// A FlatBuffers union, which JSON spells as two members.
Json variant_json(const std::string& key, std::string_view type, Json table) {
  return {{key + "_type", type}, {key, std::move(table)}};
}

Json real_json(double number) { return std::isfinite(number) ? Json(number) : Json(fmt::format("{}", number)); }

Json placement_json(const Allocation& place) {
  return {{"memory_id", place.arena},
          {"memory_offset_low", static_cast<std::uint32_t>(place.offset)},
          {"memory_offset_high", place.offset >> 32U}};
}

struct ValueFields {
  Json operator()(std::monostate /*none*/) const { return Json::object(); }
  Json operator()(std::int64_t number) const { return {{"int_val", number}}; }
  Json operator()(bool flag) const { return {{"bool_val", flag}}; }
  Json operator()(double number) const { return {{"double_val", real_json(number)}}; }
  Json operator()(const std::string& text) const { return {{"string_val", text}}; }
  Json operator()(const auto& list) const { return {{"items", list.items}}; }

  Json operator()(const DoubleList& list) const {
    Json items = Json::array();
    for (const double number : list.items) items.push_back(real_json(number));
    return {{"items", std::move(items)}};
  }

  Json operator()(const TensorValue& tensor) const {
    Json fields = {{"scalar_type", tensor.dtype},
                   {"sizes", tensor.sizes},
                   {"dim_order", tensor.dim_order},
                   {"shape_dynamism", tensor.dynamism}};
    if (tensor.contents == Contents::embedded) fields["data_buffer_idx"] = std::max(tensor.data_index, 1U);
    if (tensor.contents == Contents::external) fields["extra_tensor_info"]["location"] = "EXTERNAL";
    if (!tensor.name.empty()) fields["extra_tensor_info"]["fully_qualified_name"] = tensor.name;
    if (tensor.allocation) fields["allocation_info"] = placement_json(*tensor.allocation);
    return fields;
  }
};

Json value_json(const Value& value) {
  constexpr std::string_view types[] = {"Null",   "Int",     "Bool",       "Double",   "Tensor",
                                        "String", "IntList", "DoubleList", "BoolList", "TensorList"};
  const auto* list = std::get_if<TensorList>(&value);
  const std::string_view type = list != nullptr && list->optional ? "OptionalTensorList" : types[value.index()];
  return variant_json("val", type, std::visit(ValueFields(), value));
}

struct InstructionFields {
  Json operator()(const KernelCall& call) const { return {{"op_index", call.op}, {"args", call.args}}; }
  Json operator()(const DelegateCall& call) const { return {{"delegate_index", call.delegate}, {"args", call.args}}; }
  Json operator()(const MoveCall& call) const { return {{"move_from", call.from}, {"move_to", call.to}}; }
  Json operator()(const FreeCall& call) const { return {{"value_index", call.value}}; }
  Json operator()(const JumpFalseCall& call) const {
    return {{"cond_value_index", call.condition}, {"destination_instruction", call.destination}};
  }
};

Json instruction_json(const Instruction& instruction) {
  constexpr std::string_view types[] = {"KernelCall", "DelegateCall", "MoveCall", "JumpFalseCall", "FreeCall"};
  return variant_json("instr_args", types[instruction.index()], std::visit(InstructionFields(), instruction));
}

Json plan_json(const Method& method) {
  Json plan = {{"name", method.name},
               {"inputs", method.inputs},
               {"outputs", method.outputs},
               {"non_const_buffer_sizes", method.arena_sizes}};
  Json instructions = Json::array();
  for (const Instruction& instruction : method.instructions) instructions.push_back(instruction_json(instruction));
  plan["chains"][0]["instructions"] = std::move(instructions);
  for (const Value& value : method.values) plan["values"].push_back(value_json(value));
  for (const std::string& name : method.operators) {
    const std::size_t dot = std::min(name.find('.'), name.size());
    plan["operators"].push_back(
        {{"name", name.substr(0, dot)}, {"overload", name.substr(std::min(dot + 1, name.size()))}});
  }
  for (const Delegate& delegate : method.delegates) {
    plan["delegates"].push_back({{"id", delegate.backend}, {"processed", {{"location", "SEGMENT"}}}});
  }
  return plan;
}

}  // namespace

Json structure_json(const Program& program) {
  Json plans = Json::array();
  for (const Method& method : program.methods) plans.push_back(plan_json(method));
  return {{"execution_plan", std::move(plans)}};
}

}  // namespace dimscope
