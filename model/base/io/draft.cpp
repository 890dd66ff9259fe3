#include "model/base/io/draft.h"

#include <random>

#include "model/base/io/file_system.h"
#include "model/base/io/privacy.h"

namespace loupe {

std::string draftName() {
  std::random_device random;
  return fmt::format("tensorloupe-{:x}-{:x}.part", random(), random());
}

// The name is its own, since the target's may already be as long as a name can be.
Draft::Draft(Path target, std::vector<Path> originals)
    : target_(std::move(target)), originals_(std::move(originals)), path_(target_.parent() / draftName()) {
  // What replaces a file may be as private as that was.
  const Descriptor made(path_,
                        FileStamp::of(target_) ? Descriptor::Use::CreatePrivate : Descriptor::Use::Create);
  if (!made.isOpen()) throw std::system_error(lastFailure());
  restrictPermissions();
}

void Draft::restrictPermissions() const {
  for (const Path& original : originals_) {
    makeAsPrivateAs(path_, original);
    makeAsPrivateAsFoldersOf(path_, target_.parent(), original);
  }
}

Draft::~Draft() {
  removeEntry(path_);
}

void Draft::commit() const {
  if (FileStamp::of(target_)) {
    takeOverPermissions(path_, target_);
    restrictPermissions();
  }
  if (const std::error_code failure = moveEntry(path_, target_)) throw std::system_error(failure);
}

}  // namespace loupe
