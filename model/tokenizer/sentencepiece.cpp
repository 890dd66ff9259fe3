#include "model/tokenizer/sentencepiece.h"

#include "model/io/byte_reader.h"
#include "model/tensor/error.h"
#include "model/tensor/limits.h"

namespace loupe {
namespace {

/// A field of a protocol buffer.
struct Field {
  uint64_t number = 0;
  uint64_t value = 0;
  Bytes bytes;
};

uint64_t readVarint(ByteReader& reader) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = reader.read<uint8_t>();
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  throw Error("it is no SentencePiece model");
}

Field readField(ByteReader& reader) {
  const uint64_t tag = readVarint(reader);
  switch (tag % 8) {
    case 0: return {tag / 8, readVarint(reader)};
    case 1: return {tag / 8, reader.read<uint64_t>()};
    case 2: return {tag / 8, 0, reader.take(readVarint(reader))};
    case 5: return {tag / 8, reader.read<uint32_t>()};
    default: throw Error("it is no SentencePiece model");
  }
}

Token pieceIn(Bytes message) {
  Token piece{.score = Scalar(0.0F)};
  for (ByteReader reader(message, "a piece"); !reader.rest().empty();) {
    const Field field = readField(reader);
    if (field.number == 1) piece.text = asText(field.bytes);
    if (field.number == 2) piece.score = std::bit_cast<float>(static_cast<uint32_t>(field.value));
    if (field.number == 3 && field.value >= 1 && field.value <= 6)
      piece.type = static_cast<TokenType>(field.value);
  }
  return piece;
}

}  // namespace

std::vector<Token> readSentencePieces(std::string_view bytes) {
  // tiktoken's first token is "!" or a zero byte, in base64.
  if (bytes.starts_with("IQ== ") || bytes.starts_with("AA== ")) return {};
  if (!bytes.starts_with('\n')) throw Error("it is no SentencePiece model");
  std::vector<Token> pieces;
  for (ByteReader reader(asBytes(bytes), "its list of pieces"); !reader.rest().empty();) {
    if (const Field field = readField(reader); field.number == 1) pieces.push_back(pieceIn(field.bytes));
    limits::kTokens.enforce(pieces.size());
  }
  return pieces;
}

}  // namespace loupe
