#pragma once

#include <span>

#include "model/base/json/json_writer.h"
#include "model/base/tensor/finding.h"

namespace loupe::cli {

/// Writes the `findings` field.
void writeFindings(JsonWriter& json, std::span<const Finding> findings);
/// Prints a line for each group of like findings, after a blank one. Prints nothing if there are none.
void printFindings(std::ostream& out, std::span<const Finding> findings);
/// 1 if any finding is an error, else 0.
int exitCodeFor(std::span<const Finding> findings);

}  // namespace loupe::cli
