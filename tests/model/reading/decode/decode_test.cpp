#include <QTest>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/base/io/repository.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class DecodeTest : public QObject {
  Q_OBJECT

  /// Equal bit for bit, except that all NaNs are alike.
  static bool areSame(const std::vector<double>& a, const std::vector<double>& b) {
    return std::ranges::equal(
        a, b, [](double x, double y) { return std::isnan(x) ? std::isnan(y) : bytesOf(x) == bytesOf(y); });
  }

  static double ieeeValue(int pattern, int mantissaBits) {
    const int topExponent = 0x7FFF >> mantissaBits;
    const int exponent = pattern >> mantissaBits & topExponent;
    const double fraction = std::ldexp(pattern % (1 << mantissaBits), -mantissaBits);
    const double sign = pattern < 0x8000 ? 1 : -1;
    if (exponent == topExponent) return fraction == 0 ? sign * INFINITY : NAN;
    return sign * std::ldexp(exponent > 0 ? 1 + fraction : fraction, std::max(exponent, 1) - topExponent / 2);
  }

  static Region randomRegion(const Shape& shape, Random& random) {
    Region region;
    for (const int64_t size : shape) {
      const int64_t start = random.between(0, size - 1);
      const int64_t step = std::array{1, 1, 2, 3, -1, -2}[random.between(0, 5)];
      const int64_t room = (step > 0 ? size - 1 - start : start) / std::abs(step);
      region.push_back({start, random.between(0, room) + 1, step});
    }
    return region;
  }

  static std::vector<double> naiveRead(const std::vector<double>& storage, const Strides& strides,
                                       const Region& region) {
    std::vector<double> values;
    for (int64_t position = 0; position < valueCount(region); ++position) {
      const Index index = indexAt(region, position);
      values.push_back(storage[std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0})]);
    }
    return values;
  }

  static std::vector<double> read(const Tensor& tensor, const Region& region) {
    std::vector<double> values(valueCount(region));
    tensor.reader({})->read(region, values);
    return values;
  }

