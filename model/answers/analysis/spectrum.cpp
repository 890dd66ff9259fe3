#include "model/answers/analysis/spectrum.h"

#include <Eigen/QR>
#include <algorithm>
#include <random>

#include "model/answers/analysis/eigenvalues.h"
#include "model/answers/analysis/product.h"
#include "model/base/text/text.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/tile_reader.h"

namespace loupe {
namespace {

/// Up to this shorter side, the Gram matrix and its eigenvalues take 60 MB and less than a second.
constexpr int64_t kLongestExactSide = 2048;
/// Up to so many multiplications, doubles cost nothing that would be noticed.
constexpr double kMostProductsInDoubles = 4e9;
/// A block finds as many equal singular values as it has vectors.
constexpr int64_t kBlockVectors = 64;
constexpr int64_t kMostBasisVectors = 2048;
constexpr int64_t kMostBasisBytes = 160 << 20;
/// Of the largest value, over two steps. Each step gains several times less than the last.
constexpr double kSettledRise = 3e-4;

template <class Real>
using RowMajor = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

int64_t paddedSide(int64_t side) {
  return divideRoundingUp(side, Product<float>::kColumnUnit) * Product<float>::kColumnUnit;
}

/// Reads a tall matrix a band of rows at a time, scaled so that no square overflows.
template <class Real>
class Bands {
public:
  Bands(const Tensor& matrix, double largest, const std::stop_token& stop)
      : rows_(matrix.shape()[0]),
        columns_(matrix.shape()[1]),
        largest_(largest),
        reader_(matrix, stop),
        height_(std::min(paddedSide(rows_), std::max<int64_t>(paddedSide((1 << 18) / columns_), 128))),
        // Rows a power of two apart would crowd one set of the cache.
        band_(RowMajor<Real>::Zero(height_, paddedSide(columns_) + 16)) {}

  int64_t count() const { return divideRoundingUp(rows_, height_); }

  /// Padded with zeros.
  const RowMajor<Real>& read(int64_t number) {
    const int64_t rows = std::min(height_, rows_ - number * height_);
    const auto values = reader_.read({{number * height_, rows}, {0, columns_}});
    band_.topLeftCorner(rows, columns_) =
        (Eigen::Map<const RowMajor<double>>(values.data(), rows, columns_) * (1 / largest_))
            .template cast<Real>();
    band_.bottomRows(height_ - rows).setZero();
    return band_;
  }

private:
  int64_t rows_;
  int64_t columns_;
  double largest_;
  TileReader<double> reader_;
  int64_t height_;
  RowMajor<Real> band_;
};

/// The roots of the largest `count` eigenvalues of a square that is padded with zeros.
template <class Real>
std::vector<double> rootsOf(RowMajor<Real> symmetric, int64_t count, const Work& work) {
  std::vector<double> values =
      eigenvaluesOf(SymmetricMatrix<Real>{symmetric.data(), symmetric.rows(), symmetric.cols()}, work);
  values.resize(count);
  for (double& value : values) value = std::sqrt(std::max(value, 0.0));
  return values;
}

/// Only its upper triangle is filled, and the blocks on the diagonal.
template <class Real>
RowMajor<Real> gramMatrixOf(const Tensor& matrix, double largest, const Work& work) {
  constexpr int64_t kStrip = Product<Real>::kColumnUnit;
  // Floats would lose too much over more.
  constexpr int64_t kBandsAtOnce = 64;
  const int64_t side = paddedSide(matrix.shape()[1]);
  RowMajor<Real> recent = RowMajor<Real>::Zero(side, side + 16);
  RowMajor<double> earlier;
  RowMajor<Real> strips;
  Bands<Real> bands(matrix, largest, work.stop);
  for (int64_t number = 0; number < bands.count(); ++number) {
    if (number > 0 && number % kBandsAtOnce == 0) {
      if (earlier.size() == 0) earlier.setZero(recent.rows(), recent.cols());
      earlier += recent.template cast<double>();
      recent.setZero();
    }
    const RowMajor<Real>& band = bands.read(number);
    const int64_t depth = band.rows();
    // With its rows together, a strip takes few pages and fits the first-level cache.
    strips.resize(side / kStrip * depth, kStrip);
    for (int64_t strip = 0; strip < side / kStrip; ++strip)
      strips.middleRows(strip * depth, depth) = band.middleCols(strip * kStrip, kStrip);
    parallelFor(side / kStrip, work.withoutProgress(), [&](int /*worker*/, int64_t left) {
      for (int64_t right = left; right < side / kStrip; ++right)
        addProduct(Product<Real>{&strips(left * depth, 0), 1, kStrip, &strips(right * depth, 0), kStrip,
                                 &recent(left * kStrip, right * kStrip), recent.cols(), kStrip, kStrip,
                                 depth});
    });
    work.report(static_cast<double>(number + 1) / static_cast<double>(bands.count()));
  }
  if (earlier.size() > 0) recent += earlier.cast<Real>();
  return recent;
}

/// Eigenvalues in floats can turn a singular value of zero into 0.002 of the largest. This looks at all that
/// can be shown, and at those among which a cliff is sought.
bool areClearOfRounding(const std::vector<double>& values) {
  constexpr double kLeastShare = 0.01;
  const size_t used = std::clamp<size_t>(kMostSingularValues, values.size() / 2 + 1, values.size());
  return values[used - 1] >= kLeastShare * values.front();
}

template <class Real>
std::vector<double> allValuesOf(const Tensor& matrix, double largest, const Work& work) {
  const int64_t side = matrix.shape()[1];
  // The eigenvalues of a square matrix take about twice as long as its Gram matrix.
  const double share =
      static_cast<double>(matrix.shape()[0]) / static_cast<double>(matrix.shape()[0] + 2 * side);
  const RowMajor<Real> gram = gramMatrixOf<Real>(matrix, largest, work.part(0, share));
  std::vector<double> values = rootsOf(gram, side, work.part(share, 1));
  if (std::same_as<Real, double> || areClearOfRounding(values)) return values;
  return rootsOf<double>(gram.template cast<double>(), side, work.withoutProgress());
}

/// Block Lanczos on the Gram matrix, which is never formed: each step reads the matrix once.
class KrylovSearch {
public:
  KrylovSearch(const Tensor& matrix, double largest, const Work& work)
      : bands_(matrix, largest, work.stop),
        side_(matrix.shape()[1]),
        work_(work),
        mostSteps_(std::min(kMostBasisVectors, kMostBasisBytes / side_ / int64_t{sizeof(float)}) /
                   kBlockVectors) {}

