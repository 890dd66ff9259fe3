#include <QTest>
#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"
#include "tests/support/conversions.h"

namespace loupe::test {

class AccountTest : public QObject {
  Q_OBJECT

  Folder folder_;
  Random random_;
  Conversion llama_;

  /// Later keys overrule earlier ones, as in Python.
  static void addToConfig(Conversion& model, std::string_view keys) {
    std::string& config = model.files["config.json"];
    config.insert(config.rfind('}'), fmt::format(", {}", keys));
  }

  static Items uncheckedIn(const Verdict& verdict) {
    Items names(verdict.account.unchecked.size());
    std::ranges::transform(verdict.account.unchecked, names.begin(), &UncheckedItem::name);
    return names;
  }

  /// The sound source against a copy of it that `change` has made.
  Comparison againstCopy(const std::function<void(Conversion&)>& change) const {
    Conversion copy = llama_;
    change(copy);
    return compareFiles(llama_.write(folder_)[0], copy.write(folder_)[0]);
  }

  /// Changes one thing in the GGUF or beside the source, and says what.
  std::string spoilAtRandom(Conversion& model) {
    const auto anyOf = [&](auto& map) {
      return std::next(map.begin(), random_.between(0, std::ssize(map) - 1));
    };
    switch (random_.between(0, 3)) {
      case 0: return spoilValues(*anyOf(model.converted));
      case 1: {
        const std::string name = anyOf(model.keys)->first;
        // These lists end in a spare row, which no text is made of.
        if (random_.between(0, 1) == 0 || isAmong(name, "tokens types"))
          model.keys.erase(name);
        else
          model.keys[name].rbegin()[model.keys[name].back() == 0 ? 3 : 0] ^= 1;
        return "key " + name;
      }
      case 2: {
        const std::array settings{R"("hidden_act": "relu")",
                                  R"("rms_norm_eps": 0.1)",
                                  R"("rope_theta": 7)",
                                  R"("num_key_value_heads": 4)",
                                  R"("is_causal": false)",
                                  R"("head_dim": 4)",
                                  R"("rope_scaling": {"rope_type": "linear", "factor": 2})"};
        const char* setting = settings[random_.between(0, settings.size() - 1)];
        addToConfig(model, setting);
        return setting;
      }
      default: break;
    }
    const auto file = anyOf(model.files);
    file->second.resize(random_.between(1, std::ssize(file->second) - 1));
    return "the end of " + file->first;
  }

  std::string spoilValues(Arrays::value_type& tensor) {
    std::vector<float>& values = tensor.second.values;
    const int64_t count = random_.between(0, 1) == 0 ? 32 : tensor.second.shape.back();
    const std::span<float> part =
        std::span(values).subspan(count * random_.between(0, std::ssize(values) / count - 1), count);
    const float factor = std::array{0.0F, -1.0F, 2.0F, 0.4F}[random_.between(0, 3)];
    if (random_.between(0, 2) == 0)
      std::ranges::copy(random_.normal(count), part.begin());
    else
      std::ranges::for_each(part, [&](float& value) { value *= factor; });
    return fmt::format("{} values of {}", count, tensor.first);
  }

private slots:
  void init() { llama_ = Conversion::ofLlama(); }

  void noRandomChangeIsKeptUnlessItIsHarmless() {
    for (int trial = 0; trial < 400; ++trial) {
      Conversion model = llama_;
      model.isQuantised = trial % 3 > 0;
      model.blockType = trial % 3 == 1 ? DType::Q8_0 : DType::Q4_0;
      const std::string change = spoilAtRandom(model);
      // With these six tokens every way of splitting gives the same ids.
      if (isAmong(change.substr(4), "name pre")) continue;
      const Verdict verdict = model.verdict();
      // Another architecture or kind of tokenizer may be one of a newer llama.cpp, and is named as not
      // checked.
      const bool isNamedUnchecked =
          isAmong(change.substr(4), "architecture model") && verdict.kind == Verdict::Kind::Traced;
      QVERIFY2(!verdict.isSound() || isNamedUnchecked,
               fmt::format("{}: {}", change, verdict.headline()).c_str());
    }
  }

  void aSoundConversionLeavesNothingUnchecked() {
    addToConfig(
        llama_,
        R"("attention_dropout": 0.1, "hidden_act": "swish", "a_trainer_s_note": 3, "mlp_bias": false)");
    llama_.files["README.md"] = "A model";
    llama_.files["generation_config.json"] = R"({"temperature": 0.6, "do_sample": true})";
    llama_.keys["temperature"] = realKey("general.sampling.temp", 0.6F);
    llama_.keys["unread"] = wholeKey("llama.attention.sliding_window", 4);
    const Verdict verdict = llama_.verdict();
    QCOMPARE(verdict.name(), "faithful");
    QCOMPARE(verdict.account.of(AccountPart::Weights).text(), "26 kept");
    QCOMPARE(verdict.account.of(AccountPart::Prompt).text(), "2 kept");
    llama_.keys["temperature"] = realKey("general.sampling.temp", 2);
    QCOMPARE(graveChangesIn(llama_.compare()), Items{"temperature"});
  }

