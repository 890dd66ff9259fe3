#include <QTest>

#include "model/answers/health/adapter_fit.h"
#include "model/base/text/text.h"
#include "tests/support/conversions.h"
#include "tests/support/models.h"

namespace loupe::test {

class SavesTest : public QObject {
  Q_OBJECT

  static std::vector<Finding> findingsOn(const Weights& weights, const std::string& config = llamaConfig()) {
    const Folder folder;
    return examine(openModel(writeLlama(folder, weights, config))).findings;
  }

  static QString codesOfAdapter(const Weights& weights) {
    const Folder folder;
    return codesOf(
        examine(openModel(folder.write("adapter_model.safetensors", weights.safetensors()))).findings);
  }

  static Weights withPrefix(const std::string& prefix) {
    Weights wrapped;
    for (const auto& [name, shape] : llamaWeights().shapes) wrapped.shapes[prefix + name] = shape;
    return wrapped;
  }

private slots:
  void aWrappersPrefixMattersOnlyWhereTransformersLoadsTheFile() {
    for (const std::string prefix : {"_orig_mod.", "module.", "base_model.model."}) {
      const std::vector<Finding> findings = findingsOn(withPrefix(prefix));
      QCOMPARE(codesOf(findings).toStdString(), "wrapped_names:" + prefix + "lm_head.weight");
      QVERIFY(findings.back().message.starts_with("'" + prefix + "'"));
    }
    QCOMPARE(codesOf(findingsOn(withPrefix("module."), "{}")), "");
    QCOMPARE(codesOf(findingsOn(llamaWeights())), "");
  }

  void anAdapterAndACustomClassCanBeWrappedToo() {
    const auto codesUnder = [](const std::string& prefix) {
      return codesOfAdapter({{{prefix + "m.lora_A.weight", {2, 4}}, {prefix + "m.lora_B.weight", {4, 2}}}});
    };
    QCOMPARE(codesUnder("base_model.model."), "");
    for (const char* prefix : {"module.base_model.model.", "base_model.model.module."})
      QVERIFY(codesUnder(prefix).startsWith("wrapped_names"));
    const std::string custom = R"({"model_type": "novel", "auto_map": {"AutoModel": "own.Own"}})";
    QVERIFY(codesOf(findingsOn(withPrefix("_orig_mod."), custom)).startsWith("wrapped_names"));
    QCOMPARE(codesOf(findingsOn(withPrefix("module."), custom)), "");
  }

  void anAdapterOfAnUnknownKindIsNeitherSoundNorUnmatched() {
    const Folder folder;
    const ModelPtr base = openModel(writeLlama(folder, llamaWeights()));
    const auto adapterOf = [&](const char* config, const Weights& weights) {
      folder.write("adapter/adapter_config.json", config);
      return examine(openModel(folder.write("adapter/adapter_model.safetensors", weights.safetensors())));
    };
    QCOMPARE(codesOf(adapterOf(R"({"peft_type": "IA3"})", {{{"m.ia3_l", {4, 1}}}}).findings, true),
             "adapter_unchecked");
    const auto fitOf = [&](const char* config, const std::string& module) {
      const Weights factors{{{module + ".lora_A.weight", {2, 16}}, {module + ".lora_B.weight", {16, 2}}}};
      return fitAdapter(adapterOf(config, factors), base).headline();
    };
    QCOMPARE(fitOf("{}", "model.layers.7.self_attn.q_proj"), "1 unmatched");
    QCOMPARE(fitOf(R"({"layer_replication": [[0, 4], [0, 4]]})", "model.layers.7.self_attn.q_proj"),
             "1 not checked");
    constexpr auto kOfExperts = R"({"target_parameters": ["mlp.experts.down_proj"]})";
    QCOMPARE(fitOf(kOfExperts, "model.layers.0.mlp.experts"), "1 not checked");
    QCOMPARE(fitOf(kOfExperts, "model.layers.0.self_attn.q_proj"), "1 matched");
  }

  void aLostShapeIsBlamedOnTheTrainer() {
    Weights weights = llamaWeights();
    weights.shapes["model.norm.weight"] = {0};
    weights.shapes["model.embed_tokens.weight"] = {80};
    QCOMPARE(codesOf(findingsOn(weights)),
             "empty_tensor:model.norm.weight flattened_tensor:model.embed_tokens.weight");
    QCOMPARE(codesOfAdapter({{{"m.lora_A.weight", {0}}, {"m.lora_B.weight", {0}}}}),
             "empty_tensor:m.lora_A.weight empty_tensor:m.lora_B.weight");
    QCOMPARE(codesOfAdapter({}), "no_tensors");
  }

  void aLoraThatWasLeftInIsNoAdapter() {
    Weights weights = llamaWeights();
    const std::string module = "model.layers.0.self_attn.q_proj.";
    weights.shapes[module + "lora_A.default.weight"] = {2, 16};
    weights.shapes[module + "lora_B.default.weight"] = {16, 2};
    QCOMPARE(codesOf(findingsOn(weights)).toStdString(),
             "unmerged_adapter:" + module + "lora_A.default.weight");
    weights.shapes.erase(module + "weight");
    weights.shapes[module + "base_layer.weight"] = {16, 16};
    QCOMPARE(codesOf(findingsOn(weights)).toStdString(), "unmerged_adapter:" + module + "base_layer.weight");
  }

  void layersAreCountedInAnyArchitecture() {
    QCOMPARE(codesOf(findingsOn(llamaWeights(), R"({"model_type": "novel", "num_hidden_layers": 6})")),
             "config_mismatch");
    QCOMPARE(codesOf(findingsOn(llamaWeights(), R"({"model_type": "novel", "num_hidden_layers": 4})")), "");
    QCOMPARE(codesOf(findingsOn(llamaWeights(),
                                R"({"model_type": "novel", "num_hidden_layers": 8, "num_layers": 4})")),
             "");
  }

  void aProjectorMustGiveTheTextModelsWidth() {
    const Folder folder;
    const ModelPtr text = openModel(writeLlama(folder, llamaWeights()));
    const auto fitOf = [&](const char* name, int64_t width, uint32_t stated) {
      const std::string path = folder.write(
          "mmproj.gguf",
          ggufFile({textKey("general.architecture", "clip"), wholeKey("clip.vision.projection_dim", stated)},
                   {{name, 0, {8, width}, std::string(32 * width, 0)}}));
      return codesOf(fitToBase(examine(openModel(path)), text).findings, true);
    };
    QCOMPARE(fitOf("mm.2.weight", 16, 768), "projector_fits:mm.2.weight");
    QCOMPARE(fitOf("mm.2.weight", 24, 16), "projector_shape:mm.2.weight");
    QCOMPARE(fitOf("mm.model.fc.weight", 24, 24), "projector_shape:mm.model.fc.weight");
    QCOMPARE(fitOf("mm.model.fc.weight", 24, 768), "projector_unchecked");
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::SavesTest)
#include "saves_test.moc"
