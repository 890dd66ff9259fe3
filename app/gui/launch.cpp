#include "app/gui/launch.h"

#include <QApplication>
#include <QBuffer>
#include <QCommandLineParser>
#include <QRegularExpression>
#include <iostream>

#include "app/gui/main_window.h"
#include "model/export/output_file.h"
#include "model/items/qt_text.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

constexpr int kCouldNotRun = 2;

QString viewNames() {
  return QStringList(kViewTitles.begin(), kViewTitles.end()).join(", ").toLower();
}

void describeOptions(QCommandLineParser& parser) {
  parser.setApplicationDescription("Looks inside GGUF, safetensors and PyTorch checkpoints.");
  parser.addPositionalArgument("PATH", "A file, a shard, an index file or a folder.", "[PATH...]");
  parser.addHelpOption();
  parser.addVersionOption();
  parser.addOptions({{"sample", "Open the built-in sample model."},
                     {"compare", "Compare the two PATHs."},
                     {"tensor", "Select this tensor.", "NAME"},
                     {"view", "Show this view: " + viewNames() + ".", "VIEW"},
                     {"size", "The window's size in pixels.", "WxH"},
                     {"screenshot", "Save the finished window as a PNG file, and exit.", "OUT"}});
}

std::optional<View> viewFrom(const QCommandLineParser& parser) {
  if (!parser.isSet("view")) return std::nullopt;
  const auto* title = std::ranges::find_if(kViewTitles, [&](const char* each) {
    return parser.value("view").compare(each, Qt::CaseInsensitive) == 0;
  });
  if (title == kViewTitles.end()) throw Error("--view takes one of " + viewNames().toStdString());
  return static_cast<View>(title - kViewTitles.begin());
}

QSize sizeFrom(const QString& text) {
  const auto match = QRegularExpression(R"(^([1-9]\d{2,3})[xX]([1-9]\d{2,3})$)").match(text);
  if (!match.hasMatch()) throw Error("--size takes a width and a height from 100 to 9999, such as 1400x900");
  return {match.captured(1).toInt(), match.captured(2).toInt()};
}

void saveScreenshot(MainWindow& window, const std::string& path) {
  QBuffer png;
  window.grab().save(&png, "PNG");
  writeOutputFile(path, [&](std::ostream& out) { out.write(png.data().constData(), png.size()); });
}

int runWindow(const QCommandLineParser& parser) {
  const std::optional<View> view = viewFrom(parser);
  const QStringList paths = parser.positionalArguments();
  if (parser.isSet("compare") && paths.size() != 2) throw Error("--compare takes two paths");
  MainWindow window;
  if (parser.isSet("size")) window.resize(sizeFrom(parser.value("size")));
  window.show();
  if (parser.isSet("sample")) window.openSample();
  parser.isSet("compare") ? window.comparePaths(paths[0], paths[1]) : window.openPaths(paths);

  const bool takesScreenshot = parser.isSet("screenshot");
  if (takesScreenshot || view || parser.isSet("tensor")) window.waitUntilSettled();
  try {
    window.goTo(parser.isSet("tensor") ? std::optional(parser.value("tensor").toStdString()) : std::nullopt,
                view);
  } catch (const Error& error) {
    if (takesScreenshot) throw;
    window.showNotice(asSentence(qt(error.what())));
  }
  if (!takesScreenshot) return window.isVisible() ? QApplication::exec() : 0;
  window.waitUntilSettled();
  saveScreenshot(window, parser.value("screenshot").toStdString());
  for (const auto& document : window.session().documents()) {
    if (!document->checkpoint)
      throw Error(concat(printable(document->path), ": ", document->error.toStdString()));
  }
  return 0;
}

}  // namespace

int launch(const QStringList& arguments) {
  QApplication::setApplicationName("Tensorloupe");
  QApplication::setApplicationVersion(LOUPE_VERSION);
  QGuiApplication::setDesktopFileName("tensorloupe");
  QCommandLineParser parser;
  describeOptions(parser);
  try {
    if (!parser.parse(arguments))
      throw Error(printable(parser.errorText().toStdString()) + " See 'tensorloupe --help'.");
    parser.process(arguments);
    return runWindow(parser);
  } catch (const Error& error) {
    std::cerr << "tensorloupe: " << error.what() << '\n';
    return kCouldNotRun;
  }
}

}  // namespace loupe
