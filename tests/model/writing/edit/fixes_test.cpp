#include <QTest>
#include "model/answers/compare/pair/pairing.h"
#include "model/answers/compare/results/comparison.h"
#include "model/answers/health/value_check.h"
#include "model/base/text/text.h"
#include "tests/support/edits.h"
#include "tests/support/models.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class FixesTest : public QObject {
  Q_OBJECT

  Folder folder_;

  static Edits fixesIn(const std::vector<Finding>& findings) {
    Edits all;
    for (const FindingGroup& group : groupFindings(findings))
      std::ranges::move(group.fixes(), std::back_inserter(all));
    return all;
  }

  /// Saves the model with its fixes, after which the code must be gone. Returns the copy.
  ModelPtr mend(const std::string& path, std::string_view code, const std::string& name) const {
    const auto count = [&](const ModelPtr& model) {
      return std::ranges::count(examine(model).findings, code,
                                [](const Finding& each) { return each.code.name; });
    };
    const Edits fixes = fixesIn(examine(openModel(path)).findings);
    ModelPtr copy = openModel(saveCopy(path, fixes, {.path = folder_.path(name)}));
    if (count(openModel(path)) == 0 || count(edit(path, fixes).model) > 0 || count(copy) > 0)
      QTest::qFail(fmt::format("{} was not found, or not mended", code).c_str(), __FILE__, __LINE__);
    return copy;
  }

private slots:
  void anIdBecomesTheTemplatesEndOfTurn() {
    QCOMPARE(valueOf(*mend(folder_.write("a.gguf", ChatGguf{.eos = 9}.bytes()), "bad_token_id", "a2.gguf"),
                     "tokenizer.ggml.eos_token_id"),
             "u32 2");
    QCOMPARE(valueOf(*mend(folder_.write("b.gguf", ChatGguf{.eos = 1}.bytes()), "no_stop_token", "b2.gguf"),
                     "tokenizer.ggml.eos_token_id"),
             "u32 2");
  }

  void withNothingToGoByThereIsNoFix() {
    const auto findings =
        examine(openModel(folder_.write("c.gguf", ChatGguf{.eos = 9, .chatTemplate = ""}.bytes()))).findings;
    QVERIFY(codesOf(findings).contains("bad_token_id"));
    QVERIFY(fixesIn(findings).empty());
  }

  void aTurnMarkerBecomesAControlToken() {
    QCOMPARE(valueOf(*mend(folder_.write("d.gguf", ChatGguf{.lastType = 1}.bytes()), "plain_turn_token",
                           "d2.gguf"),
                     kTokenTypesKey),
             "i32[] [1, 3, 3]");
  }

  void aFolderGetsAFurtherStopToken() {
    const Folder folder;
    folder.write(
        "llama/tokenizer.json",
        "{\"model\": {\"vocab\": {\"a\": 0}}, \"added_tokens\": [{\"id\": 1, \"content\": \"<eos>\", "
        "\"special\": true}, {\"id\": 2, \"content\": \"<|im_end|>\", \"special\": true}]}");
    folder.write("llama/generation_config.json", "{\"eos_token_id\": 1}");
    folder.write("llama/chat_template.jinja", kEndsEachTurn);
    QCOMPARE(valueOf(*mend(writeLlama(folder, llamaWeights()), "no_stop_token", "stops"),
                     "generation_config.json: eos_token_id"),
             "list [1, 2]");
  }

  void wrappersComeOffWhereverTheyAre() {
    const Folder folder;
    Weights wrapped;
    for (const auto& [name, shape] : llamaWeights().shapes)
      wrapped
          .shapes["_fsdp_wrapped_module." +
                  QString::fromStdString(name).replace(".mlp.", "._fsdp_wrapped_module.mlp.").toStdString()] =
          shape;
    const ModelPtr copy = mend(writeLlama(folder, wrapped), "wrapped_names", "unwrapped");
    for (const auto& [name, shape] : llamaWeights().shapes)
      QVERIFY2(copy->stored()->findTensor(name), name.c_str());
  }

  void anIndexIsMadeAnewUnlessThatWouldHideALoss() {
    const Folder folder;
    folder.write("m-00001-of-00002.safetensors", safetensorsFile({{"a"}, {"b"}}));
    folder.write("m-00002-of-00002.safetensors", safetensorsFile({{"c"}}));
    const auto indexWith = [&](std::string_view name) {
      return folder.write("m.safetensors.index.json",
                          fmt::format("{{\"weight_map\": {{\"a\": \"{0}1{1}\", \"b\": \"{0}{2}{1}\", \"c\": "
                                      "\"{0}2{1}\", \"{3}\": \"{0}2{1}\"}}}}",
                                      "m-0000", "-of-00002.safetensors", name == "c" ? 2 : 1, name));
    };
    QCOMPARE(namesOf(*mend(indexWith("c"), "stale_index", "reindexed")->stored()), "a b c");
    const ModelPtr lacking = openModel(indexWith("lost"));
    QCOMPARE(findingsOf(*lacking->stored()), "stale_index:lost");
    QVERIFY(fixesIn(lacking->stored()->findings).empty());
  }

  void positionsAreCountedAgain() {
    const std::string name = "text_model.embeddings.position_ids";
    const std::string path = folder_.write(
        "clip.safetensors", safetensorsFile({{name, "F32", {1, 3}, bytesOf(0.F, 0.9999F, 2.F)}}));
    const Examination examined = examine(openModel(path));
    const Edits fixes = fixesIn(checkAllValues(examined));
    const ModelPtr copy = openModel(saveCopy(path, fixes, {.path = folder_.path("clip2.safetensors")}));
    QCOMPARE(storedBytesOf(*copy->stored(), name), bytesOf(0.F, 1.F, 2.F));
  }

  void anotherModelMendsNothing() {
    const auto fixesWith = [&](std::string_view from, std::string_view to) {
      std::string other = ChatGguf{1, 3, "", 1e4}.bytes();
      other.replace(other.find(from), to.size(), to);
      const ModelPair models{openModel(folder_.write("one.gguf", ChatGguf().bytes())),
                             openModel(folder_.write("other.gguf", other))};
      std::string flags;
      for (const Edit& each : pairModels(models, {}, {}).sideFiles.fixes())
        flags += fmt::format("{} ", each.flag());
      return flags;
    };
    QCOMPARE(fixesWith("llama", "gemma"), "");
    QCOMPARE(fixesWith("<eos>", "<end>"), "set tokenizer-from ");
  }

  void aComparisonPutsBackWhatTheSourceHas() {
    const ModelPtr source = openModel(folder_.write("source.gguf", ChatGguf().bytes()));
    const std::string broken = folder_.write("broken.gguf", ChatGguf{1, 1, "", 1e4}.bytes());
    const Comparison before = pairModels({source, openModel(broken)}, {}, {});
    QCOMPARE(before.sideFiles.mendedSide, kB);
    QCOMPARE(readFile(saveCopy(broken, before.sideFiles.fixes(), {.path = folder_.path("mended.gguf")})),
             ChatGguf().bytes());
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::FixesTest)
#include "fixes_test.moc"
