#pragma once

#include <windows.h>
#include <string>
#include <string_view>

#include "model/base/io/descriptor.h"

/// What the files of this folder share.
namespace loupe {

std::wstring toUtf16(std::string_view text);
std::string toUtf8(std::wstring_view text);

/// For the many functions that fill a buffer of a given size, or else return the size that they need. Empty
/// if it fails.
template <class Fill>
std::wstring textFrom(const Fill& fill) {
  std::wstring text(MAX_PATH, L'\0');
  while (true) {
    const size_t length = fill(text.data(), static_cast<DWORD>(text.size()));
    const bool fits = length < text.size();
    text.resize(fits ? length : 2 * length);
    if (fits) return text;
  }
}

/// From the root, with backslashes.
std::wstring fullPath(const Path& path);
/// The same behind the prefix \\?\, which lifts the limit of 260 characters.
std::wstring systemPath(const Path& path);

inline HANDLE handleOf(const Descriptor& descriptor) {
  return reinterpret_cast<HANDLE>(descriptor.handle());  // NOLINT(performance-no-int-to-ptr)
}

/// Takes either of Windows' two ways to say that there is none.
inline Descriptor owning(HANDLE handle) {
  return handle == nullptr ? Descriptor() : Descriptor(reinterpret_cast<intptr_t>(handle));
}

/// Others may read, write and delete it meanwhile.
Descriptor openHandle(const std::wstring& path, DWORD access, DWORD disposition, DWORD flags = 0);
/// Only to ask about a file or a folder.
Descriptor openToAsk(const std::wstring& path, DWORD flags = 0);
/// With every link followed. Empty if its file system does not say.
std::wstring finalPathOf(const Descriptor& descriptor);

/// As `letGoOfMappedFiles`, but it does not disturb the readers of other files.
void letGoOfMappedFile(const Path& path);

}  // namespace loupe
