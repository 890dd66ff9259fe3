#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

namespace loupe::cli {

/// Aligned columns for a terminal. The cells must be printable.
class TextTable {
public:
  /// One character a column: '<' aligns it left and '>' right.
  explicit TextTable(std::string alignment) : alignment_(std::move(alignment)), widths_(alignment_.size()) {}

  using Row = std::vector<std::string>;
  using TakeRow = std::function<void(const Row&)>;

  /// For a table too long to hold: `makeRows` runs twice, first for the widths. If there are any rows, a
  /// blank line and the heading come before them.
  static void stream(std::ostream& out, std::string alignment, const Row& heading,
                     const std::function<void(const TakeRow&)>& makeRows);

  void add(Row row);
  void print(std::ostream& out, std::string_view indent = "") const;

private:
  void makeRoomFor(const Row& row);
  std::string lineOf(const Row& row, std::string_view indent) const;

  std::string alignment_;
  std::vector<int64_t> widths_;
  std::vector<Row> rows_;
};

}  // namespace loupe::cli
