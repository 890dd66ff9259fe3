#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace loupe::cli {

/// Aligned columns for a terminal. The cells must be printable.
class TextTable {
public:
  /// One character a column: '<' aligns it left and '>' right.
  explicit TextTable(std::string alignment) : alignment_(std::move(alignment)), widths_(alignment_.size()) {}

  void add(std::vector<std::string> row);
  void print(std::ostream& out, std::string_view indent = "") const;

private:
  std::string alignment_;
  std::vector<int64_t> widths_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace loupe::cli
