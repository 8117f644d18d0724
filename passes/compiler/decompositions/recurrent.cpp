#include <algorithm>
#include <array>
#include <span>

#include "model/base/since.hpp"
#include "passes/compiler/decompositions/composite.hpp"

namespace dimscope::lowering {
namespace {

/// The weights of one direction of one layer.
struct Weights {
  Tensor input;
  Tensor hidden;
  std::optional<Tensor> input_bias;
  std::optional<Tensor> hidden_bias;
  std::optional<Tensor> projection;

  [[nodiscard]] Tensor from_input(const Tensor& x) const { return x.op("linear", {input, input_bias}); }
  [[nodiscard]] Tensor from_hidden(const Tensor& h) const { return h.op("linear", {hidden, hidden_bias}); }
};

/// The hidden state, and for an LSTM the cell state too.
using State = std::vector<Tensor>;

State lstm_step(const Tensor& gate_sums, const Tensor& cell, const std::optional<Tensor>& projection) {
  const std::vector<Tensor> gates = gate_sums.chunk(4, gate_sums.rank() - 1);
  const Tensor input = gates.at(0).op("sigmoid");
  const Tensor forget = gates.at(1).op("sigmoid");
  const Tensor candidate = gates.at(2).op("tanh");
  const Tensor output = gates.at(3).op("sigmoid");
  const Tensor kept = forget * cell;
  const Tensor next_cell = kept + input * candidate;
  const Tensor hidden = output * next_cell.op("tanh");
  return {projection ? hidden.op("linear", {*projection}) : hidden, next_cell};
}

Tensor gru_step(const Tensor& from_input, const Tensor& hidden, const Weights& weights) {
  const std::vector<Tensor> given = from_input.chunk(3, 1);
  const std::vector<Tensor> recalled = weights.from_hidden(hidden).chunk(3, hidden.rank() - 1);
  const Tensor reset = (recalled.at(0) + given.at(0)).op("sigmoid");
  const Tensor update = (recalled.at(1) + given.at(1)).op("sigmoid");
  const Tensor candidate = (given.at(2) + recalled.at(2) * reset).op("tanh");
  return (hidden - candidate) * update + candidate;
}

State finish_step(const Call& call, const Tensor& sums, const State& state, const Weights& weights) {
  if (call.is("lstm")) return lstm_step(sums, state.at(1), weights.projection);
  return {sums.op(call.is("relu") ? "relu" : "tanh")};
}

State initial_state(const Call& call) { return call.is("lstm") ? call.tensors("hx") : State{call.tensor("hx")}; }

Tensor cell(const Call& call) {
  const Weights weights{call.tensor("w_ih"), call.tensor("w_hh"), call.optional_tensor("b_ih"),
                        call.optional_tensor("b_hh")};
  const State state = initial_state(call);
  if (call.is("gru")) return gru_step(weights.from_input(call.self()), state.at(0), weights);
  const Tensor recalled = weights.from_hidden(state.at(0));
  const State next = finish_step(call, recalled + weights.from_input(call.self()), state, weights);
  return call.is("lstm") ? call.tuple(next) : next[0];
}

/// Runs one direction over the whole sequence, and leaves the last state in `state`.
Tensor run_sequence(const Call& call, const Tensor& sequence, State& state, const Weights& weights, bool backwards) {
  const auto add_time_dim = [&] {
    for (Tensor& part : state) part = part.unsqueeze(0);
  };
  if (call.is("lstm")) add_time_dim();
  Tensor inputs = weights.from_input(sequence);
  if (backwards) inputs = inputs.op("flip", {Dims{0}});
  if (!call.is("lstm")) add_time_dim();

  std::vector<Tensor> outputs;
  for (const Tensor& input : inputs.unbind(0)) {
    state = call.is("gru") ? State{gru_step(input, state[0], weights)}
                           : finish_step(call, weights.from_hidden(state[0]) + input, state, weights);
    outputs.push_back(state[0]);
  }
  if (backwards) std::ranges::reverse(outputs);
  const Tensor output = cat(outputs, 0);
  // Older torch squeezes an LSTM's batch dim by mistake, so a batch above 1 keeps its time dim.
  for (Tensor& part : state) {
    part = part.squeeze(call.is("lstm") && call.release() < since::lstm_squeezes_its_time_dim ? 1 : 0);
  }
  return output;
}

Weights weights_from(std::span<const Tensor> params, bool has_biases) {
  if (params.size() < (has_biases ? 4 : 2)) fail("it has too few weights");
  Weights weights{params[0], params[1]};
  if (has_biases) weights = {params[0], params[1], params[2], params[3]};
  if (params.size() % 2 == 1) weights.projection = params.back();
  return weights;
}

Tensor network(const Call& call) {
  if (call.flag("train") && call.real("dropout") != 0) fail("we lower a recurrent layer only without dropout");
  const std::size_t directions = call.flag("bidirectional") ? 2 : 1;
  const std::size_t runs = static_cast<std::size_t>(positive(call.integer("num_layers"), "num_layers")) * directions;
  const std::vector<Tensor> params = call.tensors("params");
  const std::size_t params_per_run = params.size() / runs;
  std::vector<std::vector<Tensor>> states;  // By part, then by run.
  for (const Tensor& part : initial_state(call)) states.push_back(part.unbind(0));

  Tensor sequence = call.flag("batch_first") ? call.self().transpose(0, 1) : call.self();
  std::vector<Tensor> outputs;
  for (std::size_t run = 0; run < runs; ++run) {
    State state;
    for (const auto& part : states) state.push_back(part.at(run));
    const Weights weights =
        weights_from(std::span(params).subspan(run * params_per_run, params_per_run), call.flag("has_biases"));
    if (state.empty()) fail("it has no initial state");
    outputs.push_back(run_sequence(call, sequence, state, weights, run % directions == 1));
    for (std::size_t part = 0; part < states.size(); ++part) states[part][run] = state.at(part);
    if (outputs.size() < directions) continue;
    sequence = directions == 2 ? cat(outputs, 2) : outputs[0];
    outputs.clear();
  }
  std::vector<Tensor> results{call.flag("batch_first") ? sequence.transpose(0, 1) : sequence};
  for (const auto& part : states) results.push_back(stack(part, 0));
  return call.tuple(results);
}

constexpr auto decompositions = std::to_array<Decomposition>({
    {"gru.input lstm.input rnn_relu.input rnn_tanh.input", network},
    {"gru_cell lstm_cell rnn_relu_cell rnn_tanh_cell", cell},
});

}  // namespace

Decompositions recurrent_decompositions() { return decompositions; }

}  // namespace dimscope::lowering
