#include "views/tree/checkpoint_tree.h"

#include <QHeaderView>
#include <QMenu>
#include <QPainter>
#include <QScopedValueRollback>

#include "model/items/roles.h"
#include "views/common/cell_delegate.h"
#include "views/common/theme.h"

namespace loupe {

CheckpointTree::CheckpointTree(QAbstractItemModel* model, QWidget* parent) : QTreeView(parent) {
  setModel(model);
  setItemDelegate(new CellDelegate(this));
  setUniformRowHeights(true);
  setAllColumnsShowFocus(true);
  setTextElideMode(Qt::ElideMiddle);
  setIndentation(14);
  setFrameShape(NoFrame);
  header()->setSortIndicator(0, Qt::AscendingOrder);
  setSortingEnabled(true);
  header()->setStretchLastSection(false);
  header()->setSectionsMovable(false);
  header()->setContextMenuPolicy(Qt::CustomContextMenu);
  for (int column = 1; const char* usual : {"IQ4_NL", "[4096, 32000, 1, 1]", "[32000, 4096]", "0000 M",
                                            "00.0 MiB", "000,000,000"}) {
    setColumnWidth(column++, fontMetrics().horizontalAdvance(usual) + 14);
  }
  connect(header(), &QHeaderView::customContextMenuRequested, this, &CheckpointTree::offerColumns);
  connect(header(), &QHeaderView::sectionResized, this,
          [this](int column) { sizedByUser_ |= column == 0 && !fitting_; });
}

void CheckpointTree::drawRow(QPainter* painter, const QStyleOptionViewItem& option,
                             const QModelIndex& index) const {
  QTreeView::drawRow(painter, option, index);
  for (int column = 1; column < header()->count(); ++column) {
    const QModelIndex cell = index.siblingAtColumn(column);
    const QString text = cell.data(roles::kSpanningText).toString();
    if (text.isEmpty()) continue;
    int width = 0;
    for (int next = column;
         next < header()->count() && index.siblingAtColumn(next).data().toString().isEmpty(); ++next) {
      width += columnWidth(next);
    }
    const QRect room = QRect(columnViewportPosition(column), option.rect.top(), width, option.rect.height())
                           .adjusted(3, 0, -3, 0);
    const bool faint = cell.data(roles::kEmphasis).toInt() == static_cast<int>(roles::Emphasis::Faint);
    const QColor ink = faint ? theme::faintText(palette()) : palette().color(QPalette::Text);
    painter->setPen(selectionModel()->isSelected(cell) ? palette().color(QPalette::HighlightedText) : ink);
    painter->drawText(room, Qt::AlignVCenter | Qt::TextSingleLine,
                      fontMetrics().elidedText(text, Qt::ElideRight, room.width()));
  }
}

void CheckpointTree::resizeEvent(QResizeEvent* event) {
  QTreeView::resizeEvent(event);
  fitNameColumn();
}

void CheckpointTree::fitNameColumn() {
  if (sizedByUser_) return;
  const QScopedValueRollback guard(fitting_, true);
  const int spare = viewport()->width() - (header()->length() - columnWidth(0));
  setColumnWidth(0, std::max(spare, 30 * fontMetrics().averageCharWidth()));
}

void CheckpointTree::offerColumns(QPoint position) {
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  for (int column = 1; column < header()->count(); ++column) {
    QAction* action = menu->addAction(model()->headerData(column, Qt::Horizontal).toString(), this,
                                      [this, column](bool shown) {
                                        setColumnHidden(column, !shown);
                                        fitNameColumn();
                                      });
    action->setCheckable(true);
    action->setChecked(!isColumnHidden(column));
  }
  menu->popup(header()->mapToGlobal(position));
}

}  // namespace loupe
