#include "model/tensor/limits.h"

#include <QTest>
#include <filesystem>

#include "model/formats/open_checkpoint.h"
#include "model/tensor/text.h"
#include "tests/support/tensors.h"

namespace loupe::test {

using namespace std::string_literals;

class LimitsTest : public QObject {
  Q_OBJECT

  Folder folder_;

  QString refusalOf(std::string_view bytes) const {
    return errorOf([&] { openCheckpoint(folder_.write("file", bytes)); });
  }

  static std::string repeated(std::string_view part, int times) {
    return joined(std::vector(times, std::string(part)), "");
  }

private slots:
  void countsAreRefusedBeforeAnythingIsAllocated() {
    QVERIFY(refusalOf("GGUF" + packed(3, 1L << 60, 0L)).contains("250,000 tensors"));
    QVERIFY(refusalOf("GGUF" + packed(3, 0L, 1L << 60)).contains("100,000 metadata keys"));
    QVERIFY(refusalOf(ggufFile({}, {{"w", 0, Shape(33, 1)}})).contains("32 dimensions"));
    const std::string path = folder_.write("huge", packed(limits::kHeaderBytes.most + 1) + "{\"a\":");
    std::filesystem::resize_file(path, 2 * limits::kHeaderBytes.most);
    QVERIFY(errorOf([&] { openCheckpoint(path); }).contains("bytes of header"));
  }

  void nestingIsBounded() {
    const std::string arrays = ggufString("k") + packed(9) + repeated(packed(9, 1L), 5000) + packed(0, 0L);
    QVERIFY(refusalOf(ggufFile({arrays}, {})).contains("nest"));
    QVERIFY(refusalOf(safetensorsFile("{\"a\":" + repeated("[", 5000) + repeated("]", 5000) + "}", ""))
                .contains("nest"));
    QVERIFY(refusalOf(torchStream(pickledVector(1, 1, 1) + repeated("\x85", 100'000), {1})).contains("nest"));
  }

  void aSharedSubTreeCannotMultiply() {
    // Each step makes a pair of the last tuple with itself, so 60 steps describe 2^60 tensors.
    QVERIFY(refusalOf(torchStream(pickledVector(1, 1, 1) + repeated("2\x86", 60), {1})).contains("limit"));
  }

  void aZeroStrideCannotDemandAHugeScan() {
    const std::string pair = pickledVector(1, 2'000'000'000, 0) + pickledVector(1, 3, 0) + "\x86";
    const Checkpoint checkpoint = openCheckpoint(folder_.write("file", torchStream(pair, {5})));
    QCOMPARE(findingsOf(checkpoint), "expansion_limit:0");
    QCOMPARE(allValues(*tensorNamed(checkpoint, "1")), std::vector(3, 5.0));
  }

  void aViewCannotReachPastItsStorage() {
    const Checkpoint checkpoint =
        openCheckpoint(folder_.write("file", torchStream(pickledVector(2, 2, 2), {1, 2})));
    QCOMPARE(findingsOf(checkpoint), "size_mismatch:tensor");
  }

  void aListThatHoldsItselfIsEnteredOnce() {
    const std::string loop = "]q\0"s + pickledVector(1, 1, 1) + "ah\0a"s;
    QCOMPARE(namesOf(openCheckpoint(folder_.write("file", torchStream(loop, {1})))), "0");
  }

  void aSparseTerabyteHasRightValuesAtItsEnd() {
    constexpr int64_t kRows = int64_t{1} << 29;
    constexpr int64_t kBytes = kRows * 1024 * 2;
    const std::string header = safetensorsFile(
        concat(R"({"w":{"dtype":"I16","shape":[)", kRows, R"(,1024],"data_offsets":[0,)", kBytes, "]}}"), "");
    const std::string path = folder_.write("sparse", header);
#ifdef __SANITIZE_THREAD__
    QSKIP("ThreadSanitizer leaves no room for a mapping of a terabyte");
#endif
    folder_.writeAt("sparse", std::ssize(header) + kBytes - 4, packed<int16_t, int16_t>(-7, 9));
    const TensorPtr tensor = tensorNamed(openCheckpoint(path), "w");
    QCOMPARE(readExactly(*tensor, parseSlice("-1,-3:", tensor->shape()).region),
             std::vector<Scalar>({0L, -7L, 9L}));
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::LimitsTest)
#include "limits_test.moc"
