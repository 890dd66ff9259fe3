#include "app/gui/request.h"

#include <QCommandLineParser>
#include <QDir>
#include <QRegularExpression>
#include <QUrl>

#include "app/gui/samples.h"
#include "model/items/qt_text.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

constexpr auto kTextOptions = std::to_array<std::pair<const char*, std::optional<std::string> Location::*>>(
    {{"tensor", &Location::tensor},
     {"key", &Location::key},
     {"plane", &Location::plane},
     {"at", &Location::index}});

QString viewNames() {
  return QStringList(kViewTitles.begin(), kViewTitles.end()).join(", ").toLower();
}

QString pathOf(const QString& argument) {
  if (Samples::paths().contains(argument)) return argument;
  const QUrl url(argument);
  if (!argument.startsWith("file:/", Qt::CaseInsensitive)) {
    // QDir would tidy ".." away, which can lead elsewhere after a link.
    return argument.isEmpty() || argument.startsWith('/') ? argument : QDir::currentPath() + '/' + argument;
  }
  if (!url.isValid() || (!url.host().isEmpty() && url.host() != "localhost" &&
                         url.host().compare(QSysInfo::machineHostName(), Qt::CaseInsensitive) != 0))
    throw Error(concat(printable(argument.toStdString()), " is not the URL of a file on this computer"));
  return url.path();
}

QString shellWord(const QString& word) {
  static const QRegularExpression kPlain(R"(\A[\w@%+=:,./-]+\z)");
  return kPlain.match(word).hasMatch() ? word : '\'' + QString(word).replace("'", R"('\'')") + '\'';
}

}  // namespace

void Request::addOptions(QCommandLineParser& parser) {
  parser.addPositionalArgument("PATH", "A file, a shard, an index file or a folder, or its file:// URL.",
                               "[PATH...]");
  parser.addOptions({{"sample", "Open the built-in sample models."},
                     {"compare", "Compare the two PATHs."},
                     {"tensor", "Select this tensor.", "NAME"},
                     {"key", "Select this metadata key.", "NAME"},
                     {"view", "Show this view: " + viewNames() + ".", "VIEW"},
                     {"plane", "Cut the tensor this way, such as 3,columns,rows.", "PLANE"},
                     {"at", "Go to this cell of the tensor, such as 3,70,12.", "INDEX"}});
}

Request Request::from(const QCommandLineParser& parser) {
  Request request{.compares = parser.isSet("compare")};
  for (const QString& argument : parser.positionalArguments()) request.paths << pathOf(argument);
  if (parser.isSet("sample") && !request.compares) request.paths << Samples::paths();
  if (parser.isSet("sample") && request.paths.isEmpty()) request.paths = Samples::pair();
  if (request.compares && request.paths.size() != 2) throw Error("--compare takes two paths");
  for (const auto& [name, field] : kTextOptions) {
    if (parser.isSet(name)) request.location.*field = parser.value(name).toStdString();
  }
  request.location.view = viewTitled(parser.value("view"));
  if (parser.isSet("view") && !request.location.view)
    throw Error("--view takes one of " + viewNames().toStdString());
  return request;
}

Request Request::from(const QStringList& arguments) {
  QCommandLineParser parser;
  addOptions(parser);
  if (!parser.parse(QStringList{"tensorloupe"} + arguments))
    throw Error(printable(parser.errorText().toStdString()));
  return from(parser);
}

QStringList Request::arguments() const {
  QStringList words;
  if (compares) words << "--compare";
  for (const QString& path : paths) {
    // A control character would drive the terminal that the command is pasted into.
    const bool isPrintable = qt(printable(path.toStdString())) == path;
    words << (isPrintable ? path : QString::fromLatin1(QUrl::fromLocalFile(path).toEncoded()));
  }
  for (const auto& [name, field] : kTextOptions) {
    if (const std::optional<std::string>& value = location.*field)
      words << qt(concat("--", name, "=", *value));
  }
  if (location.view) words << "--view=" + titleOf(*location.view).toLower();
  return words;
}

QString Request::command() const {
  QString text = "tensorloupe";
  for (const QString& word : arguments()) text += ' ' + shellWord(word);
  return text;
}

}  // namespace loupe
