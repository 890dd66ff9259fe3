#include "model/answers/compare/settings/tokenizer_changes.h"

#include <algorithm>

#include "model/answers/compare/settings/prompt_changes.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/tokenizer/chat_settings.h"

namespace loupe {
namespace {

/// How many tokens something holds for, and the first of them.
struct Tally {
  int64_t count = 0;
  std::string first;
  Edits fix;

  void add(int64_t id, const Token& before, std::string_view after) {
    if (count++ == 0) first = fmt::format("token {}, '{}', is now {}", id, printable(before.text, 60), after);
  }
};

std::string quoted(const Tokenizer& tokenizer, int64_t id) {
  return id < tokenizer.size ? fmt::format("'{}'", printable(tokenizer.at(id).text, 60)) : "absent";
}

/// The tokenizer that has the scores which a converter would take, if the model has any.
std::optional<Tokenizer> scoredTokenizerOf(const Model& model, const Tokenizer& tokenizer) {
  if (tokenizer.hasScores) return tokenizer;
  std::optional<Tokenizer> pieces = readLoneTokenizer(model.sideFiles(), "tokenizer.model");
  return pieces && pieces->hasScores ? pieces : std::nullopt;
}

/// Whether both are GGUF files with the same keys for their tokenizers.
bool haveOneSetOfKeys(const Checkpoint& first, const Checkpoint& second) {
  const auto keysOf = [](const Checkpoint& gguf) {
    auto keys = std::make_shared<std::vector<MetadataEntry>>();
    std::ranges::copy_if(gguf.metadata, std::back_inserter(*keys),
                         [](const MetadataEntry& entry) { return entry.key.starts_with("tokenizer.ggml."); });
    return keys;
  };
  return first.isGguf() && second.isGguf() &&
         findMetadataDifferences({keysOf(first), keysOf(second)}).empty();
}

/// Of tokenizer_config.json. Nothing if it is not stated, and the class's default is not known.
std::optional<bool> switchOf(const Model& model, std::string_view key) {
  const JsonTree& settings = model.sideFiles().settings("tokenizer_config.json");
  if (const std::optional<bool> stated = statedFlag(settings[key].value)) return stated;
  if (settings["tokenizer_class"].text().find("BertTokenizer") == std::string_view::npos) return std::nullopt;
  for (const Facts::Row& row : facts("tokens", "defaults of BERT's switches").rows())
    if (row.front() == key) return row.back() == "true" ? true : switchOf(model, row.back());
  return std::nullopt;
}

/// transformers adds these as it loads the tokenizer, if tokenizer.json lacks them.
std::set<std::string> furtherSpecialTokensOf(const Model& model) {
  std::set<std::string> texts;
  for (const char* file : {"tokenizer_config.json", "special_tokens_map.json"})
    for (const char* key : {"additional_special_tokens", "extra_special_tokens"})
      for (const JsonTree& token : model.sideFiles().settings(file)[key].items)
        texts.emplace(token.kind == JsonTree::Kind::Object ? token["content"].text() : token.text());
  return texts;
}

class TokenizerComparer {
public:
  TokenizerComparer(const ModelPair& models, size_t source, SideFileDifferences& found)
      : before_(*models[source]),
        after_(*models[1 - source]),
        source_(source),
        isConversion_(before_.stored()->isGguf() != after_.stored()->isGguf()),
        found_(found) {}

  void compareVocabularies() {
    const auto& before = before_.tokenizer();
    const auto& after = after_.tokenizer();
    if (before && !after && after_.stored()->isGguf())
      change("tokenizer", Severity::Error, "the tokenizer was lost",
             fmt::format("{} has {}, and the GGUF has none, so it cannot read or write text", before->origin,
                         plural(before->size, "token")),
             wholeTokenizer());
    if (!before || !after) return;
    // Two quantisations of one model usually have, and that is quicker to see than to go through the tokens.
    if (haveOneSetOfKeys(*before_.stored(), *after_.stored())) {
      found_.comparedTokenizer = true;
      if (strippingRuleOf(*before_.stored()) != strippingRuleOf(*after_.stored()))
        compareEncoders(before_, after_, found_);
      return;
    }
    if (isConversion_ && !isAmong(after->model, "gpt2 llama bert t5 gemma4")) {
      change(
          "tokens", Severity::Note, "the tokens were not compared",
          fmt::format("it is not known how converters write a '{}' tokenizer", printable(after->model, 50)));
    } else {
      found_.comparedTokenizer = true;
      if (isConversion_ && before->isByteLevel && !after->isByteLevel)
        change(
            "tokenizer_kind", Severity::Error, "the kind of tokenizer changed",
            fmt::format("the source's is a byte-level BPE, but tokenizer.ggml.model is '{}'", after->model));
      compareTokens(*before, *after);
      compareMerges(*before, *after);
      compareScores(*before, *after);
    }
    if (after_.stored()->isGguf())
      for (const TokenRole& role : kTokenRoles) compareRole(role, *before, *after);
    // With other tokens, other ids go without saying.
    const bool haveOtherVocabularies = std::ranges::any_of(found_.changes, [](const Change& change) {
      return change.isGrave() && isAmong(change.item, "tokenizer_kind tokens merges scores");
    });
    if (!haveOtherVocabularies) ranEncoders_ = compareEncoders(before_, after_, found_);
  }

