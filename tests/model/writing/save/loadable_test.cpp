// A copy must load where its source loaded, and compute the same.

#include <QTest>

#include "model/answers/health/examination.h"
#include "model/base/text/text.h"
#include "tests/support/edits.h"
#include "tests/support/models.h"
#include "tests/support/remote_model.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class LoadableTest : public QObject {
  Q_OBJECT

  using Kind = Edit::Kind;

  /// The weight "m.weight" of [3, 6], and further tensors.
  static std::string fp8With(std::vector<StoredTensor> tensors, std::string_view metadata = "{}") {
    tensors.push_back({"m.weight", "F8_E4M3", {1, 2}, "\x38\x40"});
    tensors.push_back({"m.weight_scale", "F32", {1}, bytesOf(3.F)});
    return safetensorsFile(tensors, metadata);
  }

  static ModelPtr unpacked(const Folder& folder) {
    return openModel(saveCopy(folder.path("m"), {{Kind::Unpack}}, {.path = folder.path("out/")}));
  }

  /// The dtype of each tensor after the cast.
  static QString castGguf(std::string_view architecture, const std::vector<GgufTensor>& tensors,
                          const char* target) {
    const Folder folder;
    const std::string key = ggufString("general.architecture") + bytesOf(8) + ggufString(architecture);
    const EditedModel edited = edit(folder.write("m.gguf", ggufFile({key}, tensors)), {{Kind::Cast, target}});
    QStringList types;
    for (const TensorInfo& tensor : edited.model->stored()->tensors)
      types << QString::fromStdString(tensor.typeText());
    return types.join(' ');
  }
  static GgufTensor inF32(const char* name, const Shape& ne) {
    return {name, 0, ne, std::string(4 * elementCount(ne), 0)};
  }
  static GgufTensor inF16(const char* name, const Shape& ne) {
    return {name, 1, ne, std::string(2 * elementCount(ne), 0)};
  }

