#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "model/base/tensor/finding.h"
#include "model/base/tensor/metadata.h"
#include "model/base/tensor/phases.h"
#include "model/base/tensor/tensor_info.h"

namespace loupe {

/// A CRC-32 that an archive keeps for one of its entries.
struct EntryChecksum {
  std::string entry;
  uint32_t crc = 0;
  std::shared_ptr<const ByteSource> source;
  int64_t offset = 0;
  int64_t bytes = 0;
  int storage = 0;  ///< as tensors number it
};

struct CheckpointFile {
  std::string path;
  int64_t bytes = 0;
  int64_t dataOffset = 0;  ///< where the data section starts; 0 in a format that has none
  std::shared_ptr<const ByteSource> source;
  int64_t headerPadding = 0;  ///< between the header and the data section
  int64_t alignment = 1;      ///< of each tensor within the data section
  std::vector<EntryChecksum> checksums;
  int64_t modifiedNanoseconds = 0;  ///< known in a folder of tensors
};

struct Totals {
  int64_t tensors = 0;
  int64_t parameters = 0;
  int64_t bytes = 0;

  /// "148 tensors, 124 M parameters, 475 MiB"
  std::string text() const;
};

enum class FileFormat : uint8_t { Safetensors, Gguf, PyTorch, Numpy, Onnx, Distributed };

/// As JSON spells it.
std::string_view nameOf(FileFormat format);

/// What edits have set, added or renamed, by the names that it has now.
struct EditedNames {
  std::set<std::string, std::less<>> keys;
  std::set<std::string, std::less<>> tensors;
};

/// A diffusers folder. Each tensor's name starts with that of its component.
struct Pipeline {
  struct Component {
    std::string name;
    std::string path;  ///< opens it alone; empty if it has no weights, as a scheduler has none
  };

  std::vector<Component> components;
  /// Such as "fp16". The plain files are the variant with no name.
  std::string variant;
  std::vector<std::string> variants;
};

struct Checkpoint;
using CheckpointPtr = std::shared_ptr<const Checkpoint>;

/// What the headers of one model say. It may span several files.
struct Checkpoint {
  std::string path;  ///< opens it again
  FileFormat format = FileFormat::Safetensors;
  std::string variant;  ///< of the format: "version 3", "TorchScript"
  /// Whether `path` is a folder whose files each gave a tensor. `format` is then that of the first.
  bool isFolderOfTensors = false;
  std::optional<Pipeline> pipeline;
  std::vector<CheckpointFile> files;
  std::string indexPath;  ///< of the index that lists the files, if one does
  /// In the files' order.
  std::vector<MetadataEntry> metadata;
  /// The entries of later shards whose keys an earlier one has.
  std::vector<MetadataEntry> repeatedMetadata;
  std::vector<TensorInfo> tensors;
  /// What can be looked at but is not counted among the model's tensors: the parts of packed weights, and a
  /// LoRA's updates. Their ids go on from those of `tensors`.
  std::vector<TensorInfo> extras;
  /// If this was unpacked: what from, and the id here of each of its tensors.
  CheckpointPtr stored;
  PerTensor<TensorId> idsOfStored;
  std::vector<Finding> findings;
  std::set<std::string> pickleGlobals;
  /// Of an ONNX model: two with the same nodes have the same one.
  size_t graphHash = 0;
  /// The tensors on each storage that several share, by file and storage number.
  std::map<std::pair<int, int>, TensorIds> sharedStorages;
  /// What the user chose for tensors whose type was lost.
  std::vector<DType> assumedTypes;
  PhaseTimes openTimes;
  /// Set if it has been edited. `files` are then still those that it was read from.
  std::optional<EditedNames> edited;

  bool isGguf() const { return format == FileFormat::Gguf; }
  bool isOnnx() const { return format == FileFormat::Onnx; }
  /// The other formats describe themselves, or hold no model that a config could describe.
  bool mayHaveSideFiles() const {
    return !isGguf() && !isOnnx() && format != FileFormat::Numpy && !isFolderOfTensors;
  }
  bool isExtra(TensorId id) const { return positionOf(id) >= std::ssize(tensors); }
  const TensorInfo& tensor(TensorId id) const;
  /// Accepts the name's printable form too, that of an extra, and the one that an ONNX file stores.
  std::optional<TensorId> findTensor(std::string_view name) const;
  /// Whether it is the codes of a packed weight that has taken its name.
  bool isShadowed(TensorId id) const { return isExtra(id) && findTensor(tensor(id).name) != id; }
  const MetadataValue* findMetadata(std::string_view key) const;
  /// The tensors on the same storage, `tensor` among them; empty if it has the storage to itself.
  std::span<const TensorId> sharersOf(const TensorInfo& tensor) const;
  /// The other tensors on the same storage, abridged and printable: "a, b and 3 more".
  std::string sharersText(const TensorInfo& tensor) const;
  /// "GGUF, version 3, 2 files"
  std::string formatText() const;
  /// Of all its files, headers included.
  int64_t fileBytes() const;

  TensorIds allTensors() const;
  TensorIds allWithExtras() const;
  /// The model's tensors, then a LoRA's updates.
  TensorIds allWithUpdates() const;
  /// Shared bytes and tied parameters count once.
  Totals totalsOf(std::span<const TensorId> ids) const;
};

}  // namespace loupe
