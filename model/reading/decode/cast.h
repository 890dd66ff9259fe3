#pragma once

#include "model/reading/decode/tensor.h"

namespace loupe {

/// Whether `castTo` can make elements of that dtype from values of that kind.
bool canCast(ValueKind kind, DType dtype);

/// The values as elements of a dtype. Floats round once, to the nearest and in a tie to the even. Reading an
/// integer that does not fit throws an Error.
TensorPtr castTo(TensorPtr source, DType dtype);

}  // namespace loupe
