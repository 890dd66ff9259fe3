#include <algorithm>

#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/formats/format.h"
#include "model/reading/formats/numpy/npy_array.h"
#include "model/reading/formats/pytorch/pickled_objects.h"
#include "model/reading/formats/validation.h"
#include "model/reading/formats/zip/zip_archive.h"

namespace loupe {
namespace {

constexpr std::string_view kArrayEnding = ".npy";

bool hasArrayEnding(std::string_view name) {
  return lowerCase(name).ends_with(kArrayEnding);
}

/// np.load would run what the pickle names, so its globals are judged as a PyTorch file's are.
void noteGlobalsOfObjects(Bytes data, Checkpoint& checkpoint) {
  ByteReader reader(data, "its pickle");
  pickle::Heap heap;
  try {
    heap.load(reader);
  } catch (const Error& error) {
    checkpoint.findings.push_back(
        {codes::kNotDecoded, fmt::format("not all that its objects name is listed, since {}", error.what())});
  }
  checkpoint.pickleGlobals.insert(heap.globals().begin(), heap.globals().end());
}

/// With a type of unknown size, the array is taken to fill the room that it has.
void placeArray(TensorInfo& array, std::shared_ptr<const ByteSource> source, ByteRange room) {
  if (array.dtype == DType::Unknown && array.lostTypeBytes == 0)
    array.bytes = std::max<int64_t>(room.size - array.sourceOffset, 0);
  array.source = std::move(source);
  array.sourceOffset += room.offset;
}

class NpzReader {
public:
  NpzReader(const SourceFilePtr& file, Checkpoint& checkpoint) : file_(file), checkpoint_(checkpoint) {}

  void read() {
    const auto directory = readZipDirectory(*file_);
    const std::vector<ZipEntry> entries = directory ? *directory
                                                    : walkZipEntries(
                                                          *file_, [](auto /*name*/) { return std::nullopt; },
                                                          [](auto /*name*/) { return false; });
    for (const ZipEntry& entry : entries)
      if (hasArrayEnding(entry.name)) addArray(entry);
    if (!directory && checkpoint_.tensors.empty())
      throw Error("the zip archive is truncated: it ends before its directory; download it again");
    if (!directory)
      checkpoint_.findings.push_back(
          {codes::kTruncated,
           fmt::format("{} is truncated: it lacks its zip directory, and any arrays after {}",
                       printable(Path(file_->path()).filename().string()),
                       printable(checkpoint_.tensors.back().name, 200))});
    markCutTensors(checkpoint_);
    judgePickleGlobals(checkpoint_);
  }

private:
  void addArray(const ZipEntry& entry) {
    limits::kTensors.enforce(checkpoint_.tensors.size() + 1);
    TensorInfo& array = checkpoint_.tensors.emplace_back();
    try {
      if (entry.isDamaged) throw Error("its zip entry is damaged; get the file again");
      array = arrayIn(entry);
    } catch (const Error& error) {
      array.setShape({0});
      array.setFault(codes::kBadData, error.what());
    }
    array.name = entry.name.substr(0, entry.name.size() - kArrayEnding.size());
  }

  /// Those of its first bytes that the file has.
  Bytes storedStart(const ZipEntry& entry, int64_t count) const {
    return file_->view({entry.offset, std::min({count, entry.bytes, file_->size() - entry.offset})}).bytes;
  }

  std::string startOf(const ZipEntry& entry, int64_t count) const {
    return entry.deflated ? inflatedStart(*file_, entry, count)
                          : std::string(asText(storedStart(entry, count)));
  }

  TensorInfo arrayIn(const ZipEntry& entry) {
    constexpr int64_t kUsualHeaderBytes = 128;
    std::string start = startOf(entry, kUsualHeaderBytes);
    if (const int64_t size = npyHeaderSize(asBytes(start)); size > std::ssize(start))
      start = startOf(entry, size);
    TensorInfo array = readNpyHeader(asBytes(start));
    if (array.unknownTypeName == kNumpyObjects) noteObjects(entry, array.sourceOffset);
    if (array.bytes > entry.bytes - array.sourceOffset) {
      if (array.lostTypeBytes > 0) array.fault.reset();
      array.setFault(codes::kSizeMismatch, fmt::format("its shape needs more than the {} of its zip entry",
                                                       plural(entry.bytes, "byte")));
    }
    const ByteRange room{entry.deflated ? 0 : entry.offset, entry.bytes};
    placeArray(array, entry.deflated ? inflatedSource(file_, entry) : file_, room);
    if (!entry.deflated) array.offset = array.sourceOffset;
    array.storage = static_cast<int>(checkpoint_.tensors.size());
    if (entry.crc != 0)
      checkpoint_.files.front().checksums.push_back(
          {entry.name, entry.crc, array.source, room.offset, room.size, *array.storage});
    return array;
  }

  void noteObjects(const ZipEntry& entry, int64_t headerBytes) {
    const std::string inflated = entry.deflated ? startOf(entry, std::max(inflatingLeft_, headerBytes)) : "";
    inflatingLeft_ -= std::ssize(inflated);
    const Bytes all = entry.deflated ? asBytes(inflated) : storedStart(entry, entry.bytes);
    noteGlobalsOfObjects(all.subspan(headerBytes), checkpoint_);
    limits::kPickleGlobals.enforce(checkpoint_.pickleGlobals.size());
  }

  const SourceFilePtr& file_;
  Checkpoint& checkpoint_;
  int64_t inflatingLeft_ = limits::kInflatedPickleBytes.most;
};

}  // namespace

void readNpy(const SourceFilePtr& file, Checkpoint& checkpoint) {
  const ByteView header = file->view({0, std::min(npyHeaderSize(file->bytes()), file->size())});
  TensorInfo& array = checkpoint.tensors.emplace_back(readNpyHeader(header.bytes));
  array.name = Path(file->path()).stem().string();
  placeArray(array, file, {0, file->size()});
  array.offset = checkpoint.files.front().dataOffset = array.sourceOffset;
  checkpoint.variant = fmt::format(".npy version {}", file->bytes()[6]);
  if (array.unknownTypeName == kNumpyObjects)
    noteGlobalsOfObjects(file->viewAll().bytes.subspan(array.sourceOffset), checkpoint);
  judgePickleGlobals(checkpoint);
  if (isSoundShape(array.shape)) checkFileEnd(checkpoint, array.sourceOffset + array.bytes, 1);
}

bool isNpz(Bytes file) {
  // An archive that was zipped by hand starts with its folders.
  for (int folders = 0; folders < 8 && isZip(file) && file.size() > kZipLocalHeaderBytes; ++folders) {
    const std::string_view name = asText(file).substr(kZipLocalHeaderBytes, loadNumber<uint16_t>(&file[26]));
    if (!name.ends_with('/')) return hasArrayEnding(name);
    const size_t next = kZipLocalHeaderBytes + name.size() + loadNumber<uint16_t>(&file[28]) +
                        loadNumber<uint32_t>(&file[18]);
    file = file.subspan(std::min(next, file.size()));
  }
  return false;
}

void readNpz(const SourceFilePtr& file, Checkpoint& checkpoint) {
  checkpoint.variant = ".npz";
  NpzReader(file, checkpoint).read();
}

}  // namespace loupe
