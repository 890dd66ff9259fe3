#include <QTest>
#include <nlohmann/json.hpp>

#include "model/answers/health/adapter_fit.h"
#include "model/answers/health/codes.h"
#include "model/base/text/text.h"
#include "model/reading/formats/open_checkpoint.h"
#include "tests/support/conversions.h"
#include "tests/support/models.h"

namespace loupe::test {

class ShapesTest : public QObject {
  Q_OBJECT

  static Examination examined(const std::string& path) { return examine(openModel(path)); }

  static Examination examinedAlone(const Weights& weights) {
    return examined(Folder().write("m.safetensors", weights.safetensors()));
  }

  static Weights loraOf(const std::map<std::string, Shape>& updates, bool isKohya) {
    Weights lora;
    for (const auto& [module, shape] : updates) {
      lora.shapes[module + (isKohya ? ".lora_down.weight" : ".lora_A.weight")] = {2, shape[1]};
      lora.shapes[module + (isKohya ? ".lora_up.weight" : ".lora_B.weight")] = {shape[0], 2};
    }
    return lora;
  }

private slots:
  void aPlaceholderForPicturesNeedsNoRow() {
    const auto codesWith = [](std::string_view token) {
      const Folder folder;
      folder.write("llama/tokenizer.json", fmt::format(R"({{"model": {{"vocab": {{"{}": 10}}}}}})", token));
      return codesOf(examine(openModel(writeLlama(folder, llamaWeights()))).findings);
    };
    QCOMPARE(codesWith("<image_soft_token>"), "");
    QCOMPARE(codesWith("<pad>"), "vocab_mismatch:lm_head.weight vocab_mismatch:model.embed_tokens.weight");
  }

  void aSoundModelHasNoFindings() {
    const Folder folder;
    const Examination model = examined(writeLlama(folder, llamaWeights()));
    QCOMPARE(codesOf(model.findings, true), "");
    // 4 * (2 * 16 + 2 * 256 + 2 * 128 + 3 * 384) + 2 * 160 + 16 = 8,144
    QCOMPARE(model.identity, "Model: llama, 4 layers, 8,144 parameters, 32 bits a weight");
  }

  void aWrongShapeNamesWhatWasExpectedAndWhy() {
    const Folder folder;
    Weights weights = llamaWeights();
    weights.shapes["model.layers.2.self_attn.k_proj.weight"] = {16, 16};
    const Examination model = examined(writeLlama(folder, weights, "\xEF\xBB\xBF" + llamaConfig() + "\r\n"));
    QCOMPARE(codesOf(model.findings), "config_mismatch:model.layers.2.self_attn.k_proj.weight");
    for (const char* part :
         {"is [16, 16]", "config.json gives [8, 16]", "8 = 2 KV heads × 4", "num_key_value_heads"})
      QVERIFY2(model.findings[0].message.find(part) != std::string::npos, part);
  }

  void ggufKeysAreAConfigToo() {
    const auto size = [](const char* key, uint32_t value) {
      return ggufString(fmt::format("llama.{}", key)) + bytesOf(4, value);
    };
    const Folder folder;
    const Examination model = examined(folder.write(
        "m.gguf", ggufFile({ggufString("general.architecture") + bytesOf(8) + ggufString("llama"),
                            size("embedding_length", 4), size("feed_forward_length", 6)},
                           {{"blk.0.ffn_up.weight", 0, {4, 6}, std::string(96, 1)},
                            {"blk.0.ffn_down.weight", 0, {4, 6}, std::string(96, 1)}})));
    QCOMPARE(codesOf(model.findings), "config_mismatch:blk.0.ffn_down.weight");
    QVERIFY(model.findings[0].message.find("(ne [6, 4]), so it looks transposed") != std::string::npos);
  }

  void aKeyThatLlamaCppNeedsIsMissed() {
    const Folder folder;
    const auto missingWithout = [&](const char* key) {
      Conversion llama = Conversion::ofLlama();
      llama.keys.erase(key);
      return std::ranges::count(examine(openModel(llama.write(folder)[1])).findings, codes::kMissingKey,
                                &Finding::code);
    };
    for (const char* needed : {"context", "epsilon", "heads", "feed-forward"})
      QCOMPARE(missingWithout(needed), 1);
    QCOMPARE(missingWithout("rope"), 0);
  }

