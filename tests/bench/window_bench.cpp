// Times the real window. Usage:
//   window_bench launch PATH          exits once the tree has been painted with the file's rows
//   window_bench picture PATH TENSOR  prints the milliseconds to the first picture and to the exact one
//   window_bench stall PATH VIEW      prints the longest stall while Down is held during a scan
//   window_bench filter PATH WORDS    prints the longest stall while it opens, and while the words are typed
#include <QApplication>
#include <QTest>
#include <QTreeView>
#include <algorithm>
#include <iostream>

#include <QLineEdit>
#include "app/gui/launch.h"
#include "model/live/session/live_health.h"
#include "tests/support/window_driver.h"
#include "views/views/slice/slice_canvas.h"

namespace loupe {
namespace {

constexpr int kKeyRepeatMilliseconds = 30;
constexpr int kKeyPresses = 100;
constexpr int kPauseMilliseconds = 200;

/// Calls `then` once the first paint of a widget that `matches` has reached the screen.
class AfterPaint : public QObject {
public:
  AfterPaint(std::function<bool(QObject*)> matches, std::function<void()> then)
      : matches_(std::move(matches)), then_(std::move(then)) {
    qApp->installEventFilter(this);
  }

  bool eventFilter(QObject* watched, QEvent* event) override {
    if (event->type() == QEvent::Paint && matches_(watched)) {
      qApp->removeEventFilter(this);
      QCoreApplication::postEvent(this, new QEvent(QEvent::User), Qt::HighEventPriority);
    }
    return false;
  }

protected:
  void customEvent(QEvent* /*event*/) override { then_(); }

private:
  std::function<bool(QObject*)> matches_;
  std::function<void()> then_;
};

/// The longest time for which the UI thread took no events.
class StallWatch {
public:
  StallWatch() {
    pulse_.setTimerType(Qt::PreciseTimer);
    pulse_.callOnTimeout([this] { longest_ = std::max(longest_, sincePulse_.lap()); });
    pulse_.start(1);
  }

  double longest() { return std::max(longest_, sincePulse_.lap()); }

private:
  QTimer pulse_;
  Stopwatch sincePulse_;
  double longest_ = 0;
};

int timeLaunch(const QString& path) {
  const auto isFilledTree = [](QObject* viewport) {
    const auto* tree = qobject_cast<QTreeView*>(viewport->parent());
    return tree && tree->model()->rowCount(tree->model()->index(0, 0)) > 0;
  };
  const AfterPaint exit(isFilledTree, [] { std::_Exit(0); });
  return launch({"tensorloupe", "--new-window", path});
}

void timePicture(test::WindowDriver& driver, const std::string& tensor) {
  const auto isFilledCanvas = [](QObject* widget) {
    const auto* canvas = qobject_cast<SliceCanvas*>(widget);
    return canvas && canvas->frame();
  };
  const auto isExactCanvas = [](QObject* widget) {
    const auto* canvas = qobject_cast<SliceCanvas*>(widget);
    return canvas && canvas->isSharp();
  };
  // The Overview is still being laid out when the opening's last job ends.
  QTest::qWait(kPauseMilliseconds);
  const Stopwatch clock;
  double firstPicture = 0;
  double exactPicture = 0;
  const AfterPaint first(isFilledCanvas, [&] { firstPicture = clock.milliseconds(); });
  const AfterPaint exact(isExactCanvas, [&] { exactPicture = clock.milliseconds(); });
  driver.goTo({.tensor = tensor, .view = View::Slice});
  driver.settle();
  std::cout << firstPicture << ' ' << exactPicture << '\n';
}

void timeStalls(test::WindowDriver& driver, const QString& viewTitle) {
  driver.goTo({.view = View::Slice});
  driver.openTab(viewTitle);
  auto& tree = driver.find<QTreeView>();
  tree.expandToDepth(4);
  driver.settle();
  driver.window().session().documents().front()->health->scan();

  QEventLoop loop;
  QTimer keys;
  int presses = 0;
  keys.callOnTimeout([&] {
    QTest::keyPress(&tree, Qt::Key_Down);
    if (++presses == kKeyPresses) loop.quit();
  });
  StallWatch watch;
  keys.start(kKeyRepeatMilliseconds);
  loop.exec();
  std::cout << watch.longest() << '\n';
}

void timeFilter(const QString& path, const QString& words) {
  constexpr int kTypingMilliseconds = 120;
  test::WindowDriver driver;
  StallWatch opening;
  driver.window().opener().open({{path}});
  driver.settle();
  std::cout << opening.longest() << ' ';

  auto& filter = driver.find<QLineEdit>("filter");
  StallWatch typing;
  for (qsizetype key = 0; key < 2 * words.size(); ++key) {
    if (key < words.size())
      QTest::keyClicks(&filter, words.mid(key, 1));
    else
      QTest::keyClick(&filter, Qt::Key_Backspace);
    QEventLoop pause;
    QTimer::singleShot(kTypingMilliseconds, &pause, &QEventLoop::quit);
    pause.exec();
  }
  std::cout << typing.longest() << '\n';
}

}  // namespace
}  // namespace loupe

int main(int argc, char** argv) try {
  const QApplication application(argc, argv);
  const QStringList arguments = QApplication::arguments();
  if (arguments.value(1) == "launch") return loupe::timeLaunch(arguments.value(2));
  if (arguments.value(1) == "filter") {
    loupe::timeFilter(arguments.value(2), arguments.value(3));
    return 0;
  }
  loupe::test::WindowDriver driver({arguments.value(2).toStdString()});
  arguments.value(1) == "picture" ? loupe::timePicture(driver, arguments.value(3).toStdString())
                                  : loupe::timeStalls(driver, arguments.value(3));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
