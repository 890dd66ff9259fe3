#include "views/parts/plot/chart.h"

#include <QAreaSeries>
#include <QBarSet>
#include <QGraphicsLayout>
#include <QHorizontalStackedBarSeries>
#include <QLineSeries>
#include <QValueAxis>

namespace loupe {

Chart::Chart() {
  chart()->legend()->hide();
  chart()->setBackgroundVisible(false);
  chart()->setMargins({});
  chart()->layout()->setContentsMargins(0, 0, 0, 0);
  for (const Qt::Alignment side : {Qt::AlignBottom, Qt::AlignLeft}) {
    auto* axis = new QValueAxis;
    axis->setVisible(false);
    chart()->addAxis(axis, side);
  }
  setBackgroundRole(QPalette::Base);
  setViewportUpdateMode(FullViewportUpdate);
  setFocusPolicy(Qt::TabFocus);
  setMouseTracking(true);
}

void Chart::setSteps(const std::vector<Steps>& all) {
  chart()->removeAllSeries();
  for (const Steps& steps : all) {
    QList<QPointF> corners;
    for (size_t i = 0; i < steps.heights.size(); ++i)
      corners << QPointF(steps.edges[i], steps.heights[i]) << QPointF(steps.edges[i + 1], steps.heights[i]);
    auto* area = new QAreaSeries;
    auto* outline = new QLineSeries(area);
    outline->replace(corners);
    area->setUpperSeries(outline);
    attach(area, {0, 1});
    area->setPen(Qt::NoPen);
    area->setBrush(steps.colour);
  }
  relayout();
}

void Chart::setStackedBars(const std::vector<BarLayer>& layers) {
  chart()->removeAllSeries();
  auto* bars = new QHorizontalStackedBarSeries;
  bars->setBarWidth(0.68);
  for (const BarLayer& layer : layers) {
    auto* set = new QBarSet({});
    set->append(QList<qreal>(layer.lengths.rbegin(), layer.lengths.rend()));
    set->setColor(layer.colour);
    set->setPen(Qt::NoPen);
    bars->append(set);
  }
  attach(bars, {-0.5, layers.front().lengths.size() - 0.5});
  relayout();
}

void Chart::attach(QAbstractSeries* series, Interval upright) {
  chart()->addSeries(series);
  for (QAbstractAxis* axis : chart()->axes()) {
    series->attachAxis(axis);
    const Interval range = axis->orientation() == Qt::Vertical ? upright : Interval{0, 1};
    axis->setRange(range.low, range.high);
  }
}

void Chart::relayout() {
  chart()->setPlotArea(plotArea());
  chart()->layout()->activate();
  viewport()->update();
}

bool Chart::event(QEvent* event) {
  // Unlike other widgets, a graphics view does not repaint for these.
  if (event->type() == QEvent::FocusIn || event->type() == QEvent::FocusOut) viewport()->update();
  return QChartView::event(event);
}

void Chart::resizeEvent(QResizeEvent* event) {
  QChartView::resizeEvent(event);
  relayout();
}

void Chart::drawBackground(QPainter* painter, const QRectF& exposed) {
  painter->fillRect(exposed, palette().base());
  paintGrid(*painter, plotArea(), bottomTicks(), leftTicks(), palette());
}

void Chart::drawForeground(QPainter* painter, const QRectF& /*exposed*/) {
  painter->setFont(font());
  paintBottomAxis(*painter, plotArea(), bottomTicks(), palette());
  paintLeftAxis(*painter, plotArea(), leftTicks(), palette());
  paintOverlay(*painter);
}

}  // namespace loupe
