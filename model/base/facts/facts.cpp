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

/// By file and heading.
using Sections = std::map<std::pair<std::string_view, std::string_view>, Facts>;

Sections readSections() {
  std::map<Sections::key_type, std::vector<Facts::Row>> rows;
  for (const auto& [file, text] : builtInFactFiles()) {
    std::string_view heading;
    for (const std::string_view line : split(text, '\n'))
      if (line.starts_with('['))
        heading = line.substr(1, line.size() - 2);
      else if (!line.empty() && !line.starts_with('#'))
        rows[{file, heading}].push_back(split(line, ' '));
  }
  Sections sections;
  for (auto& [place, ofSection] : rows) sections.try_emplace(place, std::move(ofSection));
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

const Facts* findFacts(std::string_view file, std::string_view heading) {
  static const Sections kSections = readSections();
  const auto found = kSections.find({file, heading});
  return found == kSections.end() ? nullptr : &found->second;
}

const Facts& facts(std::string_view file, std::string_view heading) {
  const Facts* found = findFacts(file, heading);
  if (!found)
    throw std::logic_error(fmt::format("a fault in Tensorloupe: {}.txt has no [{}]", file, heading));
  return *found;
}

}  // namespace loupe
