#include "views/pages/file/summary_panel.h"

#include "model/answers/health/summary.h"
#include "views/pages/file/memory_panel.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/html.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {

SummaryPanel::SummaryPanel() : lines_(richLabel()), memory_(new MemoryPanel) {
  lines_->setObjectName("summary");
  QVBoxLayout* column = flushColumn(this);
  column->addWidget(lines_);
  column->addWidget(memory_);
}

void SummaryPanel::display(const Examination& examined) {
  std::vector<Html::Row> rows;
  for (const auto& [caption, text] : summaryOf(examined))
    rows.push_back({Html(caption).coloured(theme::faintText(palette())), text});
  lines_->setText(Html::table({}, 2, rows, palette()).markup());
  memory_->display(cacheLayoutOf(*examined.model));
  setHidden(rows.empty() && memory_->isHidden());
}

}  // namespace loupe