  void compareChatTemplates() {
    const size_t earlier = found_.changes.size();
    compareTemplates(before_, after_, !haveOtherTokens_, found_);
    if (found_.changes.size() == earlier) return;
    const auto before = chatTemplatesOf(*before_.stored(), before_.sideFiles());
    const auto after = chatTemplatesOf(*after_.stored(), after_.sideFiles());
    if (!before.empty() && (after.empty() || before.front().text != after.front().text))
      showKey(before.front().source, "tokenizer.chat_template", before.front().text,
              after.empty() ? MetadataValue() : after.front().text);
  }

  /// For two models of one format: the tokenizer's keys that no other step compares.
  void compareOtherKeys() {
    // Running the tokenizers has shown what the second group does.
    std::string names = "model add_sep_token";
    if (!ranEncoders_) names += " pre add_bos_token add_eos_token add_space_prefix remove_extra_whitespaces";
    for (const std::string_view name :
         before_.stored()->isGguf() ? split(names, ' ') : std::vector<std::string_view>()) {
      const auto listOf = [key = fmt::format("tokenizer.ggml.{}", name)](const Model& model) {
        const MetadataValue* value = model.stored()->findMetadata(key);
        return std::make_shared<std::vector<MetadataEntry>>(
            value ? 1 : 0, MetadataEntry{.key = key, .value = value ? *value : MetadataValue()});
      };
      for (const MetadataDifference& key : findMetadataDifferences({listOf(before_), listOf(after_)}))
        changeKey(key);
    }
    if (!before_.stored()->isGguf()) compareSettingsOfFolders();
  }

private:
  void change(std::string item, Severity severity, std::string summary, const std::string& detail,
              Edits fix = {}) {
    found_.add(std::move(item), codes::kTokenizerChanged, severity, std::move(summary), detail,
               std::move(fix));
  }

  /// The classes of transformers go by these, whatever tokenizer.json says.
  void compareSettingsOfFolders() {
    for (const MetadataDifference& key : std::vector(found_.keys)) {
      const auto flagOf = [&](size_t side) { return switchOf(side == kA ? before_ : after_, key.key); };
      const bool isSwitch =
          key.file == "tokenizer_config.json" && facts("tokens", "switches of classes").lists(key.key);
      const bool isSwitched = key.key == "split_special_tokens"
                                  ? (flagOf(kA) == true) != (flagOf(kB) == true)
                                  : flagOf(kA) && flagOf(kB) && flagOf(kA) != flagOf(kB);
      if (isSwitch && isSwitched) changeKey(key);
    }
    const auto before = specialTokensOf(before_.sideFiles());
    const auto after = specialTokensOf(after_.sideFiles());
    for (const auto& [key, item] : {std::pair{"bos_token", kBos.title},
                                    {"eos_token", kEos.title},
                                    {"cls_token", "cls_token"},
                                    {"sep_token", "sep_token"},
                                    {"unk_token", "unk_token"}})
      if (before.contains(key) && after.contains(key) && before.at(key) != after.at(key))
        change(std::string(item), Severity::Warning, fmt::format("{} changed", key),
               fmt::format("it is {} in A, and {} in B", printable(before.at(key), 60),
                           printable(after.at(key), 60)));
    findLostSpecialTokens();
  }

