// Saves into folders that hold other things.

#include <sys/stat.h>
#include <QTest>
#include <future>

#include "model/base/io/folder_lock.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"
#include "tests/support/edits.h"
#include "tests/support/remote_model.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class NeighboursTest : public QObject {
  Q_OBJECT

  using Contents = std::map<std::string, std::string>;

  /// Twelve tensors of 256 bytes.
  static std::string weightsOf(float value) {
    std::vector<StoredTensor> tensors(12);
    for (int number = 0; StoredTensor & tensor : tensors)
      tensor = {fmt::format("w{}", number++), "F32", {64}, bytesOf(std::vector(64, value))};
    return safetensorsFile(tensors);
  }
  static std::string jsonOf(std::string_view owner) { return fmt::format(R"({{"owner": "{}"}})", owner); }

  static Contents model(std::string_view owner, float value = 1) {
    return {{"model.safetensors", weightsOf(value)}, {"config.json", jsonOf(owner)}};
  }
  static Contents tokenizer(std::string_view owner) {
    return {{"vocab.txt", std::string(owner)}, {"tokenizer_config.json", jsonOf(owner)}};
  }
  static Contents adapter(std::string_view owner) {
    return {{"adapter_model.safetensors",
             safetensorsFile({{"q.lora_A.weight", "F32", {1, 1}}, {"q.lora_B.weight", "F32", {1, 1}}},
                             jsonOf(owner))},
            {"adapter_config.json", jsonOf(owner)}};
  }

  /// Returns the path of the subfolder.
  static std::string write(const Folder& folder, const std::string& name,
                           std::initializer_list<Contents> groups) {
    for (const Contents& group : groups)
      for (const auto& [file, bytes] : group) folder.write(fmt::format("{}/{}", name, file), bytes);
    return folder.path(name);
  }

  static SaveOptions forced(const std::string& path) { return {.path = path, .replacesOlder = true}; }

  static QString namesOfFiles(const std::vector<Path>& paths) {
    QStringList names;
    for (const Path& path : paths) names << QString::fromStdString(path.filename().string());
    return names.join(' ');
  }

  /// A model, an adapter or neither, with some of what else folders hold.
  static Contents randomContents(Random& random, const std::string& owner, std::span<const Contents> extras) {
    Contents contents;
    const auto sometimes = [&](Contents more) {
      if (random.between(0, 2) == 0) contents.merge(more);
    };
    sometimes(tokenizer(owner));
    sometimes({{"chat_template.jinja", owner}});
    sometimes({{"README.md", owner}});
    sometimes({{"generation_config.json", jsonOf(owner)}});
    for (const Contents& extra : extras) sometimes(extra);
    return contents;
  }

