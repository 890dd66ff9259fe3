#include <QApplication>
#include <span>

#include "app/gui/launch.h"
#include "app/gui/request.h"
#include "model/base/io/system.h"

int main(int argc, char** argv) {
  loupe::prepareStandardStreams();
  std::vector<std::string> words = loupe::argumentsOfProgram(argc, argv);
  // Neither needs a display.
  if (words.size() == 2 && QStringList{"-h", "--help", "-v", "--version"}.contains(words[1].c_str()))
    qputenv("QT_QPA_PLATFORM", "offscreen");

  // Qt takes its own flags out of these.
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  auto count = static_cast<int>(words.size());
  const QApplication application(count, pointers.data());

  QStringList arguments;
  for (const char* word : std::span(pointers).first(count)) arguments << loupe::argumentOf(word);
  return loupe::launch(arguments);
}
