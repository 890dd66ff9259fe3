#include "model/answers/compare/settings/prompt_changes.h"

#include <algorithm>
#include <ranges>

#include "model/answers/compare/settings/digit_splitting.h"
#include "model/answers/prompts/encoder_trial.h"
#include "model/answers/prompts/template_trial.h"
#include "model/base/text/text.h"
#include "model/meaning/jinja/value_text.h"
#include "model/meaning/side_files/side_file_names.h"
#include "model/meaning/tokenizer/chat_settings.h"

namespace loupe {
namespace {

/// A lone file of weights has no place for one.
bool couldHaveTemplate(const Model& model) {
  return model.stored()->isGguf() || !model.sideFiles().settings("tokenizer_config.json").items.empty();
}

/// The text of the BOS that llama.cpp puts before a chat. Empty if it puts none.
std::string startAddedBy(const Model& model) try {
  if (!model.stored()->isGguf()) return {};
  const TokenIds before = model.encoder().framing.value_or(Framing()).before;
  return before.empty() ? "" : tokenWithId(model, before.front()).text;
} catch (const Error&) {
  return {};
}

class TemplateComparer {
public:
  TemplateComparer(const Model& source, const Model& converted, bool offersFix, SideFileDifferences& found)
      : source_(source),
        converted_(converted),
        before_(namedTemplatesOf(*source.stored(), source.sideFiles())),
        after_(namedTemplatesOf(*converted.stored(), converted.sideFiles())),
        offersFix_(offersFix),
        found_(found) {}

  void run() {
    const bool isConversion = source_.stored()->isGguf() != converted_.stored()->isGguf();
    if (before_.empty() && !after_.empty() && !isConversion && couldHaveTemplate(source_))
      found_.add("chat_template", codes::kTokenizerChanged, Severity::Warning, "a chat template was added",
                 "A has none, so programs fall back on one of their own");
    if (!couldHaveTemplate(converted_) && after_.empty()) return;
    for (const auto& [name, original] : before_)
      if (const auto copy = after_.find(name); copy != after_.end())
        compare(name, original, copy->second);
      else
        reportLoss(name, original);
    // A chat with tools would get the default one in the source.
    if (!before_.contains(kToolTemplate) && after_.contains(kToolTemplate) &&
        before_.contains(kDefaultTemplate))
      compare(kToolTemplate, before_.at(kDefaultTemplate), after_.at(kToolTemplate));
  }

private:
  static std::string itemOf(const std::string& name) {
    return name == kDefaultTemplate ? "chat_template" : "chat_template." + name;
  }

  static std::string subjectOf(const std::string& name) {
    return name == kDefaultTemplate ? "the chat template" : "the template for " + printable(name, 50);
  }

  /// What each side's loader gives its template.
  std::array<ChatContext, 2> contexts() const {
    std::array both{ChatContext::of(source_), ChatContext::of(converted_)};
    auto& [before, after] = both;
    for (const TokenRole& role : {kBos, kEos}) {
      const std::string key = fmt::format("{}_token", role.inFiles);
      const auto isOfRole = [&](const Change& change) {
        return change.isGrave() && change.item == role.title;
      };
      // A change of that token has a finding and a fix of its own.
      if (before.specialTokens.contains(key) && std::ranges::any_of(found_.changes, isOfRole))
        after.specialTokens[key] = before.specialTokens[key];
      // A class may have a default that is not known here, which the converter will have taken.
      const auto& stated = source_.sideFiles().settings("tokenizer_config.json").items;
      if (converted_.stored()->isGguf() && std::ranges::count(stated, key, &JsonTree::key) == 0)
        before.specialTokens.emplace(key, after.specialTokens[key]);
    }
    return both;
  }

  /// The source's template, after lines that set each token that the converted side's loader gives otherwise.
  std::string withOwnTokens(const ChatTemplate& original) const {
    const auto [before, after] = contexts();
    std::string lines;
    for (const auto& [name, text] : tokensThatDiffer({original.text, before}, after))
      lines += fmt::format("{{% set {} = {} %}}\n", name, jinja::reprOf(text));
    return lines + original.text;
  }

