#include "model/items/values_model.h"

#include <cmath>

#include "model/items/qt_text.h"
#include "model/items/roles.h"

namespace loupe {
namespace {

constexpr int kReadAhead = 48;

Range pageAround(int64_t position, int64_t size) {
  const int64_t start = position - position % ValuesModel::kPageSide;
  return {start, std::min(ValuesModel::kPageSide, size - start)};
}

roles::Emphasis emphasisOf(double value) {
  if (!std::isfinite(value)) return roles::Emphasis::Alarming;
  return value == 0 ? roles::Emphasis::Faint : roles::Emphasis::Normal;
}

}  // namespace

ValuesModel::ValuesModel(JobQueue& jobs, QObject* parent)
    : QAbstractTableModel(parent), reading_(jobs, tr("Reading values")), copying_(jobs, tr("Copying")) {}

void ValuesModel::setPlane(const Subject& subject, const Plane& plane) {
  const bool sameGrid = page_.cells() > 0 && plane.whole() == plane_.whole();
  reading_.abandon();
  if (!sameGrid) beginResetModel();
  subject_ = subject;
  plane_ = plane;
  cells_.reset();
  if (sameGrid) {
    emit dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
  } else {
    page_ = {pageAround(0, plane.rows()), pageAround(0, plane.columns())};
    endResetModel();
  }
}

void ValuesModel::release() {
  reading_.abandon();
  subject_ = {};
  cells_.reset();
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
  reading_.start(
      [subject = subject_, plane = plane_, patch = patchBetween(first, last, kReadAhead)](const Work& work) {
        return std::make_shared<const CellValues>(subject.tensor(), plane, patch, work.stop);
      },
      [this](std::shared_ptr<const CellValues> cells) {
        cells_ = std::move(cells);
        emit dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
      },
      [this](const JobFailure& failure) { emit failed(failure); });
}

void ValuesModel::requestText(const QModelIndex& first, const QModelIndex& last) {
  copying_.start(
      [subject = subject_, plane = plane_, patch = patchBetween(first, last, 0)](const Work& work) {
        const CellValues cells(subject.tensor(), plane, patch, work.stop);
        std::string text;
        for (int64_t row = 0; row < patch.rows.count; ++row) {
          for (int64_t column = 0; column < patch.columns.count; ++column) {
            text += exactText(*cells.find(patch.rows.at(row), patch.columns.at(column)));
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
  const Scalar* value = cells_ && index.isValid()
                            ? cells_->find(page_.rows.at(index.row()), page_.columns.at(index.column()))
                            : nullptr;
  if (!value) return {};
  switch (role) {
    case Qt::DisplayRole: return qt(exactText(*value));
    case Qt::TextAlignmentRole: return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
    case roles::kEmphasis: return static_cast<int>(emphasisOf(toDouble(*value)));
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
