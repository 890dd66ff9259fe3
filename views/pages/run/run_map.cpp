#include "views/pages/run/run_map.h"

#include <QPainter>
#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/meaning/names/names.h"
#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

/// Its layer, or outside the layers its module.
std::string rowTitleOf(const std::string& name) {
  const SplitName role = splitAtLayer(name);
  return role.layer ? fmt::format("{}.{}", role.stack, *role.layer) : name.substr(0, name.rfind('.'));
}

QBrush unmeasuredBrush(const QPalette& palette) {
  return {theme::rule(palette), Qt::BDiagPattern};
}

}  // namespace

RunMap::RunMap(Legend& legend) : ColumnChart(tr("Layers by steps")), legend_(legend) {
  connect(this, &TileMap::itemClicked, this, [this](int item) {
    const int step = item % columnCount();
    emit cellClicked(step, rows_[item / columnCount()].cells[step].tensor);
  });
}

void RunMap::display(std::shared_ptr<const Series> series, const std::vector<int>& tensors,
                     StepMeasure measure) {
  series_ = std::move(series);
  measure_ = measure;
  rows_.clear();
  std::map<std::string, size_t> positions;
  for (const int tensor : tensors) {
    if (!series_->tensors[tensor].isReal) continue;
    const auto [found, isNew] =
        positions.try_emplace(rowTitleOf(series_->tensors[tensor].name), rows_.size());
    if (isNew) rows_.push_back({qt(printable(found->first, 200))});
    rows_[found->second].tensors.push_back(tensor);
  }
  for (Row& row : rows_)
    for (int step = 0; step < std::ssize(series_->steps); ++step) row.cells.push_back(cellOf(row, step));
  setStepColumns(*this, *series_);
  fitColours();
}

int RunMap::labelWidth() const {
  int widest = fontMetrics().horizontalAdvance("0.000000");
  for (const Row& row : rows_) widest = std::max(widest, fontMetrics().horizontalAdvance(row.title));
  return std::min(widest, 28 * fontMetrics().averageCharWidth()) + theme::kMargin + theme::kSpacing;
}

RunMap::Cell RunMap::cellOf(const Row& row, int step) const {
  Cell cell{.tensor = row.tensors.front()};
  double total = 0;
  double count = 0;
  double greatest = -1;
  for (const int tensor : row.tensors) {
    const auto& values = series_->tensors[tensor].values[step];
    const auto value = valueOf(values, measure_);
    cell.hasNan = cell.hasNan || (values && values->nan > 0);
    if (!values || !value || std::isnan(*value)) continue;
    const auto finite = static_cast<double>(values->finite);
    const double share = measure_ == StepMeasure::Rms ? *value * *value * finite : *value;
    total += share;
    count += finite;
    if (share > std::exchange(greatest, std::max(greatest, share))) cell.tensor = tensor;
  }
  if (greatest >= 0) cell.value = measure_ == StepMeasure::Nans ? total : greatest;
  if (measure_ == StepMeasure::Rms && count > 0) cell.value = std::sqrt(total / count);
  const auto& trouble = series_->trouble;
  if (trouble && trouble->step == step && std::ranges::count(row.tensors, trouble->tensor) > 0)
    cell.tensor = trouble->tensor;
  return cell;
}

bool RunMap::isTrouble(const Cell& cell, int step) const {
  const auto& trouble = series_->trouble;
  return trouble && trouble->step == step && trouble->tensor == cell.tensor;
}

