#pragma once

#include <map>
#include <memory>
#include <optional>

#include "model/base/tensor/dtype.h"
#include "model/reading/formats/pytorch/pickle.h"

namespace loupe {

/// What a pickle says of a storage.
struct StorageReference {
  std::string_view key;
  std::string_view className;
  DType dtype = DType::Unknown;
  int64_t elementBytes = 0;  ///< 0 for a class that is not known
  int64_t count = 0;
  int64_t viewOffset = 0;  ///< in elements; only the oldest files have views of storages

  static std::optional<StorageReference> from(const pickle::Object& persistentId);
  int64_t bytes() const { return count * elementBytes; }
};

/// Where a storage's bytes are.
struct StoragePlace {
  std::shared_ptr<const ByteSource> source;  ///< null if the file ends before it
  int64_t offset = 0;
  int64_t bytes = 0;
  int number = 0;  ///< distinct within a file
  bool isDamaged = false;
};

/// All that turning a pickle's objects into tensors needs besides the objects.
struct PickleContext {
  std::shared_ptr<const ByteSource> file;
  std::shared_ptr<const ByteSource> pickleSource;
  Bytes pickleBytes;  ///< all of pickleSource, loaded
  std::map<std::string, StoragePlace, std::less<>> storages;
  bool bigEndian = false;
  bool truncated = false;
};

/// From the name of a torch.dtype, such as "bfloat16".
DType torchDTypeNamed(std::string_view name);

}  // namespace loupe
