#include <QApplication>

#include "app/gui/launch.h"

int main(int argc, char** argv) {
  const QApplication application(argc, argv);
  return loupe::launch(QApplication::arguments());
}
