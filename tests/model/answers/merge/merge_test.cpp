// Against what peft makes in tests/data/make_merges.py, and against formulas for the other naming schemes.
#include <QTest>
#include <algorithm>
#include <cmath>

#include "model/answers/compare/judge/judging.h"
#include "model/answers/compare/pair/pairing.h"
#include "model/answers/merge/merge_check.h"
#include "model/answers/merge/update_sizes.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/open_checkpoint.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class MergeTest : public QObject {
  Q_OBJECT

  using Values = std::vector<double>;

  static CheckpointPtr modelAt(const std::string& path) { return openModel(path)->unpacked(); }

  static MergeReport reportOn(const std::string& base, const std::string& merged,
                              const std::string& adapterPath) {
    const Examination adapter = examine(openModel(adapterPath));
    Comparison comparison = pairModels({openModel(base), openModel(merged)}, {.unpacks = true}, {});
    measureAndJudge(comparison, {});
    return checkMerge(adapter, fitAdapter(adapter, comparison.models[kA]), comparison, {});
  }

  static MergeReport reportOn(std::string_view dtype, std::string_view merged) {
    const std::string folder = fixturePath(fmt::format("merges/{}/", dtype));
    return reportOn(folder + "base.safetensors", fmt::format("{}{}.safetensors", folder, merged),
                    folder + "adapter");
  }

  static StoredTensor floats(std::string name, Shape shape, const std::vector<float>& values) {
    return {std::move(name), "F32", std::move(shape), bytesOf(values)};
  }

