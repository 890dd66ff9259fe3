// NumPy, ONNX and distributed checkpoints, against what numpy, onnx, ONNX Runtime and torch read.
#include <QScopeGuard>
#include <QTest>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "model/answers/health/value_check.h"
#include "model/base/text/text.h"
#include "model/reading/formats/model_folder.h"
#include "model/reading/formats/numpy/lost_types.h"
#include "model/reading/formats/open_checkpoint.h"
#include "tests/support/exercise.h"
#include "tests/support/models.h"
#include "tests/support/tensors.h"

namespace loupe::test {

namespace fs = std::filesystem;

class SourcesTest : public QObject {
  Q_OBJECT

  const nlohmann::json expected_ = nlohmann::json::parse(readFile(fixturePath("sources/expected.json")));

  static std::string source(const std::string& name) { return fixturePath("sources/" + name); }

  static std::string copyOf(const std::string& name, const Folder& folder) {
    fs::copy(source(name), folder.path(name));
    return folder.path(name);
  }

  static std::string replaced(std::string bytes, std::string_view from, std::string_view to) {
    for (size_t at = bytes.find(from); at != std::string::npos; at = bytes.find(from, at + to.size()))
      bytes.replace(at, from.size(), to);
    return bytes;
  }

  static QString allFindingsOf(const std::string& path) {
    Examination examined = examine(openModel(path));
    std::ranges::move(checkAllValues(examined, {}), std::back_inserter(examined.findings));
    return codesOf(examined.findings);
  }

private slots:
  void valuesAreThoseOfTheReferenceReader_data() {
    QTest::addColumn<QString>("file");
    for (const auto& entry : expected_.items())
      QTest::newRow(entry.key().c_str()) << QString::fromStdString(entry.key());
  }

  void valuesAreThoseOfTheReferenceReader() {
    QFETCH(const QString, file);
    const nlohmann::json& tensors = expected_[file.toStdString()];
    const ModelPtr model = openModel(source(file.toStdString()));
    const Checkpoint& checkpoint = *model->unpacked();
    QCOMPARE(checkpoint.tensors.size(), tensors.size());
    QCOMPARE(codesOf(checkpoint.findings), "");
    for (const auto& [name, wanted] : tensors.items()) {
      const TensorPtr tensor = tensorNamed(checkpoint, name);
      QCOMPARE(tensor->shape(), wanted["shape"].get<Shape>());
      QVERIFY2(allValues(*tensor) == wanted["values"].get<std::vector<double>>(), name.c_str());
    }
  }

  void aRegionIsPutTogetherAcrossChunks() {
    const Checkpoint checkpoint = openCheckpoint(source("sharded/__1_0.distcp"));
    const auto all = expected_["sharded"]["model.rows"]["values"].get<std::vector<double>>();
    std::vector<double> found;
    // Rows 4, 2 and 0 of the last column.
    for (const Scalar& value : readExactly(*tensorNamed(checkpoint, "model.rows"), {{4, 3, -2}, {2, 1}}))
      found.push_back(toDouble(value));
    QCOMPARE(found, std::vector({all[14], all[8], all[2]}));
    QCOMPARE(summaryText(*checkpoint.findMetadata("step"), 10), "7");
  }

  void aMissingRankSpoilsOnlyItsTensors() {
    const Folder folder;
    const std::string path = copyOf("sharded", folder);
    removeEntry(path + "/__1_0.distcp");
    const Checkpoint checkpoint = openCheckpoint(path);
    QCOMPARE(findingsOf(checkpoint), "missing_chunk missing_chunk:model.columns missing_chunk:model.copied "
                                     "missing_chunk:model.cube missing_chunk:model.rows missing_shard");
    QCOMPARE(allValues(*tensorNamed(checkpoint, "model.short")),
             expected_["sharded"]["model.short"]["values"].get<std::vector<double>>());
    removeEntry(path + "/.metadata");
    QVERIFY(errorOf([&] { openCheckpoint(path); }).contains(".metadata"));
    QVERIFY(errorOf([&] { openCheckpoint(path + "/__0_0.distcp"); }).contains("one rank's part"));
  }

  void whatNoChunkCoversIsAFinding() {
    const Folder folder;
    const std::string path = copyOf("sharded", folder);
    // The pickled shape [2, 3, 4] becomes [2, 9, 4].
    folder.write("sharded/.metadata", replaced(readFile(path + "/.metadata"), "K\2K\3K\4", "K\2K\11K\4"));
    const Checkpoint checkpoint = openCheckpoint(path);
    QCOMPARE(findingsOf(checkpoint), "missing_chunk:model.cube");
    QVERIFY(errorOf([&] { tensorNamed(checkpoint, "model.cube"); }).contains("48 of its 72 values"));
  }

  void noChangedByteOfAnIndexCrashes() {
    const Folder folder;
    const std::string path = copyOf("sharded", folder);
    const std::string whole = readFile(path + "/.metadata");
    Random random;
    for (int round = 0; round < 500; ++round) {
      std::string changed = whole;
      folder.write("sharded/.metadata",
                   changed.replace(random.between(0, std::ssize(whole) - 1), 1, random.bytes(1)));
      QVERIFY_THROWS_NO_EXCEPTION(exercise(path));
    }
  }

