#pragma once

#include <iosfwd>

#include "model/answers/compare/results/comparison.h"

namespace loupe {

class JsonWriter;
struct Verdict;

void writeComparisonJson(const Comparison& comparison, std::ostream& out);
/// All but the headline and the findings.
void writeComparisonFields(const Comparison& comparison, const Verdict& verdict, JsonWriter& json);
/// A row for each pair.
void writeComparisonCsv(const Comparison& comparison, std::ostream& out);

}  // namespace loupe
