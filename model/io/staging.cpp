#include "model/io/staging.h"

#include <ranges>
#include "model/io/new_file.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"

namespace loupe {

Staging::Staging(Path folder)
    : folder_(std::move(folder)),
      isNewFolder_(!FileStamp::of(folder_)),
      path_((isNewFolder_ ? folder_.parent_path() : folder_) / ("." + draftName())) {
  removals_.emplace_back(path_);
  std::filesystem::create_directory(path_);
}

Staging::~Staging() {
  std::error_code ignored;
  if (!mustStay_) std::filesystem::remove_all(path_, ignored);
}

Path Staging::add(const std::string& name) {
  if (const Path folder = (path_ / name).parent_path(); std::filesystem::create_directory(folder))
    removals_.emplace_back(folder);
  names_.push_back(name);
  removals_.emplace_back(path_ / name);
  return path_ / name;
}

void Staging::publish(std::span<const Path> older, const std::function<void()>& beforeMove) {
  namespace fs = std::filesystem;
  std::vector<std::pair<Path, Path>> moves;
  // A lone file replaces its namesake in one step.
  const bool isOneStep =
      names_.size() == 1 && older.size() == 1 && older.front().filename() == names_.front();
  for (const Path& old : older.first(isOneStep ? 0 : older.size()))
    moves.emplace_back(old, path_ / fmt::format("older-{}-{}", moves.size(), old.filename().string()));
  for (const std::string& name : names_) {
    // What replaces a file may be as private as that was.
    if (std::error_code ignored; fs::exists(folder_ / name, ignored))
      fs::permissions(path_ / name, fs::status(folder_ / name).permissions(), ignored);
    // A subfolder that is not there yet moves whole.
    const Path subfolder = Path(name).parent_path();
    const Path moved = FileStamp::of(folder_ / subfolder) ? Path(name) : subfolder;
    if (!isNewFolder_ && (moves.empty() || moves.back().first != path_ / moved))
      moves.emplace_back(path_ / moved, folder_ / moved);
  }
  if (isNewFolder_) {
    syncFolder(path_);
    moves.emplace_back(path_, folder_);
  }

  const SignalsHeld held;
  size_t done = 0;
  try {
    for (; done < moves.size(); ++done) {
      beforeMove();
      fs::rename(moves[done].first, moves[done].second);
    }
  } catch (const std::exception&) {
    for (const auto& [from, to] : std::span(moves).first(done) | std::views::reverse) {
      std::error_code error;
      fs::rename(to, from, error);
      mustStay_ = mustStay_ || error;
    }
    if (mustStay_)
      throw Error("the older output could not be put back; it is in {}", printable(path_.string()));
    throw;
  }
  syncFolder(isNewFolder_ ? folder_.parent_path() : folder_);
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace loupe
