#include "views/views/timing/timing_report.h"

#include <QPainter>
#include <QScrollArea>

#include "model/answers/profile/explanation.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/html.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/text_line.h"
#include "views/views/timing/timing_chart.h"

namespace loupe {

void PhaseLegend::setTimes(const PhaseTimes& times) {
  times_ = times;
  setFixedHeight(static_cast<int>(kPhases.size()) * rowHeight());
  update();
}

void PhaseLegend::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const int swatch = fontMetrics().ascent() - 1;
  for (int top = 0; const PhaseInfo& info : kPhases) {
    painter.fillRect(0, top + (rowHeight() - swatch) / 2, swatch, swatch, colourOf(info.phase));
    int left = swatch + theme::kSpacing;
    const auto write = [&](const QString& text, const QString& widest, Qt::Alignment alignment) {
      const int columnWidth = std::min(fontMetrics().horizontalAdvance(widest) + 2, width() - left);
      painter.drawText(left, top, columnWidth, rowHeight(), static_cast<int>(alignment | Qt::AlignVCenter),
                       fontMetrics().elidedText(text, Qt::ElideRight, columnWidth));
      left += columnWidth + theme::kMargin;
    };
    const double time = times_[info.phase];
    painter.setPen(time > 0 ? palette().color(QPalette::Text) : theme::faintText(palette()));
    write(qt(info.name), qt(kPhases.back().name), Qt::AlignLeft);
    write(qt(humanMilliseconds(time)), "0000 ms", Qt::AlignRight);
    painter.setPen(theme::faintText(palette()));
    write(time > 0 ? QString::number(100 * time / times_.total(), 'f', 1) + '%' : "", "100.0%",
          Qt::AlignRight);
    write(qt(info.meaning), qt(info.meaning), Qt::AlignLeft);
    top += rowHeight();
  }
}

TimingReport::TimingReport() : verdict_(richLabel()) {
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
  constexpr size_t kSlowestShown = 20;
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
