#pragma once

#include "model/tensor/checkpoint.h"

namespace loupe {

/// Warns of each global in the checkpoint's pickles that is known to run commands or code, and notes the
/// others that are not torch's own.
void judgePickleGlobals(Checkpoint& checkpoint);

}  // namespace loupe