  void whatIsNotRecognisedIsNamedAndNotPassed() {
    llama_.keys["novel"] = wholeKey("llama.attention.novel_key", 1);
    llama_.files["params.json"] = R"({"dim": 32})";
    QCOMPARE(llama_.verdict().name(), "traced");
    QCOMPARE(uncheckedIn(llama_.verdict()), (Items{"llama.attention.novel_key", "params.json"}));

    init();
    addToConfig(llama_, R"("auto_map": {"AutoModel": "own.Model"}, "own_scale": 2)");
    llama_.files["own.py"] = "";
    QCOMPARE(uncheckedIn(llama_.verdict()), (Items{"config.json: own_scale", "own.py"}));

    llama_.files.clear();
    QCOMPARE(QString::fromStdString(llama_.verdict().account.uncheckedText()),
             "7 settings, the chat template and the tokenizer were not checked");
  }

  void aSettingThatNoGgufCarriesIsAFaultThatNamesItsKey() {
    addToConfig(llama_, R"("hidden_act": "gelu")");
    QCOMPARE(llama_.verdict().name(), "faulty");
    QCOMPARE(graveChangesIn(llama_.compare()), Items{"hidden_act"});

    // llama.cpp never slides in this architecture, which matters only if a text can be longer than the
    // window.
    for (const auto& [window, changes] : {std::pair{64, Items{"layer_window"}}, {128, Items()}}) {
      init();
      addToConfig(llama_, fmt::format(R"("model_type": "mistral", "sliding_window": {})", window));
      QCOMPARE(graveChangesIn(llama_.compare()), changes);
    }
  }

  void aKeyThatLlamaCppNeedsIsMissed() {
    for (const auto& [key, item] :
         {std::pair{"heads", "heads"}, {"feed-forward", "feed_forward"}, {"context", "context"}}) {
      init();
      llama_.keys.erase(key);
      QCOMPARE(graveChangesIn(llama_.compare()), Items{item});
    }
  }

  void generatedFrequenciesFollowFromTheScaling() {
    addToConfig(llama_, R"("rope_scaling": {"rope_type": "llama3", "factor": 8, "low_freq_factor": 0.25,
                           "high_freq_factor": 4, "original_max_position_embeddings": 64})");
    // With a base of 500000 and heads of 8, the second wave is 167.07 long. So it turns 0.3831 times in 64
    // positions, which is 0.03549 of the way up the ramp.
    const float onRamp = 1 / ((1 - 0.03549F) / 8 + 0.03549F);
    llama_.converted["rope_freqs.weight"] = {{4}, {1, onRamp, 8, 8}};
    QCOMPARE(llama_.verdict().name(), "faithful");
    llama_.converted["rope_freqs.weight"].values[1] = 8;
    QCOMPARE(graveChangesIn(llama_.compare()), Items{"rope_scaling"});

    init();
    llama_.converted["rope_freqs.weight"] = {{4}, {1, 1, 1, 1}};
    QCOMPARE(llama_.verdict().name(), "faithful");
    llama_.converted["rope_freqs.weight"].values[3] = 8;
    QCOMPARE(graveChangesIn(llama_.compare()), Items{"rope_scaling"});
  }

