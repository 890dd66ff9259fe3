#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// What is wrong with one tensor of a conversion.
struct Fault {
  enum class Kind : uint8_t {
    LeftOut,
    LeftOutInPart,
    NoSource,
    NoSourceInPart,
    Unreadable,
    KnownMistake,  ///< the pair's Mistake accounts for it
    WrongShape,
    NotFinite,
    PartlyDamaged,
    BeyondDTypes,
  };

  Kind kind = Kind::BeyondDTypes;
  /// On the converted side, unless only the source has it.
  std::string tensor;
  std::optional<Mistake::Kind> mistake;

  bool operator==(const Fault&) const = default;
};

Fault faultOf(const Pair& faulty);

/// Says what is wrong with these pairs of a conversion and where, a clause for each cause. The cause with the
/// most pairs comes first.
std::vector<std::string> describeFaults(const Comparison& comparison, std::span<const Pair* const> faulty);

}  // namespace loupe