void RunMap::fitColours() {
  Interval range{HUGE_VAL, 0};
  std::map<QString, Swatch> meanings;
  for (const Row& row : rows_) {
    for (int step = 0; const Cell& cell : row.cells) {
      const double value = cell.value.value_or(0);
      if (value > 0 && std::isfinite(value))
        range = {std::min(range.low, value), std::max(range.high, value)};
      if (isTrouble(cell, step++))
        meanings[tr("first trouble")] = {Qt::NoBrush, theme::severityColour(Severity::Error, palette())};
      if (cell.hasNan && measure_ != StepMeasure::Nans)
        meanings[tr("has NaN")] = {brushOf(cell)};
      else if (value == 0)
        meanings[cell.value ? tr("none") : tr("not measured")] = {brushOf(cell)};
    }
  }
  std::vector<Legend::Entry> entries;
  entries.reserve(meanings.size());
  for (const auto& [meaning, swatch] : meanings) entries.push_back({swatch, meaning});
  if (range.high == 0) return legend_.display(entries);
  scale_ = {
      {.map = ColourMap::Viridis, .range = Interval{std::log(range.low), std::log(range.high)}}, {}, false};
  legend_.display(
      entries, Legend::Ramp{tr("Log scale"), scale_, qt(rounded(range.low, 3)), qt(rounded(range.high, 3))});
}

QBrush RunMap::brushOf(const Cell& cell) const {
  if (cell.hasNan && measure_ != StepMeasure::Nans) return QColor(ColourScale::kNan);
  if (!cell.value) return unmeasuredBrush(palette());
  if (*cell.value == 0) return theme::rule(palette());
  return QColor(
      scale_.colourAt(std::isinf(*cell.value) ? 1 : shareOf(std::log(*cell.value), scale_.range())));
}

QRect RunMap::cellRect(int row, int step) const {
  const auto topOf = [&](int line) {
    return static_cast<int>(int64_t{line} * plotArea().height() / std::ssize(rows_));
  };
  QRect cell = columnRect(step).translated(0, topOf(row));
  cell.setHeight(std::max(topOf(row + 1) - topOf(row), 1));
  return cell;
}

void RunMap::drawPlot(QPainter& painter) const {
  QRect trouble;
  int freeFrom = 0;
  painter.setPen(theme::faintText(palette()));
  for (int row = 0; row < std::ssize(rows_); ++row) {
    for (int step = 0; step < columnCount(); ++step) {
      const QRect cell = cellRect(row, step);
      painter.fillRect(cell.adjusted(0, 0, cell.width() > 8 ? -1 : 0, cell.height() > 8 ? -1 : 0),
                       brushOf(rows_[row].cells[step]));
      if (isTrouble(rows_[row].cells[step], step)) trouble = cell;
    }
    const QRect label(theme::kMargin, cellRect(row, 0).center().y() - fontMetrics().height() / 2,
                      plotArea().left() - theme::kMargin - theme::kSpacing, fontMetrics().height());
    if (label.top() < freeFrom) continue;
    painter.drawText(label, Qt::AlignRight,
                     fontMetrics().elidedText(rows_[row].title, Qt::ElideLeft, label.width() + 1));
    freeFrom = label.bottom();
  }
  painter.setPen(QPen(theme::severityColour(Severity::Error, palette()), 3, Qt::SolidLine, Qt::SquareCap,
                      Qt::MiterJoin));
  if (!trouble.isEmpty()) painter.drawRect(trouble.adjusted(-1, -1, 0, 0));
}

std::optional<TileMap::Tile> RunMap::tileAt(QPoint point) const {
  const auto step = columnAt(point);
  if (!step || rows_.empty()) return std::nullopt;
  const auto row =
      static_cast<int>(((point.y() - plotArea().top() + 1) * std::ssize(rows_) - 1) / plotArea().height());
  const Cell& cell = rows_[row].cells[*step];
  const QString value = cell.value ? qt(rounded(*cell.value, 4)) : tr("not measured");
  return Tile{cellRect(row, *step), row * columnCount() + *step,
              tr("%1 at %2\n%3: %4\nA click opens %5")
                  .arg(rows_[row].title, stepText(*series_, *step), titleOf(measure_), value,
                       qt(printable(series_->tensors[cell.tensor].name, 200)))};
}

}  // namespace loupe
