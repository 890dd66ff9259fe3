#include <QTest>
#include <cmath>

#include "model/answers/probe/probe.h"
#include "tests/support/edits.h"
#include "tests/support/fake_engines.h"

namespace loupe::test {

class ProbeTest : public QObject {
  Q_OBJECT

  using Kind = Agreement::Kind;
  using Place = Agreement::Place;

  Folder folder_;
  std::unique_ptr<FakeEngines> engines_;
  /// The source's folder, and its GGUF in Q8_0.
  std::array<std::string, 2> paths_;
  const Trace source_ = Trace::random();
  /// About what Q8_0 costs.
  const Trace sound_ = source_.withNoise(0.01F);

  ProbeRequest request() const {
    return {.models = {openModel(paths_[0]), openModel(paths_[1])}, .ids = TokenIds(Trace::kTokens, 1)};
  }

  ModelRun runOf(const Trace& trace) const {
    trace.writeFor(paths_[1]);
    return probeModels(request(), {}).runs[1];
  }

  /// Multiplies the rows of these tokens.
  static void scale(Array& array, float factor, int64_t first = 0, int64_t end = Trace::kTokens) {
    for (float& value :
         std::span(array.values).subspan(first * array.shape[1], (end - first) * array.shape[1]))
      value *= factor;
  }

  static Array everyRow(std::vector<float> probabilities) {
    return Array::of({Trace::kTokens, std::ssize(probabilities)},
                     [&](const Index& at) { return std::log(probabilities[at[1]]) + 7; });
  }

private slots:
  void init() {
    engines_ = std::make_unique<FakeEngines>();
    Conversion conversion = Conversion::ofLlama();
    conversion.isQuantised = true;
    paths_ = conversion.write(folder_);
    source_.writeFor(paths_[0]);
  }

  void cleanup() {
    QCOMPARE(engines_->temporaryFileCount(), 0);
    engines_.reset();
  }

  void klAndPerplexityFollowTheirFormulas() {
    Trace trace = source_;
    trace.logits = everyRow({0.5F, 0.25F, 0.25F, 0});
    trace.writeFor(paths_[0]);
    trace.logits = everyRow({0.2F, 0.4F, 0.3F, 0.1F});
    const ModelRun run = runOf(trace);
    const double kl = 0.5 * std::log(0.5 / 0.2) + 0.25 * std::log(0.25 / 0.4) + 0.25 * std::log(0.25 / 0.3);
    QVERIFY(std::abs(run.meanKl.value_or(0) - kl) < 1e-5);
    QCOMPARE(run.sameTop, 0.0);
    QVERIFY(std::abs(perplexityOf(run.predictions).value_or(0) - 1 / 0.4) < 1e-5);
    const std::vector<LikelyToken>& top = run.predictions[9].top;
    QCOMPARE((TokenIds{top[0].id, top[1].id, top[2].id, top[3].id}), (TokenIds{1, 2, 0, 3}));
    QVERIFY(std::abs(top[1].probability - 0.3) < 1e-6);
  }

  void aLayersErrorIsTheMedianOverItsTokens() {
    Trace trace = source_;
    for (Array* part : {&trace.embedding, &trace.attentionOf(0), &trace.feedForwardOf(0)}) {
      scale(*part, 1.25F, 1);
      scale(*part, 1000, 0, 1);
    }
    QVERIFY(std::abs(runOf(trace).errors.layers[0].whole.stream - 0.25) < 1e-6);
  }

  void theNoiseOfItsDtypesAgrees() {
    const Agreement agreement = runOf(sound_).agreement;
    QCOMPARE(agreement.kind, Kind::Agrees);
    QVERIFY(!agreement.layer);
  }

  void theSameNoiseDiffersInAFinerDtype() {
    paths_[1] = Conversion::ofLlama().write(folder_)[1];
    QCOMPARE(runOf(source_.withNoise(0.02F)).agreement.kind, Kind::Differs);
  }

  void aLittleMoreThanUsualIsNotJudged() {
    QCOMPARE(runOf(source_.withNoise(0.04F)).agreement.kind, Kind::NotJudged);
  }

  void aFewTokensGiveNoVerdict() {
    const Trace trace = Trace::random(2);
    trace.writeFor(paths_[0]);
    trace.withNoise(0.5F).writeFor(paths_[1]);
    QCOMPARE(probeModels({.models = request().models, .ids = {1, 2}}, {}).runs[1].agreement.kind,
             Kind::NotJudged);
  }

