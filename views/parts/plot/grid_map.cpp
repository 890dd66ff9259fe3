#include "views/parts/plot/grid_map.h"

#include <QPainter>
#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/meaning/names/names.h"
#include "model/meaning/names/reading_order.h"
#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

constexpr int kNarrowestCell = 6;
constexpr int kLoneCellWidth = 150;
constexpr int kWidestCell = 320;
constexpr int kTallestLine = 64;
constexpr size_t kMostLines = 5000;

struct LabelledRun {
  QString text;
  QRect cells;
};

/// Inside the run if the label fits there, else beside it.
std::vector<QRect> placesFor(QSize size, const QRect& run) {
  const int top = run.top() + (run.height() - size.height()) / 2;
  const auto from = [&](int left) { return QRect({left, top}, size); };
  if (size.width() + 4 > run.width()) return {from(run.right() + 1), from(run.left() - size.width())};
  return {from(run.left() + (run.width() - size.width()) / 2), from(run.left() + 2),
          from(run.right() - size.width() - 1)};
}

}  // namespace

void GridMap::setGrid(LayerGrid grid) {
  grid_ = inReadingOrder(std::move(grid));
  lines_.clear();
  titleWidth_ = 0;
  mostLayers_ = 1;
  for (const LayerGrid::Stack& stack : grid_.stacks) {
    addLines(qt(printable(stack.prefix, 200)) + '*', &stack, stack.rows);
    mostLayers_ = std::max(mostLayers_, static_cast<int>(stack.layers.size()));
  }
  if (!grid_.outside.empty())
    addLines(grid_.stacks.empty() ? tr("No numbered layers") : tr("Outside the layers"), nullptr,
             grid_.outside);
  if (lines_.size() > kMostLines) {
    lines_[kMostLines] = {tr("and more; use the filter"), nullptr, nullptr};
    lines_.resize(kMostLines + 1);
  }
  const QFontMetrics metrics = fontMetrics();
  for (const Line& line : lines_)
    titleWidth_ = std::max(titleWidth_, metrics.horizontalAdvance(line.title) * (line.row ? 10 : 12) / 10);
  titleWidth_ = std::min(titleWidth_, 44 * metrics.averageCharWidth()) + 2 * theme::kMargin;
  setMinimumSize(titleWidth_ + std::max(kNarrowestCell * mostLayers_, kLoneCellWidth) + theme::kMargin,
                 static_cast<int>(lines_.size()) * leastLineHeight() + theme::kSpacing);
  redraw();
}

void GridMap::addLines(const QString& heading, const LayerGrid::Stack* stack,
                       const std::vector<LayerGrid::Row>& rows) {
  lines_.push_back({heading, stack, nullptr});
  for (const LayerGrid::Row& row : rows)
    lines_.push_back({row.role.empty() && stack ? tr("(the whole layer)")
                                                : qt(printable(withoutWeightEnding(row.role), 200)),
                      stack, &row});
}

int GridMap::leastLineHeight() const {
  return fontMetrics().height() + 6;
}

int GridMap::lineHeight() const {
  // The first line is a heading, which needs no more room as the map grows.
  const int room = height() - leastLineHeight() - theme::kSpacing;
  const int others = std::max(static_cast<int>(lines_.size()) - 1, 1);
  return std::max(std::min(room / others, kTallestLine), leastLineHeight());
}

int GridMap::topOfLine(int line) const {
  return (line - 1) * lineHeight() + leastLineHeight();
}

int GridMap::lineAt(int y) const {
  return (y - topOfLine(0)) / lineHeight();
}

double GridMap::cellWidth(const Line& line) const {
  if (!line.stack) return kLoneCellWidth;
  const double room = width() - titleWidth_ - theme::kMargin;
  return std::clamp<double>(room / static_cast<double>(line.stack->layers.size()), kNarrowestCell,
                            kWidestCell);
}

QRect GridMap::rectAt(int line, int layer) const {
  const LayerGrid::Stack* stack = lines_[line].stack;
  const auto column =
      static_cast<int>(stack ? std::ranges::lower_bound(stack->layers, layer) - stack->layers.begin() : 0);
  const auto leftOf = [&](int number) {
    return titleWidth_ + static_cast<int>(std::ceil(number * cellWidth(lines_[line])));
  };
  return {leftOf(column), topOfLine(line), leftOf(column + 1) - leftOf(column) - 1, lineHeight() - 1};
}

