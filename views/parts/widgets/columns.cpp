#include "views/parts/widgets/columns.h"

#include <QEvent>
#include <QHeaderView>
#include <QMenu>
#include <QScopedValueRollback>
#include <QTreeView>
#include <ranges>

#include "views/parts/export/offers.h"
#include "views/parts/widgets/setting.h"

namespace loupe {

Columns::Columns(QTreeView* tree, const QString& key, const QStringList& titles)
    : QObject(tree),
      tree_(tree),
      choiceMenu_(new QMenu(tr("C&olumns"), tree)),
      sortMenu_(new QMenu(tr("Sort &By"), tree)),
      setting_(new Setting(this, key + "/columns",
                           [this](const QVariant& value) { restore(value.toStringList()); })) {
  for (const QString& title : titles)
    columns_.push_back({title.section('\n', 0, 0), title.section('\n', -1)});
  QHeaderView* header = tree->header();
  header->setSectionsMovable(false);
  header->setSortIndicator(0, Qt::AscendingOrder);
  header->setContextMenuPolicy(Qt::CustomContextMenu);
  header->viewport()->installEventFilter(this);
  tree->setSortingEnabled(true);
  tree->addActions({sortMenu_->menuAction(), choiceMenu_->menuAction()});

  connect(choiceMenu_, &QMenu::aboutToShow, this, &Columns::fillChoiceMenu);
  connect(sortMenu_, &QMenu::aboutToShow, this, &Columns::fillSortMenu);
  connect(header, &QHeaderView::customContextMenuRequested, this,
          [=, this](QPoint position) { choiceMenu_->popup(header->mapToGlobal(position)); });
  connect(header, &QHeaderView::sectionResized, this, [=, this](int column, int /*before*/, int width) {
    const bool stretches = header->stretchLastSection() && column + 1 == header->count();
    if (!isDragging_ || stretches || width == 0) return;
    columns_[column].chosenWidth = width;
    store();
  });
  auto* sorting = new Setting(this, key + "/sortedBy",
                              [this](const QVariant& value) { restoreSorting(value.toString()); });
  connect(header, &QHeaderView::sortIndicatorChanged, this, [=, this](int column, Qt::SortOrder order) {
    emit sorting->changed((order == Qt::DescendingOrder ? "-" : "") + columns_[column].key);
    for (Column& each : columns_) each.isSorted = &each == &columns_[column];
    emit refitWanted();
    // People sort to see what comes first.
    tree_->scrollToTop();
  });
}

void Columns::suggestWidth(int column, int width) {
  columns_[column].suggestedWidth = width;
  apply(column);
}

void Columns::fitInto(int width, const std::vector<std::vector<int>>& groups) {
  for (const int column : groups | std::views::join) {
    const Column& state = columns_[column];
    if (state.isDecided() && state.isShown()) width -= state.width();
  }
  for (const std::vector<int>& group : groups) {
    for (const int column : group)
      if (showsIfItFits(columns_[column])) width -= columns_[column].width();
    for (const int column : group) {
      columns_[column].fits = width >= 0 && showsIfItFits(columns_[column]);
      apply(column);
    }
  }
}

void Columns::makeAlternatives(int first, int second) {
  columns_[first].alternative = second;
  columns_[second].alternative = first;
  columns_[second].isSecondChoice = true;
}

int Columns::widthOf(const std::vector<int>& columns) const {
  int width = 0;
  for (const int column : columns) {
    const Column& state = columns_[column];
    if (state.isDecided() ? state.isShown() : showsIfItFits(state)) width += state.width();
  }
  return width;
}

bool Columns::showsIfItFits(const Column& column) const {
  const bool givesWay =
      column.isSecondChoice && column.alternative && columns_[*column.alternative].isWanted();
  return !column.isDecided() && !column.isEmpty && !givesWay;
}

void Columns::choose(int column, bool isShown) {
  columns_[column].chosenShown = isShown;
  apply(column);
  if (const std::optional<int> other = columns_[column].alternative) {
    // Either takes the other's place, and gives it back when it is hidden.
    columns_[*other].chosenShown = isShown ? std::optional(false) : std::nullopt;
    apply(*other);
  }
  store();
  emit refitWanted();
}

void Columns::setEmpty(int column, bool isEmpty) {
  columns_[column].isEmpty = isEmpty;
  apply(column);
}

void Columns::apply(int column) {
  const Column& state = columns_[column];
  // A drag can bring a scroll bar, and so a refit, which is not the user's doing.
  const QScopedValueRollback guard(isDragging_, false);
  tree_->setColumnHidden(column, !state.isShown());
  if (state.width() > 0) tree_->setColumnWidth(column, state.width());
  QList<int> wanted;
  for (int each = 0; each < std::ssize(columns_); ++each)
    if (columns_[each].isWanted()) wanted << each;
  tree_->setProperty(kWantedColumnsProperty, QVariant::fromValue(wanted));
}

bool Columns::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() == QEvent::MouseButtonPress || event->type() == QEvent::MouseButtonDblClick)
    isDragging_ = true;
  if (event->type() == QEvent::MouseButtonRelease || event->type() == QEvent::ContextMenu)
    isDragging_ = false;
  return false;
}

