#include "views/parts/widgets/cell_delegate.h"

#include <QPainter>

#include "model/live/items/roles.h"
#include "views/parts/theme/theme.h"

namespace loupe {

QSize CellDelegate::sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const {
  return {QStyledItemDelegate::sizeHint(option, index).width() + theme::kSpacing,
          option.fontMetrics.height() + 7};
}

void CellDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                         const QModelIndex& index) const {
  QStyledItemDelegate::paint(painter, option, index);
  const double share = index.data(roles::kBar).toDouble();
  if (share <= 0) return;
  // It lies under the number, since its end would cut through the digits.
  constexpr int kBarHeight = 3;
  QRectF bar = option.rect.adjusted(3, option.rect.height() - kBarHeight - 1, -3, -1);
  bar.setLeft(bar.right() - std::max(bar.width() * share, 1.0));
  QColor colour = option.state.testFlag(QStyle::State_Selected) ? option.palette.highlightedText().color()
                                                                : theme::accent(option.palette);
  colour.setAlpha(170);
  painter->fillRect(bar, colour);
}

void CellDelegate::initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const {
  QStyledItemDelegate::initStyleOption(option, index);
  // A name is told by its ends, and a sentence by its start.
  if (option->text.count(' ') > 2) option->textElideMode = Qt::ElideRight;
  if (const QVariant severity = index.data(roles::kSeverity); severity.isValid()) {
    option->features |= QStyleOptionViewItem::HasDecoration;
    option->icon = theme::severityIcon(static_cast<Severity>(severity.toInt()), option->palette);
    option->decorationSize = QSize(1, 1) * (option->fontMetrics.height() - 1);
  }
  switch (static_cast<roles::Emphasis>(index.data(roles::kEmphasis).toInt())) {
    case roles::Emphasis::Normal: break;
    case roles::Emphasis::Faint:
      option->palette.setColor(QPalette::Text, theme::faintText(option->palette));
      break;
    case roles::Emphasis::Edited:
      option->palette.setColor(QPalette::Text, theme::link(option->palette));
      option->font.setItalic(true);
      break;
    case roles::Emphasis::Alarming:
      option->palette.setColor(QPalette::Text, theme::severityColour(Severity::Error, option->palette));
      [[fallthrough]];
    case roles::Emphasis::Strong:
      option->font.setBold(true);
      option->fontMetrics = QFontMetrics(option->font);
  }
}

}  // namespace loupe
