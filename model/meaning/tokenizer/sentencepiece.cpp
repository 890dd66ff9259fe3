#include "model/meaning/tokenizer/sentencepiece.h"

#include <protozero/pbf_reader.hpp>

#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"

namespace loupe {
namespace {

using protozero::pbf_wire_type;
using protozero::tag_and_type;

Token pieceIn(protozero::pbf_reader message) {
  Token piece{.score = Scalar(0.0F)};
  while (message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(1, pbf_wire_type::length_delimited): piece.text = message.get_string(); break;
      case tag_and_type(2, pbf_wire_type::fixed32): piece.score = message.get_float(); break;
      case tag_and_type(3, pbf_wire_type::varint):
        if (const int type = message.get_enum(); type >= 1 && type <= 6)
          piece.type = static_cast<TokenType>(type);
        break;
      default: message.skip();
    }
  }
  return piece;
}

}  // namespace

std::vector<Token> readSentencePieces(std::string_view bytes) try {
  // tiktoken's first token is "!" or a zero byte, in base64.
  if (bytes.starts_with("IQ== ") || bytes.starts_with("AA== ")) return {};
  if (!bytes.starts_with('\n')) throw Error("it is no SentencePiece model");
  std::vector<Token> pieces;
  for (protozero::pbf_reader model(bytes.data(), bytes.size());
       model.next(1, pbf_wire_type::length_delimited);) {
    pieces.push_back(pieceIn(model.get_message()));
    limits::kTokens.enforce(pieces.size());
  }
  return pieces;
} catch (const protozero::exception&) {
  throw Error("its SentencePiece model is cut short or damaged");
}

}  // namespace loupe
