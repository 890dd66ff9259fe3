#include "model/live/items/pairs_model.h"

#include <algorithm>
#include <cmath>

#include "model/answers/compare/results/pair_text.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/items/roles.h"
#include "model/meaning/names/names.h"
#include "model/meaning/names/reading_order.h"

namespace loupe {
namespace {

using Column = PairsModel::Column;

std::optional<double> numberOf(const Pair& pair, int column) {
  if (!pair.difference() || pair.difference()->unequal == 0) return std::nullopt;
  switch (column) {
    case Column::kError: return pair.errorFromA();
    case Column::kWeighted: return pair.weightedError();
    case Column::kUsual: return pair.usualError;
    case Column::kLargest: return pair.difference()->maxAbs();
    case Column::kCosine: return pair.difference()->cosine();
    default: return std::nullopt;
  }
}

/// A pair that is too unlike to measure sorts as the worst, and any other without a measure as the best.
double sortValueOf(const Pair& pair, int column) {
  const bool isWorst = (pair.status() == PairStatus::OtherShape || pair.status() == PairStatus::Unreadable) &&
                       column >= Column::kError && column <= Column::kCosine;
  if (column == Column::kCosine) return numberOf(pair, column).value_or(isWorst ? -1 : 1);
  return numberOf(pair, column).value_or(isWorst ? INFINITY : 0);
}

std::string textOf(const Pair& pair, int column) {
  if (column == Column::kStatus) return std::string(pair.isPending() ? "…" : statusText(pair.status()));
  if (column == Column::kNotes) return notesOf(pair);
  if (column > Column::kStatus) {
    const auto number = numberOf(pair, column);
    return number ? rounded(*number, column == Column::kCosine && *number > 0.9 ? 6 : 3) : "";
  }
  const PairSide& side = pair.side(column / Column::kNameB);
  if (!side.tensor) return {};
  switch (column % Column::kNameB) {
    case Column::kNameA: return side.label();
    case Column::kTypeA: return printable(side.tensor->dtypeName(), 20);
    default: return bracketed(side.tensor->shape);
  }
}

/// Its name as far as the layer's number.
QString layerTitle(const Pair& pair, int layer) {
  const std::string name = "." + pair.mainSide().tensor->name + ".";
  return qt(printable(
      fmt::format("{}.{}", name.substr(0, name.find(fmt::format(".{}.", layer))), layer).substr(1), 200));
}

/// Under its layer's row, a name need not repeat the layer. A partner from another layer keeps its number.
std::string withoutLayer(const std::string& name, const Pair& pair) {
  const std::string layer =
      fmt::format(".{}.", splitAtLayer(pair.mainSide().tensor->name).layer.value_or(-1));
  const std::string dotted = "." + name;
  const size_t start = dotted.find(layer);
  return start == std::string::npos ? name : dotted.substr(start + layer.size());
}

/// Without what all its neighbours' names have too. With no tensor in A, it is B's.
std::string shortNameOf(const Pair& pair, bool isUnderLayer) {
  std::string name = pair.mainSide().label();
  const SplitName role = splitAtLayer(pair.mainSide().tensor->name);
  const std::string stack =
      facts("names", "plain stacks").lists(role.stack) ? "" : printable(role.stack) + ".";
  if (!role.layer)
    name = std::string(unwrapped(name));
  else if (role.rest.empty())
    name = isUnderLayer ? "(the whole layer)" : std::string(unwrapped(name));
  else if (isUnderLayer)
    name = withoutLayer(name, pair);
  else
    name = fmt::format("{}{}.{}", stack, *role.layer, withoutLayer(name, pair));
  return std::string(withoutWeightEnding(name));
}

std::vector<int> readingOrderOfPairs(const std::vector<Pair>& pairs) {
  std::vector<const TensorInfo*> tensors(pairs.size());
  std::ranges::transform(pairs, tensors.begin(), [](const Pair& pair) { return pair.mainSide().tensor; });
  std::vector<int> order = readingOrderOf(tensors);
  std::ranges::stable_partition(order, [&](int pair) { return !tensors[pair]->isGraphConstant(); });
  return order;
}

std::optional<Severity> severityOf(const Pair& pair) {
  if (pair.alteration) return std::nullopt;
  if (pair.suspicion.has_value() || pair.status() == PairStatus::Unreadable) return Severity::Error;
  const bool isPlainChange = pair.status() == PairStatus::Changed && !pair.mistake() && !pair.isUnsure;
  const bool isNotable = pair.differs() && !isPlainChange;
  return isNotable ? std::optional(Severity::Warning) : std::nullopt;
}

QVariant pairAlignmentOf(int column) {
  return static_cast<int>(
      (column >= Column::kError && column < Column::kNotes ? Qt::AlignRight : Qt::AlignLeft) |
      Qt::AlignVCenter);
}

bool isDetail(int column) {
  return column != Column::kNameA && column != Column::kNameB && column != Column::kStatus &&
         column != Column::kError && column != Column::kWeighted && column != Column::kNotes;
}

QString toolTipOf(const Pair& pair, int column) {
  const bool addsNotes =
      (column == PairsModel::kNameA || column == PairsModel::kStatus) && !notesOf(pair).empty();
  const std::string text = column == PairsModel::kNameA ? pair.mainSide().label() : textOf(pair, column);
  return plainToolTip(qt(addsNotes ? text + "\n" + notesOf(pair) : text));
}

roles::Emphasis emphasisOf(const Pair& pair, int column) {
  const bool isFaint = isDetail(column) || (column == PairsModel::kStatus && !pair.differs());
  return isFaint ? roles::Emphasis::Faint : roles::Emphasis::Normal;
}

}  // namespace

PairsModel::PairsModel(const LiveComparison& live, QObject* parent)
    : QAbstractItemModel(parent), live_(live) {
  connect(&live, &LiveComparison::aboutToPair, this, &PairsModel::beginResetModel);
  connect(&live, &LiveComparison::paired, this, [this] {
    readingOrder_ = readingOrderOfPairs(pairs());
    fillGroups();
    endResetModel();
  });
  connect(&live, &LiveComparison::measured, this, &PairsModel::refreshCells);
  connect(&live, &LiveComparison::finished, this, [this] {
    emit headerDataChanged(Qt::Horizontal, kError, kError);
    if (differencesOnly_ || sortColumn_ >= kStatus) rearrange();
  });
}

// A top-level index has the id 0, and a child its group's row plus 1.

QModelIndex PairsModel::index(int row, int column, const QModelIndex& parent) const {
  return hasIndex(row, column, parent) ? createIndex(row, column, static_cast<quintptr>(parent.row()) + 1)
                                       : QModelIndex();
}

QModelIndex PairsModel::parent(const QModelIndex& index) const {
  return index.internalId() == 0 ? QModelIndex() : createIndex(static_cast<int>(index.internalId() - 1), 0);
}

int PairsModel::rowCount(const QModelIndex& parent) const {
  if (!parent.isValid()) return static_cast<int>(groups_.size());
  return parent.column() > 0 || pairAt(parent) ? 0 : static_cast<int>(groups_[parent.row()].pairs.size());
}

std::optional<int> PairsModel::pairAt(const QModelIndex& index) const {
  if (!index.isValid()) return std::nullopt;
  if (index.internalId() > 0) return groups_[index.internalId() - 1].pairs[index.row()];
  return groups_[index.row()].name.isEmpty() ? std::optional(groups_[index.row()].pairs.front())
                                             : std::nullopt;
}

QModelIndex PairsModel::indexOfPair(int pair) const {
  for (int row = 0; row < rowCount(); ++row) {
    const Group& group = groups_[row];
    const auto found = std::ranges::find(group.pairs, pair);
    if (found != group.pairs.end())
      return group.name.isEmpty() ? index(row, 0)
                                  : index(static_cast<int>(found - group.pairs.begin()), 0, index(row, 0));
  }
  return {};
}

QModelIndex PairsModel::indexOfFirstPair() const {
  return groups_.empty() ? QModelIndex() : indexOfPair(groups_.front().pairs.front());
}

std::optional<int> PairsModel::nextDifference(const QModelIndex& after, bool problemsOnly) const {
  std::vector<int> order;
  for (const Group& group : groups_) order.insert(order.end(), group.pairs.begin(), group.pairs.end());
  if (const auto current = std::ranges::find(order, pairAt(after).value_or(-1)); current != order.end())
    std::ranges::rotate(order, current + 1);
  const auto next = std::ranges::find_if(order, [&](int pair) {
    return problemsOnly ? severityOf(pairs()[pair]).has_value() : pairs()[pair].differs();
  });
  return next == order.end() ? std::nullopt : std::optional(*next);
}

QVariant PairsModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const int column = index.column();
  if (role == Qt::TextAlignmentRole) return pairAlignmentOf(column);
  const auto number = pairAt(index);
  if (!number) return groupCell(groups_[index.row()], column, role);
  const Pair& pair = pairs()[*number];
  switch (role) {
    case Qt::DisplayRole: {
      // They would otherwise run into the numbers.
      if (column == kNotes) return "   " + qt(textOf(pair, column));
      if (column == kNameA) return qt(shortNameOf(pair, index.parent().isValid()));
      const bool isInLayer = index.parent().isValid() && column == kNameB;
      return qt(isInLayer ? withoutLayer(textOf(pair, column), pair) : textOf(pair, column));
    }
    case Qt::EditRole: {
      const auto measure = numberOf(pair, column);
      return qt(measure ? exactText(*measure) : textOf(pair, column));
    }
    case Qt::ToolTipRole: return toolTipOf(pair, column);
    case roles::kEmphasis: return static_cast<int>(emphasisOf(pair, column));
    case roles::kSeverity: {
      const auto severity = column == kStatus ? severityOf(pair) : std::nullopt;
      return severity ? QVariant(static_cast<int>(*severity)) : QVariant();
    }
    case roles::kBar:
      return column == barColumn() && largestError_ > 0
                 ? std::min(numberOf(pair, column).value_or(0) / largestError_, 1.0)
                 : 0.0;
    default: return {};
  }
}

