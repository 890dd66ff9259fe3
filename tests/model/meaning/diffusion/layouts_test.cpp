// Against what diffusers' single-file loader, LyCORIS and peft make in tests/data/make_diffusion.py.
#include <QTest>
#include <algorithm>
#include <cmath>
#include <filesystem>

#include "model/answers/compare/judge/verdict.h"
#include "model/answers/merge/merge_check.h"
#include "model/answers/merge/true_update.h"
#include "model/answers/merge/update_sizes.h"
#include "model/base/text/text.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/model_folder.h"
#include "tests/support/diffusion.h"
#include "tests/support/edits.h"
#include "tests/support/models.h"

namespace loupe::test {

class LayoutsTest : public QObject {
  Q_OBJECT

  static Comparison comparisonOf(const std::string& a, const std::string& b) {
    return compareFiles(a, b, {.unpacks = true, .infers = false});
  }

  static Verdict verdictOn(const std::string& a, const std::string& b) {
    return verdictOf(comparisonOf(a, b));
  }

  static bool blamesNames(const Verdict& verdict) {
    return verdict.kind == Verdict::Kind::Faulty && verdict.ground == Verdict::Ground::WrongNames;
  }

  static std::string mergeHeadline(const std::string& base, const std::string& merged,
                                   const std::string& path) {
    const Examination adapter = examine(openModel(path));
    const Comparison comparison = compareFiles(base, merged, {.unpacks = true});
    return checkMerge(adapter, fitAdapter(adapter, comparison.models[kA]), comparison, {}).headline();
  }

  static Array withHalvesSwapped(const Array& array) {
    const int64_t rows = array.shape[0];
    return array.rows(rows, [rows](int64_t row) { return (row + rows / 2) % rows; });
  }

  static std::string copyPipeline(const Folder& folder) {
    std::filesystem::copy(layoutFixture("pipeline"), folder.path("pipeline"),
                          std::filesystem::copy_options::recursive);
    return folder.path("pipeline");
  }

  /// A single file has no configs to set against a folder's, so those are not checked.
  static bool keepsEveryWeight(const Verdict& verdict) {
    return verdict.isSound() && verdict.account.of(AccountPart::Weights).standing() == Standing::Kept;
  }

private slots:
  void theTwoLayoutsAreFaithfulToEachOther() {
    std::vector<std::array<std::string, 2>> models{{"single", "pipeline"}};
    for (const std::string name : {"sd3", "flux1", "flux2", "wan", "z-image", "controlnet", "video-vae"})
      models.push_back({name + "-original", name + "-diffusers"});
    for (const auto& [original, converted] : models) {
      const Comparison comparison = comparisonOf(layoutFixture(original), layoutFixture(converted));
      QVERIFY(keepsEveryWeight(verdictOf(comparison)));
      QVERIFY(comparison.omissions.empty());
    }
  }

  void halvesThatWereNotSwappedAreAFault() {
    const Folder folder;
    for (const auto& [family, name] : std::vector<std::pair<std::string, std::string>>{
             {"flux1", "norm_out.linear.weight"},
             {"flux2", "norm_out.linear.weight"},
             {"sd3", "norm_out.linear.bias"},
             {"sd3", "transformer_blocks.1.norm1_context.linear.weight"}}) {
      Arrays arrays = arraysIn(layoutFixture(family + "-diffusers"));
      arrays[name] = withHalvesSwapped(arrays[name]);
      QCOMPARE(verdictOn(layoutFixture(family + "-original"), writeArrays(folder, "b", arrays)).faults,
               Faults{mistakeIn(name, Mistake::Kind::Shuffle)});
    }
  }

  void aNameThatWasNotChangedIsAFault() {
    const Folder folder;
    Arrays arrays = arraysIn(layoutFixture("wan-diffusers"));
    auto norm = arrays.extract("blocks.1.norm2.weight");
    norm.key() = "blocks.1.norm3.weight";
    arrays.insert(std::move(norm));
    QVERIFY(blamesNames(verdictOn(layoutFixture("wan-original"), writeArrays(folder, "b", arrays))));
  }

