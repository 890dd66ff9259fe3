#include "model/base/io/folder_lock.h"

#include <thread>

#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {

// NFS locks only a file that is open for writing, so the folder itself will not do.
FolderLock::FolderLock(const Path& folder) : path_(folder / ".tensorloupe.lock") {
  constexpr std::chrono::seconds kLongestWait(20);
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  while (!tryToLock()) {
    if (std::chrono::steady_clock::now() > deadline)
      throw Error("another save into {} does not finish", printable(folder.tidied().string()));
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace loupe
