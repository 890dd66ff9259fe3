#pragma once

#include "model/answers/probe/dtype_noise.h"
#include "model/answers/probe/model_run.h"

namespace loupe {

/// Both must have run, and `run` must have been measured against the reference. `noise` is that between them.
Agreement agreementOf(const ModelRun& run, const ModelRun& reference, const DtypeNoise& noise);

}  // namespace loupe
