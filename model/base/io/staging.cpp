#include "model/base/io/staging.h"

#include <ranges>
#include <set>
#include "model/base/io/folder_lock.h"
#include "model/base/io/new_file.h"
#include "model/base/io/privacy.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {

namespace fs = std::filesystem;

Staging::Staging(Path folder)
    : folder_(std::move(folder)),
      isNewFolder_(!FileStamp::of(folder_)),
      path_((isNewFolder_ ? folder_.parent_path() : folder_) / ("." + draftName())) {
  removals_.emplace_back(path_);
  fs::create_directory(path_);
  usualPermissions_ = fs::status(path_).permissions();
  std::error_code ignored;
  fs::permissions(path_, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove, ignored);
}

Staging::~Staging() {
  std::error_code ignored;
  if (!mustStay_) fs::remove_all(path_, ignored);
}

Path Staging::add(const std::string& name, std::vector<Path> originals) {
  if (const Path folder = (path_ / name).parent_path(); fs::create_directory(folder))
    removals_.emplace_back(folder);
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
      if (!foldersSeen.insert(original.parent_path()).second) continue;
      if (file.name.has_parent_path())
        makeAsPrivateAs(staged.parent_path(), (Path(".") / original).parent_path());
      makeAsPrivateAsFoldersOf(staged, destination, original);
    }
  }
}

bool Staging::becomeFolder(const std::function<void()>& beforeMove) {
  restrictPermissions(path_);
  std::error_code error;
  fs::permissions(path_, usualPermissions_, error);
  for (const Path& original : files_.back().originals) {
    makeAsPrivateAs(path_, (Path(".") / original).parent_path());
    makeAsPrivateAsFoldersOf(path_, folder_.parent_path(), original);
  }
  syncFolder(path_);

  const SignalsHeld held;
  beforeMove();
  // This fails if the name is that of a folder with anything in it.
  fs::rename(path_, folder_, error);
  if (error && FileStamp::of(folder_)) return false;
  if (error) throw std::system_error(error);
  syncFolder(folder_.parent_path());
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
    const Path subfolder = file.name.parent_path();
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
      fs::rename(moves[done].from, moves[done].to);
    }
  } catch (const std::exception&) {
    for (const Move& move : moves.first(done) | std::views::reverse) {
      std::error_code error;
      fs::rename(move.to, move.from, error);
      mustStay_ = mustStay_ || error;
    }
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
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace loupe
