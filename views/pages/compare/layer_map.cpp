#include "views/pages/compare/layer_map.h"

#include <QPainter>
#include <cfloat>
#include <cmath>

#include "model/answers/compare/results/pair_text.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/plot/axes.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/setting.h"

namespace loupe {
namespace {

enum MapMeasure : uint8_t { kPlainError, kOverUsual, kWeightedError, kLargestDifference };

enum ChangeMeasure : uint8_t { kSizeOfChange, kRankOfChange, kRemovedShare };

bool isUnmatched(const Pair& pair) {
  return pair.differs() && pair.status() != PairStatus::Changed && !pair.alteration;
}

bool isOfLoneLayer(const Pair& pair) {
  return pair.alteration && !pair.hasBothSides();
}

std::optional<double> changeMeasureOf(const Pair& pair, int measure) {
  const Alteration alteration = pair.alteration.value_or(Alteration());
  const RankEstimate estimate = alteration.rank.value_or(RankEstimate());
  if (measure == kRemovedShare) return alteration.removedShare;
  if (measure == kSizeOfChange) return pair.errorFromA();
  return estimate.isLow() ? std::optional(static_cast<double>(estimate.rank)) : std::nullopt;
}

/// The error leaves such places out, so its colour would understate the pair.
bool differsInNan(const Pair& pair) {
  return pair.hasNanOnOneSide();
}

Swatch unmeasuredSwatch(const QPalette& palette) {
  return {{theme::faintText(palette), Qt::BDiagPattern}};
}

Swatch loneLayerSwatch(const QPalette& palette) {
  return {{theme::faintText(palette), Qt::DiagCrossPattern}};
}

Swatch unmatchedSwatch(const QPalette& palette) {
  return {{theme::severityColour(Severity::Warning, palette), Qt::Dense3Pattern}};
}

}  // namespace

LayerMap::LayerMap(const LiveComparison& live, Legend& legend)
    : GridMap(tr("Errors by layer")), live_(live), legend_(legend) {
  connect(&live, &LiveComparison::paired, this, &LayerMap::arrange);
  connect(&live, &LiveComparison::paired, this, &LayerMap::followImatrix);
  connect(&live, &LiveComparison::measured, this, &LayerMap::rescale);
}

QWidget* LayerMap::makePage() {
  measure_->setObjectName("mapMeasure");
  measure_->addItems(
      {tr("Error"), tr("Error ÷ usual error"), tr("Weighted error"), tr("Largest difference")});
  logarithmic_->setToolTip(tr("Spread the colours so that small errors differ too"));
  remember(measure_, "compare/mapMeasure", kWeightedError);
  remember(logarithmic_, "compare/mapLogarithmic");
  connect(measure_, &QComboBox::currentIndexChanged, this, &LayerMap::rescale);
  connect(logarithmic_, &QCheckBox::toggled, this, &LayerMap::rescale);
  auto* page = new QWidget;
  QVBoxLayout* column = flushColumn(page);
  QHBoxLayout* controls = addControlRow(column);
  addCaptioned(controls, tr("Colour by"), measure_,
               tr("The error is the relative RMSE. The usual one is what the dtypes cost on normal noise, "
                  "and the weighted one needs an imatrix"));
  changeMeasure_->setObjectName("changeMeasure");
  changeMeasure_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  explain(changeMeasure_, tr("Colour by"), tr("The change is the size of B − A over that of A"));
  connect(changeMeasure_, &QComboBox::activated, this, &LayerMap::rescale);
  connect(&live_, &LiveComparison::paired, this, &LayerMap::offerMeasures);
  connect(&live_, &LiveComparison::finished, this, &LayerMap::offerMeasures);
  controls->addWidget(changeMeasure_);
  changeMeasure_->hide();
  controls->addWidget(logarithmic_);
  controls->addStretch();
  column->addWidget(mapOverLegend(this, &legend_), 1);
  return page;
}

bool LayerMap::showsChange() const {
  return live_.comparison().isRelationKnown() && onScale_.size() == 1;
}

QString LayerMap::titleOfMeasure() const {
  return (showsChange() ? changeMeasure_ : measure_)->currentText();
}

void LayerMap::offerMeasures() {
  const std::array titles{tr("Change"), tr("Rank of the change"), tr("Share of the direction removed")};
  changeMeasure_->clear();
  for (const int measure : {kSizeOfChange, kRankOfChange, kRemovedShare}) {
    const auto hasIt = [&](const Pair& pair) { return changeMeasureOf(pair, measure).has_value(); };
    if (std::ranges::any_of(live_.comparison().pairs, hasIt))
      changeMeasure_->addItem(titles[measure], measure);
  }
  changeMeasure_->setCurrentIndex(std::max(changeMeasure_->findData(int{kRemovedShare}), 0));
  changeMeasure_->setVisible(showsChange());
  measure_->setVisible(!showsChange());
  rescale();
}

std::optional<double> LayerMap::measureOf(const Pair& pair) const {
  if (!pair.difference() || !pair.differs()) return std::nullopt;
  if (showsChange()) return changeMeasureOf(pair, changeMeasure_->currentData().toInt());
  switch (measure_->currentIndex()) {
    case kOverUsual:
      return pair.usualError > 0 ? std::optional(pair.errorFromA() / pair.usualError.value_or(1))
                                 : std::nullopt;
    case kWeightedError: return pair.weightedError();
    case kLargestDifference: return pair.difference()->maxAbs();
    default: return pair.errorFromA();
  }
}

double LayerMap::scaled(double value) const {
  return logarithmic_->isChecked() ? std::log(std::max(value, DBL_MIN)) : value;
}

void LayerMap::arrange() {
  const std::vector<Pair>& pairs = live_.comparison().pairs;
  std::vector<const TensorInfo*> tensors(pairs.size());
  std::ranges::transform(pairs, tensors.begin(), [](const Pair& pair) { return pair.mainSide().tensor; });
  setGrid(arrangeInLayers(tensors));
  rescale();
}

void LayerMap::followImatrix() {
  if (live_.imatrix() && !measureWithoutImatrix_) {
    measureWithoutImatrix_ = measure_->currentIndex();
    measure_->setCurrentIndex(kWeightedError);
  } else if (!live_.imatrix() && measureWithoutImatrix_) {
    if (measure_->currentIndex() == kWeightedError) measure_->setCurrentIndex(*measureWithoutImatrix_);
    measureWithoutImatrix_.reset();
  }
}

void LayerMap::rescale() {
  Interval range{INFINITY, 0};
  for (const LiveComparison* live : onScale_) {
    for (const Pair& pair : live->comparison().pairs) {
      const double value = measureOf(pair).value_or(0);
      if (value > 0 && std::isfinite(value))
        range = {std::min(range.low, value), std::max(range.high, value)};
    }
  }
  if (!logarithmic_->isChecked() || range.high == 0) range.low = 0;
  scale_ = {{.map = ColourMap::Viridis, .range = Interval{scaled(range.low), scaled(range.high)}}, {}, false};
  const Legend::Ramp ramp{titleOfMeasure(), scale_, qt(rounded(range.low, 3)), qt(rounded(range.high, 3))};
  // Only what occurs, so that the line fits.
  std::vector<Legend::Entry> entries;
  const auto explainIf = [&](bool occurs, const Swatch& swatch, const QString& meaning) {
    if (occurs) entries.push_back({swatch, meaning});
  };
  const auto any = [&](const auto& test) { return std::ranges::any_of(live_.comparison().pairs, test); };
  explainIf(any([](const Pair& pair) { return pair.standsOut(); }),
            {Qt::NoBrush, theme::severityColour(Severity::Error, palette())}, tr("stands out"));
  explainIf(any(differsInNan), {QColor(ColourScale::kNan)}, tr("NaN or Inf on one side"));
  explainIf(any(isOfLoneLayer), loneLayerSwatch(palette()), tr("in a layer that only one side has"));
  explainIf(any(isUnmatched), unmatchedSwatch(palette()), tr("unpaired, unreadable or of another shape"));
  explainIf(any([&](const Pair& pair) { return pair.status() == PairStatus::Changed && !measureOf(pair); }),
            unmeasuredSwatch(palette()), tr("changed, but this measure does not apply"));
  explainIf(any([](const Pair& pair) { return !pair.differs(); }), {theme::rule(palette())},
            showsChange() ? tr("unchanged") : tr("identical, close or explained"));
  legend_.display(entries, range.high > 0 ? std::optional(ramp) : std::nullopt);
  update();
}

void LayerMap::shareScaleWith(std::vector<const LiveComparison*> others) {
  onScale_ = std::move(others);
  onScale_.push_back(&live_);
  rescale();
}

void LayerMap::takeMeasureOf(const LayerMap& other) {
  measure_->setCurrentIndex(other.measure_->currentIndex());
  logarithmic_->setChecked(other.logarithmic_->isChecked());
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
  // In a corner, if the cell has room for a number.
  const bool isWide = cell.width() >= fontMetrics().horizontalAdvance("0.0000");
  painter.drawEllipse(isWide ? QRectF(cell).topLeft() + QPointF(4, 4) : QRectF(cell).center(), 3.5, 3.5);
  painter.restore();
}

int LayerMap::representativeOf(Items pairs) const {
  return std::ranges::max(pairs, {}, [&](int number) {
    const Pair& pair = live_.comparison().pairs[number];
    return std::tuple(pair.standsOut(), isUnmatched(pair), pair.isPending(), measureOf(pair));
  });
}

Swatch LayerMap::swatchOf(int pair) const {
  const Pair& shown = live_.comparison().pairs[pair];
  if (isUnmatched(shown)) return unmatchedSwatch(palette());
  if (isOfLoneLayer(shown)) return loneLayerSwatch(palette());
  if (shown.isPending()) return {{theme::faintText(palette()), Qt::Dense7Pattern}};
  if (!shown.differs()) return {theme::rule(palette())};
  Swatch swatch = unmeasuredSwatch(palette());
  if (const auto value = measureOf(shown))
    swatch = {QColor(scale_.colourAt(shareOf(scaled(*value), scale_.range())))};
  if (differsInNan(shown)) swatch = {QColor(ColourScale::kNan)};
  if (shown.standsOut()) swatch.outline = theme::severityColour(Severity::Error, palette());
  return swatch;
}

QString LayerMap::numberOf(int pair) const {
  const Pair& shown = live_.comparison().pairs[pair];
  const std::optional<double> value = measureOf(shown);
  if (!value || isUnmatched(shown)) return {};
  // With two digits, 208 would be written with an exponent.
  return qt(rounded(*value, *value < 10 ? 2 : 3));
}

QString LayerMap::describe(int pair) const {
  const Pair& shown = live_.comparison().pairs[pair];
  QString state = qt(shown.isPending() ? "not yet measured" : statusText(shown.status()));
  if (const std::optional<double> value = measureOf(shown))
    state += QString(", %1 %2").arg(titleOfMeasure().toLower(), qt(rounded(*value, 3)));
  QStringList lines{qt(shown.mainSide().label()), state, qt(alterationOf(shown)), qt(remarksOf(shown))};
  lines.removeAll("");
  return lines.join('\n');
}

}  // namespace loupe
