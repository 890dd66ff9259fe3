#include "views/common/list_table.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>

#include "views/common/cell_delegate.h"

namespace loupe {

ListTable::ListTable(const QStringList& headings, QWidget* parent)
    : QTableView(parent), rows_(new TableModel(headings, this)) {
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
}

void ListTable::setRows(int64_t count, TableModel::CellAt cellAt) {
  rows_->setRows(count, std::move(cellAt));
  for (int column = 0; column + 1 < rows_->columnCount(); ++column) {
    const int wanted = std::max(sizeHintForColumn(column), horizontalHeader()->sectionSizeHint(column)) + 12;
    setColumnWidth(column, std::min(wanted, 44 * fontMetrics().averageCharWidth()));
  }
}

void ListTable::keyPressEvent(QKeyEvent* event) {
  if (!event->matches(QKeySequence::Copy)) return QTableView::keyPressEvent(event);
  QStringList cells;
  for (const QModelIndex& index : selectedIndexes()) cells << index.data().toString();
  QGuiApplication::clipboard()->setText(cells.join("  "));
}

}  // namespace loupe
