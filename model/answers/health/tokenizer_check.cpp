#include <algorithm>

#include <fmt/ranges.h>
#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/answers/health/template_check.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/jinja/python_text.h"

namespace loupe {
namespace {

using Marker = TokenUses::Marker;

class TokenizerCheck {
public:
  TokenizerCheck(Examination& examined, const Tokenizer& tokenizer)
      : examined_(examined),
        checkpoint_(*examined.checkpoint),
        tokenizer_(tokenizer),
        uses_(examined.tokenUses) {}

  void run(const RenderedTurns& turns) {
    if (checkpoint_.isGguf()) {
      checkPairEncoding();
      checkGgufIds();
    } else {
      for (const char* file : {"config.json", "generation_config.json"}) checkIdsIn(file);
    }
    if (!uses_.chatTemplate) return;
    // A file that cannot be read may be the one that names the token.
    if (!examined_.model->sideFiles().faults().empty()) return;
    checkMarkers(*uses_.chatTemplate);
    checkTokensInContext(turns.whole);
    if (mayWriteText(examined_)) checkTurnEnd(turns);
  }

private:
  void report(FindingCode code, std::string message, std::optional<std::string> key,
              std::optional<int64_t> token = std::nullopt, Edits fix = {}) {
    examined_.findings.push_back({.code = code,
                                  .message = std::move(message),
                                  .key = std::move(key),
                                  .token = token,
                                  .fix = std::move(fix)});
  }

  const JsonTree& settings(const char* file) const { return examined_.model->sideFiles().settings(file); }
  std::string textOf(int64_t id) const { return printable(tokenizer_.at(id).text, 60); }

  void checkPairEncoding() {
    const auto* splitter = std::get_if<std::string>(checkpoint_.findMetadata("tokenizer.ggml.pre"));
    const bool needsMerges = isAmong(tokenizer_.model, "gpt2 gemma4") && !tokenizer_.model.empty() &&
                             (!splitter || !facts("llama_cpp", "need no merges").lists(*splitter));
    if (needsMerges && (!tokenizer_.merges || tokenizer_.merges->size() == 0))
      report(codes::kNoMerges,
             "the tokenizer is a BPE, but tokenizer.ggml.merges is absent or empty, so llama.cpp refuses the "
             "file or cannot join letters into tokens",
             "tokenizer.ggml.model");
    if (tokenizer_.model == "gpt2" && (!splitter || splitter->empty()))
      report(codes::kNoPreTokenizer,
             "tokenizer.ggml.pre is absent, so llama.cpp splits text by a default rule, and answers get "
             "worse wherever the model's own differs",
             "tokenizer.ggml.model");
  }

  /// By its text as well as its type, since plain vocabularies have no types.
  bool isOrdinary(int64_t id) const {
    const Token token = tokenizer_.at(id);
    const bool hasBrackets = token.text.size() > 2 && token.text.find_first_of("<[") != std::string::npos &&
                             token.text.find_first_of(">]") != std::string::npos;
    return token.type == TokenType::Normal && !hasBrackets && !trimmed(tokenizer_.spelling(token)).empty() &&
           !isNamedAsSpecial(token.text);
  }

  /// transformers makes a token special on loading if its settings name it.
  bool isNamedAsSpecial(const std::string& text) const {
    const std::function<bool(const JsonTree&)> names = [&](const JsonTree& node) {
      return node.key != "chat_template" && (node.text() == text || std::ranges::any_of(node.items, names));
    };
    return names(settings("tokenizer_config.json")) || names(settings("special_tokens_map.json"));
  }

  /// The token that the template ends turns with, if there is just one.
  std::optional<int64_t> endOfTurn() const {
    const auto ends = [](const Marker& marker) { return marker.id && endsATurn(marker.text); };
    return std::ranges::count_if(uses_.markers, ends) == 1 ? std::ranges::find_if(uses_.markers, ends)->id
                                                           : std::nullopt;
  }

  /// Only where the model itself says which token is meant.
  Edits fixForId(const std::string& key) const {
    for (const TokenRole& role : kTokenRoles) {
      if (key != role.ggufKey() && !key.ends_with(fmt::format(" {}_token_id", role.inFiles))) continue;
      const auto stated = tokensFor(role, checkpoint_, examined_.model->sideFiles(), tokenizer_);
      if (!stated.empty() && stated.front().source.ends_with("tokenizer_config.json"))
        return {Edit::set(key, std::to_string(stated.front().id))};
      if (const auto end = endOfTurn(); end && isAmong(role.inGguf, "eos eot"))
        return {Edit::set(key, std::to_string(*end))};
    }
    return {};
  }

  Edits fixForStop(int64_t end) const {
    if (isBaseModel() || endOfTurn().value_or(end) != end) return {};
    if (checkpoint_.isGguf()) return {Edit::set(kEos.ggufKey(), std::to_string(end))};
    std::vector<int64_t> stops = uses_.stops;
    stops.push_back(end);
    return {Edit::set(sideKey(fileOfStops(), "eos_token_id"), fmt::format("[{}]", fmt::join(stops, ", ")))};
  }

