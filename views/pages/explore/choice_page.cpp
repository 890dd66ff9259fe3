#include "views/pages/explore/choice_page.h"

#include <numeric>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/session.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/list_table.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

ChoicePage::ChoicePage()
    : title_(new TextLine),
      summary_(new TextLine),
      table_(new ListTable(tr("Models"), {tr("Size"), tr("Model")})) {
  summary_->setObjectName("choiceSummary");
  table_->setObjectName("choices");
  setFocusProxy(table_);
  QVBoxLayout* column = flushColumn(this);
  column->addLayout(headingColumn({title_, summary_}));
  column->addWidget(table_, 1);
  connect(table_, &ListTable::sortingChanged, this, &ChoicePage::showRows);
  connect(table_, &ListTable::activated, this,
          [this](const QModelIndex& index) { emit chosen(std::string(sorted_[index.row()].path)); });
}

void ChoicePage::display(const Document& document) {
  listed_ = document.modelsOnOffer;
  title_->setText(qt(printable(document.chosen.path)));
  summary_->setHint(tr("%1. Double-click one to look inside it; only its header is fetched.")
                        .arg(qt(plural(std::ssize(listed_), "model"))));
  showRows();
}

void ChoicePage::showRows() {
  const auto cellsOf = [](const std::vector<StoredModel>& models) {
    return [models](int row, int column) -> TableModel::Cell {
      if (column == 1) return {qt(printable(models[row].name))};
      const int64_t bytes = models[row].bytes.value_or(0);
      return {.text = qt(humanBytes(bytes)), .whole = [bytes] { return QString::number(bytes); }};
    };
  };
  std::vector<int> rows(listed_.size());
  std::iota(rows.begin(), rows.end(), 0);
  sortRows(rows, cellsOf(listed_), table_->sorting());
  sorted_.clear();
  for (const int row : rows) sorted_.push_back(listed_[row]);
  table_->setRows(std::ssize(sorted_), cellsOf(sorted_));
}

}  // namespace loupe
