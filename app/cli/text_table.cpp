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

void TextTable::stream(std::ostream& out, std::string alignment, const Row& heading,
                       const std::function<void(const TakeRow&)>& makeRows) {
  TextTable table(std::move(alignment));
  bool hasRows = false;
  makeRows([&](const Row& row) {
    table.makeRoomFor(row);
    hasRows = true;
  });
  if (!hasRows) return;
  table.add(heading);
  table.print(out << '\n');
  makeRows([&](const Row& row) { out << table.lineOf(row, ""); });
}

void TextTable::add(Row row) {
  makeRoomFor(row);
  rows_.push_back(std::move(row));
}

void TextTable::print(std::ostream& out, std::string_view indent) const {
  for (const Row& row : rows_) out << lineOf(row, indent);
}

void TextTable::makeRoomFor(const Row& row) {
  for (size_t column = 0; column < row.size(); ++column) {
    const int64_t width = characterCount(row[column]);
    if (width <= kWidestColumn) widths_[column] = std::max(widths_[column], width);
  }
}

std::string TextTable::lineOf(const Row& row, std::string_view indent) const {
  std::string line(indent);
  for (size_t column = 0; column < row.size(); ++column) {
    const size_t padding = std::max<int64_t>(widths_[column] - characterCount(row[column]), 0);
    const size_t before = alignment_[column] == '<' ? 0 : padding;
    line.append(before, ' ').append(row[column]).append(padding - before + 2, ' ');
  }
  line.erase(line.find_last_not_of(' ') + 1);
  return line + '\n';
}

}  // namespace loupe::cli
