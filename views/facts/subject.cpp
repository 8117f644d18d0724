#include "views/facts/subject.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "model/base/error.hpp"
#include "model/diff/matching.hpp"
#include "model/methods.hpp"
#include "runtime/backends/backend.hpp"

namespace dimscope {
namespace {

/// The first of `start` and its kin, nearest first, that `accept` takes.
template <class Relatives, class Accept>
std::optional<NodeId> nearest(NodeId start, const Relatives& relatives, Accept accept) {
  std::vector<NodeId> queue{start};
  std::unordered_set<NodeId> seen{start};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    if (accept(queue[next])) return queue[next];
    const auto found = relatives.find(queue[next]);
    if (found == relatives.end()) continue;
    for (const NodeId relative : found->second) {
      if (seen.insert(relative).second) queue.push_back(relative);
    }
  }
  return std::nullopt;
}

}  // namespace

Located locate(const GraphPtr& graph, NodeId id) {
  if (!graph) return {};
  if (const auto index = graph->index_of(id)) return {graph->nodes()[*index], graph};
  for (const auto& [name, subgraph] : graph->subgraphs()) {
    if (Located found = locate(subgraph, id)) return found;
  }
  return {};
}

std::vector<GraphPtr> graphs_held_by(const Node& node, const Graph& graph) {
  std::vector<GraphPtr> held;
  for (const NodeId input : node.inputs()) {
    if (GraphPtr inner = graph.find(input) == nullptr ? nullptr : graph.subgraph_of(*graph.find(input))) {
      held.push_back(std::move(inner));
    }
  }
  return held;
}

Subject::Subject(DocumentPtr opened, std::string_view wanted_method, std::string shown_title)
    : document(std::move(opened)), title(std::move(shown_title)) {
  if (title.empty()) title = document->path.filename();
  within(title, [&] {
    choose_method(wanted_method);
    list_steps();
  });
  if (method != nullptr) {
    flow = analyse_dataflow(*method);
    program = program_graph(*method, flow);
  }
  if (document->trace) index_lineage();
  if (!document->trace || method == nullptr) return;
  link_program();
  name_program();
}

void Subject::choose_method(std::string_view wanted) {
  if (document->program) method_names = dimscope::method_names(*document->program);
  // Where a compile got as far as a program, other lanes are graphs that were exported along the way.
  if (document->trace && method_names.empty()) method_names = dimscope::method_names(*document->trace);
  method_name = pick_method(method_names, wanted);
  if (document->program && !document->program->methods.empty()) method = &document->program->method(method_name);
}

void Subject::list_steps() {
  if (const Trace* trace = document->trace.get()) {
    std::unordered_map<std::string_view, int> runs;
    for (const Step& each : trace->steps) {
      const std::string& owner = trace->lanes[each.lane].method;
      const bool is_ours = owner == method_name || !std::ranges::contains(method_names, owner);
      if (is_ours) step_ids.emplace_back(labels_.size());
      const int run = ++runs[each.name];
      labels_.push_back(run == 1 ? each.name : fmt::format("{}#{}", each.name, run));
    }
  }
  labels_.emplace_back("program");
  if (method != nullptr) step_ids.push_back(program_step());
  if (step_ids.empty()) fail("no step was recorded for method {}", method_name);
}

void Subject::index_lineage() {
  std::unordered_set<const Graph*> seen;
  std::vector<const Graph*> pending;
  for (const StepId step_id : step_ids | std::views::reverse) {
    if (step(step_id) != nullptr) pending.push_back(step(step_id)->after.get());
  }
  while (!pending.empty()) {
    const Graph* snapshot = pending.back();
    pending.pop_back();
    if (snapshot == nullptr || !seen.insert(snapshot).second) continue;
    for (const NodePtr& node : snapshot->nodes()) {
      if (node->origins.empty() || !origins_.try_emplace(node->id, node->origins).second) continue;
      for (const NodeId origin : node->origins) offspring_[origin].push_back(node->id);
    }
    for (const auto& [name, subgraph] : snapshot->subgraphs()) pending.push_back(subgraph.get());
  }
}

void Subject::link_program() {
  const auto link = [&](std::optional<NodeId> traced, std::optional<NodeId> emitted) {
    if (!traced || !emitted) return;
    emitted_as_.emplace(*traced, *emitted);
    emitted_from_.emplace(*emitted, *traced);
  };
  const EmittedMethod* record = document->trace->emitted(*document->program, method_name);
  if (record == nullptr) {
    if (step_ids.size() < 2) return;
    const GraphPtr last = graph(step_ids[step_ids.size() - 2]);
    const NodeMatching matching = match_nodes(*last, *program.graph, {.lineage = Lineage::separate});
    for (const NodePtr& node : last->nodes()) link(node->id, matching.after_of(node->id));
    return;
  }
  // Instructions first: a result's value belongs to its memory.alloc node, which is not the one to show.
  for (const auto& [traced, emitted] : std::views::zip(record->node_of_instruction, program.node_of_instruction)) {
    link(traced, emitted);
  }
  for (const auto& [traced, emitted] : std::views::zip(record->node_of_value, program.node_of_value)) {
    link(traced, emitted);
  }
  const Node* traced_output = graph(record->step)->output();
  const Node* emitted_output = program.graph->output();
  if (traced_output != nullptr && emitted_output != nullptr) link(traced_output->id, emitted_output->id);
}

