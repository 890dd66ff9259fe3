#include <QTest>
#include <cmath>

#include "model/answers/compare/judge/outliers.h"
#include "model/answers/compare/judge/verdict.h"
#include "model/answers/compare/results/pair_text.h"
#include "model/answers/compare/results/usual_error.h"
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

  /// The headline of the sound model with one key replaced, or left out if `key` is empty.
  static std::string withKey(const std::string& name, const std::string& key, const char* code) {
    Conversion llama = Conversion::ofLlama();
    llama.keys[name] = key;
    if (key.empty()) llama.keys.erase(name);
    const Comparison comparison = llama.compare();
    const QString codes = codesOf(comparison.sideFiles.findings());
    if (codes != code) return "the findings are " + codes.toStdString();
    const std::string start = "Faulty: the weights were kept, but ";
    const std::string headline = verdictOf(comparison).headline();
    return headline.starts_with(start) ? headline.substr(start.size()) : headline;
  }

private slots:
  void init() { llama_ = Conversion::ofLlama(); }

  void aSoundConversionIsFaithfulWithNoNoise() {
    const auto [source, gguf] = llama_.write(folder_);
    for (const Comparison& comparison : {compareFiles(source, gguf), compareFiles(gguf, source)}) {
      QCOMPARE(verdictOf(comparison).headline(), "Faithful: the conversion kept the model; 26 identical, by "
                                                 "the rules for llama; the settings and tokenizer agree");
      QVERIFY(comparison.differingKeys().empty() && comparison.sideFiles.findings().empty());
    }
    QCOMPARE(verdictOf(compareFiles(gguf, gguf)).name(), "identical");
    llama_.isQuantised = true;
    QCOMPARE(verdictOf(llama_.compare()).name(), "faithful");
    QCOMPARE(verdictOf(compareFiles(gguf, llama_.write(folder_)[1])).name(), "faithful");
    QCOMPARE(verdictOf(llama_.compare({.headersOnly = true})).name(), "");
  }

  void aForgottenPermutationIsNamedEvenWhenQuantised() {
    inEachLayer([&](const std::string& from, const std::string& to) {
      llama_.converted[to + "attn_q.weight"] = llama_.source[from + "self_attn.q_proj.weight"];
      llama_.converted[to + "attn_k.weight"] = llama_.source[from + "self_attn.k_proj.weight"];
    });
    for (const bool isQuantised : {false, true}) {
      llama_.isQuantised = isQuantised;
      QCOMPARE(llama_.headline(), "Faulty: Q and K were not permuted, in all 3 layers");
    }
  }

  void aLostSizeOrAnotherArchitectureIsAFault() {
    llama_.files["config.json"].replace(llama_.files["config.json"].find("llama"), 5, "granite");
    QCOMPARE(llama_.headline(), "Faulty: the weights were kept, but a granite was written as llama");
    llama_ = Conversion::ofLlama();
    std::erase_if(llama_.keys,
                  [](const auto& key) { return key.second.find("block_count") != std::string::npos; });
    QCOMPARE(llama_.headline(), "Faulty: the weights were kept, but the number of layers was lost");
  }

  void aTensorUnderAnotherLayersNumberIsAFault() {
    auto tensor = llama_.converted.extract("blk.1.ffn_up.weight");
    tensor.key() = "blk.9.ffn_up.weight";
    llama_.converted.insert(std::move(tensor));
    QCOMPARE(llama_.headline(), "Faulty: blk.9.ffn_up.weight holds the values of "
                                "model.layers.1.mlp.up_proj.weight, from another layer");
  }

  void ropeScalingIsMissedBetweenTwoOfOneFormat() {
    const Folder other;
    const auto plain = llama_.write(other);
    llama_.converted["rope_freqs.weight"] = Array::random(random_, {4});
    llama_.files["config.json"].insert(1, R"("rope_scaling": {"rope_type": "llama3"},)");
    const auto scaled = llama_.write(folder_);
    for (const size_t format : {0, 1})
      QCOMPARE(verdictOf(compareFiles(scaled[format], plain[format])).headline(),
               "Different: the weights are the same, but the RoPE scaling was lost");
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
    QCOMPARE(verdictOf(comparison).headline(),
             "Faulty: blk.0.ffn_up.weight holds the values of layer 2's up_proj");
    QCOMPARE(std::ranges::count(comparison.pairs, "this holds the values of layer 2's up_proj", hintOf), 1);

    init();
    inEachLayer([&](const std::string& /*from*/, const std::string& to) {
      std::swap(llama_.converted[to + "ffn_gate.weight"], llama_.converted[to + "ffn_up.weight"]);
    });
    QCOMPARE(llama_.headline(), "Faulty: ffn_up holds the values of gate_proj, in all 3 layers; ffn_gate "
                                "holds the values of up_proj, in all 3 layers");
  }

  void otherFaultsAreNamedAndPlaced() {
    const auto spoilt = [](const std::string& name, const std::function<Array(Array)>& spoil) {
      Conversion llama = Conversion::ofLlama();
      llama.converted[name] = spoil(llama.converted[name]);
      if (llama.converted[name].values.empty()) llama.converted.erase(name);
      return llama.headline();
    };
    const std::string up = "blk.1.ffn_up.weight";
    QCOMPARE(spoilt(up, [](const Array& /*array*/) { return Array(); }),
             "Faulty: model.layers.1.mlp.up_proj.weight was left out");
    QCOMPARE(spoilt(up, &Array::transposed), "Faulty: blk.1.ffn_up.weight was transposed");
    QCOMPARE(spoilt(up, [](const Array& a) { return a.mapped([](float v) { return 2 * v; }); }),
             "Faulty: blk.1.ffn_up.weight was multiplied by 2");
    QCOMPARE(spoilt(up, [](const Array& a) { return a.mapped([](float /*v*/) { return 0; }); }),
             "Faulty: blk.1.ffn_up.weight was left as zeros");
    QCOMPARE(spoilt(up, [](const Array& a) { return a.mapped([](float v) { return v > 2 ? NAN : v; }); }),
             "Faulty: blk.1.ffn_up.weight has NaN or Inf on one side only");
    QCOMPARE(spoilt(up, [](const Array& a) { return a.rows(60, std::identity()); }),
             "Faulty: blk.1.ffn_up.weight has the wrong shape");
    QCOMPARE(
        spoilt("output_norm.weight", [](const Array& a) { return a.mapped([](float v) { return v + 1; }); }),
        "Faulty: output_norm.weight was raised by 1");
    QCOMPARE(spoilt("extra", [&](const Array& /*none*/) { return Array::random(random_, {4, 4}); }),
             "Faulty: extra has no source");
  }

  void damageThatBarelyMovesTheErrorIsFound() {
    // Its one lost tile adds less than Q8_0's own error.
    Conversion big{{{"w", Array::random(random_, {8192, 32}).mapped([](float value) {
                       return std::clamp(value, -3.0F, 3.0F);
                     })}},
                   {},
                   {},
                   llama_.keys,
                   true};
    for (float& value : std::span(big.source["w"].values).first(4096)) value /= 10;
    big.converted = big.source;
    QVERIFY(big.headline().starts_with("Faithful"));
    std::fill_n(big.converted["w"].values.begin(), 4096, 0);
    QCOMPARE(big.headline(), "Faulty: w is damaged in part");
  }

  void aFineTuneIsDifferent() {
    inEachLayer([&](const std::string& /*from*/, const std::string& to) {
      for (float& value : llama_.converted[to + "attn_v.weight"].values)
        value += 0.02F * random_.normal(1)[0];
    });
    QCOMPARE(llama_.headline(), "Different: 23 identical, 3 changed");
  }

  void lostAndChangedSettingsAreFindings() {
    QCOMPARE(withKey("rope", "", "setting_changed"), "the RoPE base was lost");
    QCOMPARE(withKey("rope", realKey("llama.rope.freq_base", 1e4), "setting_changed"),
             "the RoPE base changed from 500000 to 10000");
    QCOMPARE(withKey("epsilon", "", "setting_changed"), "the epsilon of the norms was lost");
    QCOMPARE(withKey("layers", wholeKey("llama.block_count", 2), "setting_changed"),
             "the number of layers changed from 3 to 2");
    QCOMPARE(withKey("factor", realKey("llama.rope.scaling.factor", 4), "setting_changed"),
             "the RoPE scaling factor changed from 1 to 4");

    const auto scaled = [&](const char* scaling) {
      llama_.files["config.json"] = Conversion::ofLlama().files["config.json"].insert(
          1, fmt::format(R"("rope_parameters": {{"rope_theta": 5e5, {}}},)", scaling));
      return llama_.headline();
    };
    QVERIFY(scaled(R"("rope_type": "llama3", "factor": 8)").ends_with("the RoPE scaling was lost"));
    QVERIFY(scaled(R"("rope_type": "linear", "factor": 8)")
                .ends_with("the kind of RoPE scaling was lost and the RoPE scaling factor was lost"));
    llama_.converted["rope_freqs.weight"] = Array::random(random_, {4});
    QVERIFY(scaled(R"("rope_type": "llama3", "factor": 8)").starts_with("Faithful"));
  }

  void theTokenizerIsCompared() {
    const auto tokens = [](const std::vector<std::string>& texts) {
      return textsKey("tokenizer.ggml.tokens", texts);
    };
    QCOMPARE(withKey("template", "", "template_lost"), "the chat template was lost");
    QCOMPARE(withKey("template", textKey("tokenizer.chat_template", "{{ y }}"), "tokenizer_changed"),
             "the chat template changed");
    QCOMPARE(withKey("tokens", "", "tokenizer_changed"), "the tokenizer was lost");
    QCOMPARE(withKey("tokens", tokens({"b", "a", "ab", "<s>", "<end>"}), "tokenizer_changed"),
             "2 tokens changed");
    QCOMPARE(
        withKey("types", wholesKey("tokenizer.ggml.token_type", {1, 1, 1, 3, 1, 5}), "tokenizer_changed"),
        "1 special token became ordinary text");
    QCOMPARE(withKey("merges", "", "tokenizer_changed"), "the merges were lost");
    QCOMPARE(withKey("merges", textsKey("tokenizer.ggml.merges", {"b a"}), "tokenizer_changed"),
             "the merges changed");
    QCOMPARE(withKey("eos", wholeKey("tokenizer.ggml.eos_token_id", 3), "tokenizer_changed"),
             "the EOS token changed");
    QCOMPARE(withKey("bos", "", "tokenizer_changed"), "the BOS token was lost");

    llama_.files["chat_template.jinja"] = "\xEF\xBB\xBF{{ x }}\r\n<end>";
    llama_.files["tokenizer_config.json"] = "{}";
    llama_.files["tokenizer.json"] = R"({"model": {"vocab": {"a": 0, "##b": 1}}})";
    llama_.keys["model"] = textKey("tokenizer.ggml.model", "bert");
    llama_.keys["tokens"] = tokens({"▁a", "b"});
    QVERIFY(llama_.headline().ends_with("the settings and tokenizer agree"));
  }

  void equalWeightsUnderOtherSettingsAreNotIdentical() {
    const std::string sound = llama_.write(folder_)[1];
    llama_.keys["name"] = textKey("general.name", "Renamed");
    const Comparison renamed = compareFiles(sound, llama_.write(folder_)[1]);
    QCOMPARE(verdictOf(renamed).name(), "identical");
    QVERIFY(renamed.differingKeys().empty() && renamed.describingKeys().size() == 1);
    llama_.keys["eos"] = wholeKey("tokenizer.ggml.eos_token_id", 3);
    llama_.keys.erase("template");
    QCOMPARE(verdictOf(compareFiles(sound, llama_.write(folder_)[1])).headline(),
             "Different: the weights are the same, but the EOS token changed and the chat template was lost");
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
    QVERIFY(llama_.headline().starts_with("Faithful: the conversion kept the model; 30 identical"));
    llama_.source.erase("model.layers.2.self_attn.k_proj.weight");
    QCOMPARE(llama_.headline(), "Faulty: blk.2.attn_qkv.weight has values with no source");
  }

  void aPieceThatWasLeftOutIsMissed() {
    const Array both = llama_.source["model.layers.0.mlp.experts.gate_up_proj"] =
        Array::random(random_, {1, 8, 4});
    llama_.converted["blk.0.ffn_gate_exps.weight"] = {{1, 4, 4},
                                                      {both.values.begin(), both.values.begin() + 16}};
    QCOMPARE(llama_.headline(), "Faulty: model.layers.0.mlp.experts.gate_up_proj was left out in part");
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
    QVERIFY(verdictOf(compareFiles(source, projector))
                .headline()
                .starts_with("Faithful: the conversion kept the model; 2 identical, 26 explained"));
    QCOMPARE(compareFiles(source, text, {.projector = openModel(projector)}).counts(), "28 identical");
    QVERIFY(errorOf([&] {
              llama_.compare({.projector = openModel(llama_.write(folder_)[1])});
            }).endsWith("is no projector"));
    tower.converted.erase("mm.model.fc.weight");
    QCOMPARE(verdictOf(compareFiles(source, tower.write(folder_)[1])).headline(),
             "Faulty: visual.merger.proj.weight was left out");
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
