#include "model/meaning/encoding/folder_encoder.h"

#include <algorithm>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/encoding/json_steps.h"
#include "model/meaning/tokenizer/chat_settings.h"
#include "model/meaning/tokenizer/sentencepiece.h"

namespace loupe {
namespace {

JsonTree stepsOf(const Tokenizer& tokenizer) {
  return JsonTree::parse(*tokenizer.steps, "tokenizer.json");
}

TokenId idIn(const JsonTree& node) {
  const int64_t id = statedWhole(node.value).value_or(-1);
  if (id < 0 || id > INT32_MAX) throw Error("the post_processor in tokenizer.json has a faulty id");
  return static_cast<TokenId>(id);
}

Framing framingOfTemplate(const JsonTree& processor) {
  Framing framing;
  TokenIds* side = &framing.before;
  for (const JsonTree& piece : processor["single"].items) {
    if (!piece["Sequence"].items.empty()) {
      if (std::exchange(side, &framing.after) == side)
        throw UnknownTokenizer("tokenizer.json repeats each text");
      continue;
    }
    for (const JsonTree& id : processor["special_tokens"][piece["SpecialToken"]["id"].text()]["ids"].items)
      side->push_back(idIn(id));
  }
  return framing;
}

/// Each step frames what the steps before it have made.
void addFraming(const JsonTree& processor, Framing& framing) {
  const std::string_view type = processor["type"].text();
  Framing added;
  if (type == "TemplateProcessing") {
    added = framingOfTemplate(processor);
  } else if (type == "BertProcessing" || type == "RobertaProcessing") {
    // Each is a token's text and its id.
    if (processor["cls"].items.size() != 2 || processor["sep"].items.size() != 2)
      throw Error("the post_processor in tokenizer.json lacks a token");
    added = {{idIn(processor["cls"].items[1])}, {idIn(processor["sep"].items[1])}};
  } else if (!processor.items.empty() && !isAmong(type, "ByteLevel Sequence")) {
    throw UnknownTokenizer("tokenizer.json has a post_processor of the type '{}', which is not known here",
                           printable(type, 50));
  }
  for (const JsonTree& step : processor["processors"].items) addFraming(step, framing);
  framing.before.insert(framing.before.begin(), added.before.begin(), added.before.end());
  framing.after.insert(framing.after.end(), added.after.begin(), added.after.end());
}

WordModel pairEncodingOf(const JsonTree& model, const VocabularyPtr& vocabulary, Fallback fallback) {
  if (statedNumber(model["dropout"].value).value_or(0) > 0)
    throw UnknownTokenizer("tokenizer.json sets a dropout, so its ids are drawn at random");
  fallback.fusesUnknown = flagOr(model["fuse_unk"], false);
  PairEncoding options{.fallback = fallback,
                       .prefix = std::string(model["continuing_subword_prefix"].text()),
                       .suffix = std::string(model["end_of_word_suffix"].text())};
  options.dropsUnknownFirst =
      !fallback.unknown && fallback.bytes == Fallback::Bytes::Never && options.prefix.empty();
  if (flagOr(model["ignore_merges"], false))
    options.takesWhole = [](std::string_view /*word*/) { return true; };
  return mergeByRank(vocabulary, std::move(options));
}

WordModel wordModelOf(const JsonTree& model, const Tokenizer& tokenizer, const VocabularyPtr& vocabulary) {
  std::string_view type = model["type"].text();
  // Older files leave the type out.
  if (type.empty() && tokenizer.merges) type = "BPE";
  if (type.empty() && tokenizer.hasScores) type = "Unigram";
  if (type.empty()) type = statedWhole(model["max_input_chars_per_word"].value) ? "WordPiece" : "WordLevel";

  Fallback fallback{.unknown = vocabulary->find(model["unk_token"].text())};
  if (flagOr(model["byte_fallback"], false)) fallback.bytes = Fallback::Bytes::IfAllAreTokens;
  if (type == "BPE") return pairEncodingOf(model, vocabulary, fallback);
  if (type == "Unigram") {
    const int64_t unknown = statedWhole(model["unk_id"].value).value_or(-1);
    if (unknown >= 0 && unknown < vocabulary->size()) fallback.unknown = unknown;
    return mostLikelyPieces(vocabulary, fallback, TokenTypes::Ignored);
  }
  if (type == "WordPiece")
    return longestPieces(
        vocabulary, {.unknown = fallback.unknown,
                     .prefixOfLater = std::string(model["continuing_subword_prefix"].text()),
                     .mostCharacters = statedWhole(model["max_input_chars_per_word"].value).value_or(100)});
  if (type != "WordLevel")
    throw UnknownTokenizer("tokenizer.json has a model of the type '{}', which is not known here",
                           printable(type, 50));
  return [vocabulary, unknown = fallback.unknown](std::string_view word, TokenIds& ids) {
    const std::optional<TokenId> own = vocabulary->find(word);
    if (const auto id = own ? own : unknown) ids.push_back(*id);
  };
}

void addAddedTokens(const JsonTree& listed, Encoder& encoder) {
  std::vector<AddedToken> plain;
  std::vector<AddedToken> normalised;
  // tokenizers pays no heed to the ids in the file, and numbers each new token on from the vocabulary.
  TokenId nextId = encoder.vocabulary->countFindable();
  for (const JsonTree& entry : listed.items) {
    const std::string text(entry["content"].text());
    if (text.empty()) continue;
    const std::optional<TokenId> known = encoder.vocabulary->find(text);
    AddedToken token{known ? *known : nextId++, text, flagOr(entry["lstrip"], false),
                     flagOr(entry["rstrip"], false), flagOr(entry["single_word"], false)};
    const bool isNormalised = flagOr(entry["normalized"], false);
    if (isNormalised) token.text = encoder.normalise(text);
    (isNormalised ? normalised : plain).push_back(std::move(token));
  }
  encoder.addedTokens = AddedTokens(std::move(plain));
  encoder.normalisedTokens = AddedTokens(std::move(normalised));
}

void followTokenizerJson(const Tokenizer& tokenizer, Encoder& encoder) {
  const JsonTree steps = stepsOf(tokenizer);
  addNormalisers(steps["normalizer"], encoder.normalisers);
  addSplitters(steps["pre_tokenizer"], encoder.splitters);
  encoder.model = wordModelOf(steps["model"], tokenizer, encoder.vocabulary);
  addFraming(steps["post_processor"], encoder.framing.emplace());
  addAddedTokens(steps["added_tokens"], encoder);
}

/// A file that holds only a vocabulary, with what its class in transformers adds.
class LoneFile {
public:
  LoneFile(const Tokenizer& tokenizer, const Checkpoint& checkpoint, const SideFiles& files)
      : tokenizer_(tokenizer),
        checkpoint_(checkpoint),
        files_(files),
        settings_(files.settings("tokenizer_config.json")) {}

