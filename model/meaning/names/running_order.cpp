#include "model/meaning/families/running_order.h"

#include <re2/re2.h>
#include <algorithm>
#include <numeric>

#include "model/base/text/text.h"

namespace loupe {
namespace {

enum class Stage : uint8_t { Input, Encoder, EncoderEnd, DecoderInput, Layers, Rest, Output };

constexpr std::string_view kDigits = "0123456789";

Stage stageOf(const std::string& name) {
  const size_t digit = name.find_first_of(kDigits);
  const std::string_view start = std::string_view(name).substr(0, digit);
  const bool isOfEncoder = containsAny(start, "encoder vision visual audio");
  if (digit != std::string::npos || name.starts_with("mid"))
    return isOfEncoder ? Stage::Encoder : Stage::Layers;
  if (containsAny(name, "logits head result_output sentence last pooled text_embeds image_embeds"))
    return Stage::Output;
  if (containsAny(name, "inp embed embd wte wpe token pixel patch rotary rope mask position stem conv_in"))
    return name.find("decoder") == std::string::npos ? Stage::Input : Stage::DecoderInput;
  return isOfEncoder ? Stage::EncoderEnd : Stage::Rest;
}

/// Where every number ends its name, as in llama.cpp's "ffn_out-3", it has to be put first.
void putLayersFirst(std::vector<std::string>& keys) {
  static const re2::RE2 kTrailing(R"((\D*[-_])(\d+))", re2::RE2::Latin1);
  const auto fits = [](const std::string& key) {
    return key.find_first_of(kDigits) == std::string::npos || re2::RE2::FullMatch(key, kTrailing);
  };
  if (std::ranges::all_of(keys, fits))
    for (std::string& key : keys) re2::RE2::Replace(&key, kTrailing, R"(\2.\1)");
}

}  // namespace

std::vector<int> runningOrderOf(std::span<const std::string_view> names) {
  std::vector<std::string> keys(names.size());
  std::ranges::transform(names, keys.begin(), lowerCase);
  std::vector<Stage> stages(names.size());
  std::ranges::transform(keys, stages.begin(), stageOf);
  putLayersFirst(keys);
  for (std::string& key : keys) {
    std::ranges::replace(key, '_', '.');
    // This sorts after every name of a part.
    key += ".~";
  }
  std::vector<int> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int a, int b) {
    return stages[a] != stages[b] ? stages[a] < stages[b] : naturalLess(keys[a], keys[b]);
  });
  return order;
}

}  // namespace loupe
