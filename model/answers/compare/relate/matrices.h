#pragma once

#include <Eigen/Core>

#include "model/answers/compare/results/comparison.h"

/// The weights of a pair as two matrices, and samples of them.
namespace loupe {

/// Real weights cost a dtype up to about 1.3 times its usual error.
constexpr double kMostRoundingExcess = 1.5;

template <class Real>
using RowMajor = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Matrix = RowMajor<double>;

/// With wide vectors, which Eigen's own product lacks here.
template <class Real>
RowMajor<Real> multiplied(const RowMajor<Real>& left, const RowMajor<Real>& right);

/// The products of its rows with each other, of which only the lower triangle is filled in. That is all that
/// Eigen's symmetric solver reads.
Matrix lowerGramOf(const Matrix& rows);

/// Whether its weights are real matrices, with room for a rank that could be called low.
bool isMatrix(const Pair& pair);
/// Whether it has a row for each token.
bool isTokenTable(const Pair& pair);

/// 1 unless it is a stack of experts.
int64_t expertsIn(const Pair& pair);
/// A kernel's axes count as columns, and of a stack of experts it takes one.
TensorPtr asMatrix(TensorPtr tensor, const TensorInfo& info, int64_t expert = 0);
/// A's and B's, in their common shape.
std::array<TensorPtr, 2> matricesOf(const Pair& pair, int64_t expert = 0);

/// At most that many positions, spread evenly over an axis.
Range spreadOver(int64_t length, int64_t most);
/// At most that many neighbours, from the start of an axis.
Range startOf(int64_t length, int64_t most);

Matrix readMatrix(const Tensor& matrix, const Range& rows, const Range& columns, const Work& work);

/// The same places of both sides.
struct Sample {
  Matrix a;
  Matrix b;

  Matrix change() const { return b - a; }
};

Sample sampleOf(const std::array<TensorPtr, 2>& matrices, const Range& rows, const Range& columns,
                const Work& work);

/// At most that many rows and columns, from end to end of each axis, since the parts of a fused weight may
/// have changed in different ways.
Sample sampleAllOver(const std::array<TensorPtr, 2>& matrices, int64_t rows, int64_t columns,
                     const Work& work);

/// What storing one side has cost, as a relative RMSE. A wide type may hold values that were rounded to a
/// narrow one before, which the sample shows.
double roundingOf(const PairSide& side, const Matrix& sample);
/// Both sides together.
double roundingOf(const Pair& pair, const Sample& sample);

}  // namespace loupe
