#include "views/pages/run/run_views.h"

#include <algorithm>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/pages/run/histogram_strip.h"
#include "views/pages/run/run_map.h"
#include "views/parts/export/picture_offer.h"
#include "views/parts/plot/curve_chart.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/setting.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {
namespace {

constexpr std::array kStepMeasures{StepMeasure::Rms, StepMeasure::Largest, StepMeasure::Nans,
                                   StepMeasure::Change};

void showCurve(CurveChart& chart, const std::shared_ptr<const Series>& series, int tensor,
               StepMeasure measure) {
  std::vector<CurveChart::Point> points;
  Interval range{HUGE_VAL, 0};
  for (const auto& values : series->tensors[tensor].values) {
    const auto value = valueOf(values, measure);
    points.push_back({static_cast<double>(points.size()) + 0.5, value});
    if (value > 0) range = {std::min(range.low, value.value_or(0)), std::max(range.high, value.value_or(0))};
  }
  chart.setHidden(measure == StepMeasure::Nans && range.high == 0);
  setStepColumns(chart, *series);
  const auto scale = range.high > 10 * range.low ? CurveChart::Scale::Logarithmic : CurveChart::Scale::Linear;
  chart.setCurve(std::move(points), scale, [=](int step) {
    const auto value = valueOf(series->tensors[tensor].values[step], measure);
    return QString("%1\n%2: %3")
        .arg(stepText(*series, step), titleOf(measure),
             value ? qt(rounded(*value, 6)) : CurveChart::tr("not measured"));
  });
}

}  // namespace

RunViews::RunViews(JobQueue& jobs)
    : TabbedPage({View::Overview, View::Values}), counting_(jobs, tr("Counting values")) {
  auto* pages = new QStackedWidget;
  pages->addWidget(makeOverview());
  pages->addWidget(scrolled(makeCurves(), tr("Curves")));
  QVBoxLayout* column = flushColumn(this);
  column->addWidget(tabs());
  column->addWidget(pages, 1);
  connect(this, &TabbedPage::viewChanged, this, [this, pages] {
    pages->setCurrentIndex(tabs()->currentIndex());
    refreshCurves();
  });
}

CurveChart* RunViews::addLogged(QWidget* page, LoggedMeasure measure) {
  auto* chart = new CurveChart(titleOf(measure));
  chart->setObjectName(titleOf(measure).toLower());
  chart->setMinimumHeight(5 * fontMetrics().height());
  chart->hide();
  qobject_cast<QVBoxLayout*>(page->layout())->addWidget(chart, 1);
  connect(chart, &TileMap::itemClicked, this,
          [this](int step) { emit stepClicked(step, tensor_.value_or(0)); });
  return chart;
}

QWidget* RunViews::makeOverview() {
  auto* legend = new Legend;
  map_ = new RunMap(*legend);
  measure_->setObjectName("runMeasure");
  for (const StepMeasure measure : kStepMeasures) measure_->addItem(titleOf(measure));
  remember(measure_, "run/measure");
  auto* page = new QWidget;
  QVBoxLayout* column = flushColumn(page);
  QHBoxLayout* controls = addControlRow(column);
  addCaptioned(
      controls, tr("Colour by"), measure_,
      tr("RMS and NaNs cover all of a layer's values; the others are those of its most extreme tensor"));
  controls->addStretch();
  column->addWidget(map_, 3);
  addControlRow(column)->addWidget(legend);
  QList<QWidget*> parts{map_, legend};
  for (const LoggedMeasure measure :
       {LoggedMeasure::Loss, LoggedMeasure::LearningRate, LoggedMeasure::GradientNorm})
    parts << (logsUnderMap_[measure] = addLogged(page, measure));
  offerPicture(page, tr("Map"), {parts});
  connect(measure_, &QComboBox::currentIndexChanged, this, &RunViews::refreshMap);
  connect(map_, &RunMap::cellClicked, this, &RunViews::stepClicked);
  return page;
}

QWidget* RunViews::makeCurves() {
  auto* page = new QWidget;
  QVBoxLayout* column = flushColumn(page);
  addControlRow(column)->addWidget(name_ = new TextLine, 1);
  QList<QWidget*> charts;
  const auto add = [&](ColumnChart* chart, int stretch) {
    chart->setMinimumHeight((3 + 2 * stretch) * fontMetrics().height());
    column->addWidget(charts.emplace_back(chart), stretch);
    connect(chart, &TileMap::itemClicked, this,
            [this](int step) { emit stepClicked(step, tensor_.value_or(0)); });
  };
  for (const StepMeasure measure : kStepMeasures) {
    CurveChart* chart = curves_[measure] = new CurveChart(titleOf(measure));
    chart->setTitle(titleOf(measure));
    add(chart, 1);
  }
  add(histograms_ = new HistogramStrip, 2);
  charts << (lossUnderCurves_ = addLogged(page, LoggedMeasure::Loss));
  offerPicture(page, tr("Curves"), {QList<QWidget*>{name_} + charts});
  return page;
}

void RunViews::display(std::shared_ptr<const Series> series, std::vector<int> tensors) {
  series_ = std::move(series);
  tensors_ = std::move(tensors);
  for (const auto& [measure, chart] : logsUnderMap_) showLogged(*chart, series_, measure);
  showLogged(*lossUnderCurves_, series_, LoggedMeasure::Loss);
  refreshMap();
}

void RunViews::showTensor(std::optional<int> tensor) {
  tensor_ = tensor;
  refreshCurves();
}

void RunViews::refreshMap() {
  if (!series_) return;
  map_->display(series_, tensors_, kStepMeasures[measure_->currentIndex()]);
  map_->setMargin(map_->labelWidth());
  for (const auto& [measure, chart] : logsUnderMap_) chart->setMargin(map_->labelWidth());
}

void RunViews::refreshCurves() {
  counting_.abandon();
  if (!series_ || currentView() != View::Values) return;
  histograms_->display(series_, {});
  if (!tensor_) {
    name_->setHint(tr("Select a tensor"));
    for (const auto& [measure, chart] : curves_) chart->setColumns({});
    return;
  }
  name_->setText(qt(printable(series_->tensors[*tensor_].name, 300)));
  for (const auto& [measure, chart] : curves_) showCurve(*chart, series_, *tensor_, measure);
  counting_.start(
      [series = series_, tensor = *tensor_](const Work& work) {
        return histogramsOf(*series, series->tensors[tensor], work);
      },
      [this](HistogramsOverTime histograms) { histograms_->display(series_, std::move(histograms)); });
}

}  // namespace loupe
