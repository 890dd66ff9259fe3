#include "app/cli/text_table.h"

#include <algorithm>
#include <ostream>

namespace loupe::cli {
namespace {

/// A longer cell pushes its own row out, rather than widen every row.
constexpr int64_t kWidestColumn = 100;

int64_t characterCount(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

void TextTable::add(std::vector<std::string> row) {
  for (size_t column = 0; column < row.size(); ++column) {
    const int64_t width = characterCount(row[column]);
    if (width <= kWidestColumn) widths_[column] = std::max(widths_[column], width);
  }
  rows_.push_back(std::move(row));
}

void TextTable::print(std::ostream& out, std::string_view indent) const {
  for (const auto& row : rows_) {
    std::string line(indent);
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string padding(std::max<int64_t>(widths_[column] - characterCount(row[column]), 0), ' ');
      line += alignment_[column] == '<' ? row[column] + padding : padding + row[column];
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    out << line << '\n';
  }
}

}  // namespace loupe::cli
