#include "views/panels/accuracy_plots.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "passes/diagnosis/wording/accuracy_words.hpp"
#include "views/panels/plots.hpp"
#include "views/panels/widgets.hpp"
#include "views/reports/accuracy_report.hpp"

namespace dimscope {
namespace {

/// A figure far above the rest would flatten them, and is drawn at this one.
constexpr double ceiling = 80;

std::vector<double> along(const AccuracyView& view, std::optional<double> LayerAccuracy::* figure) {
  std::vector<double> values;
  for (const LayerAccuracy* layer : view.in_graph_order) {
    values.push_back(layer->*figure ? std::clamp(*(layer->*figure), -ceiling, ceiling) : NAN);
  }
  return values;
}

void draw_level(const char* label, double at, ImU32 colour, ImPlotInfLinesFlags flags = 0) {
  ImPlot::SetNextLineStyle(plot_colour(colour), em(0.1F));
  ImPlot::PlotInfLines(label, &at, 1, flags);
}

void point_at_layer(const Frame& frame, const AccuracyView& view) {
  const auto position = std::llround(ImPlot::GetPlotMousePos().x);
  if (!ImPlot::IsPlotHovered() || position < 0 || position >= std::ssize(view.in_graph_order)) return;
  const LayerAccuracy& layer = *view.in_graph_order[position];
  ImGui::SetTooltip("%s",
                    fmt::format("{}\nIn the quantized model: {}\nOn exact inputs: {}\nIn float, the output gains {}",
                                module_label(layer.module), decibels_text(layer.sqnr), decibels_text(layer.own_sqnr),
                                gain_text(layer.gain))
                        .c_str());
  if (was_plot_clicked()) frame.actions.select(view.node_of(layer));
}

void set_up_legend() {
  ImPlot::SetupLegend(ImPlotLocation_NorthWest, ImPlotLegendFlags_Outside | ImPlotLegendFlags_Horizontal);
}

constexpr ImPlotFlags plain = ImPlotFlags_NoMenus | ImPlotFlags_NoBoxSelect | ImPlotFlags_NoMouseText;

}  // namespace

void draw_sqnr_chart(const Frame& frame, const AccuracyView& view, const LayerAccuracy* selected) {
  constexpr double margin = 4;
  const std::vector<double> so_far = along(view, &LayerAccuracy::sqnr);
  const std::vector<double> own = along(view, &LayerAccuracy::own_sqnr);
  Interval extent{0, view.accuracy->goal()};
  for (const std::vector<double>* values : {&so_far, &own}) {
    for (const double value : *values) extent = {std::fmin(extent.lowest, value), std::fmax(extent.highest, value)};
  }
  if (!ImPlot::BeginPlot(fmt::format("##sqnr {}", so_far.size()).c_str(), {-1, -1}, plain)) return;
  set_up_legend();
  set_up_index_axis("layer, in graph order", -0.5, static_cast<double>(so_far.size()) - 0.5, false);
  ImPlot::SetupAxis(ImAxis_Y1, "SQNR, dB", ImPlotAxisFlags_Lock);
  ImPlot::SetupAxisLimits(ImAxis_Y1, extent.lowest - margin, extent.highest + margin, ImPlotCond_Always);
  if (selected != nullptr) draw_level("##selected", static_cast<double>(selected->position), palette().muted);
  ImPlot::SetNextLineStyle(plot_colour(palette().accent), em(0.13F));
  ImPlot::SetNextMarkerStyle(ImPlotMarker_Circle, em(0.15F));
  ImPlot::PlotLine("In the model", so_far.data(), static_cast<int>(so_far.size()), 1, 0, ImPlotLineFlags_SkipNaN);
  ImPlot::SetNextMarkerStyle(ImPlotMarker_Diamond, em(0.22F), plot_colour(palette().changed), 1,
                             plot_colour(palette().changed));
  ImPlot::PlotScatter("On exact inputs", own.data(), static_cast<int>(own.size()));
  draw_level("Goal", view.accuracy->goal(), palette().warning, ImPlotInfLinesFlags_Horizontal);
  point_at_layer(frame, view);
  ImPlot::EndPlot();
  landmark("accuracy", "chart");
}

void draw_rounding(const RoundedTensor& tensor) {
  constexpr double floor = 0.5;  // Of the counts, on a scale that has no 0.
  const Histogram& histogram = tensor.profile.exact;
  if (histogram.range().empty()) return empty_state("No values", "None of this tensor's values is finite.");
  const Interval quantized =
      tensor.levels ? Interval{tensor.levels->lowest, tensor.levels->highest} : tensor.profile.rounded;
  const Interval extent{std::min(quantized.lowest, histogram.range().lowest),
                        std::max(quantized.highest, histogram.range().highest)};
  const double margin = std::max(0.04 * extent.width(), 1e-12);
  const double top = 2 * std::ranges::max(histogram.counts());
  std::vector<double> edges;
  std::vector<double> counts;
  for (std::size_t bin = 0; bin <= Histogram::bin_count; ++bin) {
    edges.push_back(histogram.left_of(bin));
    counts.push_back(bin < Histogram::bin_count ? std::max(histogram.counts()[bin], floor) : floor);
  }
  if (!ImPlot::BeginPlot("##rounding", {-1, -1}, plain)) return;
  set_up_legend();
  ImPlot::SetupAxes("value", "count", ImPlotAxisFlags_Lock | ImPlotAxisFlags_NoGridLines, ImPlotAxisFlags_Lock);
  ImPlot::SetupAxisScale(ImAxis_Y1, ImPlotScale_Log10);
  ImPlot::SetupAxesLimits(extent.lowest - margin, extent.highest + margin, floor, top, ImPlotCond_Always);
  ImPlot::SetNextFillStyle(plot_colour(palette().accent), 0.6F);
  ImPlot::SetNextLineStyle(plot_colour(palette().accent), 0);
  ImPlot::PlotStairs("Float values", edges.data(), counts.data(), static_cast<int>(edges.size()),
                     ImPlotStairsFlags_Shaded);
  const double ends[] = {quantized.lowest, quantized.highest};
  const double tops[] = {top, top};
  ImPlot::SetNextFillStyle(plot_colour(palette().warning), 0.1F);
  ImPlot::PlotShaded("Quantized range", ends, tops, 2, floor);
  for (const double end : ends) draw_level("Quantized range", end, palette().warning);
  ImPlot::EndPlot();
  landmark("accuracy", "histogram");
}

}  // namespace dimscope
