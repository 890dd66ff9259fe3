#pragma once

#include "model/session/cached_tensor.h"
#include "views/widgets/state_pane.h"

namespace loupe {

class SliceCanvas;

/// Feeds a canvas with the frames of one tensor, as its viewport moves.
class SlicePane : public StatePane {
  Q_OBJECT

public:
  explicit SlicePane(JobQueue& jobs);

  void display(const CachedTensor& subject, const Plane& plane);
  void suspend();
  SliceCanvas& canvas() const { return *canvas_; }

private:
  SlicePane(SliceCanvas* canvas, JobQueue& jobs);
  void requestFrame();
  void requestPreview();

  SliceCanvas* canvas_;
  CachedTensor subject_;
  Plane plane_;
  std::optional<std::pair<Raster::Request, bool>> requested_;
  JobSlot previewing_;
  JobSlot reducing_;
};

}  // namespace loupe
