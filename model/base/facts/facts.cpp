#include "model/base/facts/facts.h"

#include <fmt/ranges.h>
#include <re2/re2.h>
#include <algorithm>
#include <map>
#include <stdexcept>

#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

/// The rows under a heading. Few of a file's sections are ever asked for, so each is split up only then.
class Section {
public:
  explicit Section(std::string_view text) : text_(text) {}

  const Facts& facts() const {
    std::call_once(splitting_, [this] {
      std::vector<Facts::Row> rows;
      for (const std::string_view line : split(text_, '\n'))
        if (!line.empty() && !line.starts_with('#')) rows.push_back(split(line, ' '));
      facts_ = std::make_unique<const Facts>(std::move(rows));
    });
    return *facts_;
  }

private:
  std::string_view text_;
  mutable std::once_flag splitting_;
  mutable std::unique_ptr<const Facts> facts_;
};

/// By file and heading.
using Sections = std::map<std::pair<std::string_view, std::string_view>, Section>;

Sections findSections() {
  constexpr std::string_view kBeforeHeading = "\n[";
  Sections sections;
  for (const auto& [file, text] : builtInFactFiles()) {
    for (size_t start = text.find(kBeforeHeading); start != std::string_view::npos;) {
      const size_t heading = start + kBeforeHeading.size();
      const size_t bracket = text.find(']', heading);
      start = text.find(kBeforeHeading, bracket);
      sections.try_emplace({file, text.substr(heading, bracket - heading)},
                           text.substr(bracket + 1, start - bracket - 1));
    }
  }
  return sections;
}

}  // namespace

Facts::Facts(std::vector<Row> rows) : rows_(std::move(rows)) {
  for (const Row& row : rows_) words_.insert(words_.end(), row.begin(), row.end());
}

const Facts::Row& Facts::rowOf(std::string_view first) const {
  const auto found = std::ranges::find(rows_, first, [](const Row& row) { return row.front(); });
  expect(found != rows_.end(), "a row of that name among the facts");
  return *found;
}

bool Facts::lists(std::string_view word) const {
  return std::ranges::find(words_, word) != words_.end();
}

bool Facts::matches(std::string_view text) const {
  std::call_once(compiling_, [this] {
    pattern_ = std::make_shared<const re2::RE2>(fmt::format("{}", fmt::join(words_, "|")), re2::RE2::Latin1);
  });
  return re2::RE2::PartialMatch({text.data(), text.size()}, *pattern_);
}

const Facts::Row* Facts::rowMatching(std::string_view text) const {
  std::call_once(compilingRows_, [this] {
    for (const Row& row : rows_)
      rowPatterns_.push_back(std::make_shared<const re2::RE2>(std::string(row.front()), re2::RE2::Latin1));
  });
  for (size_t row = 0; row < rows_.size(); ++row)
    if (re2::RE2::FullMatch({text.data(), text.size()}, *rowPatterns_[row])) return &rows_[row];
  return nullptr;
}

size_t positionOfWord(std::string_view word, std::string_view allWords) {
  const std::vector<std::string_view> words = split(allWords, ' ');
  const auto found = std::ranges::find(words, word);
  expect(found != words.end(), "a word among the facts that the program knows");
  return static_cast<size_t>(found - words.begin());
}

const Facts* findFacts(std::string_view file, std::string_view heading) {
  static const Sections kSections = findSections();
  const auto found = kSections.find({file, heading});
  return found == kSections.end() ? nullptr : &found->second.facts();
}

const Facts& facts(std::string_view file, std::string_view heading) {
  const Facts* found = findFacts(file, heading);
  if (!found)
    throw std::logic_error(fmt::format("a fault in Tensorloupe: {}.txt has no [{}]", file, heading));
  return *found;
}

}  // namespace loupe
