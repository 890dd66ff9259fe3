#pragma once

#include <QAbstractTableModel>

#include "model/answers/analysis/raster.h"
#include "model/live/session/cached_tensor.h"
#include "model/live/session/job_queue.h"

namespace loupe {

/// A plane's exact values as a table. It holds only those near the part in view, which a worker reads.
class ValuesModel : public QAbstractTableModel {
  Q_OBJECT

public:
  /// Qt's headers keep a record for each row and column, so a longer side is shown a page at a time.
  static constexpr int64_t kPageSide = 1 << 18;
  static constexpr int64_t kMostCopiedCells = 1'000'000;

  explicit ValuesModel(JobQueue& jobs, QObject* parent = nullptr);

  /// With a partner, each cell has its value on a second line.
  void setPlane(const CachedTensor& subject, const Plane& plane, const CachedTensor& partner = {});
  /// Stops reading and lets go of the tensor. The grid keeps its size, and so its view the scroll position.
  void release();
  /// Turns to the page that holds a cell of the plane, and returns the cell's index.
  QModelIndex turnTo(int64_t row, int64_t column);
  /// Has the cells between two corners read.
  void fetch(const QModelIndex& first, const QModelIndex& last);
  /// Reads the cells between two corners, and emits `textReady` with tabs and newlines between them.
  void requestText(const QModelIndex& first, const QModelIndex& last);

  const Plane& plane() const { return plane_; }
  const Patch& page() const { return page_; }
  Index tensorIndexOf(const QModelIndex& index) const;

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

signals:
  void textReady(const QString& text);
  void failed(const JobFailure& failure);

private:
  Patch patchBetween(const QModelIndex& first, const QModelIndex& last, int margin) const;

  /// The subject, then any partner.
  std::vector<CachedTensor> subjects_;
  Plane plane_;
  Patch page_{{.count = 0}, {.count = 0}};
  std::vector<CellValues> cells_;
  JobSlot reading_;
  JobSlot copying_;
};

}  // namespace loupe