  void withNoConfigSiblingsAreTheMeasure() {
    Weights weights = llamaWeights();
    weights.shapes["model.layers.1.mlp.up_proj.weight"] = {16, 24};
    weights.shapes.erase("model.layers.2.self_attn.v_proj.weight");
    QCOMPARE(codesOf(examinedAlone(weights).findings),
             "missing_tensor:model.layers.2.self_attn.v_proj.weight "
             "shape_outlier:model.layers.1.mlp.up_proj.weight");
  }

  void aLayerThatIsWiderThroughoutIsADesign() {
    Weights weights = llamaWeights();
    weights.shapes["model.layers.1.mlp.up_proj.weight"] =
        weights.shapes["model.layers.1.mlp.gate_proj.weight"] = {40, 16};
    weights.shapes["model.layers.1.mlp.down_proj.weight"] = {16, 40};
    QCOMPARE(codesOf(examinedAlone(weights).findings, true), "layers_differ");
  }

  void onlyATokenWithNoRowIsAFault() {
    const Folder folder;
    const std::string path = writeLlama(folder, llamaWeights());
    folder.write("llama/tokenizer.json", R"({"model": {"vocab": {"a": 0, "b": 8}}})");
    QCOMPARE(codesOf(examined(path).findings, true),
             "padded_vocabulary:lm_head.weight padded_vocabulary:model.embed_tokens.weight");
    folder.write("llama/tokenizer.json",
                 R"({"model": {"vocab": {"a": 0}}, "added_tokens": [{"id": 10, "content": "<new>"}]})");
    QCOMPARE(codesOf(examined(path).findings),
             "vocab_mismatch:lm_head.weight vocab_mismatch:model.embed_tokens.weight");
  }

  void anUnreadableConfigIsSaidSo() {
    const Folder folder;
    QCOMPARE(codesOf(examined(writeLlama(folder, llamaWeights(), "{\"hidden_size\": ")).findings),
             "bad_side_file");
  }

  void stacksAndExpertsFold() {
    Weights weights{{{"head.weight", {2}}}};
    for (const int layer : {0, 1, 10}) {
      weights.shapes[fmt::format("encoder.{}.attn.weight", layer)] = {2, 2};
      for (const int expert : {0, 1, 2})
        weights.shapes[fmt::format("decoder.{}.experts.{}.w", layer, expert)] = {2, 2};
    }
    const LayerGrid grid = examinedAlone(weights).roles.grid();
    QCOMPARE(grid.stacks.size(), 2U);
    QCOMPARE(grid.stacks[0].layers, (std::vector{0, 1, 10}));
    QCOMPARE(grid.stacks[0].rows.at(0).role, "experts.*.w");
    const std::vector<int> experts = grid.stacks[0].rows[0].cells.at(10);
    QCOMPARE(experts.size(), 3U);
    QCOMPARE(grid.outside.at(0).role, "head.weight");
    const LayerGrid part = restrictedTo(grid, {TensorId(experts[0]), TensorId(experts[2])});
    QVERIFY(part.stacks.size() == 1 && part.stacks[0].layers == std::vector{10} && part.outside.empty());
  }

  void theLayoutAccountsForEveryByte() {
    nlohmann::json entries;
    for (const auto& [name, from] : std::map<std::string, int>{{"a", 0}, {"b", 6}, {"c", 20}})
      entries[name] = {{"dtype", "U8"}, {"shape", {8}}, {"data_offsets", {from, from + 8}}};
    const std::string header = entries.dump();
    const Folder folder;
    std::map<ByteRun::Use, int64_t> bytes;
    for (const ByteRun& run : examined(folder.write("m", safetensorsFile(header, std::string(25, 1)))).layout)
      bytes[run.use] += run.end - run.start;
    using enum ByteRun::Use;
    QVERIFY((bytes == std::map<ByteRun::Use, int64_t>{
                          {Header, 8 + header.size()}, {Tensor, 17}, {Overlap, 2}, {Gap, 6}, {Missing, 3}}));
  }

