#pragma once

#include <string>

#include "model/base/io/descriptor.h"
#include "model/base/io/failure.h"

namespace loupe {

/// How bytes get from a file into memory: by page faults, or by read calls.
enum class Io : uint8_t { Mapped, ReadCalls };

/// An open file. Failures throw an Error with the system's reason.
class File {
public:
  /// Opens a regular file for reading only.
  static File open(const Path& path);
  /// A nameless file for writing and reading, which vanishes with its last use.
  static File temporary();

  /// For writing and reading, by this user alone. It has at least that size, and what it lacked reads as
  /// zeros. With no path it is a temporary one.
  static File scratch(const Path& path, int64_t size);

  const Descriptor& descriptor() const { return descriptor_; }
  /// Empty for the temporary and scratch files, which are the program's own.
  const Path& usersPath() const { return usersPath_; }
  FileStamp stamp() const;
  /// Returns how many bytes there were to read.
  size_t read(int64_t offset, std::span<uint8_t> out) const;
  void append(Bytes bytes) const;
  void write(int64_t offset, Bytes bytes) const;

private:
  explicit File(Descriptor descriptor, Path usersPath = {})
      : descriptor_(std::move(descriptor)), usersPath_(std::move(usersPath)) {}

  Descriptor descriptor_;
  Path usersPath_;
};

}  // namespace loupe
