#pragma once

#include <QToolButton>

#include "model/live/session/cached_tensor.h"
#include "model/live/session/job_queue.h"

namespace loupe {

/// Finds where in a tensor its NaN, infinity, minimum or maximum is, in whichever plane that may be.
class FindButton : public QToolButton {
  Q_OBJECT

public:
  explicit FindButton(JobQueue& jobs);

  void offer(const CachedTensor& subject, const Statistics& statistics);
  void withdraw();
  /// Then a click goes straight to the value that is furthest from zero.
  void setSearchesDifference();

signals:
  void found(const Index& index);

private:
  JobSlot searching_;
};

}  // namespace loupe
