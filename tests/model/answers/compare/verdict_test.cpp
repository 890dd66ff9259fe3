#include <QTest>
#include <cmath>

#include "model/answers/compare/judge/outliers.h"
#include "model/answers/compare/judge/verdict.h"
#include "model/answers/compare/results/pair_text.h"
#include "model/answers/compare/results/usual_error.h"
#include "model/base/text/text.h"
#include "tests/support/conversions.h"
#include "tests/support/models.h"

namespace loupe::test {

class VerdictTest : public QObject {
  Q_OBJECT

  Folder folder_;
  Random random_;
  Conversion llama_;

  void inEachLayer(
      const std::function<void(const std::string& source, const std::string& converted)>& change) {
    for (int layer = 0; layer < 3; ++layer)
      change(fmt::format("model.layers.{}.", layer), fmt::format("blk.{}.", layer));
  }

  /// What is found changed in the sound model with one key replaced, or left out if `key` is empty.
  static Items changedByKey(const std::string& name, const std::string& key, const char* code) {
    Conversion llama = Conversion::ofLlama();
    llama.keys[name] = key;
    if (key.empty()) llama.keys.erase(name);
    const Comparison comparison = llama.compare();
    const Verdict verdict = verdictOf(comparison);
    const bool isBlamed =
        verdict.kind == Verdict::Kind::Faulty && verdict.ground == Verdict::Ground::Settings;
    if (!isBlamed || codesOf(comparison.sideFiles.findings()) != code) return {verdict.headline()};
    return graveChangesIn(comparison);
  }

  /// The sound model with one tensor of the GGUF changed, or left out if nothing remains of it.
  static Verdict verdictOnSpoilt(const std::string& name, const std::function<Array(Array)>& spoil) {
    Conversion llama = Conversion::ofLlama();
    llama.converted[name] = spoil(llama.converted[name]);
    if (llama.converted[name].values.empty()) llama.converted.erase(name);
    return llama.verdict();
  }

  void forgetPermutations() {
    inEachLayer([&](const std::string& from, const std::string& to) {
      llama_.converted[to + "attn_q.weight"] = llama_.source[from + "self_attn.q_proj.weight"];
      llama_.converted[to + "attn_k.weight"] = llama_.source[from + "self_attn.k_proj.weight"];
    });
  }

  void swapGateAndUp() {
    inEachLayer([&](const std::string& /*from*/, const std::string& to) {
      std::swap(llama_.converted[to + "ffn_gate.weight"], llama_.converted[to + "ffn_up.weight"]);
    });
  }

  static int64_t countMistakes(const Verdict& verdict, Mistake::Kind kind) {
    return std::ranges::count(verdict.faults, std::optional(kind), &Fault::mistake);
  }

private slots:
  void init() { llama_ = Conversion::ofLlama(); }

  void headlinesSayWhatIsWrongAndWhere() {
    QCOMPARE(llama_.verdict().headline(),
             fmt::format(
                 "Faithful: the conversion kept the model, in {} with no error; 26 identical, by the rules "
                 "for llama; the settings and tokenizer agree",
                 humanBytes(std::ssize(readFile(llama_.write(folder_)[1])))));
    llama_.keys["rope"] = realKey("llama.rope.freq_base", 1e4);
    QCOMPARE(llama_.verdict().headline(),
             "Faulty: the weights were kept, but the RoPE base changed from 500000 to 10000");
    init();
    forgetPermutations();
    QCOMPARE(llama_.verdict().headline(), "Faulty: Q and K were not permuted, in all 3 layers");
    init();
    swapGateAndUp();
    QCOMPARE(llama_.verdict().headline(), "Faulty: ffn_up holds the values of gate_proj, in all 3 layers; "
                                          "ffn_gate holds the values of up_proj, in all 3 layers");
    // The list of pairs shows A's name.
    QCOMPARE(verdictOnSpoilt("blk.1.ffn_up.weight", &Array::transposed).headline(),
             "Faulty: model.layers.1.mlp.up_proj.weight was transposed");
  }

