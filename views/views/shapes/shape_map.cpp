#include "views/views/shapes/shape_map.h"

#include <cmath>
#include <set>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/plot/axes.h"
#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

QColor tintOf(size_t shapeNumber, const QPalette& palette) {
  return theme::blend(categoryColour(shapeNumber, palette), palette.base().color(), 0.72);
}

QColor oddColour(const QPalette& palette) {
  return theme::blend(palette.text().color(), palette.base().color(), 0.25);
}

QBrush unscannedBrush(const QPalette& palette) {
  return {theme::faintText(palette), Qt::Dense7Pattern};
}

}  // namespace

ShapeMap::ShapeMap(Legend& legend) : GridMap(tr("Shapes by layer")), legend_(legend) {}

void ShapeMap::display(const LiveHealth& health, const TensorIds& tensors) {
  checkpoint_ = health.checkpoint();
  health_ = health.tensors();
  tensors_.resize(tensors.size());
  std::ranges::transform(tensors, tensors_.begin(), positionOf);
  dtypeColours_ = DTypeColours(*checkpoint_);
  classifyShapes(health.examination()->roles.grid());
  setGrid(restrictedTo(health.examination()->roles.grid(), tensors));
}

void ShapeMap::clear() {
  setGrid({});
  tensors_.clear();
  checkpoint_.reset();
}

void ShapeMap::classifyShapes(const LayerGrid& grid) {
  const auto tensors = pointersTo(checkpoint_->tensors);
  looks_.assign(tensors.size(), {});
  std::map<Shape, size_t> numbers;
  const auto classify = [&](const LayerGrid::Row& row) {
    const auto [usual, count] = usualTensorOf(row, tensors);
    for (const auto& [layer, items] : row.cells) {
      for (const int item : items) {
        const Shape& shape = tensors[item]->shape;
        looks_[item] = {numbers.try_emplace(shape, numbers.size()).first->second,
                        shape != usual->shape && 2 * count > std::ssize(row.cells)};
      }
    }
  };
  for (const LayerGrid::Stack& stack : grid.stacks) std::ranges::for_each(stack.rows, classify);
  std::ranges::for_each(grid.outside, classify);
}

void ShapeMap::colourBy(Colouring colouring, const QString& title) {
  colouring_ = colouring;
  const auto ramp = fitScale(title);
  legend_.display(legendEntries(), ramp);
  update();
}

void ShapeMap::setShowsNe(bool showsNe) {
  showsNe_ = showsNe;
  update();
}

std::optional<double> ShapeMap::measureOf(int tensor) const {
  if (colouring_ == Colouring::Size) return checkpoint_->tensors[tensor].bytes;
  const auto& statistics = (*health_)[TensorId(tensor)].statistics;
  if (colouring_ < Colouring::Size || !statistics) return std::nullopt;
  if (colouring_ == Colouring::Zeros)
    return 100.0 * statistics->zeros / std::max<int64_t>(statistics->count, 1);
  const auto& finite = statistics->finite;
  if (!finite) return std::nullopt;
  return colouring_ == Colouring::Std ? finite->std : std::max(-finite->range().low, finite->range().high);
}

QString ShapeMap::measureText(double measure) const {
  // A damaged header can state a size that a double rounds past the largest integer.
  if (colouring_ == Colouring::Size) return qt(humanBytes(std::llround(std::min(measure, 9e18))));
  return qt(rounded(measure, 3)) + (colouring_ == Colouring::Zeros ? "%" : "");
}

std::optional<Legend::Ramp> ShapeMap::fitScale(const QString& title) {
  Interval range{INFINITY, 0};
  for (const int tensor : tensors_)
    if (const double measure = measureOf(tensor).value_or(0); measure > 0 && std::isfinite(measure))
      range = {std::min(range.low, measure), std::max(range.high, measure)};
  if (range.high == 0) return std::nullopt;
  scale_ = {
      {.map = ColourMap::Viridis, .range = Interval{std::log(range.low), std::log(range.high)}}, {}, false};
  return Legend::Ramp{tr("%1, log scale").arg(title), scale_, measureText(range.low),
                      measureText(range.high)};
}

