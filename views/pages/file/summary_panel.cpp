#include "views/pages/file/summary_panel.h"

#include "model/answers/health/summary.h"
#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/html.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {

SummaryPanel::SummaryPanel() : lines_(richLabel()) {
  lines_->setObjectName("summary");
  context_->setObjectName("context");
  context_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  memory_->setObjectName("memory");
  auto* row = new QHBoxLayout(memoryRow_);
  row->setContentsMargins(0, 4, 0, 0);
  addCaptioned(
      row, tr("Memory for"), context_,
      tr("The length of the context. The cache is in F16, and every layer is taken to keep all of it"));
  row->addWidget(memory_, 1);
  QVBoxLayout* column = flushColumn(this);
  column->addWidget(lines_);
  column->addWidget(memoryRow_);
  connect(context_, &QComboBox::currentIndexChanged, this, &SummaryPanel::showMemory);
}

void SummaryPanel::display(const Examination& examined) {
  constexpr int64_t kShortestContext = 512;
  constexpr int64_t kFirstChoice = 8192;
  std::vector<Html::Row> rows;
  for (const auto& [caption, text] : summaryOf(examined))
    rows.push_back({Html(caption).coloured(theme::faintText(palette())), text});
  lines_->setText(Html::table({}, 2, rows, palette()).markup());
  weightBytes_ = examined.checkpoint->totalsOf(examined.checkpoint->allTensors()).bytes;
  bytesPerToken_ = cacheBytesPerToken(examined).value_or(0);
  const int64_t longest = contextLengthOf(examined).value_or(0);
  memoryRow_->setVisible(bytesPerToken_ > 0 && longest > 0);
  setHidden(rows.empty());

  const int64_t chosen = context_->count() > 0 ? context_->currentData().toLongLong() : kFirstChoice;
  context_->clear();
  for (int64_t tokens = kShortestContext; longest > 0 && tokens / 2 < std::max(longest, kShortestContext);
       tokens *= 2) {
    const int64_t length = std::min(tokens, longest);
    context_->addItem(qt(plural(length, "token")), qlonglong{length});
    if (length <= chosen) context_->setCurrentIndex(context_->count() - 1);
  }
}

void SummaryPanel::showMemory() {
  const int64_t cache = bytesPerToken_ * context_->currentData().toLongLong();
  memory_->setFacts({{{}, qt(humanBytes(weightBytes_ + cache))},
                     {tr("weights"), qt(humanBytes(weightBytes_))},
                     {tr("KV cache ≤"), qt(humanBytes(cache))}});
}

}  // namespace loupe