  void anExactConversionMayLoseOnlyWhatTheEngineDoes() {
    paths_[1] = Conversion::ofLlama().write(folder_)[1];
    const std::string halved = folder_.path("halved");
    saveCopy(paths_[0], {{Edit::Kind::Cast, "BF16"}}, {.path = halved});
    paths_[0] = halved;
    source_.writeFor(halved);
    Trace trace = source_;
    scale(trace.attentionOf(3), 1.01F);
    QCOMPARE(runOf(trace).agreement.layer, 3);
  }

  void shardsWithoutAnIndexAreNotBlamedForWhatTheyLack() {
    folder_.write("shards/config.json", "{}");
    folder_.write("shards/model-00002-of-00002.safetensors", safetensorsFile({{"b"}}));
    const ModelPtr model =
        openModel(folder_.write("shards/model-00001-of-00002.safetensors", safetensorsFile({{"a"}})));
    QVERIFY(errorOf([&] { probeModels({.models = {model}, .ids = {1}}, {}); }).contains("needs an index"));
  }

  void aFaultIsFoundInItsHalfOfItsLayer() {
    for (int half = 0; half < 2 * Trace::kLayers; ++half) {
      Trace trace = sound_;
      scale(trace.updates[half], 1.5F);
      const Agreement agreement = runOf(trace).agreement;
      QCOMPARE(agreement.kind, Kind::Differs);
      QCOMPARE(agreement.layer, half / 2);
      QCOMPARE(agreement.place, half % 2 == 0 ? Place::Attention : Place::FeedForward);
    }
  }

  void aFaultInFewTokensIsNotHiddenByTheMedian() {
    Trace late = sound_;
    scale(late.attentionOf(4), 3, 40);
    QCOMPARE(runOf(late).agreement.layer, 4);

    Trace oneRow = sound_;
    scale(oneRow.embedding, 0, 17, 18);
    const Agreement agreement = runOf(oneRow).agreement;
    QCOMPARE(agreement.place, Place::Embedding);
    QCOMPARE(agreement.position, 17);

    Trace oneAnswer = sound_;
    scale(oneAnswer.logits, -500, 30, 31);
    QCOMPARE(runOf(oneAnswer).agreement.kind, Kind::NotJudged);
  }

  void scaledLogitsDifferAfterTheLastLayer() {
    Trace trace = sound_;
    scale(trace.logits, 1.2F);
    const Agreement agreement = runOf(trace).agreement;
    QCOMPARE(agreement.place, Place::Head);
    QVERIFY(agreement.kind == Kind::Differs && !agreement.layer);
  }

  void withoutLayersACoarseDtypeIsNotJudged() {
    Trace trace = sound_;
    trace.updates.clear();
    const ModelRun run = runOf(trace);
    QVERIFY(run.errors.layers.empty());
    QCOMPARE(run.agreement.kind, Kind::NotJudged);
  }

  void nanIsTracedToItsLayer() {
    Trace trace = sound_;
    trace.feedForwardOf(2).values[5] = trace.logits.values[3] = NAN;
    const Agreement agreement = runOf(trace).agreement;
    QCOMPARE(agreement.kind, Kind::Differs);
    QCOMPARE(agreement.layer, 2);
  }

