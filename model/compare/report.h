#pragma once

#include <iosfwd>

#include "model/compare/comparison.h"

namespace loupe {

class JsonWriter;

void writeComparisonJson(const Comparison& comparison, std::ostream& out);
/// A row for each pair. No cell can be taken for a formula by a spreadsheet.
/// All but the headline.
void writeComparisonFields(const Comparison& comparison, JsonWriter& json);
void writeComparisonCsv(const Comparison& comparison, std::ostream& out);

}  // namespace loupe
