#include <QTest>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "model/answers/compare/judge/judging.h"
#include "model/answers/compare/pair/pairing.h"
#include "model/base/text/text.h"
#include "model/reading/remote/range_cache.h"
#include "model/reading/remote/settings.h"
#include "tests/support/command_runner.h"
#include "tests/support/remote_model.h"

namespace loupe::test {

class RemoteCommandTest : public QObject, CommandRunner {
  Q_OBJECT

  QString said() const { return QString::fromStdString(printed()); }
  nlohmann::json json() const { return nlohmann::json::parse(printed()); }

  /// The exit code and the JSON, without what depends on the place.
  QString resultOf(std::vector<std::string> arguments, const std::string& folder) {
    arguments.emplace_back("--json");
    const int exitCode = run(arguments);
    static const QRegularExpression kFetched(R"(,\s*"bytes_fetched":\s*\d+)");
    return QString::number(exitCode) + said().replace(QString::fromStdString(folder), "").remove(kFetched);
  }

  /// Of each command, at the address and on this machine. Empty if there is none.
  QString differenceFor(const std::string& address, const std::string& folder, const std::string& name) {
    for (const std::vector<std::string>& command : std::vector<std::vector<std::string>>{
             {"info", "--full"}, {"stats", "--unpack"}, {"check", "--no-checksums"}}) {
      const auto resultAt = [&](const std::string& place) {
        std::vector<std::string> arguments = command;
        arguments.push_back(place + name);
        return resultOf(arguments, place);
      };
      const QString there = resultAt(address);
      const QString here = resultAt(folder);
      const auto at = std::ranges::mismatch(there, here).in1 - there.begin();
      if (there != here)
        return QString("%1 %2: '%3' for '%4'")
            .arg(command[0].c_str(), name.c_str(), there.mid(std::max<qsizetype>(at - 50, 0), 200),
                 here.mid(std::max<qsizetype>(at - 50, 0), 200));
    }
    return {};
  }

  /// A parser that read a byte without fetching it would see a zero.
  static void fetchLittleAtATime() {
    networkTuning().blockBytes = 64;
    networkTuning().firstBytes = kTellingBytes;
    networkTuning().mostBytesAhead = 1024;
  }

private slots:
  void everyFormatReadsAsItsDownload() {
    int compared = 0;
    for (const char* folder : {"", "sources", "packed", "diffusion/layouts"}) {
      const std::string top = resolvedPath(fixturePath(folder)).string();
      const FakeHub hub(top);
      fetchLittleAtATime();
      for (const auto& entry : std::filesystem::directory_iterator(top)) {
        const bool isModel = entry.is_directory() ? *folder != '\0'
                                                  : isAmong(entry.path().extension().string(),
                                                            ".gguf .safetensors .pt .npy .npz .onnx");
        if (!isModel) continue;
        const std::string inner =
            std::filesystem::exists(entry.path() / "expected.sft") ? "/model.safetensors" : "";
        QCOMPARE(differenceFor(FakeHub::kAddress, top, '/' + entry.path().filename().string() + inner), "");
        ++compared;
      }
    }
    QVERIFY(compared > 40);
  }

  void aCutFileReadsAsItsDownload() {
    for (const char* name : {"blocks.gguf", "views.pt", "legacy.pt", "deflated.pt", "module.pt",
                             "sources/encoder.onnx", "sources/stored.npz"}) {
      const FakeHub hub;
      fetchLittleAtATime();
      const std::string whole = readFile(fixturePath(name));
      const std::string file = '/' + Path(name).filename().string();
      const std::string folder =
          Path(hub.files.write(file.substr(1), whole.substr(0, whole.size() * 9 / 10))).parent().string();
      QCOMPARE(differenceFor(hub.storage.url("/plain"), folder, file), "");
    }
  }

  void shardsComeFromAllPagesOfTheListing() {
    const FakeHub hub;
    nlohmann::json index;
    for (int shard = 1; shard <= 20; ++shard) {
      const std::string name = fmt::format("model-{:05}-of-00020.safetensors", shard);
      hub.files.write(name, safetensorsFile({{.name = fmt::format("w{}", shard)}}));
      index["weight_map"][fmt::format("w{}", shard)] = name;
    }
    const std::string folder =
        Path(hub.files.write("model.safetensors.index.json", index.dump())).parent().string();
    QCOMPARE(run({"info", FakeHub::kAddress, "--json"}), 0);
    QCOMPARE(json()["tensors"].size(), 20U);
    QCOMPARE(json()["bytes_fetched"].get<int64_t>(), hub.bytesSent());
    QCOMPARE(hub.storage.requests().size(), 20U);
    QCOMPARE(differenceFor(FakeHub::kAddress, folder, ""), "");
    QCOMPARE(differenceFor(hub.storage.url("/plain"), folder, "/model.safetensors.index.json"), "");
  }

