#include "app/window/control/tensor_reading.hpp"

#include <functional>

#include "app/window/control/chosen_inputs.hpp"
#include "model/base/error.hpp"
#include "runtime/backends/backend.hpp"

namespace dimscope {
namespace {

using ValueReader = std::function<ValuePair(ValueIndex)>;

/// ", scale 0.02, zero point -3", for a node that gives codes.
std::string quantization_of(const Node& node, const Graph& graph) {
  if (node.extras.contains("quantization")) return ", " + node.extras.at("quantization");
  if (node.output_qparams.contains(0)) return ", " + describe(*node.output_qparams.at(0));
  const Argument* scale = node.target.contains("::quantize_") ? node.arg("scale") : nullptr;
  if (scale == nullptr || node.arg("zero_point") == nullptr) return "";
  return fmt::format(", scale {}, zero point {}", format_argument(*scale, graph),
                     format_argument(*node.arg("zero_point"), graph));
}

TensorView at_pass(const TensorRequest& request) {
  const Subject& subject = *request.subject;
  Located located = subject.follow(request.node, request.step_id);
  if (!located) located = subject.follow_into(request.node, subject.graph_before(request.step_id));
  if (!located) return {.remark = "This node is not in the graph at this step."};
  const OptionalArrays given = graph_inputs_for(subject, request.inputs, request.target);
  TensorView view = view_across(located.node->name,
                                values_across(*subject.document->trace, request.step_id, located.node->id, given));
  view.caption =
      fmt::format("across {}{}", subject.label(request.step_id), quantization_of(*located.node, *located.graph));
  return view;
}

TensorView in_blob(const TensorRequest& request, std::size_t instruction, const ValueReader& read) {
  const Subject& subject = *request.subject;
  const Delegate& delegate =
      subject.method->delegates[std::get<DelegateCall>(subject.method->instructions[instruction]).delegate];
  const Backend& backend = *find_backend(delegate.backend);
  if (backend.compute_node == nullptr) fail("dimscope cannot run the blobs of {}.", delegate.backend);
  Tensors arguments;
  for (const ValueIndex value : subject.flow.access[instruction].reads) {
    const ValuePair pair = read(value);
    if (!pair.faithful && !pair.reference) fail("The run has not reached this delegate.");
    arguments.push_back(to_tensor(pair.faithful ? *pair.faithful : *pair.reference));
  }
  const std::optional<Tensor> values =
      backend.compute_node(*delegate.blob, *subject.document->program, arguments, *request.inside);
  if (!values) fail("This node of the blob holds no values of its own.");
  TensorView view = view_one(request.inside->name, delegate.backend, to_array(contiguous(*values)));
  view.caption = fmt::format("inside instruction {}{}", instruction, quantization_of(*request.inside, Graph()));
  return view;
}

/// A paused run has the instruction selected that is next, and so has no values yet.
std::optional<NodeRef> just_computed(const TensorRequest& request) {
  const Subject& subject = *request.subject;
  const bool is_paused = request.run && request.run->state != Run::State::finished;
  if (!is_paused || request.inside || subject.instruction_of(request.node) != request.run->position) {
    return std::nullopt;
  }
  for (std::size_t earlier = request.run->position; earlier-- > 0;) {
    const bool has_run = record_of(request.run, earlier).status != InstructionStatus::not_run;
    if (has_run && !subject.flow.access[earlier].writes.empty()) return subject.node_of_instruction(earlier);
  }
  return subject.method->inputs.empty() ? std::nullopt : subject.node_of_value(subject.method->inputs.front());
}

TensorView in_program(const TensorRequest& request, Debugger* debugger, const std::stop_token& stop) {
  const Subject& subject = *request.subject;
  const std::optional<NodeRef> earlier = just_computed(request);
  const NodeRef node = earlier.value_or(request.node);
  const Located located = subject.follow(node, subject.program_step());
  if (!located) return {.remark = "This node is not in the program. Step to a pass that has it."};
  const std::string& name = located.node->name;
  if (const auto constant = constant_of(subject, {subject.program_step(), located.node->id})) {
    return view_one(name, "Stored", *constant);
  }
  const ValueIndex value = subject.value_of(node);
  if (value == no_value) return {.name = name, .remark = "This node has no value. Select a weight or an operator."};

  std::optional<Run> own;
  const RunProgress goes_on = [&](std::size_t, std::size_t) { return !stop.stop_requested(); };
  if (debugger == nullptr) {
    own.emplace(*subject.document->program, *subject.method,
                RunOptions{.target = request.target, .past_refusals = true});
    own->start(inputs_for(subject, request.inputs, request.target));
    own->run_to(subject.instruction_of(node).transform([](std::size_t at) { return at + 1; }).value_or(SIZE_MAX),
                goes_on);
  }
  const ValueReader read = [&](ValueIndex index) {
    return own ? own->value(index, goes_on) : debugger->value(index, stop);
  };
  const std::optional<std::size_t> instruction = subject.instruction_of(node);
  if (request.inside && instruction) return in_blob(request, *instruction, read);
  TensorView view = view_result(name, read(value));
  view.caption = instruction ? fmt::format("from instruction {}", *instruction) : "in the program";
  if (earlier) view.caption += ", the last that was computed";
  view.caption += quantization_of(*located.node, *located.graph);
  return view;
}

}  // namespace

TensorView read_tensor(const TensorRequest& request, Debugger* debugger, const std::stop_token& stop) {
  try {
    return request.subject->step(request.step_id) != nullptr ? at_pass(request) : in_program(request, debugger, stop);
  } catch (const std::runtime_error& error) {
    return {.remark = error.what()};
  }
}

}  // namespace dimscope
