#pragma once

#include <iosfwd>

#include "model/compare/comparison.h"

namespace loupe {

void writeComparisonJson(const Comparison& comparison, std::ostream& out);
/// A row for each pair. No cell can be taken for a formula by a spreadsheet.
void writeComparisonCsv(const Comparison& comparison, std::ostream& out);

}  // namespace loupe
