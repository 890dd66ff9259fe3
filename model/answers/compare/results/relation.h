#pragma once

#include <optional>
#include <string>
#include <vector>

/// What relating finds: how B was made from A. Unlike the other stages it has a direction, so it speaks of A
/// and B.
namespace loupe {

/// What the singular values of a sample of B - A show.
struct RankEstimate {
  enum class Kind : uint8_t {
    Exact,    ///< after `rank` values they fall off a cliff, down to the rounding
    AtLeast,  ///< `rank` directions predict most of the change, and the rounding may hide more
    Full,     ///< even those after the first `rank` are above the rounding
    Hidden,   ///< the change is too near the rounding to tell
  };

  Kind kind = Kind::Full;
  int64_t rank = 0;
  /// Whether the largest is far above the next.
  bool hasMainDirection = false;
  /// How many singular values the sample has.
  int64_t sampleSize = 0;
  /// Whether an exact rank ends so far above the rounding that this cannot have cut it short.
  bool isSharp = false;

  bool isLow() const { return kind == Kind::Exact || kind == Kind::AtLeast; }
};

/// The part that one pair has in the relation.
struct Alteration {
  enum class Kind : uint8_t {
    Trained,
    LowRank,
    DirectionRemoved,
    TokenRows,
    LayerOnOneSide,
    Unrelated,
    Rounded,  ///< one side is the other after a round trip through half precision
  };

  Kind kind = Kind::Trained;
  /// Set if the pair was in the sample.
  std::optional<RankEstimate> rank;
  /// How much of the common direction has gone from it. It is 1 if all has.
  std::optional<double> removedShare;
};

/// A stack whose layers were dropped, repeated or reordered.
struct LayerOrigins {
  std::string stack;
  std::vector<int> layersOfA;
  std::vector<int> layersOfB;
  /// For each of `layersOfB`: the number of A's layer that it comes from, if there is one.
  std::vector<std::optional<int>> origins;
};

struct Training {
  /// The relative RMSE of the trained weights together, less what their dtypes cost.
  double change = 0;
  /// If so, it is the norms and the embedding that tell it from an adapter.
  bool isRankHidden = false;
};

struct LowRankUpdate {
  /// The usual one among the targets, or a lower bound for that.
  int64_t rank = 0;
  bool isBound = false;
  int64_t lowestRank = 0;
  int64_t highestRank = 0;
  /// Whether the targets surely differ in rank. Otherwise rounding may have spread the estimates.
  bool hasSeveralRanks = false;
};

struct RemovedDirection {
  int64_t weights = 0;
  double leastShare = 0;
  double medianShare = 0;
  double mostShare = 0;
  /// Whether it is A that lacks the direction. B then has an update of rank 1.
  bool isRemovedFromA = false;
};

struct MovedToken {
  int64_t id = 0;
  /// What it adds to a text. Empty if no tokenizer has it.
  std::string text;
  /// Of its row in the embedding or the output, whichever moved more. Nothing if A has no such row.
  std::optional<double> change;
};

struct TokenChanges {
  /// B's rows less A's.
  int64_t added = 0;
  /// Of the rows that both have, in a table where most have not.
  int64_t changed = 0;
  /// Whether most rows have changed, and no other weight.
  bool haveMostChanged = false;
  /// Whether the added rows have no tokens, or the removed ones had none.
  bool areSpareRows = false;
};

struct Relation {
  /// If several hold, the first of them counts.
  enum class Kind : uint8_t { Unrelated, Layers, DirectionRemoved, FineTune, LowRank, Tokens, NotKnown };
  /// Why the weights, or a part of them, are not explained.
  enum class Doubt : uint8_t {
    None,
    NoWeightsChanged,
    OnlyRounded,
    NotWholeModels,
    OtherShapes,
    MayBePermuted,
    TooFarApart,
    HiddenByRounding,
    LikeDamage,
    LikePruning,
    LikeQuantising,
    LikeRescaling,
    LikeBlending,
  };

  bool isUnrelated = false;
  std::vector<LayerOrigins> layers;
  std::optional<RemovedDirection> direction;
  std::optional<Training> training;
  std::optional<LowRankUpdate> update;
  std::optional<TokenChanges> tokens;
  Doubt doubt = Doubt::None;

  /// The added tokens, and then those that moved most. It is empty unless every row was read.
  std::vector<MovedToken> movedTokens;
  int64_t changedMatrices = 0;
  int64_t sampledMatrices = 0;

  /// All that hold, in the order of `Kind`.
  std::vector<Kind> kinds() const;
  Kind kind() const { return kinds().empty() ? Kind::NotKnown : kinds().front(); }
};

/// As JSON spells it. Empty for NotKnown.
std::string_view nameOf(Relation::Kind kind);

}  // namespace loupe
