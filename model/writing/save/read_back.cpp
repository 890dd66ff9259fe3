#include "model/writing/save/read_back.h"

#include <algorithm>
#include <cstring>
#include <unordered_map>
#include "model/answers/health/examination.h"
#include "model/base/text/text.h"
#include "model/reading/formats/open_checkpoint.h"
#include "model/writing/edit/gguf_facts.h"
#include "model/writing/save/byte_stream.h"
#include "model/writing/save/header_checks.h"

namespace loupe {
namespace {

void requireOfCopy(bool holds, std::string_view what) {
  if (!holds) throw Error("the copy did not read back as it should: {} differs", printable(what, 200));
}

/// A sink that takes only the bytes which a file has from an offset on.
ByteSink expecting(const ByteSource& file, int64_t offset, std::string what) {
  return [&file, offset, what = std::move(what)](Bytes wanted) mutable {
    requireOfCopy(std::ssize(wanted) <= file.size() - offset, what);
    const ByteView found = file.view({offset, std::ssize(wanted)});
    requireOfCopy(std::memcmp(found.bytes.data(), wanted.data(), wanted.size()) == 0, what);
    offset += std::ssize(wanted);
    // Pages are mapped in large pieces, which reach back over what has been released.
    const int64_t from = std::max<int64_t>(found.offset - (2 << 20), 0);
    found.buffer->release(file.view({from, offset - from}).bytes);
  };
}

void checkStructure(const Checkpoint& copy) {
  for (const Finding& finding : copy.findings)
    if (finding.code.severity == Severity::Error || finding.code == codes::kStaleIndex)
      throw Error("the copy did not read back as it should: {}", findingText(finding));
}

void checkKeys(const SavePlan& plan, const Checkpoint& copy) {
  std::vector<MetadataEntry> keys = copy.metadata;
  if (copy.isGguf() && std::ranges::none_of(plan.metadata, isSplitKey, &MetadataEntry::key))
    std::erase_if(keys, [](const MetadataEntry& entry) { return isSplitKey(entry.key); });
  requireOfCopy(keys.size() == plan.metadata.size(), "the number of keys");
  for (size_t i = 0; const MetadataEntry& wanted : plan.metadata) {
    const MetadataEntry& found = keys[i++];
    requireOfCopy(found.key == wanted.key && found.type == wanted.type && areEqual(found.value, wanted.value),
                  wanted.key);
  }
}

void checkTensors(const SavePlan& plan, const Checkpoint& copy, Shares& shares) {
  const std::vector<TensorInfo>& tensors = plan.edited.model->stored()->tensors;
  requireOfCopy(copy.tensors.size() == tensors.size(), "the number of tensors");
  std::unordered_map<std::string_view, const TensorInfo*> byName;
  for (const TensorInfo& tensor : copy.tensors) byName.emplace(tensor.name, &tensor);
  for (const TensorInfo& wanted : tensors) {
    requireOfCopy(byName.contains(wanted.name), wanted.name);
    const TensorInfo* found = byName.at(wanted.name);
    requireOfCopy(found->dtypeName() == wanted.dtypeName() && found->shape == wanted.shape &&
                      found->bytes == wanted.bytes,
                  wanted.name);
    if (plan.options.readsDataBack)
      streamTensor(wanted, plan, shares.next(wanted.bytes),
                   expecting(*found->source, found->sourceOffset, "its data"));
  }
}

}  // namespace

void readBack(const SavePlan& plan, const Path& folder, const Work& work) {
  Shares shares(work, plan.bytes());
  for (const PlannedFile& planned : plan.files) {
    const SourceFilePtr file = localFiles().open(folder / planned.name);
    requireOfCopy(file->size() == planned.bytes(), "the size of " + planned.name);
    if (plan.options.readsDataBack)
      streamRange(*planned.start, {0, planned.start->size()}, shares.next(planned.start->size()),
                  expecting(*file, 0, planned.name));
  }
  const ModelPtr model =
      openModel((folder / plan.files.back().name).string(), work.withoutProgress(), localFiles());
  const Checkpoint& copy = *model->stored();
  if (!plan.isExactCopy) {
    checkStructure(copy);
    checkKeys(plan, copy);
    checkTensors(plan, copy, shares);
  }
  refuseNewErrors(plan, examine(model, work.withoutProgress()).findings);
  verifyUnchanged(copy);
}

}  // namespace loupe
