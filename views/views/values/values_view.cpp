#include "views/views/values/values_view.h"

#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QScrollBar>
#include <QToolButton>

#include "model/base/tensor/error.h"
#include "model/live/items/qt_text.h"
#include "model/live/items/values_model.h"
#include "views/parts/export/offers.h"
#include "views/parts/pages/tensor_offers.h"
#include "views/parts/widgets/cell_delegate.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

/// A cell never elides its number, so it is as wide as the longest of its kind.
QString widestText(const Tensor::Layout& layout) {
  if (layout.kind == ValueKind::Float) return "-0.000123456789";
  if (layout.fitsFloat) return "-0000000";
  if (isInteger(layout.kind)) return "-00000000000000000000";
  return QString("-0.000000000000000e-000").repeated(layout.kind == ValueKind::Complex ? 2 : 1) + '0';
}

/// A number that the edge cuts would pass for another.
class UncutNumbers final : public CellDelegate {
public:
  explicit UncutNumbers(QTableView* grid) : CellDelegate(grid), viewport_(grid->viewport()) {
    connect(grid->horizontalScrollBar(), &QScrollBar::valueChanged, viewport_, qOverload<>(&QWidget::update));
  }

protected:
  void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
    CellDelegate::initStyleOption(option, index);
    const QRect& cell = option->rect;
    if (cell.width() > viewport_->width() || (cell.left() >= 0 && cell.right() < viewport_->width())) return;
    option->text = "…";
    option->rect &= QRect(0, cell.top(), viewport_->width(), cell.height());
    option->displayAlignment = Qt::AlignCenter;
    option->palette.setColor(QPalette::Text, option->palette.color(QPalette::PlaceholderText));
  }

private:
  QWidget* viewport_;
};

/// A line reads better down the page than across it.
Plane upright(Plane plane) {
  if (!plane.rowAxis) std::swap(plane.rowAxis, plane.columnAxis);
  return plane;
}

}  // namespace

ValuesView::ValuesView(JobQueue& jobs)
    : model_(new ValuesModel(jobs, this)),
      previousPage_(buttonFor(addAction(tr("Previous Page"), this, [this] { turnPage(-1); }))),
      nextPage_(buttonFor(addAction(tr("Next Page"), this, [this] { turnPage(1); }))) {
  grid_->setModel(model_);
  grid_->setItemDelegate(new UncutNumbers(grid_));
  grid_->setSelectionMode(QAbstractItemView::ContiguousSelection);
  grid_->setFrameShape(QFrame::NoFrame);
  grid_->setShowGrid(false);
  grid_->setAlternatingRowColors(true);
  grid_->setWordWrap(false);
  grid_->setTabKeyNavigation(false);
  for (QHeaderView* header : {grid_->horizontalHeader(), grid_->verticalHeader()})
    header->setSectionResizeMode(QHeaderView::Fixed);
  grid_->installEventFilter(this);
  grid_->setAccessibleName(tr("Values"));
  index_->setObjectName("goTo");
  index_->setMaximumWidth(200);
  readOut_->setObjectName("readOut");
  QAction* copyCells = grid_->addAction(tr("Copy Values"), this, &ValuesView::copySelection);
  copyCells->setIconText(tr("Copy"));
  copyCells->setToolTip(tr("Copy the selected cells (Ctrl+C)"));
  QToolButton* copy = buttonFor(copyCells);
  grid_->addAction(tr("Copy Row"), this, [this] {
    grid_->selectRow(grid_->currentIndex().row());
    copySelection();
  });
  for (QAction* action : grid_->actions()) action->setProperty(kCopiesProperty, true);
  new CopyOffer(grid_, [this] {
    const std::optional<Index> index = currentIndex();
    if (!index) return Copies();
    return Copies{{tr("Index"), qt(bracketed(*index))}};
  });
  sliceOffer_ = offerSlice(this, &state_);
  addAction(tr("Go to Index"), Qt::CTRL | Qt::Key_G, this,
            [this] { index_->setFocus(Qt::ShortcutFocusReason); });

  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* controls = addControlRow(column);
  addCaptioned(controls, tr("Go to"), index_,
               tr("Type an index, with a number for each axis, and press Enter (Ctrl+G)"));
  controls->addStretch();
  for (QToolButton* button : {previousPage_, nextPage_, copy}) controls->addWidget(button);
  column->addWidget(pane_, 1);
  addControlRow(column)->addWidget(readOut_);

  for (QScrollBar* bar : {grid_->horizontalScrollBar(), grid_->verticalScrollBar()}) {
    connect(bar, &QScrollBar::valueChanged, this, &ValuesView::fetchVisible);
    connect(bar, &QScrollBar::rangeChanged, this, &ValuesView::fetchVisible);
  }
  connect(index_, &QLineEdit::returnPressed, this, &ValuesView::goToTypedIndex);
  connect(grid_->selectionModel(), &QItemSelectionModel::currentChanged, this, &ValuesView::describeCurrent);
  connect(grid_->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] { moved_ = true; });
  connect(model_, &ValuesModel::dataChanged, this, &ValuesView::describeCurrent);
  connect(model_, &ValuesModel::textReady, this, [this](const QString& text) {
    QGuiApplication::clipboard()->setText(text);
    readOut_->setHint(tr("Copied"));
  });
  connect(model_, &ValuesModel::failed, this, [this](const JobFailure& failure) {
    pane_->showFailure(failure, [this] { display(std::exchange(state_, {})); });
  });
}

