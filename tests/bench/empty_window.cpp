// The peer for launch time: it shows an empty chart, and exits once that is painted.
#include <QApplication>
#include <QChartView>
#include <QTimer>

namespace {

class EmptyChart : public QChartView {
protected:
  void paintEvent(QPaintEvent* event) override {
    QChartView::paintEvent(event);
    QTimer::singleShot(0, [] { std::_Exit(0); });
  }
};

}  // namespace

int main(int argc, char** argv) {
  const QApplication application(argc, argv);
  EmptyChart chart;
  chart.resize(1520, 920);
  chart.show();
  return QApplication::exec();
}
