#include <QTest>
#include <QThread>
#include <list>
#include <thread>

#include "model/base/tensor/error.h"
#include "model/live/session/job_queue.h"
#include "model/live/session/result_cache.h"

namespace loupe::test {

class JobsTest : public QObject {
  Q_OBJECT

  static int untilStopped(const Work& work) {
    work.report(0.5);
    while (!work.stop.stop_requested()) std::this_thread::yield();
    throw Cancelled();
  }

private slots:
  void workRunsElsewhereAndReportsHere() {
    JobQueue jobs;
    JobSlot slot(jobs);
    std::vector<std::thread::id> threads;
    slot.start([](const Work& /*work*/) { return std::this_thread::get_id(); },
               [&](std::thread::id worker) { threads = {worker, std::this_thread::get_id()}; });
    QTRY_COMPARE(threads.size(), 2U);
    QVERIFY(threads[0] != threads[1] && threads[1] == std::this_thread::get_id());
  }

  void onlyTheLatestRequestIsAnswered() {
    JobQueue jobs;
    JobSlot slot(jobs);
    QList<int> answers;
    const auto keep = [&](int answer) { answers << answer; };
    slot.start(untilStopped, keep, [&](const JobFailure& /*failure*/) { answers << -1; });
    for (const int question : {1, 2, 3})
      slot.start([question](const Work& /*work*/) { return question; }, keep);
    JobSlot(jobs).start([](const Work& /*work*/) { return 4; }, keep);
    QTRY_VERIFY(jobs.isIdle());
    QCOMPARE(answers, QList{3});
  }

  void cancellingAndFailingAreToldApart() {
    JobQueue jobs;
    JobSlot slot(jobs, "Scanning");
    JobFailure last;
    const auto keep = [&](const JobFailure& failure) { last = failure; };
    slot.start(untilStopped, [](int /*answer*/) {}, keep);
    QTRY_COMPARE(jobs.activity().value_or(JobQueue::Activity()).progress, 0.5);
    jobs.cancelAll();
    QTRY_VERIFY(last.cancelled);
    slot.start([](const Work& /*work*/) -> int { throw Error("broken"); }, [](int /*answer*/) {}, keep);
    QTRY_COMPARE(last.message, "broken");
    QVERIFY(!last.cancelled);
  }

  void manyScansHoldUpNothingElse() {
    JobQueue jobs;
    std::list<JobSlot> scans;
    std::atomic<int> running = 0;
    const auto scan = [&](const Work& work) {
      ++running;
      while (!work.stop.stop_requested()) QThread::msleep(1);
      return 0;
    };
    while (scans.size() < 20) scans.emplace_back(jobs, "Scanning").start(scan, [](int /*answer*/) {});
    QTRY_COMPARE(running, 8);
    for (const char* label : {"", "Reading values"}) {
      JobSlot slot(jobs, label);
      int answer = 0;
      slot.start([](const Work& /*work*/) { return 7; }, [&](int result) { answer = result; });
      QTRY_COMPARE(answer, 7);
    }
    jobs.cancelAll();
    QTRY_VERIFY(jobs.isIdle());
  }

  void noFailureGoesUntold() {
    JobQueue jobs;
    JobSlot slot(jobs);
    QString told;
    connect(&jobs, &JobQueue::failed, this, [&](const QString& message) { told = message; });
    slot.start([](const Work& /*work*/) -> int { throw std::bad_alloc(); }, [](int /*answer*/) {});
    QTRY_COMPARE(told, "there is not enough memory");
  }

  void theCacheDropsWhatWasUsedLeastRecently() {
    ResultCache cache(100);
    for (const char* key : {"a", "b"}) cache.insert(key, std::make_shared<char>(*key), 40);
    QCOMPARE(*cache.find<char>("a"), 'a');
    cache.insert("c", std::make_shared<char>('c'), 40);
    cache.insert("too large", std::make_shared<char>('t'), 101);
    QVERIFY(cache.find<char>("a") && cache.find<char>("c"));
    QVERIFY(!cache.find<char>("b") && !cache.find<char>("too large"));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::JobsTest)
#include "jobs_test.moc"
