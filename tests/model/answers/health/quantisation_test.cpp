// Quantisation settings against the tensors that they describe.
#include <QTest>

#include "model/answers/health/examination.h"
#include "model/base/text/text.h"
#include "tests/support/edits.h"
#include "tests/support/models.h"

namespace loupe::test {

class QuantisationTest : public QObject {
  Q_OBJECT

  using Tensors = std::vector<StoredTensor>;
  /// Gives the tensors that stand for a module's weight, or none to leave it dense.
  using Packer = std::function<Tensors(const std::string& module, const Shape& shape)>;

  static StoredTensor filled(std::string name, std::string dtype, Shape shape, int64_t bytesEach) {
    const std::string bytes(elementCount(shape) * bytesEach, '\x3C');
    return {std::move(name), std::move(dtype), std::move(shape), bytes};
  }

  static Tensors asFp8(const std::string& module, const Shape& shape) {
    return {filled(module + ".weight", "F8_E4M3", shape, 1),
            filled(module + ".weight_scale", "F32", {shape[0], 1}, 4)};
  }

  static Tensors asInt8(const std::string& module, const Shape& shape) {
    return {filled(module + ".weight", "I8", shape, 1), filled(module + ".SCB", "F32", {shape[0]}, 4)};
  }

  /// 4 bits, in groups of 8.
  static Tensors asGptq(const std::string& module, const Shape& shape) {
    const int64_t groups = shape[1] / 8;
    return {filled(module + ".qweight", "I32", {shape[1] / 8, shape[0]}, 4),
            filled(module + ".qzeros", "I32", {groups, shape[0] / 8}, 4),
            filled(module + ".scales", "F16", {groups, shape[0]}, 2),
            filled(module + ".g_idx", "I32", {shape[1]}, 4)};
  }

  /// 8 bits, in groups of 8.
  static Tensors asMlx(const std::string& module, const Shape& shape) {
    return {filled(module + ".weight", "U32", {shape[0], shape[1] / 4}, 4),
            filled(module + ".scales", "F16", {shape[0], shape[1] / 8}, 2),
            filled(module + ".biases", "F16", {shape[0], shape[1] / 8}, 2)};
  }

  static Packer sparing(const std::string& part, const Packer& pack) {
    return [=](const std::string& module, const Shape& shape) {
      return module.find(part) == std::string::npos ? pack(module, shape) : Tensors();
    };
  }

  /// `members` are added to the config.
  std::string modelWith(const Packer& pack, const std::string& members) {
    Tensors tensors;
    for (auto [name, shape] : llamaWeights().shapes) {
      // Smaller shapes do not tell the width of codes.
      for (int64_t& size : shape) size *= 4;
      Tensors parts =
          name.ends_with("_proj.weight") ? pack(name.substr(0, name.rfind('.')), shape) : Tensors();
      if (parts.empty()) parts = {filled(name, "F16", shape, 2)};
      std::ranges::move(parts, std::back_inserter(tensors));
    }
    const std::string name = fmt::format("model{}/", ++models_);
    folder_.write(name + "config.json",
                  fmt::format(R"({}, "hidden_size": 64, "intermediate_size": 96, "vocab_size": 40, {}}})",
                              llamaConfig().substr(0, llamaConfig().rfind('}')), members));
    return folder_.write(name + "model.safetensors", safetensorsFile(tensors));
  }

  std::string quantised(const Packer& pack, std::string_view settings) {
    return modelWith(pack, fmt::format("\"quantization_config\": {{{}}}", settings));
  }

  static int64_t errorsIn(const std::string& path) {
    return countOf(examine(openModel(path)).findings, Severity::Error);
  }

  /// Each error must lead to a key that the model lists.
  std::string mended(const std::string& path) {
    const Examination examined = examine(openModel(path));
    Edits fixes;
    for (const Finding& finding : examined.findings) {
      if (finding.code.severity != Severity::Error) continue;
      if (std::ranges::count(examined.model->keys(), finding.key.value_or(""), &MetadataEntry::key) == 0)
        QTest::qFail(finding.message.c_str(), __FILE__, __LINE__);
      std::ranges::copy(finding.fix, std::back_inserter(fixes));
    }
    return saveCopy(path, fixes, {.path = folder_.path(fmt::format("mended{}", ++models_))});
  }

  static std::string compressed(std::string_view ignored, std::string_view more = "") {
    return fmt::format(R"("quant_method": "compressed-tensors", "ignore": [{}], {}
                          "config_groups": {{"g": {{"targets": ["Linear"], "weights": {{"num_bits": 8}}}}}})",
                       ignored, more);
  }

