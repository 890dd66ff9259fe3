#include "views/slice/slice_view.h"

#include <QAction>
#include <QContextMenuEvent>
#include <QCoreApplication>
#include <QScopedValueRollback>

#include "model/items/qt_text.h"
#include "model/tensor/text.h"
#include "views/export/picture_offer.h"
#include "views/pages/tensor_offers.h"
#include "views/slice/slice_canvas.h"
#include "views/slice/slice_pane.h"
#include "views/widgets/layouts.h"

namespace loupe {
namespace {

Interval spanning(Interval a, Interval b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

void shareContrast(SliceCanvas& a, SliceCanvas& b) {
  std::optional<Contrast> shared;
  if (a.frame() && b.frame()) {
    const Contrast& ofA = a.frame().picture->contrast;
    const Contrast& ofB = b.frame().picture->contrast;
    shared = {spanning(ofA.extremes, ofB.extremes), ofA.centre / 2 + ofB.centre / 2,
              spanning(ofA.usual, ofB.usual)};
  }
  for (SliceCanvas* canvas : {&a, &b}) canvas->setSharedContrast(shared);
}

/// Makes three canvases of one size zoom, pan and point together, and gives the first two one colour scale.
void linkCanvases(SliceCanvas& a, SliceCanvas& b, SliceCanvas& difference) {
  const auto following = std::make_shared<bool>(false);
  const std::array all{&a, &b, &difference};
  for (SliceCanvas* leader : all) {
    const auto lead = [=](const auto& follow) {
      if (*following) return;
      const QScopedValueRollback guard(*following, true);
      for (SliceCanvas* canvas : all)
        if (canvas != leader) follow(*canvas);
    };
    QObject::connect(leader, &SliceCanvas::viewportChanged, leader, [=] {
      lead([&](SliceCanvas& canvas) { canvas.setFocusOn(leader->viewport().focus()); });
    });
    QObject::connect(leader, &SliceCanvas::pointerMoved, leader, [=](std::optional<QPointF> pixel) {
      lead([&](SliceCanvas& canvas) { canvas.pointAt(pixel); });
    });
  }
  for (SliceCanvas* canvas : {&a, &b})
    QObject::connect(canvas, &SliceCanvas::frameSet, canvas, [&a, &b] { shareContrast(a, b); });
}

constexpr double kReadableCell = 84;

QString blockText(int64_t rows, int64_t columns) {
  return qt(rows == 1 ? groupDigits(columns)
                      : fmt::format("{} × {}", groupDigits(rows), groupDigits(columns)));
}

std::string cellText(const TensorState& state, const Cell& cell, const Work& work) {
  const Index index = state.plane.indexOf(cell.row, cell.column);
  if (!state.partner) return fmt::format("{} = {}", bracketed(index), exactText(cell.value));
  const auto valueIn = [&](const CachedTensor& side) {
    return exactText(readExactly(side.tensor(), regionAt(index), work.stop).front());
  };
  return fmt::format("{}   A {}   B {}   B − A {}", bracketed(index), valueIn(state.subject),
                     valueIn(state.partner), roundedText(cell.value, 7));
}

}  // namespace

SliceView::SliceView(JobQueue& jobs, Panes panes) : probing_(jobs) {
  auto* row = new QHBoxLayout;
  QList<QList<QWidget*>> canvases;
  for (const QString& caption : panes == Panes::One ? QStringList{""} : QStringList{"A", "B", "B − A"}) {
    row->addWidget(panes_.emplace_back(new SlicePane(jobs)), 1);
    panes_.back()->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Expanding);
    canvas().setCaption(caption);
    canvases.append(QList<QWidget*>{&canvas()});
    new CopyOffer(&canvas(), [this] { return pointedCopies_; });
    connect(&canvas(), &SliceCanvas::frameSet, this, &SliceView::describePicture);
    connect(&canvas(), &SliceCanvas::doubleClicked, this, [this] { probe(pointedCells_, true); });
  }
  if (panes != Panes::One) linkCanvases(panes_[0]->canvas(), panes_[1]->canvas(), canvas());
  readOut_->setObjectName("readOut");
  offerSlice(this, &state_)->setName({panes == Panes::One ? tr("Slice") : tr("Slice of B − A")});
  offerPicture(this, tr("Slice"), canvases);
  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* controls = addControlRow(column);
  controls->addWidget(colours_);
  controls->addStretch();
  controls->addWidget(makeZoomButtons());
  column->addLayout(row, 1);
  addControlRow(column)->addWidget(readOut_);

