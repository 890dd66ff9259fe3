#pragma once

#include <mutex>

#include "model/reading/remote/request.h"

namespace loupe {

/// A file on a server, read by ranges. It gives just the bytes that were asked for, of the file as it first
/// was, or else throws. Any thread may use it.
class RangedUrl {
public:
  /// What is known of it beforehand.
  struct Expected {
    std::optional<int64_t> size;
    /// The Hub's name for its contents.
    std::string hash;
    bool isOnHub = false;
  };

  RangedUrl(std::string url, Expected expected) : url_(std::move(url)), expected_(std::move(expected)) {}

  /// The range may reach past the end of a file whose size is not yet known.
  std::string read(ByteRange range, const std::stop_token& stop);
  /// The same, but nothing if the server says that there is no such file, or none for us.
  std::optional<std::string> readIfThere(ByteRange range, const std::stop_token& stop);

  /// These are known after a read. The tag is empty unless the server promises another for other bytes.
  int64_t size() const;
  std::string strongTag() const;
  /// Any ETag, or else the date. Empty if the server gives neither.
  std::string version() const;

private:
  Answer request(ByteRange range, const std::stop_token& stop);
  std::string bytesIn(Answer answer, ByteRange range);
  void requireSameFile(const Answer& answer, int64_t size);

  const std::string url_;
  mutable std::mutex mutex_;
  Expected expected_;
  /// Where the last request ended, which is often a signed URL that will expire.
  std::string shortcut_;
  std::string version_;
  bool isVersionStrong_ = false;
};

[[noreturn]] void throwChangedOnServer();

}  // namespace loupe
