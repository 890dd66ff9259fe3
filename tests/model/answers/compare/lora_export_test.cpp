#include "model/answers/compare/relate/lora_export.h"

#include <QTest>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "model/answers/compare/relate/relating.h"
#include "tests/support/relatives.h"

namespace loupe::test {

class LoraExportTest : public QObject {
  Q_OBJECT

  Random random_;
  const Llama base_ = Llama::random(random_);
  Folder folder_;
  int savedAdapters_ = 0;

  static Comparison related(const std::string& a, const std::string& b) {
    Comparison comparison = compareFiles(a, b);
    relate(comparison, Coverage::EveryTensor, {});
    return comparison;
  }

  /// lora_B x lora_A, as PEFT adds it with an alpha that equals the rank.
  static Array updateIn(const std::string& folder, const std::string& module) {
    const ModelPtr adapter = openModel(folder);
    const auto factor = [&](std::string_view name) {
      const TensorPtr tensor =
          tensorNamed(*adapter->stored(), fmt::format("base_model.model.{}.{}.weight", module, name));
      const std::vector<double> values = allValues(*tensor);
      return Array{tensor->shape(), {values.begin(), values.end()}};
    };
    return productOf(factor("lora_B"), factor("lora_A"));
  }

  static double missedShareOf(const Array& before, const Array& after, const Array& update) {
    const Array change = sumOf(after, before, -1);
    return normOf(sumOf(change, update, -1)) / normOf(change);
  }

  static std::string configFor(std::string_view type, std::string_view architecture) {
    return fmt::format(R"({{"model_type": "{}", "architectures": ["{}"]}})", type, architecture);
  }

  /// Of two models that have just Q under that name, and differ in it by a rank of 2.
  Comparison relatedAs(std::string_view name, const std::string& config) {
    return related(writeModel(base_.moduleAs("self_attn.q_proj", name), config),
                   writeModel(base_.updated(random_, 2, 0.05).moduleAs("self_attn.q_proj", name), config));
  }

  std::string firstTargetOf(const Comparison& comparison) {
    const std::string folder = folder_.path(fmt::format("adapter-{}", ++savedAdapters_));
    saveLora(comparison, 2, folder, {});
    return nlohmann::json::parse(readFile(folder + "/adapter_config.json"))["target_modules"][0];
  }

private slots:
  void theFactorsGiveTheChangeInTheSourcesOrder() {
    const Llama merged = base_.updated(random_, 4, 0.05);
    for (const std::string& path : {merged.writeFolder(), merged.writeGguf(DType::F32)}) {
      const std::string folder = folder_.path(Path(path).filename().string());
      const Comparison comparison = related(base_.writeFolder(), path);
      QCOMPARE(suggestedRankOf(comparison), 4);
      const SavedLora saved = saveLora(comparison, 4, folder, {});
      QCOMPARE(saved.targets, 3 * Llama::kLayers);
      QVERIFY(saved.heldShare > 0.9999 && saved.leftOut == 0);
      for (const std::string module : {"model.layers.2.self_attn.q_proj", "model.layers.5.mlp.up_proj"})
        QVERIFY(missedShareOf(base_.weights.at(module + ".weight"), merged.weights.at(module + ".weight"),
                              updateIn(folder, module)) < 1e-4);
      const auto config = nlohmann::json::parse(readFile(folder + "/adapter_config.json"));
      QVERIFY(config["r"] == 4 && config["lora_alpha"] == 4 && config["target_modules"].size() == 18);
    }
  }

  void aLowerRankSaysWhatItHolds() {
    const Llama tuned = base_.trained(random_, 0.05);
    const SavedLora saved =
        saveLora(related(base_.writeFolder(), tuned.writeFolder()), 8, folder_.path("part"), {});
    double change = 0;
    double missed = 0;
    for (const auto& [name, before] : base_.weights) {
      const double squares = std::pow(normOf(sumOf(tuned.weights.at(name), before, -1)), 2);
      const bool isTarget = name.ends_with("_proj.weight");
      const double share =
          isTarget ? missedShareOf(before, tuned.weights.at(name),
                                   updateIn(folder_.path("part"), name.substr(0, name.rfind('.'))))
                   : 1;
      change += squares;
      missed += squares * share * share;
    }
    QVERIFY(std::abs(saved.heldShare - (1 - missed / change)) < 1e-4);
    QCOMPARE(saved.leftOut, 2 + 2 * Llama::kLayers);
  }

  void aConv1dWeightIsTurnedForPeft() {
    const auto asGpt2 = [&](const Llama& llama) {
      Conversion gpt2{.files = {{"config.json", R"({"model_type": "gpt2"})"}}};
      for (int layer = 0; layer < Llama::kLayers; ++layer)
        gpt2.source[fmt::format("transformer.h.{}.mlp.c_fc.weight", layer)] =
            llama.weights.at(fmt::format("model.layers.{}.mlp.up_proj.weight", layer)).transposed();
      return gpt2.write(folder_)[0];
    };
    const Llama merged = base_.updated(random_, 2, 0.05);
    saveLora(related(asGpt2(base_), asGpt2(merged)), 2, folder_.path("gpt2"), {});
    const std::string name = "model.layers.1.mlp.up_proj.weight";
    QVERIFY(missedShareOf(base_.weights.at(name), merged.weights.at(name),
                          updateIn(folder_.path("gpt2"), "transformer.h.1.mlp.c_fc")) < 1e-4);
    QVERIFY(nlohmann::json::parse(readFile(folder_.path("gpt2/adapter_config.json")))["fan_in_fan_out"] ==
            true);
  }