QVariant PairsModel::groupCell(const Group& group, int column, int role) const {
  if (role == roles::kEmphasis)
    return static_cast<int>(column == kNameA ? roles::Emphasis::Strong : roles::Emphasis::Faint);
  if (role != Qt::DisplayRole) return {};
  if (column != kStatus) return column == kNameA ? group.name : QString();
  if (std::ranges::any_of(group.pairs, [&](int pair) { return pairs()[pair].isPending(); })) return "…";
  if (differencesOnly_) return tr("%1 shown").arg(group.pairs.size());
  return tr("%1 of %2 differ")
      .arg(std::ranges::count_if(group.pairs, [&](int pair) { return pairs()[pair].differs(); }))
      .arg(group.pairs.size());
}

QVariant PairsModel::headerData(int section, Qt::Orientation orientation, int role) const {
  constexpr std::array kTitles{"Tensor",     "dtype A", "Shape of A", "Name in B", "dtype B",
                               "Shape of B", "Status",  "Error",      "Weighted",  "Usual error",
                               "Max |B−A|",  "Cosine",  "   Notes"};
  if (orientation != Qt::Horizontal || section < 0 || section >= kColumns) return {};
  if (role == Qt::DisplayRole && section == kError && live_.comparison().isRelationKnown())
    return tr("Change");
  if (role == Qt::ToolTipRole && section == kError)
    return tr("The relative RMSE: the size of B − A over that of A");
  if (role == Qt::ToolTipRole && section == kWeighted)
    return tr("The error with each input weighted by the imatrix");
  if (role == Qt::ToolTipRole && section == kUsual)
    return tr("The relative RMSE that these dtypes cost on normal noise");
  if (role == Qt::TextAlignmentRole) return pairAlignmentOf(section);
  if (role == Qt::InitialSortOrderRole && section >= kError && section <= kLargest)
    return Qt::DescendingOrder;
  return role == Qt::DisplayRole ? kTitles[section] : QVariant();
}

