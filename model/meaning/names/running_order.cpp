#include "model/meaning/names/running_order.h"

#include <re2/re2.h>
#include <algorithm>
#include <deque>
#include <numeric>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

enum class Stage : uint8_t { Input, Encoder, EncoderEnd, DecoderInput, Layers, Rest, Output };

constexpr std::string_view kDigits = "0123456789";

Stage stageOf(std::string_view name) {
  const size_t digit = name.find_first_of(kDigits);
  const bool isOfEncoder = facts("names", "encoders").matches(name.substr(0, digit));
  if (digit != std::string::npos || facts("names", "unnumbered layers").matches(name))
    return isOfEncoder ? Stage::Encoder : Stage::Layers;
  if (facts("names", "outputs").matches(name)) return Stage::Output;
  if (facts("names", "inputs").matches(name))
    return facts("names", "decoders").matches(name) ? Stage::DecoderInput : Stage::Input;
  return isOfEncoder ? Stage::EncoderEnd : Stage::Rest;
}

std::deque<Facts> readSteps() {
  std::deque<Facts> steps;
  for (const Facts::Row& row : facts("names", "steps").rows())
    steps.emplace_back(std::vector<Facts::Row>{row});
  return steps;
}

int64_t stepWithinLayer(std::string_view rest) {
  static const std::deque<Facts> kSteps = readSteps();
  return std::ranges::find_if(kSteps, [&](const Facts& step) { return step.matches(rest); }) - kSteps.begin();
}

/// Where every number ends its name, as in llama.cpp's "ffn_out-3", it has to be put first.
void putLayersFirst(std::vector<std::string>& names) {
  static const re2::RE2 kTrailing(R"((\D*[-_])(\d+))", re2::RE2::Latin1);
  const auto fits = [](const std::string& name) {
    return name.find_first_of(kDigits) == std::string::npos || re2::RE2::FullMatch(name, kTrailing);
  };
  if (std::ranges::all_of(names, fits))
    for (std::string& name : names) re2::RE2::Replace(&name, kTrailing, R"(\2.\1)");
}

/// Within a stage, such keys are in natural order as their modules run.
std::string sortKeyOf(std::string name) {
  std::ranges::replace(name, '_', '.');
  if (const SplitName parts = splitAtLayer(name); parts.layer)
    name =
        fmt::format("{}{}.{}.{}", parts.prefix, *parts.layer, stepWithinLayer(parts.rest),
                    std::string_view(name).substr(parts.prefix.size() + std::to_string(*parts.layer).size()));
  // This sorts after every name of a part.
  return name + ".~";
}

}  // namespace

std::vector<int> runningOrderOf(std::span<const std::string_view> names) {
  std::vector<std::string> keys(names.size());
  std::ranges::transform(names, keys.begin(), lowerCase);
  std::vector<Stage> stages(names.size());
  std::ranges::transform(keys, stages.begin(), stageOf);
  putLayersFirst(keys);
  std::ranges::transform(keys, keys.begin(), sortKeyOf);

  std::vector<int> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int a, int b) {
    return stages[a] != stages[b] ? stages[a] < stages[b] : naturalLess(keys[a], keys[b]);
  });
  return order;
}

}  // namespace loupe
