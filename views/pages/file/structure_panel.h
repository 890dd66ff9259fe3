#pragma once

#include "model/answers/health/adapter_fit.h"
#include "model/live/session/job_queue.h"
#include "model/live/session/location.h"
#include "views/views/diagram/diagram_view.h"

namespace loupe {

class LiveHealth;

/// The diagram of a model, or for an adapter that of its base with the targets marked.
class StructurePanel : public DiagramView {
  Q_OBJECT

public:
  explicit StructurePanel(JobQueue& jobs);

  /// Null clears it. The health must have been examined, and last until the next call.
  void follow(const LiveHealth* health);

signals:
  void locationWanted(const loupe::Location& location);

private:
  void drawBase(const LiveHealth& health, const AdapterFit& fit);
  void open(TensorId tensor);

  /// What is on display, or being drawn.
  ModelPtr drawn_;
  size_t findings_ = 0;
  /// For each targeted weight of a base, the adapter's first tensor for it.
  std::optional<std::map<TensorId, TensorId>> targets_;
  JobSlot drawing_;
};

}  // namespace loupe
