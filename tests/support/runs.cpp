#include "tests/support/runs.h"

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "model/base/text/text.h"
#include "tests/support/tensors.h"

namespace loupe::test {

Dump::Dump(const std::vector<std::string>& modules) {
  Random random;
  const auto add = [&](const std::string& name) { arrays.emplace_back(name, random.normal(256)); };
  add("embed_tokens");
  for (int layer = 0; layer < 12; ++layer)
    for (const std::string& module : modules) add(fmt::format("layers.{}{}", layer, module));
  add("final_norm");
  add("head");
}

Dump Dump::withAttentionNamed(const std::string& name) const {
  Dump renamed = *this;
  for (auto& [array, values] : renamed.arrays)
    if (array.ends_with(".self_attn")) array.replace(array.rfind('.') + 1, std::string::npos, name);
  return renamed;
}

Dump Dump::withError(double error, std::string_view from) const {
  Dump changed = *this;
  for (bool isReached = false; auto& [name, values] : changed.arrays) {
    isReached = isReached || name == from;
    for (float& value : values) value *= static_cast<float>(isReached ? 1 + error : 1);
  }
  return changed;
}

Dump Dump::inOrderOfNames() const {
  Dump sorted = *this;
  std::ranges::sort(sorted.arrays, naturalLess, [](const auto& array) { return array.first + ".npy"; });
  return sorted;
}

std::string Dump::write(const Folder& folder, const std::string& name) const {
  auto time = std::filesystem::file_time_type::clock::now();
  for (const auto& [array, values] : arrays)
    std::filesystem::last_write_time(
        folder.write(fmt::format("{}/{}.npy", name, array), npyFile({4, 64}, values)),
        time += std::chrono::seconds(1));
  return folder.path(name);
}

std::string saveStep(const Folder& folder, int step, float factorOfLayer1, float factorOfLayer0) {
  const auto layer = [](int number, float factor) {
    return StoredTensor{
        fmt::format("layers.{}.weight", number), "F32", {2, 2}, bytesOf(factor, -factor, factor, -factor)};
  };
  folder.write(fmt::format("run/checkpoint-{}/model.safetensors", step),
               safetensorsFile({layer(0, factorOfLayer0), layer(1, factorOfLayer1)}));
  return folder.path("run");
}

}  // namespace loupe::test