  std::string fileOfStops() const { return fileOfGenerationSettings(examined_.model->sideFiles()); }

  void checkId(int64_t id, const std::string& key, const std::string& place, int64_t tokens, bool decidesEnds,
               bool isOneOfMany = false) {
    const auto fix = [&] { return isOneOfMany ? Edits() : fixForId(key); };
    if (id >= tokens) {
      report(codes::kBadTokenId.as(decidesEnds ? Severity::Error : Severity::Warning),
             fmt::format("{} is {}, but the ids end at {}; {}", place, id, tokens - 1,
                         key.ends_with("eos_token_id") && decidesEnds
                             ? "answers may never end"
                             : "a loader refuses it, or takes another token"),
             key, std::nullopt, fix());
    } else if (decidesEnds && id >= 0 && id < tokenizer_.size && isOrdinary(id)) {
      report(
          codes::kBadTokenId.as(Severity::Warning),
          fmt::format("{} is {}, the ordinary token '{}'; {}", place, id, textOf(id),
                      key.ends_with("bos_token_id") ? "each prompt starts with that text"
                                                    : "answers end at that text, and not where they should"),
          key, id, fix());
    }
  }

  void checkGgufIds() {
    const auto* addsFirst = std::get_if<bool>(checkpoint_.findMetadata("tokenizer.ggml.add_bos_token"));
    for (const MetadataEntry& entry : checkpoint_.metadata) {
      const int64_t id = wholeNumber(entry.value).value_or(-1);
      // All bits set stands for none.
      if (!entry.key.starts_with("tokenizer.ggml.") || !entry.key.ends_with("_token_id") || id == UINT32_MAX)
        continue;
      const bool isUsedFirst = entry.key == kBos.ggufKey() && addsFirst != nullptr && *addsFirst;
      checkId(id, entry.key, printable(entry.key, 100), tokenizer_.size,
              id >= tokenizer_.size || isUsedFirst || containsAny(entry.key, ".eos_ .eot_ .eom_"));
    }
  }

  void checkIdsIn(const char* file) {
    if (!examined_.embedding) return;
    // A tokenizer's class may add tokens of its own, which the embedding has rows for.
    const int64_t tokens = std::max(tokenizer_.size, examined_.tensor(*examined_.embedding).shape.front());
    const bool isInForce =
        file == fileOfStops() && (fileOfStops() != "config.json" || examined_.settings.writesText());
    for (const std::string name : {"bos_token_id", "eos_token_id", "pad_token_id"}) {
      const JsonTree& ids = settings(file)[name];
      for (const JsonTree& each :
           ids.kind == JsonTree::Kind::List ? std::span(ids.items) : std::span(&ids, 1))
        checkId(statedWhole(each.value).value_or(-1), sideKey(file, name),
                fmt::format("{} in {}", name, file), tokens, isInForce && name == "eos_token_id",
                ids.items.size() > 1);
    }
  }

  void checkMarkers(const ChatTemplate& chat) {
    std::vector<std::string> lacking;
    bool lacksATurnMarker = false;
    for (const Marker& marker : uses_.markers) {
      if (isNamedAsSpecial(marker.text) && (marker.id || tokenizer_.origin != "tokenizer.json")) continue;
      if (!marker.id && !facts("tokens", "need no token").lists(marker.text)) {
        lacking.push_back(printable(marker.text, 60));
        lacksATurnMarker = lacksATurnMarker || endsATurn(marker.text) ||
                           facts("tokens", "start a turn").matches(marker.text);
      }
      if (marker.id && tokenizer_.at(*marker.id).type == TokenType::Normal)
        report(codes::kPlainTurnToken,
               fmt::format("the chat template uses {}, but token {} is typed as ordinary text, so prompts "
                           "spell it out in pieces that the model was not trained on",
                           printable(marker.text, 60), *marker.id),
               std::nullopt, marker.id,
               checkpoint_.isGguf() ? Edits{{Edit::Kind::TokenType, fmt::format("{}=control", *marker.id)}}
                                    : Edits());
    }
    if (lacking.empty()) return;
    // Templates often provide for tools or pictures that a model lacks.
    const bool matters = lacksATurnMarker || lacking.size() == uses_.markers.size();
    lacking.resize(std::min<size_t>(lacking.size(), 8));
    report(codes::kBadTemplate.as(matters ? Severity::Warning : Severity::Note),
           fmt::format(
               "the chat template uses {}, which the vocabulary lacks, so prompts have plain text there{}",
               joined(lacking, ", "), matters ? "; the template may be another model's" : ""),
           chat.key());
  }

