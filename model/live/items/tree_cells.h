#pragma once

#include <QVariant>

#include "model/live/session/session.h"

namespace loupe {

struct TreeRow {
  const Session& session;
  const Document* document;      ///< null while it is being closed
  const Checkpoint* checkpoint;  ///< null until it is open
  const Outline& outline;
  const Outline::Node& node;
  bool flat;
};

/// What the tree says in each cell.
QVariant treeCell(const TreeRow& row, SortKey column, int role);
QVariant treeHeading(SortKey column, int role);

}  // namespace loupe
