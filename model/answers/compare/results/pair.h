#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/answers/compare/results/difference.h"
#include "model/answers/compare/results/relation.h"
#include "model/answers/compare/settings/metadata_differences.h"
#include "model/base/tensor/checkpoint.h"
#include "model/meaning/families/transform.h"

/// What each stage of a comparison finds about two tensors. The stages speak of the source and the converted
/// side. Only what is shown or exported speaks of A and B.
namespace loupe {

struct PairSide {
  /// Into the comparison's checkpoint. Null if the other side has no partner.
  const TensorInfo* tensor = nullptr;
  Transforms transforms;

  /// After the transforms.
  Shape shape() const;
  /// Printable, with the part that is selected: "ffn_up_exps.weight[3]". Empty with no tensor.
  std::string label() const;
  bool hasTransform(Transform::Kind kind) const;
  /// After the transforms. Throws an Error if it cannot be decoded.
  TensorPtr open() const;
};

struct TensorPair {
  TensorPtr source;
  TensorPtr converted;
};

enum class PairedBy : uint8_t { Nothing, Name, OwnRule, Family, Values };

/// What pairing finds, from names, rules and headers.
struct Match {
  enum class Kind : uint8_t {
    SameShape,
    OtherShape,
    OtherDType,      ///< which counts only in a strict comparison
    Damaged,         ///< a header shows that a side cannot be read
    Unpaired,        ///< a whole tensor has no partner
    UnpairedInPart,  ///< the rest of a tensor has none
    LeftByOwnRules,  ///< the same, where the user's rules chose the pieces
    Explained,       ///< it needs no partner
    MayBeTied,       ///< it needs none if it is a copy of the embedding
  };

  PairSide source;
  PairSide converted;
  /// Which of A and B the source is.
  size_t sourceSide = kA;
  Kind kind = Kind::SameShape;
  PairedBy pairedBy = PairedBy::Nothing;
  /// Whether it rests on a guess at the names, or lacks a step of its rule.
  bool isUnsure = false;
  /// Whether it is no weight but states a setting, as a LoRA's alpha does.
  bool isSetting = false;
  /// Whether its values are to be measured.
  bool needsValues = false;
  /// Between files of one format, A is the source only by convention, and may well be the quantised one.
  bool isSourceQuantisedCopy = false;
  /// For MayBeTied: the embedding on the same side.
  const TensorInfo* tiedTo = nullptr;
  /// The relative RMSE that the two dtypes normally cost. Nothing if they are the same plain one.
  std::optional<double> usualError;
  /// Why it is unsure, explained or unpaired in part. It is only for people to read.
  std::string note;

  bool hasBothSides() const { return source.tensor != nullptr && converted.tensor != nullptr; }
  bool haveOneDType() const { return source.tensor->dtypeName() == converted.tensor->dtypeName(); }
  bool hasTransforms() const { return !source.transforms.empty() || !converted.transforms.empty(); }
  /// Whether a side has scales, and so is more than a cast.
  bool isQuantised() const;
  /// Whether a transform rounds the values.
  bool isCalculated() const;
  /// The shape in which the sides are compared: without axes of size 1 if need be, and cut to the rows that
  /// both have. Nothing if they differ in any other way.
  std::optional<Shape> commonShape() const;
  /// After their transforms, and in their common shape if they have one. Throws an Error if one cannot be
  /// decoded.
  TensorPair open() const;

  /// By kA or kB.
  const PairSide& side(size_t which) const { return which == sourceSide ? source : converted; }
  /// A's and then B's.
  std::array<std::reference_wrapper<const PairSide>, 2> sides() const { return {side(kA), side(kB)}; }
  std::array<TensorPtr, 2> inOrderOfSides(TensorPair tensors) const;
  /// A's, unless there is only B.
  const PairSide& mainSide() const { return side(kA).tensor ? side(kA) : side(kB); }
};

/// A well-known slip that accounts for a difference.
struct Mistake {
  enum class Kind : uint8_t {
    Offset,           ///< the converted side is the source plus `amount`
    Factor,           ///< it is the source times `amount`
    ConvertedIsZero,  ///< it is all zeros
    Shuffle,          ///< `step` makes the two equal
    ForgottenStep,    ///< they are equal without `step`, which their rule has
    Misplaced,        ///< it holds the values of `heldInstead`
  };