  void anActivationPastF16GetsAFinding() {
    QVERIFY(runOf(sound_).findings.empty());
    Trace trace = sound_;
    trace.attentionOf(3).values[5] = -70'000;
    const ModelRun run = runOf(trace);
    QCOMPARE(run.findings.size(), 1);
    QCOMPARE(run.findings[0].code.name, "f16_overflow");
    QVERIFY(run.largestActivations[2] < 100 && std::abs(run.largestActivations[3] - 70'000) < 100);
  }

  void aRefusalQuotesTheEngine() {
    // After a signal that dumps core, qemu-user would have the last word. SIGTERM dumps none.
    const std::string silentCrash = kIsWindows ? "crash" : "raise 15";
    std::vector<std::pair<std::string, std::string>> cases{
        {"complain missing tensor x\nexit 1", "refused it: missing tensor x"},
        {"complain GGML_ASSERT(n) failed\ncrash", "crashed on it ("},
        {"complain GGML_ASSERT(n) failed\n" + silentCrash, "): GGML_ASSERT(n)"},
        {"complain a\033[2Jb\nexit 1", "a\\x1b[2Jb"}};
    // SIGKILL, which Windows lacks.
    if (!kIsWindows) cases.emplace_back("raise 9", "was killed");
    for (const auto& [orders, words] : cases) {
      engines_->setUp("llama.cpp", orders);
      const ModelRun run = runOf(sound_);
      QCOMPARE(run.agreement.kind, Kind::Refused);
      QVERIFY2(run.headline().find(words) != std::string::npos, run.headline().c_str());
    }
  }

  void whatAProbeWritesIsChecked() {
    Trace trace = sound_;
    trace.logits = trace.logits.rows(3, std::identity());
    QVERIFY(errorOf([&] { runOf(trace); }).contains("logits.npy cannot be used"));
    engines_->setUp("llama.cpp", "exit 0");
    QVERIFY(errorOf([&] { runOf(sound_); }).contains("wrote no logits.npy"));
  }

  void aCancelledRunLeavesNothing() {
    engines_->setUp("llama.cpp", "touch logits.npy\nsay 0.5\nsleep");
    std::stop_source stop;
    const auto stopInSecondModel = [&](double share) {
      if (share > 0.6) stop.request_stop();
    };
    QVERIFY_THROWS_EXCEPTION(Cancelled, probeModels(request(), {stop.get_token(), 2, stopInSecondModel}));
  }

  void aModelThatDoesNotFitInMemoryIsNotStarted() {
    const std::string started = folder_.path("started");
    engines_->setUp("transformers", "touch " + started);
    // ThreadSanitizer leaves no room to map a much larger file.
    const std::string header =
        R"({"w": {"dtype": "F8_E4M3", "shape": [600000, 500000], "data_offsets": [0, 300000000000]}})";
    folder_.write("huge/config.json", "{}");
    const std::string file = folder_.write("huge/model.safetensors", safetensorsFile(header, ""));
    resizeFile(file, sizeOfFile(file) + 300'000'000'000);
    QVERIFY(errorOf([&] {
              probeModels({.models = {openModel(file)}, .ids = {1}}, {});
            }).contains("1.09 TiB of memory"));
    QVERIFY(!std::filesystem::exists(started));
  }

  void anEncoderIsNotRun() {
    folder_.write("bert/config.json", R"({"model_type": "bert", "architectures": ["BertModel"]})");
    const ModelPtr model = openModel(folder_.write("bert/model.safetensors", safetensorsFile({{"w"}})));
    QVERIFY(errorOf([&] { probeModels({.models = {model}, .ids = {1}}, {}); }).contains("writes text"));
  }

  void aTextIsCutToTheContext() {
    engines_->setUp("transformers", "count-ids\nexit 1");
    const Probe probe =
        probeModels({.models = {openModel(paths_[0])}, .input = PromptInput{std::string(200, 'a')}}, {});
    QCOMPARE(probe.tokensLeftOut, 200 - 128);
    QCOMPARE(probe.runs[0].end.refusal, "refused it: 128");
  }

  void aRunJoinsTheVerdict() {
    Comparison comparison = compareFiles(paths_[0], paths_[1]);
    QCOMPARE(verdictOf(comparison).kind, Verdict::Kind::Faithful);
    const auto verdictAfter = [&](const Trace& trace) {
      trace.writeFor(paths_[1]);
      const Probe probe = probeModels(request(), {});
      comparison.outputs = outputsOf(probe.runs[1], probe.runs[0]);
      return verdictOf(comparison);
    };
    QCOMPARE(verdictAfter(sound_).kind, Verdict::Kind::Faithful);
    QCOMPARE(verdictAfter(sound_).account.of(AccountPart::Outputs).kept, 1);
    QCOMPARE(verdictAfter(source_.withNoise(0.04F)).kind, Verdict::Kind::Traced);
    QCOMPARE(verdictAfter(source_.withNoise(0.5F)).kind, Verdict::Kind::Faulty);
    QCOMPARE(verdictAfter(source_.withNoise(0.5F)).ground, Verdict::Ground::Outputs);
    engines_->setUp("llama.cpp", "exit 1");
    QCOMPARE(verdictAfter(sound_).kind, Verdict::Kind::NotJudged);
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::ProbeTest)
#include "probe_test.moc"
