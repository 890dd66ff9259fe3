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
  const std::string& storage;  ///< the file's, by `storageOf`
};

/// The quantisation that a GGUF states, such as "Q4_K_M", or else the type that takes the most bytes.
std::string storageOf(const Checkpoint& checkpoint);

/// What the tree says in each cell.
QVariant treeCell(const TreeRow& row, SortKey column, int role);
QVariant treeHeading(SortKey column, int role);

}  // namespace loupe
