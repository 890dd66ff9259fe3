#include <QTest>

#include "model/writing/save/in_place.h"
#include "tests/support/edits.h"
#include "tests/support/models.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class SafetyTest : public QObject {
  Q_OBJECT

  using Kind = Edit::Kind;

  static Edits someEdit() { return {Edit::set("general.name", "new")}; }

  /// A lone file, a set beside other files, a folder that is there, and one that is not, each over an older
  /// output where there can be one.
  static std::vector<SavePlan> plansIn(const Folder& folder) {
    const std::string gguf = folder.write("chat.gguf", ChatGguf().bytes());
    const std::string llama = writeLlama(folder, llamaWeights());
    std::vector<SavePlan> plans;
    for (const auto& [source, name, bytes] : {std::tuple(gguf, "one.gguf", 0),
                                              {gguf, "set.gguf", 300},
                                              {llama, "old", 25'000},
                                              {llama, "new", 25'000}}) {
      const SaveOptions options{.path = folder.path(name),
                                .shardBytes = bytes > 0 ? std::optional(bytes) : std::nullopt,
                                .replacesOlder = true};
      if (name != std::string_view("new")) saveCopy(source, {}, options);
      plans.push_back(planSave(edit(source, someEdit()), options));
    }
    return plans;
  }

  /// Saves again and again, each time with `fail` one step later, until the save succeeds. Returns the steps
  /// that failed.
  static std::set<SaveStep> failAtEachStep(const SavePlan& plan, const Folder& folder,
                                           const std::function<void(std::stop_source&)>& fail) {
    const auto before = contentsOf(folder.path());
    std::set<SaveStep> failed;
    for (int steps = 0;; ++steps) {
      std::stop_source stop;
      SaveStep last{};
      try {
        save(plan, {stop.get_token()}, [&, left = steps](SaveStep step, const Path& /*path*/) mutable {
          if (left-- != 0) return;
          last = step;
          fail(stop);
        });
        return failed;
      } catch (const std::exception&) {
        failed.insert(last);
      }
      if (contentsOf(folder.path()) != before) return {};
    }
  }

private slots:
  void aFailureAtAnyStepLeavesAllAsItWas() {
    const Folder folder;
    for (const SavePlan& plan : plansIn(folder)) {
      QCOMPARE(failAtEachStep(plan, folder, [](std::stop_source& /*stop*/) { throw Error("the disk broke"); })
                   .size(),
               5);
      QCOMPARE(valueOf(*openModel(plan.pathOf(plan.files.back()).string()), "general.name"), "string new");
    }
    QVERIFY(!namesIn(folder.path()).contains(".part"));
  }

  void soDoesACancelUntilTheFilesMove() {
    const Folder folder;
    for (const SavePlan& plan : plansIn(folder))
      QCOMPARE(failAtEachStep(plan, folder, [](std::stop_source& stop) { stop.request_stop(); }).size(), 4);
  }

  void anIndexGoesFirstAndComesLast() {
    const Folder folder;
    std::string seen;
    save(plansIn(folder)[2], {}, [&](SaveStep step, const Path& /*path*/) {
      if (step == SaveStep::Move)
        seen += FileStamp::of(folder.path("old/model.safetensors.index.json")) ? 'y' : 'n';
    });
    QCOMPARE(seen, "ynnnnnnn");
  }

  void tooLittleRoomIsFoundFirst() {
    const Folder folder;
    const auto bytes = static_cast<int64_t>(2 * std::filesystem::space(folder.path()).available);
    const std::string header = safetensorsFile(
        fmt::format("{{\"w\": {{\"dtype\": \"U8\", \"shape\": [{0}], \"data_offsets\": [0, {0}]}}}}", bytes),
        "");
    const std::string source = folder.write("huge.safetensors", header);
    folder.writeAt("huge.safetensors", std::ssize(header) + bytes - 1, "x");
    QVERIFY(errorOf([&] {
              planSave(edit(source, {}), {.path = folder.path("copy.safetensors")});
            }).contains("free space"));
  }

  void aCopyThatReadsBackWrongIsNotPublished() {
    const Folder folder;
    const std::string source = folder.write("chat.gguf", ChatGguf().bytes());
    const auto errorWithSpoilt = [&](int64_t fromEnd, const Edits& edits, bool readsData) {
      return errorOf([&] {
        const SavePlan plan =
            planSave(edit(source, edits), {.path = folder.path("out.gguf"), .readsDataBack = readsData});
        save(plan, {}, [&](SaveStep step, const Path& path) {
          if (step == SaveStep::Sync)
            folder.writeAt(path.relativeTo(folder.path()).string(), plan.bytes() - fromEnd, "\x01");
        });
      });
    };
    QVERIFY(
        errorWithSpoilt(32, someEdit(), true).startsWith("output_norm.weight: the copy did not read back"));
    QVERIFY(errorWithSpoilt(32, {}, true).contains("did not read back"));
    QVERIFY(errorWithSpoilt(150, someEdit(), false).contains("did not read back"));
    QCOMPARE(namesIn(folder.path()), "chat.gguf");
    QCOMPARE(errorWithSpoilt(32, someEdit(), false), "");
  }

  void noSourceIsWrittenOverUnderAnyName() {
    const Folder folder;
    const std::string source = folder.write("chat.gguf", ChatGguf().bytes());
    const std::string donor = folder.write("donor.gguf", ChatGguf().bytes());
    const std::string llama = writeLlama(folder, llamaWeights());
    std::filesystem::create_hard_link(source, folder.path("hard.gguf"));
    // Windows has few links, but there the letter case gives a file other names.
    const char* otherName = kIsWindows ? "CHAT.Gguf" : "soft.gguf";
    const char* otherFolder = kIsWindows ? "LLAMA" : "linked";
    if (!kIsWindows) {
      std::filesystem::create_symlink(source, folder.path(otherName));
      std::filesystem::create_symlink(llama, folder.path(otherFolder));
    }
    const auto before = contentsOf(folder.path());
    for (const char* name : {"chat.gguf", otherName, "hard.gguf", "llama/../chat.gguf", "donor.gguf"})
      QVERIFY2(errorOf([&] {
                 saveCopy(source, {{Kind::TokenizerFrom, donor}},
                          {.path = folder.path(name), .replacesOlder = true});
               }).contains("is a source"),
               name);
    QVERIFY(errorOf([&] {
              saveCopy(llama, {},
                       {.path = folder.path(otherFolder), .shardBytes = 25'000, .replacesOlder = true});
            }).contains("is a source"));
    QVERIFY(errorOf([&] { saveCopy(source, {}, {.path = donor}); }).contains("--force"));
    QVERIFY(contentsOf(folder.path()) == before);
  }

  void aPrivateModelsCopyIsPrivate() {
    SKIP_WITHOUT_MODES();
    const Folder folder;
    const std::string source = folder.write("chat.gguf", ChatGguf().bytes());
    setMode(source, 0600);
    QCOMPARE(modeOf(saveCopy(source, someEdit(), {.path = folder.path("out.gguf")})), 0600);
  }

  void whatChangesMeanwhileIsRespected() {
    const Folder folder;
    const std::string source = folder.write("chat.gguf", ChatGguf().bytes());
    const auto errorAfterWriting = [&](const char* name) {
      return errorOf([&] {
        save(planSave(edit(source, someEdit()), {.path = folder.path("out.gguf")}), {},
             [&](SaveStep step, const Path& /*path*/) {
               if (step == SaveStep::Sync) folder.write(name, ChatGguf{.chatTemplate = ""}.bytes());
             });
      });
    };
    QVERIFY(errorAfterWriting("chat.gguf").contains("changed on disk"));
    QCOMPARE(namesIn(folder.path()), "chat.gguf");
    QVERIFY(errorAfterWriting("out.gguf").contains("exists"));
  }

  void damageIsNeverCopiedIntoASoundFile() {
    const Folder folder;
    const std::string whole = ChatGguf().bytes();
    const std::string cut = folder.write("cut.gguf", whole.substr(0, whole.size() - 30));
    const SaveOptions options{.path = folder.path("out.gguf")};
    QVERIFY(errorOf([&] {
              saveCopy(cut, {}, options);
            }).startsWith("output_norm.weight cannot be saved: the file ends"));
    QVERIFY(errorOf([&] {
              saveCopy(folder.write("odd.gguf", ggufFile({}, {{"w", 999}})), {}, options);
            }).contains("not known"));
    const std::string shard = folder.write("m-00001-of-00002.safetensors", safetensorsFile({{"a"}}));
    QVERIFY(errorOf([&] { saveCopy(shard, {}, {.path = folder.path("out")}); }).contains("is missing"));
    const std::string blob = folder.write("sha256-" + std::string(64, 'a'), whole);
    QVERIFY(errorOf([&] { saveCopy(blob, {}, options); }).contains("checksum"));
    std::string zip = readFile(fixturePath("views.pt"));
    zip.at(openModel(fixturePath("views.pt"))->stored()->tensors.front().offset.value_or(0)) ^= 1;
    QVERIFY(errorOf([&] {
              saveCopy(folder.write("m.pt", zip), {}, {.path = folder.path("m.safetensors")});
            }).contains("checksum"));
    QCOMPARE(namesOf(*openModel(saveCopy(cut, {{Kind::Drop, "output_norm.*"}}, options))->stored()),
             "token_embd.weight");
  }

  void inPlaceChangesJustTheValuesAndCanBeUndone() {
    const Folder folder;
    const std::string path =
        folder.write("chat.gguf", ChatGguf{.eos = 70'000, .lastType = 1, .ropeBase = 0.1F}.bytes());
    const std::string before = readFile(path);
    const InPlacePlan plan = planInPlace(edit(path, {Edit::set("tokenizer.ggml.eos_token_id", "1"),
                                                     Edit::set("tokenizer.ggml.eos_token_id", "2"),
                                                     {Kind::TokenType, "2=control"},
                                                     Edit::set("llama.rope.freq_base", "5e5")}));
    overwrite(plan);
    QCOMPARE(readFile(path), ChatGguf().bytes());
    QVERIFY(!errorOf([&] { overwrite(plan); }).isEmpty());
    overwrite(planInPlace(edit(path, plan.edited.undoing)));
    QCOMPARE(readFile(path), before);
  }

  void inPlaceIsOnlyForFixedWidthsInFilesOfTheirOwn() {
    const Folder folder;
    const std::string path = folder.write("chat.gguf", ChatGguf().bytes());
    for (const Edit& each : {Edit::set("general.architecture", "gemma"),
                             Edit::set("llama.block_count:i32", "1"), Edit::set("llama.context_length", "1"),
                             Edit::set("tokenizer.ggml.token_type", "[1]"), Edit{Kind::Drop, "output*"}})
      QVERIFY2(errorOf([&] { planInPlace(edit(path, {each})); }).contains("cannot be changed in place"),
               each.value.c_str());
    SKIP_WITHOUT_LINKS();
    for (const char* prefix : {"blobs/", "blobs/sha256-"}) {
      const std::string blob = folder.write(prefix + std::string(64, 'a'), ChatGguf().bytes());
      removeEntry(path);
      std::filesystem::create_symlink(blob, path);
      QVERIFY(errorOf([&] {
                planInPlace(edit(path, {Edit::set("llama.block_count", "1")}));
              }).contains("its hash"));
    }
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::SafetyTest)
#include "safety_test.moc"
