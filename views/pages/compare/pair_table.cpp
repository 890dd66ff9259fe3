#include "views/pages/compare/pair_table.h"

#include <QAction>
#include <QHeaderView>

#include "model/answers/compare/results/pair_text.h"
#include "views/pages/compare/requantise_bar.h"
#include "views/parts/export/offers.h"
#include "views/parts/widgets/cell_delegate.h"
#include "views/parts/widgets/columns.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

constexpr size_t kMostExpandedPairs = 5000;
constexpr int kLeastLetters = 8;
constexpr int kLeastNoteLetters = 28;

/// Of rows from all over the list, since those of one side alone lie together.
QModelIndex longestCell(const QAbstractItemModel& model, int column, const QModelIndex& parent = {}) {
  const int rows = model.rowCount(parent);
  QModelIndex longest;
  for (int row = 0; row < rows; row += 1 + rows / (parent.isValid() ? 16 : 200)) {
    const QModelIndex first = model.index(row, 0, parent);
    const QModelIndex cell =
        model.hasChildren(first) ? longestCell(model, column, first) : first.siblingAtColumn(column);
    if (cell.data().toString().size() > longest.data().toString().size()) longest = cell;
  }
  return longest;
}

}  // namespace

PairTable::PairTable(const LiveComparison& live)
    : live_(live), model_(new PairsModel(live, this)), requantise_(new RequantiseBar(live)) {
  tree_->setModel(model_);
  tree_->setItemDelegate(new CellDelegate(tree_));
  tree_->setUniformRowHeights(true);
  tree_->setAllColumnsShowFocus(true);
  tree_->setSelectionMode(QAbstractItemView::ExtendedSelection);
  tree_->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
  tree_->setIndentation(12);
  tree_->setTextElideMode(Qt::ElideMiddle);
  tree_->setFrameShape(QFrame::NoFrame);
  tree_->setAccessibleName(tr("Pairs"));
  tree_->header()->setResizeContentsPrecision(200);
  tree_->header()->setStretchLastSection(false);
  tree_->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
  columns_ = new Columns(tree_, "compare",
                         {"Tensor\nA", "dtype of A", "Shape of A", "Name in B\nB", "dtype of B", "Shape of B",
                          "Status", "Error\nRelative RMSE", "Weighted error", "Usual error\nUsual",
                          "Largest difference", "Cosine", "Notes"});
  offerCellAndRow(tree_);
  setFocusProxy(tree_);
  differencesOnly_->setToolTip(tr("Leave out the pairs that are identical or explained"));

  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* controls = addControlRow(column);
  controls->setContentsMargins(6, 6, 6, 6);
  history_->addButtons(controls);
  controls->addWidget(filter_, 1);
  controls->addWidget(differencesOnly_);
  column->addWidget(tree_, 1);
  column->addWidget(requantise_);
  addSteps(*column);

  const auto applyFilter = [this] { model_->setFilter(filter_->text(), differencesOnly_->isChecked()); };
  connect(filter_, &QLineEdit::textChanged, this, applyFilter);
  connect(differencesOnly_, &QCheckBox::toggled, this, applyFilter);
  connect(history_, &History::wanted, this, [this](const Location& location) {
    if (const auto pair = pairLabelled(location.tensor.value_or(""))) select(*pair);
  });
  connect(tree_, &QTreeView::activated, this, [this](const QModelIndex& index) {
    if (model_->pairAt(index)) emit pairActivated();
  });
  connect(columns_, &Columns::refitWanted, this, &PairTable::fitColumns);
  connect(filter_, &FilterBox::dismissed, tree_, qOverload<>(&QWidget::setFocus));
  connect(filter_, &FilterBox::firstMatchWanted, this, [this] {
    if (!filter_->text().isEmpty()) tree_->setCurrentIndex(model_->indexOfFirstPair());
    tree_->setFocus();
  });
  connect(&live, &LiveComparison::aboutToPair, this, [this] {
    current_.reset();
    requantise_->setPairs({});
  });
  connect(&live, &LiveComparison::paired, this, &PairTable::findCurrentAgain);
  connect(model_, &PairsModel::modelReset, this, &PairTable::restoreRows);

  connect(tree_->header(), &QHeaderView::sortIndicatorChanged, this, [this] {
    // Sorted by a measure, the rows have no layers to shorten their names.
    measureColumns();
    keepsCurrentInView_ = false;
    tree_->scrollToTop();
  });
  connect(&live, &LiveComparison::finished, this, &PairTable::measureColumns);
  connect(tree_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, &PairTable::follow);
  connect(tree_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this] { requantise_->setPairs(selectedPairs()); });
}

