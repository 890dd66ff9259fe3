#include "model/base/tensor/limits.h"

#include <QTest>
#include <filesystem>

#include "model/base/text/text.h"
#include "model/reading/formats/open_checkpoint.h"
#include "tests/support/files.h"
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
    QVERIFY(refusalOf("GGUF" + bytesOf(3, 1LL << 60, 0LL)).contains("250,000 tensors"));
    QVERIFY(refusalOf("GGUF" + bytesOf(3, 0LL, 1LL << 60)).contains("100,000 metadata keys"));
    QVERIFY(refusalOf(ggufFile({}, {{"w", 0, Shape(33, 1)}})).contains("32 dimensions"));
    const std::string path = folder_.write("huge", bytesOf(limits::kHeaderBytes.most + 1) + "{\"a\":");
    resizeFile(path, 2 * limits::kHeaderBytes.most);
    QVERIFY(errorOf([&] { openCheckpoint(path); }).contains("bytes of header"));
  }

  void nestingIsBounded() {
    const std::string arrays =
        ggufString("k") + bytesOf(9) + repeated(bytesOf(9, 1LL), 5000) + bytesOf(0, 0LL);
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

  void anArchivePastFourGibibytesHasRightValues() {
    constexpr uint64_t kFiller = uint64_t{5} << 30;
    const std::string pickle = "\x80\2" + pickledVector(2, 2, 1) + ".";
    std::string directory;
    uint64_t end = 0;
    const auto add = [&](const std::string& name, const std::string& data, uint64_t size) {
      const auto nameSize = static_cast<uint16_t>(name.size());
      folder_.writeAt("zip64", end,
                      fmt::format("{}{}{}{}{}", "PK\3\4", std::string(22, 0), bytesOf(nameSize, uint16_t{0}),
                                  name, data));
      directory += fmt::format("{}{}{}{}{}{}{}", "PK\1\2", std::string(16, 0),
                               bytesOf(-1, -1, nameSize, uint16_t{28}), std::string(10, 0), bytesOf(-1), name,
                               bytesOf(uint16_t{1}, uint16_t{24}, size, size, end));
      end += 30 + name.size() + size;
    };
    const std::string path = folder_.write("zip64", "");
    add("m/data.pkl", pickle, pickle.size());
    add("m/filler", "", kFiller);
    add("m/data/0", bytesOf(3.0F, 4.0F), 8);
    folder_.writeAt("zip64", end,
                    fmt::format("{}{}{}{}{}{}{}{}", directory, "PK\6\6",
                                bytesOf(44LL, 0, 0LL, 3LL, 3LL, directory.size(), end), "PK\6\7",
                                bytesOf(0, end + directory.size(), 1), "PK\5\6", std::string(16, -1),
                                bytesOf(uint16_t{0})));
    const Checkpoint checkpoint = openCheckpoint(path);
    QCOMPARE(checkpoint.tensors.front().offset, end - 8);
    QCOMPARE(allValues(*tensorNamed(checkpoint, "tensor")), std::vector({3.0, 4.0}));
  }

  void aSparseTerabyteHasRightValuesAtItsEnd() {
    constexpr int64_t kRows = int64_t{1} << 29;
    constexpr int64_t kBytes = kRows * 1024 * 2;
    const std::string header =
        safetensorsFile(fmt::format("{}{}{}{}]}}}}", R"({"w":{"dtype":"I16","shape":[)", kRows,
                                    R"(,1024],"data_offsets":[0,)", kBytes),
                        "");
    const std::string path = folder_.write("sparse", header);
#ifdef __SANITIZE_THREAD__
    QSKIP("ThreadSanitizer leaves no room for a mapping of a terabyte");
#endif
    folder_.writeAt("sparse", std::ssize(header) + kBytes - 4, bytesOf<int16_t, int16_t>(-7, 9));
    const TensorPtr tensor = tensorNamed(openCheckpoint(path), "w");
    QCOMPARE(readExactly(*tensor, parseSlice("-1,-3:", tensor->shape()).region),
             std::vector<Scalar>({0L, -7L, 9L}));
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::LimitsTest)
#include "limits_test.moc"
