#include "model/live/items/tree_model.h"

#include <algorithm>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/items/tree_cells.h"

namespace loupe {

TreeModel::TreeModel(Session& session, QObject* parent) : QAbstractItemModel(parent), session_(session) {
  for (const auto& document : session.documents()) add(document->id);
  connect(&session, &Session::opened, this, &TreeModel::add);
  connect(&session, &Session::loaded, this, &TreeModel::fill);
  connect(&session, &Session::closed, this, &TreeModel::remove);
  connect(&session, &Session::becameStale, this, &TreeModel::refreshFileRows);
  connect(&session, &Session::healthChanged, this, &TreeModel::refreshFileRows);
  // Rows that moved with each result could not be read or clicked.
  connect(&session, &Session::scanEnded, this, [this] {
    if (isStatistic(arrangement_.sortKey)) rearrange();
  });
}

// A file's index has no pointer, since its outline is replaced on each load. Any other points at its node.

QModelIndex TreeModel::index(int row, int column, const QModelIndex& parent) const {
  if (!hasIndex(row, column, parent)) return {};
  return parent.isValid() ? createIndex(row, column, nodeOf(parent).shown[row]) : createIndex(row, column);
}

QModelIndex TreeModel::parent(const QModelIndex& index) const {
  return index.constInternalPointer() ? indexOfNode(*nodeOf(index).parent) : QModelIndex();
}

int TreeModel::rowCount(const QModelIndex& parent) const {
  if (!parent.isValid()) return static_cast<int>(entries_.size());
  if (parent.column() > 0 || (!parent.constInternalPointer() && !entries_[parent.row()].hasRows)) return 0;
  return static_cast<int>(nodeOf(parent).shown.size());
}

QVariant TreeModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Entry& entry = entryOf(index);
  const TreeRow row{session_,
                    session_.find(entry.document),
                    entry.checkpoint.get(),
                    *entry.outline,
                    nodeOf(index),
                    arrangement_.flat,
                    entry.storage};
  return treeCell(row, static_cast<SortKey>(index.column()), role);
}

QVariant TreeModel::headerData(int section, Qt::Orientation orientation, int role) const {
  const bool exists = orientation == Qt::Horizontal && section >= 0 && section < kColumns;
  return exists ? treeHeading(static_cast<SortKey>(section), role) : QVariant();
}

void TreeModel::sort(int column, Qt::SortOrder order) {
  arrangement_.sortKey = static_cast<SortKey>(std::clamp(column, 0, kColumns - 1));
  arrangement_.descending = order == Qt::DescendingOrder;
  rearrange();
}

void TreeModel::setFilter(const QString& text) {
  arrangement_.filter.clear();
  for (const QString& word : filterWords(text)) arrangement_.filter.push_back(lowerCase(word.toStdString()));
  rearrange();
}

void TreeModel::setFlat(bool flat) {
  arrangement_.flat = flat;
  rearrange();
}

int64_t TreeModel::shownLeaves() const {
  int64_t leaves = 0;
  for (const Entry& entry : entries_) leaves += entry.outline->shownLeaves();
  return leaves;
}

Location TreeModel::locationOf(const QModelIndex& index) const {
  return index.isValid() ? Outline::locationOf(nodeOf(index), entryOf(index).document) : Location();
}

QModelIndex TreeModel::indexOf(const Location& location) const {
  const int row = rowOf(location.document);
  const Outline::Node* node = row < rowCount() ? entries_[row].outline->find(location) : nullptr;
  return node ? indexOfNode(*node) : QModelIndex();
}

TreeModel::Entry TreeModel::entryFor(const Document& document, bool hasRows) {
  return {document.id, document.outline, document.checkpoint, hasRows,
          document.checkpoint ? storageOf(*document.checkpoint) : ""};
}

void TreeModel::adopt(Outline& outline) const {
  if (outline.arrangement() != arrangement_) outline.arrange(arrangement_);
}

void TreeModel::add(int id) {
  const Document& document = *session_.find(id);
  adopt(*document.outline);
  beginInsertRows({}, rowCount(), rowCount());
  entries_.push_back(entryFor(document, true));
  endInsertRows();
  refreshFileRows();
}

void TreeModel::fill(int id) {
  emit aboutToFill(id);
  const QModelIndex file = index(rowOf(id), 0);
  Entry& entry = entries_[file.row()];
  if (const int rows = rowCount(file); rows > 0) {
    beginRemoveRows(file, 0, rows - 1);
    entry.hasRows = false;
    endRemoveRows();
  }
  const Document& document = *session_.find(id);
  adopt(*document.outline);
  const Entry previous = std::exchange(entry, entryFor(document, false));
  if (const auto rows = static_cast<int>(entry.outline->root().shown.size()); rows > 0) {
    beginInsertRows(file, 0, rows - 1);
    entry.hasRows = true;
    endInsertRows();
  }
  refreshFileRows();
  emit documentFilled(id);
}

void TreeModel::remove(int id) {
  const int row = rowOf(id);
  beginRemoveRows({}, row, row);
  const Entry removed = entries_[row];
  entries_.erase(entries_.begin() + row);
  endRemoveRows();
  refreshFileRows();
}

/// All of them, since one document's title depends on the others.
void TreeModel::refreshFileRows() {
  if (!entries_.empty()) emit dataChanged(index(0, 0), index(rowCount() - 1, kColumns - 1));
}

void TreeModel::rearrange() {
  emit layoutAboutToBeChanged();
  for (const Entry& entry : entries_) entry.outline->arrange(arrangement_);
  const QModelIndexList before = persistentIndexList();
  QModelIndexList after;
  for (const QModelIndex& index : before) after.push_back(indexOfNode(nodeOf(index), index.column()));
  changePersistentIndexList(before, after);
  emit layoutChanged();
}

int TreeModel::rowOf(int id) const {
  return static_cast<int>(std::ranges::find(entries_, id, &Entry::document) - entries_.begin());
}

const TreeModel::Entry& TreeModel::entryOf(const QModelIndex& index) const {
  return index.constInternalPointer() ? entryOf(parent(index)) : entries_[index.row()];
}

const Outline::Node& TreeModel::nodeOf(const QModelIndex& index) const {
  const auto* node = static_cast<const Outline::Node*>(index.constInternalPointer());
  return node ? *node : entries_[index.row()].outline->root();
}

QModelIndex TreeModel::indexOfNode(const Outline::Node& node, int column) const {
  if (node.kind != Outline::Kind::File)
    return Outline::isShown(node) ? createIndex(node.row, column, &node) : QModelIndex();
  const auto entry =
      std::ranges::find(entries_, &node, [](const Entry& each) { return &each.outline->root(); });
  return entry == entries_.end() ? QModelIndex()
                                 : createIndex(static_cast<int>(entry - entries_.begin()), column);
}

}  // namespace loupe
