#include "views/pages/run/step_axis.h"

#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/plot/curve_chart.h"

namespace loupe {
namespace {

/// Between the middles of the columns around it, or beyond the first or the last at the pace of the nearest
/// two.
double positionAmong(const std::vector<Series::Step>& steps, int64_t number) {
  const auto next = std::clamp(std::ranges::lower_bound(steps, number, {}, &Series::Step::number),
                               steps.begin() + 1, steps.end() - 1);
  const auto gap = static_cast<double>(std::max<int64_t>(next->number - next[-1].number, 1));
  return static_cast<double>(next - steps.begin()) + 0.5 +
         (static_cast<double>(number) - static_cast<double>(next->number)) / gap;
}

}  // namespace

QString titleOf(StepMeasure measure) {
  constexpr std::array kTitles{"RMS", "Largest value", "NaNs", "Change since the step before"};
  return kTitles[static_cast<size_t>(measure)];
}

QString titleOf(LoggedMeasure measure) {
  constexpr std::array kTitles{"Loss", "Learning rate", "Gradient norm"};
  return kTitles[static_cast<size_t>(measure)];
}

std::optional<double> valueOf(const std::optional<StepValues>& values, StepMeasure measure) {
  if (!values) return std::nullopt;
  if (measure == StepMeasure::Nans) return static_cast<double>(values->nan);
  if (values->finite == 0 && values->nan + values->inf > 0) return NAN;
  if (measure == StepMeasure::Change) return values->change;
  return measure == StepMeasure::Rms ? values->rms : values->maxAbs;
}

QString stepText(const Series& series, int step) {
  return QString("step %1%2")
      .arg(series.steps[step].number)
      .arg(series.steps[step].isGone ? " (deleted)" : "");
}

void setStepColumns(ColumnChart& chart, const Series& series) {
  QStringList labels;
  for (const Series::Step& step : series.steps) labels << QString::number(step.number);
  chart.setColumns(labels);
  const std::optional<int> bad = series.trouble ? std::optional(series.trouble->step) : std::nullopt;
  chart.setMarked(bad, ColumnChart::Shade::SinceColumnBefore);
}

void showLogged(CurveChart& chart, const std::shared_ptr<const Series>& series, LoggedMeasure measure) {
  constexpr std::array kLogs{&Series::Log::loss, &Series::Log::learningRate, &Series::Log::gradientNorm};
  const std::vector<Series::Logged>& log = series->log.*kLogs[static_cast<size_t>(measure)];
  std::vector<CurveChart::Point> points;
  for (const auto& [step, value] : log) {
    const double position = series->steps.size() > 1 ? positionAmong(series->steps, step) : -1;
    if (position >= 0 && position <= static_cast<double>(series->steps.size()))
      points.push_back({position, value});
  }
  chart.setHidden(points.empty());
  chart.setTitle(titleOf(measure));
  setStepColumns(chart, *series);
  // One spike of the norm would flatten all the rest.
  const auto scale =
      measure == LoggedMeasure::GradientNorm ? CurveChart::Scale::Logarithmic : CurveChart::Scale::Linear;
  chart.setCurve(std::move(points), scale, [series, &log, measure](int step) {
    const auto after = std::ranges::upper_bound(log, series->steps[step].number, {}, &Series::Logged::step);
    if (after == log.begin()) return stepText(*series, step);
    return titleOf(measure).toLower() +
           qt(fmt::format(" {} at step {}", rounded(after[-1].value, 4), after[-1].step));
  });
}

}  // namespace loupe