  void aSoundConversionIsFaithfulWithNoNoise() {
    const auto [source, gguf] = llama_.write(folder_);
    for (const Comparison& comparison : {compareFiles(source, gguf), compareFiles(gguf, source)}) {
      QCOMPARE(verdictOf(comparison).name(), "faithful");
      QCOMPARE(pairsThatAre(comparison, PairStatus::Identical), 26);
      QVERIFY(comparison.sideFiles.comparedSettings && comparison.sideFiles.comparedTokenizer);
      QVERIFY(comparison.differingKeys().empty() && comparison.sideFiles.findings().empty());
    }
    QCOMPARE(verdictOf(compareFiles(gguf, gguf)).name(), "identical");
    llama_.isQuantised = true;
    QCOMPARE(verdictOf(llama_.compare()).name(), "faithful");
    QCOMPARE(verdictOf(compareFiles(gguf, llama_.write(folder_)[1])).name(), "faithful");
    QCOMPARE(verdictOf(llama_.compare({.headersOnly = true})).name(), "");
  }

  void aForgottenPermutationIsNamedEvenWhenQuantised() {
    forgetPermutations();
    for (const bool isQuantised : {false, true}) {
      llama_.isQuantised = isQuantised;
      const Verdict verdict = llama_.verdict();
      QCOMPARE(std::ssize(verdict.faults), 6);
      QCOMPARE(countMistakes(verdict, Mistake::Kind::Shuffle), 6);
    }
  }

  void aLostSizeOrAnotherArchitectureIsAFault() {
    llama_.files["config.json"].replace(llama_.files["config.json"].find("llama"), 5, "granite");
    QCOMPARE(llama_.verdict().name(), "faulty");
    QCOMPARE(graveChangesIn(llama_.compare()), Items{"architecture"});
    QCOMPARE(changedByKey("layers", "", "setting_changed"), Items{"main_layers"});
  }

  void aTensorUnderAnotherLayersNumberIsAFault() {
    auto tensor = llama_.converted.extract("blk.1.ffn_up.weight");
    tensor.key() = "blk.9.ffn_up.weight";
    llama_.converted.insert(std::move(tensor));
    const Verdict verdict = llama_.verdict();
    QCOMPARE(verdict.name(), "faulty");
    QVERIFY(verdict.ground == Verdict::Ground::WrongNames);
  }

  void ropeScalingIsMissedBetweenTwoOfOneFormat() {
    const Folder other;
    const auto plain = llama_.write(other);
    llama_.converted["rope_freqs.weight"] = Array::random(random_, {4});
    llama_.files["config.json"].insert(1, R"("rope_scaling": {"rope_type": "llama3"},)");
    const auto scaled = llama_.write(folder_);
    for (const size_t format : {0, 1}) {
      const Comparison comparison = compareFiles(scaled[format], plain[format]);
      QCOMPARE(verdictOf(comparison).name(), "different");
      QCOMPARE(graveChangesIn(comparison), Items{"rope_scaling"});
    }
  }

  void nullSwitchesAWindowOffUnlessItsSwitchHasDoneSo() {
    const auto changesBetween = [&](const std::string& type, const char* before, const char* after) {
      const auto modelWith = [&](const char* keys) {
        llama_.files["config.json"] =
            fmt::format(R"({{"model_type": "{}", "num_hidden_layers": 3{}}})", type, keys);
        return llama_.write(folder_)[0];
      };
      return graveChangesIn(compareFiles(modelWith(before), modelWith(after)));
    };
    // Mistral's class has a window of 4096 by default.
    QCOMPARE(changesBetween("mistral", R"(, "sliding_window": null)", ""), Items{"layer_window"});
    QCOMPARE(changesBetween("mistral", R"(, "sliding_window": 4096)", R"(, "sliding_window": null)"),
             Items{"layer_window"});
    QCOMPARE(changesBetween("qwen2", R"(, "sliding_window": 4096)", R"(, "sliding_window": null)"), Items());
  }

