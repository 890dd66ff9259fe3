#include "app/gui/path_argument.h"

#include <QSysInfo>
#include <QUrl>
#include <filesystem>

#include "model/items/qt_text.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

std::string absolute(const std::string& path) {
  // Tidying ".." away could lead elsewhere after a link.
  std::error_code error;
  return std::filesystem::absolute(path, error);
}

}  // namespace

QString pathArgument(const std::string& path) {
  return printable(path) == path
             ? qt(path)
             : "file://" + QString(QByteArray::fromStdString(absolute(path)).toPercentEncoding("/"));
}

QString argumentOf(const std::string& word) {
  if (qt(word).toStdString() == word) return qt(word);
  const size_t value = word.starts_with("--") ? word.find('=') + 1 : 0;
  return qt(word.substr(0, value)) + pathArgument(word.substr(value));
}

std::string pathOf(const QString& argument) {
  if (!argument.startsWith("file:/", Qt::CaseInsensitive)) return absolute(argument.toStdString());
  const QUrl url(argument);
  if (!url.isValid() || (!url.host().isEmpty() && url.host() != "localhost" &&
                         url.host().compare(QSysInfo::machineHostName(), Qt::CaseInsensitive) != 0))
    throw Error("{} is not the URL of a file on this computer", printable(argument.toStdString()));
  return QByteArray::fromPercentEncoding(url.path(QUrl::FullyEncoded).toUtf8()).toStdString();
}

}  // namespace loupe
