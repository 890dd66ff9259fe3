#pragma once

#include <vector>

#include "model/base/io/byte_source.h"

namespace loupe {

class Digest {
public:
  enum class Kind : uint8_t { Sha1, Sha256 };

  explicit Digest(Kind kind = Kind::Sha256);

  /// Adds what git puts before a file of that size.
  void startGitBlob(int64_t size);
  void add(Bytes bytes);
  /// In lower-case hexadecimal digits.
  std::string finish();

private:
  std::vector<uint8_t> finishBytes();

  /// OpenSSL's, or that of Windows.
  std::unique_ptr<void, void (*)(void*)> context_;
};

}  // namespace loupe
