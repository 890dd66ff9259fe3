#pragma once

#include "model/base/tensor/checkpoint.h"

namespace loupe {

/// No sum of an offset up to this and a tensor's size overflows.
inline constexpr int64_t kLargestOffset = int64_t{1} << 60;

/// For one file: marks the tensors that its end cuts off, and says how much is missing or left over.
/// `expectedEnd` may be followed by less than `alignment` bytes of padding.
void checkFileEnd(Checkpoint& checkpoint, int64_t expectedEnd, int64_t alignment);
void markCutTensors(Checkpoint& checkpoint);

/// For one file whose tensors lie one after another: its end, and overlaps.
void checkDataSection(Checkpoint& checkpoint, int64_t alignment);

/// For a whole checkpoint: finds duplicates and shared storage, applies the limit on repeated values, and
/// lists each tensor's fault as a finding.
void finishCheckpoint(Checkpoint& checkpoint);

}  // namespace loupe
