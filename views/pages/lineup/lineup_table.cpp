#include "views/pages/lineup/lineup_table.h"

#include <QHeaderView>
#include <algorithm>
#include <numeric>

#include "model/live/items/qt_text.h"

namespace loupe {
namespace {

enum LineupColumn : uint8_t {
  kCopy,
  kSize,
  kBits,
  kError,
  kWeighted,
  kKl,
  kSameTop,
  kRank,
  kVerdict,
  kColumnCount
};

using LineupCell = TableModel::Cell;
using roles::Emphasis;

LineupCell numberCell(std::optional<double> number) {
  if (!number) return {};
  return {.text = qt(rounded(*number, 2)),
          .whole = [value = *number] { return QString::number(value, 'g', 8); }};
}

LineupCell verdictCell(const LiveComparison& live) {
  if (const auto& failure = live.failure())
    return {failure->cancelled ? LineupTable::tr("Cancelled") : asSentence(failure->message)};
  const std::optional<Verdict>& verdict = live.verdict();
  if (!verdict) return {.text = LineupTable::tr("Comparing…"), .emphasis = Emphasis::Faint};
  const QString title = qt(verdict->title());
  // The other columns say all that a faithful copy's heading does.
  if (verdict->kind <= Verdict::Kind::Faithful) return {title.section(':', 0, 0)};
  if (verdict->kind != Verdict::Kind::Faulty) return {title};
  return {title, QVariant::fromValue(Severity::Error), Emphasis::Alarming};
}

std::array<LineupCell, kColumnCount> cellsOf(const LineupEntry& entry, const LiveComparison& live) {
  std::array<LineupCell, kColumnCount> cells;
  if (entry.bytes > 0) {
    cells[kSize] = {.text = qt(humanBytes(entry.bytes)),
                    .whole = [bytes = entry.bytes] { return QString::number(bytes); }};
    cells[kBits] = {QString::number(entry.bitsPerWeight, 'f', 2)};
  }
  cells[kError] = numberCell(entry.error);
  cells[kWeighted] = numberCell(entry.weightedError);
  cells[kKl] = numberCell(entry.meanKl);
  if (const auto runs = live.runs(); runs && entry.sameTop) {
    cells[kSameTop] = numberCell(entry.sameTop);
    cells[kSameTop].text = qt(runs->copy().sameTopText());
  }
  cells[kVerdict] = verdictCell(live);
  return cells;
}

}  // namespace

LineupTable::LineupTable(const LiveLineup& live)
    : ListTable(tr("Copies"),
                {tr("Copy"), tr("Size"), tr("Bits\nFor each weight, with its share of the scales"),
                 tr("Error\nThe relative RMSE of all weights together"),
                 tr("Weighted\nThe same, with each input counted by its importance"),
                 tr("KL\nThe mean divergence of its answers from the source's, in nats"),
                 tr("Same top\nHow often its likeliest token is the source's"),
                 tr("Rank\nA copy is beaten if another is no larger and no worse"), tr("Verdict")}),
      live_(live) {
  setTextElideMode(Qt::ElideRight);
  connect(this, &ListTable::sortingChanged, this, &LineupTable::arrange);
  connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
    if (!index.isValid()) return;
    current_ = rows_[index.row()];
    emit currentCopyChanged();
  });
}

void LineupTable::display(const QStringList& names, const QStringList& labels, std::optional<size_t> best) {
  const Lineup& ranking = live_.ranking();
  std::vector<std::array<LineupCell, kColumnCount>> cells;
  for (size_t copy = 0; copy < live_.copyCount(); ++copy) {
    auto& row = cells.emplace_back(cellsOf(ranking.entries()[copy], live_.comparisonOf(copy)));
    row[kCopy] = {.text = names[static_cast<int>(copy)],
                  .emphasis = copy == best ? Emphasis::Strong : Emphasis::Normal};
    if (const auto better = ranking.betterThan(copy); better && ranking.entries()[copy].isSound)
      row[kRank] = {.text = tr("beaten by %1").arg(labels[static_cast<int>(*better)]),
                    .emphasis = Emphasis::Faint};
    if (copy == best) row[kRank] = {.text = tr("best"), .emphasis = Emphasis::Strong};
  }
  for (const int column : {kWeighted, kKl, kSameTop, kRank})
    setColumnHidden(column,
                    std::ranges::all_of(cells, [&](const auto& row) { return row[column].text.isEmpty(); }));
  cellOfCopy_ = [cells](int copy, int column) { return cells[copy][column]; };
  arrange();
}

void LineupTable::arrange() {
  rows_.resize(live_.copyCount());
  std::iota(rows_.begin(), rows_.end(), 0);
  sortRows(rows_, cellOfCopy_, sorting().column < 0 ? Sorting{kSize} : sorting());
  setRows(std::ssize(rows_), [rows = rows_, cellOfCopy = cellOfCopy_](int row, int column) {
    return cellOfCopy(rows[row], column);
  });
  select(current_.value_or(rows_.front()));
}

void LineupTable::select(size_t copy) {
  selectRow(static_cast<int>(std::ranges::find(rows_, static_cast<int>(copy)) - rows_.begin()));
}

}  // namespace loupe
