#include "model/reading/formats/format.h"

#include <unordered_map>

#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/reading/formats/gguf/gguf.h"
#include "model/reading/formats/validation.h"

namespace loupe {
namespace {

constexpr int64_t kDefaultAlignment = 32;

void noteGgmlRefuses(Checkpoint& checkpoint, std::string_view what) {
  checkpoint.findings.push_back({codes::kGgmlRefuses, fmt::format("a stock ggml refuses {}", what)});
}

GgufCursor readPreamble(const Buffer& file, Checkpoint& checkpoint) {
  ByteReader reader(file, file.bytes(), GgufCursor::kSubject);
  const uint8_t* versionBytes = reader.take(8).data() + 4;
  const bool bigEndian = loadNumber<uint16_t>(versionBytes) == 0;
  const auto version = loadNumber<uint32_t>(versionBytes, bigEndian);
  if (version < 1 || version > 3)
    throw Error("it has GGUF version {}, and only versions 1 to 3 are read", version);
  checkpoint.variant = fmt::format("version {}{}", version, bigEndian ? ", big-endian" : "");
  if (version == 1) noteGgmlRefuses(checkpoint, "GGUF version 1");
  if (bigEndian) noteGgmlRefuses(checkpoint, "big-endian files on a little-endian machine");
  return {reader, bigEndian, version == 1};
}

/// Leaves the offsets relative to the data section, and returns the type ids.
std::vector<uint32_t> readTensorTable(GgufCursor& cursor, uint64_t count, Checkpoint& checkpoint) {
  std::vector<uint32_t> ids;
  uint64_t nameBytes = 0;
  for (uint64_t i = 0; i < count; ++i) {
    TensorInfo& tensor = checkpoint.tensors.emplace_back();
    const std::string_view name = cursor.readString();
    limits::kNameBytes.enforce(nameBytes += name.size());
    tensor.name = name;
    const auto rank = cursor.read<uint32_t>();
    limits::kRank.enforce(rank);
    Shape ne(rank);
    for (int64_t& size : ne) size = static_cast<int64_t>(cursor.readLength());
    tensor.setShape(reversed(ne));
    ids.push_back(cursor.read<uint32_t>());
    const auto offset = cursor.read<uint64_t>();
    if (offset > kLargestOffset) tensor.setFault(codes::kBadHeader, "its offset lies beyond any file");
    tensor.sourceOffset = offset > kLargestOffset ? 0 : static_cast<int64_t>(offset);
    tensor.bigEndian = cursor.isBigEndian();
  }
  return ids;
}

void placeTensors(Checkpoint& checkpoint, int64_t headerBytes, int64_t alignment) {
  CheckpointFile& file = checkpoint.files.front();
  file.dataOffset = roundedUp(headerBytes, alignment);
  file.headerPadding = file.dataOffset - headerBytes;
  file.alignment = alignment;
  for (TensorInfo& tensor : checkpoint.tensors) {
    tensor.sourceOffset += file.dataOffset;
    if (tensor.fault && tensor.fault->code == codes::kBadHeader) continue;
    tensor.offset = tensor.sourceOffset;
    tensor.source = file.source;
  }
}

void noteOddTensors(Checkpoint& checkpoint) {
  constexpr std::array kSwappedByGgml{DType::Q4_0, DType::Q5_0, DType::Q5_1, DType::Q8_0,
                                      DType::Q4_K, DType::Q6_K, DType::MXFP4};
  for (const TensorInfo& tensor : checkpoint.tensors) {
    if (tensor.shape.size() > 4)
      checkpoint.findings.push_back(
          {codes::kGgmlRefuses.because(4), "a stock ggml refuses more than four dimensions", tensor.name});
    if (tensor.name.size() > 63)
      checkpoint.findings.push_back(
          {codes::kGgmlRefuses.because(63), "a stock ggml refuses names longer than 63 bytes", tensor.name});
    if (tensor.bigEndian && traitsOf(tensor.dtype).hasBlocks() &&
        std::ranges::count(kSwappedByGgml, tensor.dtype) == 0) {
      checkpoint.findings.push_back(
          {codes::kAssumedByteOrder.because(tensor.dtype),
           fmt::format("ggml defines no big-endian {}; its wide fields are assumed to be swapped",
                       tensor.dtypeName()),
           tensor.name});
    }
  }
}

void noteOddKeys(Checkpoint& checkpoint) {
  for (const MetadataEntry& entry : checkpoint.metadata) {
    if (entry.key.empty())
      noteGgmlRefuses(checkpoint, "a key with no name");
    else if (entry.key == kAlignmentKey && entry.type != "u32")
      noteGgmlRefuses(checkpoint, fmt::format("a general.alignment of type {}; it must be u32", entry.type));
    else
      continue;
    checkpoint.findings.back().key = entry.key;
  }
}

/// Only the first is named, since all after it are out of place too.
void noteMisplacedTensor(Checkpoint& checkpoint) {
  const CheckpointFile& file = checkpoint.files.front();
  for (int64_t expected = 0; const TensorInfo& tensor : checkpoint.tensors) {
    if (tensor.fault) return;
    if (const int64_t offset = tensor.sourceOffset - file.dataOffset; offset != expected) {
      checkpoint.findings.push_back(
          {codes::kGgmlRefuses.because(std::string_view("offset")),
           fmt::format("its offset is {}, and a stock ggml refuses any but {}: tensors must follow in the "
                       "order of their list, aligned and with no gaps",
                       groupDigits(offset), groupDigits(expected)),
           tensor.name});
      return;
    }
    expected += roundedUp(tensor.bytes, file.alignment);
  }
}

/// ComfyUI-GGUF folds tensors to rows of 256 and keeps their true shapes in the metadata.
void restoreComfyShapes(Checkpoint& checkpoint) {
  std::unordered_map<std::string_view, Shape> shapes;
  for (const MetadataEntry& entry : checkpoint.metadata) {
    const auto* sizes = std::get_if<MetadataArrayPtr>(&entry.value);
    if (!entry.key.starts_with(kComfyShapePrefix) || !sizes || (*sizes)->size() > limits::kRank.most)
      continue;
    Shape shape((*sizes)->size());
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis)
      shape[axis] = wholeNumber((*sizes)->at(axis)).value_or(-1);
    shapes.try_emplace(std::string_view(entry.key).substr(kComfyShapePrefix.size()), std::move(shape));
  }
  for (TensorInfo& tensor : checkpoint.tensors) {
    const auto stated = shapes.find(tensor.name);
    if (stated == shapes.end()) continue;
    if (isSoundShape(stated->second) && elementCount(stated->second) == tensor.count()) {
      tensor.setShape(stated->second);
    } else {
      checkpoint.findings.push_back(
          {codes::kBadShape,
           fmt::format("its original shape {} has another number of values", bracketed(stated->second)),
           tensor.name});
    }
  }
}

}  // namespace

