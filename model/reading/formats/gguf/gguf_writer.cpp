#include "model/reading/formats/gguf/gguf_writer.h"

#include <algorithm>
#include "model/base/text/text.h"
#include "model/reading/formats/gguf/gguf.h"

namespace loupe {

GgufWriter::GgufWriter(const Checkpoint& checkpoint)
    : checkpoint_(checkpoint), alignment_(ggufAlignmentOf(checkpoint).value_or(1)) {
  const ByteView version = checkpoint.files.front().source->view({4, 4});
  bigEndian_ = loadNumber<uint16_t>(version.bytes.data()) == 0;
  version_ = loadNumber<uint32_t>(version.bytes.data(), bigEndian_);
  for (const MetadataEntry& entry : checkpoint.metadata)
    if (entry.key.starts_with(kComfyShapePrefix)) folded_.insert(entry.key.substr(kComfyShapePrefix.size()));
}

std::string GgufWriter::bytesOf(const MetadataEntry& entry) const {
  if (const auto [start, end] = entry.storedAt; end > 0 && entry.place.first == 0)
    return std::string(asText(checkpoint_.files.front().source->view({start, end - start}).bytes));
  const std::string_view type = entry.type;
  const bool isArray = type.ends_with("[]");
  std::string out;
  putText(out, entry.key);
  putType(out, isArray ? "array" : type);
  putValue(out, entry.value, isArray ? type.substr(0, type.size() - 2) : type);
  return out;
}

std::string GgufWriter::bytesOf(const TensorInfo& tensor, int64_t offset) const {
  constexpr int64_t kFoldedRow = 256;
  const bool isFolded = folded_.contains(tensor.name) && tensor.count() % kFoldedRow == 0;
  const Shape ne = isFolded ? Shape{kFoldedRow, tensor.count() / kFoldedRow} : reversed(tensor.shape);
  std::string out;
  putText(out, tensor.name);
  putNumber(out, ne.size(), 4);
  for (const int64_t size : ne) putLength(out, size);
  putNumber(out, traitsOf(tensor.dtype).ggmlId, 4);
  putNumber(out, offset, 8);
  return out;
}

std::string GgufWriter::header(std::span<const MetadataEntry> metadata, const TensorList& tensors) const {
  std::string out = "GGUF";
  putNumber(out, version_, 4);
  putLength(out, tensors.size());
  putLength(out, metadata.size());
  for (const MetadataEntry& entry : metadata) out += bytesOf(entry);
  for (int64_t offset = 0; const TensorInfo* tensor : tensors) {
    out += bytesOf(*tensor, offset);
    offset += roundedUp(tensor->bytes, alignment_);
  }
  limits::kHeaderBytes.enforce(roundedUp(std::ssize(out), alignment_));
  out.resize(roundedUp(std::ssize(out), alignment_));
  return out;
}

void GgufWriter::putNumber(std::string& out, uint64_t bits, int bytes) const {
  for (int i = 0; i < bytes; ++i) out += static_cast<char>(bits >> 8 * (bigEndian_ ? bytes - 1 - i : i));
}

void GgufWriter::putText(std::string& out, std::string_view text) const {
  putLength(out, text.size());
  out += text;
}

void GgufWriter::putType(std::string& out, std::string_view type) const {
  const std::vector<std::string_view> names = ggufTypeNames();
  putNumber(out, std::ranges::find(names, type) - names.begin(), 4);
}

/// For an array, `type` is that of its items.
void GgufWriter::putValue(std::string& out, const MetadataValue& value, std::string_view type) const {
  if (const auto* array = std::get_if<MetadataArrayPtr>(&value)) {
    putType(out, type);
    putLength(out, (*array)->size());
    for (int64_t i = 0; i < (*array)->size(); ++i) {
      const MetadataValue item = (*array)->at(i);
      const auto* inner = std::get_if<MetadataArrayPtr>(&item);
      putValue(out, item, !inner ? type : (*inner)->itemType().empty() ? "array" : (*inner)->itemType());
    }
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    putText(out, *text);
  } else if (const auto* flag = std::get_if<bool>(&value)) {
    putNumber(out, *flag ? 1 : 0, 1);
  } else {
    const uint64_t bits =
        std::visit(Overloaded{[](float number) -> uint64_t { return std::bit_cast<uint32_t>(number); },
                              [](Complex /*number*/) -> uint64_t { return 0; },
                              [](auto number) { return std::bit_cast<uint64_t>(number); }},
                   std::get<Scalar>(value));
    putNumber(out, bits, parseNumber<int>(type.substr(1)).value_or(0) / 8);
  }
}

}  // namespace loupe