  Edits fixWith(const std::string& name, const ChatTemplate& original) const {
    const std::string text = withOwnTokens(original);
    if (offersFix_ && converted_.stored()->isGguf()) return {Edit::set("tokenizer." + itemOf(name), text)};
    // A file for one template would overrule all those that the settings list.
    const auto isListed = [](const auto& each) {
      return each.first != kDefaultTemplate && each.second.source.ends_with(".json");
    };
    if (!offersFix_ || std::ranges::any_of(after_, isListed)) return {};
    if (name == kDefaultTemplate) return {Edit::set(kTemplateFile, text)};
    const bool hasFiles =
        after_.contains(kDefaultTemplate) && after_.at(kDefaultTemplate).source == kTemplateFile;
    return hasFiles ? Edits{Edit::set(fmt::format("{}/{}.jinja", kFurtherTemplatesFolder, name), text)}
                    : Edits();
  }

  void reportLoss(const std::string& name, const ChatTemplate& original) {
    const auto fallback = after_.find(kDefaultTemplate);
    if (fallback != after_.end() && fallback->second.text == original.text) return;
    found_.add(
        itemOf(name), codes::kTemplateLost, Severity::Warning, subjectOf(name) + " was lost",
        fmt::format(
            "the source has one in {}. Programs will fall back on another, and the model will answer worse",
            printable(original.source, 100)),
        fixWith(name, original));
  }

  /// A processor takes chat_template.json and a tokenizer the next copy, so either is the source's.
  bool isOtherCopyInForce(const ChatTemplate& original, const ChatTemplate& copy) const {
    if (original.source != "chat_template.json") return false;
    return std::ranges::count(chatTemplatesOf(*source_.stored(), source_.sideFiles()), copy.text,
                              &ChatTemplate::text) > 0;
  }

  void compare(const std::string& name, const ChatTemplate& original, const ChatTemplate& copy) {
    using Outcome = TemplateTrial::Outcome;
    const bool isSameText = original.text == copy.text || isOtherCopyInForce(original, copy);
    const auto [before, after] = contexts();
    const auto otherTokens =
        isSameText ? tokensThatDiffer({copy.text, before}, after) : std::map<std::string, std::string>();
    if (isSameText && otherTokens.empty()) return;
    const TemplateTrial trial = tryTemplates({isSameText ? copy.text : original.text, before},
                                             {copy.text, after}, startAddedBy(converted_));
    const std::string subject = subjectOf(name);
    const auto add = [&](Severity severity, const std::string& summary, const std::string& detail) {
      found_.add(itemOf(name), codes::kTokenizerChanged, severity, summary, detail, fixWith(name, original));
    };
    if (trial.outcome == Outcome::Alike) {
      if (!isSameText)
        add(Severity::Note, subject + " is in other words", "no built-in conversation shows a difference");
      return;
    }
    if (const auto& example = trial.example) {
      // llama.cpp puts a picture into a prompt in a way of its own, and never asks the template for its
      // token.
      const bool isHarmless = isSameText && converted_.stored()->isGguf() && example->title == "Picture";
      add(isHarmless ? Severity::Note : Severity::Warning,
          isSameText ? fmt::format("{} gets another {}", subject, printable(otherTokens.begin()->first, 50))
                     : subject + " changed",
          fmt::format("for the conversation \"{}\", {}", example->title, trial.detail));
      found_.changes.back().example = {.chat = example->chat,
                                       .templateName = before_.contains(name) ? name : ""};
      return;
    }
    found_.doubt = subject + (trial.outcome == Outcome::Untried
                                  ? " differs in a part that no built-in conversation reaches"
                                  : " differs, and the two could not be run");
    found_.templateDoubt = found_.doubt;
    add(Severity::Note, found_.doubt, trial.detail);
  }

