
#include "model/base/io/path.h"
#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/formats/format.h"
#include "model/reading/formats/pytorch/pickled_objects.h"
#include "model/reading/formats/validation.h"
#include "model/reading/formats/zip/zip_archive.h"

namespace loupe {
namespace {

using Sizes = std::map<std::string, int64_t, std::less<>>;

constexpr std::string_view kMainPickle = "data.pkl";

bool isMainPickle(std::string_view name) {
  return name == kMainPickle || name.ends_with("/data.pkl");
}

std::string explainOtherZip(const std::vector<ZipEntry>& entries) {
  const auto holds = [&](std::string_view ending) {
    return std::ranges::any_of(entries, [&](const ZipEntry& entry) { return entry.name.ends_with(ending); });
  };
  if (holds("/archive_format"))
    return "it is a torch.export (.pt2) archive, which is not read; save a state_dict";
  if (holds("/model.json"))
    return "it is TorchScript from before PyTorch 1.3, which is not read; save it again";
  if (holds(".data/version")) return "it is a torch.package archive, which is not read; save a state_dict";
  if (holds(".npy"))
    return "it is a zip archive with NumPy arrays among other files; unzip it and open the folder";
  if (holds("model.weights.h5")) return "it is a Keras archive, which is not read; export it as safetensors";
  const std::string first = entries.empty() ? "nothing" : printable(entries.front().name, 200);
  return fmt::format("it is a zip archive with no data.pkl (it holds {}); unzip it and open what is inside",
                     first);
}

class TorchZip {
public:
  TorchZip(SourceFilePtr file, Checkpoint& checkpoint) : file_(std::move(file)), checkpoint_(checkpoint) {}

  void read() {
    auto directory = readZipDirectory(*file_);
    truncated_ = !directory;
    entries_ = directory ? std::move(*directory)
                         : walkZipEntries(*file_, [](auto /*name*/) { return std::nullopt; }, isMainPickle);
    const ZipEntry main = findMainPickle();
    root_ = main.name.substr(0, main.name.size() - kMainPickle.size());
    readPickle(main, "data/", "");

    const ZipEntry* constants = entryNamed("constants.pkl");
    checkpoint_.variant = constants ? "TorchScript" : "zip";
    if (constants && !truncated_) readPickle(*constants, "constants/", "constants");
    listChecksums();
    markCutTensors(checkpoint_);
    judgePickleGlobals(checkpoint_);
  }

private:
  /// The shallowest, since a re-zipped archive may have any number of folders around it.
  ZipEntry findMainPickle() const {
    const ZipEntry* main = nullptr;
    for (const ZipEntry& entry : entries_)
      if (isMainPickle(entry.name) && (!main || entry.name.size() < main->name.size())) main = &entry;
    if (main && main->offset + main->storedBytes <= file_->size()) return *main;
    throw Error(truncated_ ? "the zip archive is truncated: it ends before its directory; download it again"
                           : explainOtherZip(entries_));
  }

  const ZipEntry* entryNamed(std::string_view name) const {
    const auto entry = std::ranges::find(entries_, fmt::format("{}{}", root_, name), &ZipEntry::name);
    return entry == entries_.end() ? nullptr : &*entry;
  }

  StoragePlace placeOf(const ZipEntry& entry) const {
    if (entry.deflated) return {inflatedSource(file_, entry), 0, entry.bytes};
    return {file_, entry.offset, entry.bytes, 0, entry.isDamaged};
  }

  void listChecksums() {
    for (int number = 0; const ZipEntry& entry : entries_) {
      ++number;
      if (entry.isDamaged && !entry.name.starts_with(root_ + "data/"))
        checkpoint_.findings.push_back(
            {codes::kBadData,
             fmt::format("the zip entry {} is damaged; get the file again", printable(entry.name, 200))});
      // A writer that computes no CRC leaves it at 0.
      if (entry.crc == 0) continue;
      const StoragePlace place = placeOf(entry);
      checkpoint_.files.front().checksums.push_back(
          {entry.name, entry.crc, place.source, place.offset, place.bytes, number});
    }
  }

