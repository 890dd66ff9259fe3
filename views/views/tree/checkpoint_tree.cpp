#include "views/views/tree/checkpoint_tree.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/items/roles.h"
#include "views/parts/export/offers.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/cell_delegate.h"
#include "views/parts/widgets/columns.h"

namespace loupe {
namespace {

std::vector<int> columnsFor(auto... keys) {
  return {static_cast<int>(keys)...};
}

}  // namespace

CheckpointTree::CheckpointTree(QAbstractItemModel* model) {
  setModel(model);
  setItemDelegate(new CellDelegate(this));
  setUniformRowHeights(true);
  setAllColumnsShowFocus(true);
  setTextElideMode(Qt::ElideMiddle);
  setSelectionMode(ExtendedSelection);
  setIndentation(12);
  setHorizontalScrollMode(ScrollPerPixel);
  // Otherwise the columns would shift as rows unfold. With nothing to scroll, the bar is blank.
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
  setFrameShape(NoFrame);
  setAccessibleName(tr("Files, metadata and tensors"));
  header()->setStretchLastSection(false);
  QStringList titles;
  for (int column = 0; column < model->columnCount(); ++column)
    titles << model->headerData(column, Qt::Horizontal).toString();
  columns_ = new Columns(this, "tree", titles);
  columns_->makeAlternatives(static_cast<int>(SortKey::Ne), static_cast<int>(SortKey::Shape));
  showStatistics(false);
  fitColumns({}, false);
}

void CheckpointTree::fitColumns(const std::vector<Outline::Longest>& documents, bool flat) {
  using Longest = Outline::Longest;
  const auto widthOf = [&](const char* least, std::string Longest::* text, size_t mostBytes) {
    int width = fontMetrics().horizontalAdvance(least);
    for (const Longest& longest : documents)
      if (text)
        width = std::max(width, fontMetrics().horizontalAdvance(qt(printable(longest.*text, mostBytes))));
    return width + 14;
  };
  const int statistic = widthOf("-0.00000", nullptr, 0);
  int column = 1;
  for (const int width :
       {widthOf("dtype", &Longest::dtype, 26), statistic, statistic, statistic + 6, statistic, statistic,
        statistic + 14, widthOf("00,000", nullptr, 0), widthOf("[00, 00, 1, 1]", &Longest::ne, 32),
        widthOf("[000, 000]", &Longest::shape, 32), widthOf("0000 M", nullptr, 0),
        widthOf("00.0 MiB", nullptr, 0), widthOf("000,000", &Longest::offset, 32)}) {
    columns_->suggestWidth(column++, width);
  }
  // Whole names begin alike.
  setTextElideMode(flat ? Qt::ElideLeft : Qt::ElideMiddle);
  leastNameWidth_ = widthOf("position_embd.weight", flat ? &Longest::name : nullptr, 60) + 5 * indentation();
  fitNameColumn();
  using enum SortKey;
  emit widthWanted(leastNameWidth_ + columns_->widthOf(columnsFor(DType, Ne, Shape, Offset, Nan, Std)) +
                   style()->pixelMetric(QStyle::PM_ScrollBarExtent));
}

void CheckpointTree::showStatistics(bool shown) {
  showsStatistics_ = shown;
  for (int column = 0; column < header()->count(); ++column)
    if (isStatistic(static_cast<SortKey>(column))) columns_->setEmpty(column, !shown);
}

void CheckpointTree::drawRow(QPainter* painter, const QStyleOptionViewItem& option,
                             const QModelIndex& index) const {
  QTreeView::drawRow(painter, option, index);
  // A hidden column has no position of its own to ask for.
  int left = columnViewportPosition(0);
  for (int column = 1; column < header()->count(); ++column) {
    left += columnWidth(column - 1);
    const QModelIndex cell = index.siblingAtColumn(column);
    const QString text = cell.data(roles::kSpanningText).toString();
    if (text.isEmpty()) continue;
    int width = 0;
    for (int next = column; next < header()->count() &&
                            (isColumnHidden(next) || index.siblingAtColumn(next).data().toString().isEmpty());
         ++next) {
      width += columnWidth(next);
    }
    const QRect room = QRect(left, option.rect.top(), width, option.rect.height()).adjusted(3, 0, -3, -1);
    const bool faint = cell.data(roles::kEmphasis).toInt() == static_cast<int>(roles::Emphasis::Faint);
    const QColor ink = faint ? theme::faintText(palette()) : palette().color(QPalette::Text);
    painter->setPen(selectionModel()->isSelected(cell) ? palette().color(QPalette::HighlightedText) : ink);
    painter->drawText(room, Qt::AlignVCenter | Qt::TextSingleLine,
                      fontMetrics().elidedText(text, Qt::ElideRight, room.width()));
  }
}

void CheckpointTree::keyPressEvent(QKeyEvent* event) {
  if (!event->matches(QKeySequence::Copy)) return QTreeView::keyPressEvent(event);
  const Copies copies = findChild<CopyOffer*>()->copies();
  if (!copies.empty()) QGuiApplication::clipboard()->setText(copies.front().text);
}

void CheckpointTree::resizeEvent(QResizeEvent* event) {
  QTreeView::resizeEvent(event);
  fitNameColumn();
}

void CheckpointTree::fitNameColumn() {
  using enum SortKey;
  const std::vector byWorth{columnsFor(DType), columnsFor(Ne, Shape), columnsFor(Offset),    columnsFor(Nan),
                            columnsFor(Std),   columnsFor(Kurtosis),  columnsFor(Min, Max),  columnsFor(Peak),
                            columnsFor(Size),  columnsFor(Mean),      columnsFor(Parameters)};
  const int room = width() - style()->pixelMetric(QStyle::PM_ScrollBarExtent);
  // A long name is shortened in the middle before one of these is left out, but only so far.
  const int besideFirstColumns = room - columns_->widthOf(columnsFor(DType, Ne, Shape, Offset, Nan, Std));
  const int shortestName =
      std::min(fontMetrics().horizontalAdvance("attn_norm.weight") + 4 * indentation(), room / 2);
  const int leastName = std::min(leastNameWidth_, std::max(besideFirstColumns, shortestName));
  columns_->fitInto(room - leastName, byWorth);
  const int spare = viewport()->width() - (header()->length() - columnWidth(0));
  columns_->suggestWidth(0, std::max(spare, leastName));
}

}  // namespace loupe
