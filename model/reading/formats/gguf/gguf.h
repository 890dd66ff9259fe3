#pragma once

#include <span>

#include "model/base/io/byte_reader.h"
#include "model/base/tensor/checkpoint.h"
#include "model/base/tensor/limits.h"

namespace loupe {

/// Reads GGUF's lengths and strings, whose width depends on the version.
class GgufCursor : public ByteReader {
public:
  static constexpr std::string_view kSubject = "its GGUF header";
  GgufCursor(const ByteReader& reader, bool bigEndian, bool narrowLengths)
      : ByteReader(reader), narrowLengths_(narrowLengths) {
    setBigEndian(bigEndian);
  }

  /// A cursor with the same conventions over other bytes.
  GgufCursor over(Bytes bytes) const { return {ByteReader(bytes, kSubject), isBigEndian(), narrowLengths_}; }
  bool hasStyleOf(const GgufCursor& other) const {
    return isBigEndian() == other.isBigEndian() && narrowLengths_ == other.narrowLengths_;
  }

  uint64_t readLength() { return narrowLengths_ ? read<uint32_t>() : read<uint64_t>(); }

  Bytes takeWithinLimit(uint64_t count) {
    const Bytes taken = take(count);
    if (position() > limits::kHeaderBytes.most) limits::kHeaderBytes.enforce(position());
    return taken;
  }

  std::string_view readString() { return asText(takeWithinLimit(readLength())); }

private:
  bool narrowLengths_;
};

inline constexpr std::string_view kAlignmentKey = "general.alignment";
/// Before a tensor's name, it makes the key where ComfyUI-GGUF keeps the true shape of a tensor that it has
/// folded.
inline constexpr std::string_view kComfyShapePrefix = "comfy.gguf.orig_shape.";

/// Nothing if the stated one is unusable.
std::optional<int64_t> ggufAlignmentOf(const Checkpoint& checkpoint);
/// Those of metadata values, in the order of their ids.
std::vector<std::string_view> ggufTypeNames();

/// Reads `count` key/value pairs.
void readGgufMetadata(GgufCursor& cursor, uint64_t count, Checkpoint& checkpoint);

/// Gives each tensor the dtype that its ggml id stands for. An id alone does not identify a layout, since
/// forks reuse ids: where the room that the file leaves contradicts it, the tensors stay of unknown type.
void settleGgufTypes(Checkpoint& checkpoint, std::span<const uint32_t> ids, int64_t alignment);

}  // namespace loupe
