#pragma once

#include "model/live/items/tree_model.h"

class QTreeView;

namespace loupe {

/// Decides which rows of the tree are unfolded before the user has said.
class Folding : public QObject {
  Q_OBJECT

public:
  Folding(const Session& session, const TreeModel* model, QTreeView* tree);

  void expandUsualRows(const QModelIndex& file);
  /// Call it for a file that is about to be filled, and `restore` afterwards.
  void note(const QModelIndex& row);
  void restore(const QModelIndex& file);

private:
  void expandFirstLayerOf(const QModelIndex& group);
  void expandSmallGroupsFrom(const QModelIndex& group);
  void expandPairsIn(const QModelIndex& group);

  const Session& session_;
  const TreeModel* model_;
  QTreeView* tree_;
  std::vector<Location> unfolded_;
};

}  // namespace loupe
