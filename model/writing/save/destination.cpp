#include "model/writing/save/destination.h"

#include "model/base/io/folders.h"
#include "model/base/text/text.h"
#include "model/meaning/side_files/side_file_names.h"
#include "model/reading/formats/weights_names.h"
#include "model/writing/save/older_output.h"

namespace loupe {
namespace {

/// Device and inode, which all names and links of a file share.
using FileIdentity = std::pair<uint64_t, uint64_t>;

std::set<FileIdentity> sourcesOf(const SavePlan& plan) {
  std::vector<Path> paths = plan.edited.original->paths();
  paths.emplace_back(plan.edited.original->stored()->path);
  std::ranges::move(plan.originalsOfWeights(), std::back_inserter(paths));
  for (const PlannedFile& file : plan.files)
    paths.insert(paths.end(), file.originals.begin(), file.originals.end());
  std::set<FileIdentity> sources;
  for (const Path& path : paths)
    if (const auto stamp = FileStamp::of(path)) sources.emplace(stamp->device, stamp->inode);
  return sources;
}

void refuseToReplaceSources(const SavePlan& plan, std::span<const Path> older) {
  const std::set<FileIdentity> sources = sourcesOf(plan);
  for (const Path& path : older) {
    const auto stamp = FileStamp::of(path);
    if (!stamp) continue;
    if (sources.contains({stamp->device, stamp->inode}))
      throw Error("{} is a source, which is never written over, removed or hidden; choose another name",
                  printable(path.string()));
    if (!stamp->isPlainFile())
      throw Error("{} is in the way, and is no plain file", printable(path.string()));
  }
}

/// As they were opened, and where that leads if it is a link.
std::vector<Path> namesOfWeights(const Model& model) {
  std::vector<Path> names;
  for (const Path& file : model.filesOfWeights())
    names.insert(names.end(), {file, model.repository().resolved(file)});
  return names;
}

/// New files alone can change what a source opens or loads as.
void refuseToChangeSource(const SavePlan& plan) {
  const Checkpoint& source = *plan.edited.original->stored();
  if (source.isFolderOfTensors && liesWithin(plan.folder, source.path))
    throw Error("every file within {} counts as a part of the source, so the copy would change that; save it "
                "outside",
                printable(source.path));

  const auto copy = WeightsName::of(plan.files.back().name);
  // safetensors beside the pickle that they were made from stand for the same model.
  const bool isSameModel = !plan.edited.model->stored()->edited && !source.pipeline;
  for (const Path& file : namesOfWeights(*plan.edited.original)) {
    if (!isSameFolder(file.parent(), plan.folder)) continue;
    const auto original = WeightsName::of(file);
    // A pipeline that lacks a variant for one component takes the plain file.
    const bool isTakenInstead =
        copy && original &&
        (source.pipeline ? copy->loader == original->loader : copy->competesWith(*original));
    if (isTakenInstead && !isSameModel)
      throw Error("loaders would take the copy instead of its source, {}; choose another folder or name",
                  printable(file.string()));
    for (const PlannedFile& planned : plan.files)
      if (source.mayHaveSideFiles() && isReadByLoaders(purposeOf(planned.name)))
        throw Error("loaders would read {} with the source too; choose another folder",
                    printable(planned.name));
  }
}

/// A line for each.
std::string listOf(std::string_view heading, std::span<const Path> paths) {
  std::string lines = paths.empty() ? "" : fmt::format("\n{}:", heading);
  for (const Path& path : paths) lines += "\n  " + printable(path.string());
  return lines;
}

}  // namespace

void claimDestination(SavePlan& plan) {
  const auto folder = FileStamp::of(plan.folder);
  if (folder ? !folder->isFolder : targetOfLink(plan.folder).has_value())
    throw Error("the model needs a folder, but {} is none", printable(plan.folder.tidied().string()));
  spareFilesOfOthers(plan);
  plan.older = findOlderOutput(plan);
  refuseToReplaceSources(plan, plan.older);
  refuseToChangeSource(plan);
  if (!plan.older.empty() && !plan.options.replacesOlder)
    throw Error("{} exists; choose another name, or ask to replace an older output (--force).{}{}",
                printable(plan.older.front().string()), listOf("That would replace", plan.replaced()),
                listOf("That would remove", plan.removed()));
  remarkOnNeighbours(plan);
}

std::vector<Path> olderOutputNow(const SavePlan& plan) {
  std::vector<Path> older = findOlderOutput(plan);
  refuseToReplaceSources(plan, older);
  // The user has agreed to lose only the files that the plan names.
  const std::set<Path> agreed(plan.older.begin(), plan.older.end());
  for (const Path& path : older)
    if (!agreed.contains(path))
      throw Error("{} exists now, though it did not when the save began; another program may be saving there",
                  printable(path.string()));
  return older;
}

void requireFreeSpace(const SavePlan& plan) {
  const auto available = freeBytesIn(FileStamp::of(plan.folder) ? plan.folder : plan.folder.parent());
  if (available && *available < plan.bytes())
    throw Error("the copy needs {}, but the disk has only {} of free space", humanBytes(plan.bytes()),
                humanBytes(*available));
}

void verifySourcesUnchanged(const SavePlan& plan) {
  plan.edited.original->verifyUnchanged();
  for (const auto& input : plan.edited.inputs) input->verifyUnchanged();
  for (const PlannedFile& file : plan.files) file.start->verifyUnchanged();
}

}  // namespace loupe
