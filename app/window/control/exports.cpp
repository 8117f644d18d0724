#include "app/window/control/exports.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "model/formats/npy.hpp"
#include "model/formats/side_files.hpp"
#include "passes/repair/repair.hpp"
#include "views/reports/comparison_report.hpp"
#include "views/reports/report.hpp"
#include "views/reports/svg.hpp"

namespace dimscope {
namespace {

constexpr std::size_t most_remarks_shown = 3;

using Render = std::function<std::string()>;

void protect(const AppState& state, const std::filesystem::path& path) {
  std::vector<std::filesystem::path> models{state.subject->document->path};
  if (state.baseline) models.push_back(state.baseline->subject->document->path);
  protect_models(path, models);
  protect_files(path, std::vector{state.inputs.file, state.subject->document->data_path});
}

Render findings_report(const AppState& state, const std::filesystem::path& path) {
  if (!state.diagnosis) fail("the check has not finished, so there is no report to write");
  Report report{state.subject->document, state.subject->method_name, state.target, state.diagnosed_by_run,
                *state.diagnosis};
  if (state.accuracy) report.accuracy = state.accuracy->accuracy;
  return [report, format = report_format_for(path)] { return render_report(report, format); };
}

/// What the before-and-after view shows.
Comparison comparison_of(const StepScene& scene) {
  const Subject& subject = scene.subject();
  const Subject& other = *scene.before.subject;
  if (!scene.request.baseline) return compare_pass(*subject.document, scene.step_id());
  if (other.step(scene.before.step_id) != nullptr && subject.step(scene.step_id()) != nullptr) {
    return compare_steps(*other.document, scene.before.step_id, *subject.document, scene.step_id());
  }
  const StepDiff shown{.title = scene.title, .before = scene.before.graph, .after = scene.graph, .diff = *scene.diff};
  return {.before = scene.before.title, .after = scene.title, .step_diffs = {shown}, .file = subject.document->path};
}

Render changes_report(const AppState& state, const std::filesystem::path& path) {
  const ScenePtr scene = state.scene;
  if (!scene->diff) fail("nothing comes before this step, so there are no changes to write");
  return [scene, overview = state.diff_overview, format = report_format_for(path)] {
    return render_comparison(comparison_of(*scene), overview.get(), format);
  };
}

Render drawing(const ScenePtr& scene) {
  return [scene] {
    SceneRequest on_paper = scene->request;
    on_paper.dark = false;
    const ScenePtr light = make_scene(on_paper, scene);
    return diagram_svg(*light->diagram,
                       {.marks = &light->marks, .overlay = light->overlay.get(), .path = &light->path});
  };
}

Render tensor_file(const AppState& state) {
  if (!state.tensor || state.tensor->panes.empty()) fail("no tensor is shown, so there is none to save");
  const auto& panes = state.tensor->panes;
  return [array = panes[state.tensor_pane < panes.size() ? state.tensor_pane : 0].array] { return write_npy(array); };
}

Render renderer_for(const AppState& state, FileUse use, const std::filesystem::path& path) {
  switch (use) {
    case FileUse::report:
      return findings_report(state, path);
    case FileUse::diff:
      return changes_report(state, path);
    case FileUse::svg:
      return drawing(state.scene);
    default:
      return tensor_file(state);
  }
}

Export repair(const AppState& state, FileUse use, const std::filesystem::path& path) {
  if (!state.has_program()) fail("{} holds no program", state.subject->title);
  return [subject = state.subject, target = state.target, use, path](const std::stop_token& stop) -> Exported {
    const auto make = use == FileUse::fix ? fix_program : reduce_program;
    const RepairRequest request{.method = use == FileUse::fix ? "" : subject->method_name,
                                .target = target,
                                .keeps_bundle = path.extension() != ".pte"};
    const Repair made = within(subject->title, [&] { return make(*subject->document, request); });
    const std::string remarks = fmt::format("{}", fmt::join(made.remarks | std::views::take(most_remarks_shown), "; "));
    if (stop.stop_requested()) return {};
    if (made.pte.empty()) return {"Wrote nothing: " + remarks, true, made.remarks};
    write_file_atomically(path, made.pte);
    std::vector<std::string> files{path};
    if (!made.inputs.empty()) {
      files.push_back(inputs_path(path));
      write_file_atomically(files.back(), write_npz(made.inputs));
    }
    OpenRequest result{.path = path, .release = target.release, .kernels = target.kernels, .rule = target.rule};
    if (use == FileUse::fix) {
      result.baseline = subject->document->path;
      result.method = subject->method_name;
    }
    const char* more = made.remarks.size() > most_remarks_shown ? "; the log has more" : "";
    return {fmt::format("Wrote {}: {}{}", listed(files), remarks, more), false, made.remarks, result};
  };
}

}  // namespace

Export prepare_export(const AppState& state, FileUse use, const std::filesystem::path& path) {
  if (!state.scene) fail("nothing is open, so there is nothing to write to {}", path.string());
  protect(state, path);
  if (use == FileUse::reduce) protect(state, inputs_path(path));
  if (use == FileUse::fix || use == FileUse::reduce) return repair(state, use, path);
  return [path, render = renderer_for(state, use, path)](const std::stop_token& stop) {
    const std::string contents = render();
    if (!stop.stop_requested()) write_file_atomically(path, contents);
    return Exported{"Wrote " + path.string()};
  };
}

}  // namespace dimscope
