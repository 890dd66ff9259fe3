#include <QTest>
#include <cmath>
#include <numbers>

#include "model/answers/analysis/channels.h"
#include "model/answers/analysis/eigenvalues.h"
#include "model/answers/analysis/spectrum.h"
#include "tests/support/conversions.h"

namespace loupe::test {

class InsideTest : public QObject {
  Q_OBJECT

  static TensorPtr tensorOf(const Array& array) {
    return tensorInMemory(DType::F32, array.shape, bytesOf(array.values));
  }

  static Spectrum spectrumOf(const TensorPtr& tensor, int wanted = 8) {
    return computeSpectrum(*tensor, computeStatistics(*tensor, {}), wanted, {});
  }

  /// Cosines of different frequencies are orthonormal, so these are its singular values.
  static TensorPtr withSingularValues(int64_t rows, int64_t columns, const std::vector<double>& values) {
    const auto wave = [](int64_t size, size_t frequency) {
      std::vector<double> line(size);
      for (int64_t i = 0; i < size; ++i)
        line[i] = std::sqrt(2.0 / size) * std::cos(std::numbers::pi * (i + 0.5) * frequency / size);
      return line;
    };
    std::vector<float> cells(rows * columns);
    for (size_t k = 0; k < values.size(); ++k) {
      const std::vector<double> left = wave(rows, k + 1);
      const std::vector<double> right = wave(columns, k + 1);
      for (int64_t i = 0; i < rows * columns; ++i)
        cells[i] += static_cast<float>(values[k] * left[i / columns] * right[i % columns]);
    }
    return tensorOf({{rows, columns}, cells});
  }

  /// The k-th eigenvalue of min(i, j) is 1 / (4 sin²((2k - 1) π / (4n + 2))). The error is a share of the
  /// first.
  template <class Real>
  static double worstErrorWithMinima(int64_t side) {
    std::vector<Real> cells(side * side);
    for (int64_t i = 0; i < side * side; ++i) cells[i] = static_cast<Real>(std::min(i / side, i % side) + 1);
    const std::vector<double> found = eigenvaluesOf(SymmetricMatrix<Real>{cells.data(), side, side}, {});
    const auto wanted = [&](int64_t k) {
      return 0.25 / std::pow(std::sin((2.0 * k - 1) * std::numbers::pi / (4.0 * side + 2)), 2);
    };
    double worst = 0;
    for (int64_t k = 1; k <= side; ++k) worst = std::max(worst, std::abs(found.at(k - 1) - wanted(k)));
    return worst / wanted(1);
  }

