#pragma once

#include <memory>
#include <string>

#include "model/io/byte_source.h"
#include "model/io/mapping.h"

namespace loupe {

/// A checkpoint's file. It holds no descriptor, so any number can be open.
class MappedFile final : public ByteSource {
public:
  explicit MappedFile(std::string path);

  const std::string& path() const { return path_; }
  Bytes bytes() const { return mapping_->bytes(); }
  const Buffer& buffer() const { return *mapping_; }

  int64_t size() const override { return stamp_.size; }
  std::shared_ptr<const Buffer> load(const std::stop_token& /*stop*/) const override { return mapping_; }
  void verifyUnchanged() const override;

private:
  std::string path_;
  FileStamp stamp_;
  std::shared_ptr<const Mapping> mapping_;
};

using MappedFilePtr = std::shared_ptr<const MappedFile>;

}  // namespace loupe
