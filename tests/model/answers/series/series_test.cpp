#include <QTest>
#include <cmath>
#include <filesystem>

#include "model/answers/series/histograms.h"
#include "model/base/text/text.h"
#include "tests/support/runs.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class SeriesTest : public QObject {
  Q_OBJECT

  static RunListing listed(const std::string& run) { return listRun(run, StepNames::Numbered); }
  static std::vector<StepPath> stepsIn(const std::string& run) { return listed(run).steps; }
  static Series scanned(const std::string& run, Series known = {}) {
    return scanSeries(listed(run), std::move(known), {}, {});
  }

  static std::vector<int64_t> numbersOf(const auto& steps) {
    std::vector<int64_t> numbers(steps.size());
    std::ranges::transform(steps, numbers.begin(), &StepPath::number);
    return numbers;
  }

  static StepValues valuesAt(const Series& series, size_t tensor, size_t step) {
    return series.tensors[tensor].values[step].value_or(StepValues());
  }

  /// Of a run whose second layer has these factors at steps 100, 200 and so on.
  static Series runWith(const std::vector<float>& factors) {
    const Folder folder;
    for (int step = 0; const float factor : factors) saveStep(folder, step += 100, factor);
    return scanned(folder.path("run"));
  }

  using Kind = Series::Trouble::Kind;

  static bool troubles(const std::vector<float>& factors, Kind kind, int64_t step) {
    const Series series = runWith(factors);
    const auto& trouble = series.trouble;
    return trouble && trouble->kind == kind && series.steps[trouble->step].number == step &&
           series.tensors[trouble->tensor].name == "layers.1.weight";
  }

