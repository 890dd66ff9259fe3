#pragma once

#include <QStringList>

#include "model/session/location.h"

class QCommandLineParser;

namespace loupe {

/// What a command line asks a window to show.
struct Request {
  /// As `pathArgument` gives them, or a sample's.
  QStringList paths;
  bool compares = false;
  Location location;

  static void addOptions(QCommandLineParser& parser);
  /// Throws an Error if the options make no sense.
  static Request from(const QCommandLineParser& parser);
  static Request from(const QStringList& arguments);

  /// Without the program's name. They mean the same from any folder.
  QStringList arguments() const;
  /// The same for a shell.
  QString command() const;
};

}  // namespace loupe
