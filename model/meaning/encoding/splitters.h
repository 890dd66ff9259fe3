#pragma once

#include <vector>

#include "model/meaning/encoding/pattern.h"

namespace loupe {

/// A part of a text on its way to becoming tokens. No token reaches across two.
struct Word {
  std::string text;
  bool startsText = false;
};

using Words = std::vector<Word>;
/// A step of a pre-tokenizer. It adds what it makes of one word.
using Splitter = std::function<void(const Word&, Words&)>;

/// What becomes of the parts that a pattern matches, named as in tokenizer.json.
enum class Delimiters : uint8_t { Removed, Isolated, MergedWithPrevious, MergedWithNext, Contiguous };

Splitter splitAt(const Pattern& pattern, Delimiters delimiters);
/// The parts between the matches are the delimiters.
Splitter splitBetween(const Pattern& pattern, Delimiters delimiters);
/// Keeps each word whole, and changes its text.
Splitter rewrite(std::function<std::string(const Word&)> change);

}  // namespace loupe
