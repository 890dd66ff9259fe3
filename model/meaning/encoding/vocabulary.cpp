#include "model/meaning/encoding/vocabulary.h"

#include <algorithm>
#include <bit>

#include "model/base/text/text.h"

namespace loupe {
namespace {

uint32_t hashOfText(std::string_view text) {
  return static_cast<uint32_t>(std::hash<std::string_view>()(text));
}

}  // namespace

TextIndex::TextIndex(int64_t capacity)
    : slots_(std::bit_ceil(static_cast<size_t>(capacity + capacity / 2 + 1))) {}

size_t TextIndex::slotFor(std::string_view text, uint32_t hash) const {
  for (size_t position = hash;; ++position) {
    position &= slots_.size() - 1;
    const Slot& slot = slots_[position];
    if (slot.number < 0) return position;
    if (slot.hash == hash && std::string_view(texts_).substr(slot.start, slot.length) == text)
      return position;
  }
}

void TextIndex::set(std::string_view text, int32_t number) {
  const uint32_t hash = hashOfText(text);
  slots_[slotFor(text, hash)] = {hash, number, static_cast<uint32_t>(texts_.size()),
                                 static_cast<uint32_t>(text.size())};
  texts_ += text;
}

std::optional<int32_t> TextIndex::find(std::string_view text) const {
  const int32_t number = slots_[slotFor(text, hashOfText(text))].number;
  return number < 0 ? std::nullopt : std::optional(number);
}

Vocabulary::Vocabulary(const Tokenizer& tokenizer)
    : ids_(tokenizer.size), ranks_(tokenizer.merges ? tokenizer.merges->size() : 0), types_(tokenizer.size) {
  if (tokenizer.hasScores) scores_.resize(tokenizer.size);
  for (TokenId id = 0; id < size(); ++id) {
    const Token token = tokenizer.at(id);
    types_[id] = token.type;
    if (tokenizer.hasScores) scores_[id] = toDouble(token.score.value_or(Scalar(0.0)));
    if (token.text.empty()) continue;
    if (token.isSpecial()) specials_.push_back({id, token});
    if (token.isOnlyAdded) continue;
    ids_.set(token.text, id);
    ++findable_;
    const auto longer = std::ranges::lower_bound(lengths_, token.text.size());
    if (longer == lengths_.end() || *longer != token.text.size()) lengths_.insert(longer, token.text.size());
  }
  if (tokenizer.merges) indexMerges(tokenizer);
}

void Vocabulary::indexMerges(const Tokenizer& tokenizer) {
  // Of a merge that is listed twice, llama.cpp takes the first rank and tokenizers the last.
  const bool firstCounts = !tokenizer.model.empty();
  const auto count = static_cast<int32_t>(tokenizer.merges->size());
  for (int32_t number = 0; number < count; ++number) {
    const int32_t rank = firstCounts ? count - 1 - number : number;
    const MetadataValue merge = tokenizer.merges->at(rank);
    if (const auto* text = std::get_if<std::string>(&merge)) ranks_.set(*text, rank);
  }
}

std::optional<TokenId> Vocabulary::findByte(char byte) const {
  return find(fmt::format("<0x{:02X}>", static_cast<uint8_t>(byte)));
}

std::optional<int32_t> Vocabulary::rankOfMerge(std::string_view left, std::string_view right) const {
  std::string merge;
  appendMerge(merge, left, right);
  return ranks_.find(merge);
}

}  // namespace loupe
