#include "model/edit/gguf_facts.h"

#include <algorithm>
#include "model/families/sizes.h"
#include "model/io/system.h"
#include "model/tensor/text.h"

namespace loupe {

/// The build makes this from resources/gguf.
std::span<const std::pair<std::string_view, std::string_view>> ggufFactFiles();

namespace {

std::vector<std::string_view> linesOfFacts(std::string_view name) {
  const auto files = ggufFactFiles();
  auto lines =
      split(std::ranges::find(files, name, [](const auto& file) { return file.first; })->second, '\n');
  std::erase_if(lines, [](std::string_view line) { return line.empty() || line.starts_with('#'); });
  return lines;
}

/// Each key, which may be a glob, with its type.
std::map<std::string, std::string_view> standardKeysOf(const Checkpoint& checkpoint) {
  const std::string architecture = architectureOf(checkpoint);
  std::map<std::string, std::string_view> types;
  for (const std::string_view line : linesOfFacts("key_types")) {
    const auto words = split(line, ' ');
    for (const std::string_view key : std::span(words).subspan(1))
      if (!key.starts_with('@'))
        types.emplace(key, words.front());
      else if (!architecture.empty())
        types.emplace(globFor(architecture).append(key.substr(1)), words.front());
  }
  return types;
}

}  // namespace

std::string standardTypeOf(const Checkpoint& checkpoint, const std::string& key) {
  for (const auto& [glob, type] : standardKeysOf(checkpoint))
    if (matchesGlob(glob, key)) return std::string(type);
  return {};
}

std::vector<std::string> absentStandardKeys(const Checkpoint& checkpoint) {
  std::vector<std::string> keys;
  for (const auto& [key, type] : standardKeysOf(checkpoint))
    if (key.find('*') == std::string::npos && !checkpoint.findMetadata(key)) keys.push_back(key);
  return keys;
}

bool mustStayF32(const TensorInfo& tensor) {
  static const std::vector<std::string_view> kLines = linesOfFacts("kept_in_f32");
  const std::string_view ending = std::string_view(tensor.name).substr(tensor.name.rfind('.') + 1);
  return tensor.shape.size() < 2 || !isAmong(ending, "weight lora_a lora_b") ||
         std::ranges::any_of(kLines, [&](std::string_view line) { return containsAny(tensor.name, line); });
}

bool isSplitKey(std::string_view key) {
  return !key.empty() && isAmong(key, "split.no split.count split.tensors.count");
}

}  // namespace loupe
