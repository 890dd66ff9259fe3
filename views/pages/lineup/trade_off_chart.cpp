#include "views/pages/lineup/trade_off_chart.h"

#include <QPainter>
#include <algorithm>
#include <cmath>
#include <set>

#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

constexpr double kMarkRadius = 4.5;

QRectF boxAround(QPointF place, double radius) {
  return {place - QPointF(radius, radius), QSizeF(2 * radius, 2 * radius)};
}

/// At 1, 2 and 5 in each decade, or only at 1 if there are many. The range is of exponents.
Ticks logarithmicTicks(Interval range) {
  constexpr double kMostFineDecades = 3;
  Ticks ticks;
  for (auto decade = static_cast<int>(std::floor(range.low)); decade <= range.high; ++decade) {
    for (const int digit : {1, 2, 5}) {
      const double exponent = decade + std::log10(digit);
      const bool hasRoom = digit == 1 || range.high - range.low <= kMostFineDecades;
      if (hasRoom && exponent >= range.low && exponent <= range.high)
        ticks.push_back({shareOf(exponent, range), qt(rounded(std::pow(10, exponent), 4))});
    }
  }
  return ticks;
}

}  // namespace

QString titleOf(Lineup::Measure measure) {
  constexpr std::array kTitles{"error", "weighted error", "KL"};
  return TradeOffChart::tr(kTitles[static_cast<size_t>(measure)]);
}

TradeOffChart::TradeOffChart() : TileMap(tr("Size against loss")) {
  setMinimumSize(28 * fontMetrics().averageCharWidth(), 8 * fontMetrics().height());
}

void TradeOffChart::display(Lineup lineup, QStringList labels, std::optional<int64_t> limit) {
  lineup_ = std::move(lineup);
  labels_ = std::move(labels);
  limit_ = limit;
  fitRanges();
  redraw();
}

void TradeOffChart::setCurrent(std::optional<size_t> copy) {
  current_ = copy;
  update();
}

void TradeOffChart::fitRanges() {
  Interval bytes{HUGE_VAL, 0};
  losses_ = {HUGE_VAL, -HUGE_VAL};
  for (size_t copy = 0; copy < lineup_.entries().size(); ++copy) {
    const auto size = static_cast<double>(lineup_.entries()[copy].bytes);
    if (size > 0) bytes = {std::min(bytes.low, size), std::max(bytes.high, size)};
    if (const double loss = lineup_.lossOf(copy).value_or(0); loss > 0)
      losses_ = {std::min(losses_.low, std::log10(loss)), std::max(losses_.high, std::log10(loss))};
  }
  if (losses_.low > losses_.high) losses_ = {-2, -1};
  constexpr double kRoomInDecades = 0.25;
  losses_ = {losses_.low - kRoomInDecades, losses_.high + kRoomInDecades};
  if (bytes.high == 0) bytes = {0, 1};
  const int power = std::clamp(static_cast<int>(std::log2(bytes.high) / 10), 1, 3);
  unitBytes_ = std::exp2(10 * power);
  unit_ = std::array{"KiB", "MiB", "GiB"}[power - 1];
  const double room = std::max(bytes.high - bytes.low, 0.1 * bytes.high) * 0.12;
  sizes_ = {(bytes.low - room) / unitBytes_, (bytes.high + room) / unitBytes_};
}

QRectF TradeOffChart::plotArea() const {
  const int line = fontMetrics().height();
  return rect().adjusted(fontMetrics().horizontalAdvance("0.00000") + theme::kMargin,
                         line + 2 * theme::kSpacing, -theme::kMargin, -2 * (line + theme::kMargin));
}

double TradeOffChart::xOf(int64_t bytes) const {
  return plotArea().left() + shareOf(static_cast<double>(bytes) / unitBytes_, sizes_) * plotArea().width();
}

std::optional<QPointF> TradeOffChart::placeOf(size_t copy) const {
  const std::optional<double> loss = lineup_.lossOf(copy);
  if (!loss) return std::nullopt;
  // A loss of zero lies on the bottom edge.
  const double share = shareOf(std::max(std::log10(*loss), losses_.low), losses_);
  return QPointF(xOf(lineup_.entries()[copy].bytes), plotArea().bottom() - share * plotArea().height());
}

void TradeOffChart::drawAxes(QPainter& painter) const {
  const Ticks bottom = valueTicks(sizes_, std::max(2, static_cast<int>(plotArea().width() / 70)));
  const Ticks left = logarithmicTicks(losses_);
  paintGrid(painter, plotArea(), bottom, left, palette());
  paintBottomAxis(painter, plotArea(), bottom, palette());
  paintLeftAxis(painter, plotArea(), left, palette());
  painter.setPen(palette().text().color());
  painter.drawText(QPointF(plotArea().left(), fontMetrics().ascent() + theme::kSpacing),
                   tr("The %1 against the size in %2").arg(titleOf(lineup_.measure()), unit_));
}

void TradeOffChart::drawLimit(QPainter& painter) const {
  if (!limit_ || xOf(*limit_) >= plotArea().right()) return;
  QRectF beyond = plotArea();
  beyond.setLeft(std::max(xOf(*limit_), beyond.left()));
  painter.fillRect(beyond, theme::blend(palette().base().color(), palette().text().color(), 0.06));
  painter.setPen(theme::faintText(palette()));
  const QString label =
      fontMetrics().elidedText(tr("over the limit"), Qt::ElideRight, static_cast<int>(beyond.width()));
  painter.drawText(beyond.adjusted(4, 2, -4, 0), Qt::AlignTop | Qt::AlignRight, label);
}

