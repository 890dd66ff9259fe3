#pragma once

#include "model/live/session/live_lineup.h"
#include "views/parts/widgets/list_table.h"

namespace loupe {

/// A row for each copy of a line-up.
class LineupTable : public ListTable {
  Q_OBJECT

public:
  explicit LineupTable(const LiveLineup& live);

  /// Each list has an item for each copy.
  void display(const QStringList& names, const QStringList& labels, std::optional<size_t> best);
  std::optional<size_t> currentCopy() const { return current_; }
  void select(size_t copy);

signals:
  void currentCopyChanged();

private:
  void arrange();

  const LiveLineup& live_;
  TableModel::CellAt cellOfCopy_;
  /// The copy in each row.
  std::vector<int> rows_;
  std::optional<size_t> current_;
};

}  // namespace loupe
