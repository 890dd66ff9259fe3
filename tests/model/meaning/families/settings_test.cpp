// The expected defaults are those in the documentation of transformers' and PEFT's config classes.

#include <QTest>

#include "model/answers/health/examination.h"
#include "model/base/text/text.h"
#include "tests/support/conversions.h"
#include "tests/support/models.h"

namespace loupe::test {

class SettingsTest : public QObject {
  Q_OBJECT

  using Origin = SettingValue::Origin;

  /// Such as "default 256".
  static QString taken(std::string_view config, std::string_view key) {
    const SettingValue setting = textModelSetting(JsonTree::parse(config, "it"), key);
    if (setting.origin == Origin::Unknown) return "unknown";
    return QString::fromStdString((setting.isStated() ? "stated " : "default ") +
                                  summaryText(setting.value, 40));
  }

  /// How many changes there are between two models that differ only in their configs.
  static size_t changesBetween(std::string_view ofA, std::string_view ofB) {
    const Folder a;
    const Folder b;
    const auto write = [](const Folder& folder, std::string_view more) {
      return writeLlama(folder, llamaWeights(), fmt::format(R"({{"model_type": "llama", {}}})", more));
    };
    return compareFiles(write(a, ofA), write(b, ofB)).sideFiles.changes.size();
  }

private slots:
  void anAbsentKeyHasTheDefaultOfItsClass() {
    QCOMPARE(taken(R"({"model_type": "gemma3_text"})", "head_dim"), "default 256");
    QCOMPARE(taken(R"({"model_type": "gemma3_text", "head_dim": 128})", "head_dim"), "stated 128");
    QCOMPARE(taken(R"({"model_type": "gemma3", "text_config": {"model_type": "gemma3_text"}})", "head_dim"),
             "default 256");
  }

  void theClassAroundATextModelMayOverruleItsDefaults() {
    const auto epsilonWithin = [](std::string_view type) {
      return taken(fmt::format(R"({{"model_type": "{}", "text_config": {{"model_type": "llama"}}}})", type),
                   "rms_norm_eps");
    };
    QCOMPARE(epsilonWithin("llava"), "default 1e-06");
    QCOMPARE(epsilonWithin("voxtral"), "default 1e-05");
    QCOMPARE(epsilonWithin("unheard_of"), "unknown");
  }

  void savingAConfigInANewerFormChangesNothing() {
    const Folder older;
    const Folder newer;
    const Comparison comparison = compareFiles(
        writeLlama(older, llamaWeights(), R"({"model_type": "modernbert", "global_rope_theta": 20000})"),
        writeLlama(
            newer, llamaWeights(),
            R"({"model_type": "modernbert", "rope_parameters": {"full_attention": {"rope_theta": 20000}}})"));
    QVERIFY(comparison.sideFiles.changes.empty());
  }

  void aKeyMayBeStatedUnderAnotherName() {
    QCOMPARE(taken(R"({"model_type": "gpt2", "n_embd": 8})", "hidden_size"), "stated 8");
    QCOMPARE(taken(R"({"model_type": "bloom", "n_embed": 1024})", "hidden_size"), "stated 1024");
  }

  void noDefaultIsGuessed() {
    QCOMPARE(taken(R"({"model_type": "unheard_of"})", "hidden_size"), "unknown");
    // The class works this one out.
    QCOMPARE(taken(R"({"model_type": "llama"})", "head_dim"), "unknown");
    QCOMPARE(taken(R"({"model_type": "llama", "auto_map": {"AutoConfig": "own.Config"}})", "hidden_size"),
             "unknown");
    QCOMPARE(taken(R"({"model_type": "llama", "rope_parameters": {"rope_theta": 5}})", "rope_theta"),
             "unknown");
    QCOMPARE(taken(R"({"model_type": "mistral", "sliding_window": null})", "sliding_window"), "stated None");
  }

  void aFormulaMayTestAndRaise() {
    const JsonTree config = JsonTree::parse(R"({"kinds": ["a", "b"], "width": 16})", "it");
    const auto valueOf = [&](std::string_view formula, int layer) {
      return Sizes{&config}.evaluate(formula, layer).value_or(Quantity{-1}).number;
    };
    QCOMPARE(valueOf("kinds=b", 0), 0);
    QCOMPARE(valueOf("kinds=b", 1), 1);
    QCOMPARE(valueOf("(width=16)*3*width^0.5", 0), 12);
    QCOMPARE(valueOf("0<(layer+1)%2", 3), 0);
    QCOMPARE(valueOf("absent<1|kinds.length", 0), 2);
  }

  void peftHasItsDefaultsToo() {
    QCOMPARE(statedWhole(peftSetting(JsonTree::parse(R"({"peft_type": "LORA"})", "it"), "lora_alpha").value),
             8);
    QCOMPARE(peftSetting(JsonTree(), "lora_alpha").origin, Origin::Unknown);
  }

  void anAbsentKeyIsComparedAsItsDefault() {
    for (const auto& [stated, changes] : {std::pair(R"("hidden_act": "silu")", 0U),
                                          {R"("hidden_act": "gelu")", 1U},
                                          {R"("rms_norm_eps": 1e-6)", 0U},
                                          {R"("rms_norm_eps": 1e-5)", 1U}}) {
      QCOMPARE(changesBetween(stated, R"("use_cache": true)"), changes);
      QCOMPARE(changesBetween(R"("use_cache": true)", stated), changes);
    }
  }

  void theOrderOfKeysMeansNothing() {
    QCOMPARE(changesBetween(R"("hidden_act": [{"a": 1, "b": {"c": 2, "d": 3}}])",
                            R"("hidden_act": [{"b": {"d": 3, "c": 2}, "a": 1}])"),
             0U);
    QCOMPARE(changesBetween(R"("hidden_act": [1, 2])", R"("hidden_act": [2, 1])"), 1U);
  }

  void llamasOutputIsItsOwnByDefault() {
    Weights weights = llamaWeights();
    weights.shapes.erase("lm_head.weight");
    const Folder folder;
    const std::string config =
        R"({"model_type": "llama", "architectures": ["LlamaForCausalLM"], "hidden_size": 16,
        "num_hidden_layers": 4, "num_attention_heads": 4, "num_key_value_heads": 2, "intermediate_size": 24,
        "vocab_size": 10})";
    QCOMPARE(codesOf(examine(openModel(writeLlama(folder, weights, config))).findings),
             "missing_tensor:lm_head.weight");
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::SettingsTest)
#include "settings_test.moc"
