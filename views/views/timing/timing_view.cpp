#include "views/views/timing/timing_view.h"

#include <QPushButton>

#include "model/answers/profile/explanation.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/setting.h"

namespace loupe {
namespace {

/// Reading more would push other files out of the page cache, so it waits to be asked for.
constexpr int64_t kLargestUnaskedLoad = int64_t{4} << 30;
constexpr size_t kRunsShown = 6;
constexpr size_t kRunsKept = 200;

/// A load reads a packed weight's parts as they are stored.
TensorIds storedTensorsOf(const Checkpoint& model, const TensorIds& tensors) {
  if (!model.stored) return tensors;
  const std::set<TensorId> wanted(tensors.begin(), tensors.end());
  TensorIds stored = model.stored->allTensors();
  std::erase_if(stored, [&](TensorId each) {
    const TensorId id = model.idsOfStored[each];
    return !wanted.contains(id) && !wanted.contains(model.tensor(id).owner.value_or(id));
  });
  return stored;
}

}  // namespace

TimingView::TimingView(JobQueue& jobs) : jobs_(jobs), loading_(jobs, tr("Timing a load")) {
  io_->addItems({"mmap", "read"});
  cache_->addItems({tr("warm"), tr("cold")});
  threads_->setRange(1, kMostLoadThreads);
  threads_->setValue(std::min(availableCores(), kMostUnaskedLoadThreads));
  threads_->setKeyboardTracking(false);
  convert_->setChecked(true);
  convert_->setToolTip(tr("Decode the values, or keep the stored dtype as an inference engine does"));
  readOut_->setObjectName("readOut");
  auto* run = new QPushButton(tr("Measure"));
  run->setToolTip(tr("Load again under these settings"));
  // A cold cache is never remembered, since it slows whatever reads the files next.
  remember(io_, "timing/io");
  remember(threads_, "timing/threads");
  remember(convert_, "timing/converts");

  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* controls = addControlRow(column);
  addCaptioned(controls, tr("I/O"), io_,
               tr("Get the header and the tensors by page faults, or by read calls"));
  addCaptioned(controls, tr("Cache"), cache_,
               tr("Leave the page cache as it is, or drop these files from it first"));
  addCaptioned(controls, tr("Threads"), threads_, tr("Each loads one tensor at a time"));
  controls->addWidget(convert_);
  controls->addStretch();
  controls->addWidget(run);
  column->addWidget(pane_, 1);
  addControlRow(column)->addWidget(readOut_);

  const auto followSettings = [this] {
    if (checkpoint_ && isQuickToMeasure()) measure();
  };
  connect(run, &QPushButton::clicked, this, &TimingView::measure);
  for (QComboBox* box : {io_, cache_}) connect(box, &QComboBox::currentIndexChanged, this, followSettings);
  connect(threads_, &QSpinBox::valueChanged, this, followSettings);
  connect(convert_, &QCheckBox::toggled, this, followSettings);
  connect(report_, &TimingReport::tensorActivated, this, [this](TensorId tensor) {
    const TensorId id = model_->stored ? model_->idsOfStored[tensor] : tensor;
    emit tensorActivated(model_->tensor(id).owner.value_or(id));
  });
  connect(report_, &TimingReport::barHovered, this, &TimingView::readOut);
}

void TimingView::display(CheckpointPtr checkpoint, const TensorIds& tensors) {
  suspend();
  checkpoint_ = checkpoint->stored ? checkpoint->stored : checkpoint;
  tensors_ = storedTensorsOf(*checkpoint, tensors);
  model_ = std::move(checkpoint);
  threads_->setEnabled(tensors_.size() > 1);
  readOut(std::nullopt);
  if (checkpoint_->edited)
    return pane_->showMessage(
        {tr("Nothing to time"), tr("The model has been edited; save a copy, and time that")});
  if (tensors_.empty())
    return pane_->showMessage({tr("Nothing to time"), tr("Nothing here is stored in the file")});
  if (!earlierRuns().empty()) return showRuns();
  // Dropping the cache slows whatever reads the files next, so a mere change of selection never does it.
  if (isQuickToMeasure() && cache_->currentIndex() == 0) return measure();
  pane_->showMessage({tr("Time a load?"),
                      tr("This reads all %1").arg(qt(humanBytes(checkpoint_->totalsOf(tensors_).bytes))),
                      tr("Measure"), [this] { measure(); }});
}

void TimingView::suspend() {
  loading_.abandon();
  checkpoint_.reset();
  model_.reset();
  report_->clear();
}

std::vector<LoadRun> TimingView::earlierRuns() const {
  std::vector<LoadRun> runs;
  for (const Record& record : history_)
    if (record.checkpoint.lock() == checkpoint_ && record.tensors == tensors_) runs.push_back(record.run);

  return runs;
}

bool TimingView::isQuickToMeasure() const {
  return checkpoint_->totalsOf(tensors_).bytes <= kLargestUnaskedLoad;
}

void TimingView::measure() {
  if (!checkpoint_ || checkpoint_->edited) return;
  if (earlierRuns().empty()) pane_->showWaiting(tr("Loading…"));
  loading_.abandon();
  const LoadOptions options{.io = io_->currentIndex() == 0 ? Io::Mapped : Io::ReadCalls,
                            .cold = cache_->currentIndex() == 1,
                            .convert = convert_->isChecked()};
  loading_.start(
      [checkpoint = checkpoint_, tensors = tensors_, options, threads = threads_->value()](const Work& work) {
        return profileLoad(*checkpoint, tensors, options, {work.stop, threads, work.progress});
      },
      [this, startedBesideOthers = jobs_.activity().has_value()](LoadProfile profile) {
        record(std::move(profile), startedBesideOthers || jobs_.activity());
      },
      [this](const JobFailure& failure) {
        if (!failure.cancelled || earlierRuns().empty()) pane_->showFailure(failure, [this] { measure(); });
      });
}

void TimingView::record(LoadProfile profile, bool wasDisturbed) {
  if (profile.tensors.empty())
    return pane_->showMessage({tr("Nothing to time"), tr("No tensor here can be decoded")});
  const std::vector<LoadRun> earlier = earlierRuns();
  const int number = earlier.empty() ? 1 : earlier.back().number + 1;
  history_.push_back(
      {checkpoint_, tensors_, {number, std::make_shared<LoadProfile>(std::move(profile)), wasDisturbed}});
  std::erase_if(history_, [&](const Record& record) {
    return record.checkpoint.expired() ||
           (earlier.size() == kRunsShown && record.run.profile == earlier.front().profile);
  });
  if (history_.size() > kRunsKept) history_.pop_front();
  showRuns();
}

void TimingView::showRuns() {
  report_->setRuns(checkpoint_, earlierRuns(), tensors_.size());
  pane_->showContent();
}

void TimingView::readOut(const std::optional<TimingChart::Bar>& bar) {
  if (!bar) return readOut_->setHint(qt(kLoadDisclaimer));
  QList<TextLine::Fact> facts{{{}, bar->name}};
  for (const PhaseInfo& info : kPhases)
    if (bar->phases[info.phase] > 0)
      facts.append({qt(info.name), qt(humanMilliseconds(bar->phases[info.phase]))});
  readOut_->setFacts(facts);
}

}  // namespace loupe
