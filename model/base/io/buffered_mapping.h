#pragma once

#include "model/base/io/mapping.h"

namespace loupe {

/// Fills the parts of a mapping that are fetched by read calls, so that one parser can be timed both ways. It
/// is for one thread, while nothing else reads the mapping.
class BufferedMapping final : public Buffer {
public:
  BufferedMapping(std::shared_ptr<const Mapping> mapping, std::shared_ptr<const File> file)
      : mapping_(std::move(mapping)), file_(std::move(file)) {}

  Bytes bytes() const override { return mapping_->bytes(); }
  Bytes fetch(Bytes part) const override;
  void dropCopies() const;

private:
  std::shared_ptr<const Mapping> mapping_;
  std::shared_ptr<const File> file_;
  mutable Bytes last_ = bytes().first(0);
  mutable size_t copiedBytes_ = 0;
};

}  // namespace loupe
