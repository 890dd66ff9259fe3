#include "model/answers/series/log_jumps.h"

#include <QTest>
#include <cmath>

namespace loupe::test {

class LogJumpsTest : public QObject {
  Q_OBJECT

  using Course = std::function<double(int64_t step)>;

  /// Saved each 100 steps and logged each 10, with trouble at step 400.
  static Series runWith(const Course& learningRate, const Course& gradientNorm) {
    Series series;
    for (int64_t step = 100; step <= 500; step += 100) series.steps.emplace_back().number = step;
    for (int64_t step = 10; step <= 500; step += 10) {
      series.log.learningRate.push_back({step, learningRate(step)});
      series.log.gradientNorm.push_back({step, gradientNorm(step)});
    }
    series.trouble = {.step = 3};
    return series;
  }

  static Course steady(double value) {
    return [value](int64_t /*step*/) { return value; };
  }

  static Course raised(int64_t from, int64_t to, double value) {
    return [=](int64_t step) { return step >= from && step < to ? value : 1; };
  }

private slots:
  void aWarmUpAndASkippedStepAreNoJumps() {
    const Course warmUp = [](int64_t step) { return 1e-6 * static_cast<double>(step - 1); };
    QCOMPARE(adviceOn(runWith(warmUp, raised(350, 380, INFINITY))), "Resume from step 300.");
    const Course restarting = [](int64_t step) { return 1.001 - static_cast<double>(step % 110) / 100; };
    QCOMPARE(adviceOn(runWith(restarting, steady(1))), "Resume from step 300.");
  }

  void theJumpsThatLedToTheTroubleAreNamed() {
    QCOMPARE(adviceOn(runWith(raised(320, 999, 50), raised(330, 999, NAN))),
             "Resume from step 300. In the log, the learning rate jumps from 1 to 50 at step 320, and the "
             "gradient "
             "norm jumps from 1 to nan at step 330.");
    // One was over before the last sound step, and the other came after the trouble.
    QVERIFY(jumpsIn(runWith(raised(410, 999, 50), raised(150, 170, 30))).empty());
  }

  void aRunWithNoTroubleStillMentionsAJump() {
    Series series = runWith(steady(1), raised(150, 170, 30));
    series.trouble.reset();
    QCOMPARE(adviceOn(series), "In the log, the gradient norm jumps from 1 to 30 at step 150.");
  }

  void theStepToResumeFromPrecedesALastingJump() {
    QCOMPARE(stepToResumeFrom(runWith(steady(1), raised(50, 999, 20))), 2);
    Series series = runWith(raised(250, 999, 50), steady(1));
    QCOMPARE(stepToResumeFrom(series), 1);
    series.steps[1].isGone = true;
    QCOMPARE(stepToResumeFrom(series), 0);
    series.steps[0].isGone = true;
    QVERIFY(!stepToResumeFrom(series));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::LogJumpsTest)
#include "log_jumps_test.moc"
