#include "model/base/io/folder_lock.h"

#include "model/base/io/windows/win32.h"

namespace loupe {

FolderLock::~FolderLock() = default;

bool FolderLock::tryToLock() {
  constexpr DWORD kSharedWithNobody = 0;
  descriptor_ = owning(::CreateFileW(systemPath(path_).c_str(), GENERIC_WRITE, kSharedWithNobody, nullptr,
                                     OPEN_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE, nullptr));
  if (descriptor_.isOpen()) return true;
  // A file that its last holder is just removing is denied to all.
  const std::error_code failure = lastFailure();
  if (failure.value() == ERROR_SHARING_VIOLATION || failure.value() == ERROR_ACCESS_DENIED) return false;
  throw std::system_error(failure);
}

}  // namespace loupe
