#include <QTest>
#include <condition_variable>
#include <thread>

#include "model/base/work/reduction.h"
#include "tests/support/files.h"

namespace loupe::test {

class WorkTest : public QObject {
  Q_OBJECT

  /// Tells in which order, and in which groups, its parts were merged.
  struct Order {
    std::string text;
    void merge(const Order& other) { text += "(" + other.text + ")"; }
  };

private slots:
  void theOrderOfAReductionDoesNotDependOnTheThreads() {
    const Tiling tiling(wholeRegion({6, 1 << 21}), 1 << 21);
    const auto rowOf = [](int /*state*/, const Region& tile) { return Order{std::to_string(tile[0].start)}; };
    for (const int threads : {1, 2, 7})
      QCOMPARE(reduceTiles<Order>(
                   tiling, {.threads = threads}, [] { return 0; }, rowOf)
                   .text,
               "((0)(1))((2)(3))((4)(5))");
  }

  void loopsShareThreadsAndMayNest() {
    std::atomic<int> newThreads = 0;
    std::atomic<int> items = 0;
    for (int round = 0; round < 200; ++round) {
      std::atomic<int> arrived = 0;
      parallelFor(3, {.threads = 3}, [&](int /*worker*/, int64_t /*item*/) {
        thread_local const int counted = ++newThreads;
        // MinGW's std::latch can miss its signal.
        for (++arrived; arrived < 3;) std::this_thread::yield();
        parallelFor(2, {.threads = counted > 0 ? 2 : 1}, [&](int /*worker*/, int64_t /*item*/) { ++items; });
      });
    }
    QCOMPARE(items, 1200);
    QVERIFY(newThreads < 100);
  }

  void aLoopWaitsForHelpersThatStartTogether() {
    for (int round = 0; round < 1000; ++round) {
      std::atomic<int> items = 0;
      parallelFor(16, {.threads = 16}, [&](int worker, int64_t /*item*/) {
        std::this_thread::sleep_for(std::chrono::milliseconds(worker == 0 ? 0 : 1));
        ++items;
      });
      QCOMPARE(items, 16);
    }
  }

  /// As the pool's threads do when the program ends.
  void threadsThatWaitTogetherAllStop() {
    for (int round = 0; round < 200; ++round) {
      std::mutex mutex;
      std::condition_variable_any never;
      std::atomic<int> stopped = 0;
      std::vector<std::jthread> threads(16);
      for (std::jthread& thread : threads) {
        thread = std::jthread([&](const std::stop_token& stop) {
          std::unique_lock lock(mutex);
          never.wait(lock, stop, [] { return false; });
          ++stopped;
        });
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      threads.clear();
      QCOMPARE(stopped, 16);
    }
  }

  void aFailureEndsTheLoop() {
    QCOMPARE(errorOf([] {
               parallelFor(INT64_MAX, {.threads = 4}, [](int /*worker*/, int64_t item) {
                 if (item == 99) throw Error("broken");
               });
             }),
             "broken");
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::WorkTest)
#include "work_test.moc"
