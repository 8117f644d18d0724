#pragma once

#include <memory>
#include <stop_token>

#include "app/window/control/debugger.hpp"
#include "views/state/tensor_view.hpp"

namespace dimscope {

/// Which values the Tensor tab is to show.
struct TensorRequest {
  SubjectPtr subject;
  StepId step_id;
  NodeRef node;
  NodePtr inside;  ///< A node of that one's blob.
  Target target;
  InputChoice inputs;
  RunViewPtr run;

  bool operator==(const TensorRequest&) const = default;
};

/// At a pass, the node's values on both sides of it. In the program, those of the run under way, which `debugger`
/// holds, or else of a run made for the purpose. What goes wrong is in the view's remark.
TensorView read_tensor(const TensorRequest& request, Debugger* debugger, const std::stop_token& stop);

}  // namespace dimscope
