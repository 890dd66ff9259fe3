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
    ScaledRow,
    OutOfOrder,
    BeyondDTypes,
  };

  Kind kind = Kind::BeyondDTypes;
  /// On the converted side, unless only the source has it.
  std::string tensor;
  std::optional<Mistake::Kind> mistake;

  bool operator==(const Fault&) const = default;
};

namespace codes {
inline constexpr FindingCode kTensorLost{"tensor_lost", Severity::Error};
inline constexpr FindingCode kTensorAdded{"tensor_added", Severity::Error};
inline constexpr FindingCode kWrongTransform{"wrong_transform", Severity::Error};
inline constexpr FindingCode kValuesChanged{"values_changed", Severity::Error};
}  // namespace codes

Fault faultOf(const Pair& faulty);
Finding findingOf(const Pair& faulty);

/// The tensors of these pairs, by their roles and layers where they have those: "Q and V, in all 30 layers".
std::string placesOf(const Comparison& comparison, std::span<const Pair* const> pairs);

/// Says what is wrong with these pairs of a conversion and where, a clause for each cause. The cause with the
/// most pairs comes first.
std::vector<std::string> describeFaults(const Comparison& comparison, std::span<const Pair* const> faulty);

}  // namespace loupe
