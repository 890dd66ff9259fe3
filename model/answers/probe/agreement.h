#pragma once

#include "model/answers/probe/model_run.h"

namespace loupe {

/// Both must have run, and `run` must have been measured against the reference.
Agreement agreementOf(const ModelRun& run, const ModelRun& reference);

}  // namespace loupe
