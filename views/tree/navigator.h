#pragma once

#include <QWidget>

#include "model/items/tree_model.h"

namespace loupe {

class FilterBox;
class CheckpointTree;
class Folding;
class History;

/// The left side: the filter and the tree. It keeps the selected place through filtering and reloading.
class Navigator : public QWidget {
  Q_OBJECT

public:
  explicit Navigator(Session& session, QWidget* parent = nullptr);

  const Place& place() const { return place_; }
  /// Clears the filter if it hides the place.
  void select(const Place& place);
  /// Selects it, and folds the other files out of its way.
  void showDocument(int id);
  /// In the order in which they were selected.
  std::vector<Place> selectedPlaces() const;
  void focusFilter();
  QWidget& tree() const;
  History& history() const { return *history_; }
  QAction* flatAction() const { return flat_; }

signals:
  /// The place has changed, or what is at it has.
  void placeChanged();

private:
  void follow(const QModelIndex& current);
  void noteVisit();
  Place refound(const Place& place) const;
  void applyFilter();
  void showFilled(int document);
  void showHealth();
  void fitColumns();
  void expandAllIfFew();
  void revealPlace();
  void selectFirstMatch();

  Session& session_;
  TreeModel* model_;
  FilterBox* filter_;
  CheckpointTree* tree_;
  Folding* folding_;
  QAction* flat_;
  History* history_;
  Place place_;
  /// While set, the tree's current row moves without the user having chosen a place.
  bool rearranging_ = false;
};

}  // namespace loupe
