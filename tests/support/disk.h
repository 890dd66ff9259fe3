#pragma once

#include <QOperatingSystemVersion>
#include <filesystem>

#include "model/base/io/folders.h"

/// Changes files as another program would, on any system.
namespace loupe::test {

inline constexpr bool kIsWindows = QOperatingSystemVersion::currentType() == QOperatingSystemVersion::Windows;

#define SKIP_ON_WINDOWS(reason) \
  if (kIsWindows) QSKIP(reason)
#define SKIP_WITHOUT_LINKS() SKIP_ON_WINDOWS("Wine cannot make symbolic links, and Windows lets few users")
#define SKIP_WITHOUT_MODES() \
  SKIP_ON_WINDOWS("Windows has access lists and no modes; access_lists_test covers those")

int64_t sizeOfFile(const std::string& path);
/// What it gains is a hole.
void resizeFile(const std::string& path, int64_t size);
/// A copy, where there are no links.
void linkOrCopy(const std::string& target, const std::string& link);
/// For Hugging Face's and Ollama's folders.
void setHome(const std::string& folder);

int modeOf(const std::string& path);
void setMode(const std::string& path, int mode);

}  // namespace loupe::test