void Columns::fillChoiceMenu() {
  isDragging_ = false;
  choiceMenu_->clear();
  for (int column = 1; column < std::ssize(columns_); ++column) {
    QAction* action = choiceMenu_->addAction(columns_[column].title, this,
                                             [this, column](bool shown) { choose(column, shown); });
    action->setCheckable(true);
    action->setChecked(!tree_->isColumnHidden(column));
    action->setEnabled(!columns_[column].isEmpty);
  }
  choiceMenu_->addSeparator();
  choiceMenu_->addAction(tr("&Reset Columns"), this, [this] {
    restore({});
    store();
  });
}

void Columns::fillSortMenu() {
  sortMenu_->clear();
  const int sorted = tree_->header()->sortIndicatorSection();
  const Qt::SortOrder order = tree_->header()->sortIndicatorOrder();
  const auto add = [this](const QString& title, bool isChecked, int column, Qt::SortOrder wanted) {
    QAction* action = sortMenu_->addAction(title, this, [=, this] { tree_->sortByColumn(column, wanted); });
    action->setCheckable(true);
    action->setChecked(isChecked);
  };
  for (int column = 0; column < std::ssize(columns_); ++column)
    if (!columns_[column].isEmpty) add(columns_[column].title, column == sorted, column, order);
  sortMenu_->addSeparator();
  const bool descends = order == Qt::DescendingOrder;
  add(tr("&Descending"), descends, sorted, descends ? Qt::AscendingOrder : Qt::DescendingOrder);
}

/// Each choice is a title and a width, "shown" or "hidden": "Offset=hidden".
void Columns::restore(const QStringList& choices) {
  constexpr int kWidestColumn = 4000;
  for (Column& column : columns_) {
    column.chosenWidth.reset();
    column.chosenShown.reset();
  }
  for (const QString& choice : choices) {
    const int column = numberOf(choice.section('=', 0, 0));
    const QString value = choice.section('=', 1).toLower();
    if (column > 0 && (value == "shown" || value == "hidden"))
      columns_[column].chosenShown = value == "shown";
    if (column >= 0 && value.toInt() > 0)
      columns_[column].chosenWidth = std::min(value.toInt(), kWidestColumn);
  }
  for (int column = 0; column < std::ssize(columns_); ++column) apply(column);
  emit refitWanted();
}

void Columns::restoreSorting(const QString& choice) {
  const bool descends = choice.startsWith('-');
  const int column = numberOf(choice.mid(descends ? 1 : 0));
  if (column >= 0 && !columns_[column].isEmpty)
    tree_->sortByColumn(column, descends ? Qt::DescendingOrder : Qt::AscendingOrder);
}

void Columns::store() {
  QStringList choices;
  for (const Column& column : columns_) {
    if (column.chosenWidth) choices << QString("%1=%2").arg(column.key).arg(*column.chosenWidth);
    if (column.chosenShown) choices << column.key + (*column.chosenShown ? "=shown" : "=hidden");
  }
  emit setting_->changed(choices);
}

/// -1 if there is none.
int Columns::numberOf(const QString& title) const {
  const auto found = std::ranges::find_if(
      columns_, [&](const Column& column) { return column.key.compare(title, Qt::CaseInsensitive) == 0; });
  return found == columns_.end() ? -1 : static_cast<int>(found - columns_.begin());
}

}  // namespace loupe
