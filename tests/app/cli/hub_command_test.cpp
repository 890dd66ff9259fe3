// What the commands do when a server sends wrong bytes, is down or busy, or lists no files.

#include <QTest>

#include "model/base/io/user_folders.h"
#include "model/base/text/text.h"
#include "model/reading/remote/settings.h"
#include "tests/support/command_runner.h"
#include "tests/support/edits.h"
#include "tests/support/remote_model.h"

namespace loupe::test {

class HubCommandTest : public QObject, CommandRunner {
  Q_OBJECT

  static constexpr const char* kConfig = R"({"eos_token_id": 2})";

  QString said() const { return QString::fromStdString(printed()); }

  static void putInHuggingFaceCache(const FakeHub& hub, const std::string& name, const std::string& bytes) {
    hub.home.write("hf/hub/models--org--model/refs/main", hub.commit());
    hub.home.write(fmt::format("hf/hub/models--org--model/snapshots/{}/{}", hub.commit(), name), bytes);
  }

  /// Returns the bytes of its module's weights.
  static std::string writeSentenceTransformer(const Folder& folder) {
    std::string ofModule = safetensorsFile({{"linear.weight", "F32", {2}, bytesOf(1.F) + bytesOf(2.F)}});
    folder.write("model.safetensors", safetensorsFile({{"w"}}));
    folder.write("config.json", "{}");
    folder.write("modules.json", R"([{"path": "2_Dense"}])");
    folder.write("2_Dense/model.safetensors", ofModule);
    return ofModule;
  }

private slots:
  void aSideFileWithAnotherHashIsNotKept() {
    // The one has git's hash, and the other a SHA-256.
    for (const std::string name : {"config.json", "vocab.txt"}) {
      FakeHub hub;
      hub.files.write("model.safetensors", countingFile());
      hub.files.write(name, kConfig);
      const auto spoil = [name](const HttpRequest& request, HttpReply& reply) {
        if (request.target.ends_with(name)) std::ranges::replace(reply.body, '2', '7');
      };
      hub.meddleWithHub(spoil);
      hub.meddleWithStorage(spoil);
      QCOMPARE(run({"check", FakeHub::kAddress, "--headers-only"}), 2);
      QVERIFY_HAS(said(), "does not have the hash that the Hub lists");
      hub.meddleWithHub({});
      hub.meddleWithStorage({});
      hub.restart();
      QCOMPARE(run({"edit", FakeHub::kAddress, "-o", hub.home.path("out")}), 0);
      QCOMPARE(readFile(hub.home.path("out/" + name)), kConfig);
    }
  }

  void blocksOfTwoVersionsAreNeverMixed() {
    FakeHub hub;
    hub.files.write("model.safetensors", countingFile());
    QCOMPARE(run({"info", FakeHub::kAddress}), 0);
    // The header is in the cache now, so the next program sees only replies with the new tag.
    hub.restart();
    hub.meddleWithStorage(
        [](const HttpRequest& /*request*/, HttpReply& reply) { reply.headers["ETag"] = "other"; });
    QCOMPARE(run({"stats", FakeHub::kAddress}), 2);
    QVERIFY_HAS(said(), "changed on its server");
    hub.restart();
    const int64_t before = hub.storage.bytesSent();
    QCOMPARE(run({"stats", FakeHub::kAddress}), 0);
    QCOMPARE(hub.storage.bytesSent() - before, std::ssize(countingFile()));
  }

  void aCopySaysWhenNoHashVouchesForIt() {
    const FakeHub hub;
    writeHollowFile(hub.files, "model.safetensors", 16);
    const auto isSaidUnverified = [&](std::vector<std::string> words) {
      words.insert(words.end(), {"-o", hub.home.path("copy.safetensors"), "--force"});
      return run(words) == 0 && said().contains("not verified");
    };
    QVERIFY(isSaidUnverified({"edit", FakeHub::kAddress, "--keep", "small"}));
    QVERIFY(isSaidUnverified({"edit", FakeHub::kAddress, "--no-verify"}));
    QVERIFY(isSaidUnverified({"edit", hub.storage.url("/plain/model.safetensors")}));
    QVERIFY(!isSaidUnverified({"edit", FakeHub::kAddress}));
    // All of the file is here by now.
    QVERIFY(!isSaidUnverified({"edit", FakeHub::kAddress, "--keep", "small"}));
  }

  void anUnpackedCopyIsVerified() {
    FakeHub hub;
    hub.files.write("model.safetensors",
                    safetensorsFile({{"m.weight", "F8_E4M3", {1, 2}, "88"}, {"m.weight_scale"}}));
    hub.meddleWithStorage([](const HttpRequest& /*request*/, HttpReply& reply) { reply.body.back() ^= 1; });
    QCOMPARE(run({"edit", FakeHub::kAddress, "--unpack", "-o", hub.home.path("copy.safetensors")}), 2);
    QVERIFY_HAS(said(), "fails its checksum");
  }

  void theWeightsOfAModuleAreVerifiedToo() {
    FakeHub hub;
    const std::string ofModule = writeSentenceTransformer(hub.files);
    hub.meddleWithStorage([&](const HttpRequest& /*request*/, HttpReply& reply) {
      if (std::ssize(reply.body) == std::ssize(ofModule)) reply.body.back() ^= 1;
    });
    const std::vector<std::string> command{"edit", FakeHub::kAddress + std::string("/model.safetensors"),
                                           "-o", hub.home.path("out")};
    QCOMPARE(run(command), 2);
    QVERIFY_HAS(said(), "2_Dense/model.safetensors does not have the hash");
    hub.meddleWithStorage({});
    hub.restart();
    QCOMPARE(run(command), 0);
    QCOMPARE(readFile(hub.home.path("out/2_Dense/model.safetensors")), ofModule);
  }

