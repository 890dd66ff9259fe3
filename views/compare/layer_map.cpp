#include "views/compare/layer_map.h"

#include <QPainter>
#include <cmath>

#include "model/items/qt_text.h"
#include "model/tensor/text.h"
#include "views/plot/axes.h"
#include "views/theme/theme.h"

namespace loupe {
namespace {

bool isUnmatched(const Pair& pair) {
  return isDifference(pair.status) && pair.status != PairStatus::Changed;
}

/// The error leaves such places out, so its colour would understate the pair.
bool differsInNan(const Pair& pair) {
  return pair.difference && pair.difference->unequalNotFinite > 0;
}

Swatch unmatchedSwatch(const QPalette& palette) {
  return {{theme::severityColour(Severity::Warning, palette), Qt::Dense3Pattern}};
}

}  // namespace

LayerMap::LayerMap(const LiveComparison& live, Legend& legend)
    : GridMap(tr("Errors by layer")), live_(live), legend_(legend) {
  connect(&live, &LiveComparison::paired, this, &LayerMap::arrange);
  connect(&live, &LiveComparison::measured, this, &LayerMap::rescale);
}

void LayerMap::arrange() {
  const std::vector<Pair>& pairs = live_.comparison().pairs;
  std::vector<const TensorInfo*> tensors(pairs.size());
  std::ranges::transform(pairs, tensors.begin(), [](const Pair& pair) { return pair.mainSide().tensor; });
  setGrid(arrangeInLayers(tensors));
  rescale();
}

void LayerMap::rescale() {
  double largest = 0;
  for (const Pair& pair : live_.comparison().pairs)
    if (std::isfinite(pair.error())) largest = std::max(largest, pair.error());
  scale_ = {{.map = ColourMap::Viridis, .range = Interval{0, largest}}, {}, false};
  const Legend::Ramp ramp{tr("Relative RMSE"), scale_, "0", qt(rounded(largest, 3))};
  legend_.display({{{theme::rule(palette())}, tr("identical or explained")},
                   {unmatchedSwatch(palette()), tr("unpaired, unreadable or other shape")},
                   {{QColor(ColourScale::kNan)}, tr("NaN or Inf on one side")},
                   {{Qt::NoBrush, theme::severityColour(Severity::Error, palette())}, tr("stands out")}},
                  largest > 0 ? std::optional(ramp) : std::nullopt);
  update();
}

void LayerMap::setCurrentPair(std::optional<int> pair) {
  current_ = pair;
  update();
}

void LayerMap::draw(QPainter& painter, const QRect& dirty) const {
  GridMap::draw(painter, dirty);
  const QRect cell = current_ ? rectOf(*current_) : QRect();
  if (cell.isEmpty() || coveredArea().contains(cell.center())) return;
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(Qt::black, 1.5));
  painter.setBrush(Qt::white);
  painter.drawEllipse(QRectF(cell).center(), 3.5, 3.5);
  painter.restore();
}

int LayerMap::representativeOf(Items pairs) const {
  return std::ranges::max(pairs, {}, [&](int number) {
    const Pair& pair = live_.comparison().pairs[number];
    return std::tuple(!pair.suspicion.empty(), isUnmatched(pair), pair.pending, pair.error());
  });
}

Swatch LayerMap::swatchOf(int pair) const {
  const Pair& shown = live_.comparison().pairs[pair];
  if (isUnmatched(shown)) return unmatchedSwatch(palette());
  if (shown.pending) return {{theme::faintText(palette()), Qt::Dense7Pattern}};
  if (!isDifference(shown.status)) return {theme::rule(palette())};
  Swatch swatch{QColor(differsInNan(shown) ? ColourScale::kNan
                                           : scale_.colourAt(shareOf(shown.error(), scale_.range())))};
  if (!shown.suspicion.empty()) swatch.outline = theme::severityColour(Severity::Error, palette());
  return swatch;
}

QString LayerMap::describe(int pair) const {
  const Pair& shown = live_.comparison().pairs[pair];
  return qt(fmt::format("{}\n{}{}{}{}", shown.mainSide().label(),
                        shown.pending ? "not yet measured" : statusText(shown.status),
                        shown.error() > 0 ? ", relative RMSE " + rounded(shown.error(), 3) : "",
                        shown.remarks().empty() ? "" : "\n", shown.remarks()));
}

}  // namespace loupe
