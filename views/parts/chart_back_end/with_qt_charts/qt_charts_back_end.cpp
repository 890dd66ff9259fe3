// The one place that knows Qt Charts.
#include <QAreaSeries>
#include <QBarSet>
#include <QChart>
#include <QGraphicsLayout>
#include <QGraphicsScene>
#include <QHorizontalStackedBarSeries>
#include <QLineSeries>
#include <QValueAxis>

#include "views/parts/chart_back_end/common/chart_back_end.h"

namespace loupe {
namespace {

/// Its scene has no view, so that `Chart` is the same plain widget with either back end.
class QtChartsBackEnd : public ChartBackEnd {
public:
  QtChartsBackEnd() {
    scene_.addItem(chart_);
    chart_->legend()->hide();
    chart_->setBackgroundVisible(false);
    chart_->setMargins({});
    chart_->layout()->setContentsMargins(0, 0, 0, 0);
    bottom_->setVisible(false);
    upright_->setVisible(false);
    chart_->addAxis(bottom_, Qt::AlignBottom);
    chart_->addAxis(upright_, Qt::AlignLeft);
  }

  void setSteps(const std::vector<Steps>& all) override {
    chart_->removeAllSeries();
    for (const Steps& steps : all) {
      QList<QPointF> corners;
      for (size_t i = 0; i < steps.heights.size(); ++i)
        corners << QPointF(steps.edges[i], steps.heights[i]) << QPointF(steps.edges[i + 1], steps.heights[i]);
      auto* area = new QAreaSeries;
      auto* outline = new QLineSeries(area);
      outline->replace(corners);
      area->setUpperSeries(outline);
      attach(area, 0, 1);
      area->setPen(Qt::NoPen);
      area->setBrush(steps.colour);
    }
  }

  void setStackedBars(const std::vector<BarLayer>& layers) override {
    chart_->removeAllSeries();
    auto* bars = new QHorizontalStackedBarSeries;
    bars->setBarWidth(kBarThickness);
    for (const BarLayer& layer : layers) {
      auto* set = new QBarSet({});
      set->append(QList<qreal>(layer.lengths.rbegin(), layer.lengths.rend()));
      set->setColor(layer.colour);
      set->setPen(Qt::NoPen);
      bars->append(set);
    }
    attach(bars, -0.5, layers.front().lengths.size() - 0.5);
  }

  void paint(QPainter& painter, const QRectF& area) override {
    const QRectF whole(QPointF(0, 0), area.bottomRight());
    chart_->resize(whole.size());
    chart_->setPlotArea(area);
    chart_->layout()->activate();
    scene_.render(&painter, whole, whole);
  }

private:
  void attach(QAbstractSeries* series, double lowest, double highest) {
    chart_->addSeries(series);
    series->attachAxis(bottom_);
    series->attachAxis(upright_);
    bottom_->setRange(0, 1);
    upright_->setRange(lowest, highest);
  }

  /// It owns the chart, which owns the axes.
  QGraphicsScene scene_;
  QChart* chart_ = new QChart;
  QValueAxis* bottom_ = new QValueAxis;
  QValueAxis* upright_ = new QValueAxis;
};

}  // namespace

std::unique_ptr<ChartBackEnd> makeChartBackEnd() {
  return std::make_unique<QtChartsBackEnd>();
}

}  // namespace loupe
