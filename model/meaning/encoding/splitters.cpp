#include "model/meaning/encoding/splitters.h"

#include <algorithm>

namespace loupe {
namespace {

struct Part {
  std::string_view text;
  bool isDelimiter = false;
};

/// The matches and what lies between them. The matches are the delimiters.
std::vector<Part> partsOf(std::string_view text, const Pattern& pattern) {
  std::vector<Part> parts;
  std::string_view rest = text;
  pattern.forEachMatch(text, [&](std::string_view match) {
    const auto skipped = static_cast<size_t>(match.data() - rest.data());
    if (skipped > 0) parts.push_back({rest.substr(0, skipped)});
    parts.push_back({match, true});
    rest.remove_prefix(skipped + match.size());
  });
  if (!rest.empty()) parts.push_back({rest});
  return parts;
}

bool areJoined(const Part& before, const Part& after, Delimiters delimiters) {
  switch (delimiters) {
    case Delimiters::MergedWithPrevious: return !before.isDelimiter && after.isDelimiter;
    case Delimiters::MergedWithNext: return before.isDelimiter && !after.isDelimiter;
    case Delimiters::Contiguous: return before.isDelimiter == after.isDelimiter;
    default: return false;
  }
}

void addWords(const Word& whole, const std::vector<Part>& parts, Delimiters delimiters, Words& words) {
  for (size_t first = 0, end = 0; first < parts.size(); first = end) {
    size_t length = parts[first].text.size();
    for (end = first + 1; end < parts.size() && areJoined(parts[end - 1], parts[end], delimiters); ++end)
      length += parts[end].text.size();
    if (length == 0 || (delimiters == Delimiters::Removed && parts[first].isDelimiter)) continue;
    const char* start = parts[first].text.data();
    words.push_back({{start, length}, whole.startsText && start == whole.text.data()});
  }
}

}  // namespace

Splitter splitAt(const Pattern& pattern, Delimiters delimiters) {
  return
      [=](const Word& word, Words& words) { addWords(word, partsOf(word.text, pattern), delimiters, words); };
}

Splitter splitBetween(const Pattern& pattern, Delimiters delimiters) {
  return [=](const Word& word, Words& words) {
    std::vector<Part> parts = partsOf(word.text, pattern);
    for (Part& part : parts) part.isDelimiter = !part.isDelimiter;
    addWords(word, parts, delimiters, words);
  };
}

Splitter rewrite(std::function<std::string(const Word&)> change) {
  return [change = std::move(change)](const Word& word, Words& words) {
    words.push_back({change(word), word.startsText});
  };
}

}  // namespace loupe
