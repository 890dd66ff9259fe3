// Adapters as PEFT loads them. The names are those that PEFT 0.22 saves with transformers 5.
#include <QTest>

#include "model/answers/health/adapter_fit.h"
#include "model/base/text/text.h"
#include "tests/support/edits.h"
#include "tests/support/models.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class PeftTest : public QObject {
  Q_OBJECT

  using Status = AdapterFit::Status;
  static constexpr auto kQuery = "base_model.model.model.layers.1.self_attn.q_proj";

  static Weights loraOn(const std::map<std::string, Shape>& updates, const char* ending = ".weight") {
    Weights weights;
    for (const auto& [module, shape] : updates) {
      weights.shapes[module + ".lora_A" + ending] = {2, shape[1]};
      weights.shapes[module + ".lora_B" + ending] = {shape[0], 2};
    }
    return weights;
  }

  /// `members` are added to its config.
  std::string adapterOf(const Weights& weights, std::string_view members = "") {
    const std::string name = fmt::format("adapter{}/", ++models_);
    folder_.write(name + "adapter_config.json",
                  fmt::format(R"({{"peft_type": "LORA", "r": 2, {} "lora_alpha": 2}})", members));
    return folder_.write(name + "adapter_model.safetensors", weights.safetensors());
  }

  ModelPtr baseOf(std::string_view config, const Weights& weights) {
    const std::string name = fmt::format("base{}/", ++models_);
    folder_.write(name + "config.json", config);
    return openModel(folder_.write(name + "model.safetensors", weights.safetensors()));
  }

  static std::vector<Finding> findingsOn(const std::string& path) {
    return examine(openModel(path)).findings;
  }

  AdapterFit fitOf(const Weights& adapter, const ModelPtr& base, std::string_view members = "") {
    return fitAdapter(examine(openModel(adapterOf(adapter, members))), base);
  }

  Folder folder_;
  int models_ = 0;

