#include "model/reading/formats/model_stores.h"

#include <QTest>
#include <filesystem>

#include "model/base/text/text.h"
#include "model/reading/formats/model_folder.h"
#include "model/reading/formats/open_checkpoint.h"
#include "tests/support/files.h"

namespace loupe::test {
namespace {

QString listed(const std::vector<StoredModel>& models) {
  QStringList lines;
  for (const StoredModel& model : models)
    lines << fmt::format("{} {}", model.name, model.bytes.value_or(-1)).c_str();
  return lines.join("; ");
}

std::string manifestOf(const std::vector<std::pair<std::string, std::string>>& layers) {
  std::vector<std::string> entries;
  entries.reserve(layers.size());
  for (const auto& [type, digest] : layers)
    entries.push_back(fmt::format("{{\"mediaType\": \"application/vnd.ollama.image.{}{}{}\"}}", type,
                                  R"(", "digest": ")", digest));
  return fmt::format("{{\"layers\": [\r\n{}]}}", joined(entries, ",\r\n"));
}

}  // namespace

class ModelStoresTest : public QObject {
  Q_OBJECT

private slots:
  void init() {
    for (const char* name :
         {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HOME", "XDG_CACHE_HOME", "OLLAMA_MODELS"})
      qunsetenv(name);
  }

  void hubModelsHaveTheirRepositoriesNames() {
    const Folder home;
    setHome(home.path());
    const std::string hub = ".cache/huggingface/hub/";
    const std::string blob = home.write(hub + "models--org--tiny/blobs/0123", std::string(30, 'x'));
    home.write(hub + "models--org--tiny/refs/main", "bbb\r\n");
    home.write(hub + "models--org--tiny/snapshots/aaa/model.safetensors", "an older one");
    home.write(hub + "models--org--tiny/snapshots/bbb/config.json", "{}");
    linkOrCopy(blob, home.path(hub + "models--org--tiny/snapshots/bbb/model.safetensors"));
    home.write(hub + "models--Q--many-GGUF/snapshots/aaa/q4.gguf", "1234");
    for (const char* shard : {"q8-00001-of-00002.gguf", "q8-00002-of-00002.gguf"})
      home.write(hub + "models--Q--many-GGUF/snapshots/ccc/" + shard, "12345");
    home.write(hub + "models--org--only-config/snapshots/aaa/config.json", "{}");
    home.write(hub + "datasets--org--data/snapshots/aaa/model.pt", "x");

    const std::vector<StoredModel> models = findHubModels({});
    QCOMPARE(listed(models), "org/tiny 30; Q/many-GGUF/q4.gguf 4; Q/many-GGUF/q8-00001-of-00002.gguf 10");
    QCOMPARE(models.front().path, home.path(hub + "models--org--tiny/snapshots/bbb"));
    QCOMPARE(storedNameOf(models.front().path + "/model.safetensors"), "org/tiny/model.safetensors");

    home.write("moved/hub/models--gpt2/snapshots/aaa/pytorch_model.bin", "12");
    qputenv("HF_HOME", home.path("moved").c_str());
    QCOMPARE(listed(findHubModels({})), "gpt2 2");
    qputenv("HF_HOME", "~/moved");
    QCOMPARE(listed(findHubModels({})), "gpt2 2");
  }

  void aSharedBlobIsNoSecondModel() {
    const Folder cache;
    const std::string bytes = safetensorsFile({{"a"}});
    cache.write("blobs/ab/abcdef", bytes);
    const std::string model = cache.write("models--org--tiny/snapshots/aaa/model.safetensors", bytes);
    QCOMPARE(findModels(cache.path()), std::vector{model});
  }

  void ollamasTensorLayersAreOneModel() {
    const Folder store;
    store.write("blobs/sha256-aa", safetensorsFile({{"a"}}));
    store.write("blobs/sha256-bb", safetensorsFile({{"b"}}));
    const std::string manifest =
        store.write("manifests/registry.ollama.ai/library/tiny/mlx",
                    manifestOf({{"tensor", "sha256:aa"}, {"tensor", "sha256:bb"}, {"json", "sha256:cc"}}));
    QCOMPARE(namesOf(openCheckpoint(manifest)), "a b");
    QCOMPARE(storedNameOf(manifest), "tiny:mlx");
  }

  void ollamaModelsHaveTheirTags() {
    const Folder store;
    setHome(store.path());
    qputenv("OLLAMA_MODELS", store.path().c_str());
    const std::string blob = store.write("blobs/sha256-aa", "123");
    store.write("blobs/sha256-bb", "12345");
    store.write("outside", "1");
    const std::string usual = "manifests/registry.ollama.ai/";
    store.write(usual + "library/llava/7b", "\xEF\xBB\xBF" + manifestOf({{"license", "sha256:bb"},
                                                                         {"model", "sha256:aa"},
                                                                         {"projector", "sha256:bb"},
                                                                         {"draft", "sha256:bb"}}));
    store.write(usual + "me/mine/latest", manifestOf({{"model", "sha256:bb"}}));
    store.write("manifests/hf.co/library/other/Q8_0", manifestOf({{"model", "sha256:bb"}}));
    store.write(usual + "library/absent/latest", manifestOf({{"model", "sha256:cc"}}));
    store.write(usual + "library/escapes/latest", manifestOf({{"model", "../outside"}}));
    store.write(usual + "library/broken/latest", "{");

    std::vector<StoredModel> models = findOllamaModels({});
    // The machine may have a service with models of its own.
    std::erase_if(models, [&](const StoredModel& model) { return !model.path.starts_with(store.path()); });
    QCOMPARE(listed(models),
             "absent:latest -1; broken:latest (invalid manifest) 1; escapes:latest (invalid manifest) 91; "
             "hf.co/library/other:Q8_0 5; llava:7b 3; llava:7b (draft) 5; llava:7b (projector) 5; "
             "me/mine:latest 5");
    QVERIFY(errorOf([&] { openCheckpoint(models[2].path); }).contains("has '../outside' for a digest"));
    QCOMPARE(storedNameOf(blob), "llava:7b");
    QCOMPARE(listed({describeModel(store.path("outside")), describeModel(store.path("gone.pt"))}),
             "outside 1; gone.pt -1");
  }

  void aFolderOfArraysHasTheSizeOfItsFiles() {
    const Folder folder;
    const std::string array = npyFile({2}, {1, 2});
    for (const char* name : {"dump/a.npy", "dump/b.npy"}) folder.write(name, array);
    QCOMPARE(describeModel(folder.path("dump")).bytes, 2 * std::ssize(array));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::ModelStoresTest)
#include "model_stores_test.moc"
