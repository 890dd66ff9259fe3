#include "model/base/io/digest.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include "model/base/tensor/error.h"

namespace loupe {
namespace {

/// At exit, OpenSSL would otherwise shut down while the pool's threads still have state in it.
[[maybe_unused]] const int kOpenSslStays = OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);

}  // namespace

Digest::Digest(Kind kind)
    : context_(EVP_MD_CTX_new(), [](void* context) { EVP_MD_CTX_free(static_cast<EVP_MD_CTX*>(context)); }) {
  const EVP_MD* method = kind == Kind::Sha1 ? EVP_sha1() : EVP_sha256();
  expect(context_ && EVP_DigestInit_ex(static_cast<EVP_MD_CTX*>(context_.get()), method, nullptr) == 1,
         "OpenSSL to offer its hashes");
}

void Digest::add(Bytes bytes) {
  EVP_DigestUpdate(static_cast<EVP_MD_CTX*>(context_.get()), bytes.data(), bytes.size());
}

std::vector<uint8_t> Digest::finishBytes() {
  std::vector<uint8_t> bytes(EVP_MAX_MD_SIZE);
  unsigned size = 0;
  EVP_DigestFinal_ex(static_cast<EVP_MD_CTX*>(context_.get()), bytes.data(), &size);
  bytes.resize(size);
  return bytes;
}

}  // namespace loupe
