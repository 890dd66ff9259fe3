#pragma once

#include <streambuf>
#include <vector>

#include "model/base/io/descriptor.h"

namespace loupe {

/// Lets a std::ostream write to an open file, byte for byte. What is not flushed is lost.
class WriteBuffer final : public std::streambuf {
public:
  explicit WriteBuffer(Descriptor descriptor);

  /// Flushes first. Like a write, it throws std::system_error, which a stream turns into its bad state.
  void close();

private:
  int_type overflow(int_type letter) override;
  int sync() override;
  /// What the system did not take moves to the front.
  void writeSome();

  Descriptor descriptor_;
  std::vector<char> bytes_;
};

}  // namespace loupe
