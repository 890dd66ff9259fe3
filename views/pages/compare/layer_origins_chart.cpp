#include "views/pages/compare/layer_origins_chart.h"

#include <QPainter>
#include <QPainterPath>
#include <algorithm>

#include "model/answers/compare/settings/metadata_differences.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/plot/colour_scale.h"
#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

constexpr int kBandHeight = 40;

const std::vector<int>& layersOn(size_t side, const LayerOrigins& stack) {
  return side == kA ? stack.layersOfA : stack.layersOfB;
}

/// How many layers of B come from this one of A, or from the same one as this of B.
int64_t usesOf(const LayerOrigins& stack, size_t side, size_t position) {
  const std::optional<int> origin = side == kA ? stack.layersOfA[position] : stack.origins[position];
  return origin ? std::ranges::count(stack.origins, origin) : 0;
}

QColor colourOfUses(int64_t uses, const QPalette& palette) {
  return categoryColour(uses > 1 ? 1 : 0, palette);
}

QString originText(const LayerOrigins& stack, size_t side, size_t position) {
  const int layer = layersOn(side, stack)[position];
  if (side == kA) {
    const int64_t uses = usesOf(stack, side, position);
    return uses == 0
               ? LayerOriginsChart::tr("B lacks A's layer %1").arg(layer)
               : LayerOriginsChart::tr("A's layer %1 is in B %2").arg(layer).arg(qt(plural(uses, "time")));
  }
  const std::optional<int> origin = stack.origins[position];
  return origin ? LayerOriginsChart::tr("B's layer %1 comes from A's layer %2").arg(layer).arg(*origin)
                : LayerOriginsChart::tr("B's layer %1 is like none of A's").arg(layer);
}

}  // namespace

LayerOriginsChart::LayerOriginsChart() : TileMap(tr("Where B's layers come from")) {
  setAutoFillBackground(true);
  setBackgroundRole(QPalette::Base);
  display({});
}

void LayerOriginsChart::display(std::vector<LayerOrigins> stacks) {
  constexpr size_t kMostStacks = 3;
  stacks_ = std::move(stacks);
  stacks_.resize(std::min(stacks_.size(), kMostStacks));
  setFixedHeight(static_cast<int>(stacks_.size()) * stackHeight() + theme::kSpacing);
  setHidden(stacks_.empty());
  redraw();
}

int LayerOriginsChart::cellHeight() const {
  return fontMetrics().height() + 6;
}

int LayerOriginsChart::stackHeight() const {
  return theme::kSpacing + 2 * cellHeight() + kBandHeight;
}

QString LayerOriginsChart::captionOf(size_t stack, size_t side) const {
  const QString name = stacks_.size() > 1 ? qt(printable(stacks_[stack].stack, 24)) : tr("layers");
  return tr("%1's %2").arg(side == kA ? "A" : "B", name);
}

int LayerOriginsChart::captionWidth() const {
  int widest = 0;
  for (size_t stack = 0; stack < stacks_.size(); ++stack)
    widest = std::max(widest, fontMetrics().horizontalAdvance(captionOf(stack, kA)));
  return widest + 2 * theme::kMargin;
}

QRect LayerOriginsChart::cellOf(size_t stack, size_t side, size_t position) const {
  constexpr double kWidestCell = 48;
  const size_t most = std::max(stacks_[stack].layersOfA.size(), stacks_[stack].layersOfB.size());
  const double room = width() - captionWidth() - theme::kMargin;
  const double step = std::min(room / static_cast<double>(most), kWidestCell);
  const auto edge = [&](size_t number) {
    return captionWidth() + qRound(step * static_cast<double>(number));
  };
  const int top = static_cast<int>(stack) * stackHeight() + theme::kSpacing;
  return {edge(position), side == kA ? top : top + cellHeight() + kBandHeight,
          std::max(edge(position + 1) - edge(position) - 1, 1), cellHeight()};
}

std::optional<TileMap::Tile> LayerOriginsChart::tileAt(QPoint point) const {
  for (size_t stack = 0; stack < stacks_.size(); ++stack)
    for (const size_t side : {kA, kB})
      for (size_t position = 0; position < layersOn(side, stacks_[stack]).size(); ++position)
        if (const QRect cell = cellOf(stack, side, position); cell.contains(point))
          return Tile{cell, {}, originText(stacks_[stack], side, position)};
  return std::nullopt;
}

void LayerOriginsChart::draw(QPainter& painter, const QRect& /*dirty*/) const {
  for (size_t stack = 0; stack < stacks_.size(); ++stack) {
    drawBands(painter, stack);
    for (const size_t side : {kA, kB}) drawCells(painter, stack, side);
  }
}

void LayerOriginsChart::drawBands(QPainter& painter, size_t stack) const {
  const LayerOrigins& layers = stacks_[stack];
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  for (size_t position = 0; position < layers.origins.size(); ++position) {
    const auto origin = std::ranges::find(layers.layersOfA, layers.origins[position]);
    if (origin == layers.layersOfA.end()) continue;
    const QRectF from = cellOf(stack, kA, origin - layers.layersOfA.begin());
    const QRectF to = cellOf(stack, kB, position);
    const QPointF bend(0, kBandHeight / 2.0);
    QPainterPath band(from.bottomLeft());
    band.cubicTo(from.bottomLeft() + bend, to.topLeft() - bend, to.topLeft());
    band.lineTo(to.topRight());
    band.cubicTo(to.topRight() - bend, from.bottomRight() + bend, from.bottomRight());
    QColor colour = colourOfUses(usesOf(layers, kB, position), palette());
    colour.setAlphaF(0.3F);
    painter.fillPath(band, colour);
  }
  painter.restore();
}

void LayerOriginsChart::drawCells(QPainter& painter, size_t stack, size_t side) const {
  const std::vector<int>& layers = layersOn(side, stacks_[stack]);
  painter.setPen(palette().color(QPalette::Text));
  painter.drawText(QRect(theme::kMargin, cellOf(stack, side, 0).top(), captionWidth(), cellHeight()),
                   Qt::AlignVCenter, captionOf(stack, side));
  const int widestNumber = fontMetrics().horizontalAdvance(QString::number(layers.back()));
  // Cells differ by a pixel, so the numbers go by the first one's width.
  const auto numberStep = static_cast<size_t>(1 + (widestNumber + 2) / cellOf(stack, side, 0).width());
  for (size_t position = 0; position < layers.size(); ++position) {
    const QRect cell = cellOf(stack, side, position);
    const int64_t uses = usesOf(stacks_[stack], side, position);
    if (uses > 0) {
      painter.fillRect(cell, colourOfUses(uses, palette()));
      painter.setPen(qGray(colourOfUses(uses, palette()).rgb()) > 135 ? Qt::black : Qt::white);
    } else {
      painter.setPen(QPen(theme::faintText(palette()), 1, Qt::DashLine));
      painter.drawRect(cell.adjusted(0, 0, -1, -1));
    }
    if (cell.width() + 2 >= widestNumber && position % numberStep == 0)
      painter.drawText(cell, Qt::AlignCenter | Qt::TextDontClip, QString::number(layers[position]));
  }
}

}  // namespace loupe