  static void checkChannels(const Array& array, size_t axis) {
    const int64_t size = array.shape[axis];
    Channels wanted(size);
    for (int64_t position = 0; const double value : array.values) {
      Channel& sums = wanted[indexAt(wholeRegion(array.shape), position++)[axis]];
      sums = std::isfinite(value) ? Channel{sums.rms + value * value, sums.mean + value,
                                            std::max(sums.largest, std::abs(value)), sums.notFinite}
                                  : Channel{sums.rms, sums.mean, sums.largest, sums.notFinite + 1};
    }
    forEachVectorTarget([&](const char* target) {
      const Channels channels = measureChannels(*tensorOf(array), axis, {});
      for (int64_t i = 0; i < size; ++i) {
        const int64_t count = elementCount(array.shape) / size - wanted[i].notFinite;
        QVERIFY2(std::abs(channels[i].rms - std::sqrt(wanted[i].rms / count)) < 1e-12, target);
        QVERIFY2(std::abs(channels[i].mean - wanted[i].mean / count) < 1e-12, target);
        QCOMPARE(channels[i].largest, wanted[i].largest);
        QCOMPARE(channels[i].notFinite, wanted[i].notFinite);
      }
    });
  }

private slots:
  void channelsAreSummedOverEveryOtherAxis() {
    Random random;
    for (const Shape& shape : {Shape{37, 19}, Shape{3, 150, 101}, Shape{2, 40'000}}) {
      Array array = Array::random(random, shape);
      array.values[5] = NAN;
      array.values.back() = -INFINITY;
      for (size_t axis = 0; axis < shape.size(); ++axis) checkChannels(array, axis);
    }
  }

  void aRowAtTheMeanHasNoDistanceFromIt() {
    const std::vector distances = distancesFromMean(*tensorOf({{3, 2}, {0, 10, 3, 14, 6, 18}}), 0, {});
    QCOMPARE(distances, (std::vector{std::sqrt(12.5), 0.0, std::sqrt(12.5)}));
  }

  void kurtosisIsThatOfTheDistribution() {
    // One value in four is set, so the excess is (1 - 6pq) / pq, wherever the values lie.
    const Array coin =
        Array::of({400'000}, [](const Index& index) { return index[0] < 100'000 ? 1001.0F : 1000.0F; });
    const auto kurtosisOf = [](const TensorPtr& tensor) {
      return computeStatistics(*tensor, {}).finite.value_or(Statistics::Finite()).kurtosis;
    };
    forEachVectorTarget([&](const char* target) {
      QVERIFY2(std::abs(kurtosisOf(tensorOf(coin)).value_or(0) + 2.0 / 3) < 1e-9, target);
    });
    QCOMPARE(kurtosisOf(tensorInMemory(DType::U8, {4}, {1, 1, 1, 7})).value_or(0), -2.0 / 3);
    QCOMPARE(kurtosisOf(tensorInMemory(DType::F64, {4}, bytesOf(0.0, 0.0, 0.0, 1e200))).value_or(0),
             -2.0 / 3);
    QVERIFY(!kurtosisOf(tensorOf({{2}, {3, 3}})));
  }

  void aSmallMatrixGivesAllItsSingularValues() {
    forEachVectorTarget([](const char* target) {
      for (const auto& [rows, columns] : {std::pair(70, 45), {45, 300}}) {
        const Spectrum spectrum = spectrumOf(withSingularValues(rows, columns, {12, 4, 3}));
        QVERIFY(spectrum.isExact && spectrum.values.size() == 45);
        for (size_t i = 0; const double wanted : {12, 4, 3, 0})
          QVERIFY2(std::abs(spectrum.values[i++] - wanted) < 1e-5, target);
        QVERIFY(std::abs(spectrum.stableRank().value_or(0) - 169.0 / 144) < 1e-6);
        QVERIFY(spectrum.rankHolding(0.9) == 2 && spectrum.rankHolding(0.99) == 3 && spectrum.cliff() == 3);
      }
    });
  }

  void aLargeOneIsApproximateAndSaysSo() {
    const Spectrum spectrum = spectrumOf(withSingularValues(2100, 2060, {9, 9, 2}), 4);
    QVERIFY(!spectrum.isExact && spectrum.hasSettled);
    for (size_t i = 0; const double wanted : {9, 9, 2, 0})
      QVERIFY(std::abs(spectrum.values.at(i++) - wanted) < 9e-3);
  }

  void anIterationShowsLowerBoundsOnItsWay() {
    const TensorPtr tensor = withSingularValues(2060, 2060, {9, 2});
    std::vector<Spectrum> estimates;
    computeSpectrum(*tensor, computeSummary(*tensor, {}), 4, {},
                    [&](const Spectrum& estimate) { estimates.push_back(estimate); });
    QVERIFY(estimates.size() > 1 && !estimates.front().hasSettled && !estimates.front().isExact);
    QVERIFY(estimates.front().values[0] > 8 && estimates.front().values[0] < 9.001);
    QVERIFY(std::abs(estimates.front().norm - std::sqrt(85.0)) < 1e-4);
  }

  void theMatrixOfMinimaHasItsKnownEigenvalues() {
    forEachVectorTarget([](const char* target) {
      QVERIFY2(worstErrorWithMinima<double>(112) < 1e-14, target);
      QVERIFY2(worstErrorWithMinima<float>(112) < 2e-6, target);
    });
    // This is large enough to be swept in several parts.
    QVERIFY(worstErrorWithMinima<float>(800) < 2e-6);
  }

  /// It is large enough to be multiplied in floats, whose sums of equal values all round the same way.
  void aMatrixOfOnesHasRankOne() {
    const Spectrum spectrum =
        spectrumOf(tensorOf({{1600, 1600}, std::vector<float>(size_t{1600} * 1600, 1)}));
    QVERIFY(std::abs(spectrum.values[0] - 1600) < 1e-6 && spectrum.values[1] < 1e-3);
  }

  void aDiagonalMatrixKeepsItsZerosAndItsEqualValues() {
    const Array diagonal =
        Array::of({40, 40}, [](const Index& at) { return at[0] != at[1] || at[0] % 2 == 0 ? 0.0F : -3.0F; });
    const Spectrum spectrum = spectrumOf(tensorOf(diagonal));
    for (size_t i = 0; i < 20; ++i) QVERIFY(std::abs(spectrum.values.at(i) - 3) < 1e-14);
    QCOMPARE(std::ranges::count(spectrum.values, 0), 20);
  }

  void aCliffIsTheLastSteepFallButNotAnEarlyOneAsWeightsHave() {
    const auto cliffOf = [](std::vector<double> values) {
      Spectrum spectrum;
      spectrum.norm = 1;
      spectrum.values = std::move(values);
      spectrum.values.resize(32, spectrum.values.back());
      return spectrum.cliff();
    };
    QVERIFY(!cliffOf({90, 30, 29, 28}));
    QVERIFY(cliffOf({90, 15}) == 1);
    QVERIFY(cliffOf({90, 30, 29, 28, 9, 8, 7, 7, 3}) == 8);
  }

  void noiseHasNoCliffAndNaNNoSpectrum() {
    Random random;
    Array noise = Array::random(random, {64, 64});
    QVERIFY(!spectrumOf(tensorOf(noise)).cliff());
    noise.values[7] = NAN;
    QVERIFY(errorOf([&] { spectrumOf(tensorOf(noise)); }).contains("NaN"));
    const Spectrum ofZeros = spectrumOf(tensorOf({{2, 2}, {0, 0, 0, 0}}));
    QVERIFY(!ofZeros.stableRank() && ofZeros.rankHolding(0.9) == 0);
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::InsideTest)
#include "inside_test.moc"
