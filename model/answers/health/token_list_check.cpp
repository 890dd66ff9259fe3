// What is wrong with a tokenizer whatever its template does.
#include <algorithm>

#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

/// Each id whose text a lower id has too, with that id.
std::map<int64_t, int64_t> repeatedTokensOf(const Tokenizer& tokenizer) {
  std::vector<std::pair<size_t, int64_t>> hashes;
  for (int64_t id = 0; id < tokenizer.size; ++id)
    if (const std::string text = tokenizer.at(id).text; !text.empty())
      hashes.emplace_back(std::hash<std::string>()(text), id);
  // Sorting them all would take longer than the rest of the examination, so those that share no bucket go
  // first.
  constexpr size_t kBuckets = 1 << 22;
  std::vector<bool> isTaken(kBuckets);
  std::vector<bool> isShared(kBuckets);
  for (const auto& [hash, id] : hashes)
    (isTaken[hash % kBuckets] ? isShared : isTaken)[hash % kBuckets] = true;
  std::erase_if(hashes, [&](const auto& token) { return !isShared[token.first % kBuckets]; });
  std::ranges::sort(hashes);
  std::map<int64_t, int64_t> repeated;
  for (size_t i = 1; i < hashes.size(); ++i) {
    const auto [hash, id] = hashes[i];
    const auto [earlierHash, earlier] = hashes[i - 1];
    if (hash == earlierHash && tokenizer.at(id).text == tokenizer.at(earlier).text) repeated[id] = earlier;
  }
  return repeated;
}

void checkRepeatedTokens(Examination& examined, const Tokenizer& tokenizer) {
  const std::map<int64_t, int64_t> repeated = repeatedTokensOf(tokenizer);
  if (repeated.empty()) return;
  const auto [id, earlier] = *repeated.begin();
  const bool isGguf = examined.checkpoint->isGguf();
  examined.findings.push_back(
      {.code = isGguf ? codes::kDuplicateToken : codes::kDuplicateToken.as(Severity::Warning),
       .message = fmt::format(
           "the tokens {} and {} are both '{}'{}; {}", earlier, id, printable(tokenizer.at(id).text, 60),
           repeated.size() > 1
               ? fmt::format(", and {} a text too", plural(std::ssize(repeated) - 1, "more token") +
                                                        (repeated.size() == 2 ? " repeats" : " repeat"))
               : "",
           isGguf ? "llama.cpp aborts as it loads the vocabulary" : "a text can get only one of the two ids"),
       .token = id});
}

/// An embedding model is cut to its length on purpose.
void checkTruncation(Examination& examined, const Tokenizer& tokenizer) {
  if (!tokenizer.steps || !(examined.settings.writesText() || examined.tokenUses.chatTemplate)) return;
  if (!mayWriteText(examined)) return;
  JsonTree steps;
  // Whatever cannot be read here has a finding of its own.
  errorIn([&] { steps = JsonTree::parse(*tokenizer.steps, "it"); });
  const std::optional<int64_t> length = statedWhole(steps["truncation"]["max_length"].value);
  const std::optional<int64_t> context = statedWhole(examined.settings["max_position_embeddings"].value);
  if (!length || !context || *length >= *context) return;
  const bool isListed = examined.model->sideFiles().savedTruncation().has_value();
  examined.findings.push_back(
      {.code = codes::kTruncatingTokenizer,
       .message =
           fmt::format("tokenizer.json truncates each text to {}, though the model takes {}; a program that "
                       "uses that file as it is cuts long prompts without a word",
                       plural(*length, "token"), groupDigits(*context)),
       .key = isListed ? std::optional<std::string>(kTruncationKey) : std::nullopt,
       .fix = {Edit::set(kTruncationKey, "null")}});
}

void checkLackOfTemplate(Examination& examined, const Tokenizer& tokenizer) {
  const Checkpoint& gguf = *examined.checkpoint;
  if (examined.tokenUses.chatTemplate ||
      facts("models", "keep no cache").matches(examined.settings.modelType()))
    return;
  const auto report = [&](const std::string& evidence, std::optional<std::string> key,
                          std::optional<int64_t> token) {
    examined.findings.push_back(
        {.code = codes::kNoTemplate,
         .message =
             fmt::format("there is no chat template, though by {} the model is tuned for chats; programs "
                         "then guess the format of its prompts",
                         evidence),
         .key = std::move(key),
         .token = token});
  };
  for (const char* key : {"general.finetune", "general.name"}) {
    const auto* name = std::get_if<std::string>(gguf.findMetadata(key));
    if (name && facts("models", "names of chat models").matches(lowerCase(*name)))
      return report(fmt::format("its name, '{}',", printable(*name, 60)), key, std::nullopt);
  }
  for (const int64_t id : examined.tokenUses.stops) {
    const std::string text = tokenizer.at(id).text;
    if (endsATurn(text) && !facts("tokens", "also end a text").lists(text))
      return report(fmt::format("its stop token, {},", text), std::nullopt, id);
  }
}

}  // namespace

void checkTokenList(Examination& examined) {
  if (!examined.tokenizer) return;
  checkRepeatedTokens(examined, *examined.tokenizer);
  if (examined.checkpoint->isGguf())
    checkLackOfTemplate(examined, *examined.tokenizer);
  else
    checkTruncation(examined, *examined.tokenizer);
}

}  // namespace loupe
