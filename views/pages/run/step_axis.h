#pragma once

#include <QStringList>

#include "model/answers/series/series.h"

namespace loupe {

class ColumnChart;
class CurveChart;

enum class StepMeasure : uint8_t { Rms, Largest, Nans, Change };

QString titleOf(StepMeasure measure);
/// Nothing where it was not measured. NaN where no value is finite.
std::optional<double> valueOf(const std::optional<StepValues>& values, StepMeasure measure);

/// "step 500", and that it has been deleted if so.
QString stepText(const Series& series, int step);
/// Gives the chart a column for each step.
void setStepColumns(ColumnChart& chart, const Series& series);
/// Draws the loss between those columns, and hides the chart if there is none.
void showLoss(CurveChart& chart, const std::shared_ptr<const Series>& series);

}  // namespace loupe