void ValuesView::display(const TensorState& state) {
  const bool isSame = state.subject == state_.subject && state.plane == state_.plane;
  state_ = state;
  if (isSame) return;
  sliceOffer_->setName({state.partner ? tr("Slice of B − A") : tr("Slice")});
  const auto widthFor = [&](const CachedTensor& side) {
    return side ? fontMetrics().horizontalAdvance(widestText(side.tensor().layout())) : 0;
  };
  grid_->horizontalHeader()->setDefaultSectionSize(
      std::max(widthFor(state.subject), widthFor(state.partner)) + 14);
  grid_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() * (state.partner ? 2 : 1) + 8);
  model_->setPlane(state.subject, upright(state.plane), state.partner);
  index_->setPlaceholderText(qt(bracketed(model_->plane().indexOf(0, 0))).mid(1).chopped(1));
  for (QToolButton* button : {previousPage_, nextPage_})
    button->setVisible(model_->page() != model_->plane().whole());
  pane_->showContent();
  describeCurrent();
  fetchVisible();
}

void ValuesView::suspend() {
  state_ = {};
  moved_ = false;
  index_->clear();
  model_->release();
}

bool ValuesView::eventFilter(QObject* /*watched*/, QEvent* event) {
  const bool copies =
      event->type() == QEvent::KeyPress && dynamic_cast<QKeyEvent*>(event)->matches(QKeySequence::Copy);
  if (copies) copySelection();
  return copies;
}

void ValuesView::goToTypedIndex() {
  try {
    emit indexWanted(parseIndex(index_->text().toStdString(), state_.plane.shape));
    moved_ = true;
    grid_->setFocus();
  } catch (const Error& error) {
    readOut_->setFacts({{{}, asSentence(qt(error.what())), true}});
  }
}

std::optional<Index> ValuesView::visitedIndex() const {
  return moved_ ? currentIndex() : std::nullopt;
}

std::optional<Index> ValuesView::currentIndex() const {
  const QModelIndex current = grid_->currentIndex();
  return state_.subject && current.isValid() ? std::optional(model_->tensorIndexOf(current)) : std::nullopt;
}

void ValuesView::goTo(const Index& index) {
  const auto [row, column] = model_->plane().cellOf(index);
  goToCell(row, column);
  moved_ = false;
}

void ValuesView::goToCell(int64_t row, int64_t column) {
  const QModelIndex cell = model_->turnTo(row, column);
  grid_->doItemsLayout();
  grid_->selectionModel()->setCurrentIndex(cell, QItemSelectionModel::ClearAndSelect);
  grid_->scrollTo(cell, QAbstractItemView::PositionAtCenter);
  fetchVisible();
}

/// Pages run down the rows, then across the columns.
void ValuesView::turnPage(int direction) {
  constexpr int64_t kSide = ValuesModel::kPageSide;
  const int64_t down = divideRoundingUp(model_->plane().rows(), kSide);
  const int64_t pages = down * divideRoundingUp(model_->plane().columns(), kSide);
  const int64_t current = model_->page().columns.start / kSide * down + model_->page().rows.start / kSide;
  const int64_t page = (current + direction + pages) % pages;
  goToCell(page % down * kSide, page / down * kSide);
}

void ValuesView::fetchVisible() {
  if (!state_.subject) return;
  const QRect area = grid_->viewport()->rect();
  const auto orLast = [](int section, int count) { return section < 0 ? count - 1 : section; };
  model_->fetch(grid_->indexAt(area.topLeft()),
                model_->index(orLast(grid_->rowAt(area.bottom()), model_->rowCount()),
                              orLast(grid_->columnAt(area.right()), model_->columnCount())));
}

void ValuesView::copySelection() {
  const QItemSelection selection = grid_->selectionModel()->selection();
  if (selection.isEmpty()) return readOut_->setHint(tr("Select the cells to copy"));
  const QItemSelectionRange& range = selection.front();
  if (int64_t{range.width()} * range.height() > ValuesModel::kMostCopiedCells) {
    return readOut_->setFacts(
        {{{},
          tr("At most a million cells can be copied; tensorloupe-cli dump --npy saves any number"),
          true}});
  }
  model_->requestText(range.topLeft(), range.bottomRight());
}

void ValuesView::describeCurrent() {
  const QModelIndex current = grid_->currentIndex();
  if (!current.data().isValid())
    return readOut_->setHint(state_.partner ? tr("Each cell has A above B")
                                            : tr("Select cells and press Ctrl+C to copy them"));
  const Index index = model_->tensorIndexOf(current);
  QList<TextLine::Fact> facts{
      {{}, qt(bracketed(index)) + " = " + current.data().toString().replace("\n", " in A, and in B ")}};
  if (const QString token = state_.tokenAt(index); !token.isEmpty()) facts.append({tr("token"), token});
  readOut_->setFacts(facts);
}

}  // namespace loupe
