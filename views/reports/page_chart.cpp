#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "views/reports/escape.hpp"
#include "views/reports/page.hpp"

namespace dimscope::page {
namespace {

// In the units of the drawing, which the style sheet scales.
constexpr double width = 960;
constexpr double height = 380;
constexpr double left = 90;
constexpr double right = width - 20;
constexpr double top = 36;
constexpr double bottom = height - 110;
constexpr double tick = 10;
/// A value far above the rest would flatten them, and is drawn at this one.
constexpr double ceiling = 80;

class ChartDrawing {
 public:
  explicit ChartDrawing(const Chart& chart) : chart_(chart), highest_(chart.goal) {
    for (const Series& series : chart.series) {
      for (const std::optional<double>& value : series.values) {
        lowest_ = std::min(lowest_, value.value_or(0));
        highest_ = std::max(highest_, value.value_or(0));
      }
    }
    lowest_ = tick * std::floor(std::max(lowest_, -ceiling) / tick);
    highest_ = tick * (std::floor(std::clamp(highest_, 0.0, ceiling - 1) / tick) + 1);
  }

  [[nodiscard]] std::string svg() const {
    std::string body = axes();
    for (std::size_t i = 0; i < chart_.series.size(); ++i) body += series(i);
    return fmt::format(R"(<svg class="chart" viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)", width, height,
                       escape_markup(chart_.caption), body);
  }

 private:
  [[nodiscard]] double x_of(std::size_t index) const {
    return left + (right - left) * (static_cast<double>(index) + 0.5) / static_cast<double>(chart_.labels.size());
  }
  [[nodiscard]] double y_of(double value) const {
    return bottom - (bottom - top) * (std::clamp(value, lowest_, highest_) - lowest_) / (highest_ - lowest_);
  }

  [[nodiscard]] std::string level(double value, std::string_view style) const {
    return fmt::format(R"(<path class="{}" d="M{} {:.1f}H{}"/>)", style, left, y_of(value), right);
  }

  [[nodiscard]] std::string axes() const {
    constexpr std::size_t most_labels = 36;
    constexpr std::size_t longest_label = 24;
    std::string svg;
    for (int step = 0; lowest_ + step * tick <= highest_; ++step) {
      const double value = lowest_ + step * tick;
      svg += level(value, "grid") + fmt::format(R"(<text x="{}" y="{:.1f}" text-anchor="end">{} {}</text>)", left - 8,
                                                y_of(value) + 4, value, chart_.unit);
    }
    for (std::size_t i = 0; i < chart_.labels.size(); i += 1 + chart_.labels.size() / most_labels) {
      const std::string& label = chart_.labels[i];
      const std::string end = label.size() > longest_label ? "…" + label.substr(label.size() - longest_label) : label;
      svg += fmt::format(R"svg(<text transform="translate({:.1f} {}) rotate(-40)" text-anchor="end">{}</text>)svg",
                         x_of(i) + 4, bottom + 14, escape_markup(end));
    }
    return svg + level(chart_.goal, "goal");
  }

  [[nodiscard]] std::string series(std::size_t index) const {
    constexpr double legend_step = 200;
    const Series& series = chart_.series[index];
    const double legend = left + legend_step * static_cast<double>(index);
    std::string dots = fmt::format(R"(<circle cx="{}" cy="16" r="4"/><text x="{}" y="20">{}</text>)", legend + 4,
                                   legend + 14, escape_markup(series.name));
    std::string points;
    for (const auto& [i, value] : std::views::enumerate(series.values)) {
      if (!value) continue;
      points += fmt::format("{:.1f},{:.1f} ", x_of(i), y_of(*value));
      dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5"><title>{}: {:.1f} {}</title></circle>)", x_of(i),
                          y_of(*value), escape_markup(chart_.labels[i]), *value, chart_.unit);
    }
    const std::string line = index == 0 ? fmt::format(R"(<polyline points="{}"/>)", points) : "";
    return fmt::format(R"(<g class="{}">{}{}</g>)", index == 0 ? "line" : "dots", line, dots);
  }

  const Chart& chart_;
  double lowest_ = 0;
  double highest_;
};

}  // namespace

std::string to_svg(const Chart& chart) { return ChartDrawing(chart).svg(); }

}  // namespace dimscope::page
