#include <QTest>
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "model/answers/analysis/histogram.h"
#include "model/answers/analysis/percentiles.h"
#include "model/answers/analysis/survey.h"
#include "model/answers/analysis/tally.h"
#include "model/base/tensor/half.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/open_checkpoint.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class StatisticsTest : public QObject {
  Q_OBJECT

  static Statistics::Finite finiteOf(const Tensor& tensor, int threads = 2) {
    return computeStatistics(tensor, {.threads = threads}).finite.value_or(Statistics::Finite{.mean = NAN});
  }

  static void checkHistogram(const Histogram& histogram, const std::vector<double>& sorted) {
    for (size_t bin = 0; bin < histogram.counts.size(); ++bin) {
      const bool isLast = bin + 1 == histogram.counts.size();
      const double upper = histogram.edges[bin + 1];
      const auto end =
          isLast ? std::ranges::upper_bound(sorted, upper) : std::ranges::lower_bound(sorted, upper);
      QCOMPARE(histogram.counts[bin], end - std::ranges::lower_bound(sorted, histogram.edges[bin]));
    }
  }

  /// Against sorting the values and summing them in two passes.
  static void checkAgainstPlainVersion(const Tensor& tensor) {
    std::vector<double> sorted = allValues(tensor);
    const auto nan =
        static_cast<int64_t>(std::erase_if(sorted, [](double value) { return std::isnan(value); }));
    const auto inf =
        static_cast<int64_t>(std::erase_if(sorted, [](double value) { return std::isinf(value); }));
    std::ranges::sort(sorted);
    // Measured from the median, so that plain doubles keep enough digits.
    const double pivot = sorted[sorted.size() / 2];
    double shift = 0;
    for (const double value : sorted) shift += (value - pivot) / sorted.size();
    double squares = 0;
    for (const double value : sorted) squares += (value - pivot - shift) * (value - pivot - shift);
    const double mean = pivot + shift;
    const double deviation = std::sqrt(squares / sorted.size());
    double kurtosis = -3;
    for (const double value : sorted)
      kurtosis += std::pow((value - pivot - shift) / deviation, 4) / sorted.size();

    const auto checkMoments = [&](const Statistics& statistics, const char* target) {
      const Statistics::Finite finite = statistics.finite.value_or(Statistics::Finite{.mean = NAN});
      QCOMPARE(std::tuple(statistics.nan, statistics.inf, statistics.zeros),
               std::tuple(nan, inf, std::ranges::count(sorted, 0)));
      QVERIFY2(finite.range() == Interval({sorted.front(), sorted.back()}), target);
      QVERIFY2(std::abs(finite.mean - mean) <= 1e-12 * deviation + 1e-15 * std::abs(mean), target);
      QVERIFY2(std::abs(finite.std - deviation) <= 1e-10 * deviation, target);
      if (std::isfinite(deviation) && deviation > 0)
        QVERIFY2(std::abs(finite.kurtosis.value_or(NAN) - kurtosis) <= 1e-9 * (kurtosis + 3), target);
    };
    forEachVectorTarget([&](const char* target) {
      const Statistics statistics = computeStatistics(tensor, {});
      checkMoments(statistics, target);
      checkMoments(computeSummary(tensor, {}), target);
      for (const int bins : {100, kDefaultBins})
        checkHistogram(computeHistogram(tensor, statistics, bins, std::nullopt, {}), sorted);
      checkHistogram(computeHistogram(tensor, statistics, 7,
                                      Interval{sorted[sorted.size() / 3], sorted[sorted.size() / 2]}, {}),
                     sorted);
    });

    const std::vector<double> percents{0, 0.1, 50, 75, 100};
    const std::vector<double> percentiles =
        computePercentiles(tensor, computeStatistics(tensor, {}), percents, {});
    for (size_t i = 0; i < percents.size(); ++i) {
      const double position = percents[i] / 100 * (sorted.size() - 1.0);
      const double below = sorted[static_cast<size_t>(position)];
      const double above = sorted[static_cast<size_t>(std::ceil(position))];
      QVERIFY(std::abs(percentiles[i] - std::lerp(below, above, position - std::floor(position))) <=
              1e-9 * (above / 2 - below / 2) + 1e-15 * std::abs(below));
    }
  }

