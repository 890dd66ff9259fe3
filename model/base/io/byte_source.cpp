#include "model/base/io/byte_source.h"

#include "model/base/tensor/error.h"

namespace loupe {
namespace {

class OwnedBytes final : public Buffer, public ByteSource, public std::enable_shared_from_this<OwnedBytes> {
public:
  explicit OwnedBytes(std::string bytes) : bytes_(std::move(bytes)) {}

  Bytes bytes() const override { return asBytes(bytes_); }
  int64_t size() const override { return std::ssize(bytes_); }

private:
  ByteView makeView(ByteRange range, const std::stop_token& /*stop*/) const override {
    return partOf(shared_from_this(), range);
  }

  std::string bytes_;
};

}  // namespace

ByteView ByteSource::view(ByteRange range, const std::stop_token& stop) const {
  ByteView made = lazyView(range, stop);
  if (made.buffer->isLazy()) made.buffer->fetch(made.bytes);
  return made;
}

ByteView ByteSource::lazyView(ByteRange range, const std::stop_token& stop) const {
  expect(range.offset >= 0 && range.size >= 0 && range.size <= size() - range.offset,
         "a range within its source");
  return makeView(range, stop);
}

ByteView ByteSource::partOf(std::shared_ptr<const Buffer> whole, ByteRange range) {
  return {whole->bytes().subspan(range.offset, range.size), range.offset, std::move(whole)};
}

std::shared_ptr<const Buffer> makeOwnedBuffer(std::string bytes) {
  return std::make_shared<OwnedBytes>(std::move(bytes));
}

std::shared_ptr<const ByteSource> makeOwnedSource(std::string bytes) {
  return std::make_shared<OwnedBytes>(std::move(bytes));
}

}  // namespace loupe
