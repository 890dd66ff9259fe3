#include "views/views/tree/navigator.h"

#include <QAction>
#include <QScopedValueRollback>

#include "model/base/text/text.h"
#include "model/live/session/live_health.h"
#include "views/parts/widgets/columns.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/setting.h"
#include "views/views/tree/folding.h"
#include "views/views/tree/tree_offers.h"

namespace loupe {

Navigator::Navigator(Session& session)
    : session_(session),
      model_(new TreeModel(session, this)),
      folding_(new Folding(session, model_, tree_)),
      flat_(new QAction(tr("Flat &List"), this)) {
  filter_->setObjectName("filter");
  flat_->setCheckable(true);
  flat_->setShortcut(Qt::CTRL | Qt::Key_L);
  flat_->setToolTip(tr("List whole names instead of grouping them at dots"));
  remember(flat_, "tree/flat");
  offerTree(tree_, model_, &session);

  tree_->addAction(tr("Expand All Below"), this,
                   [this] { tree_->expandRecursively(tree_->currentIndex().siblingAtColumn(0)); });
  tree_->addAction(tr("Collapse All"), tree_, &QTreeView::collapseAll);

  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* controls = addControlRow(column);
  controls->setContentsMargins(6, 6, 6, 6);
  history_->addButtons(controls);
  controls->addWidget(filter_);
  column->addWidget(tree_, 1);
  footer_ = addControlRow(column);
  footer_->setContentsMargins(6, 4, 6, 4);
  footer_->addWidget(buttonFor(flat_));
  footer_->addStretch();

  connect(filter_, &QLineEdit::textChanged, this, &Navigator::applyFilter);
  connect(filter_, &FilterBox::firstMatchWanted, this, &Navigator::selectFirstMatch);
  connect(filter_, &FilterBox::dismissed, tree_, qOverload<>(&QWidget::setFocus));
  connect(flat_, &QAction::toggled, this, [this](bool flat) {
    model_->setFlat(flat);
    fitColumns();
    expandAllIfFew();
    // A flat list has no groups.
    if (flat && location_.group)
      return select({.document = location_.document, .section = Location::Section::Tensors});
    revealLocation();
  });
  connect(&tree_->columns(), &Columns::refitWanted, this, &Navigator::fitColumns);
  connect(this, &Navigator::locationChanged, this, [this] {
    if (location_.document != 0) history_->visit(location_);
  });
  connect(history_, &History::wanted, this, &Navigator::select);
  connect(model_, &TreeModel::aboutToFill, this, [this](int id) {
    rearranging_ = true;
    folding_->note(model_->indexOf({id}));
  });
  connect(model_, &TreeModel::documentFilled, this, &Navigator::showFilled);
  connect(tree_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, &Navigator::follow);
  for (const auto signal : {&Session::healthChanged, &Session::closed})
    connect(&session, signal, this, &Navigator::showHealth);
  connect(&session, &Session::superseded, this, [this](int id, int successor) {
    if (location_.document == id) select({successor});
  });
  connect(&session, &Session::closed, this, [this](int id) {
    history_->forget(id);
    if (session_.documents().empty()) filter_->clear();
    // The tree has moved its current row off the closed file, but not selected it.
    select(location_.document == id ? model_->locationOf(model_->index(0, 0)) : Location(location_));
  });
}

void Navigator::addButtonFor(QAction* action) {
  footer_->addWidget(buttonFor(action));
}

void Navigator::select(const Location& wanted) {
  const Location location = nearestTo(wanted);
  if (location.group) flat_->setChecked(false);
  if (location.document != 0 && !model_->indexOf(location).isValid()) filter_->clear();
  location_ = location;
  revealLocation();
  emit locationChanged();
}

void Navigator::showDocument(int id) {
  for (int row = 0; row < model_->rowCount() && filter_->text().isEmpty(); ++row) {
    const QModelIndex file = model_->index(row, 0);
    tree_->setExpanded(file, model_->locationOf(file).document == id);
  }
  select({id});
}

std::vector<Location> Navigator::selectedLocations() const {
  std::vector<Location> locations;
  for (const QModelIndex& index : tree_->selectionModel()->selectedRows())
    locations.push_back(model_->locationOf(index));
  return locations;
}

void Navigator::follow(const QModelIndex& current) {
  if (rearranging_ || !current.isValid()) return;
  location_ = model_->locationOf(current);
  emit locationChanged();
}

/// The row of that name, or else its file. A file that is half written fails to open; the location waits for
/// the next reload.
Location Navigator::nearestTo(const Location& location) const {
  const Document* document = session_.find(location.document);
  if (!document || !document->checkpoint) return location;
  const Outline::Node* node = document->outline->find(location);
  return Outline::locationOf(node ? *node : document->outline->root(), location.document);
}

void Navigator::applyFilter() {
  tree_->collapseAll();
  model_->setFilter(filter_->text());
  for (int row = 0; row < model_->rowCount(); ++row) folding_->expandUsualRows(model_->index(row, 0));
  expandAllIfFew();
  revealLocation();
  // A group's page covers just the tensors that the filter shows.
  if (location_.group || location_.section == Location::Section::Tensors) emit locationChanged();
}

void Navigator::showFilled(int document) {
  rearranging_ = false;
  fitColumns();
  folding_->restore(model_->indexOf({document}));
  expandAllIfFew();
  if (location_.document != document) return;
  location_ = nearestTo(location_);
  revealLocation();
  emit locationChanged();
}

void Navigator::showHealth() {
  tree_->viewport()->update();
  const bool anyScanned = std::ranges::any_of(session_.documents(), [](const auto& document) {
    return document->health && document->health->hasStatistics();
  });
  if (anyScanned == tree_->showsStatistics()) return;
  tree_->showStatistics(anyScanned);
  fitColumns();
}

void Navigator::fitColumns() {
  std::vector<Outline::Longest> longest;
  for (const auto& document : session_.documents()) longest.push_back(document->outline->longest());
  tree_->fitColumns(longest, flat_->isChecked());
}

void Navigator::expandAllIfFew() {
  // Expanding more would stall typing, and show more than anyone reads.
  constexpr int64_t kMostExpandedMatches = 3000;
  if (!filter_->text().trimmed().isEmpty() && model_->shownLeaves() <= kMostExpandedMatches)
    tree_->expandAll();
}

void Navigator::revealLocation() {
  const QModelIndex index = model_->indexOf(location_);
  const QScopedValueRollback guard(rearranging_, true);
  tree_->selectionModel()->setCurrentIndex(index,
                                           QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
  tree_->scrollTo(index);
}

void Navigator::selectFirstMatch() {
  tree_->setFocus();
  if (filter_->text().isEmpty()) return;
  for (const auto wanted : {&Location::tensor, &Location::key}) {
    for (QModelIndex index = model_->index(0, 0); index.isValid(); index = tree_->indexBelow(index)) {
      const Location location = model_->locationOf(index);
      if (location.*wanted) return select(location);
      if (location.group) tree_->expand(index);
    }
  }
}

}  // namespace loupe
