#include "views/tensor/tensor_page.h"

#include <QTabBar>

#include "model/decode/stored_tensor.h"
#include "model/items/qt_text.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"
#include "views/common/layouts.h"
#include "views/common/state_pane.h"
#include "views/common/theme.h"
#include "views/histogram/histogram_view.h"
#include "views/slice/slice_view.h"
#include "views/tensor/find_button.h"
#include "views/tensor/plane_bar.h"
#include "views/tensor/tensor_header.h"
#include "views/timing/timing_view.h"
#include "views/values/values_view.h"

namespace loupe {
namespace {

/// Bytes that are sound but cannot be decoded are worth seeing as they are.
TensorPtr valuesOrRawBytes(const TensorInfo& info) {
  const bool undecodable = info.fault && (info.fault->code.severity != Severity::Error ||
                                          info.fault->code == codes::kSizeMismatch);
  const TensorPtr raw = undecodable ? openRawBytes(info) : nullptr;
  return raw ? raw : openTensor(info);
}

}  // namespace

TensorPage::TensorPage(Session& session, QWidget* parent)
    : TabbedPage({View::Slice, View::Histogram, View::Values, View::Timing}, parent),
      session_(session),
      header_(new TensorHeader),
      find_(new FindButton(session.jobs())),
      planeBar_(new PlaneBar),
      timing_(new TimingView(session.jobs())),
      stack_(new QStackedWidget),
      pane_(new StatePane(stack_)),
      scanning_(session.jobs(), tr("Scanning")) {
  auto* slice = new SliceView(session.jobs());
  auto* histogram = new HistogramView(session.jobs());
  auto* values = new ValuesView(session.jobs());
  tensorViews_ = {slice, histogram, values};
  for (TensorView* view : tensorViews_) stack_->addWidget(view);
  stack_->addWidget(timing_);
  pane_->setObjectName("tensorPane");

  QVBoxLayout* column = flushColumn(this);
  column->addWidget(header_);
  auto* tabRow = new QHBoxLayout;
  tabRow->setContentsMargins(0, 0, theme::kMargin, 0);
  tabRow->addWidget(tabs(), 1, Qt::AlignBottom);
  tabRow->addWidget(find_);
  column->addLayout(tabRow);
  column->addWidget(planeBar_);
  column->addWidget(pane_, 1);

  connect(this, &TabbedPage::viewChanged, this, [this] {
    const auto visited = frontView() ? frontView()->visitedIndex() : std::nullopt;
    refresh();
    if (visited && frontView()) frontView()->goTo(*visited);
  });
  connect(planeBar_, &PlaneBar::changed, this, &TensorPage::refresh);
  for (const StatePane* pane : findChildren<StatePane*>()) {
    connect(pane, &StatePane::restarted, this, [this] {
      if (failure_ && failure_->cancelled) requestStatistics();
    });
  }
  connect(values, &ValuesView::indexWanted, this, &TensorPage::goTo);
  connect(find_, &FindButton::found, this, &TensorPage::goTo);
  connect(histogram, &HistogramView::colourRangeChosen, this, [this, slice](Interval range) {
    slice->setColourRange(range);
    showView(View::Slice);
  });
}

void TensorPage::display(const Document& document, int tensor) {
  suspend();
  checkpoint_ = document.checkpoint;
  tensor_ = tensor;
  const TensorInfo& info = checkpoint_->tensors[tensor];
  header_->setTensor(*checkpoint_, info);
  header_->setRemark({});
  try {
    state_.subject = session_.subject(valuesOrRawBytes(info), concat(document.revision, "/", tensor));
    if (state_.subject.tensor().count() > 0) planeBar_->setShape(state_.subject.tensor().shape());
    requestStatistics();
  } catch (const Error& error) {
    failure_ = {qt(error.what())};
  }
  refresh();
}

void TensorPage::suspend() {
  suspendViewsBut(nullptr);
  scanning_.abandon();
  find_->withdraw();
  checkpoint_.reset();
  state_ = {};
  failure_.reset();
}

TensorView* TensorPage::frontView() const {
  const bool isShown = checkpoint_ && pane_->currentWidget() == stack_;
  return isShown ? dynamic_cast<TensorView*>(stack_->currentWidget()) : nullptr;
}

void TensorPage::goTo(const Index& index) {
  if (currentView() != View::Values) showView(View::Slice);
  Plane plane = planeBar_->plane();
  plane.fixed = index;
  planeBar_->setPlane(plane);
  if (frontView()) frontView()->goTo(index);
}

void TensorPage::suspendViewsBut(const QWidget* front) {
  for (TensorView* view : tensorViews_) {
    if (view != front) view->suspend();
  }
  if (timing_ != front) timing_->suspend();
}

void TensorPage::requestStatistics() {
  // The statistics of raw bytes would be mistaken for the tensor's own.
  const Finding* fault = checkpoint_->tensors[tensor_].fault.get();
  header_->setRemark(fault ? tr("Raw bytes, not values: %1").arg(qt(fault->message)) : tr("Scanning…"));
  failure_.reset();
  scanning_.start(
      [subject = state_.subject](const Work& work) { return subject.statistics(work); },
      [this, fault](std::shared_ptr<const Statistics> statistics) {
        if (!fault) header_->setStatistics(*statistics);
        find_->offer(state_.subject, *statistics);
        state_.statistics = std::move(statistics);
        refresh();
      },
      [this, fault](const JobFailure& failure) {
        if (!fault)
          header_->setRemark(failure.cancelled ? tr("The scan was cancelled") : asSentence(failure.message));
        failure_ = failure;
        refresh();
      });
}

void TensorPage::refresh() {
  if (!checkpoint_) return;
  const View view = currentView();
  stack_->setCurrentIndex(static_cast<int>(view));
  suspendViewsBut(stack_->currentWidget());
  const bool hasValues = state_.subject && state_.subject.tensor().count() > 0;
  const bool showsPlane = view == View::Slice || view == View::Values;
  planeBar_->setVisible(hasValues && showsPlane && planeBar_->plane().shape.size() > 1);

  if (failure_ && (!failure_->cancelled || view == View::Histogram)) {
    return pane_->showFailure(*failure_, [this] { refresh(); });
  }
  if (!hasValues)
    return pane_->showMessage({tr("No values"), tr("One of this tensor's dimensions has size 0")});
  // A load that shared the cores with the scan would seem slower than it is.
  if (view == View::Timing && scanning_.isBusy())
    return pane_->showWaiting(tr("Waiting for the scan to end…"));
  pane_->showContent();
  if (view == View::Timing) return timing_->display(checkpoint_, {tensor_});
  state_.plane = planeBar_->plane();
  tensorViews_[static_cast<size_t>(view)]->display(state_);
}

}  // namespace loupe
