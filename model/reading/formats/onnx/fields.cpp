#include "model/reading/formats/onnx/fields.h"

#include <protozero/types.hpp>
#include <protozero/varint.hpp>

#include "model/base/tensor/error.h"

namespace loupe::onnx {
namespace {

uint64_t takeVarint(std::string_view& bytes) {
  const char* next = bytes.data();
  try {
    const uint64_t value = protozero::decode_varint(&next, bytes.data() + bytes.size());
    bytes.remove_prefix(next - bytes.data());
    return value;
  } catch (const protozero::varint_too_long_exception&) {
    throw Error("its protobuf is damaged: a number has more than ten bytes");
  }
}

Field takeField(std::string_view& message) {
  using enum protozero::pbf_wire_type;
  const uint64_t tag = takeVarint(message);
  Field field{.number = static_cast<uint32_t>(tag >> 3)};
  if (field.number == 0) throw Error("its protobuf is damaged: a field has the number 0, as in zeroed bytes");
  uint64_t size = 0;
  switch (static_cast<protozero::pbf_wire_type>(tag & 7)) {
    case varint: return {.number = field.number, .value = takeVarint(message), .isVarint = true};
    case fixed32: size = 4; break;
    case fixed64: size = 8; break;
    case length_delimited: size = takeVarint(message); break;
    default: throw Error("its protobuf is damaged: a field has the unknown wire type {}", tag & 7);
  }
  field.bytes = message.substr(0, size);
  field.lacking = size - field.bytes.size();
  message.remove_prefix(field.bytes.size());
  return field;
}

}  // namespace

bool forEachField(std::string_view message, const std::function<void(const Field&)>& visit) {
  Field field;
  while (!message.empty()) {
    try {
      field = takeField(message);
      field.end = message.data();
    } catch (const protozero::end_of_buffer_exception&) {
      return false;
    }
    visit(field);
  }
  return field.lacking == 0;
}

void fetchAllBut(const Buffer& buffer, std::string_view message, std::span<const uint32_t> numbers) {
  constexpr size_t kLongestFieldHeader = 20;
  const auto fetchHeaderAt = [&](const char* start) {
    buffer.fetch(asBytes(message.substr(start - message.data(), kLongestFieldHeader)));
  };
  fetchHeaderAt(message.data());
  forEachField(message, [&](const Field& field) {
    if (!field.isVarint && field.number != numbers.front()) buffer.fetch(asBytes(field.bytes));
    if (!field.isVarint && field.number == numbers.front() && numbers.size() > 1)
      fetchAllBut(buffer, field.bytes, numbers.subspan(1));
    fetchHeaderAt(field.end);
  });
}

void forEachVarint(const Field& field, const std::function<void(uint64_t)>& visit) {
  if (field.isVarint) return visit(field.value);
  try {
    for (std::string_view rest = field.bytes; !rest.empty();) visit(takeVarint(rest));
  } catch (const protozero::end_of_buffer_exception&) {
    if (field.lacking == 0) throw Error("its protobuf is damaged: a list ends within a number");
  }
}

}  // namespace loupe::onnx
