#include "views/timing/timing_report.h"

#include <QScrollArea>

#include "model/items/qt_text.h"
#include "model/profile/explanation.h"
#include "model/tensor/text.h"
#include "views/theme/theme.h"
#include "views/timing/phase_legend.h"
#include "views/timing/timeline.h"
#include "views/widgets/html.h"
#include "views/widgets/layouts.h"
#include "views/widgets/text_line.h"

namespace loupe {
namespace {

constexpr size_t kSlowestShown = 20;

}  // namespace

TimingReport::TimingReport(QWidget* parent)
    : QWidget(parent),
      verdict_(richLabel()),
      runBars_(new TimingChart),
      legend_(new PhaseLegend),
      timeline_(new Timeline),
      dtypeBars_(new TimingChart),
      tensorBars_(new TimingChart) {
  verdict_->setObjectName("verdict");
  runBars_->setObjectName("runBars");
  dtypeBars_->setObjectName("dtypeBars");
  tensorBars_->setObjectName("tensorBars");

  QVBoxLayout* sheet = addSheet(this, tr("Timing"));
  sheet->addWidget(verdict_);
  addSection(sheet, "Runs", "elapsed time; click one to see it", runBars_);
  addSection(sheet, "Phases", "summed over threads", legend_);
  addSection(sheet, "Timeline", "a box for each tensor, shared among its phases", timeline_);
  addSection(sheet, "Dtypes", "with the speed of one thread", dtypeBars_);
  addSection(sheet, "Slowest tensors", "double-click one to open it", tensorBars_);
  sheet->addStretch();

  connect(runBars_, &TimingChart::barClicked, this, &TimingReport::showRun);
  connect(tensorBars_, &TimingChart::barActivated, this,
          [this](int bar) { emit tensorActivated(slowest_[bar].tensor); });
  connect(timeline_, &Timeline::tensorActivated, this, &TimingReport::tensorActivated);
  connect(timeline_, &Timeline::loadHovered, this, [this](const TensorLoad* load) {
    emit barHovered(load ? std::optional(barOf(*load)) : std::nullopt);
  });
  for (TimingChart* chart : {runBars_, dtypeBars_, tensorBars_}) {
    connect(chart, &TimingChart::barHovered, this, [this, chart](int bar) {
      emit barHovered(bar < 0 ? std::nullopt : std::optional(chart->bars()[bar]));
    });
  }
}

void TimingReport::addSection(QVBoxLayout* sheet, const char* title, const char* remark, QWidget* chart) {
  chart->setAccessibleName(title);
  QLabel* name = richLabel();
  name->setWordWrap(false);
  name->setText(Html(title).bold().markup());
  auto* hint = new TextLine;
  hint->setHint(remark);
  auto* heading = new QHBoxLayout;
  heading->setSpacing(theme::kMargin);
  heading->addWidget(name);
  heading->addWidget(hint, 1);
  auto* section = new QWidget;
  QVBoxLayout* column = flushColumn(section);
  column->setSpacing(4);
  column->addLayout(heading);
  column->addWidget(chart);
  sheet->addWidget(section);
}

void TimingReport::setRuns(CheckpointPtr checkpoint, std::vector<LoadRun> runs, size_t tensorsAskedFor) {
  checkpoint_ = std::move(checkpoint);
  runs_ = std::move(runs);
  std::ranges::reverse(runs_);
  tensorsAskedFor_ = tensorsAskedFor;
  std::vector<TimingChart::Bar> bars;
  bars.reserve(runs_.size());
  for (const LoadRun& run : runs_) {
    const PhaseTimes phases = wallPhases(*run.profile);
    bars.push_back({qt(fmt::format("{}. {}", run.number, settingsText(*run.profile))), phases,
                    run.profile->bytes, run.profile->wallMilliseconds - phases.total()});
  }
  runBars_->setBars(std::move(bars));
  showRun(0);
}

void TimingReport::clear() {
  findChild<QScrollArea*>()->ensureVisible(0, 0);
  timeline_->setProfile(nullptr);
  checkpoint_.reset();
  runs_.clear();
}

void TimingReport::showRun(int position) {
  const LoadProfile& profile = *runs_[position].profile;
  describe(runs_[position]);
  runBars_->setCurrentBar(runs_.size() > 1 ? position : -1);
  legend_->setTimes(profile.phases);
  timeline_->setProfile(runs_[position].profile);

  std::vector<TimingChart::Bar> bars;
  bars.reserve(kSlowestShown);
  for (const DTypeLoad& type : loadsByDType(*checkpoint_, profile))
    bars.push_back({qt(fmt::format("{}, {}, {}", traitsOf(type.dtype).name, plural(type.tensors, "tensor"),
                                   humanBytes(type.bytes))),
                    type.phases, type.bytes});
  dtypeBars_->setBars(std::exchange(bars, {}));

  slowest_ = slowestTensors(profile, kSlowestShown);
  for (const TensorLoad& load : slowest_) bars.push_back(barOf(load));
  tensorBars_->setBars(std::move(bars));
  tensorBars_->parentWidget()->setVisible(slowest_.size() > 1);
}

void TimingReport::describe(const LoadRun& run) {
  const LoadProfile& profile = *run.profile;
  Html text = Html(bottleneckText(*checkpoint_, profile)).bold().paragraph(0) +
              Html(fmt::format("{} {}", summaryText(profile), cacheText(profile))).paragraph(4);
  const auto warn = [&](const std::string& sentence) {
    text += Html(sentence).coloured(theme::severityColour(Severity::Warning, palette())).paragraph(4);
  };
  if (run.wasDisturbed) warn("Other work in this window ran beside this load, and slowed it.");
  if (const size_t skipped = tensorsAskedFor_ - profile.tensors.size(); skipped > 0)
    warn(fmt::format("This leaves out {} that cannot be decoded.",
                     plural(static_cast<int64_t>(skipped), "tensor")));
  verdict_->setText(text.markup());
}

TimingChart::Bar TimingReport::barOf(const TensorLoad& load) const {
  return {qt(printable(checkpoint_->tensor(load.tensor).name, 300)), load.phases, load.bytes};
}

}  // namespace loupe
