#include <QDir>
#include <QTest>
#include <filesystem>

#include "model/answers/analysis/statistics.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/open_checkpoint.h"
#include "tests/support/exercise.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class DamageTest : public QObject {
  Q_OBJECT

  /// Under Wine, to write and open a file takes so long that only some places are tried.
  static constexpr int kStride = kIsWindows ? 17 : 1;

  Folder folder_;

  Checkpoint open(std::string_view bytes) const { return openCheckpoint(folder_.write("file", bytes)); }

  static void addFixtureRows() {
    QTest::addColumn<QString>("path");
    for (const QFileInfo& file :
         QDir(LOUPE_TEST_DATA).entryInfoList({"*.gguf", "*.safetensors", "*.pt"}) +
             QDir(LOUPE_TEST_DATA "/sources").entryInfoList({"*.npy", "*.npz", "*.onnx"}))
      QTest::newRow(qPrintable(file.fileName())) << file.filePath();
  }

private slots:
  void foreignFilesSayWhatTheyAre() {
    const std::vector<std::pair<std::string, const char*>> cases{
        {"", "empty"},
        {std::string(5000, '\0'), "zero bytes"},
        {"version https://git-lfs.github.com/spec/v1\r\noid sha256:0\r\nsize 2048\r\n",
         "LFS pointer, not the 2.00 KiB"},
        {"\xEF\xBB\xBF\n<!DOCTYPE HTML><HTML>", "web page"},
        {"tjgg and so forth", "old GGML"},
        {"\x08\x07\x12\x07pytorch", "ONNX"},
        {"\x89HDF\r\n\x1A\n", "HDF5"},
        {"\x1F\x8B\x08 and so forth", "gzip"},
        {std::string(257, 'a') + "ustar", "tar archive"},
        {"GGUF" + bytesOf(9, 0LL, 0LL), "version 9"},
        {"some notes about a model", "not a GGUF"}};
    for (const auto& [bytes, cause] : cases) {
      const QString message = errorOf([&, content = bytes] { open(content); });
      QVERIFY2(message.contains(cause), qPrintable(message + " lacks " + cause));
    }
  }

  void aCutDownloadListsAllAndDecodesTheRest() {
    const std::string data = bytesOf(1.0F, 2.0F);
    for (const std::string& whole : {safetensorsFile({{"a", "F32", {2}, data}, {"b", "F32", {2}, data}}),
                                     ggufFile({}, {{"a", 0, {2}, data}, {"b", 0, {2}, data}})}) {
      const Checkpoint cut = open(whole.substr(0, whole.size() - 3));
      QCOMPARE(findingsOf(cut), "truncated truncated:b");
      QVERIFY(cut.findings.front().message.find("lacks 3 bytes") != std::string::npos);
      QCOMPARE(allValues(*tensorNamed(cut, "a")), std::vector({1.0, 2.0}));
      QVERIFY(errorOf([&] { tensorNamed(cut, "b"); }).contains("ends 5 bytes into"));
    }
  }

  void noTruncationCrashesOrChangesAValue_data() { addFixtureRows(); }
  void noTruncationCrashesOrChangesAValue() {
    QFETCH(const QString, path);
    const Checkpoint whole = openCheckpoint(path.toStdString());
    const std::string cutPath = folder_.write("cut", readFile(path.toStdString()));
    for (int64_t size = whole.files.front().bytes - 1; size >= 0; size -= kStride) {
      resizeFile(cutPath, size);
      Checkpoint cut;
      errorOf([&] { cut = openCheckpoint(cutPath); });
      for (const TensorInfo& info : cut.tensors) {
        std::vector<double> values;
        if (!errorOf([&] { values = allValues(*openTensor(info)); }).isEmpty()) continue;
        QVERIFY2(bytesOf(values) == bytesOf(allValues(*tensorNamed(whole, info.name))),
                 fmt::format("{} at {}", info.name, size).c_str());
      }
    }
  }

  void noChangedByteCrashes_data() { addFixtureRows(); }
  void noChangedByteCrashes() {
    QFETCH(const QString, path);
    const std::string whole = readFile(path.toStdString());
    Random random;
    for (int round = 0; round < 200; round += kStride) {
      std::string changed = whole;
      changed.replace(random.between(0, std::ssize(whole) - 1), 1, random.bytes(1));
      QVERIFY_THROWS_NO_EXCEPTION(exercise(folder_.write("changed", changed)));
    }
  }

  void headerFaultsTouchOnlyTheirTensors() {
    const Checkpoint checkpoint =
        open(safetensorsFile(R"({"sound":{"dtype":"U8","shape":[2],"data_offsets":[0,2]},
        "overlapping":{"dtype":"U8","shape":[2],"data_offsets":[1,3]},
        "short":{"dtype":"F32","shape":[2],"data_offsets":[3,5]}})",
                             "\1\2\3\4\5extra"));
    QCOMPARE(findingsOf(checkpoint), "overlap:overlapping size_mismatch:short trailing_bytes");
    QCOMPARE(allValues(*tensorNamed(checkpoint, "sound")), std::vector({1.0, 2.0}));
  }

  void unknownAndReusedTypesAreRawBytes() {
    // Id 42 would need 72 bytes for these 256 values.
    const Checkpoint checkpoint = open(ggufFile(
        {}, {{"new", 77, {4, 2}, std::string(32, 7)}, {"fork", 42, {256}, std::string(160, 1)}, {"plain"}}));
    QCOMPARE(findingsOf(checkpoint), "unknown_type:fork unknown_type:new");
    QCOMPARE(checkpoint.tensors[1].dtypeName(), "TYPE_42");
    QVERIFY(errorOf([&] { openTensor(checkpoint.tensors[1]); }).contains("another size"));
    QCOMPARE(openRawBytes(checkpoint.tensors[0])->shape(), Shape({2, 16}));
    QCOMPARE(allValues(*openRawBytes(checkpoint.tensors[0])), std::vector(32, 7.0));
  }

  void aPickledCommandIsNamedAndNotRun() {
    const std::string marker = folder_.path("ran");
    const Checkpoint checkpoint =
        open(torchStream("cposix\nsystem\n" + pickledText("touch " + marker) + "\x85R"));
    QCOMPARE(findingsOf(checkpoint), "unsafe_global");
    QVERIFY(!std::filesystem::exists(marker));
  }

  void aFileThatChangesMidScanGivesNoNumbers() {
    constexpr int64_t kValues = 4 << 20;
    const std::string bytes = safetensorsFile({{"w", "F32", {kValues}, bytesOf(std::vector(kValues, 1.0F))}});
    const std::string path = folder_.path("file");
    const std::vector<std::function<void()>> changes{
        [&] { resizeFile(path, 100); }, [&] { removeEntry(path); },
        [&] { QVERIFY(!moveEntry(folder_.write("next", bytes), path)); },
        [&] { folder_.writeAt("file", 5000, "new"); }};
    for (const auto& change : changes) {
      const TensorPtr tensor = tensorNamed(open(bytes), "w");
      QTest::qSleep(20);  // file times are only as fine as the system's tick
      std::once_flag once;
      const Work work{.progress = [&](double /*share*/) { std::call_once(once, change); }};
      QVERIFY_THROWS_EXCEPTION(FileChanged, computeStatistics(*tensor, work));
    }
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::DamageTest)
#include "damage_test.moc"