  Folder folder_;
  int models_ = 0;

private slots:
  void denseWeightsUnderAQuantisationConfigAreAnError() {
    const Packer dense = sparing("", asFp8);
    for (const std::string& settings : {std::string(R"("load_in_4bit": true)"), compressed(""),
                                        std::string(R"("quant_method": "awq", "bits": 4)")}) {
      const std::string stale = quantised(dense, settings);
      QCOMPARE(codesOf(examine(openModel(stale)).findings), "config_mismatch");
      QCOMPARE(errorsIn(mended(stale)), 0);
    }
    // These are quantised as they run, or not known.
    QCOMPARE(errorsIn(quantised(dense, compressed("", R"("quantization_status": "frozen",)"))), 0);
    QCOMPARE(codesOf(examine(openModel(quantised(dense, R"("quant_method": "novel")"))).findings, true),
             "quantisation_unchecked");
  }

  void aDenseModuleMustBeListed() {
    const Packer pack = sparing("o_proj", asFp8);
    const std::string unlisted = quantised(pack, compressed(R"("lm_head")"));
    QCOMPARE(errorsIn(unlisted), 4);
    QCOMPARE(errorsIn(mended(unlisted)), 0);
    QCOMPARE(errorsIn(quantised(pack, compressed(R"("lm_head", "re:.*o_proj$")"))), 0);
    QCOMPARE(errorsIn(quantised(pack, compressed(R"("lm_head", "re:.*[012].self_attn.o_proj")"))), 1);
    QCOMPARE(errorsIn(quantised(pack, R"("quant_method": "fp8", "ignored_layers": ["o_proj"])")), 0);
    QCOMPARE(
        errorsIn(quantised(pack, R"("quant_method": "modelopt", "quant_algo": "FP8", "ignore": ["*.o_*"])")),
        0);
  }

  void aListOfOnesOwnMustHaveTheHead() {
    QCOMPARE(errorsIn(quantised(asInt8, R"("quant_method": "bitsandbytes", "llm_int8_skip_modules": null)")),
             0);
    QCOMPARE(codesOf(examine(openModel(quantised(
                                 asInt8,
                                 R"("quant_method": "bitsandbytes", "llm_int8_skip_modules": ["visual"])")))
                         .findings),
             "config_mismatch:lm_head.weight");
  }

  void expertsMayStayDense() {
    const Folder folder;
    folder.write("config.json", R"({"model_type": "novel", "quantization_config": {"load_in_8bit": true}})");
    Tensors tensors = asInt8("layers.0.self_attn.q_proj", {8, 8});
    tensors.push_back(filled("layers.0.mlp.experts.0.up_proj.weight", "F16", {8, 8}, 2));
    QCOMPARE(errorsIn(folder.write("model.safetensors", safetensorsFile(tensors))), 0);
  }

  void aListedModuleMustBeDense() {
    QCOMPARE(
        errorsIn(quantised(
            asInt8, R"("load_in_8bit": true, "llm_int8_skip_modules": ["lm_head", "model.layers.1.mlp"])")),
        3);
    QCOMPARE(errorsIn(quantised(asFp8, compressed(R"("lm_head", "model.layers.1.mlp.up_proj")"))), 1);
  }

  void gptqMayChooseItsModules() {
    const Packer pack = sparing("mlp", asGptq);
    const auto errorsWith = [&](std::string_view more) {
      return errorsIn(
          quantised(pack, fmt::format(R"("quant_method": "gptq", "bits": 4, "group_size": 8{})", more)));
    };
    QCOMPARE(errorsWith(""), 12);
    QCOMPARE(errorsWith(R"(, "dynamic": {"-:.*mlp.*": {}})"), 0);
    QCOMPARE(errorsWith(R"(, "modules_in_block_to_quantize": [["q_proj", "k_proj"], ["v_proj", "o_proj"]])"),
             0);
  }

  void theShapesMustBearOutTheBitsAndGroups() {
    constexpr int kProjections = 28;
    QCOMPARE(errorsIn(quantised(asGptq, R"("quant_method": "gptq", "bits": 4, "group_size": 8)")), 0);
    QCOMPARE(errorsIn(quantised(asGptq, R"("quant_method": "gptq", "bits": 8, "group_size": 8)")),
             kProjections);
    QCOMPARE(errorsIn(quantised(asGptq, R"("quant_method": "gptq", "bits": 4, "group_size": -1)")),
             kProjections);
    QCOMPARE(errorsIn(quantised(asInt8, R"("quant_method": "bitsandbytes", "load_in_4bit": true)")),
             kProjections);
  }

  void mlxGetsTheBitsThatItsShapesHave() {
    QCOMPARE(errorsIn(modelWith(asMlx, R"("quantization": {"bits": 8, "group_size": 8})")), 0);
    const std::string wrong =
        modelWith(sparing("self_attn", asMlx), R"("quantization": {"bits": 4, "group_size": 8})");
    QCOMPARE(errorsIn(wrong), 12);
    QCOMPARE(errorsIn(mended(wrong)), 0);
  }

  void packedWeightsNeedTheirSettings() { QCOMPARE(errorsIn(modelWith(asInt8, R"("use_cache": true)")), 1); }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::QuantisationTest)
#include "quantisation_test.moc"