  void aLostTypeIsReadOnlyAsChosen() {
    const ModelPtr model = openModel(source("lost.npy"));
    QCOMPARE(findingsOf(*model->stored()), "unknown_type:lost");
    const ModelPtr chosen = withLostTypesAs(model, parseLostTypes("f8_e4m3, bf16"));
    QCOMPARE(findingsOf(*chosen->stored()), "assumed_type");
    QCOMPARE(allValues(*tensorNamed(*chosen->stored(), "lost")), std::vector({1.0, -2.5, 0.15625}));
    QVERIFY(errorOf([] { parseLostTypes("F32"); }).contains("BF16"));
  }

  void recordsWithAFieldOfObjectsAreAPickle() {
    const Folder folder;
    const auto globalsOf = [&](const std::string& fields) {
      const std::string header = "{'descr': [" + fields + "], 'fortran_order': False, 'shape': (1,), }\n";
      const std::string start =
          "\x93NUMPY" + bytesOf(uint16_t{1}, static_cast<uint16_t>(header.size())) + header;
      return openCheckpoint(folder.write("records.npy", start + "cposix\ngetcwd\n.")).pickleGlobals;
    };
    QVERIFY(globalsOf("('weight', '<f4'), ('more', [('extra', '|O')])").contains("posix.getcwd"));
    QVERIFY(globalsOf("('O', '<f4')").empty());
  }

  void objectsAreNamedAndNotRun() {
    const Checkpoint checkpoint = openCheckpoint(source("objects.npy"));
    QCOMPARE(codesOf(checkpoint.findings), "unsafe_global");
    QVERIFY(errorOf([&] { tensorNamed(checkpoint, "objects"); }).contains("never run"));
  }

  void externalDataStaysInTheFolder() {
    const Folder folder;
    const std::string model = readFile(source("external/model.onnx"));
    const std::string data = readFile(source("external/weights.data"));
    folder.write("data.data", data);
    const QString refused = "outside_folder:a outside_folder:b";
    const auto findingsWith = [&](std::string_view location) {
      return findingsOf(
          openCheckpoint(folder.write("in/model.onnx", replaced(model, "weights.data", location))));
    };
    QCOMPARE(findingsWith("../data.data"), refused);
    QCOMPARE(findingsWith("/eights.data"), refused);
    if (kIsWindows) {
      for (const char* location :
           {"..\\data.data", "C:ights.data", "weights:data", "nul.hts.data", ".. /ata.data"})
        QCOMPARE(findingsWith(location), refused);
    } else {
      fs::create_symlink(folder.path("data.data"), folder.path("in/symlink.data"));
      QCOMPARE(findingsWith("symlink.data"), refused);
    }
    QCOMPARE(findingsWith("weights.data"), "missing_shard:a missing_shard:b");
    folder.write("in/weights.data", data.substr(0, data.size() - 1));
    QCOMPARE(findingsWith("weights.data"), "truncated truncated:b");
  }

  void weightsGetTheNamesOfTheirModules() {
    for (const char* file : {"encoder.onnx", "encoder-int8.onnx"}) {
      const ModelPtr model = openModel(source(file));
      QCOMPARE(tensorNamed(*model->unpacked(), "layers.1.up.weight")->shape(), Shape({8, 12}));
      QCOMPARE(allFindingsOf(source(file)), "");
    }
  }

  void aFolderOfArraysIsOneModel() {
    const Folder folder;
    folder.write("dumps/layers/10.npy", npyFile({2}, {1, 2}));
    folder.write("dumps/layers/9.NPY", npyFile({1}, {3}));
    folder.write("dumps/notes.txt", "none");
    QCOMPARE(namesOf(openCheckpoint(folder.path("dumps"))), "layers.9 layers.10");
    folder.write("dumps/input.safetensors", safetensorsFile({{"ids"}}));
    QCOMPARE(namesOf(openCheckpoint(folder.path("dumps"))), "layers.9 layers.10 input");
    folder.write("dumps/cut.npy", "\x93NUMPY");
    QCOMPARE(findingsOf(openCheckpoint(folder.path("dumps"))), "missing_shard");

    for (const char* name : {"lone/a.safetensors", "lone/b.safetensors"})
      folder.write(name, safetensorsFile({{"out"}}));
    QCOMPARE(namesOf(openCheckpoint(folder.path("lone"))), "a b");
    folder.write("lone/c.safetensors", safetensorsFile({{"x"}, {"y"}}));
    QCOMPARE(findModels(folder.path("lone")).size(), 3U);
  }

  void activationsAreNotHeldToTheRulesForWeights() {
    const Folder folder;
    Random random;
    for (int layer = 0; layer < 6; ++layer) {
      std::vector<float> values = random.normal(64, layer == 5 ? 1000 : 0);
      std::fill_n(values.begin(), 16, 0);
      folder.write(fmt::format("layers.{}.o_proj.npy", layer), npyFile({4, 16}, values));
      if (layer != 3) folder.write(fmt::format("layers.{}.mlp.npy", layer), npyFile({1}, {0}));
    }
    QCOMPARE(allFindingsOf(folder.path()), "");
    folder.write("logits.npy", npyFile({1}, {NAN}));
    QCOMPARE(allFindingsOf(folder.path()), "nan:logits");
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::SourcesTest)
#include "sources_test.moc"