  connect(colours_, &ColourControls::changed, this, &SliceView::applyColours);
  connect(&canvas(), &SliceCanvas::pointedAt, this,
          [this](std::optional<Patch> cells) { probe(cells, false); });
}

SliceCanvas& SliceView::canvas() const {
  return panes_.back()->canvas();
}

void SliceView::applyColours() {
  for (const SlicePane* pane : panes_) {
    ColourChoice choice = colours_->choice();
    // A range that suits the weights would wash out their difference.
    if (panes_.size() > 1 && pane == panes_.back()) choice.range.reset();
    pane->canvas().setColours(choice);
  }
  describePicture();
}

QWidget* SliceView::makeZoomButtons() {
  auto* buttons = new QWidget;
  auto* row = new QHBoxLayout(buttons);
  row->setContentsMargins({});
  row->setSpacing(2);
  const auto add = [&](const QString& text, const QString& meaning, const QList<QKeySequence>& keys,
                       const std::function<void()>& act) {
    QAction* action = addAction(text, this, act);
    action->setShortcuts(keys);
    action->setToolTip(meaning);
    QToolButton* button = buttonFor(action);
    button->setAccessibleName(meaning);
    row->addWidget(button);
  };
  add("−", tr("Zoom out"), {Qt::Key_Minus, QKeySequence::ZoomOut}, [this] { canvas().zoomBy(0.5); });
  add("+", tr("Zoom in"), {Qt::Key_Plus, Qt::Key_Equal, QKeySequence::ZoomIn},
      [this] { canvas().zoomBy(2); });
  add("1:1", tr("A pixel a cell"), {Qt::CTRL | Qt::Key_0},
      [this] { canvas().setFocusOn({1, canvas().viewport().centre()}); });
  add(tr("Fit"), tr("Show the whole slice"), {Qt::Key_F}, [this] { canvas().setFocusOn({}); });
  return buttons;
}

void SliceView::display(const TensorState& state) {
  state_ = state;
  colours_->setVisible(state.plane.rows() > 1);
  setTopic(*this,
           state.plane.shape.size() > 2 ? '[' + qt(state.plane.text()).replace(",", ", ") + ']' : QString());
  const std::array subjects{state.subject, state.partner, state.difference};
  for (size_t i = 0; i < panes_.size(); ++i) panes_[i]->display(subjects[i], state.plane);
  describePicture();
}

void SliceView::suspend() {
  pinned_.reset();
  pointedCopies_.clear();
  for (SlicePane* pane : panes_) pane->suspend();
  probing_.abandon();
  state_ = {};
}

std::optional<Index> SliceView::visitedIndex() const {
  const Viewport& viewport = canvas().viewport();
  if (!state_.subject) return std::nullopt;
  if (pinned_) {
    // Near an edge of the plane, the cell that was gone to is not the one in the middle.
    const auto [row, column] = state_.plane.cellOf(*pinned_);
    if (!viewport.visibleRectOf({{.start = row}, {.start = column}}).isEmpty())
      return state_.plane.indexOf(row, column);
  }
  if (viewport.request().patch == state_.plane.whole()) return std::nullopt;
  return state_.plane.indexOf(
      std::clamp<int64_t>(static_cast<int64_t>(viewport.centre().y()), 0, state_.plane.rows() - 1),
      std::clamp<int64_t>(static_cast<int64_t>(viewport.centre().x()), 0, state_.plane.columns() - 1));
}

std::optional<Index> SliceView::currentIndex() const {
  return canvas().viewport().focus().pixelsPerCell > 0 ? visitedIndex() : std::nullopt;
}

void SliceView::contextMenuEvent(QContextMenuEvent* event) {
  event->setAccepted(probing_.isBusy() && event->reason() == QContextMenuEvent::Mouse);
  if (event->isAccepted()) heldMenu_ = event->pos();
}

void SliceView::goTo(const Index& index) {
  const auto [row, column] = state_.plane.cellOf(index);
  canvas().setFocusOn({kReadableCell, {column + 0.5, row + 0.5}});
  canvas().pinCell(row, column);
  pinned_ = index;
}

void SliceView::setColourRange(Interval range) {
  colours_->setCustomRange(range);
}

void SliceView::describePicture() {
  const Frame& frame = canvas().frame();
  if (!frame) return readOut_->setHint(tr("Reading…"));
  colours_->setShownRange(panes_.front()->canvas().scale().range());
  if (pointedCells_) return;
  const Raster::Request& request = frame.raster().request;
  if (frame.raster().sampled) return readOut_->setHint(tr("A sample of the cells, until all have been read"));
  if (!frame.raster().isReduced())
    return readOut_->setHint(tr("Scroll to zoom, drag to pan, double-click to see the numbers"));
  readOut_->setHint(
      tr("Each point shows the extreme of %1 cells. Scroll to zoom, or double-click to go to that cell")
          .arg(blockText(request.rowsPerBucket, request.columnsPerBucket)));
}

void SliceView::probe(std::optional<Patch> cells, bool thenZoomIn) {
  pointedCells_ = cells;
  pointedCopies_.clear();
  probing_.abandon();
  if (!cells) {
    heldMenu_.reset();
    return describePicture();
  }
  probing_.start(
      [state = state_, patch = *cells, centre = canvas().scale().centre()](const Work& work) {
        const Cell cell = findExtremeCell(state.scanned().tensor(), state.plane, patch, centre, work);
        return std::pair(cell, cellText(state, cell, work));
      },
      [this, patch = *cells, thenZoomIn](const std::pair<Cell, std::string>& found) {
        const auto& [cell, text] = found;
        QList<TextLine::Fact> facts{{{}, qt(text)}};
        if (patch.cells() > 1)
          facts.append(
              {tr("the extreme of the %1 cells here").arg(blockText(patch.rows.count, patch.columns.count))});
        readOut_->setFacts(facts);
        pointedCopies_ = {{state_.partner ? "B − A" : tr("Value"), qt(exactText(cell.value))},
                          {tr("Index"), qt(bracketed(state_.plane.indexOf(cell.row, cell.column)))}};
        if (const auto position = std::exchange(heldMenu_, std::nullopt))
          QCoreApplication::postEvent(
              this, new QContextMenuEvent(QContextMenuEvent::Mouse, *position, mapToGlobal(*position)));
        if (thenZoomIn) goTo(state_.plane.indexOf(cell.row, cell.column));
      },
      [this](const JobFailure& failure) { readOut_->setHint(asSentence(failure.message)); });
}

}  // namespace loupe
