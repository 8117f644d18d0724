#include "passes/repair/layout_options.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <unordered_map>

#include "passes/repair/excerpt.hpp"
#include "runtime/check.hpp"
#include "runtime/contract/kernel.hpp"

namespace dimscope {
namespace {

using Operands = std::vector<LayoutOptions::Operand>;
using Freedom = LayoutOptions::Freedom;

bool is_contiguous(const LayoutOptions::Operand& operand) { return is_contiguous_order(operand.other); }

/// Spells out a value, so that instructions that are alike share an answer.
struct Signature {
  const Method& method;
  std::string text;

  void add(ValueIndex index) {
    if (index != no_value) std::visit(*this, method.values[index]);
    text += ';';
  }
  void add_numbers(DimsView numbers) {
    text.append(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes());
    text += '|';
  }

  void operator()(std::monostate) {}
  void operator()(const TensorValue& tensor) {
    text += {static_cast<char>(tensor.dtype), static_cast<char>(tensor.dynamism), tensor.is_constant() ? 'c' : 't'};
    add_numbers(tensor.sizes);
    add_numbers(tensor.dim_order);
  }
  void operator()(const IntList& list) {
    std::ranges::for_each(list.items, [this](ValueIndex item) { add(item); });
  }
  void operator()(const TensorList& list) { (*this)(IntList{list.items}); }
  void operator()(const DoubleList& list) { text += fmt::to_string(list.items); }
  void operator()(const BoolList& list) { text += fmt::to_string(list.items); }
  void operator()(const auto& scalar) { text += fmt::to_string(scalar); }
};

class Surveyor {
 public:
  Surveyor(const Program& program, const Method& method, const Dataflow& flow, const Target& target)
      : program_(program), method_(method), flow_(flow), target_(target) {}

  LayoutOptions options_of(std::size_t instruction) {
    const Operands operands = operands_of(instruction);
    const auto* call = std::get_if<KernelCall>(&method_.instructions[instruction]);
    if (const auto* move = std::get_if<MoveCall>(&method_.instructions[instruction])) {
      return move_options(*move, operands);
    }
    if (call == nullptr || find_kernel(method_.operators[call->op]) == nullptr) return {operands, Freedom::fixed};
    if (std::ranges::all_of(operands, is_contiguous)) return {operands};

    const auto [known, is_new] = known_.try_emplace(signature_of(*call, operands));
    if (is_new) known->second = survey(instruction, operands);
    LayoutOptions options = known->second;
    for (std::size_t i = 0; i < operands.size(); ++i) options.operands[i].value = operands[i].value;
    return options;
  }

 private:
  /// Each tensor once, in its present order. An in-place operator's second name for its operand is left out.
  [[nodiscard]] Operands operands_of(std::size_t instruction) const {
    const Access& access = flow_.access[instruction];
    Operands operands;
    const auto add = [&](ValueIndex index, bool is_result) {
      const TensorValue* tensor = method_.tensor(index);
      if (tensor == nullptr || std::ranges::contains(operands, index, &LayoutOptions::Operand::value)) return;
      operands.push_back({index, is_result, tensor->dim_order});
    };
    for (const ValueIndex index : access.reads) add(index, false);
    for (const ValueIndex index : access.writes) {
      if (!renames_in_place(access) || index != access.alias->name) add(index, true);
    }
    return operands;
  }

  /// A move's destination becomes the very tensor that is moved, so every branch must deliver it in one order.
  [[nodiscard]] LayoutOptions move_options(const MoveCall& move, Operands operands) const {
    const TensorValue* destination = method_.tensor(move.to);
    if (destination == nullptr || !is_channels_last_order(destination->dim_order)) return {operands};
    for (auto& operand : operands) {
      if (operand.other.size() == destination->dim_order.size()) operand.other = destination->dim_order;
    }
    return {operands, Freedom::fixed};
  }

  [[nodiscard]] std::string signature_of(const KernelCall& call, const Operands& operands) const {
    Signature signature{method_, fmt::format("{} {} ", call.op, operands.size())};
    for (const ValueIndex arg : call.args) signature.add(arg);
    return std::move(signature.text);
  }

  [[nodiscard]] bool works(std::size_t instruction, const Operands& operands, bool other_reads,
                           bool other_results) const {
    ExcerptOptions options;
    for (const auto& [value, is_result, other] : operands) {
      options.orders[value] = (is_result ? other_results : other_reads) ? other : contiguous_order(other.size());
    }
    const Program alone = excerpt(program_, method_, flow_, instruction, options);
    return !check_method(alone, alone.methods[0], target_).has_error();
  }

  template <class Predicate>
  static Operands made_channels_last(Operands operands, Predicate is_chosen) {
    for (auto& operand : operands) {
      const std::size_t rank = operand.other.size();
      if (is_chosen(operand)) {
        operand.other = rank == 4 || rank == 5 ? channels_last_order(rank) : contiguous_order(rank);
      }
    }
    return operands;
  }

  /// The first two can express the present orders, so that an instruction that works may stay as it is.
  [[nodiscard]] std::vector<Operands> candidates_for(const Operands& present) const {
    const auto is_computed = [&](const auto& operand) { return !method_.tensor(operand.value)->is_constant(); };
    const auto is_on_contiguous_side = [&](const auto& operand) {
      return is_computed(operand) && std::ranges::all_of(present, [&](const auto& other) {
               return other.is_result != operand.is_result || is_contiguous(other);
             });
    };
    return {made_channels_last(present, is_on_contiguous_side), present, made_channels_last(present, is_computed),
            made_channels_last(present, [](const auto&) { return true; })};
  }

  [[nodiscard]] LayoutOptions survey(std::size_t instruction, const Operands& present) const {
    for (const Operands& candidate : candidates_for(present)) {
      if (std::ranges::all_of(candidate, is_contiguous) || !works(instruction, candidate, true, true)) continue;
      return {.operands = candidate,
              .freedom = Freedom::either,
              .converts_to_contiguous = works(instruction, candidate, true, false),
              .converts_from_contiguous = works(instruction, candidate, false, true)};
    }
    return {present};
  }

  const Program& program_;
  const Method& method_;
  const Dataflow& flow_;
  const Target& target_;
  std::unordered_map<std::string, LayoutOptions> known_;
};

}  // namespace

std::vector<LayoutOptions> layout_options(const Program& program, const Method& method, const Dataflow& flow,
                                          const Target& target) {
  Surveyor surveyor(program, method, flow, target);
  std::vector<LayoutOptions> options;
  options.reserve(method.instructions.size());
  for (std::size_t i = 0; i < method.instructions.size(); ++i) options.push_back(surveyor.options_of(i));
  return options;
}

bool is_copyable_order(DimsView order) { return is_contiguous_order(order) || is_channels_last_order(order); }

bool can_relabel(const TensorValue& tensor, DimsView from, DimsView to) {
  return tensor.allocation && tensor.dynamism == Dynamism::fixed && same_bytes(tensor.sizes, from, to);
}

bool renames_in_place(const Access& access) {
  return access.alias && std::ranges::contains(access.writes, access.alias->of);
}

}  // namespace dimscope