  const Model& source_;
  const Model& converted_;
  NamedTemplates before_;
  NamedTemplates after_;
  bool offersFix_;
  SideFileDifferences& found_;
};

/// "'20' '26'"
std::string tokensText(const Model& model, const TokenIds& ids) {
  constexpr size_t kMostShown = 8;
  std::vector<std::string> texts;
  for (const TokenId id : ids | std::views::take(kMostShown))
    texts.push_back(fmt::format("[{}]", printable(spellingOf(model, id), 30)));
  if (ids.size() > kMostShown) texts.emplace_back("…");
  return ids.empty() ? "no token" : joined(texts, " ");
}

Edits editsFor(const TokenizerKeys& keys) {
  // The map is an array of bytes, which no edit can spell.
  if (keys.contains(kCharacterMapKey)) return {};
  Edits edits;
  for (const auto& [key, value] : keys)
    edits.push_back(Edit::set("tokenizer.ggml." + key, summaryText(value, 100)));
  return edits;
}

std::string adviceOn(const TokenisingDifference& difference, const Checkpoint& converted) {
  if (difference.cause == TokenisingDifference::Cause::LlamaCpp)
    return "No other values of the file's keys fit the source better, so it is no fault of the file";
  if (difference.remedy.contains(kCharacterMapKey))
    return "tokenizer.ggml.precompiled_charsmap is not the source's";
  std::vector<std::string> clauses;
  for (const auto& [name, value] : difference.remedy) {
    const std::string key = "tokenizer.ggml." + name;
    const MetadataValue* stated = converted.findMetadata(key);
    clauses.push_back(fmt::format("{} is {}, but {} fits the source", key,
                                  stated ? summaryText(*stated, 50) : "absent", summaryText(value, 50)));
  }
  return clauses.empty() ? "The model will get ids that it was not trained on" : joined(clauses, "; ");
}

class EncoderComparer {
public:
  EncoderComparer(const Model& source, const Model& converted, SideFileDifferences& found)
      : source_(source), converted_(converted), found_(found) {}

  void run() {
    const std::optional<TokenisingDifference> difference = tryEncoders(source_, converted_);
    if (difference && differOnlyByDroppedDigits(source_, converted_))
      reportDroppedDigits(*difference);
    else if (difference)
      report(*difference);
    const std::optional<Framing>& before = source_.encoder().framing;
    const std::optional<Framing>& after = converted_.encoder().framing;
    if (!before || !after) return;
    compareEnd(kBos, &Framing::before, *before, *after);
    compareEnd(kEos, &Framing::after, *before, *after);
  }

private:
  /// With the GGUF's keys changed. Nothing if llama.cpp would refuse them.
  std::optional<Framing> framingWith(const TokenizerKeys& keys) const try {
    return ggufEncoder(*converted_.stored(), converted_.encoder().vocabulary, keys).framing;
  } catch (const Error&) {
    return std::nullopt;
  }

  void reportDroppedDigits(const TokenisingDifference& difference) {
    // It also drops the step as it loads the older folder, so to it the two are the same.
    const bool hasGguf = source_.stored()->isGguf() || converted_.stored()->isGguf();
    if (hasGguf)
      found_.unchecked = "it is not known which way of splitting digits the model was trained with";
    found_.add("splitting", codes::kTokenizerChanged, Severity::Note,
               "transformers 5 has saved a tokenizer without its step that splits digits",
               fmt::format("so in other libraries, \"{}\" becomes {} in place of {}",
                           printable(difference.example, 100), tokensText(source_, difference.convertedIds),
                           tokensText(source_, difference.sourceIds)));
    found_.changes.back().example = {difference.example};
  }

  /// A pre-tokenizer brings its own default for the BOS, so the key is stated if that would be wrong.
  void guardBos(TokenizerKeys& remedy) const {
    const std::optional<Framing>& now = converted_.encoder().framing;
    if (!now) return;
    const bool wantsBos = !source_.encoder().framing.value_or(*now).before.empty();
    const std::optional<Framing> then = framingWith(remedy);
    const bool isRight = then && then->before.empty() != wantsBos;
    if (then != now && !isRight) remedy["add_bos_token"] = wantsBos;
  }

  void report(const TokenisingDifference& difference) {
    const bool isFault = difference.cause == TokenisingDifference::Cause::Files;
    TokenizerKeys remedy = difference.remedy;
    if (remedy.contains("pre")) guardBos(remedy);
    found_.add(
        "splitting", codes::kTokenizerChanged, isFault ? Severity::Error : Severity::Note,
        isFault ? "text is split into other tokens" : "llama.cpp splits some rare text otherwise",
        fmt::format("\"{}\" becomes {} in place of {}. {}", printable(difference.example, 100),
                    tokensText(source_, difference.convertedIds), tokensText(source_, difference.sourceIds),
                    adviceOn(difference, *converted_.stored())),
        editsFor(remedy));
    found_.changes.back().example = {difference.example};
  }

