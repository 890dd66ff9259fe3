#pragma once

#include "model/answers/diagram/circuit.h"

/// How wide each line is, and whether its two ends agree.
namespace loupe::diagram {

/// What the settings give, or else what most of the weights that touch the stream have.
std::optional<int64_t> streamWidthOf(std::span<const Circuit> circuits, const Examination& examined);

/// Gives the lines their widths and faults. False if a module's widths disagree though no check has found it
/// misshapen: the wiring is then not what its name suggests.
bool measureLines(Circuit& circuit, std::optional<int64_t> stream, const Examination& examined);

}  // namespace loupe::diagram
