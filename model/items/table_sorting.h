#pragma once

#include "model/items/table_model.h"
#include "model/work/work.h"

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
