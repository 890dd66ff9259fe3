#include <QTest>
#include <latch>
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
      std::latch together(3);
      parallelFor(3, {.threads = 3}, [&](int /*worker*/, int64_t /*item*/) {
        thread_local const int counted = ++newThreads;
        together.arrive_and_wait();
        parallelFor(2, {.threads = counted > 0 ? 2 : 1}, [&](int /*worker*/, int64_t /*item*/) { ++items; });
      });
    }
    QCOMPARE(items, 1200);
    QVERIFY(newThreads < 100);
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
