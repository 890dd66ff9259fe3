#pragma once

#include <QAbstractTableModel>
#include <QStringList>
#include <functional>

#include "model/live/items/roles.h"

namespace loupe {

/// A read-only table whose cells are made on demand, so that its length costs nothing.
class TableModel : public QAbstractTableModel {
public:
  struct Cell {
    QString text;
    QVariant severity;  ///< for roles::kSeverity
    roles::Emphasis emphasis = roles::Emphasis::Normal;
    /// For Qt::EditRole, if `text` is shortened or adorned.
    std::function<QString()> whole;

    QString wholeText() const { return whole ? whole() : text; }
  };
  /// Exports call it on a worker, so it must own what it uses.
  using CellAt = std::function<Cell(int row, int column)>;

  /// A heading's second line is its tooltip.
  explicit TableModel(QStringList headings, QObject* parent = nullptr)
      : QAbstractTableModel(parent), headings_(std::move(headings)) {}

  void setRows(int64_t count, CellAt cellAt);
  const CellAt& cellAt() const { return cellAt_; }

  int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : rows_; }
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
  QStringList headings_;
  int rows_ = 0;
  CellAt cellAt_;
};

}  // namespace loupe
