#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "model/base/target.hpp"
#include "model/graph/graph.hpp"
#include "model/tensor/tensor_meta.hpp"
#include "runtime/tensor/scalar.hpp"

namespace dimscope {

/// Finds the node that an argument names. Null if there is none.
using NodeLookup = std::function<const Node*(NodeId)>;

/// What a retrace would make of one node.
struct Inference {
  enum class Status : std::uint8_t {
    inferred,
    unknown,  ///< We cannot tell: an operator that we lack, an input with no val, sizes that depend on data.
    invalid,  ///< The arguments do not fit the operator, so a real retrace would raise.
  };

  Status status = Status::unknown;
  Val val;  ///< Only if inferred. Symbolic sizes become those of the example input.
  /// False where we know the sizes and dtype but not the operator's stride rule. The strides are then contiguous.
  bool strides_known = true;
  std::string reason;  ///< Unless inferred.

  [[nodiscard]] bool ok() const { return status == Status::inferred; }
};

/// The val that FakeTensors give a call node, from its inputs' vals: dtype, sizes, strides and storage offset. Knows
/// ATen's views, getitem, and every operator that has a kernel, under its functional or its out name. Never throws.
Inference infer_val(const Node& node, const NodeLookup& find, Release release);
Inference infer_val(const Node& node, const Graph& graph, Release release);

/// The number that a val's text stands for, if it is one: "3", "0.5", "True".
std::optional<Scalar> parse_number(std::string_view text);

/// Whether a size depends on data, as nonzero's does, and so has no example value.
bool has_unbacked_size(const TensorVal& val);

}  // namespace dimscope
