#pragma once

#include "model/base/io/byte_source.h"

struct evp_md_ctx_st;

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
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace loupe