  /// Qwen's base models come with the chat template, and are alone in limiting max_new_tokens.
  bool isBaseModel() const {
    const MetadataValue* stated = checkpoint_.findMetadata("general.name");
    const std::string name =
        lowerCase(stated ? summaryText(*stated, 200)
                         : Path(settings("config.json")["_name_or_path"].text()).filename().string());
    if (facts("models", "names of chat models").matches(name)) return false;
    const JsonTree& generation = settings("generation_config.json");
    return facts("models", "names of base models").matches(name) ||
           (statedWhole(generation["max_new_tokens"].value) &&
            statedFlag(generation["do_sample"].value) != true);
  }

  /// An added token may be typed as special, and still be missed where the template puts it.
  void checkTokensInContext(const std::string& prompt) try {
    for (const auto& [id, labels] : uses_.labels) {
      const Token token = tokenizer_.at(id);
      if (!token.needsContext || token.type != TokenType::Control) continue;
      const int64_t written = std::ssize(jinja::splitFromLeft(prompt, token.text, -1)) - 1;
      if (written == 0 || std::ranges::count(examined_.model->encoder().encode(prompt), id) >= written)
        continue;
      report(codes::kPlainTurnToken.because(id),
             fmt::format(
                 "the chat template uses {}, but tokenizer.json marks it as normalized or single_word, so "
                 "it splits into several tokens where the template puts it",
                 textOf(id)),
             std::nullopt, id);
    }
  } catch (const Error& error) {
    report(codes::kTemplateNotChecked,
           fmt::format("the chat template's tokens were not checked: {}", error.what()), std::nullopt);
  }

  /// The first token after an answer that is known to end turns, or else the first control token that closes
  /// the last answer.
  std::optional<int64_t> tokenEnding(const RenderedTurns& turns) const {
    const std::string afterAnswers = turns.afterLastAnswer + turns.afterEarlierAnswer;
    std::map<std::pair<bool, size_t>, int64_t> byRank;
    for (const auto& [id, labels] : uses_.labels) {
      const Token token = tokenizer_.at(id);
      const bool isKnown = endsATurn(token.text);
      const bool mayEnd =
          token.type == TokenType::Control && !facts("tokens", "start a turn").matches(token.text);
      const size_t position = (isKnown ? afterAnswers : turns.afterLastAnswer).find(token.text);
      if (position != std::string::npos && (isKnown || mayEnd)) byRank[{!isKnown, position}] = id;
    }
    return byRank.empty() ? std::nullopt : std::optional(byRank.begin()->second);
  }

  /// An id that is out of range has its own finding.
  void checkLackOfStops(int64_t end) {
    const std::string file = fileOfStops();
    if (file.empty() || !examined_.settings.writesText() ||
        settings(file.c_str())["eos_token_id"].flat().index() != 0)
      return;
    report(codes::kNoStopToken.because(file),
           fmt::format("the chat template ends a turn with {} (token {}), but {} has no eos_token_id, and "
                       "generate() looks nowhere else; answers run on",
                       textOf(end), end, file),
           std::nullopt, end, fixForStop(end));
  }

  void checkTurnEnd(const RenderedTurns& turns) {
    const std::string afterAnswers = turns.afterLastAnswer + turns.afterEarlierAnswer;
    const auto isWritten = [&](int64_t id) {
      return !isOrdinary(id) && afterAnswers.find(tokenizer_.at(id).text) != std::string::npos;
    };
    const std::optional<int64_t> end = tokenEnding(turns);
    if (!end || std::ranges::any_of(uses_.stops, isWritten)) return;
    if (uses_.stops.empty()) return checkLackOfStops(*end);
    const bool isCaught = checkpoint_.isGguf() && alwaysStopsGgml(tokenizer_.at(*end).text);
    std::string_view effect = "a chat model's answers run on";
    if (isCaught)
      effect = "llama.cpp stops there anyway, but other programs may run on";
    else if (isBaseModel())
      effect = "that is usual for a base model, which this seems to be";
    report(codes::kNoStopToken.as(isCaught || isBaseModel() ? Severity::Note : Severity::Warning),
           fmt::format("the chat template ends a turn with {} (token {}), but {} stops at {}; {}",
                       textOf(*end), *end, uses_.stopSource, textOf(uses_.stops.front()), effect),
           std::nullopt, end, fixForStop(*end));
  }

  Examination& examined_;
  const Checkpoint& checkpoint_;
  const Tokenizer& tokenizer_;
  const TokenUses& uses_;
};

}  // namespace

void checkTokenizer(Examination& examined) {
  const RenderedTurns turns = checkTemplates(examined);
  const std::optional<Tokenizer>& tokenizer = examined.tokenizer;
  if (!tokenizer) return;
  examined.tokenUses =
      findTokenUses(*examined.checkpoint, examined.model->sideFiles(), *tokenizer, turns.whole);
  TokenizerCheck(examined, *tokenizer).run(turns);
}

}  // namespace loupe
