#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace re2 {
class FilteredRE2;
class RE2;
}  // namespace re2

namespace loupe {

/// Finds which of many patterns match a name. It tries only those whose literal parts occur in the name,
/// since one automaton for thousands of patterns that start with (.*) would have thousands of threads in each
/// state. Any thread may use it.
class PatternIndex {
public:
  /// The patterns must outlive it.
  explicit PatternIndex(std::vector<const re2::RE2*> patterns);
  ~PatternIndex();

  /// The positions of those that match the whole name.
  std::vector<int> matching(const std::string& name) const;

private:
  struct Literal {
    /// In lower case.
    std::string text;
    /// The number by which RE2's prefilter knows this pattern.
    int number = 0;
  };

  std::vector<int> literalsIn(const std::string& name) const;

  std::vector<const re2::RE2*> patterns_;
  std::unique_ptr<re2::FilteredRE2> filter_;
  /// Sorted by their texts.
  std::vector<Literal> literals_;
};

}  // namespace loupe
