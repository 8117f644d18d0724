#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/target.hpp"
#include "runtime/contract/call.hpp"
#include "runtime/tensor/dtypes.hpp"
#include "runtime/tensor/refusal.hpp"

// What a real kernel checks, what it assumes and where its values differ from PyTorch's. All three are data, which
// both runs, the static check and the operator table read. None of them may read a tensor's elements.

namespace dimscope {

/// The runtimes of which a clause holds. Patch numbers are ignored.
struct Builds {
  Release first{0, 0};
  Release last{999, 0};
  std::optional<KernelLibrary> library;

  [[nodiscard]] bool include(const Target& target) const;
  /// "from 1.6", "to 1.4, portable", or "" for all.
  [[nodiscard]] std::string describe() const;
};

/// A clause holds of every build unless narrowed: `default_dim_order({"self"}).since({1, 6}).only(wheel)`.
template <class Self>
struct Clause {
  Builds builds;

  [[nodiscard]] Self since(Release first) const { return with({first, builds.last, builds.library}); }
  /// Inclusive.
  [[nodiscard]] Self until(Release last) const { return with({builds.first, last, builds.library}); }
  [[nodiscard]] Self only(KernelLibrary library) const { return with({builds.first, builds.last, library}); }

 private:
  [[nodiscard]] Self with(const Builds& narrowed) const {
    Self copy = static_cast<const Self&>(*this);
    copy.builds = narrowed;
    return copy;
  }
};

/// Parameters by name. A list stands for all its tensors; a None, or a name that the overload lacks, for none.
using Names = std::vector<std::string_view>;
using Predicate = std::function<bool(const Call&)>;

/// Something that the real kernel checks and PyTorch does not. What both reject belongs in shape inference.
struct Guard : Clause<Guard> {
  enum class Test : std::uint8_t { same_dim_order, default_dim_order, default_or_channels_last, layout, other };

  Test test = Test::other;
  Names operands;
  std::string rule;  ///< What must hold: "mask is bool".
  Predicate holds;   ///< For `layout` and `other`. May also throw a Refusal, to give a more exact reason.
  Predicate applies;
  std::string condition;
  ErrorCode code = ErrorCode::invalid_argument;
  bool aborts = false;

  /// ET_CHECK in place of ET_KERNEL_CHECK.
  [[nodiscard]] Guard aborting() const;
  [[nodiscard]] Guard with_code(ErrorCode error_code) const;
  /// Only on one of the kernel's paths: `.when("bias is given", ...)`.
  [[nodiscard]] Guard when(std::string text, Predicate predicate) const;

  [[nodiscard]] bool is_about_layout() const { return test != Test::other; }
  /// One line with the operands and the condition, for the operator table.
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] bool passes(const Call& call, LayoutRule layout_rule) const;
};

/// tensors_have_same_dim_order: all contiguous, or all channels-last.
Guard same_dim_order(Names operands);
/// Each is contiguous.
Guard default_dim_order(Names operands);
/// Each is contiguous or channels-last.
Guard default_or_channels_last(Names operands);
/// Any other test of `Tensor::dim_order`.
Guard layout_guard(std::string rule, Names operands, Predicate holds);
Guard dtype_in(Names operands, DTypeSet allowed);
Guard same_dtype(Names operands);
/// Any other test.
Guard guard(std::string rule, Predicate holds);

/// How the real kernel addresses its operands, where that is not by their strides. The faithful run hands the body
/// those views. Where they differ from the true ones, the static check tries both on made-up values, and so stays
/// quiet if the shapes make the difference harmless. Never consulted when every operand is labelled contiguous.
struct Assumption : Clause<Assumption> {
  std::string text;  ///< "addresses self and out as if contiguous".
  /// Replaces strides, and rarely sizes, which start as those of the labels. A view that leaves its operand's bytes is
  /// reported and not run.
  std::function<void(Call&)> address;
  /// A changed view always gives wrong values, so the static check need not try.
  bool is_exact = false;

  /// Where the kernel takes another path that honours strides, or the operands are too large to try and the
  /// difference is known to cancel.
  [[nodiscard]] Assumption unless(std::string_view condition, Predicate predicate) const;
};

Assumption as_if_contiguous(Names operands);
Assumption addressing(std::string text, std::function<void(Call&)> address);

/// A way in which the real kernel's values differ from PyTorch's, whatever the layout. See Call::follows.
struct Quirk : Clause<Quirk> {
  std::string_view name;  ///< "drops-nan".
  std::string_view text;  ///< "ignores a NaN in the window, where PyTorch returns it".
  /// If set and true, the result is wrong whatever the values. The static check says so, and the faithful run's out
  /// tensors start with what their memory held, so that a body can leave them unwritten.
  bool (*is_certain)(const Call&) = nullptr;
  /// The results from this one on are added to what their memory held, which the faithful run's then start with.
  std::optional<std::size_t> first_uncleared;
};

constexpr Quirk quirk(std::string_view name, std::string_view text, bool (*is_certain)(const Call&) = nullptr) {
  return {{}, name, text, is_certain};
}

constexpr Quirk never_clears(std::size_t first_result, std::string_view text) {
  return {{}, "never-clears", text, nullptr, first_result};
}

/// Whether the label is the default order, or channels-last, or the same as that under a what-if rule.
bool counts_as_contiguous(const Tensor& tensor, LayoutRule rule = LayoutRule::label);
bool counts_as_channels_last(const Tensor& tensor, LayoutRule rule = LayoutRule::label);

}  // namespace dimscope