  /// The GGUF's keys that would put these tokens at that end, if any would.
  std::optional<TokenizerKeys> keysFor(const TokenRole& role, TokenIds Framing::* end,
                                       const TokenIds& wanted) const {
    const TokenizerKeys switched{{fmt::format("add_{}_token", role.inGguf), !wanted.empty()}};
    std::vector<TokenizerKeys> candidates{switched};
    if (!wanted.empty()) {
      for (const std::string_view key : {role.inGguf, std::string_view("seperator")}) {
        TokenizerKeys renumbered{{fmt::format("{}_token_id", key), Scalar(int64_t{wanted.front()})}};
        candidates.push_back(renumbered);
        renumbered.insert(*switched.begin());
        candidates.push_back(renumbered);
      }
    }
    for (const TokenizerKeys& keys : candidates)
      if (const auto framing = framingWith(keys); framing && (*framing).*end == wanted) return keys;
    return std::nullopt;
  }

  /// Why other tokens at one end may be no fault of the conversion. Empty if they are one.
  std::string excuseFor(const std::string& key, const TokenIds& wanted, const TokenIds& given,
                        bool canBeMended) {
    if (source_.stored()->isGguf() == converted_.stored()->isGguf()) return {};
    if (!canBeMended) return ". llama.cpp does so whatever the file says";
    // Some classes of transformers go by this key, and not by tokenizer.json.
    const auto inConfig = statedFlag(source_.sideFiles().settings("tokenizer_config.json")[key].value);
    if (wanted.empty() != given.empty() && inConfig == !given.empty())
      return ". The GGUF follows tokenizer_config.json, which contradicts tokenizer.json";
    // The first files of Llama 3 failed to add the BOS that it was trained with, and llama.cpp makes up for
    // that.
    if (!wanted.empty() || inConfig || converted_.stored()->findMetadata("tokenizer.ggml." + key)) return {};
    found_.unchecked = fmt::format("neither side states {}, and llama.cpp adds that token by default", key);
    return ". Neither side states " + key + ", so it is not known which the model was trained with";
  }

  void compareEnd(const TokenRole& role, TokenIds Framing::* end, const Framing& before,
                  const Framing& after) {
    const TokenIds& wanted = before.*end;
    const TokenIds& given = after.*end;
    const auto isOfRole = [&](const Change& change) { return change.isGrave() && change.item == role.title; };
    if (wanted == given || (wanted.size() == given.size() && std::ranges::any_of(found_.changes, isOfRole)))
      return;

    const std::string item = fmt::format("add_{}_token", role.inFiles);
    const auto keys = converted_.stored()->isGguf() ? keysFor(role, end, wanted) : std::nullopt;
    const std::string excuse = excuseFor(item, wanted, given, keys.has_value());

    const std::string_view place = role.title == kBos.title ? "before" : "after";
    std::string summary = fmt::format("another token is put {} each text", place);
    if (wanted.empty() || given.empty())
      summary = fmt::format("{} {} token is {} put {} each text", role.title == kBos.title ? "a" : "an",
                            role.title, given.empty() ? "no longer" : "now", place);
    found_.add(item, codes::kTokenizerChanged, excuse.empty() ? Severity::Error : Severity::Note, summary,
               fmt::format("it gets {} in place of {}{}", tokensText(converted_, given),
                           tokensText(source_, wanted), excuse),
               keys && excuse.empty() ? editsFor(*keys) : Edits());
    found_.changes.back().example = {"Hello"};
  }

  const Model& source_;
  const Model& converted_;
  SideFileDifferences& found_;
};

}  // namespace

void compareTemplates(const Model& source, const Model& converted, bool offersFix,
                      SideFileDifferences& found) {
  TemplateComparer(source, converted, offersFix, found).run();
}

bool compareEncoders(const Model& source, const Model& converted, SideFileDifferences& found) try {
  EncoderComparer(source, converted, found).run();
  return true;
} catch (const FileChanged&) {
  throw;
} catch (const Error& error) {
  found.unchecked = error.what();
  found.add("splitting", codes::kTokenizerChanged, Severity::Note,
            "how text is split into tokens was not checked", error.what());
  return false;
}

}  // namespace loupe
