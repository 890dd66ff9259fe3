#include "model/base/io/digest.h"

#include <algorithm>

#include "model/base/io/windows/win32.h"
#include "model/base/tensor/error.h"

// It needs windows.h before it.
#include <bcrypt.h>

namespace loupe {
namespace {

/// Most commands take no hash, so they start without this library.
void* functionOfBcrypt(const char* name) {
  static const HMODULE kLoaded = ::LoadLibraryExW(L"bcrypt.dll", nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
  void* function = reinterpret_cast<void*>(::GetProcAddress(kLoaded, name));
  expect(function != nullptr, "Windows to offer its hashes");
  return function;
}

#define LOUPE_BCRYPT(name) reinterpret_cast<decltype(&(name))>(functionOfBcrypt(#name))

BCRYPT_ALG_HANDLE openAlgorithm(const wchar_t* name) {
  BCRYPT_ALG_HANDLE algorithm = nullptr;
  LOUPE_BCRYPT(BCryptOpenAlgorithmProvider)(&algorithm, name, nullptr, 0);
  return algorithm;
}

BCRYPT_HASH_HANDLE startHash(Digest::Kind kind) {
  static BCRYPT_ALG_HANDLE sha1 = openAlgorithm(BCRYPT_SHA1_ALGORITHM);
  static BCRYPT_ALG_HANDLE sha256 = openAlgorithm(BCRYPT_SHA256_ALGORITHM);
  BCRYPT_HASH_HANDLE hash = nullptr;
  LOUPE_BCRYPT(BCryptCreateHash)(kind == Digest::Kind::Sha1 ? sha1 : sha256, &hash, nullptr, 0, nullptr, 0,
                                 0);
  return hash;
}

}  // namespace

Digest::Digest(Kind kind)
    : context_(startHash(kind), [](void* hash) { LOUPE_BCRYPT(BCryptDestroyHash)(hash); }) {
  expect(context_ != nullptr, "Windows to start a hash");
}

void Digest::add(Bytes bytes) {
  constexpr size_t kMostBytesOfCall = 1 << 30;
  while (!bytes.empty()) {
    const size_t count = std::min(bytes.size(), kMostBytesOfCall);
    LOUPE_BCRYPT(BCryptHashData)(context_.get(), const_cast<uint8_t*>(bytes.data()),
                                 static_cast<ULONG>(count), 0);
    bytes = bytes.subspan(count);
  }
}

std::vector<uint8_t> Digest::finishBytes() {
  DWORD size = 0;
  ULONG filled = 0;
  LOUPE_BCRYPT(BCryptGetProperty)(context_.get(), BCRYPT_HASH_LENGTH, reinterpret_cast<uint8_t*>(&size),
                                  sizeof(size), &filled, 0);
  std::vector<uint8_t> bytes(size);
  LOUPE_BCRYPT(BCryptFinishHash)(context_.get(), bytes.data(), size, 0);
  return bytes;
}

}  // namespace loupe