private slots:
  void gptOssExpertsAreInputsByOutputs() {
    // Each byte holds the codes of two inputs, the low one first. The codes 1, 2 and 4 are 0.5, 1 and 2.
    const std::string ofFirstOutput(16, '\x21');
    const std::string ofSecondOutput(16, '\x44');
    const Folder folder;
    folder.write(
        "m/model.safetensors",
        safetensorsFile({{"experts.down_proj_blocks", "U8", {1, 2, 1, 16}, ofFirstOutput + ofSecondOutput},
                         {"experts.down_proj_scales", "U8", {1, 2, 1}, "\x7F\x7F"},
                         {"mlp1_weight.blocks", "U8", {1, 2, 1, 16}, ofFirstOutput + ofSecondOutput},
                         {"mlp1_weight.scales", "U8", {1, 2, 1}, "\x7F\x7F"}}));
    const ModelPtr copy = unpacked(folder);
    const TensorPtr experts = tensorNamed(*copy->stored(), "experts.down_proj");
    QCOMPARE(experts->shape(), Shape({1, 32, 2}));
    std::vector<double> expected;
    for (int pair = 0; pair < 16; ++pair) expected.insert(expected.end(), {0.5, 2, 1, 2});
    QCOMPARE(allValues(*experts), expected);
    // OpenAI's own loader keeps one layout.
    QCOMPARE(tensorNamed(*copy->stored(), "mlp1_weight")->shape(), Shape({1, 2, 32}));
  }

  void noMarkOfComfyUiStays() {
    const Folder folder;
    folder.write("m/m.safetensors",
                 fp8With({{"m.input_scale"}, {"m.bias"}, {"model.scaled_fp8", "F8_E4M3", {0}, ""}},
                         R"({"_quantization_metadata": "{}", "a": "b"})"));
    const ModelPtr copy = unpacked(folder);
    QCOMPARE(namesOf(*copy->stored()), "m.bias m.weight");
    QCOMPARE(valueOf(*copy, "_quantization_metadata") + ", " + valueOf(*copy, "a"), "absent, string b");
  }

  void norOfAnyOtherQuantiser() {
    const Folder folder;
    folder.write("m/model.safetensors",
                 fp8With({{"attn.k_scale"}, {"learnt.q_scale", "F32", {2}, bytesOf(1.F, 2.F)}}));
    folder.write("m/config.json",
                 R"({"a": 1, "quantization_config": {"quant_method": "compressed-tensors"}, )"
                 R"("compression_config": {}, "llm_config": {"b": 2, "quantization_config": {}}})");
    folder.write("m/params.json", R"({"dim": 2, "quantization": {}})");
    for (const char* name : {"m/recipe.yaml", "m/quant_config.json", "m/hf_quant_config.json"})
      folder.write(name, "{}");
    QCOMPARE(namesOf(*unpacked(folder)->stored()), "learnt.q_scale m.weight");
    QCOMPARE(namesIn(folder.path("out")), "config.json model.safetensors params.json");
    QCOMPARE(readFile(folder.path("out/config.json")), R"({"a": 1, "llm_config": {"b": 2}})");
    QCOMPARE(readFile(folder.path("out/params.json")), R"({"dim": 2})");
  }

  void everySchemeComesOutWithNothingPacked() {
    for (const auto& entry : std::filesystem::directory_iterator(fixturePath("packed"))) {
      const Folder folder;
      const EditedModel edited = edit(entry.path().string() + "/model.safetensors", {{Kind::Unpack}});
      const ModelPtr expected = openModel(entry.path().string() + "/expected.sft");
      const ModelPtr copy = openModel(saveCopy(entry.path().string() + "/model.safetensors", edited.edits,
                                               {.path = folder.path("out/")}));
      QCOMPARE(namesOf(*copy->stored()), namesOf(*expected->stored()));
      QVERIFY(copy->sideFiles().settings("config.json").items.empty());
    }
  }

  void aStepThatDenseModelsLackIsRefused() {
    for (const auto& [settings, cause] :
         {std::pair{R"("transform_config": {"config_groups": {"R4": {"apply": [{"location": "input"}]}}})",
                    "rotates"},
          {R"("sparsity_config": {"format": "sparse-24-bitmask"})", "sparse"},
          {R"("transform_config": {"config_groups": {"R1": {"apply": [{"location": "weight_input"}]}}})",
           ""}}) {
      const Folder folder;
      folder.write("m/model.safetensors", fp8With({}));
      folder.write("m/config.json",
                   fmt::format(R"({{"quantization_config": {{"quant_method": "compressed-tensors", {}}}}})",
                               settings));
      const QString error = errorOf([&] { unpacked(folder); });
      QVERIFY2(error.contains(cause) && error.isEmpty() == (*cause == '\0'), qPrintable(error));
    }
    const Folder folder;
    folder.write("m/config.json", R"({"quantization_config": {"quant_method": "awq", "group_size": 1}})");
    folder.write("m/model.safetensors", safetensorsFile({{"m.qweight", "I32", {1, 1}},
                                                         {"m.qzeros", "I32", {1, 1}},
                                                         {"m.scales", "F32", {1, 8}, std::string(32, 0)},
                                                         {"mlp.act.scales"}}));
    QVERIFY_HAS(errorOf([&] { unpacked(folder); }), "mlp.act.scales");
  }

  void whatPyTorchQuantisedGetsTheNamesOfItsFloatModules() {
    const Folder folder;
    const ModelPtr copy = openModel(saveCopy(fixturePath("sources/quantised.pt"), {{Kind::Unpack}},
                                             {.path = folder.path("m.safetensors")}));
    QCOMPARE(namesOf(*copy->stored()), "1.bias 1.weight 3.bias 3.weight");
    QCOMPARE(copy->keys().size(), 1U);
  }

  void soDoesAModuleThatItQuantisedToF16() {
    const Folder folder;
    folder.write("m/m.safetensors",
                 safetensorsFile({{"0.scale"}, {"0.zero_point"}, {"0._packed_params._packed_params.0"}}));
    QCOMPARE(namesOf(*unpacked(folder)->stored()), "0.weight");
    folder.write("m/m.safetensors", safetensorsFile({{"lstm._all_weight_values.0.param.0.1.0"},
                                                     {"0._packed_params._packed_params.0"}}));
    QVERIFY_HAS(errorOf([&] { unpacked(folder); }), "recurrent module");
  }

  void aCastLeavesWhatAQuantisedLoaderReads() {
    const Folder folder;
    const EditedModel edited =
        edit(folder.write("m.safetensors",
                          fp8With({{"m.input_scale"}, {"scaled_fp8", "F8_E4M3", {0}, ""}, {"m.bias"}})),
             {{Kind::Cast, "F16"}});
    QStringList cast;
    for (const TensorInfo& tensor : edited.model->stored()->tensors)
      if (tensor.dtype == DType::F16) cast << QString::fromStdString(tensor.name);
    QCOMPARE(cast, QStringList{"m.bias"});
  }

  void aCastLeavesWhatLlamaCppNeeds() {
    const std::vector projector{inF32("v.patch_embd.weight", {2, 2, 3, 8}),
                                inF16("a.conv1d.1.weight", {3, 2, 8}),
                                inF32("a.blk.0.conv_dw.weight", {5, 8}),
                                inF32("mm.0.weight", {2, 2, 2, 8}),
                                inF32("mm.2.weight", {8, 8}),
                                inF32("v.blk.0.attn_q.weight", {8, 8})};
    QCOMPARE(castGguf("clip", projector, "BF16"), "F32 F16 F32 F32 BF16 BF16");
    QCOMPARE(castGguf("clip", projector, "F32"), "F32 F16 F32 F32 F32 F32");
    // Beside narrow matrices, the converter had a reason to leave this one wide.
    const GgufTensor unknown = inF32("blk.0.novel.weight", {8, 8});
    QCOMPARE(castGguf("novel", {unknown, inF32("blk.0.ffn_up_exps.weight", {8, 8, 2})}, "BF16"), "BF16 BF16");
    QCOMPARE(castGguf("novel", {unknown, inF16("output.weight", {8, 8}), inF16("blk.0.other.weight", {8, 8})},
                      "BF16"),
             "F32 BF16 BF16");
  }

  void sideFilesStayWithTheWeightsThatTheyDescribe() {
    const Folder folder;
    const std::string source = writeLlama(folder, llamaWeights());
    folder.write("llama/adapter_model.safetensors",
                 safetensorsFile({{"q.lora_A.weight", "F32", {1, 1}}, {"q.lora_B.weight", "F32", {1, 1}}}));
    for (const char* name :
         {"adapter_config.json", "tokenizer_config.json", "model_index.json", "LICENSE-MODEL"})
      folder.write(fmt::format("llama/{}", name), "{}");
    saveCopy(source + "/model.safetensors", {}, {.path = folder.path("base")});
    QCOMPARE(namesIn(folder.path("base")),
             "LICENSE-MODEL config.json model.safetensors tokenizer_config.json");
    saveCopy(source + "/adapter_model.safetensors", {}, {.path = folder.path("lora")});
    QCOMPARE(namesIn(folder.path("lora")),
             "LICENSE-MODEL adapter_config.json adapter_model.safetensors tokenizer_config.json");
    QVERIFY_HAS(errorOf([&] {
                  saveCopy(folder.path("lora"), {}, {.path = folder.path("split"), .shardBytes = 100});
                }),
                "PEFT loads an adapter only from one file");
  }

  void theModulesOfASentenceTransformerComeAlong() {
    const Folder folder;
    const std::string source = writeLlama(folder, llamaWeights());
    folder.write("llama/modules.json", R"([{"path": ""}, {"path": "2_Dense"}])");
    for (const char* name : {"llama/2_Dense/model.safetensors", "llama/other/model.safetensors"})
      folder.write(name, safetensorsFile({{"linear.weight"}}));
    saveCopy(source + "/model.safetensors", {}, {.path = folder.path("out")});
    QCOMPARE(namesIn(folder.path("out")),
             "2_Dense 2_Dense/model.safetensors config.json model.safetensors modules.json");
  }

  void aCopyMustFitTheConfigThatStaysBesideIt() {
    const Folder folder;
    const std::string older = writeLlama(folder, llamaWeights());
    const std::string fitting = saveCopy(older, {}, {.path = folder.path("fitting.safetensors")});
    const std::string wider = folder.write(
        "wider.safetensors", safetensorsFile({{"model.norm.weight", "F32", {999}, std::string(3996, 0)}}));
    const SaveOptions overOlder{.path = older + "/model.safetensors", .replacesOlder = true};
    QVERIFY_HAS(errorOf([&] { saveCopy(wider, {}, overOlder); }), "which is another model's");
    QCOMPARE(errorOf([&] { saveCopy(fitting, {}, overOlder); }), "");
  }

  void noOnnxWeightTakesAnotherModulesName() {
    const Folder folder;
    const ModelPtr source = openModel(fixturePath("sources/namesakes.safetensors"));
    const ModelPtr copy = openModel(
        saveCopy(fixturePath("sources/namesakes.onnx"), {}, {.path = folder.path("m.safetensors")}));
    QStringList named;
    for (const TensorInfo& tensor : copy->stored()->tensors) {
      if (tensor.name.starts_with("onnx::")) continue;
      named << QString::fromStdString(tensor.name);
      QCOMPARE(allValues(*openTensor(tensor)), allValues(*tensorNamed(*source->stored(), tensor.name)));
    }
    QCOMPARE(named.join(' '), "first.weight shift.bias shift.weight twice.weight");
  }

  void anErrorThatNobodyAskedForIsRefused() {
    const Folder folder;
    Weights wrapped;
    for (const auto& [name, shape] : llamaWeights().shapes) wrapped.shapes["_orig_mod." + name] = shape;
    // Only under the name model.safetensors would a loader take it, and miss every weight.
    const std::string source = folder.write("m/last.safetensors", wrapped.safetensors());
    folder.write("m/config.json", llamaConfig());
    const SaveOptions options{.path = folder.path("out"), .shardBytes = 25'000};
    const QString refusal = errorOf([&] { planSave(edit(source, {}), options); });
    QVERIFY_HAS(refusal, "an error that its source has not");
    QVERIFY_HAS(refusal, "--rename");
    QCOMPARE(errorOf([&] { saveCopy(source, {{Kind::Rename, R"(_orig_mod\.(.*)=\1)"}}, options); }), "");
  }

  void theFilesAreCheckedOnceMoreBeforeTheyArePublished() {
    const Folder folder;
    const SavePlan plan = planSave(edit(writeLlama(folder, llamaWeights()), {}),
                                   {.path = folder.path("out"), .readsDataBack = false});
    std::string config = llamaConfig();
    config.replace(config.find("16"), 2, "32");
    const auto spoil = [&](SaveStep step, const Path& path) {
      if (step == SaveStep::ReadBack)
        folder.write((path / "config.json").relativeTo(folder.path()).string(), config);
    };
    QVERIFY_HAS(errorOf([&] { save(plan, {}, spoil); }), "an error that its source has not");
    QVERIFY(!FileStamp::of(folder.path("out")));
  }

  void anErrorOfTheSourceOrOfAnEditPasses() {
    const Folder folder;
    const std::string source = writeLlama(folder, llamaWeights());
    const std::string broken =
        saveCopy(source, {Edit::set("config.json: hidden_size", "32")}, {.path = folder.path("a")});
    QVERIFY(codesOf(examine(openModel(broken)).findings).contains("config_mismatch"));
    QCOMPARE(errorOf([&] { saveCopy(broken, {{Kind::Cast, "F16"}}, {.path = folder.path("b")}); }), "");
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::LoadableTest)
#include "loadable_test.moc"