  bool isBigEndian() const {
    const ZipEntry* entry = entryNamed("byteorder");
    if (!entry || entry->bytes > 16) return false;
    const StoragePlace place = placeOf(*entry);
    return asText(
               place.source->view({place.offset, std::min(place.bytes, place.source->size() - place.offset)})
                   .bytes)
        .starts_with("big");
  }

  void readPickle(const ZipEntry& entry, std::string_view storageFolder, std::string_view prefix) {
    if (entry.isDamaged)
      throw Error("the zip entry {} is damaged; get the file again", printable(entry.name, 200));
    if (entry.deflated) limits::kInflatedPickleBytes.enforce(entry.bytes);
    const StoragePlace place = placeOf(entry);
    const ByteView all = place.source->lazyView({0, place.source->size()});
    ByteReader reader(*all.buffer, all.bytes.subspan(place.offset, place.bytes), "its pickle");
    pickle::Heap heap;
    const pickle::Value root = heap.load(reader);
    checkpoint_.pickleGlobals.insert(heap.globals().begin(), heap.globals().end());

    const std::string folder = fmt::format("{}{}", root_, storageFolder);
    const Sizes lacking = truncated_ ? recoverEntries(heap, folder) : Sizes();
    PickleContext context{file_, place.source, all.bytes, {}, isBigEndian(), truncated_};
    for (int number = 0; const ZipEntry& each : entries_) {
      ++number;
      if (!each.name.starts_with(folder)) continue;
      StoragePlace& storage = context.storages[each.name.substr(folder.size())] = placeOf(each);
      storage.number = number;
    }
    // Tied weights count once, even if their storage is lost.
    for (int number = static_cast<int>(entries_.size()); const auto& [name, bytes] : lacking)
      context.storages.try_emplace(name.substr(folder.size()),
                                   StoragePlace{.bytes = bytes, .number = ++number});
    listPickledObjects(root, prefix, context, checkpoint_);
  }

  /// Without a directory, the sizes that the pickle gives lead from one storage to the next. Returns the
  /// bytes that each lacks.
  Sizes recoverEntries(const pickle::Heap& heap, const std::string& folder) {
    Sizes sizes;
    for (const pickle::Object* id : heap.persistentIds()) {
      const auto storage = StorageReference::from(*id);
      if (storage && storage->elementBytes > 0)
        sizes.emplace(fmt::format("{}{}", folder, storage->key), storage->bytes());
    }
    const auto knownSize = [&](std::string_view name) {
      const auto size = sizes.find(name);
      return size == sizes.end() ? std::nullopt : std::optional(size->second);
    };
    entries_ = walkZipEntries(*file_, knownSize, [](auto /*name*/) { return false; });
    for (const ZipEntry& entry : entries_)
      if (const auto size = sizes.find(entry.name); size != sizes.end())
        size->second -= entry.deflated ? size->second : std::min(size->second, file_->size() - entry.offset);
    int64_t missing = 0;
    for (const auto& [name, bytes] : sizes) missing = std::min(missing + bytes, kLargestOffset);
    const std::string name = printable(Path(file_->path()).filename().string());
    checkpoint_.findings.push_back(
        {codes::kTruncated, fmt::format("{} is truncated: it lacks {} of tensor data and its zip directory; "
                                        "resume or repeat the download",
                                        name, plural(missing, "byte"))});
    return sizes;
  }

  SourceFilePtr file_;
  Checkpoint& checkpoint_;
  std::vector<ZipEntry> entries_;
  std::string root_;
  bool truncated_ = false;
};

}  // namespace

bool isZip(Bytes file) {
  return asText(file).starts_with(kZipLocalHeader);
}

void readTorchZip(const SourceFilePtr& file, Checkpoint& checkpoint) {
  TorchZip(file, checkpoint).read();
}

}  // namespace loupe
