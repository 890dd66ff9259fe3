#include "views/compare/layer_map.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>
#include <cmath>
#include <set>

#include "model/families/families.h"
#include "model/items/qt_text.h"
#include "model/tensor/text.h"
#include "views/common/axes.h"
#include "views/common/colour_scale.h"
#include "views/common/theme.h"

namespace loupe {
namespace {

constexpr int kOutsideLayers = -1;
constexpr int kLegendWidth = 190;
constexpr int kNarrowestCell = 6;

double errorOf(const Pair& pair) {
  return pair.difference ? pair.difference->relativeRmse() : 0;
}

bool isUnmatched(const Pair& pair) {
  return isDifference(pair.status) && pair.status != PairStatus::Changed;
}

struct Swatch {
  QBrush brush;
  bool isFlagged = false;

  void paint(QPainter& painter, const QRect& cell, const QPalette& palette) const {
    painter.fillRect(cell, brush);
    if (!isFlagged) return;
    painter.setPen(QPen(theme::severityColour(Severity::Error, palette), 3, Qt::SolidLine, Qt::SquareCap,
                        Qt::MiterJoin));
    painter.drawRect(cell.adjusted(1, 1, -2, -2));
  }
};

Swatch unmatchedSwatch(const QPalette& palette) {
  return {{theme::severityColour(Severity::Warning, palette), Qt::Dense3Pattern}};
}

Swatch swatchOf(const Pair& pair, const ColourScale& scale, const QPalette& palette) {
  if (isUnmatched(pair)) return unmatchedSwatch(palette);
  if (pair.pending) return {{theme::faintText(palette), Qt::Dense7Pattern}};
  if (!isDifference(pair.status)) return {theme::rule(palette)};
  return {QColor(scale.colourAt(shareOf(errorOf(pair), scale.range()))), !pair.suspicion.empty()};
}

void paintLegend(QPainter& painter, QPoint corner, const ColourScale& scale, const QPalette& palette) {
  const int line = painter.fontMetrics().height() + 4;
  painter.setPen(theme::faintText(palette));
  painter.drawText(corner + QPoint(0, -8), "Relative RMSE");
  const QRect bar(corner, QSize(12, 6 * line));
  for (int y = 0; y < bar.height(); ++y)
    painter.fillRect(bar.left(), bar.top() + y, bar.width(), 1,
                     QColor(scale.colourAt(1 - (y + 0.5) / bar.height())));
  paintUprightAxis(painter, bar, Qt::RightEdge, valueTicks(scale.range(), 4), palette);
  QRect box(bar.left(), bar.bottom() + line, 12, 12);
  for (const auto& [swatch, meaning] : {std::pair{Swatch{theme::rule(palette)}, "identical or explained"},
                                        {unmatchedSwatch(palette), "unpaired or other shape"},
                                        {Swatch{Qt::NoBrush, true}, "stands out"}}) {
    swatch.paint(painter, box, palette);
    painter.setPen(theme::faintText(palette));
    painter.drawText(box.bottomRight() + QPoint(8, 0), meaning);
    box.translate(0, line);
  }
}

}  // namespace

LayerMap::LayerMap(const LiveComparison& live, QWidget* parent) : QWidget(parent), live_(live) {
  connect(&live, &LiveComparison::paired, this, &LayerMap::arrange);
  connect(&live, &LiveComparison::measured, this, qOverload<>(&QWidget::update));
}

void LayerMap::arrange() {
  std::vector<Role> roles;
  std::set<int> layers;
  std::set<std::string> stacks;
  for (const Pair& pair : live_.comparison().pairs) {
    const Role& role = roles.emplace_back(roleOf(pair.mainSide().tensor->name));
    layers.insert(role.layer.value_or(kOutsideLayers));
    if (role.layer) stacks.insert(role.stack);
  }
  layers_.assign(layers.begin(), layers.end());
  roles_.clear();
  cells_.clear();
  labelWidth_ = 0;
  std::map<std::string, int> rows;
  for (int pair = 0; const Role& role : roles) {
    const std::string name =
        role.layer && stacks.size() > 1 ? concat(role.stack, ".*.", role.name) : role.name;
    const auto [row, isNew] = rows.try_emplace(name, roles_.size());
    if (isNew) roles_ << qt(printable(name, 60));
    if (isNew)
      labelWidth_ =
          std::max(labelWidth_, fontMetrics().horizontalAdvance(roles_.back()) + 2 * theme::kMargin);
    cells_[{row->second,
            std::ranges::lower_bound(layers_, role.layer.value_or(kOutsideLayers)) - layers_.begin()}]
        .push_back(pair++);
  }
  setMinimumSize(labelWidth_ + kNarrowestCell * static_cast<int>(layers_.size()) + kLegendWidth,
                 std::max<int>(static_cast<int>(roles_.size()) + 3, 14) * (fontMetrics().height() + 2));
  update();
}

QSize LayerMap::cellSize() const {
  const int line = fontMetrics().height() + 2;
  return {std::clamp((width() - labelWidth_ - kLegendWidth) / std::max(static_cast<int>(layers_.size()), 1),
                     kNarrowestCell, 3 * line),
          std::clamp(height() / (static_cast<int>(roles_.size()) + 3), line, 2 * line)};
}

QRect LayerMap::rectAt(Position position) const {
  const QSize cell = cellSize();
  return {QPoint(labelWidth_ + position.second * cell.width(),
                 2 * fontMetrics().height() + position.first * cell.height()),
          cell - QSize(1, 1)};
}

QRect LayerMap::rectOfPair(int pair) const {
  const auto cell = std::ranges::find_if(
      cells_, [&](const auto& each) { return std::ranges::count(each.second, pair) > 0; });
  return cell == cells_.end() ? QRect() : rectAt(cell->first);
}

int LayerMap::worstOf(const std::vector<int>& pairs) const {
  return std::ranges::max(pairs, {}, [&](int number) {
    const Pair& pair = live_.comparison().pairs[number];
    return std::tuple(!pair.suspicion.empty(), isUnmatched(pair), pair.pending, errorOf(pair));
  });
}

std::optional<int> LayerMap::pairAt(QPoint point) const {
  const QPoint offset = point - rectAt({0, 0}).topLeft();
  const auto cell = cells_.find({offset.y() / cellSize().height(), offset.x() / cellSize().width()});
  return offset.x() < 0 || offset.y() < 0 || cell == cells_.end() ? std::nullopt
                                                                  : std::optional(worstOf(cell->second));
}

void LayerMap::paintLabels(QPainter& painter) const {
  painter.setPen(palette().color(QPalette::Text));
  for (int row = 0; row < roles_.size(); ++row) {
    const QRect cell = rectAt({row, 0});
    painter.drawText(0, cell.top(), labelWidth_ - theme::kSpacing, cell.height(),
                     Qt::AlignRight | Qt::AlignVCenter, roles_[row]);
  }
  painter.setPen(theme::faintText(palette()));
  const auto step =
      static_cast<int>(divideRoundingUp(fontMetrics().horizontalAdvance("000"), cellSize().width()));
  for (int column = 0; column < std::ssize(layers_); ++column) {
    if (layers_[column] == kOutsideLayers || layers_[column] % step != 0) continue;
    const QRect cell = rectAt({0, column});
    painter.drawText(cell.center().x() - 30, 0, 60, cell.top() - 3, Qt::AlignHCenter | Qt::AlignBottom,
                     QString::number(layers_[column]));
  }
  painter.drawText(0, 0, labelWidth_ - theme::kSpacing, rectAt({0, 0}).top() - 3,
                   Qt::AlignRight | Qt::AlignBottom, tr("layer"));
}

void LayerMap::paintEvent(QPaintEvent* event) {
  QPainter painter(this);
  painter.fillRect(event->rect(), palette().base());
  if (cells_.empty()) return;
  double largest = 0;
  for (const Pair& pair : live_.comparison().pairs) {
    if (std::isfinite(errorOf(pair))) largest = std::max(largest, errorOf(pair));
  }
  const ColourScale scale({.map = ColourMap::Viridis, .range = Interval{0, largest}}, {}, false);
  for (const auto& [position, pairs] : cells_) {
    if (event->rect().intersects(rectAt(position)))
      swatchOf(live_.comparison().pairs[worstOf(pairs)], scale, palette())
          .paint(painter, rectAt(position), palette());
  }
  paintLabels(painter);
  paintLegend(painter, rectAt({0, layers_.size()}).topLeft() + QPoint(2 * theme::kMargin, 0), scale,
              palette());
}

void LayerMap::mousePressEvent(QMouseEvent* event) {
  if (const auto pair = pairAt(event->pos())) emit pairClicked(*pair);
}

bool LayerMap::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto& help = dynamic_cast<const QHelpEvent&>(*event);
  std::string text;
  if (const auto number = pairAt(help.pos())) {
    const Pair& pair = live_.comparison().pairs[*number];
    text = concat(pair.mainSide().label(), "\n", pair.pending ? "not yet measured" : statusText(pair.status),
                  errorOf(pair) > 0 ? ", relative RMSE " + rounded(errorOf(pair), 3) : "",
                  pair.remarks().empty() ? "" : "\n", pair.remarks());
  }
  QToolTip::showText(help.globalPos(), plainToolTip(qt(text)), this);
  return true;
}

}  // namespace loupe
