#pragma once

#include <QTableView>

#include "model/live/items/table_sorting.h"
#include "views/parts/export/offers.h"

namespace loupe {

/// Shows a TableModel as a list of rows, whose last column takes the spare width. Ctrl+C copies the current
/// row.
class ListTable : public QTableView {
  Q_OBJECT

public:
  /// `title` names it for screen readers and on the menus.
  ListTable(const QString& title, const QStringList& headings);

  void setRows(int64_t count, TableModel::CellAt cellAt);
  /// What the user has chosen. It is the owner who orders the rows.
  Sorting sorting() const;

signals:
  void sortingChanged();

protected:
  void keyPressEvent(QKeyEvent* event) override;

private:
  ExportFormats exported() const;
  void fillSortMenu(QMenu& menu);

  TableModel* rows_;
};

}  // namespace loupe
