#include "views/timing/timing_view.h"

#include <QCheckBox>
#include <QComboBox>
#include <QPushButton>

#include "model/items/qt_text.h"
#include "model/tensor/text.h"
#include "views/common/layouts.h"
#include "views/common/state_pane.h"
#include "views/common/text_line.h"
#include "views/timing/timing_report.h"

namespace loupe {
namespace {

/// Reading more would push other files out of the page cache, so it waits to be asked for.
constexpr int64_t kLargestUnaskedLoad = int64_t{4} << 30;

QList<TextLine::Fact> factsOf(const TimingChart::Bar& bar) {
  QList<TextLine::Fact> facts;
  if (bar.bytes > 0) facts.append({{}, qt(humanBytes(bar.bytes))});
  for (const PhaseInfo& info : kPhases) {
    if (bar.phases[info.phase] > 0)
      facts.append({qt(info.name), qt(humanMilliseconds(bar.phases[info.phase]))});
  }
  return facts << TextLine::Fact{bar.name};
}

}  // namespace

TimingView::TimingView(JobQueue& jobs, QWidget* parent)
    : QWidget(parent),
      io_(new QComboBox),
      cold_(new QCheckBox(tr("Cold cache"))),
      convert_(new QCheckBox(tr("Convert to floats"))),
      report_(new TimingReport),
      pane_(new StatePane(report_)),
      readOut_(new TextLine),
      loading_(jobs, tr("Timing a load")) {
  io_->addItems({"mmap", "read"});
  cold_->setToolTip(tr("Drop the files from the page cache before reading the tensors"));
  convert_->setChecked(true);
  readOut_->setObjectName("readOut");
  auto* again = new QPushButton(tr("Measure Again"));

  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* controls = addControlRow(column);
  addCaptioned(controls, tr("I/O"), io_);
  controls->addWidget(cold_);
  controls->addWidget(convert_);
  controls->addStretch();
  controls->addWidget(again);
  column->addWidget(pane_, 1);
  addControlRow(column)->addWidget(readOut_);

  connect(again, &QPushButton::clicked, this, &TimingView::measure);
  connect(io_, &QComboBox::activated, this, &TimingView::offerOrMeasure);
  for (QCheckBox* box : {cold_, convert_})
    connect(box, &QCheckBox::toggled, this, &TimingView::offerOrMeasure);
  connect(report_, &TimingReport::tensorActivated, this, &TimingView::tensorActivated);
  connect(report_, &TimingReport::barHovered, this,
          [this](const TimingChart::Bar* bar) { bar ? readOut_->setFacts(factsOf(*bar)) : describeLoad(); });
}

void TimingView::display(std::shared_ptr<const Checkpoint> checkpoint, std::vector<int> tensors) {
  checkpoint_ = std::move(checkpoint);
  tensors_ = std::move(tensors);
  offerOrMeasure();
}

void TimingView::suspend() {
  loading_.abandon();
  checkpoint_.reset();
  report_->setProfile(nullptr, {});
}

void TimingView::offerOrMeasure() {
  if (!checkpoint_) return;
  const int64_t bytes = checkpoint_->totalsOf(tensors_).bytes;
  if (bytes <= kLargestUnaskedLoad) return measure();
  loading_.abandon();
  readOut_->setFacts({});
  pane_->showMessage({tr("Time a load?"), tr("This reads all %1").arg(qt(humanBytes(bytes))), tr("Measure"),
                      [this] { measure(); }});
}

void TimingView::measure() {
  if (!checkpoint_) return;
  pane_->showWaiting(tr("Loading…"));
  readOut_->setFacts({});
  const LoadOptions options{
      .readCalls = io_->currentIndex() == 1, .cold = cold_->isChecked(), .convert = convert_->isChecked()};
  loading_.start([checkpoint = checkpoint_, tensors = tensors_,
                  options](const Work& work) { return profileLoad(*checkpoint, tensors, options, work); },
                 [this](LoadProfile profile) {
                   if (profile.tensors.empty())
                     return pane_->showMessage({tr("Nothing to time"), tr("No tensor here can be decoded")});
                   report_->setProfile(checkpoint_, std::move(profile));
                   pane_->showContent();
                   describeLoad();
                 },
                 [this](const JobFailure& failure) { pane_->showFailure(failure, [this] { measure(); }); });
}

void TimingView::describeLoad() {
  const LoadProfile& profile = report_->profile();
  if (profile.tensors.empty() || loading_.isBusy()) return;
  const int threads = std::ranges::max(profile.tensors, {}, &TensorLoad::thread).thread + 1;
  QList<TextLine::Fact> facts{{{}, qt(profile.summary())}};
  if (threads > 1) facts.append({tr("the bars add up the time of %1 threads").arg(threads)});
  if (const int64_t skipped = std::ssize(tensors_) - std::ssize(profile.tensors); skipped > 0) {
    facts.append({{}, tr("%1 could not be decoded").arg(qt(plural(skipped, "tensor"))), true});
  }
  readOut_->setFacts(facts);
}

}  // namespace loupe