  void theAttentionFactorOfYarnMustBeTheOneThatLlamaCppTakes() {
    llama_.keys["type"] = textKey("llama.rope.scaling.type", "yarn");
    llama_.keys["factor"] = realKey("llama.rope.scaling.factor", 8);
    llama_.keys["trained"] = wholeKey("llama.rope.scaling.original_context_length", 16);
    const auto changesWith = [&](double factor) {
      addToConfig(llama_, fmt::format(R"("rope_scaling": {{"rope_type": "yarn", "factor": 8,
                                         "original_max_position_embeddings": 16, "attention_factor": {}}})",
                                      factor));
      return graveChangesIn(llama_.compare());
    };
    QCOMPARE(changesWith(0.1 * std::log(8) + 1), Items());
    QCOMPARE(changesWith(1), Items{"rope_magnitude"});
  }

  void aKeyOfOneGgufAloneCountsUnlessItSaysNothingNew() {
    const std::string sound = llama_.write(folder_)[1];
    const auto verdictWith = [&](const std::string& key) {
      llama_.keys["added"] = key;
      return verdictOf(compareFiles(sound, llama_.write(folder_)[1])).name();
    };
    QCOMPARE(verdictWith(wholeKey("llama.rope.dimension_count", 8)), "identical");
    QCOMPARE(verdictWith(wholeKey("llama.expert_shared_count", 1)), "identical");
    QCOMPARE(verdictWith(wholeKey("llama.rope.dimension_count", 4)), "different");
    QCOMPARE(verdictWith(realKey("llama.rope.scaling.attn_factor", 2)), "different");
    QCOMPARE(verdictWith(wholeKey("tokenizer.ggml.fim_pre_token_id", 1)), "different");
  }

  void aModelThatWasSavedAgainIsIdentical() {
    addToConfig(llama_,
                R"("torch_dtype": "float32", "rope_scaling": null, "do_sample": true, "eos_token_id": 4)");
    const Comparison comparison = againstCopy([](Conversion& copy) {
      copy.files["config.json"] =
          R"({"model_type": "llama", "num_hidden_layers": 3, "hidden_size": 32, "num_attention_heads": 4, "head_dim": 8,
              "num_key_value_heads": 2, "rope_parameters": {"rope_type": "default", "rope_theta": 5e5}, "dtype": "float32",
              "rms_norm_eps": 1e-5, "intermediate_size": 64, "max_position_embeddings": 128, "hidden_act": "silu",
              "eos_token_id": 4, "pad_token_id": null})";
      copy.files["generation_config.json"] =
          R"({"do_sample": true, "eos_token_id": [4], "_from_model_config": true})";
    });
    QVERIFY2(verdictOf(comparison).kind == Verdict::Kind::Identical,
             verdictOf(comparison).headline().c_str());
  }

  void ropeScalingIsComparedAcrossItsSpellings() {
    constexpr const char* kKeys =
        R"("low_freq_factor": 1, "high_freq_factor": 4, "original_max_position_embeddings": 64)";
    const Conversion plain = llama_;
    addToConfig(llama_, fmt::format(R"("rope_scaling": {{"type": "llama3", "factor": 8, {}}})", kKeys));
    const auto savedWith = [&](int factor) {
      return againstCopy([&](Conversion& copy) {
        copy = plain;
        addToConfig(
            copy, fmt::format(
                      R"("rope_parameters": {{"rope_type": "llama3", "rope_theta": 5e5, "factor": {}, {}}})",
                      factor, kKeys));
      });
    };
    QCOMPARE(verdictOf(savedWith(8)).name(), "identical");
    QCOMPARE(graveChangesIn(savedWith(32)), Items{"rope_parameters.factor"});
  }

  void whatAClassFillsInOrRewritesIsNoChange() {
    const auto verdictBetween = [&](const char* before, const char* after) {
      llama_.files["config.json"] = before;
      return verdictOf(againstCopy([&](Conversion& copy) { copy.files["config.json"] = after; })).name();
    };
    QCOMPARE(
        verdictBetween(
            R"({"model_type": "gemma", "hidden_size": 32, "num_attention_heads": 4, "hidden_act": "gelu"})",
            R"({"model_type": "gemma", "hidden_size": 32, "num_attention_heads": 4, "head_dim": 256,
                                "hidden_act": "gelu_pytorch_tanh"})"),
        "identical");
    const char* untied =
        R"({"model_type": "t5", "feed_forward_proj": "gated-gelu", "tie_word_embeddings": false})";
    QCOMPARE(verdictBetween(untied,
                            R"({"model_type": "t5", "feed_forward_proj": "gated-gelu", "is_gated_act": true,
                                        "tie_word_embeddings": true, "scale_decoder_outputs": false})"),
             "identical");
    QCOMPARE(verdictBetween(untied, R"({"model_type": "t5", "feed_forward_proj": "gated-gelu"})"),
             "different");
  }

  void whatATokenizersClassAddsCounts() {
    const auto changesWith = [&](const char* keys) {
      llama_.files["tokenizer_config.json"] = R"({"tokenizer_class": "BertTokenizer", "cls_token": "<s>"})";
      return graveChangesIn(againstCopy([&](Conversion& copy) {
        std::string& settings = copy.files["tokenizer_config.json"];
        settings.insert(settings.rfind('}'), fmt::format(", {}", keys));
      }));
    };
    QCOMPARE(changesWith(R"("strip_accents": true, "extra_special_tokens": ["<end>"])"), Items());
    QCOMPARE(changesWith(R"("strip_accents": false)"), Items{"strip_accents"});
    QCOMPARE(changesWith(R"("cls_token": "<end>")"), Items{"cls_token"});
    QCOMPARE(changesWith(R"("additional_special_tokens": ["ab"])"), Items{"added_tokens"});
  }

  void aTensorThatTransformersDropsNeedsNoPartner() {
    const std::string unused = "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight";
    llama_.source[unused] = Array::random(random_, {4, 4});
    const auto dropping = [&](Conversion& copy) { copy.source.erase(unused); };
    QCOMPARE(verdictOf(againstCopy(dropping)).name(), "different");
    addToConfig(llama_, R"("architectures": ["T5ForConditionalGeneration"])");
    QCOMPARE(verdictOf(againstCopy(dropping)).name(), "identical");
  }

  void everyFileThatALoaderReadsCounts() {
    llama_.files["preprocessor_config.json"] = R"({"image_mean": [0.5]})";
    llama_.files["generation_config.json"] = R"({"top_p": 0.9})";
    const auto withFile = [&](const char* name, const char* text) {
      return againstCopy([&](Conversion& copy) {
        copy.files.erase("preprocessor_config.json");
        copy.files[name] = text;
      });
    };
    QCOMPARE(graveChangesIn(withFile("preprocessor_config.json", R"({"image_mean": [0.4]})")),
             Items{"image_mean"});
    QCOMPARE(
        verdictOf(withFile("processor_config.json", R"({"image_processor": {"image_mean": [0.5]}})")).name(),
        "identical");
    QCOMPARE(uncheckedIn(verdictOf(withFile("notes.txt", ""))), Items{"preprocessor_config.json"});
    QCOMPARE(graveChangesIn(withFile("generation_config.json", R"({"use_cache": true})")), Items{"top_p"});

    addToConfig(llama_, R"("auto_map": {"AutoModel": "own.Model"})");
    llama_.files["own.py"] = "x = 1\n";
    QCOMPARE(verdictOf(againstCopy([](Conversion& copy) { copy.files["own.py"] = "x = 1\r\n"; })).name(),
             "identical");
    QVERIFY(verdictOf(againstCopy([](Conversion& copy) { copy.files["own.py"] = "x = 2\n"; })).kind ==
            Verdict::Kind::NotJudged);
  }

  void thePoolingOfAnEmbeddingModelIsCompared() {
    llama_.files["modules.json"] = R"([{"path": ""}, {"path": "1_Pooling"}])";
    llama_.files["1_Pooling/config.json"] =
        R"({"pooling_mode_mean_tokens": false, "pooling_mode_cls_token": true})";
    QCOMPARE(graveChangesIn(llama_.compare()), Items{"pooling"});
    llama_.keys["pooling"] = wholeKey("llama.pooling_type", 2);
    QCOMPARE(llama_.verdict().name(), "faithful");
  }

  void aSchedulersMarkIsASetting() {
    llama_.source["v_pred"] = {{0}, {}};
    const Comparison comparison = againstCopy([](Conversion& copy) { copy.source.erase("v_pred"); });
    QCOMPARE(graveChangesIn(comparison), Items{"prediction_type"});
    QVERIFY(verdictOf(comparison).ground == Verdict::Ground::Settings);
  }

  void digitsThatTransformersNoLongerSplitsAreANote() {
    const auto tokenizerWith = [](std::string_view steps, std::string_view token) {
      return fmt::format(
          R"({{"model": {{"type": "BPE", "vocab": {{"7": 0, "Ġ": 1, "ĠĠ": 2, "{}": 3}}, "merges": [["Ġ", "Ġ"]]}},
                             "pre_tokenizer": {}}})",
          token, steps);
    };
    const std::string bytes = R"({"type": "ByteLevel", "add_prefix_space": false, "use_regex": true})";
    const std::string both = fmt::format(
        R"({{"type": "Sequence", "pretokenizers": [{{"type": "Digits", "individual_digits": true}}, {}]}})",
        bytes);
    const auto verdictWith = [&](std::string_view token, const char* savedSettings) {
      llama_.files["tokenizer.json"] = tokenizerWith(both, token);
      llama_.files["tokenizer_config.json"] = R"({"tokenizer_class": "GPT2Tokenizer"})";
      return verdictOf(againstCopy([&](Conversion& copy) {
               copy.files["tokenizer.json"] = tokenizerWith(bytes, token);
               copy.files["tokenizer_config.json"] = savedSettings;
             }))
          .name();
    };
    const char* ofVersion5 = R"({"tokenizer_class": "GPT2Tokenizer", "backend": "tokenizers"})";
    QCOMPARE(verdictWith("a", ofVersion5), "identical");
    QCOMPARE(verdictWith("77", ofVersion5), "different");
    QCOMPARE(verdictWith("a", R"({"tokenizer_class": "GPT2Tokenizer"})"), "different");
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::AccountTest)
#include "account_test.moc"