  void valuesThatAllSurviveDoNotExcuseWrongPlaces() {
    const Folder folder;
    const auto renaming = [&](const char* file, const std::vector<const char*>& renames) {
      Edits edits;
      for (const char* rename : renames) edits.push_back({Edit::Kind::Rename, rename});
      return saveCopy(layoutFixture(file), edits,
                      {.path = folder.path("copy.safetensors"), .replacesOlder = true});
    };
    QVERIFY(blamesNames(verdictOn(layoutFixture("wan-diffusers"),
                                  renaming("wan-original", {R"((.*)\.norm3\.weight=\1.norm2.weight)"}))));
    QVERIFY(
        blamesNames(verdictOn(layoutFixture("pipeline"),
                              renaming("single", {R"(conditioner.embedders.0(.*)=x\1)",
                                                  R"(conditioner.embedders.1(.*)=conditioner.embedders.0\1)",
                                                  R"(x(.*)=conditioner.embedders.1\1)"}))));
    const std::string lost = saveCopy(layoutFixture("single"), {{Edit::Kind::Drop, "model.*"}},
                                      {.path = folder.path("lost.safetensors")});
    QVERIFY(verdictOn(layoutFixture("pipeline"), lost).kind == Verdict::Kind::Faulty);
    const std::string path = copyPipeline(folder);
    saveCopy(layoutFixture("single"),
             {{Edit::Kind::Keep, "model.*"}, {Edit::Kind::Rename, R"(model.diffusion_model.(.*)=\1)"}},
             {.path = path + "/unet/diffusion_pytorch_model.safetensors", .replacesOlder = true});
    QCOMPARE(codesOf(examine(openModel(path)).findings), "wrong_layout");
    QVERIFY(blamesNames(verdictOn(layoutFixture("single"), path)));
  }

  void aLoneDenoiserIsSetAgainstTheExpertThatItIs() {
    const Folder folder;
    Arrays other = arraysIn(layoutFixture("wan-diffusers"));
    writeArrays(folder, "wan/transformer_2/diffusion_pytorch_model.safetensors", other);
    for (auto& [name, array] : other) array = array.mapped([](float value) { return value * value; });
    writeArrays(folder, "wan/transformer/diffusion_pytorch_model.safetensors", other);
    folder.write("wan/model_index.json",
                 R"({"transformer": ["diffusers", "Wan"], "transformer_2": ["diffusers", "Wan"]})");
    QVERIFY(keepsEveryWeight(verdictOn(folder.path("wan"), layoutFixture("wan-original"))));
  }

  void aFewValuesThatRoundOneWayAreNoMistake() {
    const Folder folder;
    const std::string path =
        writeArrays(folder, "a.safetensors",
                    {{"bias", {{4}, std::vector(4, 0.1F)}}, {"norm", {{64}, std::vector(64, 0.3F)}}});
    QVERIFY(
        verdictOn(path, saveCopy(path, {{Edit::Kind::Cast, "BF16"}}, {.path = folder.path("b.safetensors")}))
            .kind == Verdict::Kind::Faithful);
  }

  void aGgufOfTheDenoiserIsJudgedAndSaysWhatItLacks() {
    const Folder folder;
    std::vector<GgufTensor> tensors;
    for (const auto& [name, array] : arraysIn(layoutFixture("single")))
      if (name.starts_with("model.diffusion_model."))
        tensors.push_back({name.substr(22), 0, reversed(array.shape), bytesOf(array.values)});
    const auto write = [&] {
      return folder.write("unet.gguf", ggufFile({textKey("general.architecture", "sdxl")}, tensors));
    };
    const Comparison comparison = comparisonOf(layoutFixture("pipeline"), write());
    QCOMPARE(verdictOf(comparison).name(), "faithful");
    QCOMPARE(comparison.omissions, Items{"B has nothing for vae, text_encoder and text_encoder_2"});
    tensors.pop_back();
    QCOMPARE(verdictOn(layoutFixture("single"), write()).faults,
             (Faults{{Fault::Kind::LeftOut, "model.diffusion_model.time_embed.2.weight"}}));
  }

