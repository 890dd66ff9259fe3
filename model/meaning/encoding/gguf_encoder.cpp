#include "model/meaning/encoding/gguf_encoder.h"

#include <algorithm>
#include <span>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/base/text/unicode.h"
#include "model/meaning/encoding/json_steps.h"

namespace loupe {
namespace {

/// A row of resources/facts/pre_tokenizers.txt, which explains the steps.
struct PreTokenizer {
  std::span<const std::string_view> names;
  std::span<const std::string_view> steps;

  explicit PreTokenizer(const Facts::Row& row) {
    const auto sign = std::ranges::find(row, "=");
    names = {row.begin(), sign};
    steps = {sign + 1, row.end()};
  }

  bool has(std::string_view step) const { return std::ranges::count(steps, step) > 0; }
};

PreTokenizer preTokenizerNamed(std::string_view name) {
  for (const Facts::Row& row : facts("pre_tokenizers", "pre-tokenizers").rows())
    if (const PreTokenizer each(row); std::ranges::count(each.names, name) > 0) return each;
  throw UnknownTokenizer("the pre-tokenizer '{}' is not known here", printable(name, 50));
}

const MetadataValue* tokenizerKey(const Checkpoint& gguf, std::string_view key,
                                  const TokenizerKeys& instead) {
  const auto changed = instead.find(key);
  return changed != instead.end() ? &changed->second
                                  : gguf.findMetadata(fmt::format("tokenizer.ggml.{}", key));
}

/// Whether a kind of tokenizer adds these tokens where the file does not say.
struct FramingDefaults {
  bool addsBos = false;
  bool addsEos = false;
};

class GgufEncoderMaker {
public:
  GgufEncoderMaker(const Checkpoint& gguf, VocabularyPtr vocabulary, const TokenizerKeys& instead)
      : gguf_(gguf), instead_(instead), encoder_{Encoder::Library::LlamaCpp, std::move(vocabulary)} {}

  Encoder make() {
    const std::string_view model = textOf("model");
    if (model == "llama")
      useSentencePieceBpe();
    else if (model == "gpt2" || model == "gemma4")
      usePairEncoding(model == "gemma4" ? model : textOf("pre"));
    else if (model == "bert")
      useWordPiece();
    else if (model == "t5")
      useUnigram();
    else
      throw UnknownTokenizer("it is not known here how llama.cpp runs a '{}' tokenizer",
                             printable(model, 50));
    encoder_.addedTokens = AddedTokens(specialTokens(), AddedTokens::Rule::Longest);
    return std::move(encoder_);
  }

private:
  const MetadataValue* valueOf(std::string_view key) const { return tokenizerKey(gguf_, key, instead_); }

  std::string_view textOf(std::string_view key) const {
    const auto* text = std::get_if<std::string>(valueOf(key));
    return text ? std::string_view(*text) : "";
  }

  bool flagOf(std::string_view key, bool otherwise) const {
    const MetadataValue* value = valueOf(key);
    const auto* flag = std::get_if<bool>(value);
    if (value && !flag) throw Error("tokenizer.ggml.{} is no bool, so llama.cpp refuses the file", key);
    return flag ? *flag : otherwise;
  }

  std::optional<TokenId> idOf(std::string_view role) const {
    return ggufTokenFor(gguf_, role, encoder_.vocabulary->size(), instead_);
  }

  TokenId requiredId(std::string_view role) const {
    const std::optional<TokenId> id = idOf(role);
    if (!id) throw Error("each text is to get a token, but tokenizer.ggml.{}_token_id names none", role);
    return *id;
  }

  Framing framingFrom(const FramingDefaults& defaults) const {
    Framing framing;
    if (flagOf("add_bos_token", defaults.addsBos)) framing.before = {requiredId("bos")};
    if (flagOf("add_eos_token", defaults.addsEos)) framing.after = {requiredId("eos")};
    return framing;
  }