std::vector<Legend::Entry> ShapeMap::legendEntries() const {
  std::vector<Legend::Entry> entries;
  const auto addIfAny = [&](const auto& holds, const Swatch& swatch, const QString& meaning) {
    if (std::ranges::any_of(tensors_, holds)) entries.push_back({swatch, meaning});
  };
  if (colouring_ == Colouring::Shape) {
    entries.push_back({{tintOf(0, palette())}, tr("a tint for each shape")});
    addIfAny([&](int tensor) { return looks_[tensor].isOdd; }, {oddColour(palette())},
             tr("unlike most of its row"));
  } else if (colouring_ == Colouring::DType) {
    std::set<std::string_view> dtypes;
    for (const int tensor : tensors_) dtypes.insert(checkpoint_->tensors[tensor].dtypeName());
    for (const std::string_view dtype : dtypes)
      entries.push_back({{dtypeColours_.of(dtype, palette())}, qt(printable(dtype, 20))});
  } else {
    addIfAny([&](int tensor) { return measureOf(tensor) == 0.0; }, {theme::rule(palette())}, "0");
    addIfAny([&](int tensor) { return !measureOf(tensor); }, {unscannedBrush(palette())}, tr("not measured"));
  }
  for (const Severity severity : {Severity::Error, Severity::Warning}) {
    addIfAny([&](int tensor) { return (*health_)[TensorId(tensor)].severity == severity; },
             {Qt::NoBrush, theme::severityColour(severity, palette())}, qt(severityName(severity)));
  }
  return entries;
}

int ShapeMap::representativeOf(Items tensors) const {
  return std::ranges::max(tensors, {}, [&](int tensor) {
    const auto severity = (*health_)[TensorId(tensor)].severity;
    return std::tuple(severity == Severity::Error, severity.has_value(), looks_[tensor].isOdd,
                      measureOf(tensor));
  });
}

QBrush ShapeMap::brushOf(int tensor) const {
  if (colouring_ == Colouring::DType)
    return dtypeColours_.of(checkpoint_->tensors[tensor].dtypeName(), palette());
  if (colouring_ == Colouring::Shape) {
    const Look& look = looks_[tensor];
    return look.isOdd ? oddColour(palette()) : tintOf(look.shapeNumber, palette());
  }
  const auto measure = measureOf(tensor);
  if (!measure) return unscannedBrush(palette());
  return *measure > 0 ? QColor(scale_.colourAt(shareOf(std::log(*measure), scale_.range())))
                      : theme::rule(palette());
}

Swatch ShapeMap::swatchOf(int tensor) const {
  const auto severity = (*health_)[TensorId(tensor)].severity;
  return {brushOf(tensor),
          severity ? std::optional(theme::severityColour(*severity, palette())) : std::nullopt};
}

QString ShapeMap::describe(int tensor) const {
  const TensorInfo& info = checkpoint_->tensors[tensor];
  const auto measure = colouring_ == Colouring::Size ? std::nullopt : measureOf(tensor);
  return qt(fmt::format("{}\n{}, shape {}, ne {}, {}", printable(info.name, 300), info.typeText(),
                        bracketed(info.shape), bracketed(ggmlOrder(info.shape)), humanBytes(info.bytes))) +
         (measure ? tr("\nColoured for %1").arg(measureText(*measure)) : "");
}

QString ShapeMap::labelOf(Items tensors) const {
  // A statistic differs from cell to cell, and a label would hide several.
  if (colouring_ > Colouring::Size) return {};
  const Shape& shape = checkpoint_->tensors[representativeOf(tensors)].shape;
  return qt(fmt::format("{}{}{}", tensors.size() > 1 ? fmt::format("{} × ", tensors.size()) : "",
                        showsNe_ ? "ne " : "", bracketed(showsNe_ ? reversed(shape) : shape)));
}

}  // namespace loupe
