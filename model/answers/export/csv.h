#pragma once

#include <iosfwd>
#include <string>

#include "model/base/work/work.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

inline constexpr std::string_view kCsvLineEnd = "\r\n";

/// Spreadsheets run a cell that starts with one of a few signs, even in quotes. This puts an apostrophe
/// before it, unless it is a number.
std::string inertCell(const std::string& text);
/// An inert cell in quotes.
std::string csvCell(const std::string& text);

/// A slice's exact values, with no headings: a line for each run along the last axis, or for each value of a
/// vector. Only a matrix can be transposed.
void writeCsv(const Tensor& tensor, const Slice& slice, std::ostream& out, const Work& work,
              bool transposes = false);

}  // namespace loupe