  void followVocabTxt(Encoder& encoder) const {
    rowOfClass(facts("pre_tokenizers", "classes of vocab.txt"));
    const std::map<std::string, std::string> stated = specialTokensOf(files_);
    const auto idOf = [&](const char* key, std::string_view usual) {
      const auto id = encoder.vocabulary->find(stated.contains(key) ? stated.at(key) : usual);
      if (!id) throw UnknownTokenizer("vocab.txt has no {}, so it is not known how it is used", key);
      return *id;
    };
    const bool lowers = flagOr(settings_["do_lower_case"], true);
    encoder.normalisers = {
        normaliseForBert({.spacesChinese = flagOr(settings_["tokenize_chinese_chars"], true),
                          .stripsAccents = flagOr(settings_["strip_accents"], lowers),
                          .lowers = lowers})};
    addBertSplitters(encoder.splitters);
    encoder.model =
        longestPieces(encoder.vocabulary,
                      {.unknown = idOf("unk_token", "[UNK]"), .prefixOfLater = "##", .mostCharacters = 100});
    encoder.framing = {{idOf("cls_token", "[CLS]")}, {idOf("sep_token", "[SEP]")}};
    addSpecialTokens(encoder, {"[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"});
  }

  void followSentencePiece(Encoder& encoder) const {
    const Facts::Row* row = rowOfClass(facts("pre_tokenizers", "classes of SentencePiece"));
    SentencePieceRules rules;
    files_.read(tokenizer_.origin, [&](std::string_view bytes) { rules = readSentencePieceRules(bytes); });
    if (rules.kind == SentencePieceRules::Kind::Other)
      throw UnknownTokenizer("{} is a kind of SentencePiece model that is not known here", tokenizer_.origin);
    encoder.library = Encoder::Library::SentencePiece;
    encoder.normalisers = {
        mapAndMarkSpaces(CharacterMap(rules.characterMap), {rules.addsPrefix, rules.collapsesSpaces})};
    Fallback fallback{
        .bytes = rules.fallsBackOnBytes ? Fallback::Bytes::IfAllAreTokens : Fallback::Bytes::Never,
        .fusesUnknown = true};
    for (const auto& [id, token] : encoder.vocabulary->specials())
      if (token.type == TokenType::Unknown) fallback.unknown = id;
    encoder.model = rules.kind == SentencePieceRules::Kind::Unigram
                        ? mostLikelyPieces(encoder.vocabulary, fallback, TokenTypes::Heeded)
                        : mergeByScore(encoder.vocabulary, fallback);
    if (row) encoder.framing = {framingToken(kBos, *row, encoder), framingToken(kEos, *row, encoder)};
    addSpecialTokens(encoder, {});
  }

private:
  /// Null if no file names a class or a type. Other classes than those listed may do anything to a text.
  const Facts::Row* rowOfClass(const Facts& classes) const {
    std::string name = tokenizerClassOf(files_);
    if (name.empty()) name = lowerCase(files_.settings("config.json")["model_type"].text());
    if (name.empty()) return nullptr;
    for (const Facts::Row& row : classes.rows())
      if (row.front() == name) return &row;
    throw UnknownTokenizer("there is no tokenizer.json, and it is not known how the class for {} uses {}",
                           printable(name, 50), tokenizer_.origin);
  }

