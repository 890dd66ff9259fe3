#include "model/meaning/families/pattern_index.h"

#include <re2/filtered_re2.h>
#include <re2/re2.h>
#include <algorithm>

#include "model/base/text/text.h"

namespace loupe {

PatternIndex::PatternIndex(std::vector<const re2::RE2*> patterns)
    : patterns_(std::move(patterns)), filter_(std::make_unique<re2::FilteredRE2>(1)) {
  for (const re2::RE2* pattern : patterns_) {
    int number = 0;
    filter_->Add(pattern->pattern(), pattern->options(), &number);
  }
  std::vector<std::string> texts;
  filter_->Compile(&texts);
  for (std::string& text : texts) literals_.push_back({std::move(text), static_cast<int>(literals_.size())});
  std::ranges::sort(literals_, {}, &Literal::text);
}

PatternIndex::~PatternIndex() = default;

std::vector<int> PatternIndex::literalsIn(const std::string& name) const {
  const std::string lower = lowerCase(name);
  std::vector<int> found;
  for (size_t start = 0; start < lower.size(); ++start) {
    // Each further letter narrows the run of literals that begin as the name does from here.
    std::span<const Literal> run = literals_;
    for (size_t length = 0; start + length < lower.size() && !run.empty(); ++length) {
      const auto letterOf = [length](const Literal& literal) {
        return static_cast<uint8_t>(literal.text[length]);
      };
      run = std::ranges::equal_range(run, static_cast<uint8_t>(lower[start + length]), {}, letterOf);
      for (; !run.empty() && run.front().text.size() == length + 1; run = run.subspan(1))
        found.push_back(run.front().number);
    }
  }
  return found;
}

std::vector<int> PatternIndex::matching(const std::string& name) const {
  std::vector<int> positions;
  filter_->AllPotentials(literalsIn(name), &positions);
  std::erase_if(positions, [&](int position) { return !re2::RE2::FullMatch(name, *patterns_[position]); });
  return positions;
}

}  // namespace loupe
