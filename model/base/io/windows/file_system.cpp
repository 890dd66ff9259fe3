#include "model/base/io/file_system.h"

#include <chrono>
#include <memory>
#include <thread>

#include "model/base/io/draft.h"
#include "model/base/io/failure.h"
#include "model/base/io/mapping.h"
#include "model/base/io/windows/win32.h"

namespace loupe {
namespace {

/// Of the entry itself, even if it is a link. None if there is no such entry.
DWORD attributesOf(const Path& path) {
  const DWORD attributes = ::GetFileAttributesW(systemPath(path).c_str());
  return attributes == INVALID_FILE_ATTRIBUTES ? 0 : attributes;
}

/// A file of OneDrive's is a reparse point too, but no link.
bool isLink(const Path& path) {
  if ((attributesOf(path) & FILE_ATTRIBUTE_REPARSE_POINT) == 0) return false;
  const Descriptor entry = openToAsk(systemPath(path), FILE_FLAG_OPEN_REPARSE_POINT);
  FILE_ATTRIBUTE_TAG_INFO tag{};
  return ::GetFileInformationByHandleEx(handleOf(entry), FileAttributeTagInfo, &tag, sizeof(tag)) &&
         IsReparseTagNameSurrogate(tag.ReparseTag);
}

/// An open file keeps its name, and a virus scanner opens each new one for a moment.
std::error_code onceItIsClosed(const std::function<BOOL()>& change) {
  constexpr int kMostTries = 25;
  for (int tries = 1;; ++tries) {
    if (change()) return {};
    const std::error_code failure = lastFailure();
    const bool mayBeOpen =
        failure.value() == ERROR_ACCESS_DENIED || failure.value() == ERROR_SHARING_VIOLATION;
    if (!mayBeOpen || tries == kMostTries) return failure;
    // We may have mapped a file in that folder.
    letGoOfMappedFiles();
    if (tries > 1) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace

Path absolutePath(const Path& path) {
  return toUtf8(fullPath(path));
}

Path resolvedPath(const Path& path) {
  Path full = absolutePath(Path(".") / path);
  if (const std::wstring found = finalPathOf(openToAsk(systemPath(full))); !found.empty())
    return toUtf8(found);
  return full.isBelowRoot() ? resolvedPath(full.parent()) / full.filename() : full;
}

// Windows follows a chain of links to its end.
std::optional<Path> targetOfLink(const Path& path) {
  return isLink(path) ? std::optional(resolvedPath(path)) : std::nullopt;
}

void forEachNameIn(const Path& folder, const std::function<bool(std::string)>& takesMore) {
  WIN32_FIND_DATAW entry{};
  HANDLE search = ::FindFirstFileExW(systemPath(folder / "*").c_str(), FindExInfoBasic, &entry,
                                     FindExSearchNameMatch, nullptr, FIND_FIRST_EX_LARGE_FETCH);
  if (search == INVALID_HANDLE_VALUE) return throwIfMachineLimit(lastFailure());
  const std::unique_ptr<void, decltype(&::FindClose)> closing(search, ::FindClose);
  do {
    std::string name = toUtf8(entry.cFileName);
    if (name != "." && name != ".." && !takesMore(std::move(name))) return;
  } while (::FindNextFileW(search, &entry));
}

std::error_code makeFolder(const Path& path) {
  return ::CreateDirectoryW(systemPath(path).c_str(), nullptr) ? std::error_code() : lastFailure();
}

std::error_code moveEntry(const Path& from, const Path& to) {
  if ((attributesOf(to) & FILE_ATTRIBUTE_DIRECTORY) != 0) return make_error_code(std::errc::is_a_directory);
  // A folder must not take the place of a file.
  const bool isFolder = (attributesOf(from) & FILE_ATTRIBUTE_DIRECTORY) != 0;
  const DWORD flags = MOVEFILE_WRITE_THROUGH | (isFolder ? 0 : MOVEFILE_REPLACE_EXISTING);
  const std::wstring source = systemPath(from);
  const std::wstring target = systemPath(to);
  letGoOfMappedFile(from);
  letGoOfMappedFile(to);
  return onceItIsClosed([&] { return ::MoveFileExW(source.c_str(), target.c_str(), flags); });
}

bool removeEntry(const Path& path) {
  const std::wstring name = systemPath(path);
  const DWORD attributes = attributesOf(path);
  if ((attributes & FILE_ATTRIBUTE_READONLY) != 0) ::SetFileAttributesW(name.c_str(), FILE_ATTRIBUTE_NORMAL);
  if ((attributes & FILE_ATTRIBUTE_DIRECTORY) != 0)
    return !onceItIsClosed([&] { return ::RemoveDirectoryW(name.c_str()); });

  letGoOfMappedFile(path);
  constexpr DWORD kDeleting = FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT;
  constexpr DWORD kSharedWithNobody = 0;
  if (owning(
          ::CreateFileW(name.c_str(), DELETE, kSharedWithNobody, nullptr, OPEN_EXISTING, kDeleting, nullptr))
          .isOpen())
    return true;
  // A file that is open, as one of the download cache may be, goes only when it is closed. Its name must go
  // now.
  const Path aside = path.parent() / ('.' + draftName());
  return !moveEntry(path, aside) && openHandle(systemPath(aside), DELETE, OPEN_EXISTING, kDeleting).isOpen();
}

void removeTree(const Path& path) {
  if ((attributesOf(path) & FILE_ATTRIBUTE_DIRECTORY) != 0 && !isLink(path)) {
    forEachNameIn(path, [&](const std::string& name) {
      removeTree(path / name);
      return true;
    });
  }
  removeEntry(path);
}

// Each move has been written through already.
void syncFolder(const Path& /*folder*/) {}

int64_t diskBytesOf(const Path& path) {
  const Descriptor file = openToAsk(systemPath(path), FILE_FLAG_OPEN_REPARSE_POINT);
  FILE_STANDARD_INFO sizes{};
  if (!::GetFileInformationByHandleEx(handleOf(file), FileStandardInfo, &sizes, sizeof(sizes))) return 0;
  // NTFS counts the holes as allocated, and leaves them out only here.
  DWORD high = 0;
  const DWORD low = ::GetCompressedFileSizeW(systemPath(path).c_str(), &high);
  return std::min<int64_t>(sizes.AllocationSize.QuadPart, int64_t{high} << 32 | low);
}

std::optional<int64_t> freeBytesIn(const Path& folder) {
  ULARGE_INTEGER available{};
  ULARGE_INTEGER capacity{};
  const bool isTold =
      ::GetDiskFreeSpaceExW(systemPath(folder / "").c_str(), &available, &capacity, nullptr) != 0;
  return isTold && capacity.QuadPart > 0 ? std::optional<int64_t>(available.QuadPart) : std::nullopt;
}

}  // namespace loupe
