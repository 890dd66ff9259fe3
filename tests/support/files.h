#pragma once

#include <QTemporaryDir>
#include <array>
#include <bit>
#include <functional>
#include <string>
#include <vector>

#include "model/base/tensor/checkpoint.h"
#include "tests/support/disk.h"

/// Writes checkpoints byte by byte, so that a test can damage them as it likes.
namespace loupe::test {

std::string fixturePath(std::string_view name);
std::string readFile(const std::string& path);

class Folder {
public:
  std::string path(std::string_view name = "") const;
  /// Makes any folders on the way, and returns the path.
  std::string write(std::string_view name, std::string_view bytes) const;
  /// Leaves a hole if the file is shorter than `offset`.
  void writeAt(std::string_view name, int64_t offset, std::string_view bytes) const;
  /// Puts the program of tests/puppet there, with its orders, and returns its path. The name has no ending.
  std::string writePuppet(const std::string& name, std::string_view orders) const;

private:
  QTemporaryDir folder_;
};

template <class... Numbers>
std::string bytesOf(Numbers... numbers) {
  std::string bytes;
  (bytes.append(std::bit_cast<std::array<char, sizeof(Numbers)>>(numbers).data(), sizeof(Numbers)), ...);
  return bytes;
}

template <class Number>
std::string bytesOf(const std::vector<Number>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

struct StoredTensor {
  std::string name;
  std::string dtype = "F32";
  Shape shape{1};
  std::string bytes = bytesOf(1.0F);
};

std::string safetensorsFile(std::string_view header, std::string_view data);
std::string safetensorsFile(const std::vector<StoredTensor>& tensors, std::string_view metadataJson = "{}");

/// Version 1, in row-major order.
std::string npyFile(const Shape& shape, const std::vector<float>& values);

struct GgufTensor {
  std::string name;
  uint32_t type = 0;
  Shape ne{1};
  std::string bytes = bytesOf(1.0F);
};

std::string ggufString(std::string_view text);
/// Each key is its name, type and value, already as bytes.
std::string ggufFile(const std::vector<std::string>& keys, const std::vector<GgufTensor>& tensors);

/// A legacy PyTorch stream around a pickle's instructions. With `floats`, it has one storage, named "0".
std::string torchStream(std::string_view instructions, const std::vector<float>& floats = {});
/// The instructions for a vector on that storage.
std::string pickledVector(int32_t storageSize, int32_t size, int32_t stride);
std::string pickledText(std::string_view text);

/// The message of the Error that `action` throws. Empty if it throws none.
QString errorOf(const std::function<void()>& action);
/// Such as "truncated:b overlap", sorted.
QString findingsOf(const Checkpoint& checkpoint);
QString namesOf(const Checkpoint& checkpoint);

}  // namespace loupe::test
