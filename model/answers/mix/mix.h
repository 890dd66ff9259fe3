#pragma once

#include "model/answers/mix/mix_pieces.h"
#include "model/answers/mix/share_fit.h"

/// Whether a model is a weighted sum of others.
namespace loupe {

inline constexpr size_t kMostParents = 16;

struct TensorMix {
  enum class Kind : uint8_t {
    Explained,    ///< the dtypes account for what is left over
    Unexplained,  ///< they do not
    NotChecked,   ///< `obstacle` says why
  };

  /// The target's.
  PairSide side;
  Kind kind = Kind::NotChecked;
  std::string obstacle;
  MixProducts products;
  ShareFit fit;
  /// The leftover that the dtypes usually give.
  double rounding = 0;
  /// If they are, its shares mean nothing.
  bool areParentsTooAlike = true;
  /// Whether its shares are clearly not those of the whole model.
  bool hasOwnShares = false;
};

struct Mix {
  std::vector<CheckpointPtr> checkpoints;
  std::vector<TensorMix> tensors;
  /// One for each parent, over all tensors together. It is empty if none could be fitted.
  std::vector<double> shares;
  /// The relative RMSE that remains when each tensor has its own shares.
  double leftover = 0;
  bool areParentsTooAlike = false;
  /// Whether the tensors' leftovers are larger on the whole than rounding makes them.
  bool isLeftoverHigh = false;
  /// A further change of less than this in a tensor would pass for rounding.
  double unseenChange = 0;

  int64_t countOf(TensorMix::Kind kind) const;
  bool isExplained() const;
  /// Whether one set of shares holds for every tensor.
  bool isUniform() const;
};

/// Reads each model once.
Mix findMix(const ModelPtr& target, std::span<const ModelPtr> parents, const Work& work);

/// The shares of these tensors together. Nothing if their parents are all too alike.
std::optional<std::vector<double>> sharesOf(std::span<const TensorMix* const> tensors);

}  // namespace loupe
