#pragma once

#include <QStringList>

#include "model/answers/series/series.h"

namespace loupe {

class ColumnChart;
class CurveChart;

enum class StepMeasure : uint8_t { Rms, Largest, Nans, Change };
enum class LoggedMeasure : uint8_t { Loss, LearningRate, GradientNorm };

QString titleOf(StepMeasure measure);
QString titleOf(LoggedMeasure measure);
/// Nothing where it was not measured. NaN where no value is finite.
std::optional<double> valueOf(const std::optional<StepValues>& values, StepMeasure measure);

/// "step 500", and that it has been deleted if so.
QString stepText(const Series& series, int step);
/// Gives the chart a column for each step.
void setStepColumns(ColumnChart& chart, const Series& series);
/// Draws it between those columns, and hides the chart if it was not logged.
void showLogged(CurveChart& chart, const std::shared_ptr<const Series>& series, LoggedMeasure measure);

}  // namespace loupe
