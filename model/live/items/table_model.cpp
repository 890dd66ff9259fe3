#include "model/live/items/table_model.h"

#include "model/live/items/qt_text.h"

namespace loupe {

void TableModel::setRows(int64_t count, CellAt cellAt) {
  beginResetModel();
  rows_ = static_cast<int>(count);
  cellAt_ = std::move(cellAt);
  endResetModel();
}

int TableModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(headings_.size());
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  switch (role) {
    case Qt::DisplayRole: return cellAt_(index.row(), index.column()).text;
    case Qt::EditRole: return cellAt_(index.row(), index.column()).wholeText();
    case Qt::ToolTipRole: {
      const Cell cell = cellAt_(index.row(), index.column());
      // A fault's short form leaves out its reason.
      return plainToolTip(cell.severity.isValid() ? cell.wholeText() : cell.text);
    }
    case roles::kSeverity: return cellAt_(index.row(), index.column()).severity;
    case roles::kEmphasis: return static_cast<int>(cellAt_(index.row(), index.column()).emphasis);
    default: return {};
  }
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || (role != Qt::DisplayRole && role != Qt::ToolTipRole)) return {};
  return headings_.value(section).split('\n').value(role == Qt::DisplayRole ? 0 : 1);
}

}  // namespace loupe