QRect GridMap::rectOf(int item) const {
  for (int line = 0; line < std::ssize(lines_); ++line) {
    if (!lines_[line].row) continue;
    for (const auto& [layer, items] : lines_[line].row->cells)
      if (std::ranges::count(items, item) > 0) return rectAt(line, layer);
  }
  return {};
}

std::optional<TileMap::Tile> GridMap::tileAt(QPoint point) const {
  const int number = lineAt(point.y());
  if (point.y() < 0 || number >= std::ssize(lines_)) return std::nullopt;
  const Line& line = lines_[number];
  if (point.x() < titleWidth_) return Tile{{0, topOfLine(number), titleWidth_, lineHeight()}, {}, line.title};
  const auto column = static_cast<int>((point.x() - titleWidth_) / cellWidth(line));
  if (!line.row || column >= (line.stack ? std::ssize(line.stack->layers) : 1)) return std::nullopt;
  const int layer = line.stack ? line.stack->layers[column] : 0;
  const auto cell = line.row->cells.find(layer);
  if (cell == line.row->cells.end()) return Tile{rectAt(number, layer), {}, tr("Not in layer %1").arg(layer)};
  const int representative = representativeOf(cell->second);
  const size_t count = cell->second.size();
  return Tile{rectAt(number, layer), representative,
              describe(representative) + (count > 1 ? tr("\nOne of %1 here").arg(count) : "")};
}

void GridMap::draw(QPainter& painter, const QRect& dirty) const {
  const int end = std::min(lineAt(dirty.bottom()) + 1, static_cast<int>(lines_.size()));
  for (int number = lineAt(dirty.top()); number < end; ++number) {
    const Line& line = lines_[number];
    if (!line.row) {
      drawHeading(painter, number);
      continue;
    }
    const QRect title(theme::kMargin, topOfLine(number), titleWidth_ - theme::kMargin - theme::kSpacing,
                      lineHeight());
    painter.setPen(palette().color(QPalette::Text));
    painter.drawText(title, Qt::AlignVCenter | Qt::TextSingleLine,
                     fontMetrics().elidedText(line.title, Qt::ElideMiddle, title.width()));
    // Cells differ by a pixel, and a row is to have all its numbers or none.
    const bool hasNumbers = cellWidth(line) >= fontMetrics().horizontalAdvance("0.0000") + 3;
    for (const auto& [layer, items] : line.row->cells)
      if (const QRect cell = rectAt(number, layer); cell.intersects(dirty))
        drawCell(painter, cell, representativeOf(items), hasNumbers);
    if (line.stack && 2 * line.row->cells.size() > line.stack->layers.size()) markHoles(painter, number);
    drawLabels(painter, number);
  }
  // An exported picture starts above what is in view.
  if (const QRect band = coveredArea(); !band.isEmpty() && dirty.top() >= band.top())
    pinHeading(painter, band);
}

void GridMap::drawCell(QPainter& painter, const QRect& cell, int item, bool withNumber) const {
  const Swatch swatch = swatchOf(item);
  swatch.paint(painter, cell);
  if (!withNumber) return;
  const QString number = numberOf(item);
  painter.setPen(qGray(swatch.brush.color().rgb()) > 135 ? Qt::black : Qt::white);
  if (fontMetrics().horizontalAdvance(number) < cell.width()) painter.drawText(cell, Qt::AlignCenter, number);
}

QRect GridMap::coveredArea() const {
  const int top = visibleRegion().boundingRect().top();
  const int next = lineAt(top) + 1;
  const bool isWithinAStack = top > 0 && next < std::ssize(lines_) && lines_[next].stack && lines_[next].row;
  return isWithinAStack ? QRect(0, top, width(), lineHeight()) : QRect();
}

void GridMap::moveEvent(QMoveEvent* /*event*/) {
  update();
}

void GridMap::pinHeading(QPainter& painter, const QRect& band) const {
  int heading = lineAt(band.top());
  while (lines_[heading].row) --heading;
  painter.fillRect(band, palette().base());
  painter.save();
  painter.translate(0, band.top() - topOfLine(heading));
  drawHeading(painter, heading);
  painter.restore();
}

