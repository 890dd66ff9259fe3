#pragma once

#include <QModelIndex>

#include "views/export/offers.h"

class QAbstractItemView;

namespace loupe {

/// The cell's text in full, where the view may shorten or round it.
QString wholeText(const QModelIndex& cell);
/// The columns that the view shows.
std::vector<int> shownColumns(const QAbstractItemView& view);
/// The current row with tabs between its cells, which a spreadsheet will not run.
QString currentRowText(const QAbstractItemView& view);
/// Offers the current cell and the current row.
void offerCellAndRow(QAbstractItemView* view);

/// Workers call `textAt`, so it must own what it uses.
ExportFormat csvTable(QStringList headings, int rows, std::function<QString(int row, int column)> textAt);

}  // namespace loupe
