#include <QTest>
#include <cmath>

#include "model/answers/compare/judge/verdict.h"
#include "model/answers/compare/report/learned_rules.h"
#include "model/answers/compare/results/pair_text.h"
#include "model/answers/tracing/tracing.h"
#include "model/base/text/text.h"
#include "tests/support/conversions.h"

namespace loupe::test {

class TracingTest : public QObject {
  Q_OBJECT

  Random random_;

  Array array(Shape shape) {
    return Array::random(random_, std::move(shape)).mapped([](float value) {
      return std::clamp(value, -2.5F, 2.5F);
    });
  }

  /// "a>x permute(2); b>y"
  static std::string pairsOf(const Comparison& comparison) {
    std::vector<std::string> texts;
    for (const Pair& pair : comparison.pairs) {
      std::vector<std::string> words = transformTextsOf(pair);
      words.insert(words.begin(), fmt::format("{}>{}", pair.side(kA).tensor ? pair.side(kA).tensor->name : "",
                                              pair.side(kB).tensor ? pair.side(kB).tensor->name : ""));
      texts.push_back(joined(words, " "));
    }
    std::ranges::sort(texts);
    return joined(texts, "; ");
  }

  /// In F32 and in Q8_0. The saved rules must then give the same pairs.
  static void check(Arrays source, Arrays converted, const std::string& wanted) {
    Conversion conversion{std::move(source), std::move(converted)};
    for (const bool isQuantised : {false, true}) {
      conversion.isQuantised = isQuantised;
      const Comparison inferred = conversion.compare();
      QCOMPARE(pairsOf(inferred), wanted);
      QCOMPARE(verdictOf(inferred).name(), "traced");
      QVERIFY(isQuantised || std::ranges::none_of(inferred.pairs, &Pair::differs));
      QCOMPARE(pairsOf(conversion.compare({.rules = learnedRules(inferred), .infers = false})), wanted);
    }
  }

private slots:
  void rowsAreFollowedAndABiasFollowsItsWeight() {
    const Array q = array({48, 32}), bias = array({48}), fused = array({36, 32});
    check({{"a", q}, {"b", bias}, {"c", fused}},
          {{"z", q.permuted(4)},
           {"y", bias.permuted(4)},
           {"x", fused.rows(36, [](int64_t row) { return row % 12 / 3 * 9 + row / 12 * 3 + row % 3; })}},
          "a>z permute(4); b>y permute(4); c>x regroup(4)");
  }

  void headsAreFollowedAlongColumns() {
    // The first head is wider than a window, so the rows start alike.
    const Array a = array({20, 256});
    const Array moved = a.transposed()
                            .rows(256, [](int64_t i) { return i / 128 * 64 + i / 64 % 2 * 128 + i % 64; })
                            .transposed();
    check({{"a", a}}, {{"z", moved}}, "a>z reorder(1,2,2,64)");
  }

  void piecesAreSplitJoinedAndStacked() {
    const Array a = array({16, 32}), b = array({8, 32}), c = array({8, 32});
    const auto run = [&](int64_t start, int64_t step) {
      return a.rows(8, [=](int64_t row) { return start + row * step; });
    };
    check({{"a", a}}, {{"y", run(8, 1)}, {"z", run(0, 1)}}, "a>y half(1); a>z half(0)");
    check({{"a", a}}, {{"y", run(1, 2)}, {"z", run(0, 2)}}, "a>y every(0,1,2); a>z every(0,0,2)");
    check({{"a", a}}, {{"z", run(8, 1).over(run(0, 1))}}, "a>z slice(0,8,2,-8,8)");
    check({{"a", a}, {"b", b}}, {{"z", b.over(a)}}, "a>z into(0,8,16); b>z into(0,0,8)");
    check({{"b", b}, {"c", c}}, {{"z", {{2, 8, 32}, c.over(b).values}}}, "b>z expert(1); c>z expert(0)");
    check({{"b", b}, {"c", c}}, {{"z", b.transposed().over(c.transposed()).transposed()}},
          "b>z into(1,0,32); c>z into(1,32,32)");
  }

  void stacksAreTransposed() {
    const Array both = array({3, 32, 16});
    const auto every = [&](int64_t first) {
      return Array::of({3, 8, 32}, [&](const Index& i) { return both.at({i[0], i[2], 2 * i[1] + first}); });
    };
    check({{"a", both}}, {{"z", both.transposed()}}, "a>z transpose");
    check({{"a", both}}, {{"y", every(0)}, {"z", every(1)}},
          "a>y transpose reshape(48,32) every(0,0,2) reshape(3,8,32); a>z transpose reshape(48,32) "
          "every(0,1,2) reshape(3,8,32)");
  }

  void arithmeticIsFound() {
    const Array a = array({24, 32}), b = array({32}), c = array({6});
    const auto scaled = [&](int64_t start, int64_t count, float factor) {
      return a.rows(count, [=](int64_t row) { return start + row; }).mapped([=](float value) {
        return value * factor;
      });
    };
    check({{"a", a}, {"b", b}, {"c", c}},
          {{"z", scaled(0, 22, 1.5F).over(scaled(22, 2, 1.25F))},
           {"y", b.mapped([](float value) { return value + 1; })},
           {"x", c.mapped([](float value) { return -std::exp(value); })}},
          "a>z slice(0,0,22) scale(1.5) into(0,0,22); a>z slice(0,22,2) scale(1.25) into(0,22,2); b>y "
          "add(1); c>x negexp");
  }

