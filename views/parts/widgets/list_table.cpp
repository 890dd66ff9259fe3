#include "views/parts/widgets/list_table.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QMenu>

#include "views/parts/export/offers.h"
#include "views/parts/widgets/cell_delegate.h"

namespace loupe {

ListTable::ListTable(const QString& title, const QStringList& headings)
    : rows_(new TableModel(headings, this)) {
  setModel(rows_);
  setItemDelegate(new CellDelegate(this));
  setSelectionBehavior(SelectRows);
  setSelectionMode(SingleSelection);
  setAlternatingRowColors(true);
  setShowGrid(false);
  setWordWrap(false);
  setTabKeyNavigation(false);
  setFrameShape(NoFrame);
  verticalHeader()->hide();
  verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 8);
  horizontalHeader()->setStretchLastSection(true);
  horizontalHeader()->setHighlightSections(false);
  horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
  horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
  horizontalHeader()->setSortIndicatorShown(true);
  horizontalHeader()->setSortIndicatorClearable(true);
  connect(horizontalHeader(), &QHeaderView::sortIndicatorChanged, this, &ListTable::sortingChanged);
  connect(this, &ListTable::sortingChanged, this, &ListTable::scrollToTop);
  auto* sortMenu = new QMenu(tr("Sort &By"), this);
  addAction(sortMenu->menuAction());
  connect(sortMenu, &QMenu::aboutToShow, this, [this, sortMenu] { fillSortMenu(*sortMenu); });
  setAccessibleName(title);
  offerCellAndRow(this);
  new ExportOffer(this, {tr("Table of %1").arg(title), title}, [this] { return exported(); });
}

void ListTable::setRows(int64_t count, TableModel::CellAt cellAt) {
  rows_->setRows(count, std::move(cellAt));
  for (int place = 0; place + 1 < rows_->columnCount(); ++place) {
    const int column = horizontalHeader()->logicalIndex(place);
    const int wanted = std::max(sizeHintForColumn(column), horizontalHeader()->sectionSizeHint(column)) + 12;
    setColumnWidth(column, std::min(wanted, 44 * fontMetrics().averageCharWidth()));
  }
}

Sorting ListTable::sorting() const {
  return {horizontalHeader()->sortIndicatorSection(), horizontalHeader()->sortIndicatorOrder()};
}

void ListTable::fillSortMenu(QMenu& menu) {
  const auto add = [&](const QString& title, bool isChecked, Sorting wanted) {
    QAction* action = menu.addAction(
        title, this, [this, wanted] { horizontalHeader()->setSortIndicator(wanted.column, wanted.order); });
    action->setCheckable(true);
    action->setChecked(isChecked);
  };
  menu.clear();
  const auto [sorted, order] = sorting();
  add(tr("Nothing"), sorted < 0, {});
  for (const int column : shownColumns(*this))
    add(rows_->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString(), column == sorted,
        {column, order});
  menu.addSeparator();
  const bool descends = order == Qt::DescendingOrder;
  add(tr("&Descending"), descends,
      {std::max(sorted, 0), descends ? Qt::AscendingOrder : Qt::DescendingOrder});
}

void ListTable::keyPressEvent(QKeyEvent* event) {
  if (!event->matches(QKeySequence::Copy)) return QTableView::keyPressEvent(event);
  if (currentIndex().isValid()) QGuiApplication::clipboard()->setText(currentRowText(*this));
}

ExportFormats ListTable::exported() const {
  const std::vector<int> columns = shownColumns(*this);
  QStringList headings;
  for (const int column : columns)
    headings << rows_->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString();
  return {csvTable(headings, rows_->rowCount(), [columns, cellAt = rows_->cellAt()](int row, int column) {
    return cellAt(row, columns[column]).wholeText();
  })};
}

}  // namespace loupe
