#include "model/diff/comparison.hpp"

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "model/base/error.hpp"
#include "model/diff/field_changes.hpp"
#include "model/diff/parting.hpp"
#include "model/methods.hpp"
#include "model/program/program_graph.hpp"

namespace dimscope {
namespace {

/// A graph and the way to its weights, which refers to the document.
struct Side {
  GraphPtr graph;
  DataSource data;
};

Side snapshot_side(const Trace& trace, GraphPtr graph) {
  if (trace.constants.empty()) return {std::move(graph)};
  return {std::move(graph), [&trace](const Node& node) {
            const auto found = trace.constants.find(node.constant);
            return found == trace.constants.end() ? std::nullopt : std::optional(found->second);
          }};
}

/// A weight's contents, or a delegate's blob as plain bytes.
std::optional<Array> data_in(const Program& program, const Method& method, const ProgramGraph& graph,
                             const Node& node) {
  const auto index = std::to_underlying(node.id);
  if (node.kind == NodeKind::call) {
    const std::int32_t instruction = graph.instruction_of_node[index];
    const auto* call = instruction < 0 ? nullptr : std::get_if<DelegateCall>(&method.instructions[instruction]);
    const auto blob = call ? method.delegates[call->delegate].blob : std::nullopt;
    return blob ? std::optional(Array{DType::uint8, {static_cast<std::int64_t>(blob->size())}, {0}, *blob})
                : std::nullopt;
  }
  const TensorValue* tensor =
      graph.value_of_node[index] == no_value ? nullptr : method.tensor(graph.value_of_node[index]);
  const auto bytes = tensor ? program.contents_of(*tensor) : std::nullopt;
  if (!bytes || bytes->size() < tensor->bytes()) return std::nullopt;
  return make_array(tensor->dtype, tensor->sizes, tensor->dim_order, bytes->slice(0, tensor->bytes()));
}

Side program_side(const Document& document, std::string_view name) {
  const Program& program = *document.program;
  const Method* method = within(document.path.string(), [&] { return &program.method(name); });
  const auto graph = std::make_shared<const ProgramGraph>(program_graph(*method, analyse_dataflow(*method)));
  return {graph->graph,
          [&program, method, graph](const Node& node) { return data_in(program, *method, *graph, node); }};
}

LaneId lane_in(const Document& document, std::string_view method) {
  return within(document.path.string(), [&] { return method_lane(*document.trace, method); });
}

Side last_snapshot(const Document& document, std::string_view method) {
  const std::vector<Link> links = document.trace->history(lane_in(document, method));
  if (links.empty()) fail("{}: it holds no graph", document.path.string());
  return snapshot_side(*document.trace, links.back().after);
}

StepDiff diff_sides(std::string title, const Side& before, const Side& after, Lineage lineage) {
  return {.title = std::move(title),
          .before = before.graph,
          .after = after.graph,
          .diff = diff_graphs(*before.graph, *after.graph, {lineage, before.data, after.data})};
}

/// The programs if both have one, else the nearest that each has.
StepDiff diff_ends(const Document& first, const Document& second, std::string_view method) {
  const bool programs = first.program && second.program;
  const auto end_of = [&](const Document& document) {
    if (!document.trace && !document.program) fail("{}: it holds no graph or program", document.path.string());
    return programs || !document.trace ? program_side(document, method) : last_snapshot(document, method);
  };
  const char* title = programs ? "The programs" : first.trace && second.trace ? "The last graphs" : "Graph and program";
  return diff_sides(title, end_of(first), end_of(second), Lineage::separate);
}

std::vector<LaneId> partitions_of(const Trace& trace, LaneId lane) {
  std::vector<LaneId> lanes;
  for (const LaneId i : trace.lane_ids()) {
    if (trace.lanes[i].kind == LaneKind::partition && trace.lanes[i].parent == lane) lanes.push_back(i);
  }
  return lanes;
}

/// An unseeded model has other weights in every run, which should not hide what the compiler did.
void play_down_data(GraphDiff& diff) {
  for (NodeChange& change : diff.changes) {
    for (FieldChange& field : change.fields) field.incidental = field.incidental || field.field == "data";
    put_notable_first(change.fields);
  }
}

/// Finds the first pass after which two compiles differ, in the method itself or inside a backend.
class PartingSearch {
 public:
  PartingSearch(const Trace& first, const Trace& second) : first_(first), second_(second) {}

  void search(LaneId lane_first, LaneId lane_second) {
    const std::vector<StepPair> step_pairs = align_lanes(first_, lane_first, second_, lane_second);
    if (step_pairs.empty()) return;
    if (first_.lanes[lane_first].kind == LaneKind::method) {
      const auto has_other_data = [](const NodeChange& change) { return change.field("data") != nullptr; };
      other_weights_ = std::ranges::any_of(diff_at(step_pairs.front()).diff.changes, has_other_data);
    }
    const auto parting =
        find_parting(step_pairs, [this](const StepPair& step_pair) { return matters(diff_at(step_pair).diff); });
    if (!parting) return;
    const StepPair& step_pair = step_pairs[parting->step_pair];
    if (!found_ || (parting->lasts && !lasts_) || (parting->lasts == lasts_ && is_earlier(step_pair, *found_))) {
      found_ = step_pair;
      lasts_ = parting->lasts;
    }
  }