void TradeOffChart::drawFrontier(QPainter& painter) const {
  QPolygonF frontier;
  for (size_t copy = 0; copy < lineup_.entries().size(); ++copy)
    if (const auto place = placeOf(copy); place && markOf(copy) == Mark::Unbeaten) frontier << *place;
  std::ranges::sort(frontier, {}, &QPointF::x);
  painter.setPen(QPen(theme::blend(palette().base().color(), theme::accent(palette()), 0.45), 1.5));
  painter.drawPolyline(frontier);
}

TradeOffChart::Mark TradeOffChart::markOf(size_t copy) const {
  if (!lineup_.entries()[copy].isSound) return Mark::Unsound;
  return lineup_.betterThan(copy) ? Mark::Beaten : Mark::Unbeaten;
}

void TradeOffChart::drawMark(QPainter& painter, Mark mark, QPointF place) const {
  const QRectF box = boxAround(place, kMarkRadius);
  if (mark == Mark::Unsound) {
    painter.setPen(QPen(theme::severityColour(Severity::Error, palette()), 2));
    painter.drawLine(box.topLeft(), box.bottomRight());
    painter.drawLine(box.topRight(), box.bottomLeft());
    return;
  }
  painter.setPen(QPen(mark == Mark::Beaten ? theme::faintText(palette()) : theme::accent(palette()), 1.5));
  painter.setBrush(mark == Mark::Beaten ? palette().base().color() : theme::accent(palette()));
  painter.drawEllipse(box);
}

void TradeOffChart::drawKey(QPainter& painter) const {
  std::set<Mark> marks;
  for (size_t copy = 0; copy < lineup_.entries().size(); ++copy)
    if (placeOf(copy)) marks.insert(markOf(copy));
  const std::array meanings{tr("best for its size"), tr("beaten by another"), tr("not shown to be sound")};
  QPointF place(plotArea().left() + kMarkRadius, height() - theme::kSpacing - fontMetrics().height() / 2.0);
  for (const Mark mark : marks) {
    const QString& meaning = meanings[static_cast<size_t>(mark)];
    drawMark(painter, mark, place);
    painter.setPen(theme::faintText(palette()));
    painter.drawText(place + QPointF(theme::kMargin, fontMetrics().capHeight() / 2.0), meaning);
    place.rx() += fontMetrics().horizontalAdvance(meaning) + 3 * theme::kMargin;
  }
}

/// Each takes the first side of its mark that is free. One with no such side is left to its tooltip.
void TradeOffChart::drawLabels(QPainter& painter) const {
  QRegion taken;
  for (size_t copy = 0; copy < lineup_.entries().size(); ++copy)
    if (const auto place = placeOf(copy)) taken += boxAround(*place, kMarkRadius).toRect();
  for (size_t copy = 0; copy < lineup_.entries().size(); ++copy) {
    const std::optional<QPointF> place = placeOf(copy);
    if (!place) continue;
    const QString& label = labels_[static_cast<int>(copy)];
    const QSize size(fontMetrics().horizontalAdvance(label), fontMetrics().height());
    const int gap = 2 * static_cast<int>(kMarkRadius) + 2;
    const int left = -gap - size.width();
    const int line = size.height();
    for (const QPoint offset :
         {QPoint(gap, -line * 3 / 4), QPoint(left, -line / 4), QPoint(gap, 0), QPoint(gap, -line * 5 / 4),
          QPoint(left, 0), QPoint(left, -line), QPoint(gap, line / 2), QPoint(left, line / 2)}) {
      const QRect box(place->toPoint() + offset, size);
      if (taken.intersects(box) || box.left() < plotArea().left() || box.right() > plotArea().right())
        continue;
      painter.setPen(lineup_.betterThan(copy) ? theme::faintText(palette()) : palette().text().color());
      painter.drawText(box, Qt::AlignLeft, label);
      taken += box;
      break;
    }
  }
}

void TradeOffChart::draw(QPainter& painter, const QRect& /*dirty*/) const {
  painter.save();
  drawLimit(painter);
  drawAxes(painter);
  painter.setRenderHint(QPainter::Antialiasing);
  drawFrontier(painter);
  if (const auto place = current_ ? placeOf(*current_) : std::nullopt) {
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme::blend(palette().base().color(), theme::accent(palette()), 0.25));
    painter.drawEllipse(boxAround(*place, 2 * kMarkRadius));
  }
  for (size_t copy = 0; copy < lineup_.entries().size(); ++copy)
    if (const auto place = placeOf(copy)) drawMark(painter, markOf(copy), *place);
  drawKey(painter);
  drawLabels(painter);
  painter.restore();
}

std::optional<TileMap::Tile> TradeOffChart::tileAt(QPoint point) const {
  for (size_t copy = 0; copy < lineup_.entries().size(); ++copy) {
    const std::optional<QPointF> place = placeOf(copy);
    if (!place || !boxAround(*place, 2 * kMarkRadius).contains(point)) continue;
    QString text = tr("%1\n%2, %3 %4")
                       .arg(labels_[static_cast<int>(copy)], qt(humanBytes(lineup_.entries()[copy].bytes)),
                            titleOf(lineup_.measure()), qt(rounded(lineup_.lossOf(copy).value_or(0), 3)));
    if (const auto better = lineup_.betterThan(copy))
      text += tr("\nBeaten by %1").arg(labels_[static_cast<int>(*better)]);
    return Tile{boxAround(*place, 2 * kMarkRadius).toRect(), static_cast<int>(copy), text};
  }
  return std::nullopt;
}

}  // namespace loupe
