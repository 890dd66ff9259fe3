#include "model/answers/compare/results/difference.h"

#include <QTest>
#include <algorithm>
#include <cmath>

#include "model/reading/decode/stored_tensor.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class DifferenceTest : public QObject {
  Q_OBJECT

  /// The values are cut to BF16's precision, so that both dtypes hold the same ones.
  static TensorPtr stored(DType dtype, const Shape& shape, const Strides& strides,
                          const std::vector<float>& values) {
    std::string bytes;
    for (const float value : values)
      bytes += (dtype == DType::F32 ? std::string(2, 0) : "") + bytesOf(value).substr(2);
    TensorInfo info = infoInMemory(dtype, shape, bytes);
    info.strides = strides;
    return openTensor(info);
  }

  static void checkAgainstPlainVersion(const Tensor& a, const Tensor& b) {
    const std::vector<double> x = allValues(a);
    const std::vector<double> y = allValues(b);
    int64_t finite = 0;
    int64_t unequal = 0;
    double largest = 0;
    std::array<double, 4> sums{};
    for (size_t i = 0; i < x.size(); ++i) {
      const double gap = y[i] - x[i];
      unequal += gap == 0 ? 0 : 1;
      if (!std::isfinite(gap)) continue;
      ++finite;
      largest = std::max(largest, std::abs(gap));
      sums = {sums[0] + gap, sums[1] + gap * gap, sums[2] + x[i] * x[i], sums[3] + y[i] * y[i]};
    }
    forEachVectorTarget([&](const char* target) {
      const Difference found = measureDifference(a, b, {});
      QVERIFY2(std::tie(found.finite, found.unequal, found.largest) == std::tie(finite, unequal, largest),
               target);
      const std::array foundSums{found.sum, found.squares, found.referenceSquares, found.otherSquares};
      for (size_t i = 0; i < sums.size(); ++i)
        QVERIFY2(abs(foundSums[i] - sums[i]) < 1e-12 * sums[1], target);
    });
  }

private slots:
  void sumsMatchThePlainVersionInAnyLayout() {
    Random random;
    const Shape shape{601, 523};
    const std::vector<float> a = random.normal(elementCount(shape));
    for (const float odd : {1.0F, NAN}) {
      std::vector<float> b = random.normal(a.size());
      std::copy_n(a.begin(), 1000, b.begin());
      b[123'456] = odd;
      for (const DType dtype : {DType::BF16, DType::F32})
        for (const Strides& strides : {Strides{523, 1}, Strides{1, 601}})
          checkAgainstPlainVersion(*stored(DType::BF16, shape, {523, 1}, a),
                                   *stored(dtype, shape, strides, b));
    }
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::DifferenceTest)
#include "difference_test.moc"