void PairsModel::sort(int column, Qt::SortOrder order) {
  sortColumn_ = static_cast<Column>(std::clamp<int>(column, 0, kNotes));
  descending_ = order == Qt::DescendingOrder;
  rearrange();
}

void PairsModel::setFilter(const QString& text, bool differencesOnly) {
  filter_ = filterWords(text);
  differencesOnly_ = differencesOnly;
  rearrange();
}

void PairsModel::rearrange() {
  beginResetModel();
  fillGroups();
  endResetModel();
}

void PairsModel::fillGroups() {
  struct Row {
    int pair;
    double number;
    std::string text;
  };
  std::vector<Row> rows;
  for (const int number : readingOrder_) {
    const Pair& pair = pairs()[number];
    const auto isNamed = [&](const PairSide& side) { return hasAll(qt(side.label()), filter_); };
    if ((differencesOnly_ && !pair.isPending() && !pair.differs()) ||
        (!filter_.empty() && std::ranges::none_of(pair.sides(), isNamed)))
      continue;
    rows.push_back(
        {number, sortValueOf(pair, sortColumn_), sortColumn_ == kNameA ? "" : textOf(pair, sortColumn_)});
  }
  // Reversed twice, ties keep the order of running.
  if (descending_ && sortColumn_ != kNameA) std::ranges::reverse(rows);
  std::ranges::stable_sort(rows, [](const Row& a, const Row& b) {
    return a.number == b.number ? naturalLess(a.text, b.text) : a.number < b.number;
  });
  if (descending_) std::ranges::reverse(rows);

  groups_.clear();
  for (SplitName previous; const Row& row : rows) {
    const SplitName role =
        sortColumn_ == kNameA ? splitAtLayer(pairs()[row.pair].mainSide().tensor->name) : SplitName();
    if (!role.layer || groups_.empty() ||
        std::tie(role.stack, role.layer) != std::tie(previous.stack, previous.layer))
      groups_.push_back({role.layer ? layerTitle(pairs()[row.pair], *role.layer) : QString()});
    previous = role;
    groups_.back().pairs.push_back(row.pair);
  }
}

void PairsModel::refreshCells() {
  largestError_ = 0;
  for (const Pair& pair : pairs())
    if (const double error = numberOf(pair, barColumn()).value_or(0); std::isfinite(error))
      largestError_ = std::max(largestError_, error);
  // A view repaints all that it shows for a change of several rows, so then the children need no signals.
  const auto announce = [this](const QModelIndex& parent) {
    if (const int rows = rowCount(parent); rows > 0)
      emit dataChanged(index(0, 0, parent), index(rows - 1, kColumns - 1, parent));
  };
  announce({});
  if (groups_.size() == 1) announce(index(0, 0));
}

}  // namespace loupe