private slots:
  void sumsFollowTheirFormulasOnEveryTarget() {
    constexpr int64_t kCount = 20'011;
    Random random;
    const std::vector<float> before = random.normal(kCount);
    std::vector<float> now = random.normal(kCount);
    now[5] = NAN;
    now[6] = INFINITY;
    now.back() = -9;
    double squares = 0;
    double gaps = 0;
    double earlier = 0;
    for (int64_t i = 0; i < kCount; ++i) {
      if (!std::isfinite(now[i])) continue;
      squares += std::pow(now[i], 2);
      gaps += std::pow(double{now[i]} - before[i], 2);
      earlier += std::pow(before[i], 2);
    }
    const std::vector<double> wide(before.begin(), before.end());
    for (const TensorPtr& first : {tensorInMemory(DType::F32, {kCount}, bytesOf(before)),
                                   tensorInMemory(DType::F64, {kCount}, bytesOf(wide))}) {
      forEachVectorTarget([&](const char* /*target*/) {
        const auto values =
            measureSteps(std::vector{first, tensorInMemory(DType::F32, {kCount}, bytesOf(now))}, {});
        QVERIFY(!values[0].change);
        QCOMPARE(values[1].rms, std::sqrt(squares / (kCount - 2)));
        QCOMPARE(values[1].change.value_or(0), std::sqrt(gaps / earlier));
        QCOMPARE(std::tuple(values[1].maxAbs, values[1].nan, values[1].inf),
                 std::tuple(9.0, int64_t{1}, int64_t{1}));
      });
    }
  }

  void everyStepIsSetAgainstTheOneBefore() {
    const Folder folder;
    for (int step = 1; step <= 12; ++step) saveStep(folder, step, static_cast<float>(step));
    const Series series = scanned(folder.path("run"));
    QCOMPARE(series.steps.size(), 12U);
    for (int step = 2; step <= 12; ++step) {
      QCOMPARE(valuesAt(series, 1, step - 1).rms, step);
      QCOMPARE(valuesAt(series, 1, step - 1).change.value_or(0), 1.0 / (step - 1));
      QCOMPARE(valuesAt(series, 0, step - 1).change, 0.0);
    }
    QVERIFY(!series.trouble);
  }

  void theFirstTroubleIsNamed() {
    QCOMPARE(runWith({1, 1, 50, NAN}).headline(),
             "Trouble at step 300: layers.1.weight blows up, its RMS going from 1 to 50");
    QVERIFY(troubles({1, NAN}, Kind::Nan, 200));
    QVERIFY(troubles({1, INFINITY}, Kind::Infinity, 200));
    QVERIFY(troubles({INFINITY, INFINITY}, Kind::Infinity, 100));
    QVERIFY(troubles({0, 1e6}, Kind::BlowUp, 200));
    QVERIFY(troubles({1, 4, 16, 64, 256}, Kind::Runaway, 500));
    QVERIFY(troubles({1, 1, 0}, Kind::Collapse, 300));
    QVERIFY(troubles({1, 1.01F, -1}, Kind::Upheaval, 300));
    QVERIFY(!runWith({0, 1e-4F, 6e-4F, 1e-3F}).trouble);
    QVERIFY(troubles({0, 1e-4F, 2e-4F, 1}, Kind::BlowUp, 400));
  }

  void theFileOfLossesIsNotCalledLeftOut() {
    const Folder folder;
    for (const int step : {100, 200}) saveStep(folder, step, 1);
    folder.write("run/trainer_state.json", R"({"log_history": [{"step": 100, "loss": 2}]})");
    const Series series = scanned(folder.path("run"));
    QCOMPARE(std::ssize(series.log.loss), 1);
    QVERIFY(series.leftOut.empty());
  }

  void stepsAreFoundByTheirNames() {
    const Folder folder;
    for (const char* name :
         {"a/checkpoint-1000/x", "a/checkpoint-500/x", "a/tmp-checkpoint-1500/x", "a/runs/x",
          "b/checkpoints/epoch=1-step=40.ckpt", "b/checkpoints/epoch=0-step=20.ckpt", "c/model_10.pt",
          "c/model_9.pt", "c/optim_9.pt", "c/model_9_ema.pt", "e/epoch=1-loss=0.5.ckpt",
          "e/epoch=2-loss=0.4.ckpt", "e/epoch=3-loss=nan.ckpt", "f/epoch1_step10.pt", "f/epoch1_step20.pt",
          "f/epoch2_step10.pt", "d/model-00001-of-00002.safetensors"})
      folder.write(name, "");
    QCOMPARE(numbersOf(stepsIn(folder.path("a"))), std::vector<int64_t>({500, 1000}));
    QCOMPARE(numbersOf(stepsIn(folder.path("b"))), std::vector<int64_t>({20, 40}));
    QCOMPARE(numbersOf(stepsIn(folder.path("c"))), std::vector<int64_t>({9, 10}));
    QVERIFY(listRun(folder.path("c"), StepNames::Worded).steps.empty());
    QVERIFY(stepsIn(folder.path("d")).empty());
    QCOMPARE(stepsIn(folder.path("e")).size(), 3U);
    QCOMPARE(stepsIn(folder.path("f")).back().path, folder.path("f/epoch2_step10.pt"));
    QCOMPARE(numbersOf(stepsAt(std::vector<std::string>{"step_10/model.pt", "step_9/"})),
             std::vector<int64_t>({9, 10}));
    QCOMPARE(stepsAt(std::vector<std::string>{"late", "early"}).front().path, "late");
  }

  void eachEntryIsAStepOrIsNamedAsLeftOut() {
    const Folder folder;
    const std::string run = saveStep(folder, 100);
    saveStep(folder, 200);
    const std::vector<std::string> others{"checkpoint-200-resumed", "second-step-300", "optimizer_step_200",
                                          "tmp-checkpoint-300",     ".checkpoint-400", "final"};
    for (const std::string& name : others) folder.write(fmt::format("run/{}/model.safetensors", name), "");
    const Series series = scanned(run);
    QCOMPARE(series.leftOut.size(), others.size());
    QVERIFY(series.headline().ends_with("over 2 steps; 2 other checkpoints were not read"));
    const std::string remarks = joined(series.remarks(), "\n");
    for (const std::string& name : others) QVERIFY2(containsAny(remarks, name), name.c_str());
    folder.write("run/notes.txt", "");
    QVERIFY(!isUpToDate(series, listed(run), {}));

    for (const char* name : {"b/checkpoints/epoch=0.ckpt", "b/checkpoints/last.ckpt", "b/hparams.yaml"})
      folder.write(name, "");
    QCOMPARE(listed(folder.path("b")).leftOut.size(), 2U);
  }

  void aFractionOfAnEpochIsAStep() {
    const Folder folder;
    for (const char* name : {"epoch-1.5/x", "epoch-0.5/x", "epoch-1.0/x", "epoch-1.25/x"})
      folder.write(name, "");
    std::vector<std::string> names;
    for (const StepPath& step : stepsIn(folder.path())) names.push_back(Path(step.path).filename().string());
    QCOMPARE(joined(names, " "), "epoch-0.5 epoch-1.0 epoch-1.25 epoch-1.5");
  }

  void aStepJoinsOnceItIsCompleteAndMayThenGo() {
    const Folder folder;
    const std::string run = saveStep(folder, 1);
    saveStep(folder, 2, 2);
    saveStep(folder, 3, 3);
    resizeFile(run + "/checkpoint-3/model.safetensors", 170);
    Series series = scanned(run);
    QCOMPARE(numbersOf(series.skipped), std::vector<int64_t>{3});
    QVERIFY(isUpToDate(series, listed(run), {}));

    saveStep(folder, 3, 3);
    removeTree(run + "/checkpoint-1");
    QVERIFY(!isUpToDate(series, listed(run), {}));
    series = scanned(run, series);
    QVERIFY(isUpToDate(series, listed(run), {}));
    QCOMPARE(numbersOf(series.steps), std::vector<int64_t>({1, 2, 3}));
    QVERIFY(series.steps[0].isGone && series.skipped.empty());
    QCOMPARE(valuesAt(series, 1, 0).rms, 1);
    QCOMPARE(valuesAt(series, 1, 2).change, 0.5);

    const HistogramsOverTime histograms = histogramsOf(series, series.tensors[1], {});
    QCOMPARE(histograms.range, Interval({-3, 3}));
    QVERIFY(histograms.columns[0].counts.empty());
    QCOMPARE(histograms.columns[2].counts.back(), 2);
  }

  void modelsThatAreNotReadAreMentioned() {
    const Folder folder;
    const std::string run = saveStep(folder, 1);
    folder.write("run/checkpoint-1/unet/model.safetensors", safetensorsFile({{"a"}, {"b"}}));
    QCOMPARE(scanned(run).headline(),
             "No NaN, blow-up or collapse in 2 tensors of model.safetensors over 1 step");
  }

  void theLossComesFromTheLatestState() {
    const Folder folder;
    const std::string run = saveStep(folder, 1);
    saveStep(folder, 2);
    folder.write("run/checkpoint-2/trainer_state.json",
                 "\xEF\xBB\xBF{\"log_history\": [{\"step\": 1, \"loss\": 2.5},\r\n{\"step\": 1, "
                 "\"eval_loss\": 3}, {\"step\": 2, \"loss\": NaN}]}");
    const Series series = scanned(run);
    QCOMPARE(series.log.loss.size(), 2U);
    QVERIFY(series.log.loss[0].value == 2.5 && std::isnan(series.log.loss[1].value));
    folder.write("run/checkpoint-2/trainer_state.json", "{");
    QVERIFY(scanned(run).remarks().front().starts_with("the log cannot be read"));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::SeriesTest)
#include "series_test.moc"
