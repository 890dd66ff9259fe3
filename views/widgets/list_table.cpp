#include "views/widgets/list_table.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>

#include "views/export/offers.h"
#include "views/widgets/cell_delegate.h"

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
  setAccessibleName(title);
  offerCellAndRow(this);
  new ExportOffer(this, {tr("Table of %1").arg(title), title}, [this] { return exported(); });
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
