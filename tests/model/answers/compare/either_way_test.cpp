// `compareFiles` tries each of these with the sides both ways round.

#include <QTest>
#include <bit>

#include "model/answers/compare/judge/verdict.h"
#include "model/answers/compare/results/pair_text.h"
#include "tests/support/conversions.h"

namespace loupe::test {

class EitherWayTest : public QObject {
  Q_OBJECT

  using Kind = Verdict::Kind;
  using Values = std::vector<float>;

  Folder folder_;
  Random random_;

  /// Rounded to the nearest, and in a tie to the even.
  static std::string asBrainFloats(const Values& values) {
    std::string bytes;
    for (const float value : values) {
      const auto bits = std::bit_cast<uint32_t>(value);
      bytes += bytesOf(static_cast<uint16_t>((bits + 0x7FFF + (bits >> 16 & 1)) >> 16));
    }
    return bytes;
  }

  /// Two of the three tensors hold only values that BF16 has too.
  Kind verdictOnCast(const Values& inFull, const Values& beforeRounding) const {
    const Values exact(inFull.size(), 0.5F);
    const Shape shape{std::ssize(inFull)};
    const std::string full =
        folder_.write("full.safetensors", safetensorsFile({{"a.weight", "F32", shape, bytesOf(exact)},
                                                           {"b.weight", "F32", shape, bytesOf(exact)},
                                                           {"c.weight", "F32", shape, bytesOf(inFull)}}));
    const std::string half = folder_.write(
        "half.safetensors", safetensorsFile({{"a.weight", "BF16", shape, asBrainFloats(exact)},
                                             {"b.weight", "BF16", shape, asBrainFloats(exact)},
                                             {"c.weight", "BF16", shape, asBrainFloats(beforeRounding)}}));
    return verdictOf(compareFiles(full, half)).kind;
  }

private slots:
  void roundingIsToldFromAChangeOfItsSize() {
    const Values values = random_.normal(1024);
    QCOMPARE(verdictOnCast(values, values), Kind::Faithful);
    Values trained = values;
    for (float& value : trained) value += 0.001F * random_.normal(1).front();
    QCOMPARE(verdictOnCast(trained, values), Kind::Faulty);
  }

  void aMistakeIsTheConvertedSidesWhicheverComesFirst() {
    Conversion llama = Conversion::ofLlama();
    Array& spoilt = llama.converted["blk.1.ffn_up.weight"];
    spoilt = spoilt.mapped([](float value) { return 2 * value; });
    const auto [source, gguf] = llama.write(folder_);
    for (const auto& [a, b, hint, errorFromA] :
         {std::tuple(source, gguf, "B is A times 2", 1.0), {gguf, source, "B is A times 0.5", 0.5}}) {
      const Comparison comparison = compareFiles(a, b);
      const Pair& pair = *std::ranges::find_if(comparison.pairs, &Pair::differs);
      QCOMPARE(pair.mistake()->kind, Mistake::Kind::Factor);
      QVERIFY(std::abs(pair.mistake()->amount - 2) < 1e-6 && std::abs(pair.error() - 1) < 1e-6);
      QVERIFY(std::abs(pair.errorFromA() - errorFromA) < 1e-6);
      QCOMPARE(hintOf(pair), hint);
    }
  }

  void aCutFileIsFaultyBesideOneOfItsFormat() {
    const std::string bytes = safetensorsFile({{"a.weight"}, {"b.weight"}});
    const Comparison comparison =
        compareFiles(folder_.write("whole.safetensors", bytes),
                     folder_.write("cut.safetensors", bytes.substr(0, bytes.size() - 1)));
    QCOMPARE(verdictOf(comparison).kind, Kind::Faulty);
  }

  void aKeyOfOneGgufCountsOnlyIfLlamaCppWouldRunOtherwise() {
    const std::string plain = Conversion::ofLlama().write(folder_)[1];
    for (const auto& [key, kind] : {std::pair(textKey("my.note", "hello"), Kind::Identical),
                                    {textKey("llama.rope.scaling.type", "none"), Kind::Identical},
                                    {wholeKey("llama.vocab_size", 6), Kind::Identical},
                                    {wholeKey("llama.rope.dimension_count", 32 / 4), Kind::Identical},
                                    {wholeKey("llama.rope.dimension_count", 4), Kind::Different},
                                    {wholeKey("llama.unheard_of", 1), Kind::Different}}) {
      Conversion llama = Conversion::ofLlama();
      llama.keys["further"] = key;
      QCOMPARE(verdictOf(compareFiles(plain, llama.write(folder_)[1])).kind, kind);
    }
  }

  void aTemplateThatOnlyOneGgufHasIsADifference() {
    Conversion llama = Conversion::ofLlama();
    const std::string with = llama.write(folder_)[1];
    llama.keys.erase("template");
    QCOMPARE(verdictOf(compareFiles(llama.write(folder_)[1], with)).kind, Kind::Different);
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::EitherWayTest)
#include "either_way_test.moc"
