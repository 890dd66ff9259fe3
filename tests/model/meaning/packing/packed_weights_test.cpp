// Against what each scheme's makers decode from the files of tests/data/make_packed.py.
#include <QTest>
#include <algorithm>
#include <cmath>
#include <filesystem>

#include "model/answers/health/examination.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/open_checkpoint.h"
#include "tests/support/exercise.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class PackedWeightsTest : public QObject {
  Q_OBJECT

  static constexpr std::array kSchemes{
      "awq",     "bitsandbytes", "compressed-tensors", "fp8-blocks", "gptq",           "gptq-v2",
      "mxfp4",   "gptq-3-bits",  "gptqmodel",          "odd-widths", "nvfp4-modelopt", "nvfp4-compressed",
      "comfyui", "mlx"};

  static std::string fileOf(std::string_view scheme, std::string_view name = "model.safetensors") {
    return fixturePath(fmt::format("packed/{}/{}", scheme, name));
  }

  static CheckpointPtr modelAt(const std::string& path) { return openModel(path)->unpacked(); }

  static CheckpointPtr modelOf(const Folder& folder, const std::vector<StoredTensor>& tensors,
                               std::string_view config = "") {
    folder.write("config.json", fmt::format("{}{}}}}}", R"({"quantization_config":{)", config));
    return modelAt(folder.write("model.safetensors", safetensorsFile(tensors)));
  }

  static Region randomRegion(const Shape& shape, Random& random) {
    Region region;
    for (const int64_t size : shape) {
      const int64_t start = random.between(0, size - 1);
      const int64_t step = std::array{1, 1, 3, -1}[random.between(0, 3)];
      region.push_back(
          {start, random.between(0, (step > 0 ? size - 1 - start : start) / std::abs(step)) + 1, step});
    }
    return region;
  }

  static std::vector<float> floatsIn(const Tensor& tensor, const Region& region) {
    std::vector<float> values(valueCount(region));
    tensor.reader({})->read(region, values);
    return values;
  }

  static QString noteOf(const Checkpoint& model) {
    return model.findings.empty() ? "" : QString::fromStdString(model.findings.front().message);
  }

