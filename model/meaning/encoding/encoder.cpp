#include "model/meaning/encoding/encoder.h"

#include <algorithm>
#include <unordered_map>

#include "model/base/tensor/limits.h"
#include "model/base/text/unicode.h"

namespace loupe {

std::string Encoder::normalise(std::string_view text) const {
  std::string result(text);
  for (const Normaliser& step : normalisers) {
    result = step(result);
    limits::kNormalisedBytes.enforce(result.size());
  }
  return result;
}

void Encoder::encodeWords(Word whole, TokenIds& ids, const Work& work) const {
  Words words;
  words.push_back(std::move(whole));
  for (const Splitter& splitter : splitters) {
    Words finer;
    finer.reserve(words.size());
    for (const Word& word : words) {
      work.throwIfStopped();
      splitter(word, finer);
    }
    words = std::move(finer);
    uint64_t bytes = 0;
    for (const Word& word : words) bytes += word.text.size();
    limits::kNormalisedBytes.enforce(bytes);
  }
  // Most words of a long text have come before. For each, this has where its ids start and end.
  std::unordered_map<std::string_view, std::pair<size_t, size_t>> known;
  for (const Word& word : words) {
    work.throwIfStopped();
    const auto [entry, isNew] = known.try_emplace(word.text, ids.size(), 0);
    auto& [start, end] = entry->second;
    if (isNew) {
      model(word.text, ids);
      end = ids.size();
    } else {
      ids.resize(ids.size() + end - start);
      std::copy_n(ids.data() + start, end - start, ids.data() + ids.size() - (end - start));
    }
  }
}

TokenIds Encoder::encode(std::string_view text, const Work& work) const {
  limits::kPromptBytes.enforce(text.size());
  const std::string valid = asValidUtf8(text);
  TokenIds ids;
  for (const Fragment& outer : addedTokens.cut(valid)) {
    if (outer.token) {
      ids.push_back(*outer.token);
      continue;
    }
    const std::string normal = normalise(outer.text);
    for (const Fragment& inner : normalisedTokens.cut(normal)) {
      const bool startsText = outer.text.data() == valid.data() && inner.text.data() == normal.data();
      if (inner.token)
        ids.push_back(*inner.token);
      else
        encodeWords({std::string(inner.text), startsText}, ids, work);
    }
  }
  return ids;
}

TokenIds Encoder::encodeFramed(std::string_view text, const Work& work) const {
  TokenIds ids = encode(text, work);
  if (!framing) return ids;
  ids.insert(ids.begin(), framing->before.begin(), framing->before.end());
  ids.insert(ids.end(), framing->after.begin(), framing->after.end());
  return ids;
}

std::string_view Encoder::libraryName() const {
  return std::array{"tokenizers", "llama.cpp", "SentencePiece"}[static_cast<size_t>(library)];
}

}  // namespace loupe