  void severalModelsAreListedWithTheirSizes() {
    const FakeHub hub;
    for (const char* name : {"tiny-Q4.gguf", "Q8/tiny-00001-of-00002.gguf", "Q8/tiny-00002-of-00002.gguf"})
      hub.files.write(name, std::string(300, 'x'));
    QCOMPARE(run({"info", FakeHub::kAddress}), 2);
    QVERIFY_HAS(said(), "hf://org/model/tiny-Q4.gguf  300 B");
    QVERIFY_HAS(said(), "hf://org/model/Q8/tiny-00001-of-00002.gguf  600 B");
    QVERIFY(hub.storage.requests().empty());
  }

  void twoRowsOfAGigabyteCostLittle() {
    const FakeHub hub;
    writeHollowFile(hub.files, "model.safetensors", 65'536);
    QCOMPARE(run({"dump", FakeHub::kAddress, "large", "--slice", "65534:65536", "--json"}), 0);
    QCOMPARE(json()["values"].back().get<double>(), 7);
    QVERIFY2(hub.bytesSent() < 200'000, std::to_string(hub.bytesSent()).c_str());
  }

  void largeWorkNeedsTheFlag() {
    const FakeHub hub;
    writeHollowFile(hub.files, "model.safetensors", 16'384);
    writeHollowFile(hub.home, "local.safetensors", 16'384);
    const std::string there = FakeHub::kAddress;
    for (const std::vector<std::string>& arguments :
         std::vector<std::vector<std::string>>{{"stats", there},
                                               {"check", there},
                                               {"dump", there, "large"},
                                               {"channels", there, "large"},
                                               {"spectrum", there, "large"},
                                               {"compare", hub.home.path("local.safetensors"), there},
                                               {"edit", there, "-o", hub.home.path("copy.safetensors")}}) {
      QCOMPARE(run(arguments), 2);
      QVERIFY_HAS(said(), "needs to download 256 MiB; give --download");
    }
    QCOMPARE(run({"stats", there, "--match", "small"}), 0);
    QCOMPARE(run({"edit", there, "--keep", "small", "-o", hub.home.path("part.safetensors")}), 0);
    QVERIFY(hub.bytesSent() < 200'000);
    QCOMPARE(run({"stats", there, "--download", "--json"}), 0);
    QCOMPARE(json()["tensors"][1]["max"].get<double>(), 7);
    QVERIFY(hub.bytesSent() < (257 << 20));
    // It is all here now.
    QCOMPARE(run({"stats", there}), 0);
  }

  void anEqualFileIsNotDownloaded() {
    FakeHub hub;
    hub.files.write("a.safetensors", countingFile());
    hub.files.write("b.safetensors", countingFile());
    const std::string there = "hf://org/model/a.safetensors";
    for (const std::string& other :
         {hub.home.write("same.safetensors", countingFile()), std::string("hf://org/model/b.safetensors")}) {
      QCOMPARE(run({"compare", other, there, "--json"}), 0);
      QCOMPARE(json()["pairs"][0]["status"].get<std::string>().c_str(), "identical");
      QVERIFY(hub.bytesSent() < 200'000);
    }
    std::string changed = countingFile();
    changed.back() ^= 1;
    run({"compare", hub.home.write("changed.safetensors", changed), there, "--json"});
    QVERIFY(json()["pairs"][0]["status"] != "identical");
    QVERIFY(hub.bytesSent() > 1'000'000);
  }

  void aCopyOfAnAddressIsItsFileAndTheAddressIsNeverWritten() {
    const FakeHub hub;
    hub.files.write("model.safetensors", countingFile());
    QCOMPARE(run({"edit", FakeHub::kAddress, "-o", hub.home.path("copy.safetensors")}), 0);
    QVERIFY(readFile(hub.home.path("copy.safetensors")) == countingFile());
    QCOMPARE(run({"profile", FakeHub::kAddress}), 2);
    QCOMPARE(run({"edit", FakeHub::kAddress, "--in-place"}), 2);
  }

  void verifyingFindsBytesThatAreNotTheHubs() {
    FakeHub hub;
    hub.files.write("model.safetensors", countingFile());
    hub.meddleWithStorage([](const HttpRequest& /*request*/, HttpReply& reply) { reply.body.back() ^= 1; });
    QCOMPARE(run({"check", FakeHub::kAddress}), 1);
    QVERIFY_HAS(said(), "the Hub");
    hub.meddleWithStorage({});
    hub.restart();
    QCOMPARE(run({"check", FakeHub::kAddress}), 0);
  }

  void aDamagedDownloadIsNotEqualByItsHashEitherWay() {
    const FakeHub hub;
    std::string bytes = countingFile();
    hub.files.write("model.safetensors", bytes);
    const std::string blob = "hf/hub/models--org--model/blobs/" + sha256Of(bytes);
    bytes.back() ^= 1;
    const ModelPtr sound = openModel(FakeHub::kAddress);
    hub.home.write(blob, bytes);
    hub.restart();
    const ModelPtr damaged = openModel(FakeHub::kAddress);
    for (const ModelPair& models : {ModelPair{sound, damaged}, ModelPair{damaged, sound}}) {
      Comparison comparison = pairModels(models, {}, {});
      measureAndJudge(comparison, {});
      QCOMPARE(comparison.pairs.at(0).status(), PairStatus::Changed);
    }
  }

  void theCacheSparesADownloadUnlessItIsDamagedOrCleared() {
    const FakeHub hub;
    hub.files.write("model.safetensors", countingFile());
    const auto fetchedForStats = [&] {
      hub.restart();
      const int64_t before = hub.storage.bytesSent();
      run({"stats", FakeHub::kAddress, "--json"});
      return json()["tensors"][0]["mean"] == (512 * 512 - 1) / 2.0 ? hub.storage.bytesSent() - before : -1;
    };
    QCOMPARE(fetchedForStats(), std::ssize(countingFile()));
    QCOMPARE(fetchedForStats(), 0);
    const Path cached = localFiles().list(hub.home.path("cache/tensorloupe/ranges")).front();
    std::fstream(cached.string(), std::ios::in | std::ios::out | std::ios::binary).seekp(500'000) << "damage";
    QCOMPARE(fetchedForStats(), networkTuning().blockBytes);
    QCOMPARE(run({"cache", "--json"}), 0);
    QVERIFY(json()["bytes"] > 1'000'000);
    QCOMPARE(run({"cache", "--clear", "--json"}), 0);
    QVERIFY(json()["bytes"] == 0 && json()["freed"] > 1'000'000);
    QCOMPARE(fetchedForStats(), std::ssize(countingFile()));
  }

  void theCacheKeepsItsLimitAndWhatWasUsedLast() {
    const FakeHub hub;
    networkTuning().cacheBytes = 2'500'000;
    for (int number = 0; number < 4; ++number)
      hub.files.write(fmt::format("{}.safetensors", number), countingFile(static_cast<float>(number)));
    for (int number = 0; number < 4; ++number) {
      QTest::qSleep(20);
      QCOMPARE(run({"stats", fmt::format("hf://org/model/{}.safetensors", number)}), 0);
      QVERIFY(rangeCacheBytes() <= 2'500'000);
    }
    const int64_t before = hub.storage.bytesSent();
    QCOMPARE(run({"stats", "hf://org/model/3.safetensors"}), 0);
    QCOMPARE(hub.storage.bytesSent(), before);
  }

  void whatHuggingFaceHasDownloadedIsReadFromThere() {
    const FakeHub hub;
    hub.files.write("model.safetensors", countingFile());
    qputenv("HF_HUB_OFFLINE", "On");
    QCOMPARE(run({"info", FakeHub::kAddress}), 2);
    QVERIFY_HAS(said(), "not in the Hugging Face cache, and HF_HUB_OFFLINE");
    QCOMPARE(run({"info", hub.storage.url("/plain/model.safetensors")}), 2);
    const std::string store = "hf/hub/models--org--model/";
    const std::string blob = hub.home.write(store + "blobs/" + sha256Of(countingFile()), countingFile());
    hub.home.write(store + "refs/main", hub.commit());
    std::filesystem::create_directories(hub.home.path(store + "snapshots/" + hub.commit()));
    linkOrCopy(blob, hub.home.path(store + "snapshots/" + hub.commit() + "/model.safetensors"));
    QCOMPARE(run({"stats", FakeHub::kAddress}), 0);
    QVERIFY(hub.hub.requests().empty());
    qunsetenv("HF_HUB_OFFLINE");
    hub.restart();
    QCOMPARE(run({"stats", FakeHub::kAddress}), 0);
    QVERIFY(!hub.hub.requests().empty() && hub.storage.requests().empty());
  }

  void aCacheWithCopiesAndNoBlobsSparesTheDownload() {
    FakeHub hub;
    hub.files.write("model.safetensors", countingFile());
    const std::string copy = "hf/hub/models--org--model/snapshots/" + hub.commit() + "/model.safetensors";
    hub.home.write(copy, countingFile());
    QCOMPARE(run({"stats", FakeHub::kAddress}), 0);
    QVERIFY(hub.storage.requests().empty());
    // One that was not copied to its end is not the Hub's file.
    hub.home.write(copy, countingFile().substr(0, 1000));
    hub.restart();
    QCOMPARE(run({"stats", FakeHub::kAddress}), 0);
    QVERIFY(!hub.storage.requests().empty());
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::RemoteCommandTest)
#include "remote_command_test.moc"
