#pragma once

#include "model/meaning/open/model.h"

namespace loupe {

/// A text that two models give other ids for.
struct TokenisingDifference {
  enum class Cause : uint8_t {
    Files,     ///< the converted side's keys or files are to blame
    LlamaCpp,  ///< no value of a GGUF's keys would give the source's ids
  };

  Cause cause = Cause::Files;
  /// As short as it can be made.
  std::string example;
  TokenIds sourceIds;
  TokenIds convertedIds;
  /// The GGUF's keys whose change gives the source's ids, if there are such.
  TokenizerKeys remedy;
};

/// Runs the built-in texts through both, without BOS and EOS. The two must have the same tokens. Throws what
/// their encoders throw.
std::optional<TokenisingDifference> tryEncoders(const Model& source, const Model& converted);

}  // namespace loupe
