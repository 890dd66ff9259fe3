#pragma once

#include <QWidget>

#include "model/live/items/tree_model.h"
#include "views/parts/pages/history.h"
#include "views/parts/widgets/filter_box.h"
#include "views/views/tree/checkpoint_tree.h"

namespace loupe {

class Folding;

/// The left side: the filter and the tree. It keeps the selected location through filtering and reloading.
class Navigator : public QWidget {
  Q_OBJECT

public:
  explicit Navigator(Session& session);

  const Location& location() const { return location_; }
  /// Clears the filter if it hides the location.
  void select(const Location& wanted);
  /// Selects it, and folds the other files out of its way.
  void showDocument(int id);
  /// In the order in which they were selected.
  std::vector<Location> selectedLocations() const;
  CheckpointTree& tree() const { return *tree_; }
  QAction* flatAction() const { return flat_; }
  /// Below the tree.
  void addButtonFor(QAction* action);

signals:
  /// The location has changed, or what is at it has.
  void locationChanged();

private:
  void follow(const QModelIndex& current);
  Location nearestTo(const Location& location) const;
  void applyFilter();
  void showFilled(int document);
  void showHealth();
  void fitColumns();
  void expandAllIfFew();
  void revealLocation();
  void selectFirstMatch();

  Session& session_;
  TreeModel* model_;
  FilterBox* filter_ = new FilterBox(tr("Filter by name or dtype"));
  CheckpointTree* tree_ = new CheckpointTree(model_);
  Folding* folding_;
  QAction* flat_;
  QHBoxLayout* footer_ = nullptr;
  History* history_ = new History(this);
  Location location_;
  /// While set, the tree's current row moves without the user having chosen a location.
  bool rearranging_ = false;
};

}  // namespace loupe