private slots:
  void eachUpdateEqualsPeftsOwn() {
    const auto adapter = modelAt(fixturePath("merges/f32/adapter"));
    const Checkpoint expected = openCheckpoint(fixturePath("merges/f32/updates.safetensors"));
    QCOMPARE(adapter->extras.size(), expected.tensors.size());
    for (TensorInfo wanted : expected.tensors) {
      // peft turns a Conv1D's update to the base's orientation.
      if (wanted.name.ends_with("c_proj")) std::ranges::reverse(wanted.strides);
      const TensorPtr update = tensorNamed(*adapter, wanted.name + ".lora_update");
      QCOMPARE(update->shape(), wanted.shape);
      QVERIFY2(measureDifference(*openTensor(wanted), *update, {}).relativeRmse() < 2e-7,
               wanted.name.c_str());
    }
  }

  void eachMergeGetsItsHeadline() {
    for (const char* dtype : {"f32", "bf16"}) {
      QCOMPARE(reportOn(dtype, "twice").headline(), "merged twice");
      QCOMPARE(reportOn(dtype, "unmerged").headline(), "not merged");
      QCOMPARE(reportOn(dtype, "half-alpha").headline(), "merged with factor 0.5");
    }
    QCOMPARE(reportOn("f32", "once").headline(), "merged correctly");
    QVERIFY(reportOn("bf16", "once").isCorrect() && !reportOn("bf16", "twice").isCorrect());
    // Here the plain fit alone would have called a correct merge wrong.
    QVERIFY(reportOn("bf16", "once").targets.front().factor < 0.9);
  }

  void whatRoundingSwallowsIsCounted() {
    // Next to 1, BF16 has steps of 2^-7, so it swallows 2^-10. Next to 2^-6, it keeps that exactly.
    constexpr int64_t kSide = 64;
    constexpr float kUpdate = 0x1p-10F;
    std::vector<uint16_t> base;
    std::vector<uint16_t> merged;
    const auto bf16 = [](float value) { return static_cast<uint16_t>(std::bit_cast<uint32_t>(value) >> 16); };
    for (int64_t i = 0; i < kSide * kSide; ++i) {
      const float value = i % 4 == 0 ? 0x1p-6F : 1;
      base.push_back(bf16(value));
      merged.push_back(bf16(value + kUpdate));
    }
    const Folder folder;
    const auto modelOf = [&](const char* name, const std::vector<uint16_t>& values) {
      return folder.write(name, safetensorsFile({{"m.weight", "BF16", {kSide, kSide}, bytesOf(values)}}));
    };
    std::vector<uint32_t> widened(merged.size());
    std::ranges::transform(merged, widened.begin(), [](uint32_t bits) { return bits << 16; });
    const std::string lora =
        folder.write("lora.safetensors",
                     safetensorsFile({floats("m.lora_down.weight", {1, kSide}, std::vector(kSide, 1.0F)),
                                      floats("m.lora_up.weight", {kSide, 1}, std::vector(kSide, kUpdate))}));
    for (const std::string& saved :
         {modelOf("merged.safetensors", merged),
          folder.write("wide.safetensors",
                       safetensorsFile({{"m.weight", "F32", {kSide, kSide}, bytesOf(widened)}}))}) {
      const MergeReport report = reportOn(modelOf("base.safetensors", base), saved, lora);
      QCOMPARE(report.headline(), "merged, but only 25% of the update survived the rounding to BF16");
      QVERIFY(
          report.advice().starts_with("75% of the targeted values did not change. Merge and save in F32"));
    }
    QCOMPARE(reportOn("f32", "once").advice(), "");
  }

  void aMergeOntoAnotherBaseIsCalledThat() {
    const Folder folder;
    const auto modelOf = [&](const std::string& name, float meanOfTargets, float meanOfRest) {
      return folder.write(name + "/model.safetensors",
                          safetensorsFile({floats("a.weight", {8, 8}, Random().normal(64, meanOfTargets)),
                                           floats("b.weight", {8, 8}, Random().normal(64, meanOfTargets)),
                                           floats("c.weight", {8, 8}, Random().normal(64, meanOfRest))}));
    };
    std::vector<StoredTensor> factors;
    for (const std::string module : {"base_model.model.a", "base_model.model.b"}) {
      factors.push_back(floats(module + ".lora_A.weight", {1, 8}, Random().normal(8)));
      factors.push_back(floats(module + ".lora_B.weight", {8, 1}, std::vector(8, 0.1F)));
    }
    const std::string adapter = folder.write("out/adapter_model.safetensors", safetensorsFile(factors));
    folder.write("out/adapter_config.json",
                 R"({"r": 1, "lora_alpha": 1, "base_model_name_or_path": "right"})");
    folder.write("right/config.json", "{}");
    const std::string right = modelOf("right", 1, 2);
    const std::string merged = modelOf("merged", 3, 2);

    const MergeReport ofWrongBase = reportOn(modelOf("wrong", 4, 5), merged, adapter);
    QVERIFY(ofWrongBase.headline().starts_with("probably made from another base"));
    QVERIFY(ofWrongBase.advice().ends_with("right, which is at " + folder.path("right")));
    const MergeReport ofRightBase = reportOn(right, merged, adapter);
    QVERIFY(!ofRightBase.otherNamedBase && ofRightBase.advice().starts_with("Only the targets differ"));
  }

  void aCorrectMergeOfAVariantIsNeverCalledWrong() {
    const std::string folder = fixturePath("merges/variants/");
    for (const auto& [name, headline] : std::map<std::string, QString>{
             {"adalora", "merged correctly"},
             {"kasa", "not checked (its update is for a base that KaSA changes on loading)"},
             {"pissa", "not checked (its update is for a base that pissa changes on loading)"},
             {"olora", "not checked (its update is for a base that olora changes on loading)"},
             {"bias", "1 target merged correctly, 1 target not checked"},
             {"tokens", "1 target merged correctly, 1 target not checked"},
             {"blocks", "not checked (adapters with use_bdlora are not known here)"}}) {
      const MergeReport report =
          reportOn(folder + "base.safetensors", folder + name + "-merged.safetensors", folder + name);
      QVERIFY2(QString(report.headline().c_str()).startsWith(headline), report.headline().c_str());
      QCOMPARE(report.otherDifferences, 0);
      QCOMPARE(countOf(examine(openModel(folder + name)).findings, Severity::Error), 0);
    }
  }

  void aDiagonalStandsBetweenTheFactors() {
    for (const std::string name : {"adalora", "kasa"}) {
      const Checkpoint expected =
          openCheckpoint(fixturePath("merges/variants/" + name + "-update.safetensors"));
      const TensorPtr update =
          tensorNamed(*modelAt(fixturePath("merges/variants/" + name)), "base_model.model.up.lora_update");
      QVERIFY(measureDifference(*tensorNamed(expected, "update"), *update, {}).relativeRmse() < 1e-6);
    }
  }

  void mlxAndDiffusersKeepTheirScalesElsewhere() {
    const Folder folder;
    folder.write("mlx/adapter_config.json", R"({"lora_parameters": {"rank": 1, "scale": 20.0}})");
    const ModelPtr mlx = openModel(folder.write(
        "mlx/adapters.safetensors",
        safetensorsFile({floats("m.lora_a", {3, 1}, {1, 2, 3}), floats("m.lora_b", {1, 2}, {1, -1})})));
    QCOMPARE(allValues(*tensorNamed(*mlx->unpacked(), "m.lora_update")), Values({20, 40, 60, -20, -40, -60}));
    QVERIFY(examine(mlx).identity.find("rank 1, scale 20") != std::string::npos);

    const std::string header = fmt::format("{{{:?}: {:?}}}", "lora_adapter_metadata",
                                           R"({"unet.lora_alpha": 16, "text_encoder.lora_alpha": 2})");
    const auto pipeline = modelAt(folder.write(
        "lora.safetensors", safetensorsFile({floats("unet.m.lora_A.weight", {1, 1}, {3}),
                                             floats("unet.m.lora_B.weight", {1, 1}, {1}),
                                             floats("text_encoder.m.lora_A.weight", {1, 1}, {3}),
                                             floats("text_encoder.m.lora_B.weight", {1, 1}, {1})},
                                            header)));
    QCOMPARE(allValues(*tensorNamed(*pipeline, "unet.m.lora_update")), Values({48}));
    QCOMPARE(allValues(*tensorNamed(*pipeline, "text_encoder.m.lora_update")), Values({6}));
  }

  void anUnknownCompanionStopsTheUpdate() {
    const Folder folder;
    const Examination adapter = examine(openModel(folder.write(
        "m", safetensorsFile({floats("m.lora_A.weight", {1, 1}, {3}), floats("m.lora_B.weight", {1, 1}, {1}),
                              floats("m.lora_gate", {1}, {2})}))));
    QVERIFY(adapter.checkpoint->extras.empty());
    QCOMPARE(adapter.findings.at(0).message,
             "its update is not checked: it is not known what its lora_gate does");
  }

  void otherChangesAreNotPassedOver() {
    const Folder folder;
    const auto model = [&](const char* name, const std::vector<float>& weight, float other) {
      return folder.write(
          name, safetensorsFile({floats("m.weight", {20, 20}, weight), floats("other", {1}, {other})}));
    };
    const std::vector<float> ones(20, 1);
    const std::string adapter =
        folder.write("lora", safetensorsFile({floats("m.lora_down.weight", {1, 20}, ones),
                                              floats("m.lora_up.weight", {20, 1}, ones)}));
    std::vector<float> merged(400, 4);
    merged[0] += 1;
    merged[1] -= 1;
    const MergeReport report =
        reportOn(model("base", std::vector<float>(400, 3), 1), model("merged", merged, 2), adapter);
    QVERIFY(report.targets[0].verdict == MergeVerdict::Correct && report.targets[0].differsOtherwise);
    QCOMPARE(report.otherDifferences, 1);
    QCOMPARE(report.targets[0].leftover.value_or(0), std::sqrt(2.0 / 400));
    QVERIFY(!report.isCorrect());
  }

  void anUpdateThatRoundingSwallowsGetsNoVerdict() {
    const Folder folder;
    const std::string base = folder.write(
        "base", safetensorsFile({{"m.weight", "BF16", {2, 2}, bytesOf(std::vector<uint16_t>(4, 0x3F80))}}));
    const std::string adapter =
        folder.write("lora", safetensorsFile({floats("m.lora_down.weight", {1, 2}, {1, 1}),
                                              floats("m.lora_up.weight", {2, 1}, {1e-5, 1e-5})}));
    QVERIFY(reportOn(base, base, adapter).targets[0].verdict == MergeVerdict::Unclear);
  }

  void aQuantisedBaseDoesNotPassRoundingOffAsAWrongFactor() {
    const Folder folder;
    // Every weight is 1, where BF16 has steps of 1/128. Adding 0.003 changes none.
    const std::string base = folder.write(
        "base", safetensorsFile({{"m.weight_blocks", "U8", {4096, 8, 16}, std::string(1 << 19, 0x22)},
                                 {"m.weight_scales", "U8", {4096, 8}, std::string(1 << 15, 127)}}));
    const std::vector<float> up(4096, 0.003F);
    const std::string adapter = folder.write(
        "lora", safetensorsFile({floats("m.lora_down.weight", {1, 256}, std::vector<float>(256, 1)),
                                 floats("m.lora_up.weight", {4096, 1}, up)}));
    const std::string merged = folder.write(
        "merged", safetensorsFile(
                      {{"m.weight", "BF16", {4096, 256}, bytesOf(std::vector<uint16_t>(1 << 20, 0x3F80))}}));
    QCOMPARE(reportOn(base, merged, adapter).targets[0].verdict, MergeVerdict::Unclear);
  }

  void aTensorThatWasSavedWholeMustArriveToo() {
    const Folder folder;
    const auto model = [&](const char* name, float weight, float head) {
      return folder.write(name, safetensorsFile({floats("m.weight", {1, 2}, {weight, 3}),
                                                 floats("head.weight", {1}, {head})}));
    };
    folder.write("lora/adapter_config.json", R"({"lora_alpha":1})");
    const std::string adapter =
        folder.write("lora/file", safetensorsFile({floats("base_model.model.m.lora_A.weight", {1, 2}, {1, 0}),
                                                   floats("base_model.model.m.lora_B.weight", {1, 1}, {1}),
                                                   floats("base_model.model.head.weight", {1}, {7})}));
    const std::string base = model("base", 1, 5);
    QVERIFY(reportOn(base, model("whole", 2, 7), adapter).isCorrect());
    QCOMPARE(reportOn(base, model("lost", 2, 5), adapter).headline(),
             "1 target merged correctly, 1 target not merged");
    QCOMPARE(reportOn(base, model("spoilt", NAN, 7), adapter).targets[0].obstacle,
             "there is NaN or infinity in 1 place");
  }

  void noUpdateIsShownThatWouldBeWrong() {
    const auto updatesOf = [](const std::vector<StoredTensor>& tensors, const char* config = "{}") {
      const Folder folder;
      folder.write("adapter_config.json", config);
      return modelAt(folder.write("lora", safetensorsFile(tensors)))->extras.size();
    };
    const StoredTensor down = floats("experts.lora_down.weight", {1, 1}, {1});
    const StoredTensor up = floats("experts.lora_up.weight", {1, 1}, {1});
    QCOMPARE(updatesOf({down, up}), 1U);
    QCOMPARE(updatesOf({down, up}, R"({"target_parameters":["experts.down_proj"]})"), 0U);
    QCOMPARE(updatesOf({down, up, {"experts.lora_mid.weight"}}), 0U);
    QCOMPARE(updatesOf({down, up, floats("experts.lora_up.second.weight", {1, 1}, {1})}), 0U);
    QCOMPARE(updatesOf({down, {up.name, "F8_E4M3", {1, 1}, "8"}}), 0U);
  }

  void eachSchemeHasItsOwnScale() {
    const Folder folder;
    const std::vector<float> down{1, 2, 3, 4};
    const std::vector<float> up{1, 10};
    const auto kohya = openModel(folder.write(
        "kohya", safetensorsFile({floats("m.lora_down.weight", {2, 2}, down),
                                  floats("m.lora_up.weight", {1, 2}, up), floats("m.alpha", {}, {1})})));
    QCOMPARE(allValues(*tensorNamed(*kohya->unpacked(), "m.lora_update")), Values({15.5, 21}));
    QCOMPARE(measureUpdates(examine(kohya), nullptr, {}).front().update.value_or(0),
             std::hypot(15.5, 21) / std::sqrt(2));

    const auto gguf = modelAt(
        folder.write("gguf", ggufFile({ggufString("adapter.lora.alpha") + bytesOf(6, 4.0F)},
                                      {{"blk.0.ffn_up_exps.weight.lora_a", 0, {2, 1, 2}, bytesOf(down)},
                                       {"blk.0.ffn_up_exps.weight.lora_b", 0, {1, 1, 2}, bytesOf(up)},
                                       {"token_embd.weight.lora_a", 0, {2, 2}, bytesOf(down)},
                                       {"token_embd.weight.lora_b", 0, {2, 1}, bytesOf(up)}})));
    QCOMPARE(allValues(*tensorNamed(*gguf, "blk.0.ffn_up_exps.lora_update")), Values({4, 8, 120, 160}));
    QCOMPARE(allValues(*tensorNamed(*gguf, "token_embd.lora_update")), Values({42, 86}));

    const auto peft = modelAt(folder.write("peft", safetensorsFile({floats("m.lora_A.weight", {2, 2}, down),
                                                                    floats("m.lora_B.weight", {1, 2}, up)})));
    QCOMPARE(peft->extras.front().caveat, "not scaled: alpha is unknown");
  }

  void aMergeIsFollowedIntoGguf() {
    const Folder folder;
    const std::string module = "model.layers.0.self_attn.q_proj";
    const std::string base =
        folder.write("base", safetensorsFile({floats(module + ".weight", {4, 2}, std::vector<float>(8))}));
    const std::string adapter =
        folder.write("lora", safetensorsFile({floats(module + ".lora_down.weight", {1, 2}, {1, 2}),
                                              floats(module + ".lora_up.weight", {4, 1}, {1, 2, 3, 4})}));
    // llama.cpp interleaves the two halves of each head's rows.
    const std::string merged = folder.write(
        "merged",
        ggufFile({ggufString("general.architecture") + bytesOf(8) + ggufString("llama"),
                  ggufString("llama.attention.head_count") + bytesOf(4, 1)},
                 {{"blk.0.attn_q.weight", 0, {2, 4}, bytesOf(std::vector<float>{1, 2, 3, 6, 2, 4, 4, 8})}}));
    QVERIFY(reportOn(base, merged, adapter).isCorrect());
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::MergeTest)
#include "merge_test.moc"
