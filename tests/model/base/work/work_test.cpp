#include <QTest>
#include <condition_variable>
#include <ranges>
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
    const Tiling tiling(wholeRegion({6, 1 << 17}), 1 << 17);
    const auto rowOf = [](int /*state*/, const Region& tile) { return Order{std::to_string(tile[0].start)}; };
    for (const int threads : {1, 2, 7})
      QCOMPARE(reduceTiles<Order>(
                   tiling, {.threads = threads}, [] { return 0; }, rowOf)
                   .text,
               "((0)(1))((2)(3))((4)(5))");
  }

  void piecesCoverEachTileOnceAndShrinkToShareOutATensor() {
    for (const int64_t rows : {1, 4096, 4099, 3'000'000}) {
      const Tiling tiling(wholeRegion({rows, 4096}), 1 << 13);
      const Division division(tiling, 64);
      QCOMPARE(division.firstTileOf(0), 0);
      QCOMPARE(division.firstTileOf(division.pieces()), tiling.size());
      for (int64_t piece = 0; piece < division.pieces(); ++piece) {
        const int64_t first = division.firstTileOf(piece);
        const int64_t length = division.firstTileOf(piece + 1) - first;
        QVERIFY(length > 0 && length <= divideRoundingUp(tiling.size(), 64));
        // Two threads must never add to one chunk's sum.
        QVERIFY(first == 0 || division.chunkOf(first - 1) != division.chunkOf(first));
      }
    }
  }

  void threadsWithNoItemLeftJoinOneThatIsStillRunning() {
    constexpr int kThreads = 4;
    for (const size_t longItem : {0, 1, 3}) {
      std::array<std::atomic<bool>, kThreads> hasJoined{};
      const auto compute = [&](size_t item, const Work& part) {
        if (item != longItem) return;
        parallelFor(20'000, part, [&](int worker, int64_t /*item*/) {
          hasJoined.at(worker) = true;
          if (!hasJoined.back()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
        });
      };
      runInBatches(std::vector<int64_t>(4, 1), {.threads = kThreads}, compute, [](size_t /*item*/) {});
      QVERIFY(hasJoined.back());
    }
  }

  void itemsAndTheirLoopsKeepWithinTheThreadsAndArriveInOrder() {
    constexpr int kThreads = 3;
    std::atomic<int> running = 0;
    std::atomic<bool> wereTooMany = false;
    const auto compute = [&](size_t /*item*/, const Work& part) {
      parallelFor(5, part.part(0, 0.5), [&](int /*worker*/, int64_t /*item*/) {
        if (++running > kThreads) wereTooMany = true;
        std::this_thread::sleep_for(std::chrono::microseconds(200));
        --running;
      });
    };
    std::vector<size_t> delivered;
    runInBatches(std::vector<int64_t>(200, 1 << 24), {.threads = kThreads}, compute,
                 [&](size_t item) { delivered.push_back(item); });
    QVERIFY(!wereTooMany);
    QVERIFY(std::ranges::equal(delivered, std::views::iota(size_t{0}, size_t{200})));
  }

  void hugeItemsRunOneAtATimeHoweverManyTheThreads() {
    std::atomic<int> undelivered = 0;
    int most = 0;
    runInBatches(
        std::vector<int64_t>(6, 200'000'000), {.threads = 64},
        [&](size_t /*item*/, const Work& /*part*/) { ++undelivered; },
        [&](size_t /*item*/) { most = std::max(most, undelivered--); });
    QCOMPARE(most, 1);
  }

  void theProgressOfItemsGoesByTheirSizes() {
    std::vector<double> shares;
    const Work work{.threads = 1, .progress = [&](double share) { shares.push_back(share); }};
    runInBatches(
        std::vector<int64_t>{2999, 999}, work, [](size_t /*item*/, const Work& part) { part.report(0.5); },
        [](size_t /*item*/) {});
    QCOMPARE(shares, std::vector({0.375, 0.75, 0.875, 1.0}));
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
