#include "views/common/cell_delegate.h"

#include "model/items/roles.h"
#include "views/common/theme.h"

namespace loupe {

QSize CellDelegate::sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const {
  return {QStyledItemDelegate::sizeHint(option, index).width() + theme::kSpacing,
          option.fontMetrics.height() + 7};
}

void CellDelegate::initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const {
  QStyledItemDelegate::initStyleOption(option, index);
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
    case roles::Emphasis::Alarming:
      option->palette.setColor(QPalette::Text, theme::severityColour(Severity::Error, option->palette));
      [[fallthrough]];
    case roles::Emphasis::Strong:
      option->font.setBold(true);
      option->fontMetrics = QFontMetrics(option->font);
  }
}

}  // namespace loupe
