#pragma once

#include "model/base/tensor/checkpoint.h"

namespace loupe {

/// Makes the parts of a GGUF header in the version and byte order of a checkpoint's first file. The
/// checkpoint must outlive it.
class GgufWriter {
public:
  explicit GgufWriter(const Checkpoint& checkpoint);

  bool isBigEndian() const { return bigEndian_; }
  int64_t alignment() const { return alignment_; }
  /// One that has not been edited keeps its very bytes.
  std::string bytesOf(const MetadataEntry& entry) const;
  std::string bytesOf(const TensorInfo& tensor, int64_t offset) const;
  /// With its padding. The tensors' data must follow in this order, each padded too.
  std::string header(std::span<const MetadataEntry> metadata, const TensorList& tensors) const;

private:
  void putNumber(std::string& out, uint64_t bits, int bytes) const;
  void putLength(std::string& out, uint64_t length) const { putNumber(out, length, version_ == 1 ? 4 : 8); }
  void putText(std::string& out, std::string_view text) const;
  void putType(std::string& out, std::string_view type) const;
  void putValue(std::string& out, const MetadataValue& value, std::string_view type) const;

  const Checkpoint& checkpoint_;
  bool bigEndian_;
  uint32_t version_;
  int64_t alignment_;
  std::set<std::string, std::less<>> folded_;
};

}  // namespace loupe
