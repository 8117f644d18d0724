// The half of the controller that keeps derived state up to date. Each function starts work only if its inputs changed.

#include <utility>

#include "app/window/control/chosen_inputs.hpp"
#include "app/window/control/controller.hpp"
#include "model/base/error.hpp"
#include "passes/diagnose.hpp"
#include "views/reports/overview_tables.hpp"
#include "views/state/marks.hpp"
#include "views/state/navigation.hpp"

namespace dimscope {
namespace {

bool is_fault(const Finding& finding) {
  return finding.severity != Severity::note && finding.kind != FindingKind::unchecked;
}

TensorViewPtr view_of_changed_file() {
  return std::make_shared<TensorView>(TensorView{.remark = "The file has changed on disk. Reload it (Ctrl+R)."});
}

OtherValues other_values_at(const Subject& subject, StepId step_id, const Target& target, const InputChoice& inputs) {
  if (subject.step(step_id) == nullptr) return {.obstacle = "The program has no pass before it. Pick one on the left."};
  try {
    return {nodes_with_other_values(*subject.document->trace, step_id, graph_inputs_for(subject, inputs, target))};
  } catch (const Error& error) {
    return {.obstacle = fmt::format("We cannot compute the values at this pass: {}.", error.what())};
  }
}

AccuracyView rank_layers(const Subject& subject, const Target& target, const InputChoice& inputs,
                         const Worker::Progress& progress) {
  if (subject.document->format != Format::trace) {
    return {.obstacle = "Only a trace holds the float model. Record one with: python -m dimscope SCRIPT.py"};
  }
  try {
    std::optional<Accuracy> accuracy =
        rank_accuracy(*subject.document, subject.method_name, target, batches_for(subject, inputs), progress);
    return accuracy ? view_accuracy(*std::move(accuracy))
                    : AccuracyView{.obstacle = "Nothing in this method is quantized."};
  } catch (const Error& error) {
    return {.obstacle = fmt::format("We cannot tell what quantization costs this model: {}.", error.what())};
  }
}

}  // namespace

void Controller::derive() {
  derive_diagnosis();
  if (run_inputs_(state_.subject, state_.target, state_.inputs)) end_run();
  state_.running = workers_[running]->activity().has_value();
  derive_passes();
  derive_accuracy();
  derive_float_trial();
  derive_other_values();
  derive_layouts();
  derive_scene();
  if (state_.cued(Cue::first_match)) {
    std::erase(state_.cues, Cue::first_match);
    if (const auto match = adjacent_match(state_, Direction::forward)) show_row(state_, *match);
    derive_scene();
  }
  note_place(state_);
  derive_sources();
  derive_users();
  derive_history();
  derive_tensor();
  derive_pictures();
  derive_memory();
  derive_overview();
  derive_diff_overview();
}

void Controller::show_diagnosis(DiagnosisPtr diagnosis, bool of_run) {
  state_.diagnosed_by_run = of_run;
  if (diagnosis == state_.diagnosis) return;
  state_.diagnosis = std::move(diagnosis);
  state_.finding.reset();
  if (state_.diagnosis && !state_.diagnosis->findings.empty() && is_fault(state_.diagnosis->findings.front())) {
    state_.finding = 0;
  }
}

void Controller::derive_diagnosis() {
  if (!check_inputs_(state_.subject, state_.target)) return;
  workers_[checking]->cancel();
  checked_.reset();
  show_diagnosis(nullptr, false);
  if (!state_.subject) return;

  // A file of graphs is compiled by the release in question, not only run by it.
  const Document& document = *state_.subject->document;
  const bool is_replay = document.format == Format::exported_program && document.trace && document.trace->replayed;
  if (is_replay && document.trace->release != state_.target.release && request_.release != state_.target.release) {
    request_.release = state_.target.release;
    start_loading(request_, Arrival::in_place);
  }
  workers_[checking]->append("Checking", [this, subject = state_.subject,
                                          target = state_.target](const Worker::Progress&) {
    const MethodChoice methods = MethodChoice::all_from(subject->method_name);
    auto diagnosis = seen_from(
        *subject, within(subject->title, [&] { return check_document(*subject->document, methods, target); }));
    return [this, diagnosis] {
      checked_ = diagnosis;
      if (!state_.diagnosed_by_run) show_diagnosis(diagnosis, false);
      const bool has_not_moved = std::exchange(awaiting_fault_, std::nullopt) == state_.step_id && !state_.selection;
      if (has_not_moved && state_.finding) show_finding(state_, 0);
    };
  });
}

void Controller::derive_passes() {
  if (count_inputs_(state_.subject)) {
    workers_[counting]->cancel();
    if (state_.subject && state_.subject->document->trace) {
      workers_[counting]->append(
          "Comparing the passes", [this, subject = state_.subject](const Worker::Progress& progress) {
            return [this, counts = count_changes(*subject, progress.stop)] { state_.counts = counts; };
          });
    }
  }
  PassFilter& filter = state_.pass_filter;
  filter.show_idle = state_.settings.show_idle_passes;
  filter.kept = {state_.step_id};
  if (state_.diagnosis) {
    for (const Finding& finding : state_.diagnosis->findings) {
      if (finding.step && is_fault(finding)) filter.kept.insert(*finding.step);
    }
  }
  if (pass_inputs_(state_.subject, filter) && state_.subject) state_.passes = list_passes(*state_.subject, filter);
}

void Controller::derive_scene() {
  const SceneRequest request{.subject = state_.subject,
                             .step_id = state_.step_id,
                             .baseline = state_.baseline,
                             .diagram = state_.diagram,
                             .draws_before = state_.main_tab == MainTab::compare,
                             .query = state_.query,
                             .overlay = state_.overlay,
                             .dark = state_.settings.dark,
                             .diagnosis = state_.diagnosis,
                             .finding = state_.finding,
                             .run = state_.run,
                             .breakpoints = state_.breakpoints,
                             .accuracy = state_.accuracy,
                             .other_values = state_.other_values};
  if (!scene_inputs_(request)) return;
  state_.scene_is_current = false;
  // A layout of the same graph that is under way is worth waiting for: the new scene will take it over.
  const bool same_layout = pending_scene_.subject == request.subject && pending_scene_.step_id == request.step_id &&
                           pending_scene_.diagram == request.diagram;
  if (!same_layout) cancel_layout();
  pending_scene_ = request;
  if (!state_.subject) return;
  workers_[laying_out]->append("Laying out the graph",
                               [this, request, latest = latest_scene_](const Worker::Progress& progress) {
                                 const ScenePtr scene = make_scene(request, *latest, progress.stop);
                                 if (scene) *latest = scene;
                                 return [this, scene] {
                                   if (!scene) return;
                                   state_.scene = scene;
                                   state_.scene_is_current = scene->request == pending_scene_;
                                 };
                               });
}

void Controller::cancel_layout() {
  workers_[laying_out]->cancel();
  latest_scene_ = std::make_shared<ScenePtr>(state_.scene);
}

void Controller::derive_history() {
  if (!history_inputs_(state_.subject, state_.selection)) return;
  workers_[tracing]->cancel();
  state_.history.clear();
  if (!state_.selection) return;
  workers_[tracing]->append("Following the node", [this, subject = state_.subject,
                                                   node = *state_.selection](const Worker::Progress& progress) {
    return [this, history = history_of(*subject, node, progress.stop)] { state_.history = history; };
  });
}

void Controller::derive_tensor() {
  std::optional<TensorRequest> request;
  if (state_.lower_tab == LowerTab::tensor && state_.selection) {
    request = {state_.subject, state_.step_id, *state_.selection, state_.inside_delegate.node,
               state_.target,  state_.inputs,  state_.run};
  }
  if (!tensor_inputs_(request, state_.running)) return;
  workers_[reading]->cancel();
  if (!request) state_.tensor.reset();
  if (!request || state_.running) return;
  if (watch_.is_stale()) {
    state_.tensor = view_of_changed_file();
    return;
  }
  const auto debugger = state_.run ? debugger_ : nullptr;
  workers_[reading]->append("Computing the tensor", [this, debugger, request](const Worker::Progress& progress) {
    auto view = std::make_shared<TensorView>(read_tensor(*request, debugger.get(), progress.stop));
    return [this, view] {
      state_.tensor = watch_.is_stale() ? view_of_changed_file() : view;
      if (view->worst) state_.tensor_look.element = *view->worst;
    };
  });
}

void Controller::derive_other_values() {
  const bool is_wanted = state_.subject && state_.query.sieve == NodeSieve::values_changed;
  if (!other_values_inputs_(is_wanted ? state_.subject : nullptr, state_.step_id, state_.inputs)) return;
  workers_[sifting]->cancel();
  state_.other_values.reset();
  if (!is_wanted) return;
  workers_[sifting]->append(
      "Comparing values", [this, subject = state_.subject, step_id = state_.step_id, target = state_.target,
                           inputs = state_.inputs](const Worker::Progress&) {
        auto found = std::make_shared<const OtherValues>(other_values_at(*subject, step_id, target, inputs));
        return [this, found] { state_.other_values = found; };
      });
}

void Controller::derive_layouts() {
  const bool is_wanted = state_.subject && state_.main_tab == MainTab::layouts;
  const std::optional<LaneId> lane = is_wanted ? lane_at(*state_.subject, state_.step_id) : std::nullopt;
  if (!layouts_inputs_(is_wanted ? state_.subject : nullptr, lane, state_.diagnosis)) return;
  workers_[charting]->cancel();
  state_.layouts.reset();
  if (!is_wanted) return;
  workers_[charting]->append("Mapping the layouts", [this, lane, subject = state_.subject,
                                                     diagnosis = state_.diagnosis](const Worker::Progress&) {
    auto map = std::make_shared<const LayoutMap>(map_layouts(*subject, lane, diagnosis.get()));
    return [this, map] { state_.layouts = map; };
  });
}

void Controller::derive_users() {
  const Located selected = state_.inside_delegate ? state_.inside_delegate : state_.selected();
  if (!users_inputs_(selected.node, selected.graph)) return;
  state_.users.clear();
  if (!selected) return;
  for (const NodePtr& node : selected.graph->nodes()) {
    if (std::ranges::contains(node->inputs(), selected.node->id)) state_.users.push_back(node->id);
  }
}

void Controller::derive_sources() {
  const bool is_wanted = state_.subject && state_.lower_tab == LowerTab::source;
  if (!source_inputs_(is_wanted ? state_.subject : nullptr, state_.step_id, state_.selection)) return;
  state_.sources.clear();
  if (!is_wanted) return;
  const Subject& subject = *state_.subject;
  const Located selected = state_.selection ? subject.follow(*state_.selection, state_.step_id) : Located{};
  const auto add = [&](const std::string& title, const SourceLine& line) {
    if (line.known()) state_.sources.push_back(view_source(title, line, subject.document->path));
  };
  if (selected) add("Your line", selected.node->source);
  const Step* step = subject.step(state_.step_id);
  if (step == nullptr) return;
  const bool is_made_here = selected && !locate(step->before, selected.node->id) && selected.node->made_at.known();
  add("The pass", step->failed_at.known() ? step->failed_at : is_made_here ? selected.node->made_at : step->defined_at);
}

void Controller::derive_pictures() {
  if (!picture_inputs_(state_.tensor, state_.tensor_look)) return;
  workers_[painting]->cancel();
  if (!state_.tensor || !state_.tensor_look.is_picture()) {
    state_.pictures.reset();
    return;
  }
  workers_[painting]->append(
      "Drawing the tensor", [this, view = state_.tensor, look = state_.tensor_look](const Worker::Progress& progress) {
        auto pictures = std::make_shared<TensorPictures>(make_pictures(view, look, progress.stop));
        return [this, pictures] { state_.pictures = pictures; };
      });
}

void Controller::derive_accuracy() {
  if (accuracy_inputs_(state_.subject, state_.target, state_.inputs)) {
    workers_[ranking]->cancel();
    state_.accuracy.reset();
    accuracy_wanted_ = {};
  }
  const bool is_wanted =
      state_.subject && (state_.main_tab == MainTab::accuracy || state_.overlay == OverlayKind::gain);
  if (!accuracy_wanted_(is_wanted) || !is_wanted || state_.accuracy || workers_[ranking]->activity()) return;
  workers_[ranking]->append("Ranking the layers", [this, subject = state_.subject, target = state_.target,
                                                   inputs = state_.inputs](const Worker::Progress& progress) {
    auto view = std::make_shared<const AccuracyView>(rank_layers(*subject, target, inputs, progress));
    return [this, view] { state_.accuracy = view; };
  });
}

void Controller::derive_float_trial() {
  if (!trial_inputs_(state_.accuracy, state_.in_float)) return;
  workers_[trying]->cancel();
  state_.float_trial.reset();
  if (!state_.accuracy || state_.in_float.empty()) return;
  workers_[trying]->append("Trying them in float", [this, subject = state_.subject, inputs = state_.inputs,
                                                    modules = state_.in_float](const Worker::Progress& progress) {
    auto trial = std::make_shared<const FloatTrial>(
        try_in_float(*subject->document, subject->method_name, batches_for(*subject, inputs), modules, progress));
    return [this, trial] { state_.float_trial = trial; };
  });
}

void Controller::derive_overview() {
  const bool is_wanted = state_.subject && state_.main_tab == MainTab::overview;
  if (!overview_inputs_(is_wanted ? state_.subject : nullptr)) return;
  workers_[surveying]->cancel();
  state_.overview.reset();
  if (!is_wanted) return;
  workers_[surveying]->append("Weighing the model", [this, subject = state_.subject](const Worker::Progress&) {
    auto tables = std::make_shared<const std::vector<page::Table>>(overview_tables(*subject));
    return [this, tables] { state_.overview = tables; };
  });
}

void Controller::derive_diff_overview() {
  const bool is_wanted =
      state_.baseline && state_.baseline->subject != state_.subject && state_.lower_tab == LowerTab::changes;
  const SubjectPtr other = is_wanted ? state_.baseline->subject : nullptr;
  if (!diff_overview_inputs_(other, state_.subject, state_.target)) return;
  workers_[weighing]->cancel();
  state_.diff_overview.reset();
  if (!is_wanted) return;
  workers_[weighing]->append("Running both", [this, other, subject = state_.subject,
                                              target = state_.target](const Worker::Progress&) {
    Target earlier = target;
    if (other->document->trace) earlier.release = other->document->trace->release;
    const auto overview = overview_of({*other->document, earlier}, {*subject->document, target}, subject->method_name);
    return [this, overview] {
      state_.diff_overview = overview ? std::make_shared<const DiffOverview>(*overview) : nullptr;
    };
  });
}

void Controller::derive_memory() {
  const bool is_wanted = state_.main_tab == MainTab::memory && state_.has_program();
  if (!memory_inputs_(state_.subject, is_wanted)) return;
  workers_[mapping]->cancel();
  if (!is_wanted || state_.memory) return;
  workers_[mapping]->append("Mapping the memory", [this, subject = state_.subject](const Worker::Progress&) {
    auto view = std::make_shared<const std::vector<ArenaMap>>(
        map_arenas(*subject->document->program, *subject->method, subject->flow));
    return [this, view] { state_.memory = view; };
  });
}

}  // namespace dimscope