  void trainingOnlyTheTokensIsNoFault() {
    for (const char* name : {"token_embd.weight", "output.weight"})
      llama_.converted[name] =
          llama_.source["model.embed_tokens.weight"].over(Array::random(random_, {2, 32}));
    llama_.source["lm_head.weight"] = llama_.source["model.embed_tokens.weight"];
    QCOMPARE(verdictOf(llama_.compare()).name(), "different");
  }

  void unrelatedValuesAreBeyondEvenTheCoarsestType() {
    const TensorInfo source{.dtype = DType::F32};
    const TensorInfo ternary{.dtype = DType::TQ2_0};
    const auto isBeyondAt = [&](double squares) {
      const Difference difference{
          .finite = 9, .unequal = 9, .squares = squares, .referenceSquares = 1, .otherSquares = 1};
      return isBeyondDTypes(
          {{.usualError = usualError(source, ternary)}, Measurement{.difference = difference}});
    };
    QVERIFY(isBeyondAt(2));
    QVERIFY(!isBeyondAt(0.7));
  }

  void aWrongPairingIsExplained() {
    llama_.isQuantised = true;
    llama_.converted["blk.0.ffn_up.weight"] = llama_.converted["blk.2.ffn_up.weight"];
    const Comparison comparison = llama_.compare();
    QCOMPARE(verdictOf(comparison).faults,
             Faults{mistakeIn("blk.0.ffn_up.weight", Mistake::Kind::Misplaced)});
    QCOMPARE(std::ranges::count(comparison.pairs, "this holds the values of layer 2's up_proj", hintOf), 1);

    init();
    swapGateAndUp();
    QCOMPARE(countMistakes(llama_.verdict(), Mistake::Kind::Misplaced), 6);
  }

  void otherFaultsAreNamedAndPlaced() {
    const auto faultsOf = [](const std::string& name, const std::function<Array(Array)>& spoil) {
      return verdictOnSpoilt(name, spoil).faults;
    };
    const auto eachValue = [](const std::function<float(float)>& change) {
      return [change](const Array& array) { return array.mapped(change); };
    };
    const auto only = [](Fault::Kind kind, const std::string& tensor) { return Faults{{kind, tensor}}; };
    const std::string up = "blk.1.ffn_up.weight";
    QCOMPARE(faultsOf(up, [](const Array& /*array*/) { return Array(); }),
             only(Fault::Kind::LeftOut, "model.layers.1.mlp.up_proj.weight"));
    QCOMPARE(faultsOf(up, &Array::transposed), Faults{mistakeIn(up, Mistake::Kind::Shuffle)});
    QCOMPARE(faultsOf(up, eachValue([](float value) { return 2 * value; })),
             Faults{mistakeIn(up, Mistake::Kind::Factor)});
    QCOMPARE(faultsOf(up, eachValue([](float /*value*/) { return 0.0F; })),
             Faults{mistakeIn(up, Mistake::Kind::ConvertedIsZero)});
    QCOMPARE(faultsOf(up, eachValue([](float value) { return value > 2 ? NAN : value; })),
             only(Fault::Kind::NotFinite, up));
    QCOMPARE(faultsOf(up, [](const Array& array) { return array.rows(60, std::identity()); }),
             only(Fault::Kind::WrongShape, up));
    QCOMPARE(faultsOf("output_norm.weight", eachValue([](float value) { return value + 1; })),
             Faults{mistakeIn("output_norm.weight", Mistake::Kind::Offset)});
    QCOMPARE(faultsOf("extra", [&](const Array& /*none*/) { return Array::random(random_, {4, 4}); }),
             only(Fault::Kind::NoSource, "extra"));
  }

  void aFineTuneIsDifferent() {
    inEachLayer([&](const std::string& /*from*/, const std::string& to) {
      for (float& value : llama_.converted[to + "attn_v.weight"].values)
        value += 0.02F * random_.normal(1)[0];
    });
    QCOMPARE(llama_.verdict().name(), "different");
    QCOMPARE(pairsThatAre(llama_.compare(), PairStatus::Changed), 3);
  }

