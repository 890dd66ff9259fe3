#pragma once

#include <iosfwd>

#include "model/json/json_writer.h"
#include "model/merge/merge_check.h"

namespace loupe::cli {

/// Writes the `merge` field.
void writeMerge(JsonWriter& json, const MergeReport& report);
void printMerge(std::ostream& out, const MergeReport& report);

}  // namespace loupe::cli
