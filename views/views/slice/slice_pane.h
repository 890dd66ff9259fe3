#pragma once

#include "model/live/session/cached_tensor.h"
#include "views/parts/widgets/state_pane.h"

namespace loupe {

class SliceCanvas;
struct SliceMargins;

/// Feeds a canvas with the frames of one tensor, as its viewport moves, and with its profiles.
class SlicePane : public StatePane {
  Q_OBJECT

public:
  explicit SlicePane(JobQueue& jobs);

  /// The subject shares its colours with the companion, if there is one.
  void display(const CachedTensor& subject, const CachedTensor& companion, const Plane& plane);
  /// With a measure, there are profiles.
  void setMargins(SliceMargins margins, double Channel::* measure);
  void suspend();
  SliceCanvas& canvas() const { return *canvas_; }

private:
  SlicePane(SliceCanvas* canvas, JobQueue& jobs);
  void requestFrame();
  void requestPreview();
  void requestProfiles();
  void showProfiles();

  SliceCanvas* canvas_;
  CachedTensor subject_;
  CachedTensor companion_;
  Plane plane_;
  std::optional<std::pair<Raster::Request, bool>> requested_;
  double Channel::* measure_ = nullptr;
  /// Of the rows and of the columns.
  std::array<std::shared_ptr<const Channels>, 2> channels_;
  /// They are asked for once, so that a cancel holds.
  bool hasAskedForProfiles_ = false;
  JobSlot profiling_;
  JobSlot previewing_;
  JobSlot reducing_;
};

}  // namespace loupe