  void nothingIsOverwrittenOrLeftBehind() {
    const Comparison comparison = related(base_.writeFolder(), base_.updated(random_, 4, 0.05).writeFolder());
    const std::string mine = folder_.write("taken/adapter_config.json", "mine");
    QVERIFY(errorOf([&] { saveLora(comparison, 4, folder_.path("taken"), {}); }).contains("not empty"));
    QCOMPARE(readFile(mine), "mine");

    std::stop_source stop;
    stop.request_stop();
    QVERIFY_THROWS_EXCEPTION(Cancelled,
                             saveLora(comparison, 4, folder_.path("cancelled"), {stop.get_token()}));
    QVERIFY(!std::filesystem::exists(folder_.path("cancelled")));
  }

  void whatNoAdapterCanHoldIsRefused() {
    const Llama merged = base_.updated(random_, 4, 0.05);
    QVERIFY(
        !obstacleToLora(related(base_.writeFolder(), merged.withLayers({0, 1, 5}).writeFolder())).empty());
    QVERIFY(!obstacleToLora(related(base_.writeGguf(DType::F32), merged.writeGguf(DType::F32))).empty());
    QVERIFY(!obstacleToLora(related(base_.writeFolder(), Llama::random(random_).writeFolder())).empty());
  }

  void modulesAreNamedAsTransformersLoadsThem() {
    const std::vector<std::array<std::string, 4>> cases{
        {"gemma3", "Gemma3ForConditionalGeneration", "language_model.model.layers.{}.self_attn.q_proj",
         "model.language_model.layers.0.self_attn.q_proj"},
        {"llava", "LlavaForConditionalGeneration", "model.language_model.layers.{}.self_attn.q_proj",
         "model.language_model.layers.0.self_attn.q_proj"},
        {"qwen2_vl", "Qwen2VLForConditionalGeneration", "visual.blocks.{}.attn.proj",
         "model.visual.blocks.0.attn.proj"},
        {"gpt2", "GPT2LMHeadModel", "h.{}.attn.c_proj", "transformer.h.0.attn.c_proj"},
        {"gpt2", "GPT2Model", "transformer.h.{}.attn.c_proj", "h.0.attn.c_proj"}};
    for (const auto& [type, architecture, stored, loaded] : cases)
      QCOMPARE(firstTargetOf(relatedAs(stored, configFor(type, architecture))), loaded);
  }

  void theNamesAreThoseOfA() {
    const std::string bare =
        writeModel(base_.moduleAs("self_attn.q_proj", "encoder.layer.{}.attention.self.query"),
                   configFor("bert", "BertModel"));
    const std::string classifier =
        writeModel(base_.updated(random_, 2, 0.05)
                       .moduleAs("self_attn.q_proj", "bert.encoder.layer.{}.attention.self.query"),
                   configFor("bert", "BertForSequenceClassification"));
    QCOMPARE(firstTargetOf(related(bare, classifier)), "encoder.layer.0.attention.self.query");
  }

  void aWeightThatTheLoaderCutsUpGetsAnUpdateForEachPiece() {
    const Array before = Array::random(random_, {3 * Llama::kHidden, Llama::kHidden});
    const Llama start{{{"encoder.layers.0.attn.Wqkv.weight", before}}};
    const Llama merged = start.updated(random_, 2, 0.05, "Wqkv");
    const std::string config = configFor("nomic_bert", "NomicBertModel");
    saveLora(related(writeModel(start.weights, config), writeModel(merged.weights, config)), 2,
             folder_.path("cut"), {});
    const auto keysOf = [](const Array& fused) {
      return fused.rows(Llama::kHidden, [](int64_t row) { return Llama::kHidden + row; });
    };
    QVERIFY(missedShareOf(keysOf(before), keysOf(merged.weights.begin()->second),
                          updateIn(folder_.path("cut"), "layers.0.self_attn.k_proj")) < 1e-4);
  }

  void whatPeftWouldNotFindIsRefused() {
    const std::vector<std::array<std::string, 3>> cases{
        {"mamba", "MambaForCausalLM", "backbone.layers.{}.mixer.out_proj"},
        {"llava", "UnheardOfModel", "language_model.model.layers.{}.self_attn.q_proj"},
        {"unheard_of", "UnheardOfForCausalLM", "layers.{}.self_attn.q_proj"}};
    for (const auto& [type, architecture, stored] : cases)
      QVERIFY(obstacleToLora(relatedAs(stored, configFor(type, architecture))).ends_with("PEFT can adapt"));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::LoraExportTest)
#include "lora_export_test.moc"