  void aPipelineIsOneModelAndItsVariantsAreAChoice() {
    const Folder folder;
    const std::string path = copyPipeline(folder);
    saveCopy(path + "/unet", {{Edit::Kind::Cast, "F16"}},
             {.path = path + "/unet/diffusion_pytorch_model.fp16.safetensors"});
    QCOMPARE(findModels(folder.path()).size(), 1U);
    const auto dtypeIn = [](const std::string& location, const char* name) {
      return tensorNamed(*openModel(location)->stored(), name)->layout().elementType.value_or(DType::Unknown);
    };
    QCOMPARE(dtypeIn(path, "unet.conv_in.weight"), DType::F32);
    QCOMPARE(dtypeIn(path + "#fp16", "unet.conv_in.weight"), DType::F16);
    QCOMPARE(dtypeIn(path + "#fp16", "vae.decoder.conv_in.weight"), DType::F32);
    QCOMPARE(dtypeIn(path + "/unet", "conv_in.weight"), DType::F32);
    QCOMPARE(errorOf([&] { openModel(path + "#bf16"); }), "it has no variant 'bf16'; it has fp16");
    QVERIFY(verdictOn(path, path + "#fp16").kind == Verdict::Kind::Faithful);
  }

  void aPipelinesLossesAndSettingsAreNoticed() {
    const Folder folder;
    const std::string path = copyPipeline(folder);
    QCOMPARE(codesOf(examine(openModel(path)).findings, true), "");
    const std::string settings = "pipeline/scheduler/scheduler_config.json";
    folder.write(
        settings,
        QString(readFile(folder.path(settings)).c_str()).replace("epsilon", "v_prediction").toStdString());
    QCOMPARE(graveChangesIn(comparisonOf(layoutFixture("pipeline"), path)), Items{"prediction_type"});
    const std::string config = readFile(path + "/unet/config.json");
    folder.write("pipeline/unet/config.json", R"({"_class_name": "UNet2DConditionModel", "in_channels": 9})");
    QCOMPARE(codesOf(examine(openModel(path)).findings), "config_mismatch:unet.conv_in.weight");
    folder.write("pipeline/unet/config.json", config);
    removeEntry(path + "/vae/diffusion_pytorch_model.safetensors");
    QCOMPARE(codesOf(examine(openModel(path)).findings), "missing_shard");
    QVERIFY(verdictOn(layoutFixture("single"), path).kind == Verdict::Kind::Faulty);
  }

  void anExtractedPartOpensAlone() {
    const Folder folder;
    for (const auto& [number, component] :
         {std::pair(1, "vae"), {2, "text_encoder"}, {3, "text_encoder_2"}}) {
      const DiffusionModel model = openModel(layoutFixture("single"))->diffusion().value_or(DiffusionModel());
      const std::string copy =
          saveCopy(layoutFixture("single"), editsToExtract(model, model.parts.at(number)),
                   {.path = folder.path(component) + ".safetensors"});
      QVERIFY2(keepsEveryWeight(verdictOn(copy, layoutFixture("pipeline/") + component)), component);
    }
  }

  void eachKindOfUpdateIsWhatItsLibraryAdds() {
    const std::string folder = fixturePath("diffusion/adapters/");
    const ModelPtr base = openModel(folder + "base.safetensors");
    for (const std::string_view name :
         split("locon locon-tucker loha loha-tucker lokr lokr-tucker lokr-both lokr-whole dora "
               "dora-inputs doha peft-dora peft-loha peft-lokr",
               ' ')) {
      const std::string path =
          fmt::format("{}{}{}", folder, name, name.starts_with("peft") ? "" : ".safetensors");
      const std::string mergedPath = fmt::format("{}{}-merged.safetensors", folder, name);
      const Examination examined = examine(openModel(path));
      const AdapterFit fit = fitAdapter(examined, base);
      QCOMPARE(fit.headline(), "2 matched");
      const std::vector<UpdateSize> sizes = measureUpdates(examined, &fit, {});
      const Adapter adapter = examined.adapter.value_or(Adapter());
      for (size_t i = 0; const Adapter::Target& target : adapter.targets) {
        const AdapterFit::Match& match = fit.matches[i];
        const TensorPtr expected =
            difference(match.open(), tensorNamed(*openModel(mergedPath)->stored(), match.baseName));
        const TensorPtr update = target.magnitude ? doraUpdate(examined, target, fit, match, {})
                                                  : openTensor(updateInfoOf(examined, target));
        const Difference error = measureDifference(*expected, *reshaped(update, expected->shape()), {});
        QVERIFY2(error.relativeRmse() < 1e-5, path.c_str());
        const double rms =
            std::sqrt(static_cast<double>(error.referenceSquares) / static_cast<double>(expected->count()));
        QVERIFY2(std::abs(sizes[i++].update.value_or(0) / rms - 1) < 1e-5, path.c_str());
      }
      QCOMPARE(mergeHeadline(base->stored()->path, mergedPath, path), "merged correctly");
      QCOMPARE(mergeHeadline(base->stored()->path, base->stored()->path, path), "not merged");
    }
  }