  void lostAndChangedSettingsAreFindings() {
    QCOMPARE(changedByKey("rope", "", "setting_changed"), Items{"rope_base"});
    QCOMPARE(changedByKey("rope", realKey("llama.rope.freq_base", 1e4), "setting_changed"),
             Items{"rope_base"});
    QCOMPARE(changedByKey("epsilon", "", "setting_changed"), Items{"epsilon"});
    QCOMPARE(changedByKey("layers", wholeKey("llama.block_count", 2), "setting_changed"),
             Items{"main_layers"});
    QCOMPARE(changedByKey("factor", realKey("llama.rope.scaling.factor", 4), "setting_changed"),
             Items{"rope_factor"});

    const auto scaled = [&](const char* scaling) {
      llama_.files["config.json"] = Conversion::ofLlama().files["config.json"].insert(
          1, fmt::format(R"("rope_parameters": {{"rope_theta": 5e5, {}}},)", scaling));
      return graveChangesIn(llama_.compare());
    };
    QCOMPARE(scaled(R"("rope_type": "llama3", "factor": 8)"), Items{"rope_scaling"});
    QCOMPARE(scaled(R"("rope_type": "linear", "factor": 8)"), Items{"rope_factor"});
  }

  void theTokenizerIsCompared() {
    const auto tokens = [](const std::vector<std::string>& texts) {
      return textsKey("tokenizer.ggml.tokens", texts);
    };
    QCOMPARE(changedByKey("template", "", "template_lost"), Items{"chat_template"});
    QCOMPARE(changedByKey("template", textKey("tokenizer.chat_template", "{{ y }}"), "tokenizer_changed"),
             Items{"chat_template"});
    QCOMPARE(changedByKey("tokens", "", "tokenizer_changed"), Items{"tokenizer"});
    QCOMPARE(changedByKey("tokens", tokens({"b", "a", "ab", "<s>", "<end>"}), "tokenizer_changed"),
             Items{"tokens"});
    QCOMPARE(changedByKey("types", wholesKey("tokenizer.ggml.token_type", {1, 1, 1, 3, 1, 5}),
                          "tokenizer_changed"),
             Items{"token_types"});
    QCOMPARE(changedByKey("merges", "", "tokenizer_changed"), Items{"merges"});
    QCOMPARE(changedByKey("merges", textsKey("tokenizer.ggml.merges", {"b a"}), "tokenizer_changed"),
             Items{"merges"});
    QCOMPARE(changedByKey("eos", wholeKey("tokenizer.ggml.eos_token_id", 3), "tokenizer_changed"),
             Items{"EOS"});
    QCOMPARE(changedByKey("bos", "", "tokenizer_changed"), Items{"BOS"});

    llama_.files["chat_template.jinja"] = "\xEF\xBB\xBF{{ x }}\r\n<end>";
    llama_.files["tokenizer_config.json"] = "{}";
    llama_.files["tokenizer.json"] = R"({"model": {"vocab": {"a": 0, "##b": 1}}})";
    llama_.keys["model"] = textKey("tokenizer.ggml.model", "bert");
    llama_.keys["tokens"] = tokens({"▁a", "b"});
    QVERIFY(llama_.compare().sideFiles.comparedTokenizer && graveChangesIn(llama_.compare()).empty());
  }

  void equalWeightsUnderOtherSettingsAreNotIdentical() {
    const std::string sound = llama_.write(folder_)[1];
    llama_.keys["name"] = textKey("general.name", "Renamed");
    const Comparison renamed = compareFiles(sound, llama_.write(folder_)[1]);
    QCOMPARE(verdictOf(renamed).name(), "identical");
    QVERIFY(renamed.differingKeys().empty() && renamed.describingKeys().size() == 1);
    llama_.keys["eos"] = wholeKey("tokenizer.ggml.eos_token_id", 3);
    llama_.keys.erase("template");
    const Comparison changed = compareFiles(sound, llama_.write(folder_)[1]);
    QCOMPARE(verdictOf(changed).name(), "different");
    QCOMPARE(graveChangesIn(changed), (Items{"EOS", "chat_template"}));
  }

