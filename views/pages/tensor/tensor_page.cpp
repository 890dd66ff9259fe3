#include "views/pages/tensor/tensor_page.h"

#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/live_health.h"
#include "model/reading/decode/stored_tensor.h"
#include "views/pages/tensor/tensor_header.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/setting.h"
#include "views/views/channels/channels_view.h"
#include "views/views/histogram/histogram_view.h"
#include "views/views/shapes/tensor_shape_view.h"
#include "views/views/slice/slice_view.h"
#include "views/views/spectrum/spectrum_view.h"
#include "views/views/timing/timing_view.h"
#include "views/views/values/values_view.h"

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

class TensorPage::Timing final : public TensorView {
public:
  explicit Timing(JobQueue& jobs) : view_(new TimingView(jobs)), pane_(new StatePane(view_)) {
    flushColumn(this)->addWidget(pane_);
  }

  void setTensor(CheckpointPtr checkpoint, TensorId tensor) {
    checkpoint_ = std::move(checkpoint);
    tensor_ = tensor;
  }

  void display(const TensorState& state) override {
    // A load that shared the cores with the scan would seem slower than it is.
    if (!state.statistics) return pane_->showWaiting(tr("Waiting for the scan to end…"));
    pane_->showContent();
    view_->display(checkpoint_, {tensor_});
  }

  void suspend() override { view_->suspend(); }

private:
  TimingView* view_;
  StatePane* pane_;
  CheckpointPtr checkpoint_;
  TensorId tensor_{};
};

TensorPage::TensorPage(Session& session)
    : TensorPage(session, new TensorHeader, new TensorShapeView, new Timing(session.jobs())) {}

TensorPage::TensorPage(Session& session, TensorHeader* header, TensorShapeView* shape, Timing* timing)
    : ValuePage(session.jobs(), header,
                {{View::Slice, new SliceView(session.jobs(), SliceView::Panes::One)},
                 {View::Histogram, new HistogramView(session.jobs())},
                 {View::Values, new ValuesView(session.jobs())},
                 {View::Channels, new ChannelsView(session.jobs())},
                 {View::Spectrum, new SpectrumView(session.jobs())},
                 {View::Shapes, shape},
                 {View::Timing, timing}}),
      session_(session),
      header_(header),
      shape_(shape),
      timing_(timing) {
  header_->addTools(tools());
  auto* tab = new Setting(this, "tensor/view", [this](const QVariant& title) {
    showView(viewTitled(title.toString()).value_or(View::Slice));
  });
  connect(this, &TabbedPage::viewChosen, tab, [this, tab] {
    // It would time a load of each tensor that is selected.
    if (currentView() != View::Timing) emit tab->changed(titleOf(currentView()));
  });
  new CopyOffer(this, [this] { return copies_; });

  // The statistics of raw bytes would be mistaken for the tensor's own.
  const auto remark = [this](const QString& text) {
    if (!showsRawBytes_) header_->setRemark(text);
  };
  connect(header_, &TensorHeader::codesToggled, this, [this] {
    if (const Document* document = session_.find(selected_.document); document && selected_.tensorId)
      display(*document, *selected_.tensorId);
  });
  connect(this, &ValuePage::scanStarted, this, [remark] { remark(tr("Scanning…")); });
  connect(this, &ValuePage::scanFailed, this, remark);
  connect(this, &ValuePage::scanEnded, this, [this](const Statistics& statistics) {
    if (!showsRawBytes_) header_->setStatistics(statistics);
  });
}

void TensorPage::display(const Document& document, TensorId tensor) {
  suspend();
  selected_ = {.document = document.id, .tensorId = tensor};
  const TensorInfo& selected = document.checkpoint->tensor(tensor);
  header_->offerCodes(selected.isPackedWeight());
  showsCodes_ = document.checkpoint->isShadowed(tensor);
  if (selected.isPackedWeight() && header_->wantsCodes()) {
    showsCodes_ = true;
    tensor = selected.recipe->parts.front();
  }
  const TensorInfo& info = document.checkpoint->tensor(tensor);
  showsRawBytes_ = info.fault != nullptr;
  header_->setTensor(*document.checkpoint, info);
  setTopic(*this, qt(printable(info.name, 200)));
  tensorOffer().setName(showsRawBytes_ ? ExportName{tr("Raw Bytes")} : ExportName{tr("Tensor"), ""});
  copies_ = {{tr("Name"), qt(printable(info.name))}, {tr("Shape"), qt(bracketed(info.shape))}};
  header_->setRemark({});
  shape_->setTensor(document.health, tensor);
  timing_->setTensor(document.checkpoint, tensor);
  try {
    const LiveHealth* health = document.health.get();
    const auto axes = [this, health, tensor] {
      return showsRawBytes_ || showsCodes_ ? TensorAxes() : axesOf(health->examination(), tensor);
    };
    present({.subject = session_.subject(valuesOrRawBytes(info),
                                         fmt::format("{}/{}", document.revision, positionOf(tensor))),
             .axes = axes()});
    requestStatistics();
    examining_ = connect(health, &LiveHealth::examined, this, [this, axes] { setAxes(axes()); });
    if (info.fault) header_->setRemark(tr("Raw bytes, not values: %1").arg(qt(info.fault->message)));
  } catch (const Error& error) {
    presentMessage({tr("The values cannot be read"), qt(error.what())});
  }
}

void TensorPage::locate(const Location& location) {
  // An index is of the weight or of its codes, whose shapes differ.
  if (location.tensor || location.index || location.rawCodes) header_->setWantsCodes(location.rawCodes);
  ValuePage::locate(location);
}

Location TensorPage::location() const {
  Location location = ValuePage::location();
  location.rawCodes = showsCodes_;
  return location;
}

void TensorPage::suspend() {
  ValuePage::suspend();
  disconnect(examining_);
  selected_ = {};
  shape_->setTensor(nullptr, {});
  timing_->setTensor(nullptr, {});
}

}  // namespace loupe
