#include <QTest>

#include "model/answers/compare/pair/pairing.h"
#include "model/answers/health/examination.h"
#include "model/base/text/text.h"
#include "tests/support/models.h"

namespace loupe::test {

class ModelTest : public QObject {
  Q_OBJECT

  /// Files that are on no disk.
  struct MemoryRepository final : Repository {
    struct File final : SourceFile {
      File(std::string name, const std::string& content)
          : name(std::move(name)), buffer(makeOwnedBuffer(content)) {}
      const std::string& path() const override { return name; }
      const Buffer& header() const override { return *buffer; }
      int64_t size() const override { return std::ssize(bytes()); }
      ByteView makeView(ByteRange range, const std::stop_token& /*stop*/) const override {
        return partOf(buffer, range);
      }

      std::string name;
      std::shared_ptr<const Buffer> buffer;
    };

    std::vector<Path> list(const Path& /*folder*/) const override {
      std::vector<Path> paths;
      paths.reserve(files.size());
      for (const auto& [path, content] : files) paths.push_back(path);
      return paths;
    }
    std::shared_ptr<SourceFile> open(const Path& path) const override {
      ++opened[path];
      return std::make_shared<File>(path.string(), files.at(path));
    }
    std::optional<FileStamp> stamp(const Path& path) const override {
      return path == "m" || files.contains(path) ? std::optional(FileStamp{.isFolder = path == "m"})
                                                 : std::nullopt;
    }

    std::map<Path, std::string> files;
    mutable std::map<Path, int> opened;
  };

  static QString changeIn(const ModelPtr& model) {
    return errorOf([&] { model->verifyUnchanged(); });
  }

private slots:
  void allComesThroughTheRepositoryOnceAndOnDemand() {
    MemoryRepository repository;
    Weights weights = llamaWeights();
    weights.shapes["model.norm.weight"] = {17};
    repository.files = {{"m/model-1-of-2.safetensors", weights.safetensors()},
                        {"m/model-2-of-2.safetensors",
                         safetensorsFile({{"x.weight", "F8_E4M3", {1, 2}, "ab"}, {"x.weight_scale"}})},
                        {"m/config.json", llamaConfig()},
                        {"m/vocab.txt", "a\nb"}};
    const ModelPtr model = openModel("m", {}, repository);
    QCOMPARE(repository.opened["m/vocab.txt"], 0);
    QCOMPARE(codesOf(examine(model).findings), "config_mismatch:model.norm.weight config_mismatch:x.weight");
    QCOMPARE(pairModels({model, model}, {.unpacks = true}, {}).pairs.size(), weights.shapes.size() + 1);
    QCOMPARE(repository.opened["m/config.json"], 1);
    QCOMPARE(repository.opened["m/vocab.txt"], 1);
  }

  void anIdOfAnotherCheckpointIsRefused() {
    const ModelPtr model = openModel(fixturePath("dtypes.safetensors"));
    for (const TensorId id : {TensorId(-1), TensorId(model->stored()->tensors.size())}) {
      QVERIFY_THROWS_EXCEPTION(std::logic_error, model->stored()->tensor(id));
      QVERIFY_THROWS_EXCEPTION(std::logic_error, examine(model).expectedShapes[id]);
    }
    const ByteSource& file = *model->stored()->files.front().source;
    QVERIFY_THROWS_EXCEPTION(std::logic_error, file.view({1, file.size()}));
  }

  void whateverBelongsToAModelIsWatched() {
    const Folder folder;
    folder.write("model-1-of-2.safetensors", safetensorsFile({{"a"}}));
    for (const auto& [name, content, change] : std::vector<std::array<std::string, 3>>{
             {"notes.json", "{}", ""},
             {"model-2-of-2.safetensors", "", "arrived"},
             {"model-2-of-2.safetensors", safetensorsFile({{"b"}}), "changed"},
             {"config.json", "{}", "arrived"},
             {"config.json", "{ }", "changed"},
             {"model.safetensors.index.json", "", "arrived"}}) {
      const ModelPtr model = openModel(folder.path());
      QCOMPARE(changeIn(model), "");
      folder.write(name, content);
      QCOMPARE(changeIn(model).section(' ', 0, 1).toStdString(),
               change.empty() ? "" : fmt::format("{} {}", name, change));
    }
    const ModelPtr model = openModel(folder.path());
    removeEntry(folder.path("config.json"));
    QVERIFY(changeIn(model).startsWith("config.json was deleted"));
  }

  void metadataKeepsItsTypesOrderAndBytes() {
    const Folder folder;
    const auto partNumber = [](uint16_t number) { return ggufString("split.no") + bytesOf(2, number); };
    const std::string count = ggufString("split.count") + bytesOf(2, uint16_t{2});
    const std::vector<std::vector<std::string>> keys{
        {ggufString("z") + bytesOf(7, uint8_t{2}), partNumber(0), count,
         ggufString("a") + bytesOf(9, 9, int64_t{1}, 1, int64_t{2}, int8_t{-1}, int8_t{5})},
        {count, ggufString("own") + bytesOf(6, 0x7FA00001), partNumber(1)}};
    const std::array files{ggufFile(keys[0], {{"a"}}), ggufFile(keys[1], {{"b"}})};
    folder.write("m-00001-of-00002.gguf", files[0]);
    const CheckpointPtr stored = openModel(folder.write("m-00002-of-00002.gguf", files[1]))->stored();
    std::vector<std::string> types;
    for (const auto* entries : {&stored->metadata, &stored->repeatedMetadata}) {
      for (const MetadataEntry& entry : *entries) {
        const auto [file, position] = entry.place;
        QCOMPARE(files[file].substr(entry.storedAt.first, entry.storedAt.second - entry.storedAt.first),
                 keys[file][position]);
        types.push_back(entry.type);
      }
    }
    QCOMPARE(joined(types, " "), "bool u16 u16 array[] f32 u16 u16");
    QCOMPARE(
        std::get<MetadataArrayPtr>(std::get<MetadataArrayPtr>(stored->metadata[3].value)->at(0))->itemType(),
        "i8");
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::ModelTest)
#include "model_test.moc"
