#pragma once

#include <cstdint>
#include <vector>

#include "model/base/target.hpp"
#include "model/program/dataflow.hpp"
#include "model/program/program.hpp"

namespace dimscope {

/// The dim orders in which one instruction works. Its reads are either all contiguous or each in its `other` order, and
/// so are its results.
struct LayoutOptions {
  enum class Freedom : std::uint8_t {
    contiguous,  ///< Nothing else works.
    fixed,       ///< We cannot tell what else would: a delegate, a custom operator, control flow.
    either,
  };

  struct Operand {
    ValueIndex value = no_value;
    bool is_result = false;
    DimOrder other;
  };

  std::vector<Operand> operands;
  Freedom freedom = Freedom::contiguous;
  // Whether it can change the layout on the way, as a dim-order copy can.
  bool converts_to_contiguous = false;
  bool converts_from_contiguous = false;
};

/// One for each instruction, found by asking the static check about each candidate.
std::vector<LayoutOptions> layout_options(const Program& program, const Method& method, const Dataflow& flow,
                                          const Target& target);

/// Whether a dim-order copy can write this order.
bool is_copyable_order(DimsView order);

/// Whether a tensor can change between these orders with no instruction, as a second label on the same bytes.
bool can_relabel(const TensorValue& tensor, DimsView from, DimsView to);

/// Whether the instruction gives a second name to an operand that it writes in place.
bool renames_in_place(const Access& access);

}  // namespace dimscope
