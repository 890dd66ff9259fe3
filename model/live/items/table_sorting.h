#pragma once

#include "model/base/work/work.h"
#include "model/live/items/table_model.h"

namespace loupe {

struct Sorting {
  int column = -1;  ///< none if negative
  Qt::SortOrder order = Qt::AscendingOrder;
};

/// Cells that hold a number go by it, and come before the others. Empty ones come last in either order, and
/// ties keep their places.
void sortRows(std::vector<int>& rows, const TableModel::CellAt& cellAt, Sorting sorting,
              const Work& work = {});

}  // namespace loupe
