#include <algorithm>
#include "model/base/text/text.h"
#include "model/reading/formats/gguf/gguf.h"
#include "model/reading/formats/gguf/gguf_writer.h"
#include "model/writing/edit/gguf_facts.h"
#include "model/writing/save/layouts.h"

namespace loupe {
namespace {

/// llama.cpp demands just these types.
std::vector<MetadataEntry> withSplitKeys(std::vector<MetadataEntry> keys, size_t number, size_t count,
                                         size_t tensors) {
  keys.push_back({"split.no", "u16", Scalar(uint64_t{number})});
  keys.push_back({"split.count", "u16", Scalar(uint64_t{count})});
  keys.push_back({"split.tensors.count", "i32", Scalar(static_cast<int64_t>(tensors))});
  return keys;
}

/// So that the name of a first part may be given too.
std::string stemOfSet(const Path& name) {
  const std::string stem = (lowerCase(name.extension().string()) == ".gguf" ? name.stem() : name).string();
  const size_t numberAt = stem.size() - std::min(stem.size(), shardName("", 0, 1, "").size());
  return stem.substr(numberAt).starts_with("-00001-of-") ? stem.substr(0, numberAt) : stem;
}

/// Each part is read by itself, so it needs the keys that say how.
std::vector<MetadataEntry> keysOfLaterPart(const std::vector<MetadataEntry>& all) {
  std::vector<MetadataEntry> keys;
  std::ranges::copy_if(all, std::back_inserter(keys), [](const MetadataEntry& entry) {
    return entry.key == kAlignmentKey || entry.key.starts_with(kComfyShapePrefix);
  });
  return keys;
}

void addParts(SavePlan& plan, const GgufWriter& writer, const Path& name) {
  const size_t tensors = plan.edited.model->stored()->tensors.size();
  const std::vector<MetadataEntry> later = keysOfLaterPart(plan.metadata);
  const auto emptySize = [&](const std::vector<MetadataEntry>& keys) {
    return std::ssize(writer.header(withSplitKeys(keys, 0, 0, 0), {})) + writer.alignment();
  };
  const auto parts =
      divideIntoShards(plan, emptySize(plan.metadata), emptySize(later), [&](const TensorInfo& tensor) {
        return std::ssize(writer.bytesOf(tensor, 0)) + roundedUp(tensor.bytes, writer.alignment());
      });
  for (size_t number = parts.size(); number-- > 0;) {
    const auto keys = withSplitKeys(number == 0 ? plan.metadata : later, number, parts.size(), tensors);
    plan.files.push_back({shardName(stemOfSet(name), number, parts.size(), ".gguf"),
                          makeOwnedSource(writer.header(keys, parts[number])), parts[number],
                          writer.alignment()});
  }
}

}  // namespace

void layOutGguf(SavePlan& plan) {
  const Checkpoint& checkpoint = *plan.edited.model->stored();
  const Path name = aimAtFile(plan);
  const size_t count = checkpoint.files.size();
  if (plan.isExactCopy) {
    for (size_t number = count; number-- > 0;)
      plan.files.push_back({count == 1 ? name.string() : shardName(stemOfSet(name), number, count, ".gguf"),
                            checkpoint.files[number].source});
    return;
  }
  const GgufWriter writer(checkpoint);
  plan.isBigEndian = writer.isBigEndian();
  plan.metadata = checkpoint.metadata;
  const bool splits = plan.options.shardBytes || (count > 1 && !plan.options.joins);
  if (splits || count > 1)
    std::erase_if(plan.metadata, [](const MetadataEntry& entry) { return isSplitKey(entry.key); });
  if (splits) return addParts(plan, writer, name);
  TensorList tensors;
  for (const TensorInfo& tensor : checkpoint.tensors) tensors.push_back(&tensor);
  plan.files.push_back(
      {name.string(), makeOwnedSource(writer.header(plan.metadata, tensors)), tensors, writer.alignment()});
}

}  // namespace loupe
