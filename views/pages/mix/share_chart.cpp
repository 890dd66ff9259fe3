#include "views/pages/mix/share_chart.h"

#include <QPainter>
#include <algorithm>
#include <map>

#include "model/answers/mix/mix_text.h"
#include "model/live/items/qt_text.h"
#include "model/meaning/names/role.h"
#include "views/pages/mix/share_map.h"
#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

using TensorsByLayer = std::map<int, std::vector<const TensorMix*>>;

QString partOfLayer(const TensorInfo& tensor) {
  const ModuleKind kind = moduleKindOf(tensor.name);
  if (isOfAttention(kind)) return ShareChart::tr("attention");
  return isOfFeedForward(kind) ? ShareChart::tr("feed-forward") : ShareChart::tr("other weights");
}

/// The matrices of the stack that has most.
std::vector<const TensorMix*> mainStackOf(const Mix& mix) {
  std::map<std::string_view, std::vector<const TensorMix*>> stacks{{"", {}}};
  for (const TensorMix& tensor : mix.tensors) {
    const SplitName name = splitAtLayer(tensor.side.tensor->name);
    if (name.layer && tensor.side.tensor->shape.size() > 1) stacks[name.stack].push_back(&tensor);
  }
  return std::ranges::max_element(stacks, {}, [](const auto& stack) { return stack.second.size(); })->second;
}

}  // namespace

ShareChart::ShareChart() : ColumnChart(tr("Shares along the layers")) {
  setMinimumHeight(9 * fontMetrics().height());
}

void ShareChart::display(const Mix& mix, size_t parent, const QString& nameOfParent) {
  std::map<QString, TensorsByLayer> byPart;
  std::set<int> layers;
  for (const TensorMix* tensor : mainStackOf(mix)) {
    const int layer = splitAtLayer(tensor->side.tensor->name).layer.value_or(0);
    byPart[partOfLayer(*tensor->side.tensor)][layer].push_back(tensor);
    layers.insert(layer);
  }
  layers_.assign(layers.begin(), layers.end());
  lines_.clear();
  for (auto& [part, byLayer] : byPart) {
    Line& line = lines_.emplace_back(Line{part});
    for (const int layer : layers_) {
      const auto shares = sharesOf(byLayer[layer]);
      line.shares.push_back(shares ? std::optional((*shares)[parent]) : std::nullopt);
    }
  }
  QStringList labels;
  for (const int layer : layers_) labels << QString::number(layer);
  // Shares of just 0 or 1 must not lie on the frame.
  const Interval shares = rangeOfShares(mix, parent);
  range_ = {valueAt(-0.06, shares), valueAt(1.06, shares)};
  setColumns(labels);
  setTitle(tr("Share of %1, by layer").arg(nameOfParent));
  setHidden(layers_.empty());
  redraw();
}

std::optional<TileMap::Tile> ShareChart::tileAt(QPoint point) const {
  const std::optional<int> column = columnAt(point);
  if (!column) return std::nullopt;
  QStringList lines{tr("Layer %1").arg(layers_[*column])};
  for (const Line& line : lines_)
    if (const std::optional<double> share = line.shares[*column])
      lines << line.part + ": " + qt(shareText(*share));
  return Tile{columnRect(*column), {}, lines.join('\n')};
}

void ShareChart::drawPlot(QPainter& painter) const {
  const Ticks ticks = valueTicks(range_, 6);
  paintGrid(painter, plotArea(), {}, ticks, palette());
  paintLeftAxis(painter, plotArea(), ticks, palette());
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  for (size_t number = 0; number < lines_.size(); ++number)
    drawLine(painter, lines_[number], categoryColour(number, palette()));
  drawKey(painter);
  painter.restore();
}

void ShareChart::drawLine(QPainter& painter, const Line& line, const QColor& colour) const {
  const QRectF area = plotArea();
  painter.setPen(QPen(colour, 1.8));
  painter.setBrush(colour);
  std::optional<QPointF> previous;
  for (int column = 0; column < columnCount(); ++column) {
    const std::optional<double> share = line.shares[column];
    if (!share) {
      previous.reset();
      continue;
    }
    const QPointF point(xOf(column + 0.5), area.bottom() - shareOf(*share, range_) * area.height());
    if (previous) painter.drawLine(*previous, point);
    painter.drawEllipse(point, 1.8, 1.8);
    previous = point;
  }
}

void ShareChart::drawKey(QPainter& painter) const {
  constexpr int kStroke = 16;
  const int middle = plotArea().top() / 2;
  int left = titleEnd() + 4 * theme::kMargin;
  for (size_t number = 0; number < lines_.size(); ++number) {
    painter.setPen(QPen(categoryColour(number, palette()), 2.5));
    painter.drawLine(left, middle, left + kStroke, middle);
    const QRect label(left + kStroke + 5, 0, fontMetrics().horizontalAdvance(lines_[number].part) + 2,
                      2 * middle);
    painter.setPen(theme::faintText(palette()));
    painter.drawText(label, Qt::AlignVCenter, lines_[number].part);
    left = label.right() + theme::kMargin;
  }
}

}  // namespace loupe