  TokenIds framingToken(const TokenRole& role, const Facts::Row& row, const Encoder& encoder) const {
    const bool isUsual = std::ranges::count(row, role.inFiles) > 0;
    if (!flagOr(settings_[fmt::format("add_{}_token", role.inFiles)], isUsual)) return {};
    const std::vector<StatedToken> stated = tokensFor(role, checkpoint_, files_, tokenizer_);
    if (!stated.empty()) return {static_cast<TokenId>(stated.front().id)};
    const auto usual = encoder.vocabulary->find(role.title == kBos.title ? "<s>" : "</s>");
    if (!usual) throw UnknownTokenizer("no file names the {} token", role.title);
    return {*usual};
  }

  /// SentencePiece finds its user-defined pieces in the normalised text, and so does BERT's class its added
  /// words.
  static void addSpecialTokens(Encoder& encoder, std::initializer_list<const char*> usual) {
    std::vector<AddedToken> plain;
    std::vector<AddedToken> normalised;
    for (const auto& [id, token] : encoder.vocabulary->specials()) {
      const bool isWord = token.type == TokenType::UserDefined;
      if (isWord && encoder.library == Encoder::Library::Tokenizers)
        normalised.push_back({id, encoder.normalise(token.text)});
      else
        (isWord && !token.isOnlyAdded ? normalised : plain).push_back({id, token.text});
    }
    for (const char* text : usual)
      if (const auto id = encoder.vocabulary->find(text)) plain.push_back({*id, text});
    encoder.addedTokens = AddedTokens(std::move(plain));
    encoder.normalisedTokens = AddedTokens(std::move(normalised));
  }

  const Tokenizer& tokenizer_;
  const Checkpoint& checkpoint_;
  const SideFiles& files_;
  const JsonTree& settings_;
};

}  // namespace

Encoder folderEncoder(const Tokenizer& tokenizer, const Checkpoint& checkpoint, const SideFiles& files) {
  if (files.hasFailed("tokenizer.json")) throw UnknownTokenizer("tokenizer.json cannot be read");
  if (tokenizer.origin == "vocab.json")
    throw UnknownTokenizer("there is no tokenizer.json, and vocab.json does not say how text is split");
  Encoder encoder{.vocabulary = std::make_shared<const Vocabulary>(tokenizer)};
  if (tokenizer.steps)
    followTokenizerJson(tokenizer, encoder);
  else if (tokenizer.origin == "vocab.txt")
    LoneFile(tokenizer, checkpoint, files).followVocabTxt(encoder);
  else
    LoneFile(tokenizer, checkpoint, files).followSentencePiece(encoder);
  return encoder;
}

std::string characterMapOf(const Tokenizer& tokenizer, const SideFiles& files) {
  if (tokenizer.steps) return characterMapIn(stepsOf(tokenizer)["normalizer"]);
  std::string map;
  if (tokenizer.origin.ends_with(".model"))
    files.read(tokenizer.origin,
               [&](std::string_view bytes) { map = readSentencePieceRules(bytes).characterMap; });
  return map;
}

}  // namespace loupe