private slots:
  void initTestCase() { ::umask(022); }

  void anAdapterLeavesTheBasesFilesAlone() {
    const Folder folder;
    const std::string out =
        write(folder, "out", {model("base"), tokenizer("base"), adapter("old"), {{"README.md", "base"}}});
    Contents expected = contentsOf(out);
    saveCopy(write(folder, "new", {adapter("new"), tokenizer("base"), {{"README.md", "new"}}}), {},
             forced(out));
    for (const auto& [name, bytes] : adapter("new")) expected[name] = bytes;
    QVERIFY(contentsOf(out) == expected);

    const std::string other = write(folder, "other", {adapter("other"), tokenizer("other")});
    QVERIFY_HAS(errorOf([&] { saveCopy(other, {}, forced(out)); }), "belongs to model.safetensors");
    QVERIFY(contentsOf(out) == expected);
  }

  void aModelIsNotSavedUnderAnAdapterOrOverAnothersConfig() {
    const Folder folder;
    const std::string source = write(folder, "new", {model("new")});
    const std::string withAdapter = write(folder, "a", {adapter("a")});
    const std::string withOther =
        write(folder, "b", {{{"other.safetensors", weightsOf(2)}, {"config.json", "{}"}}});
    const Contents before = contentsOf(folder.path());
    QVERIFY_HAS(errorOf([&] { saveCopy(source, {}, forced(withAdapter)); }), "on top of the copy");
    QVERIFY_HAS(errorOf([&] { saveCopy(source, {}, forced(withOther)); }), "belongs to other.safetensors");
    QVERIFY(contentsOf(folder.path()) == before);
  }

  void norIsItUnderTheNameOfAFile() {
    const Folder folder;
    const std::string out = write(folder, "a", {adapter("a")}) + "/model.safetensors";
    QVERIFY_HAS(errorOf([&] { saveCopy(write(folder, "new", {model("new")}), {}, forced(out)); }),
                "on top of the copy");
  }

  void aVariantDoesNotTakeThePlainModelsConfig() {
    const Folder folder;
    const Contents variant{{"model.fp16.safetensors", weightsOf(2)}, {"config.json", jsonOf("variant")}};
    const std::string source = write(folder, "new", {variant});
    for (const std::string& out :
         {write(folder, "a", {model("a")}), write(folder, "b", {variant, model("b")})})
      QVERIFY_HAS(errorOf([&] { saveCopy(source, {}, forced(out)); }), "belongs to model.safetensors");
    QVERIFY_HAS(errorOf([&] { saveCopy(folder.path("a"), {}, forced(source)); }),
                "belongs to model.fp16.safetensors");
  }

  void theShardsOfAVariantKeepItsName() {
    const Folder folder;
    const std::string source = write(folder, "m", {{{"model.fp16.safetensors", weightsOf(2)}}});
    saveCopy(source, {}, {.path = folder.path("out"), .shardBytes = 2500});
    QCOMPARE(namesIn(folder.path("out")),
             "model.fp16-00001-of-00002.safetensors "
             "model.fp16-00002-of-00002.safetensors model.safetensors.index.fp16.json");
    saveCopy(folder.path("out"), {}, {.path = folder.path("joined"), .joins = true});
    QCOMPARE(namesIn(folder.path("joined")), "model.fp16.safetensors");
  }

  void theOlderModulesOfASentenceTransformerGo() {
    const Folder folder;
    const std::string source = write(
        folder, "new",
        {model("new"), {{"modules.json", R"([{"path": "2_Dense"}])"}, {"2_Dense/pytorch_model.bin", "new"}}});
    const std::string out =
        write(folder, "out",
              {model("old"),
               {{"modules.json", R"([{"path": "2_Dense"}, {"path": "3_Dense"}, {"path": "../new"}])"},
                {"2_Dense/model.safetensors", weightsOf(2)},
                {"3_Dense/config.json", "{}"},
                {"3_Dense/notes.txt", "mine"},
                {"custom_generate/generate.py", "older"},
                {"tokenizer.model.v3", "older"}}});
    saveCopy(source + "/model.safetensors", {}, forced(out));
    QCOMPARE(namesIn(out), "2_Dense 2_Dense/pytorch_model.bin 3_Dense 3_Dense/notes.txt config.json "
                           "custom_generate model.safetensors modules.json");
  }

  void theRefusalNamesEveryFileThatWouldGo() {
    const Folder folder;
    const std::string source = write(folder, "new", {model("new")});
    const std::string out = folder.path("out");
    saveCopy(source, {}, {.path = out, .shardBytes = 400});
    folder.write("out/tokenizer.model", "the only copy");
    const QString refusal = errorOf([&] { planSave(edit(source, {}), {.path = out}); });
    const Contents before = contentsOf(out);
    QCOMPARE(before.size(), 15U);
    for (const auto& [name, bytes] : before) QVERIFY_HAS(refusal, QString::fromStdString(name));
    const SavePlan plan = planSave(edit(source, {}), forced(out));
    QCOMPARE(namesOfFiles(plan.replaced()), "config.json");
    QCOMPARE(plan.removed().size(), 14U);
  }

  void nothingIsLeftThatWouldOverruleTheCopy() {
    const Folder folder;
    const std::string source = write(folder, "new", {model("new"), tokenizer("new")});
    const std::string out = write(folder, "out",
                                  {{{"pytorch_model.bin", "older weights"},
                                    {"config.json", "{}"},
                                    {"generation_config.json", "{}"},
                                    {"Chat_Template.jinja", "older"},
                                    {"additional_chat_templates/tools.jinja", "older"},
                                    {"preprocessor_config.json", "{}"}}});
    saveCopy(source, {}, forced(out));
    QCOMPARE(namesIn(out), "additional_chat_templates config.json model.safetensors preprocessor_config.json "
                           "pytorch_model.bin tokenizer_config.json vocab.txt");
  }

  void aLoneFileTakesThePlaceOfShardsOnlyWhereALoaderChooses() {
    const Folder folder;
    const std::string source = folder.write("source.safetensors", weightsOf(1));
    for (const std::string stem : {"diffusion_pytorch_model", "backup"}) {
      std::filesystem::create_directory(folder.path(stem));
      const std::string path = folder.path(fmt::format("{0}/{0}.safetensors", stem));
      saveCopy(source, {}, {.path = path, .shardBytes = 2000});
      QCOMPARE(planSave(edit(source, {}), forced(path)).removed().size(), stem == "backup" ? 0U : 3U);
    }
  }

  void shardsGoByTheirIndexUnlessAnotherListsThem() {
    const Folder folder;
    const std::string source = write(folder, "new", {model("new")});
    const std::string index = R"({"weight_map": {"w0": "part.safetensors"}})";
    const std::string out =
        write(folder, "out", {{{"model.safetensors.index.json", index}, {"part.safetensors", weightsOf(2)}}});
    QCOMPARE(namesOfFiles(planSave(edit(source, {}), forced(out)).removed()),
             "model.safetensors.index.json part.safetensors");
    folder.write("out/other.safetensors.index.json", index);
    QVERIFY_HAS(errorOf([&] { saveCopy(source, {}, forced(out)); }),
                "belongs to other.safetensors.index.json");
  }

  void everyFileThatIsNotNamedKeepsItsBytes() {
    const std::vector<Contents> others{
        {{"notes.txt", "mine"}},
        {{"model.fp16.safetensors", weightsOf(3)}},
        {{"other.safetensors", weightsOf(4)}},
        {{"pytorch_model.bin", "pickled"}},
        {{"model.gguf", ChatGguf().bytes()}},
        {{"runs/config.json", "{}"}, {"runs/model.safetensors", weightsOf(5)}}};
    Random random;
    int saved = 0;
    int refused = 0;
    for (int round = 0; round < 300; ++round) {
      const Folder folder;
      const bool isAdapter = random.between(0, 2) == 0;
      const bool hasModel = random.between(0, 1) == 0;
      const bool hasAdapter = random.between(0, 3) == 0;
      const std::string source = write(
          folder, "new", {isAdapter ? adapter("new") : model("new", 9), randomContents(random, "new", {})});
      const std::string out = folder.path("out");
      if (hasModel)
        saveCopy(write(folder, "old", {model("old")}), {},
                 {.path = out, .shardBytes = random.between(1, 5) * 1000});
      write(
          folder, "out",
          {{{"keep", ""}}, hasAdapter ? adapter("old") : Contents(), randomContents(random, "old", others)});
      SaveOptions options = forced(out);
      if (!isAdapter) options.shardBytes = random.between(1, 5) * 1000;

      const Contents before = contentsOf(out);
      std::optional<SavePlan> plan;
      if (!errorOf([&] { save(plan.emplace(planSave(edit(source, {}), options))); }).isEmpty() || !plan) {
        QVERIFY(contentsOf(out) == before);
        ++refused;
        continue;
      }
      ++saved;
      const Contents after = contentsOf(out);
      for (const auto& [name, bytes] : before) {
        const bool isKept = after.contains(name) && after.at(name) == bytes;
        const bool isNamed = std::ranges::count(plan->older, Path(out) / name) > 0;
        QVERIFY2(isKept || isNamed, fmt::format("round {} lost {} unnamed", round, name).c_str());
        const bool isOfOther =
            std::ranges::any_of(others, [&](const Contents& each) { return each.contains(name); });
        const bool isOfBase = isAdapter && hasModel && !name.starts_with("adapter_");
        const bool isOfAdapter = !isAdapter && name.starts_with("adapter_");
        QVERIFY2(isKept || !(isOfOther || isOfBase || isOfAdapter),
                 fmt::format("round {} took {}", round, name).c_str());
      }
      if (!isAdapter)
        QCOMPARE(
            allValues(*tensorNamed(*openModel(plan->pathOf(plan->files.back()).string())->stored(), "w11"))
                .back(),
            9);
    }
    QVERIFY2(saved > 150 && refused > 30, fmt::format("{} saved, {} refused", saved, refused).c_str());
  }

  void aCopyNeverHidesItsSource() {
    const Folder folder;
    const Edits part{{Edit::Kind::Keep, "w0"}};
    const std::string shards = folder.path("shards");
    saveCopy(write(folder, "m", {model("m")}), {}, {.path = shards, .shardBytes = 2000});
    const std::string pickled =
        write(folder, "pickled", {{{"pytorch_model.bin", readFile(fixturePath("views.pt"))}}});
    const std::string arrays =
        write(folder, "arrays", {{{"w0.npy", npyFile({1}, {1.F})}, {"sub/w1.npy", npyFile({1}, {2.F})}}});
    const std::string link = folder.path("latest.bin");
    linkOrCopy(pickled + "/pytorch_model.bin", link);
    const Contents before = contentsOf(folder.path());
    QVERIFY_HAS(errorOf([&] { saveCopy(shards, part, forced(shards + "/model.safetensors")); }),
                "is a source");
    const Edits cast{{Edit::Kind::Cast, "F16"}};
    for (const std::string& source : {pickled, kIsWindows ? pickled : link})
      QVERIFY_HAS(errorOf([&] { saveCopy(source, cast, forced(pickled + "/model.safetensors")); }),
                  "instead of its source");
    QVERIFY_HAS(errorOf([&] { saveCopy(arrays, part, forced(arrays + "/sub/all.safetensors")); }),
                "part of the source");
    QVERIFY(contentsOf(folder.path()) == before);
    // A plain conversion stands for the same model.
    saveCopy(pickled, {}, {.path = pickled + "/model.safetensors"});
    QCOMPARE(namesIn(pickled), "model.safetensors pytorch_model.bin");
  }

  void aSaveThatIsOvertakenLeavesTheOtherWhole() {
    for (const SaveStep when : {SaveStep::ReadBack, SaveStep::Move}) {
      const Folder folder;
      const std::string out = folder.path("out");
      const auto planOf = [&](const char* name, int64_t shardBytes) {
        return planSave(edit(write(folder, name, {model(name)}), {}),
                        {.path = out, .shardBytes = shardBytes, .replacesOlder = true});
      };
      const SavePlan slow = planOf("slow", 1000);
      const SavePlan quick = planOf("quick", 2000);
      Contents ofQuick;
      const auto overtake = [&](SaveStep step, const Path& /*path*/) {
        if (step != when || !ofQuick.empty()) return;
        save(quick);
        ofQuick = contentsOf(out);
      };
      QVERIFY_HAS(errorOf([&] { save(slow, {}, overtake); }), "did not when the save began");
      QVERIFY(contentsOf(out) == ofQuick);
    }
  }

  void aSaveWaitsWhileAnotherMovesItsFiles() {
    const Folder folder;
    const std::string out = write(folder, "out", {model("old")});
    const SavePlan plan = planSave(edit(write(folder, "new", {model("new")}), {}), forced(out));
    std::optional<FolderLock> lock(out);
    std::atomic<bool> isWritten = false;
    std::atomic<bool> hasMoved = false;
    auto saving = std::async(std::launch::async, [&] {
      save(plan, {}, [&](SaveStep step, const Path& /*path*/) {
        if (step == SaveStep::ReadBack) isWritten = true;
        if (step == SaveStep::Move) hasMoved = true;
      });
    });
    QTRY_VERIFY(isWritten);
    QTest::qSleep(200);
    const bool movedUnderLock = hasMoved;
    lock.reset();
    saving.get();
    QVERIFY(!movedUnderLock);
    QVERIFY(contentsOf(out) == model("new"));
  }

  void aCopyIsNoMorePublicThanItsSource() {
    SKIP_WITHOUT_MODES();
    const Folder folder;
    const std::string source =
        write(folder, "m", {model("m"), {{"private.json", "{}"}, {"1_Pooling/config.json", "{}"}}});
    for (const auto& [name, mode] :
         {std::pair("private.json", 0600), {"config.json", 0640}, {"1_Pooling", 0700}})
      setMode(source + '/' + name, mode);
    const std::string out = folder.path("out");
    const Edits newSetting{Edit::set("config.json: owner", "new")};
    for (int round = 0; round < 2; ++round) {
      saveCopy(source, newSetting, forced(out));
      for (const auto& [name, mode] : {std::pair("", 0755),
                                       {"model.safetensors", 0644},
                                       {"private.json", 0600},
                                       {"config.json", 0640},
                                       {"1_Pooling", 0700}})
        QCOMPARE(modeOf(out + '/' + name), mode);
      // What it replaces must not make it more public.
      setMode(out + "/private.json", 0666);
    }

    setMode(source, 0700);
    saveCopy(source, {}, {.path = folder.path("closed")});
    QCOMPARE(modeOf(folder.path("closed")), 0700);
    QCOMPARE(modeOf(saveCopy(source, {}, {.path = out + "/alone.safetensors"})), 0600);
    QCOMPARE(modeOf(saveCopy(source, {}, {.path = source + "/beside.safetensors"})), 0644);
  }

  void aPrivateFolderFurtherUpCountsToo() {
    SKIP_WITHOUT_MODES();
    const Folder folder;
    setMode(folder.path(), 0755);
    const std::string source = write(folder, "closed/unet", {model("m")});
    setMode(folder.path("closed"), 0700);
    QCOMPARE(modeOf(saveCopy(source, {}, {.path = folder.path("alone.safetensors")})), 0600);
    saveCopy(source, {}, {.path = folder.path("outside")});
    QCOMPARE(modeOf(folder.path("outside")), 0700);
    saveCopy(source, {}, {.path = folder.path("closed/inside")});
    QCOMPARE(modeOf(folder.path("closed/inside")), 0755);
  }

  void aJoinedCopyIsAsPrivateAsAnyShard() {
    SKIP_WITHOUT_MODES();
    const Folder folder;
    const std::string shards = folder.path("shards");
    saveCopy(write(folder, "m", {model("m")}), {}, {.path = shards, .shardBytes = 2500});
    setMode(shards + "/model-00002-of-00002.safetensors", 0600);
    QCOMPARE(modeOf(saveCopy(shards, {}, {.path = folder.path("joined.safetensors")})), 0600);
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::NeighboursTest)
#include "neighbours_test.moc"