  /// One that is listed only in A, and that B's tokenizer does not match whole anyway.
  void findLostSpecialTokens() {
    std::set<std::string> lost = furtherSpecialTokensOf(before_);
    for (const std::string& text : furtherSpecialTokensOf(after_)) lost.erase(text);
    if (lost.empty()) return;
    const std::optional<Tokenizer>& tokenizer = after_.tokenizer();
    if (!tokenizer) return;
    for (int64_t id = 0; id < tokenizer->size; ++id)
      if (const Token token = tokenizer->at(id); token.isSpecial()) lost.erase(token.text);
    if (!lost.empty())
      change("added_tokens", Severity::Warning, "a special token went missing",
             fmt::format("only one side lists '{}' as special, so only that side takes it whole",
                         printable(*lost.begin(), 60)));
  }

  /// Tokens as a converter writes them can be had only from another GGUF.
  Edits wholeTokenizer() const {
    const auto rowsOf = [](const Model& model) {
      const auto embedding = model.stored()->findTensor("token_embd.weight");
      return embedding ? model.stored()->tensor(*embedding).shape : Shape();
    };
    if (!before_.stored()->isGguf() || !after_.stored()->isGguf() || rowsOf(before_) != rowsOf(after_))
      return {};
    return {{Edit::Kind::TokenizerFrom, before_.stored()->path}};
  }

  /// With other tokens, the source's ids and template would mean something else.
  Edits ifTokensAgree(Edits fix) const { return haveOtherTokens_ ? Edits() : std::move(fix); }

  void addRetyped(Tally& tally, int64_t id, const Token& was, const Token& now) const {
    constexpr size_t kMostEdits = 1000;
    tally.add(id, was, nameOf(now.type));
    if (after_.stored()->findMetadata(kTokenTypesKey) && tally.fix.size() < kMostEdits)
      tally.fix.push_back({Edit::Kind::TokenType, fmt::format("{}={}", id, nameOf(was.type))});
  }

  void changeKey(const MetadataDifference& key) {
    const auto textOf = [&](size_t side) {
      return key.values[side] ? summaryText(*key.values[side], 60) : "absent";
    };
    const bool addsLastToken = key.key.ends_with("add_eos_token") && textOf(kB) == "true";
    change(key.key, key.values[kA] || addsLastToken ? Severity::Warning : Severity::Note,
           fmt::format("{} {}", key.key, key.fate()),
           fmt::format("it is {} in A, and {} in B", textOf(kA), textOf(kB)));
  }

  /// Two of one format have their keys listed already.
  void showKey(std::string key, const std::string& convertedKey, MetadataValue before, MetadataValue after) {
    if (!isConversion_) return;
    MetadataDifference& difference =
        found_.keys.emplace_back(MetadataDifference{.key = std::move(key), .convertedKey = convertedKey});
    found_.convertedKeys.insert(convertedKey);
    difference.values[source_] = std::make_shared<MetadataValue>(std::move(before));
    if (after.index() != 0)
      difference.values[1 - source_] = std::make_shared<MetadataValue>(std::move(after));
  }

  bool isSameToken(const Token& was, const Token& now, const Tokenizer& before,
                   const Tokenizer& after) const {
    if (was.text == now.text) return true;
    if (!isConversion_) return false;
    // WordPiece marks a word's later pieces, and GGUF its first.
    if (after.model == "bert")
      return now.text == (was.text.starts_with("##") ? was.text.substr(2) : "▁" + was.text);
    const Tokenizer plain;
    return plain.spelling({was.text}) == plain.spelling({now.text}) ||
           before.spelling(was) == after.spelling(now);
  }

  bool isRetyped(const Token& was, const Token& now, const Tokenizer& before, const Tokenizer& after) const {
    if (was.type == now.type || !isAmong(before.origin, "tokenizer.json tokenizer.ggml.tokens")) return false;
    const bool becameControl = was.type == TokenType::UserDefined && now.type == TokenType::Control;
    if (!isConversion_) return true;
    // Only from tokenizer.json does a converter take all the added tokens and their types as they are.
    if (after.model == "gpt2") return !becameControl && now.type != TokenType::Unknown;
    // From SentencePiece it takes further special tokens, which have brackets or are white space.
    return !was.isSpecial() && now.type == TokenType::Control && !containsAny(was.text, "< [") &&
           !trimmed(before.spelling(was)).empty();
  }

  struct Tallies {
    Tally changed, lost, madePlain, retyped, added;
  };