  void aPlainServerIsAskedForTheFilesOfModules() {
    const FakeHub hub;
    const std::string ofModule = writeSentenceTransformer(hub.files);
    QCOMPARE(run({"edit", hub.storage.url("/plain/model.safetensors"), "-o", hub.home.path("out/")}), 0);
    QCOMPARE(readFile(hub.home.path("out/2_Dense/model.safetensors")), ofModule);
  }

  void anExportedArraySaysThatItIsNotVerified() {
    const FakeHub hub;
    hub.files.write("model.safetensors", safetensorsFile({{"w"}}));
    QCOMPARE(run({"dump", FakeHub::kAddress, "w", "--npy", hub.home.path("w.npy")}), 0);
    QVERIFY_HAS(said(), "not verified");
  }

  void aTagNamesOneGguf() {
    const FakeHub hub;
    for (const char* name : {"m-Q8_0.gguf", "m-BF16.gguf", "m.f16.gguf", "mmproj-F16.gguf", "m-Q4_K_M.gguf",
                             "m-UD-Q4_K_M.gguf", "Q2_K/m-00001-of-00002.gguf", "Q2_K/m-00002-of-00002.gguf"})
      hub.files.write(name, ggufFile({}, {{name}}));
    for (const auto& [tag, name] :
         {std::pair{"Q8_0", "m-Q8_0.gguf"}, {"F16", "m.f16.gguf"}, {"q2_k", "Q2_K/m-00001-of-00002.gguf"}})
      QCOMPARE(namesOf(*openModel(fmt::format("{}:{}", FakeHub::kAddress, tag))->stored()), name);
    QCOMPARE(run({"info", "hf://org/model:Q4_K"}), 2);
    QVERIFY(said().contains("no GGUF has the tag") && said().contains("m-BF16.gguf"));
    QCOMPARE(run({"info", "hf://org/model:Q4_K_M"}), 2);
    QVERIFY(said().contains("m-UD-Q4_K_M.gguf") && !said().contains("m-BF16.gguf"));
    QCOMPARE(run({"info", "hf.co/org/model:Q8_0"}), 0);
  }

  void theSnapshotServesWhileTheHubIsDown() {
    FakeHub hub;
    hub.meddleWithHub([](const HttpRequest& /*request*/, HttpReply& reply) { reply = {503}; });
    putInHuggingFaceCache(hub, "config.json", kConfig);
    QCOMPARE(run({"info", FakeHub::kAddress}), 2);
    QVERIFY_HAS(said(), "status 503");
    putInHuggingFaceCache(hub, "model.safetensors", countingFile());
    QCOMPARE(run({"stats", FakeHub::kAddress}), 0);
    QVERIFY_HAS(said(), "may be out of date");
    // A refusal is an answer.
    hub.restart();
    hub.meddleWithHub([](const HttpRequest& /*request*/, HttpReply& reply) { reply = {401}; });
    QCOMPARE(run({"info", FakeHub::kAddress}), 2);
  }

  void variablesInTheCachesPathAreExpanded() {
    const FakeHub hub;
    qputenv("LOUPE_PLACE", "/data");
    qputenv("HF_HOME", "${LOUPE_PLACE}/$LOUPE_UNSET");
    QCOMPARE(huggingFaceCache().value_or("").tidied(), Path("/data/$LOUPE_UNSET/hub"));
    qputenv("HF_HUB_CACHE", "$LOUPE_PLACE/cache$");
    QCOMPARE(huggingFaceCache().value_or(""), Path("/data/cache$/"));
  }

  void aRateLimitIsWaitedOutAndSaid() {
    FakeHub hub;
    hub.files.write("model.safetensors", countingFile());
    // Five minutes then take 1.2 seconds.
    networkTuning().firstRetry = std::chrono::milliseconds(4);
    hub.meddleWithHub([isFirst = true](const HttpRequest& /*request*/, HttpReply& reply) mutable {
      if (std::exchange(isFirst, false)) reply = {429, {{"RateLimit", R"("api";r=0;t=299)"}}};
    });
    QCOMPARE(run({"info", FakeHub::kAddress}), 0);
    QCOMPARE(said().count("Waiting 1 s, as 127.0.0.1"), 1);
  }

  void aPlainServerIsAskedForTheSideFiles() {
    FakeHub hub;
    hub.files.write("m/model.safetensors", countingFile());
    for (const char* name : {"m/config.json", "m/merges.txt"}) hub.files.write(name, kConfig);
    hub.meddleWithStorage([](const HttpRequest& request, HttpReply& reply) {
      if (!request.target.ends_with("?key=a/b")) reply = {403};
      if (reply.status == 404) reply = {200, {}, "<!DOCTYPE html><p>Welcome"};
    });
    const std::string url = hub.storage.url("/plain/m/model.safetensors?key=a/b");
    QCOMPARE(valueOf(*openModel(url), "config.json: eos_token_id"), "number 2");
    QCOMPARE(run({"edit", url, "-o", hub.home.path("out")}), 0);
    QVERIFY(contentsOf(hub.home.path("out")) == contentsOf(hub.files.path("m")));

    hub.restart();
    hub.meddleWithStorage([](const HttpRequest& request, HttpReply& reply) {
      if (containsAny(request.target, "/config.json")) reply = {500};
    });
    QCOMPARE(run({"info", url}), 0);
    QVERIFY_HAS(said(), "config.json could not be looked for");
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::HubCommandTest)
#include "hub_command_test.moc"
