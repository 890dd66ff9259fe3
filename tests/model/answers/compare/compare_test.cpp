#include <QTest>
#include <algorithm>
#include <cmath>
#include <sstream>

#include "model/answers/compare/judge/judging.h"
#include "model/answers/compare/pair/pairing.h"
#include "model/answers/compare/report/report.h"
#include "model/answers/compare/results/pair_text.h"
#include "model/answers/compare/settings/metadata_differences.h"
#include "model/base/text/text.h"
#include "model/meaning/families/map_file.h"
#include "tests/support/conversions.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class CompareTest : public QObject {
  Q_OBJECT

  using Values = std::vector<float>;

  Folder folder_;
  Random random_;
  int files_ = 0;

  Comparison compare(const std::string& a, const std::string& b, const CompareOptions& options = {}) {
    const auto open = [&](const std::string& bytes) {
      return openModel(folder_.write(fmt::to_string(++files_), bytes));
    };
    Comparison comparison = pairModels({open(a), open(b)}, options, {});
    measureAndJudge(comparison, {});
    return comparison;
  }

  /// With two heads, and one for keys and values.
  static std::string converted(const std::string& architecture, const std::vector<GgufTensor>& tensors) {
    return ggufFile({ggufString("general.architecture") + bytesOf(8) + ggufString(architecture),
                     ggufString(architecture + ".attention.head_count") + bytesOf(4, 2),
                     ggufString(architecture + ".attention.head_count_kv") + bytesOf(4, 1)},
                    tensors);
  }

  static Values picked(const Values& values, const std::vector<size_t>& order, size_t perRow = 1) {
    Values result;
    for (const size_t row : order)
      result.insert(result.end(), &values[row * perRow], &values[row * perRow] + perRow);
    return result;
  }

  static QString statuses(const Comparison& comparison) {
    std::vector<std::string> names(comparison.pairs.size());
    std::ranges::transform(comparison.pairs, names.begin(),
                           [](const Pair& pair) { return statusName(pair.status()); });
    return joined(names, " ").c_str();
  }

