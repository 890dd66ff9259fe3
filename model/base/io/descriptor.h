#pragma once

#include <utility>

#include "model/base/io/byte_source.h"
#include "model/base/io/file_stamp.h"

namespace loupe {

/// The system's own open file, which it closes. Nothing here throws: a call gives false or -1, and
/// `lastFailure` says why. No child process inherits it, and it keeps nobody from opening the file.
class Descriptor {
public:
  enum class Use : uint8_t {
    Read,
    /// Reading and writing a file that is there.
    Update,
    /// Writing a file that must not be there yet.
    Create,
    /// The same, for this user alone.
    CreatePrivate,
    /// Reading and writing a file of the cache, which is made if need be.
    Cache,
    /// Writing to a file, a pipe or a device that is there.
    Write,
  };

  Descriptor() = default;
  explicit Descriptor(intptr_t handle) : handle_(handle) {}
  Descriptor(const Path& path, Use use);
  /// For reading and writing. The file vanishes with its last use.
  static Descriptor temporaryIn(const Path& folder);

  Descriptor(Descriptor&& other) noexcept : handle_(std::exchange(other.handle_, kNone)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Descriptor() { close(); }

  bool isOpen() const { return handle_ != kNone; }
  intptr_t handle() const { return handle_; }
  std::optional<FileStamp> stamp() const;

  /// These three return how many bytes they took, which may be fewer than were offered.
  int64_t readAt(int64_t offset, std::span<uint8_t> out) const;
  int64_t writeAt(int64_t offset, Bytes bytes) const;
  int64_t write(Bytes bytes) const;
  /// The same, where the system can copy between the two files by itself.
  int64_t copyAt(int64_t offset, const Descriptor& source, ByteRange range) const;

  /// What it lacked is a hole. The file counts as written now, whatever its size was.
  bool resize(int64_t size) const;
  /// Where the system can, starts to write a range to the disk, and waits for the first `awaitedBytes`.
  bool sendToDisk(ByteRange range, int64_t awaitedBytes) const;
  /// Returns once all is on the disk.
  bool sync() const;
  /// A network's file system may report a failed write only now.
  bool close();

private:
  static constexpr intptr_t kNone = -1;

  intptr_t handle_ = kNone;
};

}  // namespace loupe
