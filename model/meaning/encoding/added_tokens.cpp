#include "model/meaning/encoding/added_tokens.h"

#include <algorithm>
#include <span>

#include "model/base/text/text.h"
#include "model/base/text/unicode.h"

namespace loupe {
namespace {

bool isWordCharacter(char32_t code) {
  return containsAny(categoryOf(code), "L M Nd Nl Pc") || code == U'\u200C' || code == U'\u200D';
}

bool standsAlone(std::string_view before, std::string_view after) {
  return (before.empty() || !isWordCharacter(lastCharacter(before).code)) &&
         (after.empty() || !isWordCharacter(firstCharacter(after).code));
}

}  // namespace

AddedTokens::AddedTokens(std::vector<AddedToken> tokens, Rule rule)
    : tokens_(std::move(tokens)), rule_(rule) {
  // One that starts or ends within a character would leave invalid text beside it.
  std::erase_if(tokens_, [](const AddedToken& token) { return token.text.empty() || !isUtf8(token.text); });
  std::ranges::stable_sort(tokens_, {}, &AddedToken::text);
  for (const AddedToken& token : tokens_) startsToken_[static_cast<uint8_t>(token.text.front())] = true;
}

void AddedTokens::addOccurrencesAt(std::string_view text, size_t start,
                                   std::vector<Occurrence>& found) const {
  if (!startsToken_[static_cast<uint8_t>(text[start])]) return;
  std::span candidates(tokens_);
  for (size_t length = 0; !candidates.empty() && start + length < text.size(); ++length) {
    // A token that has ended sorts before those that go on.
    const auto nextByte = [&](const AddedToken& token) {
      return length < token.text.size() ? static_cast<uint8_t>(token.text[length]) : -1;
    };
    candidates =
        std::ranges::equal_range(candidates, static_cast<uint8_t>(text[start + length]), {}, nextByte);
    if (!candidates.empty() && candidates.front().text.size() == length + 1)
      found.push_back({start, &candidates.front()});
  }
}

std::vector<AddedTokens::Occurrence> AddedTokens::leftmostIn(std::string_view text) const {
  std::vector<Occurrence> chosen;
  std::vector<Occurrence> here;
  for (size_t start = 0; start < text.size(); here.clear()) {
    addOccurrencesAt(text, start, here);
    if (here.empty()) {
      ++start;
      continue;
    }
    const Occurrence& longest = here.back();
    if (!longest.token->isSingleWord || standsAlone(text.substr(0, start), text.substr(longest.end())))
      chosen.push_back(longest);
    start = longest.end();
  }
  return chosen;
}

std::vector<AddedTokens::Occurrence> AddedTokens::longestIn(std::string_view text) const {
  std::vector<Occurrence> all;
  for (size_t start = 0; start < text.size(); ++start) addOccurrencesAt(text, start, all);
  std::ranges::stable_sort(all, std::greater(),
                           [](const Occurrence& each) { return each.token->text.size(); });
  std::vector<Occurrence> chosen;
  std::vector<bool> isTaken(text.size());
  for (const Occurrence& occurrence : all) {
    // What was taken before is no shorter, so it cannot lie wholly within this one.
    if (isTaken[occurrence.start] || isTaken[occurrence.end() - 1]) continue;
    const auto [start, end] = reachOf(occurrence, text, 0);
    for (size_t byte = start; byte < end; ++byte) isTaken[byte] = true;
    chosen.push_back(occurrence);
  }
  std::ranges::sort(chosen, {}, &Occurrence::start);
  return chosen;
}

bool AddedTokens::isSpace(char32_t code) const {
  return isWhiteSpace(code) && (code < 0x80 || rule_ == Rule::Leftmost);
}

std::pair<size_t, size_t> AddedTokens::reachOf(const Occurrence& occurrence, std::string_view text,
                                               size_t earliest) const {
  size_t start = occurrence.start;
  while (occurrence.token->stripsLeft && start > earliest &&
         isSpace(lastCharacter(text.substr(0, start)).code))
    start -= lastCharacter(text.substr(0, start)).bytes.size();
  size_t end = occurrence.end();
  while (occurrence.token->stripsRight && end < text.size() && isSpace(firstCharacter(text.substr(end)).code))
    end += firstCharacter(text.substr(end)).bytes.size();
  return {start, end};
}

std::vector<Fragment> AddedTokens::cut(std::string_view text) const {
  std::vector<Fragment> fragments;
  size_t done = 0;
  for (const Occurrence& occurrence : rule_ == Rule::Leftmost ? leftmostIn(text) : longestIn(text)) {
    const auto [start, end] = reachOf(occurrence, text, done);
    if (start > done) fragments.push_back({.text = text.substr(done, start - done)});
    fragments.push_back({occurrence.token->id});
    done = end;
  }
  if (done < text.size()) fragments.push_back({.text = text.substr(done)});
  return fragments;
}

}  // namespace loupe
