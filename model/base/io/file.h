#pragma once

#include <fmt/format.h>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include <filesystem>
#include "model/base/io/byte_source.h"

namespace loupe {

/// What changes when a file is written to or replaced.
struct FileStamp {
  uint64_t device = 0;
  uint64_t inode = 0;
  int64_t size = 0;
  int64_t modifiedNanoseconds = 0;
  int64_t changedNanoseconds = 0;
  bool isFolder = false;

  /// Follows links. Nothing if there is no such file.
  static std::optional<FileStamp> of(const std::filesystem::path& path);
  bool operator==(const FileStamp&) const = default;
};

/// How bytes get from a file into memory: by page faults, or by read calls.
enum class Io : uint8_t { Mapped, ReadCalls };

/// An open file. Failures throw an Error with the system's reason.
class File {
public:
  /// Opens a regular file for reading only.
  static File open(const std::string& path);
  /// A nameless file for writing and reading, which vanishes with its last use.
  static File temporary();

  /// For writing and reading, by this user alone. It has at least that size, and what it lacked reads as
  /// zeros. With no path it is a temporary one.
  static File scratch(const std::string& path, int64_t size);

  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  int descriptor() const { return descriptor_; }
  FileStamp stamp() const;
  /// Returns how many bytes there were to read.
  size_t read(int64_t offset, std::span<uint8_t> out) const;
  void append(Bytes bytes) const;
  void write(int64_t offset, Bytes bytes) const;

private:
  explicit File(int descriptor) : descriptor_(descriptor) {}
  static int temporaryDescriptor();

  int descriptor_;
};

/// What a file takes on its disk, without its holes. 0 if it is not there.
int64_t diskBytesOf(const std::filesystem::path& path);

/// The system's reason for the last failed call, in lower case.
std::string systemReason();
/// Throws a MachineLimit if the system's code for an error stands for one.
void throwIfMachineLimit(int code);
/// The same for the last failed call, and otherwise an Error with its reason within the pattern.
[[noreturn]] void throwSystemError(fmt::format_string<std::string> pattern);

}  // namespace loupe