private slots:
  void measuresMatchPlainSumsOnEveryTarget() {
    const Values a = random_.normal(10'007);
    const Values b = random_.normal(a.size(), 0.5);
    double squares = 0, referenceSquares = 0, otherSquares = 0, dot = 0, largest = 0;
    for (size_t i = 0; i < a.size(); ++i) {
      const double x = a[i], y = b[i];
      squares += (y - x) * (y - x);
      referenceSquares += x * x;
      otherSquares += y * y;
      dot += x * y;
      largest = std::max(largest, std::abs(y - x));
    }
    forEachVectorTarget([&](const char* target) {
      const Difference found = measureDifference(*tensorInMemory(DType::F32, {10'007}, bytesOf(a)),
                                                 *tensorInMemory(DType::F32, {10'007}, bytesOf(b)), {});
      QCOMPARE(found.maxAbs(), largest);
      QCOMPARE(found.rmse(), std::sqrt(squares / 10'007));
      QCOMPARE(found.relativeRmse(), std::sqrt(squares / referenceSquares));
      QVERIFY2(
          std::abs(found.cosine().value_or(9) - dot / std::sqrt(referenceSquares * otherSquares)) < 1e-12,
          target);
    });
  }

  void statusesAreExact() {
    const std::string a = safetensorsFile({{"big", "I64", {1}, bytesOf(INT64_MAX)},
                                           {"cast", "BF16", {1, 1}, bytesOf(uint16_t{0x3F80})},
                                           {"gone"},
                                           {"lost", "F32", {1}, bytesOf(NAN)},
                                           {"nan", "F32", {1}, bytesOf(NAN)},
                                           {"odd", "F99"},
                                           {"rows", "U8", {2, 2}, "abcd"}});
    const std::string b = safetensorsFile({{"module.big", "I64", {1}, bytesOf(INT64_MAX - 1)},
                                           {"cast"},
                                           {"lost"},
                                           {"nan", "F32", {1}, bytesOf(NAN)},
                                           {"new"},
                                           {"odd"},
                                           {"rows", "U8", {3, 2}, "abcfzz"}});
    const Comparison plain = compare(a, b);
    QCOMPARE(statuses(plain), "changed identical only_a changed identical only_b unreadable shape");
    QCOMPARE(plain.pairs.back().differenceFromA().value_or(Difference()).maxAbs(), 2.0);
    QCOMPARE(statuses(compare(a, b, {.absoluteTolerance = 1, .strict = true})),
             "close shape only_a changed identical only_b unreadable shape");
    QVERIFY(statuses(compare(a, b, {.headersOnly = true})).startsWith("same_shape same_shape only_a"));
  }

  void eachFamilysTransformsGiveIdenticalValuesEitherWay() {
    const Values v = random_.normal(12);
    Values plusOne = v;
    for (float& value : plusOne) value += 1;
    const auto check = [&](const char* architecture, const std::vector<StoredTensor>& source,
                           const std::vector<GgufTensor>& target, const char* wanted) {
      QCOMPARE(statuses(compare(safetensorsFile(source), converted(architecture, target))), wanted);
      QCOMPARE(statuses(compare(converted(architecture, target), safetensorsFile(source))), wanted);
    };
    const auto rows = [&](const char* name, const std::vector<size_t>& order) {
      return GgufTensor{name, 0, {12}, bytesOf(picked(v, order))};
    };
    const auto whole = [&](const char* name, const Shape& shape = {12}) {
      return StoredTensor{name, "F32", shape, bytesOf(v)};
    };
    check("llama", {whole("model.layers.0.self_attn.q_proj.bias")},
          {rows("blk.0.attn_q.bias", {0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11})}, "identical");
    check("llama", {whole("model.layers.0.self_attn.k_proj.bias")},
          {rows("blk.0.attn_k.bias", {0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11})}, "identical");
    check("qwen3", {whole("model.layers.0.self_attn.q_proj.bias")},
          {{"blk.0.attn_q.bias", 0, {12}, bytesOf(v)}}, "identical");
    check("gptneox", {whole("gpt_neox.layers.0.attention.query_key_value.bias")},
          {rows("blk.0.attn_qkv.bias", {0, 1, 6, 7, 2, 3, 8, 9, 4, 5, 10, 11})}, "identical");
    check("gemma3", {whole("language_model.model.layers.0.self_attn.q_norm.weight")},
          {{"blk.0.attn_q_norm.weight", 0, {12}, bytesOf(plusOne)}}, "identical");
    check("gpt2", {whole("h.0.mlp.c_fc.weight", {2, 6})},
          {{"blk.0.ffn_up.weight", 0, {2, 6}, bytesOf(picked(v, {0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11}))}},
          "identical");
    check("bert", {whole("bert.encoder.layer.0.output.LayerNorm.gamma"), {"bert.pooler.dense.bias"}},
          {{"blk.0.layer_output_norm.weight", 0, {12}, bytesOf(v)}}, "identical explained");
    check("qwen3moe", {whole("model.layers.0.mlp.experts.gate_up_proj", {2, 2, 3})},
          {{"blk.0.ffn_gate_exps.weight", 0, {3, 1, 2}, bytesOf(picked(v, {0, 2}, 3))},
           {"blk.0.ffn_up_exps.weight", 0, {3, 1, 2}, bytesOf(picked(v, {1, 3}, 3))}},
          "identical identical");
  }

  void anExpertWithNoPartnerIsReported() {
    const Comparison comparison =
        compare(safetensorsFile({{"model.layers.0.mlp.experts.1.up_proj.weight"}}),
                converted("qwen2moe", {{"blk.0.ffn_up_exps.weight", 0, {1, 1, 2}, bytesOf(7.0F, 1.0F)}}));
    QCOMPARE(statuses(comparison), "only_b identical");
  }

  void aHeadIsExplainedOnlyIfItIsACopy() {
    const std::string target = converted("llama", {{"token_embd.weight"}});
    QCOMPARE(statuses(compare(safetensorsFile({{"model.embed_tokens.weight"}, {"lm_head.weight"}}), target)),
             "identical explained");
    QCOMPARE(statuses(compare(safetensorsFile({{"model.embed_tokens.weight"},
                                               {"lm_head.weight", "F32", {1}, bytesOf(2.0F)}}),
                              target)),
             "identical only_a");
  }

  void slipsAreNamedThroughQuantising() {
    const Values v = random_.normal(size_t{12} * 32);
    const auto hintFor = [&](const Values& stored) {
      return hintOf(
          compare(safetensorsFile({{"layers.0.self_attn.q_proj.weight", "F32", {12, 32}, bytesOf(v)}}),
                  converted("llama", {{"blk.0.attn_q.weight", 8, {32, 12}, asQ8Blocks(stored)}}))
              .pairs.front());
    };
    const std::vector<size_t> order{0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11};
    Values right = picked(v, order, 32);
    QCOMPARE(hintFor(right), "");
    QVERIFY(hintFor(v).ends_with("was forgotten"));
    QVERIFY(hintFor(picked(right, order, 32)).ends_with("was done twice"));
    QCOMPARE(hintFor(random_.normal(v.size())), "");
    for (float& value : right) value -= 0.5F;
    QVERIFY(hintFor(right).find("B is A - 0.") != std::string::npos);

    const auto against = [&](const Shape& shape, const std::string& bytes) {
      return hintOf(compare(safetensorsFile({{"w", "I8", {2, 3}, "\1\2\3\4\5\7"}}),
                            safetensorsFile({{"w", "I8", shape, bytes}}))
                        .pairs.front());
    };
    QCOMPARE(against({3, 2}, "\1\4\2\5\3\7"), "B is A transposed");
    QCOMPARE(against({2, 3}, "\2\4\6\10\12\16"), "B is A times 2");
  }

  void oneCorruptTensorChangesTheHeadline() {
    std::vector<StoredTensor> source;
    std::vector<GgufTensor> target;
    for (int layer = 0; layer < 5; ++layer) {
      const Values v = random_.normal(3200);
      source.push_back({fmt::format("layers.{}.mlp.up_proj.weight", layer), "F32", {100, 32}, bytesOf(v)});
      target.push_back({fmt::format("blk.{}.ffn_up.weight", layer), 8, {32, 100}, asQ8Blocks(v)});
    }
    QCOMPARE(compare(safetensorsFile(source), converted("llama", target)).counts(),
             "5 changed (as usual for their dtypes)");
    target[3].bytes.replace(2, 32, 32, 0);
    QCOMPARE(compare(safetensorsFile(source), converted("llama", target)).counts(),
             "5 changed; 1 stands out: layers.3.mlp.up_proj.weight");
  }

  void theHeadlineNamesNanOnOneSide() {
    const auto fileWith = [](float value) {
      return safetensorsFile({{"w", "F32", {2}, bytesOf(Values{1, value})}});
    };
    QCOMPARE(compare(fileWith(2), fileWith(std::numeric_limits<float>::quiet_NaN())).counts(),
             "1 changed; 1 stands out: w, with NaN or Inf on one side only");
  }

  void theSmallestDamageToAQuantisedCopyStandsOut() {
    std::vector<GgufTensor> tensors;
    for (const char* name : {"a", "b", "c"})
      tensors.push_back({name, 8, {32, 100}, asQ8Blocks(random_.normal(3200))});
    const std::string sound = ggufFile({}, tensors);
    tensors[1].bytes[2] ^= 1;
    QCOMPARE(compare(sound, ggufFile({}, tensors)).counts(), "2 identical, 1 changed; 1 stands out: b");
  }

  void theFilesBesideTheWeightsCompareToo() {
    const auto model = [&](const std::string& name) {
      folder_.write(name + "/config.json",
                    fmt::format("{}{}{}", R"({"same": 1, "rope": {"deep": {"type": ")", name, R"("}}})"));
      folder_.write(name + "/chat_template.jinja", name);
      folder_.write(name + "/tokenizer.json",
                    fmt::format("{}{}{}", R"({"model": {"vocab": {"x": 0, ")", name, R"(": 1}}})"));
      return openModel(folder_.write(name + "/model.safetensors", safetensorsFile({{"w"}})));
    };
    const Comparison comparison = pairModels({model("base"), model("tuned")}, {}, {});
    std::vector<std::string> keys;
    keys.reserve(comparison.sideFiles.keys.size());
    for (const MetadataDifference& difference : comparison.sideFiles.keys) keys.push_back(difference.label());
    QCOMPARE(joined(keys, ", "), "config.json: rope.deep, chat_template.jinja, tokens");
    QCOMPARE(diffLines(comparison.sideFiles.keys.back(), 9).front().text, "1 of 2 items differs");
  }

  void aConfigComparesWithTheKeysThatItBecame() {
    folder_.write("source/config.json", R"({"model_type": "llama", "num_hidden_layers": 3, "hidden_size": 8,
                                            "vocab_size": 5, "rope_theta": 100000, "rms_norm_eps": 1e-5})");
    const auto open = [&](const char* name, const std::string& bytes) {
      return openModel(folder_.write(name, bytes));
    };
    const auto source = open("source/model.safetensors", safetensorsFile({{"w"}}));
    const auto gguf =
        open("converted.gguf",
             ggufFile({ggufString("general.architecture") + bytesOf(8) + ggufString("llama"),
                       ggufString("llama.block_count") + bytesOf(4, 2),
                       ggufString("llama.embedding_length") + bytesOf(4, 8),
                       ggufString("llama.rope.freq_base") + bytesOf(6) + bytesOf(1e4F),
                       ggufString("llama.attention.layer_norm_rms_epsilon") + bytesOf(6) + bytesOf(1e-5F)},
                      {{"w"}}));
    for (const size_t side : {kA, kB}) {
      const Comparison comparison =
          pairModels(side == kA ? ModelPair{source, gguf} : ModelPair{gguf, source}, {}, {});
      QCOMPARE(comparison.sideFiles.keys.size(), 2U);
      const auto keys = comparison.differingKeys();
      QCOMPARE(keys[0].label(), "num_hidden_layers ↔ llama.block_count");
      QCOMPARE(summaryText(*keys[0].values[side], 20), "3");
      QCOMPARE(keys[1].label(), "rope_theta ↔ llama.rope.freq_base");
      QCOMPARE(keys.size(), 2U);
      QCOMPARE(comparison.describingKeys().front().key, "general.architecture");
      QVERIFY(pairModels({gguf, openModel(fixturePath("blocks.gguf"))}, {}, {}).sideFiles.keys.empty());
      QCOMPARE(summaryText(*keys[1].values[side], 20), "100000");
    }
  }

  void ownRulesPairAnyNames() {
    const std::string odd = "a \"b\" (c)";
    const std::string a = ggufFile({}, {{"fc.1"}, {odd}, {"step"}});
    const std::string b = ggufFile({}, {{"net.1.w", 0, {1}, bytesOf(3.0F)}, {"x\\y z"}});
    const std::string rules =
        "\xEF\xBB\xBF# mine\rfc\\.(\\d) -> net.\\1.w Scale(2) add(1)\r\nstep unpaired a counter\r\n" +
        ruleForNames(odd, "x\\y z");
    QCOMPARE(statuses(compare(a, b, {.rules = rules})), "identical identical explained");
    QCOMPARE(statuses(compare(b, a, {.rules = rules})), "identical explained identical");
    QVERIFY(errorOf([] { readMap("\n( -> x"); }).startsWith("line 2: the pattern is not valid"));
    QVERIFY(errorOf([] { readMap("a -> b flip"); }).contains("no transform 'flip'"));
  }

  void textsDifferByLinesAndArraysByEntries() {
    const auto linesOf = [](const MetadataValue& a, const MetadataValue& b) {
      std::string text;
      for (const DiffLine& line :
           diffLines({"key", {std::make_shared<MetadataValue>(a), std::make_shared<MetadataValue>(b)}}, 9))
        text += line.sign + line.text + "|";
      return text;
    };
    QCOMPARE(linesOf(std::string("a\nb\nc"), std::string("a\nc\nd")), " a|-b| c|+d|");
    QCOMPARE(linesOf(makeMetadataArray({true, true}), makeMetadataArray({true, false})),
             " 1 of 2 items differs|-[1] true|+[1] false|");
  }

  void noCsvCellIsAFormula() {
    std::ostringstream csv;
    writeComparisonCsv(compare(ggufFile({}, {{"=f(\"x\")"}}), ggufFile({}, {})), csv);
    QVERIFY2(csv.str().find("\r\n\"'=f(\"\"x\"\")\",\"F32\"") != std::string::npos, csv.str().c_str());
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::CompareTest)
#include "compare_test.moc"
