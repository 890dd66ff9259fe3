#include "model/reading/formats/validation.h"

#include <algorithm>
#include <unordered_set>

#include "model/base/io/byte_source.h"
#include "model/base/io/path.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

/// A tensor with a fault is taken at its stated size, since its shape and strides may be what is wrong.
int64_t endOf(const TensorInfo& tensor) {
  return tensor.sourceOffset + (tensor.fault ? tensor.bytes : tensor.extent());
}

void findOverlaps(Checkpoint& checkpoint) {
  std::vector<const TensorInfo*> placed;
  for (const TensorInfo& tensor : checkpoint.tensors)
    if (tensor.source && tensor.bytes > 0) placed.push_back(&tensor);
  std::ranges::stable_sort(placed, {}, &TensorInfo::sourceOffset);
  const TensorInfo* furthest = nullptr;
  for (const TensorInfo* tensor : placed) {
    if (furthest && tensor->sourceOffset < endOf(*furthest) && tensor->name != furthest->name) {
      checkpoint.findings.push_back(
          {codes::kOverlap, fmt::format("its bytes overlap those of {}", printable(furthest->name, 200)),
           tensor->name});
    }
    if (!furthest || endOf(*tensor) > endOf(*furthest)) furthest = tensor;
  }
}

void findDuplicates(Checkpoint& checkpoint) {
  std::unordered_set<std::string_view> seen;
  for (const MetadataEntry& entry : checkpoint.metadata) {
    if (seen.insert(entry.key).second) continue;
    checkpoint.findings.push_back(
        {codes::kDuplicateKey,
         fmt::format("the metadata key '{}' appears more than once", printable(entry.key, 200))});
  }
  seen.clear();
  seen.reserve(checkpoint.tensors.size());
  for (const TensorInfo& tensor : checkpoint.tensors) {
    if (seen.insert(tensor.name).second) continue;
    checkpoint.findings.push_back(
        {codes::kDuplicateTensor, "more than one tensor has this name", tensor.name});
  }
}

void findSharedStorages(Checkpoint& checkpoint) {
  for (const TensorId id : checkpoint.allTensors()) {
    const TensorInfo& tensor = checkpoint.tensor(id);
    if (tensor.storage) checkpoint.sharedStorages[{tensor.file, *tensor.storage}].push_back(id);
  }
  std::erase_if(checkpoint.sharedStorages, [](const auto& storage) { return storage.second.size() < 2; });
}

/// The smallest tensors get the budget first, so that one absurd tensor does not cost the others theirs.
void limitExpansion(Checkpoint& checkpoint) {
  int64_t budget = limits::kFreeValues;
  for (const CheckpointFile& file : checkpoint.files) budget += file.bytes * limits::kValuesPerFileByte;
  std::vector<std::pair<int64_t, TensorInfo*>> bySize;
  for (TensorInfo& tensor : checkpoint.tensors)
    if (!tensor.fault) bySize.emplace_back(tensor.count(), &tensor);
  std::ranges::sort(bySize);
  const auto fault = std::make_shared<Finding>(
      codes::kExpansionLimit,
      fmt::format(
          "it repeats stored bytes to make more values than the limit for a file of this size ({} in all)",
          groupDigits(budget)));
  for (const auto& [count, tensor] : bySize)
    if (count > budget)
      tensor->fault = fault;
    else
      budget -= count;
}

}  // namespace

void markCutTensors(Checkpoint& checkpoint) {
  for (TensorInfo& tensor : checkpoint.tensors) {
    if (!tensor.source || tensor.bytes == 0 || endOf(tensor) <= tensor.source->size()) continue;
    if (tensor.fault && tensor.fault->code.severity != Severity::Error) tensor.fault.reset();
    const int64_t present = tensor.source->size() - tensor.sourceOffset;
    tensor.setFault(codes::kTruncated.because(present > 0),
                    present > 0 ? fmt::format("the file ends {} into its data", plural(present, "byte"))
                                : "the file ends before its data");
  }
}

void checkFileEnd(Checkpoint& checkpoint, int64_t expectedEnd, int64_t alignment) {
  markCutTensors(checkpoint);
  const CheckpointFile& file = checkpoint.files.front();
  const std::string name = printable(Path(file.path).filename().string());
  const int64_t surplus = file.bytes - expectedEnd;
  if (surplus < 0) {
    checkpoint.findings.push_back(
        {codes::kTruncated, fmt::format("{} is truncated: it lacks {} of {}; resume or repeat the download",
                                        name, plural(-surplus, "byte"), groupDigits(expectedEnd))});
  } else if (surplus >= alignment) {
    checkpoint.findings.push_back({codes::kTrailingBytes, fmt::format("{} has {} after its last tensor", name,
                                                                      plural(surplus, "byte"))});
  }
}

void checkDataSection(Checkpoint& checkpoint, int64_t alignment) {
  // A file with no data may end before the padding that would lead to it.
  int64_t end = std::min(checkpoint.files.front().dataOffset, checkpoint.files.front().bytes);
  for (const TensorInfo& tensor : checkpoint.tensors)
    if (tensor.source && tensor.bytes > 0) end = std::max(end, endOf(tensor));
  findOverlaps(checkpoint);
  checkFileEnd(checkpoint, end, alignment);
}

void finishCheckpoint(Checkpoint& checkpoint) {
  findDuplicates(checkpoint);
  findSharedStorages(checkpoint);
  limitExpansion(checkpoint);
  for (const TensorInfo& tensor : checkpoint.tensors)
    if (tensor.fault) checkpoint.findings.push_back({tensor.fault->code, tensor.fault->message, tensor.name});
}

}  // namespace loupe
