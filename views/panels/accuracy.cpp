#include <imgui_internal.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/base/text.hpp"
#include "passes/diagnosis/wording/accuracy_words.hpp"
#include "views/panels/accuracy_plots.hpp"
#include "views/panels/controls.hpp"
#include "views/panels/split.hpp"
#include "views/reports/accuracy_report.hpp"

namespace dimscope {
namespace {

ImU32 colour_of_output(const OutputAccuracy& output, double goal) {
  if (!output.sqnr) return palette().muted;
  if (*output.sqnr < broken_sqnr) return palette().error;
  return *output.sqnr < goal || output.dead ? palette().warning : palette().good;
}

void draw_outputs(const std::vector<OutputAccuracy>& outputs, const Accuracy& accuracy) {
  const auto sqnr = [](const OutputAccuracy& output) {
    return std::pair(output.sqnr.value_or(HUGE_VAL), !output.dead);
  };
  const auto worst = std::ranges::min_element(outputs, {}, sqnr);
  if (worst == outputs.end()) return;
  const std::string name = outputs.size() == 1 ? "" : fmt::format("Output {}: ", worst - outputs.begin());
  const auto font = Scoped::font(bold_font());
  elided(name + output_text(*worst), colour_of_output(*worst, accuracy.goal()));
}

void draw_summary(const Frame& frame, const Accuracy& accuracy) {
  muted(accuracy_caption(accuracy) + ":");
  same_line_if_fits(em(12));
  draw_outputs(accuracy.outputs, accuracy);
  command_button(frame, "accuracy.suggest", "Tick the suggested");
  ImGui::SameLine();
  command_button(frame, "accuracy.clear", "Clear");
  ImGui::SameLine();
  command_button(frame, "accuracy.copy", "Copy as Python");
  ImGui::SameLine();
  const AppState& state = frame.state;
  if (state.in_float.empty()) return elided(plan_text(accuracy));
  muted(fmt::format("With {} in float:", counted(state.in_float.size(), "module")));
  ImGui::SameLine();
  if (!state.float_trial) return muted("…");
  draw_outputs(state.float_trial->outputs, accuracy);
  landmark("accuracy", "trial");
}

std::string tensor_label(const LayerAccuracy& layer, std::size_t index) {
  const RoundedTensor& tensor = layer.tensors[index];
  return fmt::format("{}: {}, {}", module_label(layer.module), describe(tensor),
                     decibels_text(tensor.profile.noise.decibels()));
}

void draw_layer_tensors(const LayerAccuracy& layer, AccuracyViewport& viewport) {
  if (std::exchange(viewport.plotted, &layer) != &layer || viewport.tensor >= layer.tensors.size()) {
    viewport.tensor = layer.worst_tensor;
  }
  if (layer.tensors.empty()) return;
  ImGui::SetNextItemWidth(-1);
  if (ImGui::BeginCombo("##tensor", nullptr, ImGuiComboFlags_CustomPreview)) {
    for (std::size_t i = 0; i < layer.tensors.size(); ++i) {
      const auto id = Scoped::id(i);
      if (row(i == viewport.tensor)) viewport.tensor = i;
      text(tensor_label(layer, i));
    }
    ImGui::EndCombo();
  }
  if (ImGui::BeginComboPreview()) {
    text(tensor_label(layer, viewport.tensor));
    ImGui::EndComboPreview();
  }
  draw_rounding(layer.tensors[viewport.tensor]);
}

SortKey sort_key(const LayerAccuracy& layer, std::string_view column) {
  if (column == "Gain") return {layer.gain};
  if (column == "Own SQNR") return {layer.own_sqnr.value_or(NAN)};
  if (column == "Reason") return {static_cast<double>(layer.reason)};
  return {static_cast<double>(layer.position)};
}

void draw_layer(const Frame& frame, const AccuracyView& view, const LayerAccuracy& layer, bool is_selected) {
  ImGui::TableNextColumn();
  bool is_ticked = frame.state.in_float.contains(layer.module);
  {
    const auto small = Scoped::style(ImGuiStyleVar_FramePadding, {0, 0});
    const auto box = Scoped::colour(ImGuiCol_FrameBg, palette().border);
    if (ImGui::Checkbox("##float", &is_ticked)) {
      frame.actions.edit([module = layer.module](AppState& state) {
        if (!state.in_float.insert(module).second) state.in_float.erase(module);
      });
    }
  }
  landmark("float", layer.module);
  ImGui::TableNextColumn();
  if (row(is_selected)) frame.actions.select(view.node_of(layer));
  landmark("layer", layer.module);
  elided_name(module_label(layer.module));
  if (ImGui::TableNextColumn()) {
    mono(fmt::format("{:>9}", gain_text(layer.gain)), layer.gain >= 1 ? palette().good : palette().muted);
  }
  if (ImGui::TableNextColumn()) mono(fmt::format("{:>8}", decibels_text(layer.own_sqnr)));
  if (ImGui::TableNextColumn()) elided(describe_reason(layer), layer.reason == Reason::rounding ? palette().muted : 0);
}

void draw_layers(const Frame& frame, const AccuracyView& view, const LayerAccuracy* selected, RowOrder& order) {
  const std::vector<LayerAccuracy>& layers = view.accuracy->layers;
  const auto columns = {Column{"Float", 2.4F, ImGuiTableColumnFlags_NoSort | ImGuiTableColumnFlags_NoHide},
                        Column{"Layer", -1, ImGuiTableColumnFlags_NoHide}, Column{"Gain", 5.2F}, Column{"Own SQNR", 6},
                        Column{"Reason", -2.2F}};
  if (!begin_table("layers", columns)) return;
  order.update(layers.size(), frame.state.accuracy,
               [&](std::size_t index, std::string_view column) { return sort_key(layers[index], column); });
  order.draw_rows(selected == nullptr ? std::nullopt : std::optional<std::size_t>(selected - layers.data()),
                  [&](std::size_t index) { draw_layer(frame, view, layers[index], &layers[index] == selected); });
  ImGui::EndTable();
}

}  // namespace

void draw_accuracy(const Frame& frame, AccuracyViewport& viewport) {
  if (!frame.state.accuracy) {
    if (frame.state.activity) return empty_state("Trying each layer in float…", "Esc cancels.");
    return empty_state("The layers are not ranked", "Open this tab again to rank them.");
  }
  const AccuracyView& view = *frame.state.accuracy;
  if (!view.accuracy) return empty_state("No accuracy to show", view.obstacle);
  const LayerAccuracy* selected =
      frame.state.selection ? view.layer_of(frame.subject(), *frame.state.selection) : nullptr;
  draw_summary(frame, *view.accuracy);
  const auto draw_plots = [&] {
    split(
        frame, "accuracy plots", Split::side_by_side, 0.56F, [&] { draw_sqnr_chart(frame, view, selected); },
        [&] { draw_layer_tensors(selected != nullptr ? *selected : view.accuracy->layers.front(), viewport); });
  };
  const float share = std::min(0.55F, em(26) / ImGui::GetContentRegionAvail().y);
  split(frame, "accuracy", Split::stacked, share, draw_plots,
        [&] { draw_layers(frame, view, selected, viewport.layers); });
}

}  // namespace dimscope
