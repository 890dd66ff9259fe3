#include "model/base/io/staging.h"

#include <ranges>
#include <set>
#include "model/base/io/file_system.h"
#include "model/base/io/folder_lock.h"
#include "model/base/io/privacy.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {

Staging::Staging(Path folder)
    : folder_(std::move(folder)),
      isNewFolder_(!FileStamp::of(folder_)),
      path_((isNewFolder_ ? folder_.parent() : folder_) / ("." + draftName())) {
  removals_.emplace_back(path_);
  if (const std::error_code failure = makeFolder(path_)) throw std::system_error(failure);
  usualPermissions_ = closeFolderForNow(path_);
}

Staging::~Staging() {
  if (!mustStay_) removeTree(path_);
}

Path Staging::add(const std::string& name, std::vector<Path> originals) {
  // Where the folder could not be closed, new files inherit this.
  for (const Path& original : originals) makeAsPrivateAs(path_, original);
  if (const Path folder = (path_ / name).parent(); !FileStamp::of(folder)) {
    if (const std::error_code failure = makeFolder(folder)) throw std::system_error(failure);
    removals_.emplace_back(folder);
  }
  files_.push_back({name, std::move(originals)});
  removals_.emplace_back(path_ / name);
  return path_ / name;
}

void Staging::restrictPermissions(const Path& destination) const {
  for (const Staged& file : files_) {
    const Path staged = path_ / file.name;
    // What it replaces may have been more private still.
    makeAsPrivateAs(staged, folder_ / file.name);
    std::set<Path> foldersSeen;
    for (const Path& original : file.originals) {
      makeAsPrivateAs(staged, original);
      if (!foldersSeen.insert(original.parent()).second) continue;
      if (file.name.hasParent()) makeAsPrivateAs(staged.parent(), (Path(".") / original).parent());
      makeAsPrivateAsFoldersOf(staged, destination, original);
    }
  }
}

bool Staging::becomeFolder(const std::function<void()>& beforeMove) {
  restrictPermissions(path_);
  reopenFolder(path_, usualPermissions_);
  for (const Path& original : files_.back().originals) {
    makeAsPrivateAs(path_, (Path(".") / original).parent());
    makeAsPrivateAsFoldersOf(path_, folder_.parent(), original);
  }
  syncFolder(path_);

  const SignalsHeld held;
  beforeMove();
  // This fails if the name is that of a folder with anything in it.
  const std::error_code error = moveEntry(path_, folder_);
  if (error && FileStamp::of(folder_)) return false;
  if (error) throw std::system_error(error);
  syncFolder(folder_.parent());
  return true;
}

std::vector<Staging::Move> Staging::movesReplacing(std::span<const Path> older) const {
  std::vector<Move> moves;
  // A lone file replaces its namesake in one step.
  const bool isOneStep =
      files_.size() == 1 && older.size() == 1 && older.front().filename() == files_.front().name;
  if (!isOneStep)
    for (const Path& old : older)
      moves.push_back({old, path_ / fmt::format("older-{}-{}", moves.size(), old.filename().string())});
  for (const Staged& file : files_) {
    // A subfolder that is not there yet moves whole.
    const Path subfolder = file.name.parent();
    const Path moved = FileStamp::of(folder_ / subfolder) ? file.name : subfolder;
    if (moves.empty() || moves.back().from != path_ / moved)
      moves.push_back({path_ / moved, folder_ / moved});
  }
  return moves;
}

void Staging::moveAll(std::span<const Move> moves, const std::function<void()>& beforeMove) {
  size_t done = 0;
  try {
    for (; done < moves.size(); ++done) {
      beforeMove();
      if (const std::error_code failure = moveEntry(moves[done].from, moves[done].to))
        throw std::system_error(failure);
    }
  } catch (const std::exception&) {
    for (const Move& move : moves.first(done) | std::views::reverse)
      if (moveEntry(move.to, move.from)) mustStay_ = true;
    if (mustStay_)
      throw Error("the older output could not be put back; it is in {}", printable(path_.string()));
    throw;
  }
}

void Staging::publish(const std::function<std::vector<Path>()>& findOlder,
                      const std::function<void()>& beforeMove) {
  if (isNewFolder_ && becomeFolder(beforeMove)) return;
  const FolderLock lock(folder_);
  const std::vector<Move> moves = movesReplacing(findOlder());
  restrictPermissions(folder_);
  moveAll(moves, beforeMove);
  syncFolder(folder_);
  removeTree(path_);
}

}  // namespace loupe
