#include "model/answers/compare/measure/known_mistakes.h"

#include <QTest>
#include <atomic>

#include "model/reading/decode/deriving.h"
#include "tests/support/conversions.h"

namespace loupe::test {

class CountingReader final : public GenericReader<CountingReader> {
public:
  CountingReader(std::unique_ptr<Tensor::Reader> source, std::atomic<int64_t>& read)
      : source_(std::move(source)), read_(read) {}

  template <class Out>
  void readAs(const Region& region, std::span<Out> out) {
    read_ += valueCount(region);
    source_->read(region, out);
  }

private:
  std::unique_ptr<Tensor::Reader> source_;
  std::atomic<int64_t>& read_;
};

class KnownMistakesTest : public QObject {
  Q_OBJECT

  Random random_;
  const Array base_ = Array::random(random_, {1536, 512});
  std::atomic<int64_t> readOfBase_ = 0;

  std::optional<Mistake> mistakeIn(const Array& other, std::optional<double> usualError) {
    const TensorPtr a = tensorInMemory(DType::F32, base_.shape, bytesOf(base_.values));
    const TensorPtr b = tensorInMemory(DType::F32, other.shape, bytesOf(other.values));
    const TensorPtr counted =
        computedTensor({a->shape(), a->layout().strides}, {a}, [this, a](const std::stop_token& stop) {
          return std::make_unique<CountingReader>(a->reader(stop), readOfBase_);
        });
    readOfBase_ = 0;
    return findMistake({.usualError = usualError}, measureDifference(*a, *b, {}), {counted, b}, {}, {});
  }

  Array withNoise(Array array, float share) {
    const Array noise = Array::random(random_, array.shape);
    for (size_t i = 0; i < array.values.size(); ++i) array.values[i] += share * noise.values[i];
    return array;
  }

private slots:
  void aFineTuneIsNotReadAgain() {
    QVERIFY(!mistakeIn(withNoise(base_, 0.06F), std::nullopt));
    QCOMPARE(readOfBase_.load(), 0);
    QVERIFY(!mistakeIn(withNoise(base_, 0.25F), 0.07));
    QVERIFY(readOfBase_ > 0 && readOfBase_ < std::ssize(base_.values));
  }

  void aLargeWeightsShuffleIsNamedThroughNoise() {
    const auto stepOf = [](const std::optional<Mistake>& mistake) {
      return mistake ? mistake->step.text() : "";
    };
    QCOMPARE(stepOf(mistakeIn(base_.permuted(12), std::nullopt)), "permute(12)");
    QCOMPARE(stepOf(mistakeIn(withNoise(base_.permuted(24), 0.3F), 0.3)), "permute(24)");
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::KnownMistakesTest)
#include "known_mistakes_test.moc"
