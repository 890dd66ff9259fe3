#include "model/io/byte_source.h"

namespace loupe {
namespace {

class OwnedBytes final : public Buffer, public ByteSource, public std::enable_shared_from_this<OwnedBytes> {
public:
  explicit OwnedBytes(std::string bytes) : bytes_(std::move(bytes)) {}

  Bytes bytes() const override { return asBytes(bytes_); }
  int64_t size() const override { return std::ssize(bytes_); }
  std::shared_ptr<const Buffer> load(const std::stop_token& /*stop*/) const override {
    return shared_from_this();
  }

private:
  std::string bytes_;
};

}  // namespace

std::shared_ptr<const Buffer> makeOwnedBuffer(std::string bytes) {
  return std::make_shared<OwnedBytes>(std::move(bytes));
}

std::shared_ptr<const ByteSource> makeOwnedSource(std::string bytes) {
  return std::make_shared<OwnedBytes>(std::move(bytes));
}

}  // namespace loupe
