#include "model/live/items/table_sorting.h"

#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"

namespace loupe {

void sortRows(std::vector<int>& rows, const TableModel::CellAt& cellAt, Sorting sorting, const Work& work) {
  enum Kind : uint8_t { kNumber, kText, kEmpty };
  struct Key {
    int row;
    Kind kind;
    double number;
    std::string text;
  };
  if (sorting.column < 0) return;
  std::vector<Key> keys;
  keys.reserve(rows.size());
  for (const int row : rows) {
    work.throwIfStopped();
    const QString text = cellAt(row, sorting.column).wholeText();
    bool isNumber = false;
    const double number = QStringView(text).chopped(text.endsWith('%') ? 1 : 0).toDouble(&isNumber);
    keys.push_back(isNumber && !std::isnan(number)
                       ? Key{row, kNumber, number}
                       : Key{row, text.isEmpty() ? kEmpty : kText, 0, text.toStdString()});
  }
  std::ranges::stable_sort(keys, [&](const Key& first, const Key& second) {
    if (first.kind != second.kind) return first.kind < second.kind;
    const Key& low = sorting.order == Qt::AscendingOrder ? first : second;
    const Key& high = sorting.order == Qt::AscendingOrder ? second : first;
    return low.kind == kNumber ? low.number < high.number : naturalLess(low.text, high.text);
  });
  std::ranges::transform(keys, rows.begin(), &Key::row);
}

}  // namespace loupe
