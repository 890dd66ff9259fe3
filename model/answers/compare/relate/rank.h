#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// How many rows of a weight are looked at. They show a rank of up to two thirds of that.
enum class SampleSize : int16_t { Small = 128, Large = 384 };

/// Of B - A, from a sample of rows and columns, which has the rank of the whole unless that is high. Nothing
/// if the change is confined to a few rows or columns, as damage is. The pair must be a matrix.
/// `unseenRounding` is a relative RMSE that neither its dtypes nor its values show.
std::optional<RankEstimate> estimateRank(const Pair& pair, SampleSize size, double unseenRounding,
                                         const Work& work);

}  // namespace loupe
