#include <sched.h>
#include <QTest>
#include <future>
#include <thread>

#include "model/base/io/system.h"

namespace loupe::test {

class CoresTest : public QObject {
  Q_OBJECT

private slots:
  void aMovedThreadMayStillUseEveryCore() {
    std::promise<void> moved;
    cpu_set_t allowed{};
    std::jthread thread([&] {
      moved.get_future().wait();
      ::sched_getaffinity(0, sizeof(allowed), &allowed);
    });
    moveToAnotherCore(thread);
    moved.set_value();
    thread.join();
    QCOMPARE(CPU_COUNT(&allowed), availableCores());
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::CoresTest)
#include "cores_test.moc"