  Tallies tallyTokens(const Tokenizer& before, const Tokenizer& after) const {
    // A token past the embedding's rows has no place in a GGUF.
    const auto rows = isConversion_ ? before_.settings().size(Size::Vocabulary) : std::nullopt;
    const int64_t count = std::min(before.size, rows ? std::max(rows->value, after.size) : before.size);

    Tally changed, lost, madePlain, retyped, added;
    for (int64_t id = 0; id < count; ++id) {
      const Token was = before.at(id);
      const Token now = id < after.size ? after.at(id) : Token{.type = TokenType::Unused};
      if (was.type == TokenType::Unused && (isConversion_ || now.type == TokenType::Unused)) continue;
      if (!isSameToken(was, now, before, after))
        (now.type == TokenType::Unused && was.isSpecial() ? lost : changed).add(id, was, quoted(after, id));
      else if (was.isSpecial() && !now.isSpecial())
        addRetyped(madePlain, id, was, now);
      else if (isRetyped(was, now, before, after))
        addRetyped(retyped, id, was, now);
    }
    for (int64_t id = count; !isConversion_ && id < after.size; ++id)
      if (after.at(id).type != TokenType::Unused) added.add(id, {}, quoted(after, id));
    return {changed, lost, madePlain, retyped, added};
  }

  void compareTokens(const Tokenizer& before, const Tokenizer& after) {
    const auto [changed, lost, madePlain, retyped, added] = tallyTokens(before, after);
    const auto report = [&](const char* item, const Tally& tally, Severity severity, std::string_view noun,
                            std::string_view what, std::string_view effect) {
      if (tally.count > 0)
        change(item, severity, fmt::format("{} {}", plural(tally.count, noun), what),
               fmt::format("{}. {}", tally.first, effect), tally.fix.empty() ? wholeTokenizer() : tally.fix);
    };
    haveOtherTokens_ = changed.count + added.count > 0;
    report("tokens", changed, Severity::Error, "token", "changed", "Text will be read and written wrongly");
    report("new_tokens", added, Severity::Error, "token", added.count > 1 ? "were added" : "was added",
           "A text that has one will get other ids");
    // The converter reads T5's spiece.model, which lacks the tokens that only its pre-training used.
    report("added_tokens", lost, isConversion_ && after.model == "t5" ? Severity::Note : Severity::Error,
           "added token", "went missing", "Such a token will be spelled out as ordinary text");
    report("token_types", madePlain, Severity::Error, "special token", "became ordinary text",
           "Such a token will be split into pieces in a prompt, and printed in an answer");
    report("token_types", retyped, Severity::Warning, "token", "changed type",
           "That decides whether a token is matched whole and whether it is printed");
    if (changed.count + added.count > 0)
      showKey(before.origin, "tokenizer.ggml.tokens", tokenTextsOf(before), tokenTextsOf(after));
  }

  void compareMerges(const Tokenizer& before, const Tokenizer& after) {
    // A SentencePiece tokenizer goes by scores.
    if (!before.merges || (isConversion_ && !isAmong(after.model, "gpt2 gemma4")) ||
        (!after.merges && !after_.stored()->isGguf()))
      return;
    const int64_t count = after.merges ? after.merges->size() : 0;
    const auto textAt = [](const Tokenizer& tokenizer, int64_t number) {
      MetadataValue merge = tokenizer.merges->at(number);
      auto* text = std::get_if<std::string>(&merge);
      return text ? std::move(*text) : "";
    };
    int64_t same = 0;
    while (same < std::min(before.merges->size(), count) && textAt(before, same) == textAt(after, same))
      ++same;
    if (same == count && count == before.merges->size()) return;
    change("merges", Severity::Error, count == 0 ? "the merges were lost" : "the merges changed",
           fmt::format("there were {} and are {}{}. Text will be cut into other tokens than in training",
                       groupDigits(before.merges->size()), groupDigits(count),
                       count == 0 ? "" : fmt::format(", which differ from number {} on", same)),
           wholeTokenizer());
    showKey("merges", "tokenizer.ggml.merges", before.merges,
            after.merges ? MetadataValue(after.merges) : MetadataValue());
  }