  void aCutArchiveLacksTheTensorsOfItsLostEntries() {
    const auto bytesUsed = [](const std::string& path, ByteRun::Use use) {
      int64_t bytes = 0;
      for (const ByteRun& run : examined(path).layout) bytes += run.use == use ? run.end - run.start : 0;
      return bytes;
    };
    const std::string whole = readFile(fixturePath("views.pt"));
    const Folder folder;
    const std::string cut = folder.write("cut.pt", whole.substr(0, whole.find("/data/0")));
    QCOMPARE(bytesUsed(cut, ByteRun::Use::Missing), bytesUsed(fixturePath("views.pt"), ByteRun::Use::Tensor));
    const auto parametersOf = [](const Checkpoint& model) {
      return model.totalsOf(model.allTensors()).parameters;
    };
    QCOMPARE(parametersOf(openCheckpoint(cut)), parametersOf(openCheckpoint(fixturePath("views.pt"))));
  }

  void adaptersFitInPeftAndKohyaNames() {
    const Folder folder;
    const auto base = openModel(writeLlama(folder, llamaWeights()));
    const auto peft = loraOf({{"base_model.model.model.layers.0.self_attn.k_proj", {8, 16}},
                              {"base_model.model.model.layers.1.self_attn.k_proj", {16, 16}},
                              {"base_model.model.model.layers.9.self_attn.k_proj", {8, 16}}},
                             false);
    QCOMPARE(fitAdapter(examinedAlone(peft), base).headline(), "1 matched, 1 wrongly shaped, 1 unmatched");
    for (const auto& [shape, factor] : {std::pair(Shape{9, 16}, "B"), {Shape{8, 17}, "A"}}) {
      const auto misfit = loraOf({{"model.layers.0.self_attn.k_proj", shape}}, false);
      QCOMPARE(codesOf(fitAdapter(examinedAlone(misfit), base).findings),
               QString("adapter_shape:model.layers.0.self_attn.k_proj.lora_%1.weight").arg(factor));
    }

    Weights kohya = loraOf({{"lora_te_model_layers_3_mlp_down_proj", {16, 24}}}, true);
    kohya.shapes["lora_te_model_layers_3_mlp_down_proj.alpha"] = {};
    const Examination model = examined(folder.write("kohya.safetensors", kohya.safetensors()));
    QVERIFY(model.identity.starts_with(
        "LoRA adapter for a base that is not known here: 1 target, rank 2, alpha 1"));
    QCOMPARE(fitAdapter(model, base).headline(), "1 matched");
  }

  void aGgufAdapterFitsAHuggingFaceBase() {
    const Folder folder;
    const std::string lora = folder.write(
        "lora.gguf", ggufFile({ggufString("general.architecture") + bytesOf(8) + ggufString("llama")},
                              {{"blk.1.attn_v.weight.lora_a", 0, {16, 2}, std::string(128, 1)},
                               {"blk.1.attn_v.weight.lora_b", 0, {2, 8}, std::string(64, 1)}}));
    const AdapterFit fit = fitAdapter(examined(lora), openModel(writeLlama(folder, llamaWeights())));
    QCOMPARE(fit.headline(), "1 matched");
    QCOMPARE(fit.matches[0].baseName, "model.layers.1.self_attn.v_proj.weight");
  }

  void namesThatCannotBeTranslatedAreNotCalledUnmatched() {
    const Weights lora = loraOf({{"lora_unet_down_blocks_0_attentions_0_proj_in", {4, 4}},
                                 {"lora_unet_up_blocks_1_attentions_0_proj_in", {4, 4}}},
                                true);
    const Weights base{{{"model.diffusion_model.input_blocks.1.1.proj_in.weight", {4, 4}}}};
    QCOMPARE(codesOf(fitAdapter(examinedAlone(lora), examinedAlone(base).model).findings),
             "adapter_untranslated");
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::ShapesTest)
#include "shapes_test.moc"
