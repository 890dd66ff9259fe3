#include <QApplication>
#include <span>

#include "app/gui/launch.h"
#include "app/gui/request.h"

int main(int argc, char** argv) {
  // Neither needs a display.
  if (argc == 2 && QStringList{"-h", "--help", "-v", "--version"}.contains(argv[1]))
    qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(argc, argv);
  QStringList arguments;
  for (const char* word : std::span(argv, argc)) arguments << loupe::argumentOf(word);
  return loupe::launch(arguments);
}
