#pragma once

#include "model/answers/tracing/attempt.h"
#include "model/answers/tracing/tracing.h"

namespace loupe {

/// Says in transforms, as plainly as it can, that a segment of the source fills the target from `targetLine`
/// on. Nothing if no transforms can say it.
std::optional<TracedPiece> pieceOf(const Segment& segment, const TensorInfo& source, Lines ofSource,
                                   const TensorInfo& target, Lines ofTarget, int64_t targetLine);

}  // namespace loupe