private slots:
  void everyHalfFollowsTheFormula() {
    // Three more, so that the last few fall outside any whole vector.
    std::vector<uint16_t> patterns(65536 + 3);
    std::iota(patterns.begin(), patterns.end(), 0);
    for (const auto& [dtype, bits] : {std::pair{DType::F16, 10}, {DType::BF16, 7}}) {
      std::vector<double> wanted(patterns.size());
      std::ranges::transform(patterns, wanted.begin(),
                             [mantissaBits = bits](int pattern) { return ieeeValue(pattern, mantissaBits); });
      const TensorPtr tensor = tensorInMemory(dtype, {std::ssize(patterns)}, bytesOf(patterns));
      forEachVectorTarget([&](const char* target) { QVERIFY2(areSame(allValues(*tensor), wanted), target); });
    }
  }

  void eachTargetDecodesBlocksAsThePlainOneDoes() {
    Random random;
    for (const DTypeTraits& traits : kDTypes) {
      if (!traits.hasBlocks() || traits.kind == ValueKind::Opaque) continue;
      const TensorPtr tensor =
          tensorInMemory(traits.dtype, {64, traits.blockValues}, random.bytes(64 * traits.blockBytes));
      std::vector<std::vector<double>> byTarget;
      forEachVectorTarget([&](const char* /*target*/) { byTarget.push_back(allValues(*tensor)); });
      for (const auto& values : byTarget)
        QVERIFY2(areSame(values, byTarget.back()), std::string(traits.name).c_str());
    }
  }

  void typesThatGgufPyLacksFollowTheirDefinitions() {
    constexpr uint16_t kHalfOfTwo = 0x4000;
    const auto starts = [](DType dtype, std::string block, const std::vector<double>& wanted) {
      block.resize(traitsOf(dtype).blockBytes);
      const TensorPtr tensor = tensorInMemory(dtype, {traitsOf(dtype).blockValues}, block);
      forEachVectorTarget(
          [&](const char* /*target*/) { QCOMPARE(read(*tensor, {{.count = std::ssize(wanted)}}), wanted); });
    };
    starts(DType::Q1_0, bytesOf(kHalfOfTwo, uint8_t{0b0101}), {2, -2, 2, -2, -2});
    starts(DType::Q2_0, bytesOf(kHalfOfTwo, uint8_t{0b11'10'01'00}), {-2, 0, 2, 4, -2});
    starts(DType::Q8_1, bytesOf(kHalfOfTwo, uint16_t{0xFFFF}, int8_t{-3}, int8_t{127}), {-6, 254, 0});
    starts(DType::Q8_K, bytesOf(0.5F, int8_t{-128}, int8_t{3}), {-64, 1.5, 0});
    starts(DType::F4, bytesOf(uint8_t{0xF1}), {0.5, -6});
  }

  void anySliceOfAnyViewEqualsNaiveIndexing() {
    Random random;
    std::vector<double> storage(4000);
    std::iota(storage.begin(), storage.end(), 0);
    for (int round = 0; round < 3000; ++round) {
      const int64_t misalignment = random.between(0, 3);
      const bool bigEndian = round % 3 == 0;
      std::string bytes(misalignment, 0);
      for (const double value : storage)
        bytes += bytesOf(bigEndian ? __builtin_bswap32(static_cast<uint32_t>(value))
                                   : static_cast<uint32_t>(value));
      Shape shape(random.between(0, 5));
      std::ranges::generate(shape, [&] { return random.between(1, 5); });
      TensorInfo info = infoInMemory(DType::I32, shape, bytes);
      info.sourceOffset = misalignment;
      info.bigEndian = bigEndian;
      if (round % 4 > 0)
        std::ranges::generate(info.strides,
                              [&] { return std::array{0, 1, 2, 4, 5, 20, 37}[random.between(0, 6)]; });

      const TensorPtr tensor = openTensor(info);
      const Region region = randomRegion(shape, random);
      QCOMPARE(read(*tensor, region), naiveRead(storage, info.strides, region));
      QVERIFY(std::ranges::is_permutation(allValues(*tensor->unordered()),
                                          naiveRead(storage, info.strides, wholeRegion(shape))));
    }
  }

  void aTransposedViewOfAnyWidthEqualsNaiveIndexing() {
    Random random;
    const Folder folder;
    // The longer pitch puts the runs so far apart that they come from read calls.
    for (const int64_t pitch : {37, 70'001}) {
      for (const DType dtype : {DType::U8, DType::I16, DType::I32, DType::I64, DType::C128}) {
        const int64_t width = traitsOf(dtype).blockBytes;
        const Shape shape{37, pitch > 37 ? 9 : 150};
        const std::string bytes = random.bytes(shape[1] * pitch * width);
        TensorInfo info = infoInMemory(dtype, shape, {});
        info.source = localFiles().open(folder.write(fmt::format("{}{}", pitch, width), bytes));
        info.strides = {1, pitch};
        std::string wanted;
        for (int64_t i = 0; i < info.count(); ++i)
          wanted += bytes.substr((i / shape[1] + i % shape[1] * pitch) * width, width);
        const TensorPtr tensor = openTensor(info);
        QVERIFY(asText(tensor->reader({})->elements(wholeRegion(shape))) == wanted);
      }
    }
  }

  void anySliceOfBlocksEqualsTheWholeDecoded() {
    Random random;
    const Shape shape{3, 4, 512};
    for (const DType dtype : {DType::Q4_0, DType::Q6_K, DType::F4}) {
      const TensorPtr tensor =
          tensorInMemory(dtype, shape, random.bytes(traitsOf(dtype).bytesFor(elementCount(shape))));
      const std::vector<double> whole = allValues(*tensor);
      for (int round = 0; round < 300; ++round) {
        const Region region = randomRegion(shape, random);
        QVERIFY(areSame(read(*tensor, region), naiveRead(whole, contiguousStrides(shape), region)));
      }
    }
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::DecodeTest)
#include "decode_test.moc"
