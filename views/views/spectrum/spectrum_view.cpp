#include "views/views/spectrum/spectrum_view.h"

#include <cmath>

#include "model/live/items/qt_text.h"
#include "views/parts/export/offers.h"
#include "views/parts/export/picture_offer.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/setting.h"
#include "views/views/spectrum/spectrum_chart.h"

namespace loupe {

namespace {

QList<TextLine::Fact> ranksOf(const Spectrum& spectrum) {
  const auto rankHolding = [&](double share) {
    const std::optional<int64_t> rank = spectrum.rankHolding(share);
    return qt(rank ? plural(*rank, "value") : "more than " + plural(std::ssize(spectrum.values), "value"));
  };
  QList<TextLine::Fact> facts{{QObject::tr("stable rank"), qt(rounded(spectrum.stableRank().value_or(0), 3))},
                              {QObject::tr("90% of the energy in"), rankHolding(0.9)},
                              {QObject::tr("99% in"), rankHolding(0.99)}};
  if (!spectrum.isExact)
    facts.prepend({{},
                   spectrum.hasSettled ? QObject::tr("Approximate")
                                       : QObject::tr("Lower bounds, which had not settled"),
                   !spectrum.hasSettled});
  return facts;
}

}  // namespace

SpectrumView::SpectrumView(JobQueue& jobs)
    : chart_(new SpectrumChart),
      pane_(new StatePane(chart_)),
      computing_(jobs, tr("Finding singular values")) {
  count_->setRange(2, kMostSingularValues);
  count_->setValue(kDefaultSingularValues);
  count_->setKeyboardTracking(false);
  count_->setSingleStep(16);
  logarithmic_->setToolTip(tr("Scale the values so that small ones show"));
  remember(count_, "spectrum/values");
  remember(logarithmic_, "spectrum/logarithmic");
  chart_->setAccessibleName(tr("Spectrum"));
  ranks_->setObjectName("ranks");
  cliff_->setObjectName("cliff");
  readOut_->setObjectName("readOut");
  offerPicture(this, tr("Spectrum"), {{chart_, ranks_}});
  const auto table = [this]() -> ExportFormats {
    const std::vector<double> values = leadingValues();
    return {csvTable({"number", "singular_value"}, static_cast<int>(values.size()),
                     [values](int row, int column) {
                       return column == 0 ? QString::number(row + 1) : qt(exactText(values[row]));
                     })};
  };
  new ExportOffer(this, {tr("Table of Singular Values"), "singular values"}, table,
                  [this] { return spectrum_ && !estimates_; });

  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* controls = addControlRow(column);
  addCaptioned(controls, tr("Show"), count_, tr("How many of the largest singular values to show"));
  controls->addWidget(logarithmic_);
  controls->addSpacing(12);
  controls->addWidget(cliff_, 1);
  column->addWidget(pane_, 1);
  QHBoxLayout* rankRow = addControlRow(column);
  rankRow->setContentsMargins(rankRow->contentsMargins() - QMargins(0, 0, 0, 6));
  rankRow->addWidget(ranks_);
  addControlRow(column)->addWidget(readOut_);

  connect(count_, &QSpinBox::valueChanged, this, [this] {
    if (spectrum_ && spectrum_->isExact) return draw();
    compute();
  });
  collecting_.setInterval(50);
  connect(&collecting_, &QTimer::timeout, this, &SpectrumView::showLatestEstimate);
  connect(logarithmic_, &QCheckBox::toggled, this, &SpectrumView::draw);
  connect(chart_, &SpectrumChart::valueMarked, this, &SpectrumView::describeValue);
}

void SpectrumView::display(const TensorState& state) {
  if (state_.subject && state.shown() == state_.shown() && state.plane == state_.plane) return;
  state_ = state;
  compute();
}

void SpectrumView::suspend() {
  forget();
  state_ = {};
}

void SpectrumView::forget() {
  computing_.abandon();
  collecting_.stop();
  estimates_.reset();
  spectrum_.reset();
  for (TextLine* line : {ranks_, cliff_, readOut_}) line->setFacts({});
}

void SpectrumView::compute() {
  forget();
  if (!state_.subject) return;
  if (state_.plane.shape.size() < 2 || (state_.plane.shape.size() < 4 && state_.plane.rows() == 1))
    return pane_->showMessage(
        {tr("No spectrum"), tr("Singular values are of a matrix, and this is a single line")});
  pane_->showWaiting(tr("Finding the singular values…"));
  estimates_ = std::make_shared<Inbox<Spectrum>>();
  collecting_.start();
  computing_.start(
      [subject = state_.shown(), plane = state_.plane, count = count_->value(),
       estimates = estimates_](const Work& work) {
        return subject.spectrum(plane, count, work,
                                [&](const Spectrum& estimate) { estimates->put(estimate); });
      },
      [this](std::shared_ptr<const Spectrum> spectrum) {
        collecting_.stop();
        estimates_.reset();
        spectrum_ = std::move(spectrum);
        draw();
      },
      [this](const JobFailure& failure) {
        pane_->showFailure(failure, [this] { compute(); });
        forget();
      });
}

void SpectrumView::showLatestEstimate() {
  std::vector<Spectrum> estimates = estimates_->takeAll();
  if (estimates.empty()) return;
  spectrum_ = std::make_shared<const Spectrum>(std::move(estimates.back()));
  draw();
}

std::vector<double> SpectrumView::leadingValues() const {
  std::vector<double> values = spectrum_->values;
  values.resize(std::min<size_t>(values.size(), count_->value()));
  return values;
}

void SpectrumView::draw() {
  if (!spectrum_) return;
  if (!spectrum_->stableRank())
    return pane_->showMessage(
        {tr("Rank 0"), state_.showsDifference() ? tr("The two sides are equal") : tr("Every value is zero")});
  chart_->setValues(leadingValues(), logarithmic_->isChecked());
  pane_->showContent();
  if (estimates_) return ranks_->setText(tr("Lower bounds, which are still rising…"));
  ranks_->setFacts(ranksOf(*spectrum_));
  if (const auto rank = spectrum_->cliff())
    cliff_->setText(tr("A cliff after %1: it is near to rank %2").arg(qt(plural(*rank, "value"))).arg(*rank));
  else
    cliff_->setHint(spectrum_->isExact ? tr("No cliff: the values fall gradually")
                                       : tr("No cliff among the first half of these"));
}

void SpectrumView::describeValue(int position) {
  if (!spectrum_) return;
  if (position < 0)
    return readOut_->setHint(state_.plane.shape.size() > 3 ? tr("Of the whole tensor, with dim 0 as the rows")
                                                           : tr("Point at a bar to see its value"));
  double energy = 0;
  for (const double value : std::span(spectrum_->values).first(position + 1))
    energy += std::pow(value / spectrum_->norm, 2);
  readOut_->setFacts({{tr("value %1").arg(position + 1), qt(rounded(spectrum_->values[position], 4))},
                      {tr("energy up to here"), qt(rounded(100 * energy, 4)) + '%'}});
}

}  // namespace loupe
