#pragma once

#include "model/answers/health/adapter_fit.h"

namespace loupe {

/// What a merge adds to the weight of a DoRA's target, in that weight's shape. It reads the weight once.
/// Throws an Error that says why that is not known.
TensorPtr doraUpdate(const Examination& adapter, const Adapter::Target& target, const AdapterFit& fit,
                     const AdapterFit::Match& match, const Work& work);

/// Throws an Error that says why the target has none.
const TensorInfo& updateInfoOf(const Examination& adapter, const Adapter::Target& target);

}  // namespace loupe