void PairTable::addSteps(QVBoxLayout& column) {
  const auto stepTo = [this](bool problemsOnly) {
    if (const auto pair = model_->nextDifference(tree_->currentIndex(), problemsOnly)) select(*pair);
  };
  QAction* next = addAction(tr("Next Difference"), Qt::Key_F3, this, [stepTo] { stepTo(false); });
  QAction* problem = addAction(tr("Next Problem"), Qt::Key_F4, this, [stepTo] { stepTo(true); });
  problem->setToolTip(tr("Go to the next pair that stands out, has no partner or cannot be compared"));
  QAction* byHand = addAction(tr("Pair by Hand"), this, &PairTable::pairSelected);
  byHand->setToolTip(tr("Select two rows, to pair A's tensor of one with B's of the other"));
  byHand->setEnabled(false);
  QHBoxLayout* row = addControlRow(&column);
  row->setContentsMargins(6, 4, 6, 4);
  row->setSpacing(2);
  row->addWidget(buttonFor(next));
  QToolButton* toProblem = buttonFor(problem);
  row->addWidget(toProblem);
  row->addStretch();
  row->addWidget(buttonFor(byHand));

  const auto offerSteps = [this, next, problem, toProblem] {
    next->setEnabled(model_->nextDifference({}, false).has_value());
    problem->setEnabled(model_->nextDifference({}, true).has_value());
    toProblem->setVisible(problem->isEnabled() || !live_.comparison().isRelationKnown());
  };
  connect(model_, &PairsModel::modelReset, this, offerSteps);
  for (const auto signal : {&LiveComparison::measured, &LiveComparison::finished})
    connect(&live_, signal, this, offerSteps);
  connect(tree_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this, byHand] { byHand->setEnabled(selectedPairs().size() == 2); });
}

std::vector<int> PairTable::selectedPairs() const {
  std::vector<int> pairs;
  for (const QModelIndex& index : tree_->selectionModel()->selectedRows())
    if (const auto pair = model_->pairAt(index)) pairs.push_back(*pair);
  return pairs;
}

void PairTable::select(int pair) {
  isChosen_ = true;
  keepsCurrentInView_ = true;
  if (!model_->indexOfPair(pair).isValid()) {
    filter_->clear();
    differencesOnly_->setChecked(false);
  }
  tree_->setCurrentIndex(model_->indexOfPair(pair));
  tree_->scrollTo(tree_->currentIndex(), QAbstractItemView::PositionAtCenter);
}

QWidget& PairTable::tree() const {
  return *tree_;
}

void PairTable::follow(const QModelIndex& index) {
  const std::optional<int> pair = model_->pairAt(index);
  if (!pair || pair == current_) return;
  current_ = pair;
  isChosen_ = true;
  keepsCurrentInView_ = true;
  currentLabel_ = live_.comparison().pairs[*pair].mainSide().label();
  history_->visit({.tensor = currentLabel_});
  emit currentPairChanged();
}

void PairTable::findCurrentAgain() {
  if (live_.comparison().pairs.empty()) return emit currentPairChanged();
  const std::optional<int> labelled = pairLabelled(currentLabel_);
  const bool wasChosen = isChosen_ && labelled.has_value();
  tree_->setCurrentIndex(labelled ? model_->indexOfPair(*labelled) : model_->indexOfFirstPair());
  isChosen_ = wasChosen;
  keepsCurrentInView_ = wasChosen;
  measureColumns();
}

std::optional<int> PairTable::pairLabelled(const std::string& label) const {
  const std::vector<Pair>& pairs = live_.comparison().pairs;
  const auto found = std::ranges::find_if(
      pairs, [&](const Pair& pair) { return std::ranges::count(pair.sides(), label, &PairSide::label) > 0; });
  return found == pairs.end() || label.empty() ? std::nullopt : std::optional<int>(found - pairs.begin());
}

