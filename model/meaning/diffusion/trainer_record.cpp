#include "model/meaning/diffusion/trainer_record.h"

#include <algorithm>

#include "model/base/json/json_tree.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

constexpr size_t kLongestRecordedText = 300;

/// The counts come by the data set's folders.
std::string frequentTagsIn(std::string_view json) {
  constexpr size_t kMostTags = 12;
  JsonTree folders;
  if (const std::string fault = json.empty() ? "" : errorIn([&] { folders = JsonTree::parse(json, "it"); });
      !fault.empty())
    return "not read: " + fault;
  std::map<std::string_view, double> counts;
  for (const JsonTree& folder : folders.items)
    for (const JsonTree& tag : folder.items)
      if (const double count = statedNumber(tag.value).value_or(0); count > 0 && count < 1e12)
        counts[trimmed(tag.key)] += count;
  counts.erase("");
  std::vector<std::pair<std::string_view, double>> tags(counts.begin(), counts.end());
  std::ranges::stable_sort(tags, std::greater(), [](const auto& tag) { return tag.second; });
  std::vector<std::string> texts;
  texts.reserve(tags.size());
  for (const auto& [tag, count] : tags)
    texts.push_back(fmt::format("{} ({})", printable(tag, 60), groupDigits(static_cast<int64_t>(count))));
  return someOf(std::move(texts), kMostTags);
}

}  // namespace

std::string_view statedText(const Checkpoint& checkpoint, std::string_view key) {
  const auto* text = std::get_if<std::string>(checkpoint.findMetadata(key));
  return text && *text != "None" ? trimmed(*text) : std::string_view();
}

TrainerRecord readTrainerRecord(const Checkpoint& checkpoint) {
  TrainerRecord record;
  const auto add = [&](const char* caption, std::string text) {
    if (!text.empty()) record.lines.emplace_back(caption, std::move(text));
  };
  const auto firstOf = [&](std::string_view keys) {
    for (const std::string_view key : split(keys, ' '))
      if (const auto text = statedText(checkpoint, key); !text.empty())
        return printable(text, kLongestRecordedText);
    return std::string();
  };
  const auto withRemark = [&](std::string_view keys, std::string_view noun, std::string_view otherKey) {
    const std::string first = firstOf(keys);
    const std::string other = firstOf(otherKey);
    return first.empty() || other.empty() ? first : fmt::format("{}, {} {}", first, noun, other);
  };
  add("Title", firstOf("modelspec.title ss_output_name"));
  add("Trigger words", firstOf("modelspec.trigger_phrase ss_trigger_words trigger_words"));
  add("Frequent tags", frequentTagsIn(statedText(checkpoint, "ss_tag_frequency")));
  add("Base", withRemark("ss_base_model_version modelspec.architecture", "from", "ss_sd_model_name"));
  add("Resolution", firstOf("modelspec.resolution ss_resolution"));
  add("Steps", withRemark("ss_steps", "in epoch", "ss_epoch"));
  add("Rank", withRemark("ss_network_dim", "with alpha", "ss_network_alpha"));
  add("Prediction", firstOf("modelspec.prediction_type"));
  add("Comment", firstOf("ss_training_comment modelspec.description"));

  constexpr std::string_view kEncoding = ";base64,";
  const std::string_view address = statedText(checkpoint, "modelspec.thumbnail");
  const size_t encoding = address.find(kEncoding);
  if (address.empty()) return record;
  const std::string fault = errorIn([&] {
    if (!address.starts_with("data:") || encoding == std::string_view::npos)
      throw Error("it is not in the file");
    limits::kThumbnailBytes.enforce(address.size());
    record.thumbnail = address.substr(encoding + kEncoding.size());
  });
  if (!fault.empty()) add("Thumbnail", "not shown: " + fault);
  return record;
}

}  // namespace loupe
