#include "model/base/io/write_buffer.h"

#include <cstring>

#include "model/base/io/failure.h"

namespace loupe {

WriteBuffer::WriteBuffer(Descriptor descriptor) : descriptor_(std::move(descriptor)), bytes_(256 << 10) {
  setp(bytes_.data(), bytes_.data() + bytes_.size());
}

void WriteBuffer::close() {
  sync();
  if (!descriptor_.close()) throw std::system_error(lastFailure());
}

WriteBuffer::int_type WriteBuffer::overflow(int_type letter) {
  while (pptr() == epptr()) writeSome();
  return letter == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(letter));
}

int WriteBuffer::sync() {
  while (pptr() > pbase()) writeSome();
  return 0;
}

void WriteBuffer::writeSome() {
  const std::string_view waiting(pbase(), pptr());
  const int64_t written = descriptor_.write(asBytes(waiting));
  if (written < 0) throw std::system_error(lastFailure());
  const std::string_view left = waiting.substr(written);
  std::memmove(pbase(), left.data(), left.size());
  setp(pbase(), epptr());
  pbump(static_cast<int>(left.size()));
}

}  // namespace loupe
