#pragma once

#include <memory>
#include <string>

#include "model/io/buffered_mapping.h"
#include "model/io/byte_source.h"

namespace loupe {

/// A checkpoint's file. It holds no descriptor, so any number can be open.
class MappedFile final : public ByteSource {
public:
  explicit MappedFile(std::string path, Io headerIo = Io::Mapped);

  const std::string& path() const { return path_; }
  Bytes bytes() const { return mapping_->bytes(); }
  /// For parsers, which fetch from it what they read.
  const Buffer& header() const { return buffered_ ? *buffered_ : static_cast<const Buffer&>(*mapping_); }
  /// Gives back the memory that parsing took.
  void releaseHeader();

  int64_t size() const override { return stamp_.size; }
  std::shared_ptr<const Buffer> load(const std::stop_token& /*stop*/) const override;
  std::shared_ptr<const File> openFile() const override;
  void verifyUnchanged() const override;

private:
  std::string path_;
  FileStamp stamp_;
  std::shared_ptr<const Mapping> mapping_;
  std::shared_ptr<BufferedMapping> buffered_;
};

using MappedFilePtr = std::shared_ptr<const MappedFile>;

}  // namespace loupe
