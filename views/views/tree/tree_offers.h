#pragma once

class QTreeView;

namespace loupe {

class Session;
class TreeModel;

/// Offers the current row's name, shape or value to copy, and the tensors that the tree lists to export.
void offerTree(QTreeView* tree, const TreeModel* model, const Session* session);

}  // namespace loupe