std::optional<int64_t> ggufAlignmentOf(const Checkpoint& checkpoint) {
  const MetadataValue* stated = checkpoint.findMetadata(kAlignmentKey);
  if (!stated) return kDefaultAlignment;
  const auto alignment = wholeNumber(*stated);
  return alignment > 0 && alignment <= UINT32_MAX ? alignment : std::nullopt;
}

bool isGguf(Bytes file) {
  return asText(file).starts_with("GGUF");
}

void readGguf(const SourceFilePtr& file, Checkpoint& checkpoint) {
  GgufCursor cursor = readPreamble(file->header(), checkpoint);
  const uint64_t tensorCount = cursor.readLength();
  limits::kTensors.enforce(tensorCount);
  readGgufMetadata(cursor, cursor.readLength(), checkpoint);
  const std::vector<uint32_t> ids = readTensorTable(cursor, tensorCount, checkpoint);

  const auto stated = ggufAlignmentOf(checkpoint);
  const int64_t alignment = stated.value_or(kDefaultAlignment);
  if (!std::has_single_bit(static_cast<uint64_t>(alignment)))
    noteGgmlRefuses(checkpoint, fmt::format("an alignment of {}, which is no power of two", alignment));
  placeTensors(checkpoint, cursor.position(), alignment);
  settleGgufTypes(checkpoint, ids, alignment);
  noteOddKeys(checkpoint);
  noteOddTensors(checkpoint);
  restoreComfyShapes(checkpoint);
  if (stated) {
    noteMisplacedTensor(checkpoint);
    checkDataSection(checkpoint, alignment);
    return;
  }
  checkpoint.findings.push_back({codes::kBadHeader, "general.alignment is not a whole number above 0"});
  for (TensorInfo& tensor : checkpoint.tensors) {
    tensor.setFault(codes::kBadHeader, "with no usable alignment, the start of its data is not known");
    tensor.offset.reset();
  }
}

}  // namespace loupe