  void useSentencePieceBpe() {
    encoder_.normalisers = {mapAndMarkSpaces(
        CharacterMap(""), {.addsPrefix = flagOf("add_space_prefix", true), .collapses = false})};
    encoder_.model = mergeByScore(encoder_.vocabulary, {Fallback::Bytes::Always});
    encoder_.framing = framingFrom({.addsBos = true});
  }

  void addSplitter(std::string_view step) {
    const Facts& patterns = facts("pre_tokenizers", "patterns");
    const std::string mark(kSpaceMark);
    if (step == "+marked_words") {
      encoder_.splitters.push_back(rewrite([mark](const Word& word) {
        return word.text.starts_with(mark) || word.text.starts_with('\n') ? word.text : mark + word.text;
      }));
      encoder_.splitters.push_back(splitAt(Pattern::ofText(mark), Delimiters::MergedWithNext));
    } else if (!step.starts_with('+')) {
      encoder_.splitters.push_back(splitAt(Pattern(patterns.rowOf(step).back()), Delimiters::Isolated));
    }
  }

  void usePairEncoding(std::string_view name) {
    const PreTokenizer pre = preTokenizerNamed(name.empty() ? "default" : name);
    const bool marksSpaces = pre.has("+space_marks");
    if (marksSpaces)
      encoder_.normalisers = {[](std::string_view text) { return withSpacesAs(kSpaceMark, text); }};
    if (textOf("metaspace.prepend_scheme") == "first")
      encoder_.splitters.push_back(rewrite([](const Word& word) {
        return word.startsText && !word.text.starts_with(kSpaceMark) ? std::string(kSpaceMark) + word.text
                                                                     : word.text;
      }));
    for (const std::string_view step : pre.steps) addSplitter(step);
    if (!marksSpaces)
      encoder_.splitters.push_back(rewrite([](const Word& word) { return withStandIns(word.text); }));

    PairEncoding options{.fallback = {marksSpaces ? Fallback::Bytes::Always : Fallback::Bytes::Never}};
    if (pre.has("+whole_words")) options.takesWhole = [](std::string_view /*word*/) { return true; };
    if (pre.has("+whole_line_breaks"))
      options.takesWhole = [](std::string_view word) { return word.starts_with('\n'); };
    encoder_.model = mergeByRank(encoder_.vocabulary, std::move(options));

    Framing framing = framingFrom({.addsBos = pre.has("+bos")});
    if (pre.has("+always_bos")) framing.before = {requiredId("bos")};
    encoder_.framing = std::move(framing);
  }

  void useWordPiece() {
    const bool lowers = flagOf("normalizer.lowercase", true);
    encoder_.normalisers = {normaliseForGgmlBert(
        {.stripsAccents = flagOf("normalizer.strip_accents", lowers), .lowers = lowers})};
    addBertSplitters(encoder_.splitters);
    encoder_.model = longestPieces(encoder_.vocabulary, {idOf("unknown"), std::string(kSpaceMark)});
    encoder_.framing = {{requiredId("bos")}, {requiredId("seperator")}};
  }

  void useUnigram() {
    if (flagOf("normalizer.nfc", false))
      encoder_.normalisers.emplace_back(
          [](std::string_view text) { return normalised(text, NormalForm::Nfc); });
    const bool collapses = flagOf("remove_extra_whitespaces", false);
    const std::string_view otherMap = textOf(kCharacterMapKey);
    encoder_.normalisers.push_back(
        mapAndMarkSpaces(CharacterMap(otherMap.empty() ? characterMapOf(gguf_) : std::string(otherMap)),
                         {.addsPrefix = collapses || flagOf("add_space_prefix", false),
                          .collapses = collapses,
                          .prefixesBlank = false}));
    encoder_.model = mostLikelyPieces(encoder_.vocabulary, {.unknown = idOf("unknown"), .fusesUnknown = true},
                                      TokenTypes::Heeded);
    encoder_.framing = framingFrom({.addsEos = true});
  }