/// A program's own names are made of its indices.
void Subject::name_program() {
  if (step_ids.size() < 2) return;
  const EmittedMethod* record = document->trace->emitted(*document->program, method_name);
  const GraphPtr last = graph(record != nullptr ? record->step : step_ids[step_ids.size() - 2]);
  std::vector<NodePtr> nodes = program.graph->nodes();
  for (NodePtr& node : nodes) {
    const auto origin = emitted_from_.find(node->id);
    const Located traced = origin == emitted_from_.end() ? Located{} : locate(last, origin->second);
    if (!traced || traced.node->target == targets::alloc ||
        (node->kind == NodeKind::call) != (traced.node->kind == NodeKind::call)) {
      continue;
    }
    Node named = *node;
    named.name = traced.node->name;
    named.module = traced.node->module;
    named.source = traced.node->source;
    node = std::make_shared<const Node>(std::move(named));
  }
  program.graph = std::make_shared<const Graph>(std::move(nodes));
}

GraphPtr Subject::blob_of(NodeId call) const {
  const auto instruction = instruction_of({program_step(), call});
  const auto* delegate = instruction ? std::get_if<DelegateCall>(&method->instructions[*instruction]) : nullptr;
  if (delegate == nullptr) return nullptr;
  const std::scoped_lock lock(blobs_->mutex);
  if (blobs_->graphs.contains(call)) return blobs_->graphs.at(call);
  try {
    return blobs_->graphs[call] = delegate_graph(*document->program, method->delegates[delegate->delegate]);
  } catch (const std::runtime_error&) {
    return blobs_->graphs[call] = nullptr;  // The check reports a damaged blob. Here it just stays closed.
  }
}

StepId Subject::opening_step() const {
  const auto has_both = [](const NodePtr& node) { return node->val.present && node->spec.present; };
  for (const StepId step_id : step_ids | std::views::reverse) {
    const Step* found = step(step_id);
    if (found == nullptr || !found->changed || document->trace->lanes[found->lane].kind != LaneKind::method) continue;
    return std::ranges::any_of(found->after->nodes(), has_both) ? step_id : last_step();
  }
  return last_step();
}

const Step* Subject::step(StepId step_id) const {
  return step_id < program_step() ? &document->trace->steps[step_id] : nullptr;
}

std::optional<StepId> Subject::step_labelled(std::string_view label) const {
  const auto found = std::ranges::find_if(step_ids, [&](StepId step_id) { return labels_[step_id] == label; });
  return found == step_ids.end() ? std::nullopt : std::optional(*found);
}

StepId Subject::last_step() const {
  for (const StepId step_id : step_ids | std::views::reverse) {
    if (step(step_id) == nullptr || document->trace->lanes[step(step_id)->lane].kind == LaneKind::method) {
      return step_id;
    }
  }
  return step_ids.back();
}

GraphPtr Subject::graph(StepId step_id) const {
  return step(step_id) != nullptr ? step(step_id)->after : program.graph;
}

GraphPtr Subject::graph_before(StepId step_id) const {
  return step(step_id) != nullptr ? step(step_id)->before : nullptr;
}

Located Subject::follow(NodeRef node, StepId step_id) const {
  if (step_id != program_step()) return follow_into(node, graph(step_id));
  const auto id = in_program(node);
  return id ? locate(program.graph, *id) : Located{};
}

Located Subject::follow_into(NodeRef node, const GraphPtr& snapshot) const {
  if (node.step_id == program_step()) {
    const auto found = emitted_from_.find(node.id);
    if (found == emitted_from_.end()) return {};
    node.id = found->second;
  }
  const auto is_there = [&](NodeId id) { return static_cast<bool>(locate(snapshot, id)); };
  auto id = nearest(node.id, origins_, is_there);
  if (!id) id = nearest(node.id, offspring_, is_there);
  return id ? locate(snapshot, *id) : Located{};
}

std::optional<NodeId> Subject::in_program(NodeRef node) const {
  if (method == nullptr) return std::nullopt;
  if (node.step_id == program_step()) return program.graph->find(node.id) ? std::optional(node.id) : std::nullopt;
  const auto id = nearest(node.id, offspring_, [&](NodeId candidate) { return emitted_as_.contains(candidate); });
  return id ? std::optional(emitted_as_.at(*id)) : std::nullopt;
}

std::optional<NodeRef> Subject::node_of_instruction(std::size_t instruction) const {
  if (instruction >= program.node_of_instruction.size()) return std::nullopt;
  return NodeRef{program_step(), program.node_of_instruction[instruction]};
}

std::optional<NodeRef> Subject::node_of_value(ValueIndex value) const {
  if (value < 0 || value >= std::ssize(program.node_of_value) || !program.node_of_value[value]) return std::nullopt;
  return NodeRef{program_step(), *program.node_of_value[value]};
}

std::string Subject::value_name(ValueIndex value) const {
  const auto node = node_of_value(value);
  return node ? program.graph->find(node->id)->name : fmt::format("value {}", value);
}

std::optional<std::size_t> Subject::instruction_of(NodeRef node) const {
  const auto id = in_program(node);
  const std::int32_t instruction = id ? program.instruction_of_node[std::to_underlying(*id)] : -1;
  return instruction < 0 ? std::nullopt : std::optional<std::size_t>(instruction);
}

ValueIndex Subject::value_of(NodeRef node) const {
  const auto id = in_program(node);
  return id ? program.value_of_node[std::to_underlying(*id)] : no_value;
}

}  // namespace dimscope
