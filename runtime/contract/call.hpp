#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/graph/schema.hpp"
#include "runtime/tensor/tensor.hpp"

namespace dimscope {

struct Quirk;

using Tensors = std::vector<Tensor>;
using OptionalTensors = std::vector<std::optional<Tensor>>;

/// One argument or result. std::monostate is None. A bool list is Dims; a dtype or memory format is its number in a
/// .pte. A `Tensor?[]` parameter is OptionalTensors and a `Tensor[]` is Tensors.
using Arg =
    std::variant<std::monostate, Scalar, std::string, Dims, std::vector<double>, Tensor, Tensors, OptionalTensors>;

/// Picks an argument by its name in the schema, or by position.
struct ArgKey {
  constexpr ArgKey(const char* name) : name(name) {}
  constexpr ArgKey(std::string_view name) : name(name) {}
  constexpr ArgKey(int position) : position(position) {}

  std::string_view name;
  int position = -1;
};

/// The arguments of one kernel call, out tensors included. Asking for an argument of the wrong kind throws
/// `abort_process`, as unboxing does in the real runtime.
class Call {
 public:
  const Schema* schema = nullptr;
  std::vector<Arg> args;  ///< One for each of the schema's parameters. Out arguments are None in plain inference.

  [[nodiscard]] const Arg& operator[](ArgKey key) const { return args[position_of(key)]; }
  [[nodiscard]] std::size_t position_of(ArgKey key) const;
  /// False for None, and for a name that this overload lacks, so that overloads can share a body.
  [[nodiscard]] bool has(ArgKey key) const;

  [[nodiscard]] const Tensor& tensor(ArgKey key) const;
  [[nodiscard]] const Tensors& tensors(ArgKey key) const;
  [[nodiscard]] const OptionalTensors& optional_tensors(ArgKey key) const;
  [[nodiscard]] Scalar scalar(ArgKey key) const;
  [[nodiscard]] std::int64_t integer(ArgKey key) const;
  [[nodiscard]] double real(ArgKey key) const;
  [[nodiscard]] bool boolean(ArgKey key) const;
  [[nodiscard]] DType dtype(ArgKey key) const;
  [[nodiscard]] std::string_view string(ArgKey key) const;
  [[nodiscard]] const Dims& ints(ArgKey key) const;
  [[nodiscard]] const std::vector<double>& reals(ArgKey key) const;

  // Each is null, empty or the fallback unless `has(key)`.
  [[nodiscard]] const Tensor* optional_tensor(ArgKey key) const { return has(key) ? &tensor(key) : nullptr; }
  [[nodiscard]] DimsView optional_ints(ArgKey key) const { return has(key) ? DimsView(ints(key)) : DimsView(); }
  [[nodiscard]] std::int64_t integer_or(ArgKey key, std::int64_t other) const {
    return has(key) ? integer(key) : other;
  }
  [[nodiscard]] double real_or(ArgKey key, double other) const { return has(key) ? real(key) : other; }
  [[nodiscard]] DType dtype_or(ArgKey key, DType other) const { return has(key) ? dtype(key) : other; }

  /// The tensors that the call writes, in the schema's order with lists opened: out arguments and in-place operands.
  [[nodiscard]] const Tensor& out(std::size_t index = 0) const;
  [[nodiscard]] std::size_t out_count() const;

  /// Whether to behave as the real kernel does: true only in the faithful run, on a build that has the quirk. Ask only
  /// once the answer matters (`isnan(x) && call.follows(drops_nan)`): a yes makes the reference run compute the
  /// instruction again. Thread-safe.
  [[nodiscard]] bool follows(const Quirk& quirk) const;

  /// For an assumption: the real kernel takes this operand, or each of a list, to be dense in the default order.
  void address_as_contiguous(ArgKey key);
  /// For an assumption: the tensor whose strides to replace.
  [[nodiscard]] Tensor& addressed(ArgKey key);

  /// Calls `visit(tensor, parameter, item)` for each tensor of one argument. `item` is -1 outside a list.
  template <class Self, class Visit>
  void for_each_tensor_of(this Self& self, std::size_t parameter, Visit&& visit) {
    auto& arg = self.args[parameter];
    int item = 0;
    if (auto* tensor = std::get_if<Tensor>(&arg)) {
      visit(*tensor, parameter, -1);
    } else if (auto* list = std::get_if<Tensors>(&arg)) {
      for (auto& entry : *list) visit(entry, parameter, item++);
    } else if (auto* optionals = std::get_if<OptionalTensors>(&arg)) {
      for (auto& entry : *optionals) {
        if (entry) visit(*entry, parameter, item);
        ++item;
      }
    }
  }

  template <class Self, class Visit>
  void for_each_tensor(this Self& self, Visit&& visit) {
    for (std::size_t parameter = 0; parameter < self.args.size(); ++parameter) {
      self.for_each_tensor_of(parameter, visit);
    }
  }

  /// Whether the out tensors hold what their memory did. Otherwise they are not initialised.
  bool has_old_results = false;

  /// The interpreter's record of a faithful call's quirks. Null in the reference run.
  struct QuirkLog {
    std::vector<const Quirk*> active;
    std::atomic<const Quirk*> followed = nullptr;
  };
  QuirkLog* quirks = nullptr;
};

}  // namespace dimscope
