#pragma once

#include <QAbstractItemModel>

#include "model/live/session/live_comparison.h"

namespace loupe {

/// A comparison's pairs, A beside B: by layer and in the order of running while they are sorted by the first
/// column, and flat in any other order.
class PairsModel : public QAbstractItemModel {
  Q_OBJECT

public:
  enum Column : uint8_t {
    kNameA,
    kTypeA,
    kShapeA,
    kNameB,
    kTypeB,
    kShapeB,
    kStatus,
    kError,
    kWeighted,
    kUsual,
    kLargest,
    kCosine,
    kNotes,
    kColumns
  };

  explicit PairsModel(const LiveComparison& live, QObject* parent = nullptr);

  QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  QModelIndex parent(const QModelIndex& index) const override;
  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& /*parent*/ = {}) const override { return kColumns; }
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
  void sort(int column, Qt::SortOrder order) override;

  void setFilter(const QString& text, bool differencesOnly);
  /// Into the comparison's pairs. Nothing for a layer's row.
  std::optional<int> pairAt(const QModelIndex& index) const;
  QModelIndex indexOfPair(int pair) const;
  QModelIndex indexOfFirstPair() const;
  /// The next pair after an index that differs, or that has a mark beside its status. It wraps around.
  std::optional<int> nextDifference(const QModelIndex& after, bool problemsOnly) const;

private:
  /// With no name, it is one pair at the top level.
  struct Group {
    QString name;
    std::vector<int> pairs;
  };

  void rearrange();
  void fillGroups();
  void refreshCells();
  Column barColumn() const { return live_.imatrix() ? kWeighted : kError; }
  QVariant groupCell(const Group& group, int column, int role) const;
  const std::vector<Pair>& pairs() const { return live_.comparison().pairs; }

  const LiveComparison& live_;
  /// The pairs' numbers, as their tensors run.
  std::vector<int> readingOrder_;
  std::vector<Group> groups_;
  QStringList filter_;
  bool differencesOnly_ = false;
  Column sortColumn_ = kNameA;
  bool descending_ = false;
  double largestError_ = 0;
};

}  // namespace loupe
