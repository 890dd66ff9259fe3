#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}  // namespace re2

namespace loupe {

/// A section of a file in resources/facts, which is rows of words under a [heading]. Any thread may use it.
class Facts {
public:
  using Row = std::vector<std::string_view>;

  explicit Facts(std::vector<Row> rows);

  const std::vector<Row>& rows() const { return rows_; }
  /// The row that starts with this word, which must be there.
  const Row& rowOf(std::string_view first) const;
  /// Those of all rows.
  const std::vector<std::string_view>& words() const { return words_; }
  bool lists(std::string_view word) const;
  /// Takes the words for regular expressions, and says whether one of them occurs in the text.
  bool matches(std::string_view text) const;
  /// Takes the first word of each row for a regular expression. Null if none matches the whole text.
  const Row* rowMatching(std::string_view text) const;

private:
  std::vector<Row> rows_;
  std::vector<std::string_view> words_;
  mutable std::once_flag compiling_;
  mutable std::shared_ptr<const re2::RE2> pattern_;
  mutable std::once_flag compilingRows_;
  mutable std::vector<std::shared_ptr<const re2::RE2>> rowPatterns_;
};

/// `file` is without ".txt". The section must be there.
const Facts& facts(std::string_view file, std::string_view heading);
/// Null if the file has no such section.
const Facts* findFacts(std::string_view file, std::string_view heading);

/// The word must be in the list, which has a space after each but the last.
size_t positionOfWord(std::string_view word, std::string_view allWords);

/// For a word of a file. `allWords` spells the enumeration in its order.
template <class Enumeration>
Enumeration enumeratorFor(std::string_view word, std::string_view allWords) {
  return static_cast<Enumeration>(positionOfWord(word, allWords));
}

/// The build writes these into the program, each with its name.
std::span<const std::pair<std::string_view, std::string_view>> builtInFactFiles();

}  // namespace loupe
