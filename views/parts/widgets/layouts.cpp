#include "views/parts/widgets/layouts.h"

#include <QAbstractItemView>
#include <QAction>
#include <QLineEdit>
#include <QScrollArea>
#include <QTextDocument>

#include "views/parts/export/picture_offer.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/setting.h"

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

void addCaptioned(QHBoxLayout* row, const QString& caption, QWidget* control, const QString& toolTip) {
  explain(control, caption, toolTip);
  auto* label = new QLabel(caption);
  label->setBuddy(control);
  row->addWidget(label);
  row->addWidget(control);
  row->addSpacing(theme::kSpacing);
}

void explain(QWidget* control, const QString& name, const QString& toolTip) {
  control->setAccessibleName(name);
  control->setToolTip(toolTip);
}

void makeSearchBox(QLineEdit* box, const QString& hint) {
  explain(box, hint, hint);
  box->setPlaceholderText(hint);
  box->setClearButtonEnabled(true);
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

std::string exactTextOf(const QTextDocument& document) {
  return document.toRawText().replace(QChar::ParagraphSeparator, '\n').toStdString();
}

QWidget* scrolled(QWidget* content, const QString& name) {
  auto* area = new QScrollArea;
  area->setAccessibleName(name);
  area->setFrameShape(QFrame::NoFrame);
  area->setBackgroundRole(QPalette::Base);
  area->setFocusPolicy(content->focusPolicy() == Qt::NoFocus ? Qt::TabFocus : Qt::NoFocus);
  area->setWidgetResizable(true);
  area->setWidget(content);
  return area;
}

QVBoxLayout* addSheet(QWidget* view, const QString& name) {
  auto* page = new QWidget;
  auto* sheet = new QVBoxLayout(page);
  sheet->setContentsMargins(QMargins() + theme::kMargin + 4);
  sheet->setSpacing(theme::kMargin);
  flushColumn(view)->addWidget(scrolled(page, name));
  offerPicture(view, name, {{page}});
  return sheet;
}

QWidget* mapOverLegend(QWidget* map, QWidget* legend) {
  auto* both = new QWidget;
  QVBoxLayout* column = flushColumn(both);
  column->addWidget(scrolled(map, map->accessibleName()), 1);
  addControlRow(column)->addWidget(legend);
  offerPicture(both, map->accessibleName(), {{map, legend}});
  return both;
}

QToolButton* buttonFor(QAction* action) {
  if (!action->shortcut().isEmpty())
    action->setToolTip(QString("%1 (%2)").arg(action->toolTip(), action->shortcut().toString()));
  // Newer Qt would drop the ellipsis, which promises a dialog.
  if (action->text().endsWith(u'…')) action->setIconText(action->text());
  auto* button = new QToolButton;
  button->setDefaultAction(action);
  button->setFocusPolicy(Qt::TabFocus);
  // A minimum of its own would let a crowded row cut into the button's words.
  constexpr qsizetype kLongestSign = 3;
  const bool isSign = !action->text().isEmpty() && action->text().size() <= kLongestSign;
  if (isSign || !action->icon().isNull()) button->setMinimumWidth(30);
  return button;
}

Divider::Divider(QWidget* first, QWidget* second, Qt::Orientation orientation, double share,
                 const QString& key)
    : QSplitter(orientation), usualShare_(share) {
  setChildrenCollapsible(false);
  addWidget(first);
  addWidget(second);
  setShare(share);
  auto* setting = new Setting(this, key, [this](const QVariant& value) {
    const double stored = value.toDouble();
    isPlacedByUser_ = stored > 0 && stored < 1;
    if (isPlacedByUser_) setShare(stored);
  });
  connect(this, &QSplitter::splitterMoved, setting, [this, setting] {
    isPlacedByUser_ = true;
    const QList<int> room = sizes();
    emit setting->changed(QString::number(static_cast<double>(room[0]) / (room[0] + room[1]), 'f', 4));
  });
}

void Divider::suggestFirstWidth(int width) {
  if (std::exchange(suggestedWidth_, width) != width) followSuggestion();
}

void Divider::resizeEvent(QResizeEvent* event) {
  QSplitter::resizeEvent(event);
  followSuggestion();
}

void Divider::setShare(double share) {
  // More than any screen has, so that Qt takes the sizes as proportions.
  constexpr int kWhole = 100'000;
  setSizes({qRound(share * kWhole), qRound((1 - share) * kWhole)});
}

void Divider::followSuggestion() {
  const int room = width() - handleWidth();
  if (isPlacedByUser_ || suggestedWidth_ == 0 || room <= 0) return;
  const int first = std::max(qRound(usualShare_ * room), std::min(suggestedWidth_, room / 2));
  setSizes({first, room - first});
}

void Divider::growPaneOf(QWidget* widget, int steps) {
  constexpr int kStepsAcross = 12;
  for (QWidget* pane = widget; pane; pane = pane->parentWidget()) {
    auto* divider = qobject_cast<Divider*>(pane->parentWidget());
    if (!divider) continue;
    const QList<int> room = divider->sizes();
    const int distance = steps * (room[0] + room[1]) / kStepsAcross;
    divider->moveSplitter(room[0] + (divider->indexOf(pane) == 0 ? distance : -distance), 1);
    for (auto* list : divider->findChildren<QAbstractItemView*>()) list->scrollTo(list->currentIndex());
    return;
  }
}

}  // namespace loupe
