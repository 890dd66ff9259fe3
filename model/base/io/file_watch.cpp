#include "model/base/io/file_watch.h"

#include <functional>
#include <ranges>

#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {

void FileWatch::addFolder(const Path& folder, bool (*isWanted)(const Path&)) {
  folder_ = folder;
  isWanted_ = isWanted;
  for (const Path& path : wantedFiles()) add(path);
}

std::vector<Path> FileWatch::wantedFiles() const {
  std::vector<Path> files = isWanted_ ? repository_.list(folder_) : std::vector<Path>();
  std::erase_if(files, std::not_fn(isWanted_));
  return files;
}

std::vector<Path> FileWatch::paths() const {
  const auto all = std::views::keys(stamps_);
  return {all.begin(), all.end()};
}

void FileWatch::verifyUnchanged() const {
  auto before = stamps_;
  for (const Path& path : wantedFiles()) before.emplace(path, std::nullopt);
  for (const auto& [path, stamp] : before) {
    const auto now = repository_.stamp(path);
    if (now == stamp) continue;
    throw FileChanged(fmt::format("{} {} after the model was opened", printable(path.filename().string()),
                                  !stamp ? "arrived"
                                  : now  ? "changed on disk"
                                         : "was deleted or moved"));
  }
}

}  // namespace loupe
