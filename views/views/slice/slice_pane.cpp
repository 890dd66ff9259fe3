#include "views/views/slice/slice_pane.h"

#include "views/views/slice/slice_canvas.h"

namespace loupe {
namespace {

Interval spanning(Interval a, Interval b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

Contrast sharedBy(const Contrast& a, const Contrast& b) {
  return {spanning(a.extremes, b.extremes), a.centre / 2 + b.centre / 2, spanning(a.usual, b.usual)};
}

}  // namespace

SlicePane::SlicePane(JobQueue& jobs) : SlicePane(new SliceCanvas, jobs) {}

SlicePane::SlicePane(SliceCanvas* canvas, JobQueue& jobs)
    : StatePane(canvas),
      canvas_(canvas),
      profiling_(jobs, tr("Measuring the channels")),
      previewing_(jobs),
      reducing_(jobs, tr("Reading the slice")) {
  connect(canvas_, &SliceCanvas::viewportChanged, this, &SlicePane::requestFrame);
}

void SlicePane::display(const CachedTensor& subject, const CachedTensor& companion, const Plane& plane) {
  if (subject == subject_ && plane == plane_) return;
  if (plane.shape != plane_.shape) canvas_->clearFrames();
  canvas_->markOutdated();
  profiling_.abandon();
  channels_ = {};
  hasAskedForProfiles_ = false;
  companion_ = companion;
  subject_ = subject;
  plane_ = plane;
  requested_.reset();
  canvas_->setPlane(plane);
  showProfiles();
  showContent();
  requestFrame();
  requestPreview();
}

void SlicePane::setMargins(SliceMargins margins, double Channel::* measure) {
  measure_ = measure;
  canvas_->setMargins(std::move(margins));
  showProfiles();
  if (canvas_->isSharp()) requestProfiles();
}

void SlicePane::requestProfiles() {
  if (!measure_ || !subject_ || std::exchange(hasAskedForProfiles_, true)) return;
  profiling_.start(
      [subject = subject_, plane = plane_](const Work& work) {
        return std::array{subject.channels(plane, Plane::Lines::Rows, work.part(0, 0.5)),
                          subject.channels(plane, Plane::Lines::Columns, work.part(0.5, 1))};
      },
      [this](const std::array<std::shared_ptr<const Channels>, 2>& channels) {
        channels_ = channels;
        showProfiles();
      },
      // The picture stands without them, and the Channels tab gives the reason.
      [](const JobFailure& /*failure*/) {});
}

void SlicePane::showProfiles() {
  SliceMargins margins = canvas_->margins();
  for (size_t i = 0; SliceAxis * axis : {&margins.rows, &margins.columns}) {
    const auto& channels = channels_[i++];
    axis->profile.reset();
    if (!channels || !measure_) continue;
    std::vector<double> profile(channels->size());
    std::ranges::transform(*channels, profile.begin(), measure_);
    axis->profile = std::make_shared<const std::vector<double>>(std::move(profile));
  }
  canvas_->setMargins(std::move(margins));
}

void SlicePane::suspend() {
  profiling_.abandon();
  channels_ = {};
  companion_ = {};
  previewing_.abandon();
  reducing_.abandon();
  subject_ = {};
  canvas_->clearFrames();
}

void SlicePane::requestFrame() {
  const std::pair wanted(canvas_->viewport().request(), canvas_->hasRoomForNumbers());
  if (!subject_ || std::exchange(requested_, wanted) == wanted) return;
  canvas_->setCancelled(false);
  reducing_.start(
      [subject = subject_, companion = companion_, plane = plane_, wanted](const Work& work) {
        const auto& [request, withNumbers] = wanted;
        Frame frame(subject.picture(plane, request, work.part(0, companion ? 0.5 : 1)),
                    withNumbers
                        ? std::make_shared<CellValues>(subject.tensor(), plane, request.patch, work.stop)
                        : nullptr);
        if (companion)
          frame.contrast =
              sharedBy(frame.contrast, companion.picture(plane, request, work.part(0.5, 1))->contrast);
        return frame;
      },
      [this](Frame frame) {
        previewing_.abandon();
        canvas_->setFrame(std::move(frame));
        showContent();
        requestProfiles();
      },
      [this](const JobFailure& failure) {
        previewing_.abandon();
        requested_.reset();
        // The preview is what the user needs in order to zoom to a part that is quick to read.
        if (failure.cancelled && canvas_->frame()) return canvas_->setCancelled(true);
        showFailure(failure, [this] { display(std::exchange(subject_, {}), companion_, Plane(plane_)); });
      });
}

void SlicePane::requestPreview() {
  // Fewer cells than this are read before a preview could be noticed.
  constexpr int64_t kCellsWorthAPreview = 8'000'000;
  previewing_.abandon();
  const Patch patch = canvas_->viewport().request().patch;
  if (patch.cells() < kCellsWorthAPreview) return;
  previewing_.start([subject = subject_, plane = plane_,
                     patch](const Work& work) { return Frame(subject.sampledPicture(plane, patch, work)); },
                    [this](Frame frame) { canvas_->setFrame(std::move(frame)); });
}

}  // namespace loupe
