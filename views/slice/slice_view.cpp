#include "views/slice/slice_view.h"

#include <QAction>
#include <QToolButton>

#include "model/items/qt_text.h"
#include "model/tensor/text.h"
#include "views/common/layouts.h"
#include "views/common/text_line.h"
#include "views/slice/colour_controls.h"
#include "views/slice/slice_canvas.h"
#include "views/slice/slice_pane.h"

namespace loupe {
namespace {

constexpr double kReadableCell = 84;

QString blockText(int64_t rows, int64_t columns) {
  return qt(rows == 1 ? groupDigits(columns) : concat(groupDigits(rows), " × ", groupDigits(columns)));
}

}  // namespace

SliceView::SliceView(JobQueue& jobs, QWidget* parent)
    : TensorView(parent),
      colours_(new ColourControls),
      pane_(new SlicePane(jobs)),
      readOut_(new TextLine),
      probing_(jobs) {
  readOut_->setObjectName("readOut");
  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* controls = addControlRow(column);
  controls->addWidget(colours_);
  controls->addStretch();
  controls->addWidget(makeZoomButtons());
  column->addWidget(pane_, 1);
  addControlRow(column)->addWidget(readOut_);

  SliceCanvas* canvas = &pane_->canvas();
  connect(colours_, &ColourControls::changed, this, [this, canvas] {
    canvas->setColours(colours_->choice());
    describePicture();
  });
  connect(pane_, &SlicePane::frameChanged, this, &SliceView::describePicture);
  connect(canvas, &SliceCanvas::pointedAt, this, [this](std::optional<Patch> cells) { probe(cells, false); });
  connect(canvas, &SliceCanvas::doubleClicked, this, [this] { probe(pointedCells_, true); });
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
    action->setToolTip(QString("%1 (%2)").arg(meaning, keys.front().toString()));
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setFocusPolicy(Qt::TabFocus);
    button->setMinimumWidth(30);
    row->addWidget(button);
  };
  SliceCanvas* canvas = &pane_->canvas();
  add("−", tr("Zoom out"), {Qt::Key_Minus, QKeySequence::ZoomOut}, [canvas] { canvas->zoomBy(0.5); });
  add("+", tr("Zoom in"), {Qt::Key_Plus, Qt::Key_Equal, QKeySequence::ZoomIn},
      [canvas] { canvas->zoomBy(2); });
  add("1:1", tr("A pixel a cell"), {Qt::CTRL | Qt::Key_0},
      [canvas] { canvas->setFocusOn({1, canvas->viewport().centre()}); });
  add(tr("Fit"), tr("Show the whole slice"), {Qt::Key_F}, [canvas] { canvas->setFocusOn({}); });
  return buttons;
}

void SliceView::display(const TensorState& state) {
  state_ = state;
  colours_->setVisible(state.plane.rows() > 1);
  pane_->display(state.subject, state.plane);
  describePicture();
}

void SliceView::suspend() {
  pane_->suspend();
  probing_.abandon();
  state_ = {};
}

std::optional<Index> SliceView::visitedIndex() const {
  const Viewport& viewport = pane_->canvas().viewport();
  if (!state_.subject || viewport.request().patch == state_.plane.whole()) return std::nullopt;
  return state_.plane.indexOf(static_cast<int64_t>(viewport.centre().y()),
                              static_cast<int64_t>(viewport.centre().x()));
}

void SliceView::goTo(const Index& index) {
  const auto [row, column] = state_.plane.cellOf(index);
  pane_->canvas().setFocusOn({kReadableCell, {column + 0.5, row + 0.5}});
  pane_->canvas().pinCell(row, column);
}

void SliceView::setColourRange(Interval range) {
  colours_->setCustomRange(range);
}

void SliceView::describePicture() {
  const Frame& frame = pane_->canvas().frame();
  if (!frame) return readOut_->setHint(tr("Reading…"));
  colours_->setShownRange(pane_->canvas().scale().range());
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
  probing_.abandon();
  if (!cells) return describePicture();
  probing_.start(
      [state = state_, patch = *cells, centre = pane_->canvas().scale().centre()](const Work& work) {
        return findExtremeCell(state.subject.tensor(), state.plane, patch, centre, work);
      },
      [this, patch = *cells, thenZoomIn](const Cell& cell) {
        QList<TextLine::Fact> facts{{{},
                                     qt(concat(bracketed(state_.plane.indexOf(cell.row, cell.column)), " = ",
                                               exactText(cell.value)))}};
        if (patch.cells() > 1)
          facts.append(
              {tr("the extreme of the %1 cells here").arg(blockText(patch.rows.count, patch.columns.count))});
        readOut_->setFacts(facts);
        if (thenZoomIn) goTo(state_.plane.indexOf(cell.row, cell.column));
      },
      [this](const JobFailure& failure) { readOut_->setHint(asSentence(failure.message)); });
}

}  // namespace loupe
