#pragma once

#include "model/answers/mix/mix.h"
#include "model/live/session/session.h"

namespace loupe {

/// The fit of one document as a mix of the others. It starts again when one of them is reloaded.
class LiveMix : public QObject {
  Q_OBJECT

public:
  /// The first document is the target.
  LiveMix(Session& session, std::vector<int> documents);

  const std::vector<int>& documents() const { return documents_; }
  /// Null until it is done.
  const std::shared_ptr<const Mix>& mix() const { return mix_; }
  const std::optional<JobFailure>& failure() const { return failure_; }

  /// The others become its parents, in their order.
  void setTarget(int document);
  void fitAgain();

signals:
  void changed();

private:
  void finish(std::shared_ptr<const Mix> mix, std::optional<JobFailure> failure);

  Session& session_;
  std::vector<int> documents_;
  std::shared_ptr<const Mix> mix_;
  std::optional<JobFailure> failure_;
  JobSlot fitting_;
};

}  // namespace loupe
