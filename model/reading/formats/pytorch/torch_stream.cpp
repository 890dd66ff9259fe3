#include "model/base/io/page_budget.h"
#include "model/reading/formats/format.h"
#include "model/reading/formats/pytorch/pickled_objects.h"
#include "model/reading/formats/validation.h"

namespace loupe {
namespace {

/// Each storage is an element count and then its bytes, in the order of `keys`. Returns where the last ends,
/// or nothing if a storage of unknown class hides the place of those after it.
std::optional<int64_t> locateStorages(const pickle::Heap& heap, std::span<const pickle::Value> keys,
                                      int64_t position, PickleContext& context) {
  std::map<std::string_view, StorageReference> references;
  for (const pickle::Object* id : heap.persistentIds())
    if (const auto storage = StorageReference::from(*id)) references.emplace(storage->key, *storage);
  const Bytes file = context.pickleBytes;
  const auto buffer = context.file->pages();
  PageBudget pages(buffer);
  for (const pickle::Value& key : keys) {
    const auto found = references.find(pickle::textOf(key));
    if (found == references.end() || found->second.elementBytes == 0) return std::nullopt;
    const StorageReference& storage = found->second;
    const int64_t dataAt = position + int64_t{sizeof(int64_t)};
    if (dataAt <= std::ssize(file)) {
      pages.touch(&file[position], sizeof(int64_t));
      buffer->fetch(file.subspan(position, sizeof(int64_t)));
      if (loadNumber<int64_t>(&file[position]) != storage.count) return std::nullopt;
    }
    const int number = static_cast<int>(context.storages.size());
    context.storages[std::string(storage.key)] = {context.file, dataAt, storage.bytes(), number};
    position = dataAt + storage.bytes();
    if (position > kLargestOffset) return std::nullopt;
  }
  return position;
}

void list(const pickle::Heap& heap, const pickle::Value& root, const PickleContext& context,
          Checkpoint& checkpoint) {
  listPickledObjects(root, "", context, checkpoint);
  checkpoint.pickleGlobals = heap.globals();
  judgePickleGlobals(checkpoint);
}

}  // namespace

bool isTorchStream(Bytes file) {
  const std::string_view head = asText(file).substr(0, 32);
  return head.starts_with("L119547037146038801333356L") ||
         (head.starts_with('\x80') &&
          head.find("\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19") != std::string::npos);
}

void readTorchStream(const SourceFilePtr& file, Checkpoint& checkpoint) {
  checkpoint.variant = "legacy stream";
  ByteReader reader(file->header(), file->bytes(), "its pickle");
  pickle::Heap heap;
  // The magic number, the version and a description of the system come first.
  for (int preamble = 0; preamble < 3; ++preamble) heap.load(reader);
  const pickle::Value root = heap.load(reader);
  const pickle::Value keys = heap.load(reader);

  PickleContext context{file, file, file->bytes()};
  const auto end = locateStorages(heap, pickle::itemsOf(keys), reader.position(), context);
  list(heap, root, context, checkpoint);
  if (end)
    checkFileEnd(checkpoint, *end, 1);
  else
    markCutTensors(checkpoint);
}

bool isBarePickle(Bytes file) {
  return file.size() > 2 && file[0] == 0x80 && file[1] >= 2 && file[1] <= 5;
}

void readBarePickle(const SourceFilePtr& file, Checkpoint& checkpoint) {
  checkpoint.variant = "plain pickle";
  ByteReader reader(file->header(), file->bytes(), "its pickle");
  pickle::Heap heap;
  const pickle::Value root = heap.load(reader);
  list(heap, root, {file, file, file->bytes()}, checkpoint);
  checkFileEnd(checkpoint, reader.position(), 1);
}

}  // namespace loupe
