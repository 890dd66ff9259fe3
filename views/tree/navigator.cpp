#include "views/tree/navigator.h"

#include <QAction>
#include <QScopedValueRollback>

#include "model/session/live_health.h"
#include "model/tensor/text.h"
#include "views/pages/history.h"
#include "views/tree/checkpoint_tree.h"
#include "views/tree/folding.h"
#include "views/tree/tree_offers.h"
#include "views/widgets/columns.h"
#include "views/widgets/filter_box.h"
#include "views/widgets/layouts.h"
#include "views/widgets/setting.h"

namespace loupe {
namespace {

using Kind = Outline::Kind;

/// Expanding more would stall typing, and show more than anyone reads.
constexpr int64_t kMostExpandedMatches = 3000;

/// Numbers change when a file is rewritten, but names do not.
Place sameNameIn(const Checkpoint& checkpoint, Place place) {
  if (place.kind == Kind::Tensor) {
    // A packed weight's codes may have its name.
    const bool isKnown = place.item >= 0 && place.item < std::ssize(checkpoint.allWithExtras());
    if (!isKnown || checkpoint.tensor(place.item).name != place.name)
      place.item = checkpoint.findTensor(place.name).value_or(-1);
  }
  if (place.kind == Kind::Key) {
    place.item = static_cast<int>(std::ranges::find(checkpoint.metadata, place.name, &MetadataEntry::key) -
                                  checkpoint.metadata.begin());
  }
  return place;
}

}  // namespace

Navigator::Navigator(Session& session, QWidget* parent)
    : QWidget(parent),
      session_(session),
      model_(new TreeModel(session, this)),
      filter_(new FilterBox(tr("Filter by name or dtype"))),
      tree_(new CheckpointTree(model_)),
      folding_(new Folding(session, model_, tree_)),
      flat_(new QAction(tr("Flat &List"), this)),
      history_(new History(this)) {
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
  controls->addWidget(buttonFor(flat_));
  column->addWidget(tree_, 1);

  connect(filter_, &QLineEdit::textChanged, this, &Navigator::applyFilter);
  connect(filter_, &FilterBox::firstMatchWanted, this, &Navigator::selectFirstMatch);
  connect(filter_, &FilterBox::dismissed, tree_, qOverload<>(&QWidget::setFocus));
  connect(flat_, &QAction::toggled, this, [this](bool flat) {
    model_->setFlat(flat);
    fitColumns();
    expandAllIfFew();
    // A flat list has no groups.
    flat&& place_.kind == Kind::Group ? select({place_.document, Kind::TensorSection}) : revealPlace();
  });
  connect(&tree_->columns(), &Columns::refitWanted, this, &Navigator::fitColumns);
  connect(this, &Navigator::placeChanged, this, &Navigator::noteVisit);
  connect(model_, &TreeModel::aboutToFill, this, [this](int id) {
    rearranging_ = true;
    folding_->note(model_->indexOf({id}));
  });
  connect(model_, &TreeModel::documentFilled, this, &Navigator::showFilled);
  connect(tree_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, &Navigator::follow);
  for (const auto signal : {&Session::healthChanged, &Session::closed})
    connect(&session, signal, this, &Navigator::showHealth);
  connect(&session, &Session::superseded, this, [this](int id, int successor) {
    if (place_.document == id) select({successor});
  });
  connect(&session, &Session::closed, this, [this](int id) {
    history_->forget(id);
    if (session_.documents().empty()) filter_->clear();
    // The tree has moved its current row off the closed file, but not selected it.
    select(place_.document == id ? model_->placeOf(model_->index(0, 0)) : Place(place_));
  });
}

void Navigator::select(const Place& place) {
  if (place.kind == Kind::Group) flat_->setChecked(false);
  if (place.document != 0 && !model_->indexOf(place).isValid()) filter_->clear();
  place_ = place;
  revealPlace();
  emit placeChanged();
}

void Navigator::showDocument(int id) {
  for (int row = 0; row < model_->rowCount() && filter_->text().isEmpty(); ++row) {
    const QModelIndex file = model_->index(row, 0);
    tree_->setExpanded(file, model_->placeOf(file).document == id);
  }
  select({id});
}

std::vector<Place> Navigator::selectedPlaces() const {
  std::vector<Place> places;
  for (const QModelIndex& index : tree_->selectionModel()->selectedRows())
    places.push_back(model_->placeOf(index));
  return places;
}

void Navigator::focusFilter() {
  filter_->setFocus(Qt::ShortcutFocusReason);
  filter_->selectAll();
}

QWidget& Navigator::tree() const {
  return *tree_;
}

void Navigator::follow(const QModelIndex& current) {
  if (rearranging_ || !current.isValid()) return;
  place_ = model_->placeOf(current);
  emit placeChanged();
}

void Navigator::noteVisit() {
  if (place_.document == 0) return;
  history_->visit({place_.document, fmt::format("{}{}", static_cast<int>(place_.kind), place_.name),
                   [this, place = place_] { select(refound(place)); }});
}

/// The same name, or else its file. A file that is half written fails to open; the place waits for the next
/// reload.
Place Navigator::refound(const Place& place) const {
  const Document& document = *session_.find(place.document);
  if (!document.checkpoint) return place;
  Place same = sameNameIn(*document.checkpoint, place);
  return document.outline->find(same.kind, same.item, same.name) ? same : Place{place.document};
}

void Navigator::applyFilter() {
  tree_->collapseAll();
  model_->setFilter(filter_->text());
  for (int row = 0; row < model_->rowCount(); ++row) folding_->expandUsualRows(model_->index(row, 0));
  expandAllIfFew();
  revealPlace();
  // A group's page covers just the tensors that the filter shows.
  if (place_.kind == Kind::Group || place_.kind == Kind::TensorSection) emit placeChanged();
}

void Navigator::showFilled(int document) {
  rearranging_ = false;
  fitColumns();
  folding_->restore(model_->indexOf({document}));
  expandAllIfFew();
  if (place_.document != document) return;
  place_ = refound(place_);
  revealPlace();
  emit placeChanged();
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
  if (!filter_->text().trimmed().isEmpty() && model_->shownLeaves() <= kMostExpandedMatches)
    tree_->expandAll();
}

void Navigator::revealPlace() {
  const QModelIndex index = model_->indexOf(place_);
  const QScopedValueRollback guard(rearranging_, true);
  tree_->selectionModel()->setCurrentIndex(index,
                                           QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
  tree_->scrollTo(index);
}

void Navigator::selectFirstMatch() {
  tree_->setFocus();
  if (filter_->text().isEmpty()) return;
  for (const Kind wanted : {Kind::Tensor, Kind::Key}) {
    for (QModelIndex index = model_->index(0, 0); index.isValid(); index = tree_->indexBelow(index)) {
      const Place place = model_->placeOf(index);
      if (place.kind == wanted) return select(place);
      if (place.kind == Kind::Group) tree_->expand(index);
    }
  }
}

}  // namespace loupe
