#pragma once

#include <QString>
#include <string>

namespace loupe {

/// A path is bytes, which a QString cannot always hold and a terminal cannot always show. Such a one travels
/// as a file URL, and any other as it is.
QString pathArgument(const std::string& path);
/// A word of the command line. Bytes that are not UTF-8 can only be a path, alone or as the value of a flag.
QString argumentOf(const std::string& word);
/// The reverse of `pathArgument`. A relative path becomes absolute. Throws an Error for the URL of another
/// computer's file.
std::string pathOf(const QString& argument);

}  // namespace loupe