void GridMap::markHoles(QPainter& painter, int line) const {
  painter.setPen(theme::faintText(palette()));
  for (const int layer : lines_[line].stack->layers)
    if (!lines_[line].row->cells.contains(layer)) painter.drawText(rectAt(line, layer), Qt::AlignCenter, "×");
}

void GridMap::drawHeading(QPainter& painter, int line) const {
  const QRect room(theme::kMargin, topOfLine(line), titleWidth_ - theme::kMargin - theme::kSpacing,
                   lineHeight() - 3);
  QFont bold = font();
  bold.setBold(true);
  painter.setFont(bold);
  painter.setPen(palette().color(QPalette::Text));
  painter.drawText(room, Qt::AlignBottom | Qt::TextSingleLine,
                   painter.fontMetrics().elidedText(lines_[line].title, Qt::ElideMiddle, room.width()));
  painter.setFont(font());
  const LayerGrid::Stack* stack = lines_[line].stack;
  if (!stack) return;
  painter.setPen(theme::faintText(palette()));
  const int widest = fontMetrics().horizontalAdvance(QString::number(stack->layers.back())) + 8;
  const auto step = static_cast<size_t>(std::ceil(widest / cellWidth(lines_[line])));
  for (size_t column = 0; column < stack->layers.size(); column += step) {
    const int middle = rectAt(line, stack->layers[column]).center().x();
    painter.drawText(middle - widest, room.top(), 2 * widest + 1, room.height(),
                     Qt::AlignHCenter | Qt::AlignBottom, QString::number(stack->layers[column]));
  }
}

void GridMap::drawLabels(QPainter& painter, int line) const {
  std::vector<LabelledRun> runs;
  std::map<QString, int> cellCounts;
  // No label covers the titles, or a cell too narrow to hold it whose mark sets it apart.
  QRegion taken(0, 0, titleWidth_, height());
  const auto& cells = lines_[line].row->cells;
  const bool areAllMarked = std::ranges::all_of(
      cells, [&](const auto& cell) { return swatchOf(representativeOf(cell.second)).outline.has_value(); });
  for (const auto& [layer, items] : cells) {
    const LabelledRun cell{labelOf(items), rectAt(line, layer)};
    if (!areAllMarked && swatchOf(representativeOf(items)).outline &&
        cell.cells.width() < fontMetrics().horizontalAdvance(cell.text) + 12)
      taken += cell.cells;
    if (cell.text.isEmpty()) continue;
    ++cellCounts[cell.text];
    const bool continues =
        !runs.empty() && runs.back().text == cell.text && runs.back().cells.right() + 2 == cell.cells.left();
    if (!continues) runs.push_back(cell);
    runs.back().cells |= cell.cells;
  }
  // The rarest label is the one worth reading, so it has first pick of the room.
  std::ranges::stable_sort(runs, {}, [&](const LabelledRun& run) { return cellCounts[run.text]; });
  QStringList written;
  for (const LabelledRun& run : runs) {
    const QSize size(fontMetrics().horizontalAdvance(run.text) + 8, fontMetrics().height() + 1);
    const bool fits = size.width() + 4 <= run.cells.width();
    const auto places = placesFor(size, run.cells);
    const auto place = std::ranges::find_if(
        places, [&](const QRect& each) { return each.right() < width() && !taken.intersects(each); });
    if (place == places.end() || (!fits && written.contains(run.text))) continue;
    taken += fits ? *place : *place | run.cells;
    written << run.text;
    // A label beside its cell takes the cell's colour, to show whose it is.
    const auto item = tileAt(run.cells.center()).value_or(Tile()).item;
    painter.fillRect(*place, palette().base());
    painter.setPen(item && !fits ? swatchOf(*item).outline.value_or(swatchOf(*item).brush.color())
                                 : Qt::transparent);
    painter.drawRect(place->adjusted(0, 0, -1, -1));
    painter.setPen(palette().color(QPalette::Text));
    painter.drawText(*place, Qt::AlignCenter, run.text);
  }
}

}  // namespace loupe
