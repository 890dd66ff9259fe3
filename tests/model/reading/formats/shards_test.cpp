#include <QTest>
#include <filesystem>

#include "model/base/text/text.h"
#include "model/reading/formats/model_folder.h"
#include "model/reading/formats/open_checkpoint.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class ShardsTest : public QObject {
  Q_OBJECT

  static constexpr std::string_view kIndex = "model.safetensors.index.json";
  static constexpr std::string_view kFirst = "model-00001-of-00002.safetensors";
  static constexpr std::string_view kSecond = "model-00002-of-00002.safetensors";

  static std::string indexText() {
    return fmt::format("{{\r\n\"weight_map\":{{\"a\":\"{}\",\r\n\"b\":\"{}\"}}}}\r\n", kFirst, kSecond);
  }

  static void writeSet(const Folder& folder) {
    folder.write(kIndex, "\xEF\xBB\xBF" + indexText());
    folder.write(kFirst, safetensorsFile({{"a"}}));
    folder.write(kSecond, safetensorsFile({{"b", "F32", {1}, bytesOf(2.0F)}}));
  }

private slots:
  void aSetOpensFromAnyPart() {
    const Folder folder;
    writeSet(folder);
    for (const std::string_view part : {kIndex, kFirst, kSecond, std::string_view()}) {
      const Checkpoint checkpoint = openCheckpoint(folder.path(part));
      QCOMPARE(namesOf(checkpoint), "a b");
      QCOMPARE(findingsOf(checkpoint), "");
      QCOMPARE(allValues(*tensorNamed(checkpoint, "b")), std::vector({2.0}));
    }
  }

  void aMissingShardIsAFinding() {
    const Folder folder;
    writeSet(folder);
    removeEntry(folder.path(kSecond));
    const Checkpoint checkpoint = openCheckpoint(folder.path());
    QCOMPARE(namesOf(checkpoint), "a");
    QCOMPARE(findingsOf(checkpoint), "missing_shard");
  }

  void aStaleIndexIsAFinding() {
    const Folder folder;
    writeSet(folder);
    folder.write(kSecond, safetensorsFile({{"c"}}));
    QCOMPARE(findingsOf(openCheckpoint(folder.path())), "stale_index:b stale_index:c");
  }

  void anIndexCannotLeaveItsFolder() {
    const Folder folder;
    const std::string index = folder.write(kIndex, R"({"weight_map":{"a":"../a.safetensors"}})");
    QVERIFY(errorOf([&] { openCheckpoint(index); }).contains("outside"));
  }

  void linksKeepTheirOwnNames() {
    SKIP_WITHOUT_LINKS();
    const Folder folder;
    std::filesystem::create_directories(folder.path("snapshots/main"));
    for (const auto& [name, bytes] : {std::pair{kIndex, indexText()},
                                      {kFirst, safetensorsFile({{"a"}})},
                                      {kSecond, safetensorsFile({{"b"}})}}) {
      const std::string blob =
          folder.write(fmt::format("blobs/{}", std::hash<std::string_view>()(name)), bytes);
      std::filesystem::create_symlink(blob, folder.path(fmt::format("snapshots/main/{}", name)));
    }
    QCOMPARE(namesOf(openCheckpoint(folder.path(fmt::format("snapshots/main/{}", kSecond)))), "a b");
    QCOMPARE(namesOf(openCheckpoint(folder.path())), "a b");
  }

  void ggufPartsJoin() {
    const Folder folder;
    const std::string count = ggufString("split.count") + bytesOf(2, uint16_t{2});
    const std::string first = folder.write("m-00001-of-00002.gguf", ggufFile({count}, {{"a"}}));
    QCOMPARE(findingsOf(openCheckpoint(first)), "missing_shard");
    QCOMPARE(namesOf(openCheckpoint(folder.write("m-00002-of-00002.gguf", ggufFile({count}, {{"b"}})))),
             "a b");
  }

  void aFileWithAVagueNameIsAModelByItsContent() {
    const Folder folder;
    const std::string weights = folder.write("model.safetensors", safetensorsFile({{"a"}}));
    for (const char* name : {"LICENSE-MODEL", "Modelfile", "model.bin", "old_model.tar"})
      folder.write(name, "Some words of a text.");
    QCOMPARE(findModels(folder.path()), std::vector{weights});
    folder.write("blob", ggufFile({}, {{"a"}}));
    QCOMPARE(findModels(folder.path()).size(), 2U);
    // With nothing else there, its fault is named.
    for (const char* name : {"a/pytorch_model.bin", "b/my_model.bin"}) {
      const Path pointer = folder.write(name, "version https://git-lfs.github.com/spec/v1\n");
      QVERIFY(errorOf([&] { openCheckpoint(pointer.parent().string()); }).contains("Git LFS"));
    }
  }

  void aFolderOfSeveralModelsListsThem() {
    const Folder folder;
    const std::vector models{folder.write("run-2/model.safetensors", safetensorsFile({{"a"}})),
                             folder.write("run-10/MODEL.GGUF", ggufFile({}, {{"a"}}))};
    folder.write("run-2/optimizer.pt", readFile(fixturePath("views.pt")));
    QCOMPARE(findModels(folder.path()), models);
    QVERIFY(errorOf([&] { openCheckpoint(folder.path()); }).contains("holds 2 models"));
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::ShardsTest)
#include "shards_test.moc"
