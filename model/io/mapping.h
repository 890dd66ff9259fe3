#pragma once

#include "model/io/byte_source.h"
#include "model/io/file.h"

namespace loupe {

/// A read-only mapping that survives the file's shrinking: lost pages read as zeros and `lostPages` turns
/// true, where an unguarded mapping would kill the program with SIGBUS.
class Mapping final : public Buffer {
public:
  Mapping(const File& file, int64_t size);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() override;

  Bytes bytes() const override { return bytes_; }
  void prefetch(Bytes part) const override;
  void release(Bytes part) const override;
  bool lostPages() const;

  struct Guard;

private:
  void advise(Bytes part, int advice) const;

  Bytes bytes_;
  Guard* guard_ = nullptr;
};

}  // namespace loupe
