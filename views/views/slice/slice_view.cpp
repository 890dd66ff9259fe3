#include "views/views/slice/slice_view.h"

#include <QAction>
#include <QContextMenuEvent>
#include <QCoreApplication>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/export/picture_offer.h"
#include "views/parts/pages/tensor_offers.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/setting.h"
#include "views/views/slice/pane_row.h"
#include "views/views/slice/slice_canvas.h"
#include "views/views/slice/slice_pane.h"

namespace loupe {
namespace {

constexpr double kReadableCell = 84;
constexpr std::array kSideCaptions{"A", "B", "B − A", "B − A"};
constexpr std::array kProfileTitles{"RMS", "Mean", "Largest"};
constexpr std::array kProfileMeasures{&Channel::rms, &Channel::mean, &Channel::largest};

/// Stored settings name the choices by these words, whatever the box shows.
void rememberBars(QComboBox* box) {
  const QStringList stored{"RMS profiles", "Mean profiles", "Largest profiles", "No profiles"};
  auto* setting = new Setting(box, "slice/profiles", [=](const QVariant& value) {
    const qsizetype item = stored.indexOf(value.toString());
    if (item >= 0) box->setCurrentIndex(static_cast<int>(item));
  });
  QObject::connect(box, &QComboBox::currentIndexChanged, setting,
                   [=](int item) { emit setting->changed(stored.value(item)); });
}

SliceAxis sliceAxisOf(const TensorState& state, std::optional<size_t> axis) {
  return axis ? SliceAxis{state.titleOfAxis(*axis), state.plane.shape[*axis], state.axes.groupsAlong(*axis)}
              : SliceAxis();
}

/// The way in which three pictures of the plane are largest.
Qt::Orientation bestOrientationFor(const Plane& plane, QSize room) {
  return static_cast<double>(plane.columns()) * room.height() >
                 static_cast<double>(plane.rows()) * room.width()
             ? Qt::Vertical
             : Qt::Horizontal;
}

QString blockText(int64_t rows, int64_t columns) {
  return qt(rows == 1 ? groupDigits(columns)
                      : fmt::format("{} × {}", groupDigits(rows), groupDigits(columns)));
}

std::string cellText(const TensorState& state, const Cell& cell, const Work& work) {
  const Index index = state.plane.indexOf(cell.row, cell.column);
  if (!state.partner) return fmt::format("{} = {}", bracketed(index), exactText(cell.value));
  const auto valueIn = [&](const CachedTensor& side) {
    return readExactly(side.tensor(), regionAt(index), work.stop).front();
  };
  return fmt::format("{}   A {}   B {}   B − A {}", bracketed(index), exactText(valueIn(state.subject)),
                     exactText(valueIn(state.partner)), roundedText(valueIn(state.difference), 7));
}

}  // namespace

SliceView::SliceView(JobQueue& jobs, Panes panes)
    : panes_(new PaneRow(jobs, panes == Panes::One ? 1 : 3)), probing_(jobs) {
  for (const SlicePane* pane : panes_->panes()) {
    new CopyOffer(&pane->canvas(), [this] { return pointedCopies_; });
    connect(&pane->canvas(), &SliceCanvas::frameSet, this, &SliceView::describePicture);
    connect(&pane->canvas(), &SliceCanvas::doubleClicked, this, [this] { probe(pointedCells_, true); });
  }
  readOut_->setObjectName("readOut");
  sliceOffer_ = offerSlice(this, &state_);
  offerPicture(this, tr("Slice"), {{panes_}});
  profile_->setObjectName("profile");
  profile_->setMinimumWidth(fontMetrics().horizontalAdvance("RMS bars"));
  profile_->addItems({tr("RMS bars"), tr("Mean bars"), tr("Largest bars"), tr("No bars")});
  explain(profile_, tr("Bars"), tr("What the bars beside the picture give of each whole row and column"));
  rememberBars(profile_);
  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* controls = addControlRow(column);
  controls->addWidget(colours_);
  controls->addWidget(profile_);
  controls->addStretch();
  controls->addWidget(makeZoomButtons());
  column->addWidget(panes_, 1);
  addControlRow(column)->addWidget(readOut_);

  connect(colours_, &ColourControls::changed, this, &SliceView::applyColours);
  connect(profile_, &QComboBox::currentIndexChanged, this, &SliceView::arrangePanes);
  connect(&canvas(), &SliceCanvas::pointedAt, this,
          [this](std::optional<Patch> cells) { probe(cells, false); });
}

SliceCanvas& SliceView::canvas() const {
  return panes_->panes().back()->canvas();
}

void SliceView::arrangePanes() {
  if (!state_.subject) return;
  const Plane& plane = state_.plane;
  const bool mayHaveProfiles = !showsAll() && plane.rows() > 1 && plane.columns() > 1;
  const auto profile = static_cast<size_t>(profile_->currentIndex());
  const bool hasProfiles = mayHaveProfiles && profile < kProfileMeasures.size();
  profile_->setVisible(mayHaveProfiles);
  const Qt::Orientation orientation = bestOrientationFor(plane, size());
  for (SlicePane* pane : panes_->panes()) {
    SliceMargins margins{sliceAxisOf(state_, plane.rowAxis), sliceAxisOf(state_, plane.columnAxis)};
    if (showsAll() && orientation == Qt::Horizontal)
      margins.rows.isNumbered = pane == panes_->panes().front() || plane.rows() == 1;
    if (orientation == Qt::Vertical) margins.columns.isNumbered = pane == panes_->panes().back();
    if (hasProfiles) margins.rows.measure = margins.columns.measure = kProfileTitles[profile];
    pane->setMargins(std::move(margins), hasProfiles ? kProfileMeasures[profile] : nullptr);
  }
  panes_->arrange(showsAll(), orientation);
}

void SliceView::applyColours() {
  for (const SlicePane* pane : panes_->panes()) {
    ColourChoice choice = colours_->choice();
    // A range that suits the weights would wash out their difference.
    if (showsAll() && &pane->canvas() == &canvas()) choice.range.reset();
    pane->canvas().setColours(choice);
  }
  describePicture();
}

void SliceView::resizeEvent(QResizeEvent* /*event*/) {
  arrangePanes();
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
  sliceOffer_->setName({state.partner ? tr("Slice of B − A") : tr("Slice")});
  const auto feed = [&](SlicePane& pane, std::optional<Side> side) {
    TensorState part = state;
    part.side = side;
    const CachedTensor& other = side == Side::A ? state.partner : state.subject;
    pane.canvas().setCaption(side ? kSideCaptions[static_cast<size_t>(*side)] : "");
    pane.canvas().setFirstExtraRow(state.firstExtraRow);
    pane.display(part.shown(), state.partner && !part.showsDifference() ? other : CachedTensor(),
                 state.plane);
  };
  feed(*panes_->panes().back(), state.side);
  for (size_t i = 0; i + 1 < panes_->panes().size(); ++i)
    if (showsAll())
      feed(*panes_->panes()[i], static_cast<Side>(i));
    else
      panes_->panes()[i]->suspend();
  arrangePanes();
  applyColours();
}

void SliceView::suspend() {
  pinned_.reset();
  pointedCopies_.clear();
  for (SlicePane* pane : panes_->panes()) pane->suspend();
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
  colours_->setShownRange((showsAll() ? panes_->panes().front()->canvas() : canvas()).scale().range());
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
        const Cell cell = findExtremeCell(state.shown().tensor(), state.plane, patch, centre, work);
        return std::pair(cell, cellText(state, cell, work));
      },
      [this, patch = *cells, thenZoomIn](const std::pair<Cell, std::string>& found) {
        const auto& [cell, text] = found;
        const Index index = state_.plane.indexOf(cell.row, cell.column);
        QList<TextLine::Fact> facts{{{}, qt(text)}};
        if (const QString token = state_.tokenAt(index); !token.isEmpty()) facts.append({tr("token"), token});
        if (patch.cells() > 1)
          facts.append(
              {tr("the extreme of the %1 cells here").arg(blockText(patch.rows.count, patch.columns.count))});
        readOut_->setFacts(facts);
        pointedCopies_ = {{state_.showsDifference() ? "B − A" : tr("Value"), qt(exactText(cell.value))},
                          {tr("Index"), qt(bracketed(index))}};
        if (const auto position = std::exchange(heldMenu_, std::nullopt))
          QCoreApplication::postEvent(
              this, new QContextMenuEvent(QContextMenuEvent::Mouse, *position, mapToGlobal(*position)));
        if (thenZoomIn) goTo(index);
      },
      [this](const JobFailure& failure) { readOut_->setHint(asSentence(failure.message)); });
}

}  // namespace loupe