  Kind kind = Kind::Offset;
  double amount = 0;
  Transform step;
  /// Whether `step` applies to the converted side, as the transforms of a user's rule may.
  bool isStepOfConverted = false;
  PairSide heldInstead;
};

/// What measuring finds, from the values.
struct Measurement {
  enum class Kind : uint8_t {
    Identical,
    IdenticalByHash,  ///< the files have one hash, so nothing was read
    Close,
    Changed,
    Incomparable,  ///< the sides have no common shape
    TiedCopy,
    NoTiedCopy,
    Unreadable,
  };

  Kind kind = Kind::Changed;
  /// Its relative measures are relative to the source.
  std::optional<Difference> difference;
  std::optional<Mistake> mistake;
  /// Set where the dtypes round, or where a few values have changed a lot.
  std::optional<RoundingSurvey> survey;
  /// If the damage is in one row of an embedding or an output: that row's token.
  std::string damagedToken;
  /// The relative RMSE with each input column weighted by its importance, if that is known.
  std::optional<double> weightedError;
  /// In dumps of activations: the error of the coarsest type that a side's values fit, by a sample of them.
  double rounding = 0;
  /// Set where a side in half precision is known to be no exact copy of the other in F32, nor its rounding.
  bool isNoCast = false;
  /// For Unreadable.
  std::string failure;
};

/// What judging finds, by setting a pair against its dtypes and the other pairs.
struct Suspicion {
  enum class Kind : uint8_t {
    NotFinite,              ///< NaN or Inf on one side only
    AboveUsual,             ///< its error is `amount` times the usual one
    PartlyDamaged,          ///< a part is nothing like its source, while the rest is
    ScaledRow,              ///< one row is `amount` times its source
    OutOfOrder,             ///< in a share `amount` of its groups, two values have changed places
    AbovePeers,             ///< its error is `amount` times that of its role in other layers
    OtherSize,              ///< in a relative, it is `amount` times as large in B as in A
    OthersAreExact,         ///< most pairs of its dtypes are identical
    InFirstDivergentLayer,  ///< as the next, but another pair of its layer may be the first
    FirstDivergence,        ///< the error jumps here, from `amount`
  };

  Kind kind = Kind::NotFinite;
  double amount = 0;
};

enum class PairStatus : uint8_t {
  Identical,
  Close,
  Changed,
  SameShape,
  OtherShape,
  OtherDType,
  OnlyA,
  OnlyB,
  Explained,
  Unreadable
};

/// Whether it makes the two checkpoints count as different.
bool isDifference(PairStatus status);

/// A match, with what the later stages have found so far.
struct Pair : Match {
  std::optional<Measurement> measurement;
  std::optional<Suspicion> suspicion;
  /// Set if the relation explains its difference, which is then no problem.
  std::optional<Alteration> alteration;

  bool standsOut() const { return suspicion && !alteration; }
  bool isOnlyRounded() const { return alteration && alteration->kind == Alteration::Kind::Rounded; }
  bool isPending() const { return needsValues && !measurement; }
  /// SameShape until the values have been measured.
  PairStatus status() const;
  bool differs() const { return isDifference(status()); }

  /// These are null if there is none.
  const Difference* difference() const;
  const Mistake* mistake() const;
  const RoundingSurvey* survey() const;
  bool hasNanOnOneSide() const { return difference() != nullptr && difference()->unequalNotFinite > 0; }
  /// The RMSE relative to the original weights, by which a pair is judged. It is 0 if nothing was measured.
  double error() const;

  /// The difference relative to A, as every number that is shown is.
  std::optional<Difference> differenceFromA() const;
  double errorFromA() const { return differenceFromA().value_or(Difference()).relativeRmse(); }
  /// The sum of the squares of B - A, less what the dtypes usually cost.
  Wide squaresBeyondRounding() const;
  std::optional<double> weightedError() const {
    return measurement ? measurement->weightedError : std::nullopt;
  }
};

}  // namespace loupe
