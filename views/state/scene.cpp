#include "views/state/scene.hpp"

#include <algorithm>

#include "model/base/error.hpp"
#include "views/state/marks.hpp"
#include "views/state/node_rows.hpp"
#include "views/state/tensor_view.hpp"

namespace dimscope {
namespace {

DataSource weights_of(const Subject& subject, StepId step_id) {
  return [&subject, step_id](const Node& node) -> std::optional<Array> {
    try {
      return constant_of(subject, {step_id, node.id});
    } catch (const Error&) {
      return std::nullopt;
    }
  };
}

void compare(StepScene& scene, const StepScene* previous) {
  if (!scene.before.graph) return;
  if (previous != nullptr && previous->graph == scene.graph && previous->before.graph == scene.before.graph) {
    scene.diff = previous->diff;
    return;
  }
  MatchOptions options{.lineage = scene.before.lineage};
  // Snapshots name their weights by content. A program's have to be read.
  if (scene.subject().step(scene.step_id()) == nullptr || scene.before.subject->step(scene.before.step_id) == nullptr) {
    options.data_before = weights_of(*scene.before.subject, scene.before.step_id);
    options.data_after = weights_of(scene.subject(), scene.step_id());
  }
  scene.diff = std::make_shared<GraphDiff>(diff_graphs(*scene.before.graph, *scene.graph, options));
}

/// The graph in a delegate's blob.
Subgraphs delegate_body(const Subject& subject, const Node& node) {
  const GraphPtr body = subject.blob_of(node.id);
  return body ? Subgraphs{{node.extras.at("backend"), body}} : Subgraphs();
}

DiagramPtr lay_out(const StepScene& scene, const StepScene* previous, const std::stop_token& stop) {
  DiagramContext context{.stop = stop};
  if (previous != nullptr && previous->request.subject == scene.request.subject) {
    if (previous->graph == scene.graph && previous->request.diagram == scene.request.diagram) return previous->diagram;
    const StepId program = scene.subject().program_step();
    if ((previous->step_id() == program) == (scene.step_id() == program)) context.previous = previous->diagram.get();
  }
  if (scene.step_id() == scene.subject().program_step()) {
    context.bodies_of = [&](const Node& node) { return delegate_body(scene.subject(), node); };
  }
  return make_diagram(scene.graph, scene.request.diagram, context);
}

/// The earlier graph is laid out after the later one's pattern, so that the two read alike.
DiagramPtr lay_out_before(const StepScene& scene, const StepScene* previous, const std::stop_token& stop) {
  if (previous != nullptr && previous->diagram_before && previous->diagram == scene.diagram &&
      previous->before.graph == scene.before.graph) {
    return previous->diagram_before;
  }
  NodeMatching backwards;
  for (const NodePtr& node : scene.graph->nodes()) {
    if (const auto before = scene.diff->matching.before_of(node->id)) backwards.add(node->id, *before);
  }
  DiagramOptions options = scene.request.diagram;
  options.focus.clear();
  options.opened.clear();
  for (const NodeId id : scene.request.diagram.focus) {
    if (const auto before = backwards.after_of(id)) options.focus.push_back(*before);
  }
  for (const NodeId id : scene.request.diagram.opened) {
    if (const auto before = backwards.after_of(id)) options.opened.insert(*before);
  }
  return make_diagram(scene.before.graph, options,
                      {.previous = scene.diagram.get(), .matching = &backwards, .stop = stop});
}

void decorate(StepScene& scene, const StepScene* previous) {
  const SceneRequest& request = scene.request;
  const bool same_graphs = previous != nullptr && previous->graph == scene.graph && previous->diff == scene.diff;
  const bool same_rows = same_graphs && previous->request.query == request.query &&
                         previous->request.other_values == request.other_values &&
                         previous->request.diagram.opened == request.diagram.opened;
  scene.rows = same_rows ? previous->rows : std::make_shared<NodeRows>(list_nodes(scene));
  if (scene.diff) {
    scene.change_groups =
        same_graphs ? previous->change_groups : std::make_shared<std::vector<ChangeGroup>>(group_changes(*scene.diff));
  }
  const bool same_overlay = same_graphs && previous->request.overlay == request.overlay &&
                            previous->request.dark == request.dark && previous->request.run == request.run &&
                            previous->request.accuracy == request.accuracy;
  scene.overlay = same_overlay ? previous->overlay : std::make_shared<Overlay>(overlay_for(scene));
  scene.marks = marks_for(scene);
  if (request.diagnosis && request.finding) {
    scene.path = path_at(scene.subject(), request.diagnosis->findings[*request.finding], scene.step_id());
  }
  if (scene.diagram_before) {
    scene.changes_before = change_overlay(*scene.diff, Side::before, graph_palette(request.dark));
    scene.changes_after = change_overlay(*scene.diff, Side::after, graph_palette(request.dark));
  }
}

std::string step_title(const Subject& subject, StepId step_id, bool names_file) {
  const std::string title =
      subject.step(step_id) != nullptr ? "after " + subject.label(step_id) : subject.label(step_id);
  if (!names_file) return title;
  return subject.document->trace ? fmt::format("{}, {}", subject.title, title) : subject.title;
}

}  // namespace

Earlier earlier_than(const SubjectPtr& subject, StepId step_id, const std::optional<Baseline>& baseline) {
  if (!baseline) {
    const GraphPtr graph = subject->graph_before(step_id);
    if (!graph || graph->size() == 0) return {};
    return {subject, step_id, graph, "before " + subject->label(step_id)};
  }
  const Subject& other = *baseline->subject;
  const StepId theirs =
      baseline->step_id.value_or(other.step_labelled(subject->label(step_id)).value_or(other.last_step()));
  const bool same_file = baseline->subject == subject;
  const bool same_ids = same_file && (subject->step(step_id) == nullptr) == (other.step(theirs) == nullptr);
  return {baseline->subject, theirs, other.graph(theirs), step_title(other, theirs, !same_file),
          same_ids ? Lineage::shared : Lineage::separate};
}

const Mark* StepScene::mark_of(NodeId id) const {
  const auto found = marks.find(id);
  return found == marks.end() ? nullptr : &found->second;
}

ScenePtr make_scene(const SceneRequest& request, const ScenePtr& previous, const std::stop_token& stop) {
  auto scene = std::make_shared<StepScene>();
  scene->request = request;
  scene->graph = request.subject->graph(request.step_id);
  scene->before = earlier_than(request.subject, request.step_id, request.baseline);
  scene->title =
      step_title(*request.subject, request.step_id, request.baseline && scene->before.subject != request.subject);
  scene->has_specs = std::ranges::any_of(scene->graph->nodes(), [](const NodePtr& node) { return node->spec.present; });
  scene->module_depth = deepest_module(*scene->graph);
  compare(*scene, previous.get());
  scene->diagram = lay_out(*scene, previous.get(), stop);
  if (scene->diagram && scene->diff && request.draws_before) {
    scene->diagram_before = lay_out_before(*scene, previous.get(), stop);
  }
  if (stop.stop_requested()) return nullptr;
  decorate(*scene, previous.get());
  return scene;
}

/// In the window blue is for links and yellow for warnings, so layouts and changes take other hues than in a report.
GraphPalette graph_palette(bool dark) {
  GraphPalette palette = dark ? GraphPalette::dark() : GraphPalette::light();
  palette.channels_last = Color::hex(dark ? 0x4fd0dc : 0x00737f);
  palette.other_order = Color::hex(dark ? 0xc4a5ff : 0x6b42c9);
  palette.changed = Color::hex(dark ? 0xa85a88 : 0xd884b6);
  palette.current = palette.selection;
  return palette;
}

}  // namespace dimscope