  void compareRole(const TokenRole& role, const Tokenizer& before, const Tokenizer& after) {
    const auto stated = tokensFor(role, *before_.stored(), before_.sideFiles(), before);
    const auto converted = tokensFor(role, *after_.stored(), after_.sideFiles(), after);
    if (stated.empty() || (!converted.empty() && converted.front().id == stated.front().id)) return;
    const bool isEos = role.title == kEos.title;
    const bool matters = isEos || role.title == kBos.title || role.inGguf == "eot";
    // Converters pass over the lists of ids in a config, and generation_config.json.
    if (converted.empty() && isConversion_ &&
        (!matters || !stated.front().source.ends_with("tokenizer_config.json") || after.model == "bert"))
      return;
    const auto textOf = [](int64_t id, const Tokenizer& tokenizer) {
      return id >= 0 && id < tokenizer.size
                 ? fmt::format("{} ('{}')", id, printable(tokenizer.at(id).text, 60))
                 : fmt::to_string(id);
    };
    const bool isAlsoStated =
        !converted.empty() && std::ranges::count(stated, converted.front().id, &StatedToken::id) > 0;
    const MetadataValue* endOfTurn = after_.stored()->findMetadata("tokenizer.ggml.eot_token_id");
    const bool isHarmless =
        !matters || (isAlsoStated && (!isEos || !stated.front().source.ends_with("tokenizer_config.json") ||
                                      (endOfTurn && wholeNumber(*endOfTurn) == stated.front().id)));
    change(std::string(role.title), isHarmless ? Severity::Note : Severity::Error,
           fmt::format("the {} token {}", role.title, converted.empty() ? "was lost" : "changed"),
           fmt::format("{} is {}, but {} {}{}", stated.front().source, textOf(stated.front().id, before),
                       isConversion_ ? "in the GGUF it is" : "in B it is",
                       converted.empty() ? "absent" : textOf(converted.front().id, after),
                       isEos && !isHarmless ? ". Answers may never end, or end too soon" : ""),
           stated.front().id < after.size && stated.front().id >= 0
               ? ifTokensAgree({Edit::set(role.ggufKey(), std::to_string(stated.front().id))})
               : Edits());
    showKey(stated.front().source, role.ggufKey(), Scalar(stated.front().id),
            converted.empty() ? MetadataValue() : Scalar(converted.front().id));
  }

  void compareScores(const Tokenizer& before, const Tokenizer& after) {
    const bool goesByScores = isAmong(after.model, "llama t5") || (after.model.empty() && after.hasScores);
    const std::optional<Tokenizer> scored =
        goesByScores && !haveOtherTokens_ ? scoredTokenizerOf(before_, before) : std::nullopt;
    if (!scored) return;
    const auto scoreOf = [](const Token& token) {
      return static_cast<float>(toDouble(token.score.value_or(Scalar(0.0))));
    };
    Tally changed;
    for (int64_t id = 0; id < std::min(scored->size, after.size); ++id) {
      const Token was = scored->at(id);
      const Token now = after.at(id);
      // Converters give added tokens scores of their own, which nothing reads.
      const bool isCompared =
          was.type == TokenType::Normal && now.type == TokenType::Normal && was.text == now.text;
      if (isCompared && scoreOf(was) != scoreOf(now))
        changed.add(id, was, fmt::format("scored {} and not {}", scoreOf(now), scoreOf(was)));
    }
    if (changed.count > 0)
      change("scores", Severity::Error,
             fmt::format("the scores of {} changed", plural(changed.count, "token")),
             changed.first + ". They decide how a word is cut into tokens", wholeTokenizer());
  }

  const Model& before_;
  const Model& after_;
  size_t source_;
  bool isConversion_;
  SideFileDifferences& found_;
  bool haveOtherTokens_ = false;
  bool ranEncoders_ = false;
};

}  // namespace

void compareTokenizers(const ModelPair& models, size_t source, bool withTokens, SideFileDifferences& found) {
  const Checkpoint& converted = *models[1 - source]->stored();
  const auto* type = std::get_if<std::string>(converted.findMetadata("general.type"));
  if (isProjector(converted) || (type && isAmong(*type, "adapter imatrix"))) return;
  found.hasTokenizer = !withTokens || models[kA]->tokenizer() || models[kB]->tokenizer();
  TokenizerComparer comparer(models, source, found);
  if (withTokens)
    comparer.compareVocabularies();
  else
    found.comparedTokenizer = true;
  if (converted.isGguf() == models[source]->stored()->isGguf()) comparer.compareOtherKeys();
  comparer.compareChatTemplates();
}

}  // namespace loupe
