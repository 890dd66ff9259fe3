#include "model/save/destination.h"

#include <re2/re2.h>
#include <algorithm>
#include <ranges>
#include "model/formats/shard_set.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

/// Device and inode, which all names and links of a file share.
using FileIdentity = std::pair<uint64_t, uint64_t>;

std::set<FileIdentity> sourcesOf(const SavePlan& plan) {
  std::vector<Path> paths = plan.edited.original->paths();
  paths.emplace_back(plan.edited.original->stored()->path);
  for (const auto& input : plan.edited.inputs) paths.emplace_back(input->path());
  for (const PlannedFile& file : plan.files)
    if (const auto* copied = dynamic_cast<const SourceFile*>(file.start.get()))
      paths.emplace_back(copied->path());
  std::set<FileIdentity> sources;
  for (const Path& path : paths)
    if (const auto stamp = FileStamp::of(path)) sources.emplace(stamp->device, stamp->inode);
  return sources;
}

/// The name without what tells the files of one model apart. Empty for any other file.
std::string modelStemOf(const std::string& name) {
  static const re2::RE2 kName(
      R"((.*?)(?:-\d+-of-\d+\.(gguf)|(?:-\d+-of-\d+)?\.safetensors(?:\.index\.json)?))", re2::RE2::Latin1);
  std::string stem, format;
  return re2::RE2::FullMatch(name, kName, &stem, &format) ? stem + '.' + format : "";
}

/// Beside the new files, a loader would take an older model's other shards, index or side files for theirs.
std::vector<Path> filesInTheWay(const SavePlan& plan) {
  std::vector<Path> paths;
  std::set<std::string> names;
  for (const PlannedFile& file : plan.files | std::views::reverse) {
    names.insert(file.name);
    if (std::error_code absent; fs::exists(fs::symlink_status(plan.pathOf(file), absent)))
      paths.push_back(plan.pathOf(file));
  }
  const bool isLoneFile = plan.files.size() == 1 && !plan.isFolder;
  const std::string stem = modelStemOf(plan.files.back().name);
  const std::vector<Path> present = isLoneFile ? std::vector<Path>() : localFiles().list(plan.folder);
  const auto isOlderWeights = [&](const Path& path) {
    return !stem.empty() && modelStemOf(path.filename().string()) == stem;
  };
  const bool replacesSideFiles = plan.isFolder && !plan.edited.model->sideFiles().empty() &&
                                 std::ranges::any_of(present, isOlderWeights);
  for (const Path& path : present)
    if (!names.contains(path.filename().string()) &&
        (isOlderWeights(path) || (replacesSideFiles && SideFiles::isKnown(path))))
      paths.push_back(path.lexically_normal());
  std::ranges::stable_partition(paths, hasIndexName);
  return paths;
}

}  // namespace

std::vector<Path> olderOutputOf(const SavePlan& plan) {
  const auto folder = FileStamp::of(plan.folder);
  if (std::error_code absent; folder ? !folder->isFolder : fs::is_symlink(plan.folder, absent))
    throw Error("the model needs a folder, but {} is none",
                printable(plan.folder.lexically_normal().string()));
  const std::set<FileIdentity> sources = sourcesOf(plan);
  std::vector<Path> older = filesInTheWay(plan);
  std::error_code error;
  for (const Path& path : older) {
    const auto stamp = FileStamp::of(path);
    if (stamp && sources.contains({stamp->device, stamp->inode}))
      throw Error("{} is a source, which is never written over; choose another name",
                  printable(path.string()));
    if (stamp && !fs::is_regular_file(path, error))
      throw Error("{} is in the way, and is no plain file", printable(path.string()));
  }
  if (!older.empty() && !plan.options.replacesOlder)
    throw Error("{} exists; choose another name, or ask to replace an older output (--force)",
                printable(older.front().string()));

  return older;
}

void checkDestination(const SavePlan& plan) {
  verifySourcesUnchanged(plan);
  olderOutputOf(plan);
  std::error_code error;
  const fs::space_info space =
      fs::space(FileStamp::of(plan.folder) ? plan.folder : plan.folder.parent_path(), error);
  // Some file systems state no size at all.
  if (!error && space.capacity > 0 && std::cmp_less(space.available, plan.bytes()))
    throw Error("the copy needs {}, but the disk has only {} of free space", humanBytes(plan.bytes()),
                humanBytes(static_cast<int64_t>(space.available)));
}

void verifySourcesUnchanged(const SavePlan& plan) {
  plan.edited.original->verifyUnchanged();
  for (const auto& input : plan.edited.inputs) input->verifyUnchanged();
  for (const PlannedFile& file : plan.files) file.start->verifyUnchanged();
}

}  // namespace loupe