private slots:
  void namesMustBeThoseThatPeftLoads() {
    QCOMPARE(codesOf(findingsOn(adapterOf(loraOn({{kQuery, {16, 16}}})))), "");
    for (const Weights& weights : {loraOn({{"model.layers.1.self_attn.q_proj", {16, 16}}}),
                                   loraOn({{kQuery, {16, 16}}}, ".mine.weight")}) {
      const std::string path = adapterOf(weights);
      const std::vector<Finding> findings = findingsOn(path);
      QVERIFY(findings.size() == 1 && findings[0].code.name == "adapter_names");
      const ModelPtr mended = edit(path, findings[0].fix).model;
      QCOMPARE(mended->stored()->tensors.front().name, std::string(kQuery) + ".lora_A.weight");
      QCOMPARE(codesOf(examine(mended).findings), "");
    }
    // No PEFT loads a file of another name.
    QCOMPARE(codesOf(findingsOn(folder_.write("lora.safetensors", loraOn({{"m", {4, 4}}}).safetensors()))),
             "");
  }

  void theConfigMustChooseEachTarget() {
    const auto keyAtFault = [&](std::string_view members) {
      const std::vector<Finding> findings = findingsOn(adapterOf(loraOn({{kQuery, {16, 16}}}), members));
      return findings.empty() ? "" : findings[0].key.value_or("?");
    };
    QCOMPARE(keyAtFault(R"("target_modules": ["q_proj"], "layers_to_transform": [0, 1],)"), "");
    QCOMPARE(keyAtFault(R"("target_modules": ".*[qv]_proj",)"), "");
    QCOMPARE(keyAtFault(R"("target_modules": "all-linear",)"), "");
    QCOMPARE(keyAtFault(R"("target_modules": ["proj", "v_proj"],)"), "adapter_config.json: target_modules");
    QCOMPARE(keyAtFault(R"("target_modules": "q_proj",)"), "adapter_config.json: target_modules");
    QCOMPARE(keyAtFault(R"("exclude_modules": ["self_attn.q_proj"],)"),
             "adapter_config.json: exclude_modules");
    QCOMPARE(keyAtFault(R"("layers_to_transform": 0,)"), "adapter_config.json: layers_to_transform");
    QCOMPARE(
        keyAtFault(R"("layers_to_transform": 0, "target_modules": ["model.layers.1.self_attn.q_proj"],)"),
        "");
    QCOMPARE(keyAtFault(R"("use_dora": true,)"), "adapter_config.json: use_dora");
    QCOMPARE(keyAtFault(R"("modules_to_save": ["classifier", "score"],)"), "");
    QCOMPARE(keyAtFault(R"("modules_to_save": ["lm_head"],)"), "adapter_config.json: modules_to_save");
  }

  void aWholeTensorMustFitToo() {
    Weights withHead = llamaWeights();
    withHead.shapes["score.weight"] = {2, 16};
    const ModelPtr base = baseOf(llamaConfig(), withHead);
    Weights adapter = loraOn({{kQuery, {16, 16}}});
    adapter.shapes["base_model.model.model.embed_tokens.weight"] = {10, 16};
    adapter.shapes["base_model.model.score.weight"] = {5, 16};
    QVERIFY(!fitOf(adapter, base).hasMisfits());
    adapter.shapes["base_model.model.model.embed_tokens.weight"] = {12, 16};
    QVERIFY(fitOf(adapter, base).hasMisfits());
    QCOMPARE(codesOf(fitOf(adapter, base).findings),
             "adapter_shape:base_model.model.model.embed_tokens.weight");
  }

  void peftPassesOverNoWrapper() {
    const ModelPtr base = baseOf(llamaConfig(), llamaWeights());
    const auto fitUnder = [&](const std::string& wrapper, std::string_view members = "") {
      return fitOf(loraOn({{"base_model.model." + wrapper + "layers.1.self_attn.q_proj", {16, 16}}}), base,
                   members);
    };
    QCOMPARE(codesOf(fitUnder("model.").findings, true), "");
    QVERIFY(fitUnder("").hasMisfits() && fitUnder("model.model.").hasMisfits());
    const AdapterFit ofEmbedder = fitUnder("", R"("task_type": "FEATURE_EXTRACTION",)");
    QVERIFY(!ofEmbedder.hasMisfits() && ofEmbedder.findings.size() == 1);
    QCOMPARE(fitUnder("model.", R"("modules_to_save": ["score", "norm"],)").unsavedModule, "norm");
    // The prefix alone would not mend it.
    QVERIFY(findingsOn(adapterOf(loraOn({{"layers.1.self_attn.q_proj", {16, 16}}}))).at(0).fix.empty());
  }

  void aTiedOutputNeedNotBeListed() {
    const Weights adapter = loraOn({{"base_model.model.lm_head", {10, 16}}});
    QCOMPARE(codesOf(findingsOn(
                 adapterOf(adapter, R"("target_modules": ["embed_tokens"], "ensure_weight_tying": true,)"))),
             "");
  }

  void anAdapterInAModelsFolderIsAWarning() {
    const std::string model = writeLlama(folder_, llamaWeights());
    folder_.write("llama/adapter_config.json", R"({"peft_type": "LORA"})");
    folder_.write("llama/adapter_model.safetensors", loraOn({{kQuery, {16, 16}}}).safetensors());
    QCOMPARE(codesOf(findingsOn(model)), "stray_adapter");
    QCOMPARE(codesOf(findingsOn(folder_.path("llama/adapter_model.safetensors"))), "");
  }

  void targetsHaveTheNamesInMemory() {
    const Weights vit{{{"encoder.encoder.layer.0.attention.attention.query.weight", {8, 8}},
                       {"encoder.encoder.layer.0.attention.output.dense.weight", {8, 8}},
                       {"encoder.encoder.layer.0.output.dense.weight", {8, 32}}}};
    const Weights adapter = loraOn({{"base_model.model.encoder.layers.0.attention.o_proj", {8, 8}},
                                    {"base_model.model.encoder.layers.0.attention.q_proj", {8, 8}},
                                    {"base_model.model.encoder.layers.0.mlp.fc2", {8, 32}}});
    const AdapterFit fit =
        fitOf(adapter, baseOf(R"({"model_type": "x", "encoder": {"model_type": "vit"}})", vit));
    QCOMPARE(fit.headline(), "3 matched");
    QCOMPARE(fit.matches[0].baseName, "encoder.encoder.layer.0.attention.output.dense.weight");
    // BERT has the same names on disk, and keeps them.
    QCOMPARE(fitOf(adapter, baseOf(R"({"model_type": "bert"})", vit)).headline(),
             "3 unmatched; it is probably for another base");
  }

  void aTargetMayBeAPieceOfAStoredWeight() {
    Weights base{{{"encoder.layers.0.attn.Wqkv.weight", {24, 8}}}};
    base.fill("encoder.layers.0.attn.Wqkv.weight", 64, 128, 7);
    const AdapterFit fit = fitOf(loraOn({{"base_model.model.layers.0.self_attn.k_proj", {8, 8}}}),
                                 baseOf(R"({"model_type": "nomic_bert"})", base));
    QVERIFY(fit.matches[0].status == Status::Fits);
    QCOMPARE(allValues(*fit.matches[0].open()), std::vector<double>(64, 7));
  }

  void multiheadAttentionHasTwoTargets() {
    const ModelPtr base =
        baseOf("{}", {{{"self_attn.in_proj_weight", {24, 8}}, {"self_attn.out_proj.weight", {8, 8}}}});
    const Weights adapter = loraOn({{"base_model.model.self_attn", {24, 8}},
                                    {"base_model.model.self_attn.base_layer.out_proj", {8, 8}}});
    QCOMPARE(fitOf(adapter, base).headline(), "2 matched");
    QCOMPARE(codesOf(findingsOn(adapterOf(adapter, R"("target_modules": ["self_attn"],)"))), "");
  }

  void onlyTheExpertsOfAMixtureGoUnchecked() {
    const ModelPtr base =
        baseOf(R"({"model_type": "mixtral"})", {{{"model.layers.1.block_sparse_moe.gate.weight", {4, 16}},
                                                 {"model.layers.1.self_attn.q_proj.weight", {16, 16}}}});
    const Weights adapter = loraOn({{kQuery, {16, 16}},
                                    {"base_model.model.model.layers.1.mlp.gate", {4, 16}},
                                    {"base_model.model.model.layers.1.mlp.experts", {16, 24}}});
    constexpr auto kTargets =
        R"("target_modules": ["q_proj"], "target_parameters": ["gate.weight", "down_proj"],)";
    const Examination examined = examine(openModel(adapterOf(adapter, kTargets)));
    QCOMPARE(codesOf(examined.findings), "");
    QCOMPARE(fitAdapter(examined, base).headline(), "2 matched, 1 not checked");
    QCOMPARE(examined.checkpoint->extras.size(), 2U);
  }

  void theNamedBaseIsFoundInTheHubsCache() {
    const std::string commit(40, 'a');
    const std::string snapshot = "hub/models--org--name/snapshots/" + commit;
    folder_.write("hub/models--org--name/refs/main", commit);
    qputenv("HF_HUB_CACHE", folder_.path("hub").c_str());
    const std::string adapter =
        adapterOf(loraOn({{kQuery, {16, 16}}}), R"("base_model_name_or_path": "org/name",)");
    const auto pathOfBase = [&] {
      return examine(openModel(adapter)).namedBase.value_or(NamedBase{.path = "?"}).path;
    };
    folder_.write(snapshot + "/config.json", "{}");
    QCOMPARE(pathOfBase(), "");
    folder_.write(snapshot + "/model.safetensors", llamaWeights().safetensors());
    QCOMPARE(pathOfBase(), folder_.path(snapshot));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::PeftTest)
#include "peft_test.moc"
