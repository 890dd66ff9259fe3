#include "views/views/histogram/histogram_view.h"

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
  QHBoxLayout* percentileRow = addControlRow(column);
  percentileRow->setContentsMargins(percentileRow->contentsMargins() - QMargins(0, 0, 0, 6));
  percentileRow->addWidget(percentiles_);
  addControlRow(column)->addWidget(readOut_);

  connect(bins_, &QSpinBox::valueChanged, this, &HistogramView::requestHistogram);
  connect(logarithmic_, &QCheckBox::toggled, this, &HistogramView::draw);
  connect(chart_, &HistogramChart::rangeChosen, this, &HistogramView::zoomTo);
  connect(chart_, &HistogramChart::resetWanted, reset_, &QPushButton::click);
  connect(chart_, &HistogramChart::binHovered, this, &HistogramView::describeBin);
  connect(reset_, &QPushButton::clicked, this, [this] { zoomTo(std::nullopt); });
  connect(useAsColours_, &QPushButton::clicked, this, [this] {
    if (zoom_) emit colourRangeChosen(*zoom_);
  });
}

void HistogramView::display(const TensorState& state) {
  suspend();
  state_ = state;
  pane_->showWaiting(tr("Counting…"));
  zoomTo(std::exchange(zoomedKey_, state.subject.key()) == state.subject.key() ? zoom_ : std::nullopt);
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
                                           const Work& work) {
  const auto own = state.subject.statistics(work);
  const auto& finite = own->finite;
  if (!finite) return {};
  Interval whole = finite->range();
  const auto partners = state.partner ? state.partner.statistics(work)->finite : std::nullopt;
  if (partners)
    whole = {std::min(whole.low, partners->range().low), std::max(whole.high, partners->range().high)};
  // A few integers each get a bar, instead of a hairline among empty bins.
  const bool fewIntegers = isInteger(state.subject.tensor().layout().kind) && whole.high - whole.low < bins &&
                           std::abs(whole.low) < 1e15;
  if (!range && fewIntegers && !partners) {
    bins = static_cast<int>(whole.high - whole.low) + 1;
    range = {whole.low - 0.5, whole.high + 0.5};
  }
  range = range.value_or(whole);
  return {state.subject.histogram(bins, range, work),
          partners ? state.partner.histogram(bins, range, work) : nullptr, own->finiteCount()};
}

void HistogramView::requestHistogram() {
  if (!state_.statistics) return;
  counting_.start([state = state_, bins = bins_->value(),
                   range = zoom_](const Work& work) { return count(state, bins, range, work); },
                  [this](Counts counts) {
                    counts_ = std::move(counts);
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
  if (bin < 0 && !zoom_) return readOut_->setHint(tr("Drag across the chart to zoom in"));
  const std::vector<double>& edges = counts_.histogram->edges;
  const Interval whole{edges.front(), edges.back()};
  const Interval range = bin < 0 ? whole : Interval{edges[bin], edges[bin + 1]};
  const auto edgeText = [&](double edge) { return numberWithin(edge, whole, 10.0 * edges.size()); };
  const auto countIn = [&](const Histogram& side) {
    return bin < 0 ? std::reduce(side.counts.begin(), side.counts.end()) : side.counts[bin];
  };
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
