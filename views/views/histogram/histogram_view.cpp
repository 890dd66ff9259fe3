#include "views/views/histogram/histogram_view.h"

#include <algorithm>
#include <numeric>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/export/offers.h"
#include "views/parts/export/picture_offer.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/setting.h"

namespace loupe {
namespace {

ExportFormats tableOf(const std::shared_ptr<const Histogram>& own,
                      const std::shared_ptr<const Histogram>& partners) {
  const QStringList headings =
      QStringList{"from", "to"} + (partners ? QStringList{"a", "b"} : QStringList{"count"});
  return {csvTable(headings, static_cast<int>(own->counts.size()), [=](int bin, int column) {
    return column < 2 ? qt(exactText(own->edges[bin + column]))
                      : QString::number((column == 2 ? own : partners)->counts[bin]);
  })};
}

QString percentOf(int64_t part, int64_t whole) {
  const double percent = 100.0 * part / whole;
  // Rounding must not turn "nearly all" into "all".
  return (part < whole && percent > 99.95 ? QString(">99.9") : qt(rounded(percent, 3))) + '%';
}

Interval spanOfBoth(Interval a, Interval b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

/// Where all but the outliers lie. Nothing if the outliers take so little of the whole range that they can
/// stay.
std::optional<Interval> rangeWithoutOutliers(const TensorState& state, Interval whole, const Work& work) {
  constexpr double kMargin = 0.2;
  constexpr double kLargestShare = 0.6;
  const auto bulkOf = [&](const CachedTensor& tensor) {
    const auto percentiles = tensor.percentiles(work);
    return Interval{percentiles->front(), percentiles->back()};
  };
  Interval bulk = bulkOf(state.subject);
  if (state.partner && state.partner.statistics(work)->finite) bulk = spanOfBoth(bulk, bulkOf(state.partner));
  const double margin = kMargin * (bulk.high - bulk.low);
  bulk = {std::max(bulk.low - margin, whole.low), std::min(bulk.high + margin, whole.high)};
  const bool isWorthIt = margin > 0 && bulk.high - bulk.low < kLargestShare * (whole.high - whole.low);
  return isWorthIt ? std::optional(bulk) : std::nullopt;
}

int64_t valuesIn(const Histogram& histogram) {
  return std::reduce(histogram.counts.begin(), histogram.counts.end());
}

}  // namespace

HistogramView::HistogramView(JobQueue& jobs)
    : counting_(jobs, tr("Counting")), ranking_(jobs, tr("Finding percentiles")) {
  bins_->setRange(1, 4096);
  chart_->setAccessibleName(tr("Histogram"));
  bins_->setValue(kDefaultBins);
  bins_->setKeyboardTracking(false);
  bins_->setStepType(QAbstractSpinBox::AdaptiveDecimalStepType);
  useAsColours_->setToolTip(tr("Colour the slice by the range shown here"));
  logarithmic_->setToolTip(tr("Scale the counts so that rare values show"));
  reset_->setToolTip(tr("Undo the zoom (Esc)"));
  remember(bins_, "histogram/bins");
  remember(logarithmic_, "histogram/logarithmic");
  offerPicture(this, tr("Histogram"), {{chart_, percentiles_}});
  tableOffer_ = new ExportOffer(
      this, {tr("Table of Bins"), "bins"}, [this] { return tableOf(counts_.histogram, counts_.ofPartner); },
      [this] { return counts_.histogram != nullptr; });
  readOut_->setObjectName("readOut");
  percentiles_->setObjectName("percentiles");

  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* controls = addControlRow(column);
  addCaptioned(controls, tr("Bins"), bins_, tr("How many equal bins span the range"));
  controls->addWidget(logarithmic_);
  controls->addWidget(caption_, 1);
  controls->addWidget(useAsColours_);
  controls->addWidget(reset_);
  column->addWidget(pane_, 1);
  auto* lines = new QVBoxLayout;
  lines->setSpacing(2);
  lines->addWidget(percentiles_);
  lines->addWidget(readOut_);
  addControlRow(column)->addLayout(lines);

  connect(bins_, &QSpinBox::valueChanged, this, &HistogramView::requestHistogram);
  connect(logarithmic_, &QCheckBox::toggled, this, &HistogramView::draw);
  connect(chart_, &HistogramChart::rangeChosen, this, &HistogramView::zoomTo);
  connect(chart_, &HistogramChart::resetWanted, reset_, &QPushButton::click);
  connect(chart_, &HistogramChart::binHovered, this, &HistogramView::describeBin);
  connect(reset_, &QPushButton::clicked, this, [this] {
    dropsOutliers_ = false;
    zoomTo(std::nullopt);
  });
  connect(useAsColours_, &QPushButton::clicked, this, [this] {
    if (zoom_) emit colourRangeChosen(*zoom_);
  });
}

void HistogramView::display(const TensorState& state) {
  suspend();
  state_ = state;
  pane_->showWaiting(tr("Counting…"));
  const bool isSameSubject = std::exchange(zoomedKey_, state.subject.key()) == state.subject.key();
  if (!isSameSubject) dropsOutliers_ = startsWithoutOutliers_;
  zoomTo(isSameSubject ? zoom_ : std::nullopt);
  percentiles_->setHidden(static_cast<bool>(state.partner));
  requestPercentiles();
}

void HistogramView::suspend() {
  counting_.abandon();
  ranking_.abandon();
  state_ = {};
  counts_ = {};
  readOut_->setFacts({});
  percentiles_->setFacts({});
}

void HistogramView::zoomTo(std::optional<Interval> range) {
  zoom_ = range;
  reset_->setEnabled(range.has_value());
  useAsColours_->setEnabled(range && state_.plane.rows() > 1);
  requestHistogram();
}

void HistogramView::setCaption(const QString& caption, const QString& subject) {
  tableOffer_->setName({tr("Table of Bins of %1").arg(subject), "bins of " + subject});
  caption_->setText(caption);
}

QList<QWidget*> HistogramView::captionAndChart() const {
  return {caption_, chart_};
}

HistogramView::Counts HistogramView::count(const TensorState& state, int bins, std::optional<Interval> range,
                                           bool dropsOutliers, const Work& work) {
  const auto own = state.subject.statistics(work);
  const auto& finite = own->finite;
  if (!finite) return {};
  Interval whole = finite->range();
  const auto partners = state.partner ? state.partner.statistics(work)->finite : std::nullopt;
  if (partners) whole = spanOfBoth(whole, partners->range());
  // A few integers each get a bar, instead of a hairline among empty bins.
  const bool fewIntegers = isInteger(state.subject.tensor().layout().kind) && whole.high - whole.low < bins &&
                           std::abs(whole.low) < 1e15;
  if (!range && fewIntegers && !partners) {
    bins = static_cast<int>(whole.high - whole.low) + 1;
    range = {whole.low - 0.5, whole.high + 0.5};
  }
  const auto bulk = !range && dropsOutliers ? rangeWithoutOutliers(state, whole, work) : std::nullopt;
  range = range.value_or(bulk.value_or(whole));
  Counts counts{state.subject.histogram(bins, range, work),
                partners ? state.partner.histogram(bins, range, work) : nullptr, own->finiteCount()};
  if (bulk) counts.leftOut = counts.finite - valuesIn(*counts.histogram);
  if (bulk && partners)
    counts.leftOut += state.partner.statistics(work)->finiteCount() - valuesIn(*counts.ofPartner);
  return counts;
}

void HistogramView::requestHistogram() {
  if (!state_.statistics) return;
  counting_.start([state = state_, bins = bins_->value(), range = zoom_, dropsOutliers = dropsOutliers_](
                      const Work& work) { return count(state, bins, range, dropsOutliers, work); },
                  [this](Counts counts) {
                    counts_ = std::move(counts);
                    reset_->setEnabled(zoom_ || counts_.leftOut > 0);
                    if (!counts_.histogram)
                      pane_->showMessage({tr("No finite values"), tr("Every value is NaN or infinite")});
                    draw();
                  },
                  [this](const JobFailure& failure) {
                    pane_->showFailure(failure, [this] { display(TensorState(state_)); });
                  });
}

void HistogramView::draw() {
  if (!counts_.histogram) return;
  chart_->setHistogram(counts_.histogram, counts_.ofPartner.get(), logarithmic_->isChecked());
  pane_->showContent();
}

void HistogramView::requestPercentiles() {
  if (!state_.statistics || !state_.statistics->finite || state_.partner) return;
  percentiles_->setHint(tr("Finding percentiles…"));
  ranking_.start([subject = state_.subject](const Work& work) { return subject.percentiles(work); },
                 [this](const std::shared_ptr<const std::vector<double>>& values) {
                   QList<TextLine::Fact> facts;
                   for (size_t i = 0; i < values->size(); ++i) {
                     const double percent = kShownPercentiles[i];
                     facts.append({percent == 50 ? tr("median") : QString("p%1").arg(percent),
                                   numberWithin((*values)[i], {values->front(), values->back()}, 100, 4)});
                   }
                   percentiles_->setFacts(facts);
                 },
                 [this](const JobFailure& failure) {
                   percentiles_->setHint(tr("The percentiles were not computed: %1").arg(failure.message));
                 });
}

void HistogramView::describeBin(int bin) {
  if (!counts_.histogram) return;
  if (bin < 0 && counts_.leftOut > 0)
    return readOut_->setFacts(
        {{{}, qt(plural(counts_.leftOut, "outlier") + " not shown")}, {tr("Whole Range shows every value")}});
  if (bin < 0 && !zoom_) return readOut_->setHint(tr("Drag across the chart to zoom in"));
  const std::vector<double>& edges = counts_.histogram->edges;
  const Interval whole{edges.front(), edges.back()};
  const Interval range = bin < 0 ? whole : Interval{edges[bin], edges[bin + 1]};
  const auto edgeText = [&](double edge) { return numberWithin(edge, whole, 10.0 * edges.size()); };
  const auto countIn = [&](const Histogram& side) { return bin < 0 ? valuesIn(side) : side.counts[bin]; };
  const int64_t inRange = countIn(*counts_.histogram);
  readOut_->setFacts(
      {{{},
        QString("[%1, %2%3")
            .arg(edgeText(range.low), edgeText(range.high), range.high == whole.high ? "]" : ")")},
       {counts_.ofPartner ? "A" : "", qt(plural(inRange, "value"))},
       counts_.ofPartner
           ? TextLine::Fact{"B", qt(plural(countIn(*counts_.ofPartner), "value"))}
           : TextLine::Fact{tr("%1 of the finite values").arg(percentOf(inRange, counts_.finite))}});
}

}  // namespace loupe
