// Settings that are at odds with each other, whatever the tensors are.
#include <algorithm>

#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/base/facts/facts.h"
#include "model/base/json/json_writer.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

/// Cutting a list is certain only if it does not matter which of its items go.
Edits fixForLongList(const std::string& key, const JsonTree& list, int64_t layers) {
  const std::string_view first = list.items.front().text();
  const auto isFirst = [&](const JsonTree& item) { return item.text() == first; };
  if (first.empty() || !std::ranges::all_of(list.items, isFirst)) return {};
  return {
      Edit::set(key, fmt::format("[{}]", joined(std::vector(layers, jsonText(std::string(first))), ", ")))};
}

/// `path` leads to this part of config.json, and ends with a dot unless it is empty.
void checkListsIn(const JsonTree& part, const std::string& path, Examination& examined) {
  const JsonTree& config = examined.model->sideFiles().settings("config.json");
  const int64_t layers = statedWhole(part["num_hidden_layers"].value).value_or(0);
  const int64_t further = statedWhole(part["num_nextn_predict_layers"].value).value_or(0);
  const bool hasOwnCode = !config["auto_map"].items.empty();
  for (const JsonTree& list : part.items) {
    const int64_t length = std::ssize(list.items);
    if (list.kind != JsonTree::Kind::List || layers <= 0 || length == 0 || length == layers) continue;
    const bool isValidated =
        facts("models", "lists that transformers validates").lists(list.key) && !hasOwnCode;
    const bool isTooShort =
        length < layers && (isValidated || facts("models", "lists by layer").lists(list.key));
    const bool isTooLong = length > layers && length != layers + further && isValidated;
    if (!isTooShort && !isTooLong) continue;

    // Deeper settings have no key of their own.
    const bool hasKey = std::ranges::count(path, '.') < 2;
    const std::string key = sideKey("config.json", path + list.key);
    const bool doTensorsAgree =
        std::ranges::count(examined.findings, codes::kConfigMismatch, &Finding::code) == 0;
    examined.findings.push_back(
        {.code = codes::kConfigMismatch.because(list.key),
         .message = fmt::format("{} in config.json has {}, but num_hidden_layers is {}; {}",
                                printable(path + list.key, 100), plural(length, "item"), layers,
                                isValidated ? "transformers refuses the config"
                                            : "a loader fails at the first layer that it lacks"),
         .key = hasKey ? std::optional(key) : std::nullopt,
         .advice = "Give the list one item for each layer. After pruning, keep the items of the layers that "
                   "were kept.",
         .fix = isTooLong && hasKey && doTensorsAgree ? fixForLongList(key, list, layers) : Edits()});
  }
  for (const JsonTree& inner : part.items)
    if (inner.kind == JsonTree::Kind::Object) checkListsIn(inner, path + inner.key + '.', examined);
}

void checkListsOfGguf(Examination& examined) {
  const int64_t layers = statedWhole(examined.settings["block_count"].value).value_or(0);
  for (const std::string_view name : facts("models", "lists by layer in a GGUF").words()) {
    const SettingValue setting = examined.settings[name];
    const auto* list = std::get_if<MetadataArrayPtr>(&setting.value);
    if (!list || layers <= 0 || (*list)->size() == layers) continue;
    examined.findings.push_back(
        {.code = codes::kConfigMismatch.because(name),
         .message = fmt::format("{} has {}, but the block_count is {}; llama.cpp refuses the model",
                                printable(setting.key, 100), plural((*list)->size(), "item"), layers),
         .key = setting.key,
         .advice = "Give the list one item for each layer."});
  }
}

void checkSampling(Examination& examined) {
  const SideFiles& files = examined.model->sideFiles();
  const std::string file = fileOfGenerationSettings(files);
  const JsonTree& settings = files.settings(file);
  const std::optional<bool> samples = statedFlag(settings["do_sample"].value);
  const bool isGreedyAnyway =
      statedNumber(settings["temperature"].value) == 0 || statedNumber(settings["top_k"].value) == 1;
  if (samples == true && statedNumber(settings["temperature"].value) == 0)
    examined.findings.push_back(
        {.code = codes::kConfigMismatch.because(file),
         .message = fmt::format("{} sets do_sample with a temperature of 0, which generate() refuses", file),
         .key = sideKey(file, "temperature"),
         .advice = "For greedy answers, switch do_sample off and delete the temperature."});
  if (samples == true) return;

  std::vector<std::string> tuned;
  std::string firstKey;
  for (const Facts::Row& row : facts("models", "settings of sampling").rows()) {
    const std::optional<double> value = statedNumber(settings[row.front()].value);
    const auto isIdle = [&](std::string_view word) { return value == parseNumber<double>(word); };
    // Contrastive search has a top_k too.
    const bool servesSearch = row.front() == "top_k" && statedNumber(settings["penalty_alpha"].value) > 0;
    if (!value || servesSearch || std::ranges::any_of(std::span(row).subspan(1), isIdle)) continue;
    tuned.push_back(fmt::format("{} {}", row.front(), rounded(*value, 4)));
    if (firstKey.empty()) firstKey = row.front();
  }
  if (tuned.empty()) return;
  // Where do_sample is false in so many words, either it or the others may be the mistake.
  const bool isFixCertain =
      !samples && !isGreedyAnyway && statedWhole(settings["num_beams"].value).value_or(1) == 1;
  examined.findings.push_back(
      {.code = codes::kSamplingIgnored.as(isGreedyAnyway ? Severity::Note : Severity::Warning),
       .message = fmt::format("{} sets {}, but do_sample is {}; generate() then ignores that, and "
                              "transformers may refuse to save the model",
                              file, listed(tuned, 4), samples ? "false" : "absent"),
       .key = sideKey(file, samples ? "do_sample" : firstKey),
       .fix = isFixCertain ? Edits{Edit::set(sideKey(file, "do_sample"), "true")} : Edits()});
}

}  // namespace

void checkSettings(Examination& examined) {
  if (examined.checkpoint->isGguf()) return checkListsOfGguf(examined);
  if (!isLoadedFile(examined)) return;
  checkListsIn(examined.model->sideFiles().settings("config.json"), "", examined);
  checkSampling(examined);
}

}  // namespace loupe
