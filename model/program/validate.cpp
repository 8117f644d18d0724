#include "model/program/validate.hpp"

#include <algorithm>
#include <utility>

#include "model/base/error.hpp"
#include "model/base/limits.hpp"

namespace dimscope {
namespace {

void require_index(std::int64_t index, std::size_t count, std::string_view noun) {
  if (index < 0 || static_cast<std::size_t>(index) >= count) {
    fail("{} {} does not exist; there are {}", noun, index, count);
  }
}

struct Validator {
  const Method& method;

  void require_values(const std::vector<ValueIndex>& indices) const {
    for (const ValueIndex index : indices) require_index(index, method.values.size(), "value");
  }

  /// Whether it fits there is for the loader to say: the compiler does plan tensors past the end.
  void require_arena(const Allocation& place) const {
    if (place.arena == 0) fail("it is planned in arena 0, which is reserved");
    require_index(place.arena, method.arena_sizes.size(), "arena");
  }

  template <class Kind>
  void require_item(ValueIndex index, std::string_view kind, bool or_none) const {
    if (or_none && index == no_value) return;
    require_index(index, method.values.size(), "value");
    const Value& item = method.values[index];
    if (std::holds_alternative<Kind>(item) || (or_none && std::holds_alternative<std::monostate>(item))) return;
    fail("the list holds value {}, whose kind is {}, not {}", index, kind_of(item), kind);
  }

  void operator()(const TensorValue& tensor) const {
    if (tensor.allocation) require_arena(*tensor.allocation);
  }
  void operator()(const IntList& list) const {
    for (const ValueIndex item : list.items) require_item<std::int64_t>(item, "Int", false);
  }
  void operator()(const TensorList& list) const {
    for (const ValueIndex item : list.items) require_item<TensorValue>(item, "Tensor", list.optional);
  }
  void operator()(const KernelCall& call) const {
    require_index(call.op, method.operators.size(), "operator");
    require_values(call.args);
  }
  void operator()(const DelegateCall& call) const {
    require_index(call.delegate, method.delegates.size(), "delegate");
    require_values(call.args);
    for (const DelegateScratch& scratch : call.scratch) require_arena(scratch.allocation);
  }
  void operator()(const MoveCall& call) const { require_values({call.from, call.to}); }
  void operator()(const FreeCall& call) const { require_values({call.value}); }
  void operator()(const JumpFalseCall& call) const {
    require_values({call.condition});
    if (call.destination != std::ssize(method.instructions)) {
      require_index(call.destination, method.instructions.size(), "the jump's destination, instruction");
    }
  }
  /// Scalars and lists of them refer to nothing.
  void operator()(const auto&) const {}
};

}  // namespace

void validate_layout(DimsView sizes, DimsView dim_order) {
  validate_sizes(sizes);
  if (dim_order.size() != sizes.size() || !is_permutation(dim_order)) {
    fail("dim_order {} is not a permutation of the {} of {}", format_order(dim_order), counted(sizes.size(), "dim"),
         format_sizes(sizes));
  }
}

void validate_strides(DimsView sizes, DimsView strides) {
  validate_sizes(sizes);
  const auto is_in_range = [](std::int64_t stride) {
    return stride >= 0 && std::cmp_less_equal(stride, limits::tensor_elements.most);
  };
  if (strides.size() != sizes.size() || !std::ranges::all_of(strides, is_in_range)) {
    fail("strides {} do not fit sizes {}", format_order(strides), format_sizes(sizes));
  }
}

void validate_method(const Method& method) {
  const Validator validator{method};
  for (std::size_t i = 0; i < method.values.size(); ++i) {
    within("value", i, [&] { std::visit(validator, method.values[i]); });
  }
  for (std::size_t i = 0; i < method.instructions.size(); ++i) {
    within("instruction", i, [&] { std::visit(validator, method.instructions[i]); });
  }
  within("inputs", [&] { validator.require_values(method.inputs); });
  within("outputs", [&] { validator.require_values(method.outputs); });
}

}  // namespace dimscope