private slots:
  void extremesThatCancelLeaveAnExactMean() {
    QCOMPARE(finiteOf(*tensorInMemory(DType::I64, {4}, bytesOf(INT64_MIN, int64_t{5}, INT64_MAX, int64_t{2})))
                 .mean,
             1.5);
    QCOMPARE(finiteOf(*tensorInMemory(DType::F64, {3}, bytesOf(-DBL_MAX, DBL_MAX, 6.0))).mean, 2.0);
  }

  void anyBitsOfAnyTypeMatchThePlainVersion() {
    Random random;
    using enum DType;
    for (const auto& [dtype, count] : {std::pair{F32, 20'011},
                                       {F64, 20'011},
                                       {BF16, 300'007},
                                       {F16, 1001},
                                       {F8_E5M2, 5003},
                                       {I32, 9001},
                                       {U8, 3001},
                                       {BOOL, 2000},
                                       {C64, 1001},
                                       {Q4_K, 25'600}}) {
      checkAgainstPlainVersion(
          *tensorInMemory(dtype, {count}, random.bytes(traitsOf(dtype).bytesFor(count))));
      QVERIFY2(!QTest::currentTestFailed(), std::string(traitsOf(dtype).name).c_str());
    }
  }

  void aMeanFarFromZeroKeepsItsSpread() {
    checkAgainstPlainVersion(*tensorInMemory(DType::F32, {50'000}, bytesOf(Random().normal(50'000, 1e6))));
  }

  void aFewZerosAmongLargeValuesCostNoDigits() {
    std::vector<float> values = Random().normal(1 << 16, 1e4);
    values[1000] = 0;
    checkAgainstPlainVersion(*tensorInMemory(DType::F32, {std::ssize(values)}, bytesOf(values)));
  }

  void valuesOnEdgesLandOnTheirRightSide() {
    std::vector<double> tenths(1001);
    std::ranges::generate(tenths, [i = 0]() mutable { return i++ * 0.1; });
    checkAgainstPlainVersion(*tensorInMemory(DType::F64, {1001}, bytesOf(tenths)));
    checkAgainstPlainVersion(*tensorInMemory(DType::F32, {99}, bytesOf(std::vector(99, 2.5F))));
  }

  void floatsBesideEdgesLandOnTheirRightSide() {
    for (const auto& [low, high] :
         {std::pair{-1.0, 1.0}, {-0.3, 0.7}, {0.0, 3e38}, {-3e38, 3e38}, {5.0, 7.0}, {1e-44, 1e-37}}) {
      std::vector<float> values;
      for (int edge = 0; edge <= 100; ++edge) {
        const auto nearest = static_cast<float>(std::lerp(low, high, edge / 100.0));
        values.insert(values.end(), {nearest, std::nextafter(nearest, static_cast<float>(low)),
                                     std::nextafter(nearest, static_cast<float>(high))});
      }
      checkAgainstPlainVersion(*tensorInMemory(DType::F32, {std::ssize(values)}, bytesOf(values)));
    }
  }

  void aLargeTensorWithZerosAndNanMatchesThePlainVersion() {
    std::vector<float> values = Random().normal((1 << 20) + 77);
    for (size_t i = 0; i < values.size(); i += 13) values[i] = 0;
    // These lie on the edges of the default bins.
    for (size_t i = 1; i < values.size(); i += 101) values[i] = std::round(values[i] * 16) / 16;
    std::ranges::copy(std::array{-8.0F, 8.0F, NAN, -NAN, INFINITY, -INFINITY}, &values[5000]);
    checkAgainstPlainVersion(*tensorInMemory(DType::F32, {std::ssize(values)}, bytesOf(values)));
  }

  void valuesAtAnyOffsetMatchThePlainVersion() {
    const std::vector<float> floats = Random().normal(3001);
    std::vector<uint16_t> brainFloats(floats.size());
    std::ranges::transform(floats, brainFloats.begin(), floatToBfloat);
    for (const auto& [dtype, bytes] :
         {std::pair(DType::F32, bytesOf(floats)),
          {DType::F64, bytesOf(std::vector<double>(floats.begin(), floats.end()))},
          {DType::BF16, bytesOf(brainFloats)}}) {
      for (const int offset : {0, 1, 2}) {
        TensorInfo info = infoInMemory(dtype, {3001}, std::string(offset, ' ') + bytes);
        info.sourceOffset = offset;
        checkAgainstPlainVersion(*openTensor(info));
      }
    }
  }

  void brainFloatsOfOneSignOrMostlyZerosMatchThePlainVersion() {
    for (const float mean : {-9.0F, 0.0F, 9.0F}) {
      std::vector<float> floats = Random().normal(140'000, mean);
      if (mean == 0) std::fill_n(floats.begin(), 100'000, -0.0F);
      std::vector<uint16_t> patterns(floats.size());
      std::ranges::transform(floats, patterns.begin(), floatToBfloat);
      checkAgainstPlainVersion(*tensorInMemory(DType::BF16, {140'000}, bytesOf(patterns)));
    }
  }

  void aTallyCarriesPastItsNarrowCounters() {
    constexpr uint32_t kStep = 3'000'000'000;
    Tally tally(2);
    for (int round = 0; round < 3; ++round) tally.withRoomFor(kStep)[1] += kStep;
    QCOMPARE(tally[1], int64_t{3} * kStep);
  }

  void aRunThatWasCarriedIsNotTakenForZero() {
    Tally tally(Tally::kRun);
    QVERIFY(tally.isZeroFrom(0));
    ++tally.withRoomFor(1)[5];
    tally.withRoomFor(UINT32_MAX);
    QVERIFY(!tally.isZeroFrom(0));
  }

  void aStridedViewCountsOnlyItsOwnValues() {
    TensorInfo view = infoInMemory(DType::F32, {300, 50}, bytesOf(Random().normal(40'000)));
    view.strides = {2, 700};
    checkAgainstPlainVersion(*openTensor(view));
  }

  void sixtyFourBitIntegersStayExact() {
    const Statistics::Finite finite =
        finiteOf(*tensorInMemory(DType::U64, {2}, bytesOf(UINT64_MAX, UINT64_MAX - 2)));
    QCOMPARE(exactText(finite.min), "18446744073709551613");
    QCOMPARE(finite.std, 1.0);
  }

  void threadsDoNotChangeTheResult() {
    const TensorPtr tensor = tensorInMemory(DType::F32, {13'000'000}, bytesOf(Random().normal(13'000'000)));
    QCOMPARE(bytesOf(finiteOf(*tensor, 1).mean, finiteOf(*tensor, 1).std),
             bytesOf(finiteOf(*tensor, 3).mean, finiteOf(*tensor, 3).std));
    std::stop_source stop;
    const Work stopping{
        .stop = stop.get_token(), .threads = 1, .progress = [&](double /*share*/) { stop.request_stop(); }};
    QVERIFY_THROWS_EXCEPTION(Cancelled, computeStatistics(*tensor, stopping));
  }

  void aSurveyHandsOverNothingThatWasReadAfterItsFileChanged() {
    const Folder folder;
    std::vector<StoredTensor> tensors(100);
    for (size_t i = 0; i < tensors.size(); ++i) tensors[i].name = std::to_string(i);
    const std::string bytes = safetensorsFile(tensors);
    for (const int changeAt : {1, 50, 100}) {
      const Checkpoint checkpoint = openCheckpoint(folder.write(fmt::format("m{}", changeAt), bytes));
      int received = 0;
      bool hasChanged = false;
      const auto changeOnTheWay = [&](double share) {
        if (share > (changeAt - 0.75) / 100 && !std::exchange(hasChanged, true))
          folder.write(fmt::format("m{}", changeAt), bytes + " ");
      };
      const auto survey = [&] {
        surveyTensors(checkpoint, checkpoint.allTensors(), 4, {.threads = 1, .progress = changeOnTheWay},
                      [&](const TensorSurvey& /*survey*/) { ++received; });
      };
      QVERIFY_THROWS_EXCEPTION(FileChanged, survey());
      QVERIFY(received < changeAt);
    }
  }

  void withNoFiniteValueThereAreNoMoments() {
    QVERIFY(!computeStatistics(*tensorInMemory(DType::F32, {2}, bytesOf(NAN, INFINITY)), {}).finite);
    QVERIFY(!computeStatistics(*tensorInMemory(DType::F32, {0, 3}, ""), {}).finite);
  }

  void countsPassTwoToTheThirtyOne() {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
    QSKIP("two billion instrumented increments take minutes");
#endif
    constexpr int64_t kCount = (int64_t{1} << 31) + 5;
    const Folder folder;
    const std::string header = safetensorsFile(fmt::format("{}{}{}{}]}}}}", R"({"w":{"dtype":"U8","shape":[)",
                                                           kCount, R"(],"data_offsets":[0,)", kCount),
                                               "");
    const std::string path = folder.write("sparse", header);
    folder.writeAt("sparse", std::ssize(header) + kCount - 1, "\7");
    const Statistics statistics = computeStatistics(*tensorNamed(openCheckpoint(path), "w"), {});
    QCOMPARE(statistics.zeros, kCount - 1);
    QCOMPARE(statistics.finite.value_or(Statistics::Finite()).mean * kCount, 7.0);
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::StatisticsTest)
#include "statistics_test.moc"