void PairTable::measureColumns() {
  for (int column = 0; column < PairsModel::kStatus; ++column) {
    const QModelIndex cell = longestCell(*model_, column);
    const int indent = column == 0 ? tree_->indentation() * (cell.parent().isValid() ? 2 : 1) : 0;
    contentWidths_[column] =
        tree_->sizeHintForIndex(cell).width() + indent + fontMetrics().averageCharWidth();
  }
  hasNotes_ = std::ranges::any_of(live_.comparison().pairs, [](const Pair& pair) {
    return !remarksOf(pair).empty() || !transformTextsOf(pair).empty();
  });
  fitColumns();
}

void PairTable::fitColumns() {
  using enum PairsModel::Column;
  const int letter = fontMetrics().averageCharWidth();
  const std::vector<Pair>& pairs = live_.comparison().pairs;
  const int room = width() - style()->pixelMetric(QStyle::PM_ScrollBarExtent);
  for (int column = 0; column < kStatus; ++column)
    columns_->suggestWidth(column,
                           std::min(std::max(contentWidths_[column], kLeastLetters * letter), room * 2 / 5));
  for (const int column : {kTypeA, kTypeB})
    columns_->suggestWidth(column,
                           std::max(contentWidths_[column], fontMetrics().horizontalAdvance("dtype A") + 10));
  for (int column = kStatus; const char* widest : {"000 other shape", "0.000000", "Weighted 0", "Usual error",
                                                   "Max |B−A|", "-0.000000"})
    columns_->suggestWidth(column++, fontMetrics().horizontalAdvance(widest) + 10);
  columns_->suggestWidth(kNotes, kLeastNoteLetters * letter);
  columns_->setEmpty(
      kUsual, std::ranges::none_of(pairs, [](const Pair& pair) { return pair.usualError.has_value(); }));
  columns_->setEmpty(kWeighted, !live_.imatrix());
  columns_->setEmpty(kNotes, !hasNotes_);
  std::vector<std::vector<int>> byWorth{{kWeighted}, {kError}, {kStatus}, {kTypeB},   {kUsual},
                                        {kTypeA},    {kNotes}, {kNameB},  {kLargest}, {kCosine}};
  const bool hasOddPairs = std::ranges::any_of(pairs, [](const Pair& pair) {
    return pair.standsOut() || (pair.differs() && pair.status() != PairStatus::Changed);
  });
  if (hasOddPairs) std::swap(byWorth[1], byWorth[2]);
  const bool shapesDiffer = std::ranges::count(pairs, PairStatus::OtherShape, &Pair::status) > 0;
  byWorth.insert(byWorth.begin() + (shapesDiffer ? 3 : 8), std::vector<int>{kShapeA, kShapeB});
  columns_->fitInto(room - std::min(contentWidths_[kNameA], room / 2), byWorth);
  const int others = tree_->header()->length() - tree_->columnWidth(kNameA);
  columns_->suggestWidth(kNameA, std::max(room - others, kLeastLetters * letter));
}

void PairTable::resizeEvent(QResizeEvent* /*event*/) {
  fitColumns();
}

void PairTable::restoreRows() {
  if (live_.comparison().pairs.size() <= kMostExpandedPairs) tree_->expandAll();
  if (current_) tree_->setCurrentIndex(model_->indexOfPair(*current_));
  if (!keepsCurrentInView_) tree_->scrollToTop();
}

void PairTable::pairSelected() {
  std::vector<const Pair*> chosen;
  for (const int pair : selectedPairs()) chosen.push_back(&live_.comparison().pairs[pair]);
  if (chosen.size() != 2) return;
  const auto offersBoth = [&] {
    return chosen[kA]->side(kA).tensor != nullptr && chosen[kB]->side(kB).tensor != nullptr;
  };
  if (!offersBoth()) std::ranges::reverse(chosen);
  if (!offersBoth()) return;
  currentLabel_ = chosen[kA]->side(kA).label();
  // Copies, since the answer replaces the pairs.
  emit pairingWanted(std::string(chosen[kA]->side(kA).tensor->name),
                     std::string(chosen[kB]->side(kB).tensor->name));
}

}  // namespace loupe
