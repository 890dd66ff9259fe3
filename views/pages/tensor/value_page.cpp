#include "views/pages/tensor/value_page.h"

#include <QAction>
#include <QTabBar>

#include "model/base/tensor/error.h"
#include "model/live/items/qt_text.h"
#include "views/pages/tensor/find_button.h"
#include "views/parts/pages/tensor_offers.h"
#include "views/parts/widgets/layouts.h"
#include "views/views/channels/channels_view.h"
#include "views/views/histogram/histogram_view.h"
#include "views/views/slice/slice_view.h"
#include "views/views/values/values_view.h"

namespace loupe {
namespace {

std::vector<View> namesOf(const std::vector<std::pair<View, TensorView*>>& views) {
  std::vector<View> names(views.size());
  std::ranges::transform(views, names.begin(), &std::pair<View, TensorView*>::first);
  return names;
}

bool showsPlane(View view) {
  return view == View::Slice || view == View::Values;
}

}  // namespace

ValuePage::ValuePage(JobQueue& jobs, QWidget* heading, const std::vector<std::pair<View, TensorView*>>& views)
    : TabbedPage(namesOf(views)),
      find_(new FindButton(jobs)),
      transpose_(buttonFor(addAction(tr("Transpose"), planeBar_, &PlaneBar::transpose))),
      axes_(buttonFor(addAction(tr("Axes"), this, &ValuePage::refresh))),
      tensorOffer_(offerTensor(this, &state_)),
      jobs_(jobs),
      scanning_(jobs, tr("Scanning")) {
  for (const auto& [name, view] : views) stack_->addWidget(views_.emplace_back(view));

  transpose_->defaultAction()->setShortcut(Qt::Key_T);
  transpose_->defaultAction()->setToolTip(tr("Swap rows and columns (T)"));
  axes_->defaultAction()->setCheckable(true);
  axes_->defaultAction()->setToolTip(tr("Choose the dim of each axis, such as to see one row as a line"));
  auto* toolRow = new QHBoxLayout(tools_);
  toolRow->setContentsMargins({});
  toolRow->setSpacing(2);
  for (QToolButton* button : std::initializer_list<QToolButton*>{transpose_, axes_, find_})
    toolRow->addWidget(button);
  QVBoxLayout* column = flushColumn(this);
  column->addWidget(heading);
  column->addWidget(tabs());
  column->addWidget(pane_, 1);
  column->addWidget(planeBar_);

  connect(this, &TabbedPage::viewChanged, this, [this] {
    if (frontView() && showsPlane(this->views()[stack_->currentIndex()]))
      visited_ = frontView()->visitedIndex();
    refresh();
    if (visited_ && frontView() && showsPlane(currentView())) frontView()->goTo(*visited_);
  });
  connect(planeBar_, &PlaneBar::changed, this, &ValuePage::refresh);
  const auto showCell = [this](const Index& index) {
    if (!showsPlane(currentView())) showView(View::Slice);
    goTo(index);
  };
  connect(find_, &FindButton::found, this, showCell);
  connect(findChild<ChannelsView*>(), &ChannelsView::indexWanted, this, showCell);
  connect(findChild<ChannelsView*>(), &ChannelsView::tokenWanted, this, &ValuePage::tokenWanted);
  connect(findChild<ValuesView*>(), &ValuesView::indexWanted, this, &ValuePage::goTo);
  connect(findChild<HistogramView*>(), &HistogramView::colourRangeChosen, this, [this](Interval range) {
    findChild<SliceView*>()->setColourRange(range);
    showView(View::Slice);
  });
  connect(&jobs, &JobQueue::activityChanged, this, [this] {
    if (isAsking_ == scanning_.isAsking()) return;
    isAsking_ = !isAsking_;
    if (isAsking_)
      emit scanFailed(tr("The statistics wait for the download"));
    else if (scanning_.isBusy())
      emit scanStarted();
    refresh();
  });
  for (const StatePane* pane : findChildren<StatePane*>()) {
    connect(pane, &StatePane::restarted, this, [this] {
      if (!failure_ || (!failure_->cancelled && !failure_->isOfNetwork)) return;
      failure_.reset();
      requestStatistics();
    });
  }
}

void ValuePage::suspend() {
  for (TensorView* view : views_) view->suspend();
  scanning_.abandon();
  find_->withdraw();
  state_ = {};
  visited_.reset();
  obstacle_.reset();
  failure_.reset();
}

void ValuePage::present(const TensorState& state) {
  state_ = state;
  if (state.subject.tensor().count() > 0) planeBar_->setShape(state.subject.tensor().shape());
  refresh();
}

void ValuePage::setSide(Side side) {
  state_.side = side;
  refresh();
}

void ValuePage::setAxes(TensorAxes axes) {
  state_.axes = std::move(axes);
  if (currentView() != View::Timing) refresh();
}

void ValuePage::presentMessage(const StatePane::Message& message) {
  obstacle_ = message;
  refresh();
}

void ValuePage::offerPlane(bool isOffered) {
  const Plane& plane = planeBar_->plane();
  const bool isMatrix = plane.shape.size() == 2 && plane.rowAxis;
  isOffered = isOffered && plane.shape.size() > 1;
  transpose_->setVisible(isOffered);
  transpose_->defaultAction()->setEnabled(isOffered);
  axes_->setVisible(isOffered && isMatrix);
  planeBar_->setVisible(isOffered && (!isMatrix || axes_->defaultAction()->isChecked()));
}

void ValuePage::showObstacle(const StatePane::Message& message) {
  offerPlane(false);
  pane_->showMessage(message);
}

TensorView* ValuePage::frontView() const {
  return state_.subject && pane_->currentWidget() == stack_ ? views_[stack_->currentIndex()] : nullptr;
}

void ValuePage::goTo(const Index& index) {
  if (!state_.subject) return;
  if (currentView() != View::Values && currentView() != View::Channels) showView(View::Slice);
  Plane plane = planeBar_->plane();
  plane.fixed = index;
  planeBar_->setPlane(plane);
  if (frontView()) frontView()->goTo(index);
}

void ValuePage::locate(const Location& location) {
  if (!state_.subject || state_.subject.tensor().count() == 0) {
    if (location.plane || location.index) throw Error("the tensor has no values to go to");
    return;
  }
  const Shape shape = state_.subject.tensor().shape();
  if (location.plane || location.tensor)
    planeBar_->setPlane(location.plane ? Plane::parse(*location.plane, shape) : Plane::initial(shape));
  if (location.index) goTo(parseIndex(*location.index, shape));
}

Location ValuePage::location() const {
  Location location{.view = currentView()};
  if (!frontView() || !showsPlane(currentView())) return location;
  if (state_.plane.text() != Plane::initial(state_.plane.shape).text()) location.plane = state_.plane.text();
  if (const auto index = frontView()->currentIndex(); index && !index->empty())
    location.index = indexText(*index);
  return location;
}

void ValuePage::requestStatistics() {
  if (state_.statistics || failure_ || scanning_.isBusy()) return;
  emit scanStarted();
  scanning_.start(
      [subject = state_.scanned()](const Work& work) { return subject.statistics(work); },
      [this](std::shared_ptr<const Statistics> statistics) {
        emit scanEnded(*statistics);
        find_->offer(state_.scanned(), *statistics);
        state_.statistics = std::move(statistics);
        refresh();
      },
      [this](const JobFailure& failure) {
        emit scanFailed(failure.cancelled ? tr("The scan was cancelled") : asSentence(failure.message));
        failure_ = failure;
        refresh();
      });
}

void ValuePage::refresh() {
  if (!state_.subject && !obstacle_) return;
  stack_->setCurrentIndex(tabs()->currentIndex());
  for (TensorView* view : views_)
    if (view != stack_->currentWidget()) view->suspend();
  if (TensorView* view = views_[stack_->currentIndex()]; !view->needsValues()) {
    offerPlane(false);
    pane_->showContent();
    return view->display(state_);
  }
  if (obstacle_) return showObstacle(*obstacle_);
  if (state_.subject.tensor().count() == 0)
    return showObstacle({tr("No values"), tr("One of the dimensions has size 0")});
  requestStatistics();
  const bool isOfPlane = showsPlane(currentView()) || currentView() == View::Channels;
  offerPlane(isOfPlane || (currentView() == View::Spectrum && planeBar_->plane().shape.size() == 3));
  if (failure_ && (!failure_->cancelled || !isOfPlane))
    return pane_->showFailure(*failure_, [this] {
      // The view behind has often failed for the same reason.
      views_[stack_->currentIndex()]->suspend();
      refresh();
    });
  // The table needs only the rows that are in view.
  if (scanning_.isAsking() && currentView() != View::Values) {
    return pane_->showMessage({tr("These values are not on this computer yet"),
                               tr("The Values tab fetches only the cells that you look at"),
                               tr("Download the Tensor"), [this] { jobs_.answer(true); }});
  }
  pane_->showContent();
  state_.plane = planeBar_->plane();
  frontView()->display(state_);
}

}  // namespace loupe
