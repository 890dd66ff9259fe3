#include "model/base/io/digest.h"

#include <algorithm>

#include "model/base/io/windows/win32.h"
#include "model/base/tensor/error.h"

// It needs windows.h before it.
#include <bcrypt.h>

namespace loupe {
namespace {

BCRYPT_ALG_HANDLE openAlgorithm(const wchar_t* name) {
  BCRYPT_ALG_HANDLE algorithm = nullptr;
  ::BCryptOpenAlgorithmProvider(&algorithm, name, nullptr, 0);
  return algorithm;
}

BCRYPT_HASH_HANDLE startHash(Digest::Kind kind) {
  static BCRYPT_ALG_HANDLE sha1 = openAlgorithm(BCRYPT_SHA1_ALGORITHM);
  static BCRYPT_ALG_HANDLE sha256 = openAlgorithm(BCRYPT_SHA256_ALGORITHM);
  BCRYPT_HASH_HANDLE hash = nullptr;
  ::BCryptCreateHash(kind == Digest::Kind::Sha1 ? sha1 : sha256, &hash, nullptr, 0, nullptr, 0, 0);
  return hash;
}

}  // namespace

Digest::Digest(Kind kind) : context_(startHash(kind), [](void* hash) { ::BCryptDestroyHash(hash); }) {
  expect(context_ != nullptr, "Windows to offer its hashes");
}

void Digest::add(Bytes bytes) {
  constexpr size_t kMostBytesOfCall = 1 << 30;
  while (!bytes.empty()) {
    const size_t count = std::min(bytes.size(), kMostBytesOfCall);
    ::BCryptHashData(context_.get(), const_cast<uint8_t*>(bytes.data()), static_cast<ULONG>(count), 0);
    bytes = bytes.subspan(count);
  }
}

std::vector<uint8_t> Digest::finishBytes() {
  DWORD size = 0;
  ULONG filled = 0;
  ::BCryptGetProperty(context_.get(), BCRYPT_HASH_LENGTH, reinterpret_cast<uint8_t*>(&size), sizeof(size),
                      &filled, 0);
  std::vector<uint8_t> bytes(size);
  ::BCryptFinishHash(context_.get(), bytes.data(), size, 0);
  return bytes;
}

}  // namespace loupe
