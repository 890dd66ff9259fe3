#pragma once

#include <QAbstractItemModel>

#include "model/live/session/session.h"

namespace loupe {

/// The session's documents, each with its metadata and tensors. A column's number is its SortKey.
class TreeModel final : public QAbstractItemModel {
  Q_OBJECT

public:
  static constexpr int kColumns = static_cast<int>(SortKey::Offset) + 1;

  explicit TreeModel(Session& session, QObject* parent = nullptr);

  QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  QModelIndex parent(const QModelIndex& index) const override;
  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& /*parent*/ = {}) const override { return kColumns; }
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
  void sort(int column, Qt::SortOrder order) override;

  void setFilter(const QString& text);
  void setFlat(bool flat);
  int64_t shownLeaves() const;

  Location locationOf(const QModelIndex& index) const;
  /// Invalid if the location is filtered out or gone.
  QModelIndex indexOf(const Location& location) const;

signals:
  /// A document's rows are replaced after each load.
  void aboutToFill(int id);
  void documentFilled(int id);

private:
  struct Entry {
    int document;
    /// The model's own reference, so that rows outlive their document until the views have been told.
    std::shared_ptr<Outline> outline;
    CheckpointPtr checkpoint;
    bool hasRows = true;
    /// Kept, since it takes a pass over all the tensors.
    std::string storage;
  };

  static Entry entryFor(const Document& document, bool hasRows);
  void adopt(Outline& outline) const;
  void add(int id);
  void fill(int id);
  void remove(int id);
  void refreshFileRows();
  void rearrange();
  int rowOf(int id) const;
  const Entry& entryOf(const QModelIndex& index) const;
  const Outline::Node& nodeOf(const QModelIndex& index) const;
  QModelIndex indexOfNode(const Outline::Node& node, int column = 0) const;

  Session& session_;
  std::vector<Entry> entries_;
  Arrangement arrangement_;
};

}  // namespace loupe
