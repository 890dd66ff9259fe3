#pragma once

#include "model/answers/compare/results/comparison.h"

/// What the verdict has to say of an ONNX export. Each is empty if it does not apply.
namespace loupe {

/// Why its differences may be no fault: the exporter has computed weights from those of the source.
std::string foldingIn(const Comparison& comparison);
/// The same for one pair: an exporter multiplies a constant of the graph into a weight.
std::string foldingOf(const Pair& pair, const Comparison& comparison);
/// The weights of the source that it has no use for.
std::string omissionsOfExport(const Comparison& comparison);

}  // namespace loupe