  /// `end` is how the two compiles end.
  void report(StepDiff end, Comparison& comparison) const {
    if (other_weights_) {
      comparison.remarks.emplace_back("The two models have other weights from the start.");
      play_down_data(end.diff);
    }
    const auto emitter = std::ranges::find(second_.steps, StepKind::emitter, &Step::kind);
    if (!lasts_ && matters(end.diff) && emitter != second_.steps.end()) {
      comparison.parts_at = end.pass = emitter->name;
    } else if (found_) {
      comparison.parts_at = found_->pass;
      comparison.step_diffs.push_back(diff_at(*found_));
      if (!found_->step_first || !found_->step_second) {
        comparison.remarks.push_back(fmt::format(
            "Only {} runs {} at this point.", found_->step_first ? comparison.before : comparison.after, found_->pass));
      }
      if (!lasts_) comparison.remarks.emplace_back("Later passes bring them together again.");
      if (found_->first == end.before && found_->second == end.after) return;
    }
    comparison.step_diffs.push_back(std::move(end));
  }

 private:
  static bool is_earlier(const StepPair& a, const StepPair& b) {
    if (a.step_first && b.step_first) return a.step_first < b.step_first;
    return a.step_second && b.step_second && a.step_second < b.step_second;
  }

  [[nodiscard]] StepDiff diff_at(const StepPair& step_pair) const {
    StepDiff step_diff = diff_sides("After " + step_pair.pass, snapshot_side(first_, step_pair.first),
                                    snapshot_side(second_, step_pair.second), Lineage::separate);
    if (other_weights_) play_down_data(step_diff.diff);
    step_diff.pass = step_pair.pass;
    step_diff.step_before = step_pair.step_first;
    step_diff.step_after = step_pair.step_second;
    return step_diff;
  }

  /// Each release has meta keys of its own, which are no sign of a parting.
  [[nodiscard]] bool matters(const GraphDiff& diff) const {
    const auto field_matters = [this](const FieldChange& change) {
      const bool one_sided_key = change.field.starts_with("extras.") && !(change.before.text && change.after.text);
      return !change.incidental && !(one_sided_key && first_.release != second_.release);
    };
    return std::ranges::any_of(diff.changes, [&](const NodeChange& change) {
      return change.kind != ChangeKind::changed || std::ranges::any_of(change.fields, field_matters);
    });
  }

  const Trace& first_;
  const Trace& second_;
  bool other_weights_ = false;
  std::optional<StepPair> found_;
  bool lasts_ = false;
};

void note_other_methods(const Document& first, const Document& second, Comparison& comparison) {
  std::set<std::string> names;
  for (const Document* document : {&first, &second}) {
    if (!document->program) continue;
    for (const Method& method : document->program->methods) {
      if (&method != &document->program->method()) names.insert(method.name);
    }
  }
  if (names.empty()) return;
  comparison.remarks.push_back(
      fmt::format("Not compared: {}. Choose a method with --method.", listed({names.begin(), names.end()})));
}

std::string step_label(const Document& document, std::string_view when, StepId step) {
  return fmt::format("{} {} {}", document.path.filename().string(), when, document.trace->label_of(step));
}

}  // namespace

bool Comparison::differs() const {
  return std::ranges::any_of(step_diffs, [](const StepDiff& step_diff) { return !step_diff.diff.empty(); });
}

Comparison compare_pass(const Document& document, StepId step) {
  const Trace& trace = *document.trace;
  const Step& call = trace.steps.at(step);
  StepDiff step_diff = diff_sides("What " + trace.label_of(step) + " changed", snapshot_side(trace, call.before),
                                  snapshot_side(trace, call.after), Lineage::shared);
  step_diff.pass = call.name;
  step_diff.step_before = step_diff.step_after = step;
  Comparison comparison{
      step_label(document, "before", step), step_label(document, "after", step), {std::move(step_diff)}};
  comparison.file = document.path;
  if (call.failure) comparison.remarks.push_back("The pass raised " + *call.failure);
  if (const auto runs = std::ranges::count(trace.steps, call.name, &Step::name); runs > 1) {
    comparison.remarks.push_back(fmt::format("{0} ran {1} times; {0}#{1} names its last run.", call.name, runs));
  }
  return comparison;
}

Comparison compare_steps(const Document& first, StepId from, const Document& second, StepId to) {
  const Trace& earlier = *first.trace;
  const Trace& later = *second.trace;
  StepDiff step_diff =
      diff_sides(fmt::format("From {} to {}", earlier.label_of(from), later.label_of(to)),
                 snapshot_side(earlier, earlier.steps[from].after), snapshot_side(later, later.steps[to].after),
                 &earlier == &later ? Lineage::shared : Lineage::separate);
  step_diff.pass = later.steps[to].name;
  step_diff.step_before = from;
  step_diff.step_after = to;
  return {.before = step_label(first, "after", from),
          .after = step_label(second, "after", to),
          .step_diffs = {std::move(step_diff)},
          .file = second.path};
}

Comparison compare_documents(const Document& first, const Document& second, std::string_view method) {
  Comparison comparison{.before = first.path.string(), .after = second.path.string(), .file = second.path};
  StepDiff end = diff_ends(first, second, method);
  if (first.trace && second.trace) {
    const LaneId lane_first = lane_in(first, method);
    const LaneId lane_second = lane_in(second, method);
    PartingSearch search(*first.trace, *second.trace);
    search.search(lane_first, lane_second);
    const std::vector<LaneId> ours = partitions_of(*first.trace, lane_first);
    const std::vector<LaneId> theirs = partitions_of(*second.trace, lane_second);
    for (std::size_t i = 0; i < ours.size() && ours.size() == theirs.size(); ++i) search.search(ours[i], theirs[i]);
    search.report(std::move(end), comparison);
  } else {
    comparison.step_diffs.push_back(std::move(end));
  }
  if (method.empty()) note_other_methods(first, second, comparison);
  return comparison;
}

}  // namespace dimscope
