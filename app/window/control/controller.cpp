#include "app/window/control/controller.hpp"

#include <algorithm>
#include <utility>

#include "app/window/control/editor.hpp"
#include "app/window/control/exports.hpp"
#include "model/base/error.hpp"
#include "views/state/commands.hpp"
#include "views/state/navigation.hpp"

namespace dimscope {
namespace {

/// Forgets everything about the open file.
void clear_document(AppState& state) {
  state = {.settings = std::move(state.settings),
           .examples = std::move(state.examples),
           .log = std::move(state.log),
           .quit = state.quit};
}

void keep_choices(AppState& state, const AppState& earlier) {
  state.target = earlier.target;
  state.main_tab = earlier.main_tab;
  state.lower_tab = earlier.lower_tab;
  state.is_lower_asked_for = earlier.is_lower_asked_for;
  state.filling = earlier.filling;
  state.query = earlier.query;
  state.overlay = earlier.overlay;
  state.inputs = earlier.inputs;
  state.breakpoints = earlier.breakpoints;
  state.tensor_look = earlier.tensor_look;
  state.diagram = {earlier.diagram.fold_depth, earlier.diagram.folded, earlier.diagram.unfolded};
}

std::optional<StepId> first_varied_step(const Subject& subject, const VariantChoices& variants) {
  const auto is_chosen = [&](const Variant& variant) { return variants.contains(variant.pass); };
  const auto found = std::ranges::find_if(subject.step_ids, [&](StepId step_id) {
    return subject.step(step_id) != nullptr &&
           std::ranges::any_of(variants_for_step(subject.step(step_id)->name), is_chosen);
  });
  return found == subject.step_ids.end() ? std::nullopt : std::optional(*found);
}

void tell_of_trace(AppState& state, const Trace& trace) {
  for (const std::string& note : trace.notes) state.log.push_back({note});
  for (const std::string& remark : trace.remarks) announce(state, {remark});
  if (trace.replayed && !trace.stopped.empty()) announce(state, {"The replay stopped: " + trace.stopped});
}

}  // namespace

Controller::Controller(Host host) : host_(std::move(host)) {
  for (auto& worker : workers_) {
    worker = std::make_unique<Worker>(host_.wake, [this](const std::string& message) { report_error(message); });
  }
  try {
    if (!host_.settings_file.empty()) state_.settings = saved_settings_ = read_settings(host_.settings_file);
  } catch (const Error& error) {
    // The next save replaces the file, which may be a newer release's or need only a small repair.
    const auto backup = std::filesystem::path(host_.settings_file) += ".bak";
    std::error_code uncopied;
    copy_file(host_.settings_file, backup, std::filesystem::copy_options::overwrite_existing, uncopied);
    announce(state_, {fmt::format("Using the default settings. {}", error.what())});
  }
  try {
    if (!host_.examples_folder.empty()) state_.examples = read_examples(host_.examples_folder);
  } catch (const Error& error) {
    announce(state_, {fmt::format("There are no examples. {}", error.what())});
  }
}

void Controller::apply(Action action) {
  try {
    std::visit([this](const auto& chosen) { perform(chosen); }, action);
  } catch (const std::exception& error) {
    report_error(error.what());
  }
  derive();
}

void Controller::finish_frame(Actions& actions) {
  std::erase_if(state_.cues, [&](Cue cue) { return state_.scene_is_current || !waits_for_scene(cue); });
  state_.file_wanted.reset();
  for (Action& action : actions.take()) apply(std::move(action));
}

bool Controller::poll() {
  bool any = false;
  for (const auto& worker : workers_) {
    // Deriving at once cancels the other workers' results for a subject that this one has just replaced.
    if (!worker->poll()) continue;
    derive();
    any = true;
  }
  const auto busy = std::ranges::find_if(workers_, [](const auto& worker) { return worker->activity().has_value(); });
  state_.activity = busy == workers_.end() ? std::nullopt : (*busy)->activity();
  return any;
}

void Controller::drain() {
  do {
    for (const auto& worker : workers_) worker->wait();
  } while (poll());
}

bool Controller::watch_file() {
  if (!state_.subject || !state_.settings.reload_on_change || workers_[loading]->activity() || !watch_.poll()) {
    return false;
  }
  apply(action::Reload{});
  return true;
}

void Controller::shut_down() {
  workers_[writing]->wait();
  save_settings();
}

void Controller::report_error(const std::string& message) { announce(state_, {message, true}); }

/// The weights are mapped, so after a write to the file they are another model's, or zeros.
void Controller::require_unchanged_file() const {
  if (watch_.is_stale()) fail("{} has changed on disk; reload it first (Ctrl+R)", request_.path.string());
}

void Controller::save_settings() {
  if (host_.settings_file.empty() || state_.settings == saved_settings_) return;
  try {
    write_settings(host_.settings_file, state_.settings);
    saved_settings_ = state_.settings;
  } catch (const Error& error) {
    state_.log.push_back({error.what(), true});
  }
}

void Controller::perform(const action::Edit& edit) { edit(state_); }

void Controller::perform(const action::Open& open) { start_loading(open.request, Arrival::fresh); }

void Controller::perform(const action::Drop& drop) {
  if (drop.files.empty()) return;
  const std::filesystem::path extension = drop.files.front().extension();
  if (state_.has_program() && drop.files.size() == 1 &&
      (extension == ".npz" || extension == ".npy" || is_directory(drop.files.front()))) {
    perform(action::UseFile{FileUse::inputs, drop.files.front()});
  } else if (state_.has_program() && std::ranges::all_of(drop.files, is_side_file)) {
    start_loading(with_files(request_, drop.files), Arrival::in_place);
  } else {
    start_loading(with_files({}, drop.files), Arrival::fresh);
  }
}

void Controller::perform(const action::Reload&) { start_loading(request_, Arrival::in_place); }

void Controller::perform(const action::ChooseMethod& choice) {
  OpenRequest request = request_;
  request.method = choice.name;
  start_loading(request, Arrival::in_place);
}

void Controller::perform(const action::TryVariants& trial) {
  OpenRequest request = request_;
  request.variants = trial.variants;
  request.baseline.clear();
  start_loading(request, trial.variants.empty() ? Arrival::in_place : Arrival::beside);
}

void Controller::perform(const action::SwapSides&) {
  start_loading({.path = request_.baseline, .baseline = request_.path, .release = request_.release}, Arrival::beside);
}

void Controller::perform(const action::Close&) {
  workers_[loading]->cancel();
  clear_document(state_);
}

void Controller::perform(const action::UseFile& file) {
  if (file.use == FileUse::open) {
    start_loading({.path = file.path}, Arrival::fresh);
  } else if (file.use == FileUse::compare) {
    start_loading({.path = file.path, .baseline = request_.path, .release = request_.release}, Arrival::beside);
  } else if (file.use == FileUse::inputs) {
    state_.inputs = {InputSource::file, file.path, state_.inputs.order};
    end_run();
    mention(state_, "The next run takes its inputs from " + file.path.filename().string());
  } else if (file.use == FileUse::timings) {
    OpenRequest request = request_;
    request.timings = file.path;
    start_loading(request, Arrival::in_place);
  } else {
    start_export(file.use, file.path);
  }
}

void Controller::perform(const action::Move& move) {
  require_unchanged_file();
  if (!debugger_) debugger_ = std::make_shared<Debugger>(state_.subject, state_.target, state_.inputs);
  workers_[reading]->cancel();
  workers_[running]->append("Running", [this, move, debugger = debugger_,
                                        breakpoints = state_.breakpoints](const Worker::Progress& progress) {
    return [this, outcome = debugger->move(move, breakpoints, progress)] { take_run(outcome); };
  });
}

void Controller::perform(const action::EndRun&) { end_run(); }

void Controller::perform(const action::Cancel&) {
  if (state_.running) {
    workers_[running]->interrupt();
    return;
  }
  for (const Job job : {loading, writing, checking, reading, counting, sifting, ranking, trying}) {
    workers_[job]->cancel();
  }
  if (!workers_[laying_out]->activity()) return;
  cancel_layout();
  // Go back to the choices that gave what is on screen.
  if (!state_.scene) {
    clear_document(state_);
    return;
  }
  state_.step_id = state_.scene->step_id();
  state_.diagram = state_.scene->request.diagram;
  state_.query = state_.scene->request.query;
  scene_inputs_ = {};
}

void Controller::perform(const action::Copy& copy) {
  if (host_.copy) host_.copy(copy.text);
  state_.status = "Copied: " + copy.text.substr(0, copy.text.find('\n'));
}

void Controller::perform(const action::OpenInEditor& open) {
  const std::optional<std::filesystem::path> file = find_source(open.source, request_.path);
  if (!file) {
    fail("{} is no Python file beside {} or in the working folder", open.source.file,
         request_.path.filename().string());
  }
  if (host_.edit) host_.edit(*file, open.source.line);
}

void Controller::start_loading(const OpenRequest& request, Arrival arrival, const std::string& greeting) {
  workers_[loading]->replace("Opening " + request.path.filename().string(),
                             [=, this](const Worker::Progress& progress) {
                               return [=, this, loaded = load(request, progress.stop)] {
                                 install(request, loaded, arrival);
                                 if (!greeting.empty()) announce(state_, {greeting});
                               };
                             });
}

void Controller::install(const OpenRequest& request, Loaded loaded, Arrival arrival) {
  if (!state_.subject) arrival = Arrival::fresh;
  const AppState earlier = state_;
  // A warning about the settings would otherwise vanish before it is seen.
  const auto banner = earlier.subject || !earlier.banner || earlier.banner->is_error ? std::nullopt : earlier.banner;
  const bool has_new_timings = arrival == Arrival::fresh || request.timings != request_.timings;
  clear_document(state_);
  request_ = request;
  watch_ = std::move(loaded.watch);
  state_.banner = banner;
  state_.subject = std::move(loaded.subject);
  state_.baseline = std::move(loaded.baseline);
  state_.variants = request.variants;
  state_.step_id = state_.baseline ? state_.subject->last_step() : state_.subject->opening_step();
  state_.log.push_back({"Opened " + request.path.string()});
  if (state_.subject->document->trace) tell_of_trace(state_, *state_.subject->document->trace);
  if (!loaded.problem.empty()) {
    report_error(loaded.problem);
    request_.timings.clear();
  }

  if (arrival == Arrival::fresh) {
    arrive_afresh();
  } else {
    return_to(earlier);
  }
  if (has_new_timings && state_.subject->has_device_times()) state_.overlay = OverlayKind::time;
  if (!state_.baseline || arrival == Arrival::in_place) return;
  state_.main_tab = MainTab::compare;
  show_lower(state_, request.variants.empty() ? LowerTab::changes : LowerTab::findings);
}

void Controller::arrive_afresh() {
  const Release release = request_.release.value_or(state_.subject->document->default_release());
  state_.target = {release, request_.kernels, request_.rule};
  const auto is_this = [&](const BundledExample& example) { return example.request.path == request_.path; };
  if (std::ranges::none_of(state_.examples, is_this)) state_.settings.remember(request_.path);
  save_settings();
  if (!request_.view.empty()) perform(std::get<action::Edit>(command("view." + request_.view).action(state_)));
  find_place(request_.pass, request_.node, Arrival::fresh);
}

void Controller::return_to(const AppState& earlier) {
  keep_choices(state_, earlier);
  // A file that was exported again with another release is checked against that one.
  const Release release = state_.subject->document->default_release();
  if (earlier.target.release == earlier.subject->document->default_release()) state_.target.release = release;
  const Located selected = earlier.selection ? earlier.subject->follow(*earlier.selection, earlier.step_id) : Located{};
  // A replay names its nodes afresh, but keeps their ids.
  const bool is_replay = !state_.variants.empty() || !earlier.variants.empty();
  const bool same_ids = selected && is_replay && earlier.subject->step(earlier.step_id) != nullptr;
  const std::string name = selected && !same_ids ? selected.node->name : "";
  find_place(earlier.subject->label(earlier.step_id), name, Arrival::in_place);
  if (same_ids) show_node(state_, {state_.step_id, selected.node->id});
}

void Controller::find_place(const std::string& pass, const std::string& node, Arrival arrival) {
  const Subject& subject = *state_.subject;
  const bool is_asked = arrival == Arrival::fresh;
  auto step_id = subject.step_labelled(pass);
  if (!step_id && !pass.empty() && is_asked) report_error(fmt::format("{}: there is no pass {}", subject.title, pass));
  if (!step_id) step_id = first_varied_step(subject, state_.variants);
  state_.step_id = step_id.value_or(state_.step_id);
  open_lone_delegate(state_);

  const auto found = node.empty() ? std::nullopt : node_named(subject, state_.step_id, node);
  if (!found && !node.empty() && is_asked) report_error(fmt::format("{}: there is no node {}", subject.title, node));
  if (found) show_node(state_, *found);
  awaiting_fault_ = is_asked && !step_id && !found && !state_.baseline ? std::optional(state_.step_id) : std::nullopt;
}

void Controller::start_export(FileUse use, const std::filesystem::path& path) {
  if (use == FileUse::fix || use == FileUse::reduce) require_unchanged_file();
  const Export write = prepare_export(state_, use, path);
  workers_[writing]->append("Writing " + path.filename().string(), [this, write](const Worker::Progress& progress) {
    return [this, outcome = write(progress.stop)] { take_export(outcome); };
  });
}

void Controller::take_export(const Exported& exported) {
  for (const std::string& remark : exported.remarks) state_.log.push_back({remark});
  if (exported.is_refusal) {
    report_error(exported.message);
  } else if (exported.opens) {
    start_loading(*exported.opens, Arrival::fresh, exported.message);
  } else {
    mention(state_, exported.message);
  }
}

void Controller::take_run(const Debugger::Outcome& outcome) {
  if (watch_.is_stale()) {
    end_run();
    report_error(fmt::format("{} changed on disk during the run, which is dropped", request_.path.string()));
    return;
  }
  state_.run = outcome.view;
  awaiting_fault_.reset();
  show_diagnosis(outcome.diagnosis ? outcome.diagnosis : checked_, outcome.diagnosis != nullptr);
  if (outcome.view->state != Run::State::paused) state_.log.push_back({outcome.view->summary});
  const auto stop = outcome.view->stopped_at;
  if (stop) show_instruction(state_, *stop);
  if (!outcome.diagnosis || !outcome.diagnosis->has_error()) return;
  const auto& findings = outcome.diagnosis->findings;
  const auto here = std::ranges::find_if(findings, [&](const Finding& finding) {
    return stop && finding.instruction == static_cast<std::int32_t>(*stop);
  });
  if (here != findings.end()) state_.finding = here - findings.begin();
  if (!stop) show_finding(state_, 0);
}

void Controller::end_run() {
  workers_[running]->cancel();
  debugger_.reset();
  state_.run.reset();
  const bool has_times = state_.subject && state_.subject->has_device_times();
  if (state_.overlay == OverlayKind::error || (state_.overlay == OverlayKind::time && !has_times)) {
    state_.overlay = OverlayKind::changes;
  }
  if (state_.diagnosed_by_run) show_diagnosis(checked_, false);
}

}  // namespace dimscope
