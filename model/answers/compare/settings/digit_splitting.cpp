#include "model/answers/compare/settings/digit_splitting.h"

#include <re2/re2.h>

#include "model/answers/prompts/encoder_trial.h"

namespace loupe {
namespace {

/// Only transformers 5 writes the key "backend".
bool wasBuiltAnew(const Model& model) {
  const JsonTree& settings = model.sideFiles().settings("tokenizer_config.json");
  return !settings["backend"].text().empty() && settings["tokenizer_class"].text() == "GPT2Tokenizer";
}

/// A vocabulary with no token of several digits was trained with that step.
bool hasOnlySingleDigits(const Tokenizer& tokenizer) {
  static const re2::RE2 kTwoDigits("[0-9]{2}", re2::RE2::Latin1);
  for (int64_t id = 0; id < tokenizer.size; ++id)
    if (const Token token = tokenizer.at(id);
        !token.isSpecial() && re2::RE2::PartialMatch(token.text, kTwoDigits))
      return false;
  return true;
}

/// Null unless the model may have lost the step.
ModelPtr withDigitsPutBack(const Model& model) {
  static const re2::RE2 kLoneStep(R"("pre_tokenizer"\s*:\s*(\{[^{}]*\}))", re2::RE2::Latin1);
  constexpr const char* kBothSteps =
      R"("pre_tokenizer":{"type":"Sequence","pretokenizers":[{"type":"Digits","individual_digits":true},\1]})";
  const std::optional<Tokenizer>& tokenizer = model.tokenizer();
  if (!wasBuiltAnew(model) || !tokenizer || !hasOnlySingleDigits(*tokenizer)) return nullptr;
  std::string text;
  model.sideFiles().read("tokenizer.json", [&](std::string_view read) { text = read; });
  if (!re2::RE2::Replace(&text, kLoneStep, kBothSteps)) return nullptr;
  SideTexts texts = model.sideFiles().edited();
  texts["tokenizer.json"] = std::move(text);
  return model.with(*model.stored(), std::move(texts));
}

bool isFaultless(const std::optional<TokenisingDifference>& difference) {
  return !difference || difference->cause == TokenisingDifference::Cause::LlamaCpp;
}

}  // namespace

bool differOnlyByDroppedDigits(const Model& source, const Model& converted) {
  if (const ModelPtr mended = withDigitsPutBack(source)) return isFaultless(tryEncoders(*mended, converted));
  const ModelPtr mended = withDigitsPutBack(converted);
  return mended && isFaultless(tryEncoders(source, *mended));
}

}  // namespace loupe
