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

void readTrainerSpec(protozero::pbf_reader message, SentencePieceRules& rules) {
  using Kind = SentencePieceRules::Kind;
  bool marksEndsOfWords = false;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(3, pbf_wire_type::varint):
        if (const int type = message.get_enum(); type != 1) rules.kind = type == 2 ? Kind::Bpe : Kind::Other;
        break;
      case tag_and_type(24, pbf_wire_type::varint): marksEndsOfWords = message.get_enum() != 0; break;
      case tag_and_type(35, pbf_wire_type::varint): rules.fallsBackOnBytes = message.get_enum() != 0; break;
      default: message.skip();
    }
  }
  if (marksEndsOfWords) rules.kind = Kind::Other;
}

void readNormalizerSpec(protozero::pbf_reader message, SentencePieceRules& rules) {
  while (message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(2, pbf_wire_type::length_delimited): rules.characterMap = message.get_string(); break;
      case tag_and_type(3, pbf_wire_type::varint): rules.addsPrefix = message.get_enum() != 0; break;
      case tag_and_type(4, pbf_wire_type::varint): rules.collapsesSpaces = message.get_enum() != 0; break;
      case tag_and_type(5, pbf_wire_type::varint):
        if (const bool marksSpaces = message.get_enum() != 0; !marksSpaces)
          rules.kind = SentencePieceRules::Kind::Other;
        break;
      default: message.skip();
    }
  }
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

SentencePieceRules readSentencePieceRules(std::string_view bytes) try {
  SentencePieceRules rules;
  for (protozero::pbf_reader model(bytes.data(), bytes.size()); model.next();) {
    switch (model.tag_and_type()) {
      case tag_and_type(2, pbf_wire_type::length_delimited):
        readTrainerSpec(model.get_message(), rules);
        break;
      case tag_and_type(3, pbf_wire_type::length_delimited):
        readNormalizerSpec(model.get_message(), rules);
        break;
      default: model.skip();
    }
  }
  return rules;
} catch (const protozero::exception&) {
  throw Error("its SentencePiece model is cut short or damaged");
}

}  // namespace loupe