  std::vector<AddedToken> specialTokens() const {
    const Vocabulary& vocabulary = *encoder_.vocabulary;
    std::vector<AddedToken> tokens;
    for (const auto& [id, token] : vocabulary.specials()) tokens.push_back({id, token.text});
    for (const std::string_view text : facts("tokens", "always special in llama.cpp").words())
      if (const auto id = vocabulary.find(text); id && std::ranges::count(tokens, *id, &AddedToken::id) == 0)
        tokens.push_back({*id, std::string(text)});
    const auto isToken = [&](std::string_view text) { return vocabulary.find(text).has_value(); };
    for (const Facts::Row& row : facts("tokens", "ordinary in llama.cpp").rows())
      if (std::any_of(row.begin() + 1, row.end(), isToken))
        std::erase_if(tokens, [&](const AddedToken& token) { return token.text == row.front(); });
    markStripping(tokens);
    return tokens;
  }

  void markStripping(std::vector<AddedToken>& tokens) const {
    const Facts::Row* rule = strippingRuleOf(gguf_);
    if (!rule) return;
    const std::string_view side = (*rule)[2];
    for (AddedToken& token : tokens) {
      const bool isListed = std::count(rule->begin() + 3, rule->end(), token.text) > 0;
      token.stripsLeft = side == "before" && isListed;
      token.stripsRight = side == "after-all-but" && !isListed;
    }
  }

  const Checkpoint& gguf_;
  const TokenizerKeys& instead_;
  Encoder encoder_;
};

}  // namespace

Encoder ggufEncoder(const Checkpoint& gguf, VocabularyPtr vocabulary, const TokenizerKeys& instead) {
  return GgufEncoderMaker(gguf, std::move(vocabulary), instead).make();
}

std::optional<TokenId> ggufTokenFor(const Checkpoint& gguf, std::string_view role, int64_t tokens,
                                    const TokenizerKeys& instead) {
  const MetadataValue* stated = tokenizerKey(gguf, fmt::format("{}_token_id", role), instead);
  if (const int64_t id = stated ? wholeNumber(*stated).value_or(-1) : -1; id >= 0 && id < tokens) return id;
  const auto* kind = std::get_if<std::string>(tokenizerKey(gguf, "model", instead));
  for (const Facts::Row& row : facts("llama_cpp", "default tokens").rows()) {
    const TokenId id = parseNumber<TokenId>(row[2]).value_or(0);
    if (kind && row[0] == *kind && row[1] == role && id < tokens) return id;
  }
  return std::nullopt;
}

const Facts::Row* strippingRuleOf(const Checkpoint& gguf) {
  for (const Facts::Row& row : facts("tokens", "strip spaces in llama.cpp").rows()) {
    const auto* stated = std::get_if<std::string>(gguf.findMetadata(row[0]));
    const std::string value = stated ? lowerCase(*stated) : "";
    const auto isNamed = [&](std::string_view part) { return value.find(part) != std::string::npos; };
    if (std::ranges::any_of(split(row[1], '|'), isNamed)) return &row;
  }
  return nullptr;
}

std::vector<std::vector<std::string_view>> preTokenizerNames() {
  std::vector<std::vector<std::string_view>> groups;
  for (const Facts::Row& row : facts("pre_tokenizers", "pre-tokenizers").rows()) {
    const PreTokenizer each(row);
    groups.emplace_back(each.names.begin(), each.names.end());
  }
  return groups;
}

std::string characterMapOf(const Checkpoint& gguf) {
  const auto* array = std::get_if<MetadataArrayPtr>(gguf.findMetadata("tokenizer.ggml.precompiled_charsmap"));
  std::string bytes;
  for (int64_t index = 0; array && index < (*array)->size(); ++index)
    bytes += static_cast<char>(wholeNumber((*array)->at(index)).value_or(0));
  return bytes;
}

}  // namespace loupe