  void fusedWeightsPairPieceByPiece() {
    inEachLayer([&](const std::string& /*from*/, const std::string& to) {
      const auto take = [&](const char* name) { return llama_.converted.extract(to + name).mapped(); };
      llama_.converted[to + "attn_qkv.weight"] =
          take("attn_q.weight").over(take("attn_k.weight")).over(take("attn_v.weight"));
    });
    std::vector<Array> experts;
    for (const char* name : {"0.w1", "0.w3", "1.w1", "1.w3"})
      experts.push_back(
          llama_.source[fmt::format("model.layers.0.block_sparse_moe.experts.{}.weight", name)] =
              Array::random(random_, {4, 32}));
    llama_.converted["blk.0.ffn_gate_up_exps.weight"] = {
        {2, 8, 32}, experts[0].over(experts[1]).over(experts[2]).over(experts[3]).values};
    QCOMPARE(llama_.verdict().name(), "faithful");
    QCOMPARE(pairsThatAre(llama_.compare(), PairStatus::Identical), 30);
    llama_.source.erase("model.layers.2.self_attn.k_proj.weight");
    QCOMPARE(llama_.verdict().faults, (Faults{{Fault::Kind::NoSourceInPart, "blk.2.attn_qkv.weight"}}));
  }

  void aPieceThatWasLeftOutIsMissed() {
    const Array both = llama_.source["model.layers.0.mlp.experts.gate_up_proj"] =
        Array::random(random_, {1, 8, 4});
    llama_.converted["blk.0.ffn_gate_exps.weight"] = {{1, 4, 4},
                                                      {both.values.begin(), both.values.begin() + 16}};
    QCOMPARE(llama_.verdict().faults,
             (Faults{{Fault::Kind::LeftOutInPart, "model.layers.0.mlp.experts.gate_up_proj"}}));
  }

  void aModelAndItsProjectorExplainEachOther() {
    Conversion tower{
        {},
        {},
        {},
        {{"", textKey("general.architecture", "clip")}, {"type", textKey("clip.projector_type", "glm4v")}}};
    for (const auto& [from, to] : {std::pair{"visual.blocks.0.attn.proj.weight", "v.blk.0.attn_out.weight"},
                                   {"visual.merger.proj.weight", "mm.model.fc.weight"}})
      llama_.source[from] = tower.converted[to] = Array::random(random_, {8, 8});
    const auto [source, text] = llama_.write(folder_);
    const std::string projector = tower.write(folder_)[1];
    QCOMPARE(compareFiles(source, text).counts(), "26 identical, 2 explained");
    QCOMPARE(verdictOf(compareFiles(source, projector)).account.of(AccountPart::Weights).text(),
             "2 kept, 26 harmless");
    QCOMPARE(pairsThatAre(compareFiles(source, projector), PairStatus::Explained), 26);
    QCOMPARE(compareFiles(source, text, {.projector = openModel(projector)}).counts(), "28 identical");
    QVERIFY(errorOf([&] {
              llama_.compare({.projector = openModel(llama_.write(folder_)[1])});
            }).endsWith("is no projector"));
    tower.converted.erase("mm.model.fc.weight");
    QCOMPARE(verdictOf(compareFiles(source, tower.write(folder_)[1])).faults,
             (Faults{{Fault::Kind::LeftOut, "visual.merger.proj.weight"}}));
  }

  void anUnknownFamilyIsNotGivenLlamasRules() {
    llama_.keys["architecture"] = textKey("general.architecture", "unheard-of");
    QCOMPARE(verdictOf(llama_.compare()).name(), "traced");
    std::swap(llama_.converted["blk.0.ffn_up.weight"], llama_.converted["blk.1.ffn_up.weight"]);
    QVERIFY(verdictOf(llama_.compare())
                .details()
                .starts_with("blk.1.ffn_up.weight holds the values of model.layers.0.mlp.up_proj.weight, "
                             "from another layer"));
    const Comparison guessed = llama_.compare({.headersOnly = true});
    QVERIFY(std::ranges::all_of(guessed.pairs, &Pair::isUnsure) && guessed.counts() == "26 same shape");
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::VerdictTest)
#include "verdict_test.moc"
