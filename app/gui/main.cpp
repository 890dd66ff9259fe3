#include <QApplication>

#include "app/gui/launch.h"

int main(int argc, char** argv) {
  // Neither needs a display.
  if (argc == 2 && QStringList{"-h", "--help", "-v", "--version"}.contains(argv[1]))
    qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(argc, argv);
  return loupe::launch(QApplication::arguments());
}
