#pragma once

#include "model/answers/health/adapter_fit.h"

namespace loupe {

/// Adds what PEFT needs of a base besides weights of the right shapes. The targets have been matched.
void fitAsPeftLoads(const Examination& examined, const Adapter& adapter, AdapterFit& fit);

}  // namespace loupe
