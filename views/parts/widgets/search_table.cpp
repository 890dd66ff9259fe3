#include "views/parts/widgets/search_table.h"

#include <QBoxLayout>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/list_table.h"

namespace loupe {
namespace {

std::vector<int> matchesOf(const SearchTable::Items& items, const QString& query, const Work& work) {
  const int wanted = items.areNumbered ? parseNumber<int>(query.toStdString()).value_or(-1) : -1;
  // Among tokens, a space or an asterisk is what is looked for.
  const QStringList words = items.areNumbered ? QStringList{query} : filterWords(query);
  std::vector<int> exact;
  std::vector<int> partial;
  for (int item = 0; item < items.count; ++item) {
    work.throwIfStopped();
    if (items.admits && !items.admits(item)) continue;
    if (query.isEmpty()) {
      exact.push_back(item);
      continue;
    }
    if (item == wanted) {
      exact.insert(exact.begin(), item);
      continue;
    }
    bool isExact = false;
    bool isPartial = false;
    for (const std::string& bytes : items.textsAt(item)) {
      const QString text = qt(bytes);
      isExact = isExact || text == query;
      isPartial = isPartial || hasAll(text, words);
    }
    if (isExact || isPartial) (isExact ? exact : partial).push_back(item);
  }
  exact.insert(exact.end(), partial.begin(), partial.end());
  return exact;
}

}  // namespace

SearchTable::SearchTable(JobQueue& jobs, const QString& title, const QStringList& headings,
                         const QString& hint)
    : table_(new ListTable(title, headings)), searching_(jobs, tr("Searching")) {
  query_->setObjectName("query");
  makeSearchBox(query_, hint);
  count_->setObjectName("count");
  QVBoxLayout* column = flushColumn(this);
  controls_ = addControlRow(column);
  controls_->setSpacing(12);
  controls_->addWidget(query_, 3);
  controls_->addWidget(count_, 2);
  column->addWidget(table_, 1);

  connect(query_, &QLineEdit::textChanged, this, &SearchTable::search);
  connect(table_, &ListTable::sortingChanged, this, &SearchTable::search);
  connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
          &SearchTable::currentItemChanged);
  connect(table_, &ListTable::activated, this, [this](const QModelIndex& index) {
    emit itemActivated(numbers_ ? (*numbers_)[index.row()] : index.row());
  });
}

void SearchTable::setItems(Items items) {
  table_->setRows(0, {});
  wanted_.reset();
  items_ = std::move(items);
  search();
}

void SearchTable::clearQuery() {
  query_->clear();
}

void SearchTable::goTo(int item) {
  clearQuery();
  wanted_ = item;
  if (!searching_.isBusy()) selectWanted();
}

std::optional<int> SearchTable::currentItem() const {
  const int row = table_->currentIndex().row();
  if (row < 0) return std::nullopt;
  return numbers_ ? (*numbers_)[row] : row;
}

void SearchTable::selectWanted() {
  const std::optional<int> item = std::exchange(wanted_, std::nullopt);
  if (!item) return;
  table_->selectRow(numbers_ ? static_cast<int>(std::ranges::find(*numbers_, *item) - numbers_->begin())
                             : *item);
  table_->scrollTo(table_->currentIndex(), QAbstractItemView::PositionAtCenter);
  table_->setFocus();
}

void SearchTable::addControl(QWidget* control) {
  controls_->insertWidget(controls_->count() - 1, control);
}

void SearchTable::search() {
  searching_.abandon();
  const Sorting sorting = table_->sorting();
  if (items_.count == 0 || (query_->text().isEmpty() && !items_.admits && sorting.column < 0))
    return list(std::nullopt);
  searching_.start(
      [items = items_, query = query_->text(), sorting](const Work& work) {
        std::vector<int> matches = matchesOf(items, query, work);
        sortRows(matches, items.cellAt, sorting, work);
        return matches;
      },
      [this](std::vector<int> numbers) { list(std::move(numbers)); });
}

void SearchTable::list(std::optional<std::vector<int>> numbers) {
  numbers_ = numbers ? std::make_shared<const std::vector<int>>(std::move(*numbers)) : nullptr;
  const int64_t rows = numbers_ ? std::ssize(*numbers_) : items_.count;
  count_->setHint(
      qt((rows < items_.count ? groupDigits(rows) + " of " : "") + plural(items_.count, items_.noun)));
  table_->setRows(rows, [listed = numbers_, cellAt = items_.cellAt](int row, int column) {
    return cellAt(listed ? (*listed)[row] : row, column);
  });
  // The rows in view at first have the shortest numbers.
  if (items_.areNumbered) table_->setColumnWidth(0, fontMetrics().horizontalAdvance("0000000000"));
  selectWanted();
}

}  // namespace loupe
