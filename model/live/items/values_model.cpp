#include "model/live/items/values_model.h"

#include "model/live/items/qt_text.h"
#include "model/live/items/roles.h"
#include "model/reading/decode/derived_tensors.h"

namespace loupe {
namespace {

constexpr int kReadAhead = 48;

Range pageAround(int64_t position, int64_t size) {
  const int64_t start = position - position % ValuesModel::kPageSide;
  return {start, std::min(ValuesModel::kPageSide, size - start)};
}

std::vector<CellValues> readCells(const std::vector<CachedTensor>& subjects, const Plane& plane,
                                  const Patch& patch, const Work& work) {
  std::vector<CellValues> cells;
  cells.reserve(subjects.size());
  for (const CachedTensor& subject : subjects) cells.emplace_back(subject.tensor(), plane, patch, work.stop);
  return cells;
}

std::string cellText(const std::vector<CellValues>& cells, int64_t row, int64_t column,
                     std::string_view separator) {
  const std::string own = exactText(*cells.front().find(row, column));
  return cells.size() == 1 ? own : own + std::string(separator) + exactText(*cells.back().find(row, column));
}

/// Zeros recede, and so do the cells of a pair that agree.
roles::Emphasis emphasisOf(const std::vector<CellValues>& cells, int64_t row, int64_t column) {
  const Scalar& own = *cells.front().find(row, column);
  const Wide value = cells.size() == 1 ? toDouble(own) : differenceOf(own, *cells.back().find(row, column));
  if (!value.isFinite()) return roles::Emphasis::Alarming;
  return value == 0 ? roles::Emphasis::Faint : roles::Emphasis::Normal;
}

}  // namespace

ValuesModel::ValuesModel(JobQueue& jobs, QObject* parent)
    : QAbstractTableModel(parent), reading_(jobs, tr("Reading values")), copying_(jobs, tr("Copying")) {}

void ValuesModel::setPlane(const CachedTensor& subject, const Plane& plane, const CachedTensor& partner) {
  const bool sameGrid = page_.cells() > 0 && plane.whole() == plane_.whole();
  reading_.abandon();
  if (!sameGrid) beginResetModel();
  subjects_ = {subject};
  if (partner) subjects_.push_back(partner);
  plane_ = plane;
  cells_.clear();
  if (sameGrid) {
    emit dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
  } else {
    page_ = {pageAround(0, plane.rows()), pageAround(0, plane.columns())};
    endResetModel();
  }
}

void ValuesModel::release() {
  reading_.abandon();
  subjects_.clear();
  cells_.clear();
}

QModelIndex ValuesModel::turnTo(int64_t row, int64_t column) {
  const Patch page{pageAround(row, plane_.rows()), pageAround(column, plane_.columns())};
  if (page != page_) {
    beginResetModel();
    page_ = page;
    endResetModel();
  }
  return index(static_cast<int>(row - page_.rows.start), static_cast<int>(column - page_.columns.start));
}

Patch ValuesModel::patchBetween(const QModelIndex& first, const QModelIndex& last, int margin) const {
  const auto side = [&](const Range& page, int from, int to) {
    const int64_t start = std::max(from - margin, 0);
    return Range{page.start + start, std::min<int64_t>(to + margin + 1, page.count) - start};
  };
  return {side(page_.rows, first.row(), last.row()), side(page_.columns, first.column(), last.column())};
}

void ValuesModel::fetch(const QModelIndex& first, const QModelIndex& last) {
  if (!first.isValid() || !last.isValid()) return;
  if (first.data().isValid() && last.data().isValid()) return reading_.abandon();
  reading_.start([subjects = subjects_, plane = plane_, patch = patchBetween(first, last, kReadAhead)](
                     const Work& work) { return readCells(subjects, plane, patch, work); },
                 [this](std::vector<CellValues> cells) {
                   cells_ = std::move(cells);
                   emit dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
                 },
                 [this](const JobFailure& failure) { emit failed(failure); });
}

void ValuesModel::requestText(const QModelIndex& first, const QModelIndex& last) {
  copying_.start(
      [subjects = subjects_, plane = plane_, patch = patchBetween(first, last, 0)](const Work& work) {
        const std::vector<CellValues> cells = readCells(subjects, plane, patch, work);
        std::string text;
        for (int64_t row = 0; row < patch.rows.count; ++row) {
          for (int64_t column = 0; column < patch.columns.count; ++column) {
            text += cellText(cells, patch.rows.at(row), patch.columns.at(column), "\t");
            text += column + 1 < patch.columns.count ? '\t' : '\n';
          }
        }
        text.pop_back();
        return text;
      },
      [this](const std::string& text) { emit textReady(qt(text)); },
      [this](const JobFailure& failure) { emit failed(failure); });
}

Index ValuesModel::tensorIndexOf(const QModelIndex& index) const {
  return plane_.indexOf(page_.rows.at(index.row()), page_.columns.at(index.column()));
}

int ValuesModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(page_.rows.count);
}

int ValuesModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(page_.columns.count);
}

QVariant ValuesModel::data(const QModelIndex& index, int role) const {
  const int64_t row = page_.rows.at(index.row());
  const int64_t column = page_.columns.at(index.column());
  if (!index.isValid() || cells_.empty() || !cells_.front().find(row, column)) return {};
  switch (role) {
    case Qt::DisplayRole: return qt(cellText(cells_, row, column, "\n"));
    case Qt::TextAlignmentRole: return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
    case roles::kEmphasis: return static_cast<int>(emphasisOf(cells_, row, column));
    default: return {};
  }
}

QVariant ValuesModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (role == Qt::TextAlignmentRole) return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
  if (role != Qt::DisplayRole) return {};
  const bool isRow = orientation == Qt::Vertical;
  if (!(isRow ? plane_.rowAxis : plane_.columnAxis)) return isRow ? QString() : tr("value");
  return QString::number((isRow ? page_.rows : page_.columns).at(section));
}

}  // namespace loupe
