#include "views/timing/timing_report.h"

#include <QScrollBar>
#include <QWheelEvent>

#include "model/items/qt_text.h"
#include "model/tensor/text.h"
#include "views/common/layouts.h"
#include "views/common/text_line.h"
#include "views/timing/phase_legend.h"

namespace loupe {

TimingReport::TimingReport(QWidget* parent)
    : QWidget(parent),
      totals_(new TimingChart),
      legend_(new PhaseLegend),
      tensorPart_(new QWidget),
      tensors_(new TimingChart),
      scroll_(new QScrollBar(Qt::Vertical)) {
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
  totals_->setFixedHeight(totals_->heightFor(2));
  legend_->setFixedHeight(legend_->sizeHint().height());
  tensors_->setObjectName("tensorBars");
  tensors_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  auto* caption = new TextLine;
  caption->setHint(tr("Each tensor, the slowest first. Double-click one to open it"));

  QVBoxLayout* tensorColumn = flushColumn(tensorPart_);
  addControlRow(tensorColumn)->addWidget(caption);
  auto* scrolled = new QHBoxLayout;
  scrolled->addWidget(tensors_, 1);
  scrolled->addWidget(scroll_);
  tensorColumn->addLayout(scrolled, 1);

  QVBoxLayout* column = flushColumn(this);
  column->addSpacing(8);
  column->addWidget(totals_);
  column->addWidget(legend_);
  column->addWidget(tensorPart_, 1);
  column->addStretch();

  connect(scroll_, &QScrollBar::valueChanged, this, &TimingReport::showTensorBars);
  connect(tensors_, &TimingChart::resized, this, &TimingReport::showTensorBars);
  connect(tensors_, &TimingChart::barActivated, this,
          [this](int bar) { emit tensorActivated(profile_.tensors[scroll_->value() + bar].tensor); });
  for (TimingChart* chart : {totals_, tensors_}) {
    connect(chart, &TimingChart::barHovered, this,
            [this, chart](int bar) { emit barHovered(bar < 0 ? nullptr : &chart->bars()[bar]); });
  }
}

void TimingReport::setProfile(std::shared_ptr<const Checkpoint> checkpoint, LoadProfile profile) {
  checkpoint_ = std::move(checkpoint);
  profile_ = std::move(profile);
  std::ranges::stable_sort(profile_.tensors, std::greater(),
                           [](const TensorLoad& load) { return load.phases.total(); });
  tensorPart_->setVisible(profile_.tensors.size() > 1);
  scroll_->setValue(0);
  showTensorBars();
  if (!checkpoint_) return;

  // With no bytes it shows no throughput, which over time summed across threads would mislead.
  TimingChart::Bar loading{qt(plural(std::ssize(profile_.tensors), "tensor"))};
  for (const TensorLoad& load : profile_.tensors) loading.phases += load.phases;
  if (profile_.tensors.size() == 1) loading = barOf(profile_.tensors.front());
  totals_->setBars({{tr("Opening the file"), checkpoint_->openTimes}, loading},
                   std::max(checkpoint_->openTimes.total(), loading.phases.total()));
  legend_->setTimes(profile_.phases);
}

TimingChart::Bar TimingReport::barOf(const TensorLoad& load) const {
  return {qt(printable(checkpoint_->tensors[load.tensor].name, 300)), load.phases, load.bytes};
}

/// Each bar is an object in Qt Charts, so only those in view exist.
void TimingReport::showTensorBars() {
  if (profile_.tensors.empty()) return;
  const int shown = std::min(tensors_->barsThatFit(), static_cast<int>(profile_.tensors.size()));
  scroll_->setRange(0, static_cast<int>(profile_.tensors.size()) - shown);
  scroll_->setPageStep(shown);
  std::vector<TimingChart::Bar> bars;
  for (const TensorLoad& load : std::span(profile_.tensors).subspan(scroll_->value(), shown))
    bars.push_back(barOf(load));
  const double longest = bars.front().phases.total();
  tensors_->setBars(std::move(bars), longest);
}

void TimingReport::wheelEvent(QWheelEvent* event) {
  scroll_->setValue(scroll_->value() - event->angleDelta().y() / 40);
}

}  // namespace loupe
