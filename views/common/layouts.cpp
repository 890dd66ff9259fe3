#include "views/common/layouts.h"

#include <QAction>
#include <QScrollArea>

#include "views/common/theme.h"

namespace loupe {

QVBoxLayout* flushColumn(QWidget* parent) {
  auto* column = new QVBoxLayout(parent);
  column->setContentsMargins({});
  column->setSpacing(0);
  return column;
}

QHBoxLayout* addControlRow(QVBoxLayout* column) {
  auto* row = new QHBoxLayout;
  row->setContentsMargins(theme::kMargin, 6, theme::kMargin, 6);
  row->setSpacing(6);
  column->addLayout(row);
  return row;
}

void addCaptioned(QHBoxLayout* row, const QString& caption, QWidget* control) {
  auto* label = new QLabel(caption);
  label->setBuddy(control);
  row->addWidget(label);
  row->addWidget(control);
  row->addSpacing(theme::kSpacing);
}

QVBoxLayout* headingColumn(std::initializer_list<QWidget*> lines) {
  auto* column = new QVBoxLayout;
  column->setContentsMargins(theme::kMargin, theme::kSpacing, theme::kMargin, theme::kSpacing);
  column->setSpacing(3);
  for (QWidget* line : lines) column->addWidget(line);
  QWidget* title = *lines.begin();
  title->setFont(theme::titleFont(title->font()));
  return column;
}

QWidget* scrolled(QWidget* content) {
  auto* area = new QScrollArea;
  area->setFrameShape(QFrame::NoFrame);
  area->setBackgroundRole(QPalette::Base);
  area->setFocusPolicy(Qt::TabFocus);
  area->setWidgetResizable(true);
  area->setWidget(content);
  return area;
}

QVBoxLayout* addSheet(QVBoxLayout* column) {
  auto* page = new QWidget;
  auto* sheet = new QVBoxLayout(page);
  sheet->setContentsMargins(QMargins() + theme::kMargin + 4);
  sheet->setSpacing(theme::kMargin);
  column->addWidget(scrolled(page), 1);
  return sheet;
}

QToolButton* buttonFor(QAction* action) {
  if (!action->shortcut().isEmpty())
    action->setToolTip(QString("%1 (%2)").arg(action->toolTip(), action->shortcut().toString()));
  auto* button = new QToolButton;
  button->setDefaultAction(action);
  button->setFocusPolicy(Qt::TabFocus);
  button->setMinimumWidth(30);
  return button;
}

}  // namespace loupe