private slots:
  void anyRegionEqualsTheMakersOwnValues() {
    Random random;
    for (const char* scheme : kSchemes) {
      const auto model = modelAt(fileOf(scheme));
      const Checkpoint expected = openCheckpoint(fileOf(scheme, "expected.sft"));
      QCOMPARE(noteOf(*model), "");
      QCOMPARE(model->tensors.size(), expected.tensors.size());
      QCOMPARE(model->totalsOf(model->allTensors()).bytes,
               model->stored->totalsOf(model->stored->allTensors()).bytes);
      for (const TensorInfo& wanted : expected.tensors) {
        const TensorPtr tensor = tensorNamed(*model, wanted.name);
        QCOMPARE(tensor->shape(), wanted.shape);
        forEachVectorTarget([&](const char* /*target*/) {
          QVERIFY2(allValues(*tensor) == allValues(*openTensor(wanted)), wanted.name.c_str());
        });
        for (int round = 0; round < 50; ++round) {
          const Region region = randomRegion(wanted.shape, random);
          QVERIFY2(floatsIn(*tensor, region) == floatsIn(*openTensor(wanted), region), wanted.name.c_str());
        }
      }
    }
  }

  void withoutItsSettingsASchemeIsNotGuessed() {
    for (const char* scheme : {"awq", "gptq", "fp8-blocks", "mlx", "nvfp4-modelopt"}) {
      const Folder folder;
      const auto model = modelAt(folder.write("alone.safetensors", readFile(fileOf(scheme))));
      QVERIFY(std::ranges::none_of(model->tensors, &TensorInfo::isPackedWeight));
      QVERIFY2(noteOf(*model).startsWith("packed, not decoded") && noteOf(*model).contains("no config.json"),
               qPrintable(noteOf(*model)));
      QCOMPARE(std::ranges::count(model->tensors, "packed, not decoded", &TensorInfo::caveat),
               std::ssize(model->findings));
    }
  }

  void otherSchemesAreLabelled() {
    const std::string words(64, 0);
    const StoredTensor scale{"m.weight_scale"};
    QVERIFY(noteOf(*modelOf({}, {{"m.weight", "U32", {4, 4}, words}, {"m.scales"}})).contains("(MLX)"));
    QVERIFY(noteOf(*modelOf({}, {{"m.weight", "U8", {8, 8}, words}, scale})).contains("no decoder"));
    QVERIFY(noteOf(*modelOf({}, {{"m.weight", "F8_E4M3", {8, 8}, words}}, R"("quant_method":"fp8")"))
                .contains("its scale is absent"));
    QVERIFY(noteOf(*modelOf({}, {{"m.qweight", "I32", {4, 4}, words}}, R"("quant_method":"GPTQ")"))
                .contains("its scales is absent"));
  }

  void aPartThatTheSettingsCallForIsNotMadeUp() {
    const std::string word(4, 0);
    const std::string words(32, 0);
    QVERIFY(noteOf(*modelOf({},
                            {{"m.qweight", "I32", {1, 32}, std::string(128, 0)},
                             {"m.qzeros", "I32", {1, 4}, std::string(16, 0)},
                             {"m.scales", "F8_E4M3", {1, 32}, words}},
                            R"("quant_method":"gptq","desc_act":true)"))
                .contains("g_idx is absent"));
    QVERIFY(noteOf(*modelOf({},
                            {{"m.weight_packed", "I32", {1, 8}, words},
                             {"m.weight_scale", "F32", {1, 1}, word},
                             {"m.weight_shape", "I32", {2}, bytesOf(1, 64)}},
                            R"("config_groups":{"a":{"weights":{"kwargs":{},"symmetric":false}}})"))
                .contains("zero points are absent"));
    QVERIFY(noteOf(*modelOf({}, {{"m.weight", "I8", {2, 2}, word}, {"m.weight_format"}}))
                .contains("SCB is absent"));
    QVERIFY(
        noteOf(*modelOf({}, {{"m.weight", "U8", {4, 1}, word}, {"m.weight.quant_state.bitsandbytes__nf4"}}))
            .startsWith("packed, not decoded"));
  }

  void namesThatMerelyResembleASchemeAreLeftAlone() {
    const auto model = modelOf({}, {{"m.weight", "F32", {1, 1}},
                                    {"m.weight_scale"},
                                    {"m.scale"},
                                    {"n.weight", "F8_E4M3", {2, 2}, "abcd"},
                                    {"x.blocks"}});
    QVERIFY(!model->stored);
  }

  void comfyNamesItsScaleDifferently() {
    const Folder folder;
    const auto model = modelOf(
        folder, {{"m.weight", "F8_E4M3", {1, 2}, "\x38\xC0"}, {"m.scale_weight", "F32", {}, bytesOf(0.25F)}});
    QCOMPARE(allValues(*tensorNamed(*model, "m.weight")), std::vector<double>({0.25, -0.5}));
  }

  void theSettingsSayHowAScaleApplies() {
    const StoredTensor codes{"m.weight", "F8_E4M3", {1, 2}, "\x38\xC0"};
    const auto quarter = [](const char* name) { return StoredTensor{name, "F32", {}, bytesOf(0.25F)}; };
    const Folder gptqModel;
    const Folder mistral;
    QCOMPARE(allValues(*tensorNamed(*modelOf(gptqModel, {codes, quarter("m.weight_scale_inv")},
                                             R"("quant_method":"fp8","weight_scale_semantics":"inverse")"),
                                    "m.weight")),
             std::vector<double>({4, -8}));
    QCOMPARE(
        allValues(*tensorNamed(
            *modelOf(mistral, {codes, quarter("m.qscale_weight"), quarter("m.qscale_act")}), "m.weight")),
        std::vector<double>({0.25, -0.5}));

    const StoredTensor scale = quarter("m.weight_scale");
    QVERIFY(noteOf(*modelOf({}, {codes, scale}, R"("weight_scale_semantics":"log")"))
                .contains("a scale that is 'log'"));
    QVERIFY(noteOf(*modelOf({}, {codes, scale}, R"("quant_method":"novel")")).contains("the method novel"));
    QVERIFY(noteOf(*modelOf({}, {codes, scale, quarter("m.pre_quant_scale")}))
                .contains("what its pre_quant_scale does"));
    QVERIFY(noteOf(*modelOf({}, {codes, quarter("m.gain")})).contains("what its gain does"));
  }

  void codesThatWerePaddedToWordsAreNotTakenForWiderOnes() {
    QVERIFY(noteOf(*modelOf({},
                            {{"m.weight_packed", "I32", {1, 16}, std::string(64, 0)},
                             {"m.weight_scale", "F32", {1, 1}},
                             {"m.weight_shape", "I32", {2}, bytesOf(1, 64)}},
                            R"("config_groups":{"a":{"weights":{"num_bits":7}}})"))
                .contains("num_bits"));
  }

  void aGgufsWeightsAreMultipliedByTheirScales() {
    // Four scales of 1, and codes that are all 1.5.
    const std::string nvfp4 = std::string(4, '\x38') + std::string(32, '\x33');
    const Folder folder;
    const ModelPtr model =
        openModel(folder.write("m.gguf", ggufFile({}, {{"a.weight", 43, {2, 1}, "\x38\xC0"},
                                                       {"a.scale", 0, {1}, bytesOf(0.25F)},
                                                       {"a.input_scale", 0, {1}, bytesOf(9.0F)},
                                                       {"b.weight", 40, {64, 1, 2}, nvfp4 + nvfp4},
                                                       {"b.scale", 0, {2}, bytesOf(2.0F, -4.0F)}})));
    QCOMPARE(allValues(*tensorNamed(*model->unpacked(), "a.weight")), std::vector<double>({0.25, -0.5}));
    QCOMPARE(floatsIn(*tensorNamed(*model->unpacked(), "b.weight"), {{1, 2, -1}, {0, 1}, {7, 1}}),
             std::vector<float>({-6, 3}));
    QCOMPARE(model->stored()->tensors[3].caveat, "NVFP4 codes");
  }

  void aConv1dKeepsItsOrientation() {
    for (const auto& [type, shape] :
         {std::pair(R"("model_type": "gpt2")", Shape{1, 2}),
          {R"("decoder": {"model_type": "gpt2"})", {1, 2}},
          {R"("decoder": {"model_type": "clip"}, "other": {"model_type": "gpt2"})", {2, 1}}}) {
      const Folder folder;
      folder.write("config.json",
                   fmt::format(R"({{{}, "quantization_config": {{"quant_method": "bitsandbytes"}}}})", type));
      const auto model = modelAt(folder.write(
          "model.safetensors", safetensorsFile({{"decoder.mlp.c_fc.weight", "I8", {2, 1}, "\x7F\x81"},
                                                {"decoder.mlp.c_fc.SCB", "F32", {2}, bytesOf(1.0F, 2.0F)}})));
      const TensorPtr weight = tensorNamed(*model, "decoder.mlp.c_fc.weight");
      QCOMPARE(weight->shape(), shape);
      QCOMPARE(allValues(*weight), std::vector<double>({1, -2}));
    }
  }

  void theShapeChecksSeeTheWeight() {
    const Folder folder;
    folder.write("config.json", R"({"model_type":"llama","hidden_size":32,"intermediate_size":2,
                                    "quantization_config":{"quant_method":"mxfp4"}})");
    const std::string name = "model.layers.0.mlp.up_proj.weight";
    const auto findingsFor = [&](int64_t rows) {
      const auto model = openModel(
          folder.write("model.safetensors",
                       safetensorsFile({{name + "_blocks", "U8", {rows, 1, 16}, std::string(16 * rows, 1)},
                                        {name + "_scales", "U8", {rows, 1}, std::string(rows, 120)}})));
      return std::ranges::count(examine(model).findings, std::optional(name), &Finding::tensor);
    };
    QCOMPARE(findingsFor(2), 0);
    QCOMPARE(findingsFor(3), 1);
  }

  void aDamagedPartIsTheWeightsFault() {
    const Folder folder;
    const std::string bytes = readFile(fileOf("mxfp4"));
    const auto model = modelAt(folder.write("cut.safetensors", bytes.substr(0, bytes.size() - 1)));
    QVERIFY(
        errorOf([&] { tensorNamed(*model, "original.weight"); }).startsWith("in original.weight.scales, "));
    QCOMPARE(errorOf([&] { tensorNamed(*model, "hub.weight"); }), "");
  }

  void noChangedByteLeadsOutOfBounds() {
    Random random;
    for (const char* scheme : kSchemes) {
      const Folder folder;
      if (std::filesystem::exists(fileOf(scheme, "config.json")))
        folder.write("config.json", readFile(fileOf(scheme, "config.json")));
      const std::string sound = readFile(fileOf(scheme));
      for (int round = 0; round < 150; ++round) {
        std::string bytes = sound;
        for (int changes = 0; changes < 2;) {
          char& byte = bytes[random.between(0, std::ssize(bytes) - 1)];
          if (round % 4 > 0 && std::isdigit(static_cast<uint8_t>(byte)) == 0) continue;
          byte = static_cast<char>('0' + random.between(0, 9));
          ++changes;
        }
        QCOMPARE(errorOf([&] { exercise(folder.write("model.safetensors", bytes)); }), "");
      }
    }
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::PackedWeightsTest)
#include "packed_weights_test.moc"