  void anEmbeddingIsTrimmedPaddedOrCopied() {
    const Array a = Array{{1, 32}, std::vector<float>(32)}.over(array({39, 32}));
    check({{"a", a}}, {{"z", a.rows(38, [](int64_t row) { return row + 2; })}}, "a>z trim(38,2)");
    check({{"a", a}}, {{"z", a.over({{2, 32}, std::vector<float>(64)})}}, "a>z pad(42)");
    check({{"a", a}, {"b", a}}, {{"z", a}}, "a>z; b>");
  }

  void constantsPairOnlyBesideOthers() {
    const Array ones{{8}, std::vector<float>(8, 1)}, a = array({8, 32});
    check({{"a", a}, {"b", ones}, {"c", ones}}, {{"x", ones}, {"y", ones}, {"z", a}}, "a>z; b>x; c>y");
    QCOMPARE(pairsOf(Conversion{{{"b", ones}}, {{"x", ones}}}.compare()), ">x; b>");
  }

  void everyValueIsVerified() {
    Conversion conversion{{{"a", array({300, 64})}, {"b", array({8, 64})}}};
    conversion.converted = {{"z", conversion.source["a"].permuted(3)}, {"y", conversion.source["b"]}};
    conversion.converted["z"].values[150 * 64 + 63] += 9;
    const Comparison comparison = conversion.compare();
    QCOMPARE(pairsOf(comparison), "a>z permute(3); b>y");
    QCOMPARE(verdictOf(comparison).faults, (Faults{{Fault::Kind::PartlyDamaged, "z"}}));
    conversion.converted.erase("z");
    // The converter of an unknown family may mean to leave it out.
    const Verdict verdict = conversion.verdict();
    QVERIFY(verdict.kind == Verdict::Kind::NotJudged);
    QCOMPARE(verdict.account.unchecked.front().name, "a");
  }

  void aFineTuneOrAnotherModelIsNeverTraced() {
    Conversion tuned, other, shuffled;
    for (const std::string name : {"a", "b", "c"}) {
      const Array weight = tuned.source[name] = other.source[name] = shuffled.source[name] = array({16, 32});
      tuned.converted["new " + name] =
          weight.mapped([&](float value) { return value + 0.05F * random_.normal(1)[0]; });
      other.converted["new " + name] = array({16, 32});
    }
    shuffled.converted = {
        {"a", shuffled.source["b"]}, {"b", shuffled.source["a"]}, {"c", shuffled.source["c"]}};
    QCOMPARE(tuned.verdict().name(), "different");
    QCOMPARE(pairsThatAre(tuned.compare(), PairStatus::Changed), 3);
    QCOMPARE(other.verdict().name(), "different");
    QCOMPARE(pairsThatAre(other.compare(), PairStatus::OnlyB), 3);
    QCOMPARE(shuffled.verdict().faults,
             (Faults{mistakeIn("a", Mistake::Kind::Misplaced), mistakeIn("b", Mistake::Kind::Misplaced)}));
  }

  void aWholeModelPairsUnderMeaninglessNames() {
    Conversion llama = Conversion::ofLlama();
    llama.isQuantised = true;
    llama.keys["architecture"] = textKey("general.architecture", "unheard-of");
    for (Arrays* side : {&llama.source, &llama.converted}) {
      Arrays renamed;
      for (const auto& [name, values] : *side)
        renamed[fmt::format("t{}", random_.between(0, 1 << 30))] = values;
      *side = renamed;
    }
    const Comparison comparison = llama.compare();
    QCOMPARE(std::ranges::count(comparison.pairs, PairedBy::Values, &Pair::pairedBy), 26);
    QCOMPARE(verdictOf(comparison).name(), "traced");
    QVERIFY(llama.verdict({.infers = false}).kind == Verdict::Kind::NotJudged);
  }

  void theSearchReportsStopsAndHasALimit() {
    std::vector<TensorInfo> tensors;
    tensors.reserve(20);
    for (int i = 0; i < 20; ++i)
      tensors.push_back(infoInMemory(DType::F32, {4, 32}, bytesOf(array({4, 32}).values)));
    std::vector<const TensorInfo*> all(tensors.size());
    std::ranges::transform(tensors, all.begin(), [](const TensorInfo& tensor) { return &tensor; });
    TracingOptions options{[](const TensorInfo& /*tensor*/) { return 0.0; }};
    std::vector<double> shares;
    QCOMPARE(traceValues(all, all, options, {.progress = [&](double share) { shares.push_back(share); }})
                 .pieces.size(),
             20U);
    QCOMPARE(shares[9], 0.5);

    std::stop_source stop;
    const Work stopping{.stop = stop.get_token(), .progress = [&](double /*share*/) { stop.request_stop(); }};
    QVERIFY_THROWS_EXCEPTION(Cancelled, traceValues(all, all, options, stopping));

    options.comparisons = 20'000;
    const Tracing limited = traceValues(all, all, options, {});
    QVERIFY(limited.reachedLimit && !limited.pieces.empty() && limited.pieces.size() < 20);
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::TracingTest)
#include "tracing_test.moc"
