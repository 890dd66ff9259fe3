#include "model/meaning/encoding/splitters.h"

#include <algorithm>

namespace loupe {
namespace {

struct Stretch {
  std::string_view text;
  bool isDelimiter = false;
};

/// The matches and what lies between them. The matches are the delimiters.
std::vector<Stretch> stretchesOf(std::string_view text, const Pattern& pattern) {
  std::vector<Stretch> stretches;
  std::string_view rest = text;
  pattern.forEachMatch(text, [&](std::string_view match) {
    const auto skipped = static_cast<size_t>(match.data() - rest.data());
    if (skipped > 0) stretches.push_back({rest.substr(0, skipped)});
    stretches.push_back({match, true});
    rest.remove_prefix(skipped + match.size());
  });
  if (!rest.empty()) stretches.push_back({rest});
  return stretches;
}

bool areJoined(const Stretch& before, const Stretch& after, Delimiters delimiters) {
  switch (delimiters) {
    case Delimiters::MergedWithPrevious: return !before.isDelimiter && after.isDelimiter;
    case Delimiters::MergedWithNext: return before.isDelimiter && !after.isDelimiter;
    case Delimiters::Contiguous: return before.isDelimiter == after.isDelimiter;
    default: return false;
  }
}

void addWords(const Word& whole, const std::vector<Stretch>& stretches, Delimiters delimiters, Words& words) {
  for (size_t first = 0, end = 0; first < stretches.size(); first = end) {
    size_t length = stretches[first].text.size();
    for (end = first + 1; end < stretches.size() && areJoined(stretches[end - 1], stretches[end], delimiters);
         ++end)
      length += stretches[end].text.size();
    if (length == 0 || (delimiters == Delimiters::Removed && stretches[first].isDelimiter)) continue;
    const char* start = stretches[first].text.data();
    words.push_back({{start, length}, whole.startsText && start == whole.text.data()});
  }
}

}  // namespace

Splitter splitAt(const Pattern& pattern, Delimiters delimiters) {
  return [=](const Word& word, Words& words) {
    addWords(word, stretchesOf(word.text, pattern), delimiters, words);
  };
}

Splitter splitBetween(const Pattern& pattern, Delimiters delimiters) {
  return [=](const Word& word, Words& words) {
    std::vector<Stretch> stretches = stretchesOf(word.text, pattern);
    for (Stretch& stretch : stretches) stretch.isDelimiter = !stretch.isDelimiter;
    addWords(word, stretches, delimiters, words);
  };
}

Splitter rewrite(std::function<std::string(const Word&)> change) {
  return [change = std::move(change)](const Word& word, Words& words) {
    words.push_back({change(word), word.startsText});
  };
}

}  // namespace loupe