  Spectrum run(int wanted, const ShowEstimate& showEstimate) {
    if (mostSteps_ * kBlockVectors < int64_t{2} * wanted)
      throw Error("its shorter side, of {}, is too long to find {}", groupDigits(side_),
                  plural(wanted, "singular value"));
    Spectrum spectrum{.values = std::vector<double>(wanted), .isExact = false, .hasSettled = false};
    Eigen::MatrixXf next = noise();
    for (int64_t step = 1; step <= mostSteps_ && !spectrum.hasSettled; ++step) {
      extendBasis(next);
      next = timesGram(basis_.back());
      projected_.conservativeResizeLike(Eigen::MatrixXd::Zero(step * kBlockVectors, step * kBlockVectors));
      // It is block tridiagonal.
      for (int64_t block = std::max<int64_t>(step - 2, 0); block < step; ++block)
        projected_.block((step - 1) * kBlockVectors, block * kBlockVectors, kBlockVectors, kBlockVectors) =
            (next.transpose() * basis_[block]).cast<double>();
      work_.report(static_cast<double>(step) / static_cast<double>(mostSteps_));
      if ((step % 2 != 0 && step < mostSteps_) || step * kBlockVectors < wanted) continue;
      takeValues(spectrum);
      showEstimate(spectrum);
    }
    return spectrum;
  }

private:
  Eigen::MatrixXf noise() {
    std::uniform_real_distribution<float> uniform(-1, 1);
    return Eigen::MatrixXf::NullaryExpr(side_, kBlockVectors, [&] { return uniform(random_); });
  }

  void extendBasis(Eigen::MatrixXf block) {
    // Where the matrix has no further directions, the noise supplies some.
    block += noise() * (1e-7F * block.cwiseAbs().maxCoeff() + 1e-20F);
    for (int round = 0; round < 2; ++round) {
      parallelFor(2, work_.withoutProgress(), [&](int /*worker*/, int64_t half) {
        auto part = block.middleCols(half * kBlockVectors / 2, kBlockVectors / 2);
        for (const Eigen::MatrixXf& earlier : basis_) part -= earlier * (earlier.transpose() * part);
      });
      block = Eigen::HouseholderQR<Eigen::MatrixXf>(block.colwise().normalized()).householderQ() *
              Eigen::MatrixXf::Identity(side_, kBlockVectors);
    }
    basis_.push_back(std::move(block));
  }

