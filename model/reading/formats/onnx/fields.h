#pragma once

#include <functional>

#include "model/base/io/byte_source.h"

/// Protobuf, read in place.
namespace loupe::onnx {

struct Field {
  uint32_t number = 0;
  /// Of a varint.
  uint64_t value = 0;
  /// Of anything else: a text, a message, packed numbers or one of a fixed width.
  std::string_view bytes;
  bool isVarint = false;
  /// How many of its bytes lie past the end of the message.
  uint64_t lacking = 0;
  /// Where the next field starts.
  const char* end = nullptr;
};

/// A message that is cut short gives what it has, so that a truncated file still lists its first tensors.
/// Returns whether it was whole. Throws an Error if the bytes are no message.
bool forEachField(std::string_view message, const std::function<void(const Field&)>& visit);

/// Fetches a message, without the fields that those numbers lead to, each within the one before.
void fetchAllBut(const Buffer& buffer, std::string_view message, std::span<const uint32_t> numbers);

/// The field's own value, or those packed in it.
void forEachVarint(const Field& field, const std::function<void(uint64_t)>& visit);

}  // namespace loupe::onnx