  void aPartOfAKroneckerProductIsThatOfTheWhole() {
    const TensorPtr update =
        tensorNamed(*openModel(fixturePath("diffusion/adapters/lokr-whole.safetensors"))->unpacked(),
                    "lycoris_conv.lora_update");
    const Array whole{update->shape(), [&] {
                        const auto values = allValues(*update);
                        return std::vector<float>(values.begin(), values.end());
                      }()};
    const Region region{{5, 4, 7}, {1, 3, 5}, {1, 1}, {0, 2}};
    const std::vector<Scalar> values = readExactly(*update, region);
    for (int64_t i = 0; i < valueCount(region); ++i)
      QCOMPARE(toDouble(values[i]), double{whole.at(indexAt(region, i))});
  }

  void aMergeIsFollowedBetweenTheLayouts() {
    for (const char* base : {"flux1-original", "flux1-diffusers"}) {
      for (const auto& [adapter, merged] : {std::pair("kohya", "kohya-merged"),
                                            {"xlabs", "xlabs-merged"},
                                            {"xlabs-in-diffusers", "xlabs-merged"}}) {
        QCOMPARE(mergeHeadline(layoutFixture(base), layoutFixture(merged), layoutFixture(adapter)),
                 "merged correctly");
        QCOMPARE(mergeHeadline(layoutFixture(base), layoutFixture("flux1-original"), layoutFixture(adapter)),
                 "not merged");
      }
    }
  }

  void aChangeBesideTheTargetInAFusedWeightIsNoticed() {
    const Folder folder;
    Arrays lora = arraysIn(layoutFixture("xlabs-in-diffusers"));
    std::erase_if(lora, [](const auto& factor) { return containsAny(factor.first, "to_v"); });
    QCOMPARE(mergeHeadline(layoutFixture("flux1-original"), layoutFixture("xlabs-merged"),
                           writeArrays(folder, "lora", lora)),
             "merged correctly; 1 other tensor differs");
  }

  void aWholeWeightInAnAdapterIsNotPassedOver() {
    const Folder folder;
    Arrays lora = arraysIn(layoutFixture("kohya"));
    lora["single_blocks.0.norm.key_norm.scale"] = {{8}, std::vector(8, 1.0F)};
    QVERIFY(mergeHeadline(layoutFixture("flux1-original"), layoutFixture("kohya-merged"),
                          writeArrays(folder, "lora", lora))
                .starts_with("3 targets merged correctly, 1 target not checked"));
  }

  void plainDifferencesAreAddedAsTheyAre() {
    const Folder folder;
    Arrays merged = arraysIn(layoutFixture("wan-diffusers"));
    Arrays adapter;
    for (const auto& [weight, name] : {std::pair("blocks.0.norm2.weight", "blocks.0.norm3.diff"),
                                       {"blocks.1.attn1.to_q.bias", "blocks.1.self_attn.q.diff_b"},
                                       {"blocks.1.scale_shift_table", "blocks.1.modulation.diff"}}) {
      adapter[std::string("diffusion_model.") + name] =
          merged[weight].mapped([](float value) { return value / 2; });
      merged[weight] = merged[weight].mapped([](float value) { return value * 1.5F; });
    }
    QCOMPARE(mergeHeadline(layoutFixture("wan-original"), writeArrays(folder, "merged", merged),
                           writeArrays(folder, "diff", adapter)),
             "merged correctly");
  }

  void aLostFactorIsAnError() {
    const Folder folder;
    Arrays loha = arraysIn(fixturePath("diffusion/adapters/loha.safetensors"));
    loha.erase("lycoris_conv.hada_w2_b");
    QCOMPARE(codesOf(examine(openModel(writeArrays(folder, "loha", loha))).findings),
             "adapter_shape:lycoris_conv.hada_w1_a");
    Arrays xlabs = arraysIn(layoutFixture("xlabs"));
    xlabs.erase("double_blocks.0.processor.qkv_lora2.up.weight");
    QCOMPARE(codesOf(examine(openModel(writeArrays(folder, "xlabs", xlabs))).findings),
             "missing_tensor:double_blocks.0.processor.qkv_lora2.up.weight");
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::LayoutsTest)
#include "layouts_test.moc"
