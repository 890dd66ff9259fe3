#include "model/base/io/file_part.h"

namespace loupe {
namespace {

class FilePart final : public SourceFile, public Buffer, public std::enable_shared_from_this<FilePart> {
public:
  FilePart(SourceFilePtr file, ByteRange range)
      : file_(std::move(file)), bytes_(file_->bytes().subspan(range.offset, range.size)) {
    file_->header().fetch(bytes_.first(std::min<size_t>(bytes_.size(), kTellingBytes)));
  }

  const std::string& path() const override { return file_->path(); }
  int64_t size() const override { return std::ssize(bytes_); }
  const Buffer& header() const override { return *this; }
  void verifyUnchanged() const override { file_->verifyUnchanged(); }

  Bytes bytes() const override { return bytes_; }
  Bytes fetch(Bytes part) const override {
    const Bytes ready = file_->header().fetch(part);
    return ready.first(std::min<size_t>(ready.size(), bytes_.data() + bytes_.size() - part.data()));
  }
  bool isLazy() const override { return file_->header().isLazy(); }
  void release(Bytes part) const override { file_->header().release(part); }

private:
  ByteView makeView(ByteRange range, const std::stop_token& /*stop*/) const override {
    return partOf(shared_from_this(), range);
  }

  SourceFilePtr file_;
  Bytes bytes_;
};

}  // namespace

SourceFilePtr partOfFile(SourceFilePtr file, ByteRange range) {
  return std::make_shared<FilePart>(std::move(file), range);
}

}  // namespace loupe