  Eigen::MatrixXf timesGram(const Eigen::MatrixXf& block) {
    constexpr int64_t kStrip = Product<float>::kColumnUnit;
    const RowMajor<float> right = block;
    RowMajor<float> result = RowMajor<float>::Zero(paddedSide(side_), kBlockVectors);
    for (int64_t number = 0; number < bands_.count(); ++number) {
      const RowMajor<float>& band = bands_.read(number);
      RowMajor<float> half = RowMajor<float>::Zero(band.rows(), kBlockVectors);
      parallelFor(band.rows() / kStrip, work_.withoutProgress(), [&](int /*worker*/, int64_t strip) {
        addProduct(Product<float>{&band(strip * kStrip, 0), band.cols(), 1, right.data(), kBlockVectors,
                                  &half(strip * kStrip, 0), kBlockVectors, kStrip, kBlockVectors, side_});
      });
      parallelFor(result.rows() / kStrip, work_.withoutProgress(), [&](int /*worker*/, int64_t strip) {
        addProduct(Product<float>{&band(0, strip * kStrip), 1, band.cols(), half.data(), kBlockVectors,
                                  &result(strip * kStrip, 0), kBlockVectors, kStrip, kBlockVectors,
                                  band.rows()});
      });
    }
    return result.topRows(side_);
  }

  void takeValues(Spectrum& spectrum) const {
    std::vector<double> values = rootsOf<double>(projected_.selfadjointView<Eigen::Lower>(),
                                                 std::ssize(spectrum.values), work_.withoutProgress());
    spectrum.hasSettled = std::ranges::equal(values, spectrum.values, [&](double now, double before) {
      return now - before <= kSettledRise * values.front();
    });
    spectrum.values = std::move(values);
  }

  Bands<float> bands_;
  int64_t side_;
  const Work& work_;
  int64_t mostSteps_;
  std::vector<Eigen::MatrixXf> basis_;
  Eigen::MatrixXd projected_;
  std::mt19937 random_;  // NOLINT(cert-msc32-c, cert-msc51-cpp): the same tensor should give the same values
};

TensorPtr asTallMatrix(const Tensor& tensor) {
  TensorPtr matrix = tensor.shared_from_this();
  const int64_t rows = tensor.shape().front();
  if (tensor.shape().size() != 2) matrix = reshaped(matrix, {rows, tensor.count() / rows});
  return rows < matrix->shape()[1] ? transposed(matrix) : matrix;
}

}  // namespace

std::optional<double> Spectrum::stableRank() const {
  return values.empty() || values.front() == 0 ? std::nullopt
                                               : std::optional(std::pow(norm / values.front(), 2));
}

std::optional<int64_t> Spectrum::rankHolding(double share) const {
  double held = 0;
  for (int64_t rank = 0; norm > 0 && rank < std::ssize(values); ++rank) {
    held += std::pow(values[rank] / norm, 2);
    if (held >= share) return rank + 1;
  }
  return norm > 0 ? std::nullopt : std::optional(0);
}

std::optional<int64_t> Spectrum::cliff() const {
  // In real models, weights fall by up to 3 times after their first two values, and by up to 1.7 times later.
  constexpr double kLeastEarlyFall = 5;
  constexpr double kLeastFall = 2;
  // Below this share of the largest, values are rounding noise.
  constexpr double kFloor = 1e-3;
  std::optional<int64_t> rank;

  // The last few values of a square matrix fall steeply by chance.
  for (size_t i = 1; norm > 0 && i <= values.size() / 2; ++i) {
    const double fall = values[i - 1] / std::max(values[i], kFloor * values.front());
    if (fall >= (i <= 2 ? kLeastEarlyFall : kLeastFall)) rank = i;
  }
  return rank;
}

Spectrum computeSpectrum(const Tensor& tensor, const Statistics& statistics, int wanted, const Work& work,
                         const ShowEstimate& showEstimate) {
  if (tensor.shape().empty() || tensor.count() == 0) throw Error("it is no matrix");
  if (tensor.layout().kind == ValueKind::Complex)
    throw Error("the spectrum of complex values is not computed");
  if (!statistics.finite || statistics.finiteCount() < statistics.count)
    throw Error("it has NaN or infinity, and so no singular values");
  const TensorPtr matrix = asTallMatrix(tensor);
  const int64_t side = matrix->shape()[1];
  const double largest = std::max(-statistics.finite->range().low, statistics.finite->range().high);
  if (largest < std::numeric_limits<double>::min())
    return {std::vector<double>(std::min<int64_t>(side, wanted))};

  const auto finished = [&](Spectrum scaled) {
    tensor.verifyUnchanged();
    for (double& value : scaled.values) value *= largest;
    scaled.norm = std::hypot(statistics.finite->mean, statistics.finite->std) * std::sqrt(statistics.count);
    return scaled;
  };
  if (side > kLongestExactSide) {
    return finished(KrylovSearch(*matrix, largest, work).run(wanted, [&](const Spectrum& estimate) {
      if (showEstimate) showEstimate(finished(estimate));
    }));
  }
  const bool isCheap =
      static_cast<double>(tensor.count()) * static_cast<double>(side) <= kMostProductsInDoubles;
  return finished(
      {isCheap ? allValuesOf<double>(*matrix, largest, work) : allValuesOf<float>(*matrix, largest, work)});
}

}  // namespace loupe
