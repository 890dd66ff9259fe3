#pragma once

#include <QString>
#include <QStringList>
#include <string>

#include "model/live/session/location.h"

class QCommandLineParser;

namespace loupe {

/// A path is bytes, which a QString cannot always hold and a terminal cannot always show. Such a one travels
/// as a file URL, and any other as it is.
QString pathArgument(const std::string& path);
/// A word of the command line. Bytes that are not UTF-8 can only be a path, alone or as the value of a flag.
QString argumentOf(const std::string& word);
/// The reverse of `pathArgument`. A relative path becomes absolute, and an address normal. Throws an Error
/// for the URL of another computer's file.
std::string pathOf(const QString& argument);
/// For a path that was typed where no shell replaces its "~/".
QString withHomeSpeltOut(const QString& typed);

/// What a command line asks a window to show.
struct Request {
  /// As `pathArgument` gives them, or a sample's.
  QStringList paths;
  bool compares = false;
  Location location;
  /// For the arrays whose type NumPy lost.
  std::vector<DType> lostTypes;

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
