#include "views/slice/slice_pane.h"

#include "views/slice/slice_canvas.h"

namespace loupe {

SlicePane::SlicePane(JobQueue& jobs) : SlicePane(new SliceCanvas, jobs) {}

SlicePane::SlicePane(SliceCanvas* canvas, JobQueue& jobs)
    : StatePane(canvas), canvas_(canvas), previewing_(jobs), reducing_(jobs, tr("Reading the slice")) {
  connect(canvas_, &SliceCanvas::viewportChanged, this, &SlicePane::requestFrame);
}

void SlicePane::display(const CachedTensor& subject, const Plane& plane) {
  if (subject == subject_ && plane == plane_) return;
  if (subject != subject_) canvas_->clearFrames();
  subject_ = subject;
  plane_ = plane;
  requested_.reset();
  canvas_->setPlane(plane);
  showContent();
  requestFrame();
  requestPreview();
}

void SlicePane::suspend() {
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
      [subject = subject_, plane = plane_, wanted](const Work& work) {
        const auto& [request, withNumbers] = wanted;
        return Frame(subject.picture(plane, request, work),
                     withNumbers
                         ? std::make_shared<CellValues>(subject.tensor(), plane, request.patch, work.stop)
                         : nullptr);
      },
      [this](Frame frame) {
        previewing_.abandon();
        canvas_->setFrame(std::move(frame));
        showContent();
      },
      [this](const JobFailure& failure) {
        previewing_.abandon();
        requested_.reset();
        // The preview is what the user needs in order to zoom to a part that is quick to read.
        if (failure.cancelled && canvas_->frame()) return canvas_->setCancelled(true);
        showFailure(failure, [this] { display(std::exchange(subject_, {}), Plane(plane_)); });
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
