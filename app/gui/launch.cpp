#include "app/gui/launch.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QRegularExpression>
#include <iostream>

#include "app/gui/colours.h"
#include "app/gui/flat_style.h"
#include "app/gui/hand_over.h"
#include "app/gui/main_window.h"
#include "app/gui/request.h"
#include "model/answers/export/output_file.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/export/picture_offer.h"

namespace loupe {
namespace {

constexpr int kCouldNotRun = 2;

/// Each of these describes the window itself, so it is not for one that is already open.
QList<QCommandLineOption> ownWindowOptions() {
  return {{"new-window", "Do not add the PATHs to a window that is already open."},
          {"colours", "Use system, light or dark colours.", "COLOURS"},
          {"size", "The window's size in pixels.", "WxH"},
          {"screenshot", "Save the finished window as a PNG file, and exit.", "OUT"}};
}

QSize sizeFrom(const QString& text) {
  const auto match = QRegularExpression(R"(^([1-9]\d{2,3})[xX]([1-9]\d{2,3})$)").match(text);
  if (!match.hasMatch()) throw Error("--size takes a width and a height from 100 to 9999, such as 1400x900");
  return {match.captured(1).toInt(), match.captured(2).toInt()};
}

void showAsAsked(MainWindow& window, const QCommandLineParser& parser, const Request& request) {
  if (parser.isSet("colours")) {
    if (!ColoursMenu::has(parser.value("colours"))) throw Error("--colours takes system, light or dark");
    window.findChild<ColoursMenu*>()->choose(parser.value("colours"));
  }
  if (parser.isSet("size")) window.resizeForNow(sizeFrom(parser.value("size")));
  window.opener().open(request);
  window.show();
}

void takeScreenshot(const QCommandLineParser& parser, const Request& request) {
  MainWindow window(Preferences::Use::RecentFilesOnly);
  QString failure;
  QObject::connect(&window.opener(), &Opener::failed, &window,
                   [&](const QString& cause) { failure = cause; });
  showAsAsked(window, parser, request);
  window.waitUntilSettled();
  if (!failure.isEmpty()) throw Error(failure.toStdString());
  writeOutputFile(pathOf(parser.value("screenshot")), exportKindOf("png"), {},
                  [&](std::ostream& out) { writePng(window.grab().toImage(), out); });
  for (const auto& document : window.session().documents())
    if (!document->error.isEmpty())
      throw Error("{}: {}", printable(document->chosen.path), document->error.toStdString());
}

void receive(MainWindow& window, const QStringList& arguments) {
  try {
    window.opener().open(Request::from(arguments));
  } catch (const Error& error) {
    window.showFailure(qt(error.what()));
  }
  window.setWindowState(window.windowState() & ~Qt::WindowMinimized);
  window.raise();
  window.activateWindow();
}

int runWindow(const QCommandLineParser& parser, const Request& request) {
  HandOver handOver;
  const bool wantsOwn =
      request.paths.isEmpty() ||
      std::ranges::any_of(ownWindowOptions(), [&](const auto& option) { return parser.isSet(option); });
  if (!wantsOwn && handOver.send(request.arguments())) return 0;
  // Even so, it takes later double-clicks if no other window does.
  const bool isFirst = !wantsOwn || handOver.listenIfFirst();
  MainWindow window;
  // In the remembered place it would hide the first window, so the window manager chooses one.
  if (!isFirst) window.setAttribute(Qt::WA_Moved, false);
  QObject::connect(&handOver, &HandOver::received, &window,
                   [&](const QStringList& arguments) { receive(window, arguments); });
  showAsAsked(window, parser, request);
  return QApplication::exec();
}

}  // namespace

int launch(const QStringList& arguments) {
  surviveFileSizeLimit();
  QApplication::setApplicationName("Tensorloupe");
  QApplication::setApplicationVersion(LOUPE_VERSION);
  QGuiApplication::setDesktopFileName("tensorloupe");
  QApplication::setStyle(new FlatStyle);
  QCommandLineParser parser;
  parser.setApplicationDescription("Looks inside GGUF, safetensors, PyTorch, NumPy and ONNX files.");
  parser.addHelpOption();
  parser.addVersionOption();
  Request::addOptions(parser);
  parser.addOptions(ownWindowOptions());
  try {
    if (!parser.parse(arguments))
      throw Error(printable(parser.errorText().toStdString()) + " See 'tensorloupe --help'.");
    parser.process(arguments);
    const Request request = Request::from(parser);
    if (!parser.isSet("screenshot")) return runWindow(parser, request);
    takeScreenshot(parser, request);
    return 0;
  } catch (const std::runtime_error& error) {
    std::cerr << "tensorloupe: " << error.what() << '\n';
    return kCouldNotRun;
  }
}

}  // namespace loupe
