#include "model/base/io/digest.h"

#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <array>

#include "model/base/tensor/error.h"

namespace loupe {
namespace {

/// At exit, OpenSSL would otherwise shut down while the pool's threads still have state in it.
[[maybe_unused]] const int kOpenSslStays = OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);

}  // namespace

Digest::Digest(Kind kind) : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  expect(context_ &&
             EVP_DigestInit_ex(context_.get(), kind == Kind::Sha1 ? EVP_sha1() : EVP_sha256(), nullptr) == 1,
         "OpenSSL to offer its hashes");
}

void Digest::startGitBlob(int64_t size) {
  add(asBytes("blob " + std::to_string(size) + '\0'));
}

void Digest::add(Bytes bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Digest::finish() {
  std::array<uint8_t, EVP_MAX_MD_SIZE> bytes{};
  unsigned size = 0;
  EVP_DigestFinal_ex(context_.get(), bytes.data(), &size);
  return fmt::format("{:02x}", fmt::join(std::span(bytes).first(size), ""));
}

}  // namespace loupe
