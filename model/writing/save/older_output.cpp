#include "model/writing/save/older_output.h"

#include <re2/re2.h>
#include <algorithm>
#include <ranges>

#include "model/base/io/file_system.h"
#include "model/base/io/folders.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/meaning/side_files/side_file_names.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/model_folder.h"
#include "model/reading/formats/shard_set.h"
#include "model/reading/formats/weights_names.h"

namespace loupe {
namespace {

std::string shownName(const Path& path) {
  return printable(path.tidied().string());
}

/// Even as a link that leads nowhere.
bool isThere(const Path& path) {
  return FileStamp::of(path) || targetOfLink(path);
}

/// What the shards, the index and the whole file of one name have in common. Empty for any other file.
std::string setNameOf(const Path& file) {
  static const re2::RE2 kName(
      R"((.*?)(?:-\d+-of-\d+\.(gguf)|(?:-\d+-of-\d+)?\.safetensors(?:\.index(\.\w+)?\.json)?))",
      re2::RE2::Latin1);
  std::string stem, format, variant;
  if (!re2::RE2::FullMatch(file.filename().string(), kName, &stem, &format, &variant)) return {};
  return stem + variant + '.' + format;
}

/// Empty for an index that cannot be read.
std::vector<Path> shardsListedBy(const Path& index) {
  std::vector<Path> shards;
  errorIn([&] {
    for (const std::string& name : ShardIndex::read(localFiles(), index).value_or(ShardIndex()).files)
      shards.push_back(index.parent() / name);
  });
  return shards;
}

bool isVariant(const Path& weights) {
  return !variantOf(weights).value_or("").empty();
}

/// The folder that a plan writes to, as it is now.
class TargetFolder {
public:
  explicit TargetFolder(const SavePlan& plan) : plan_(plan), entries_(localFiles().list(plan.folder)) {
    limits::kFolderEntries.enforce(plan.isFolder ? entries_.size() : 0);
    findOlderWeights();
    if (!plan.isFolder) return;
    std::ranges::copy_if(entries_, std::back_inserter(weights_), usesSideFiles);
  }

  const std::set<Path>& olderWeights() const { return olderWeights_; }
  const std::vector<Path>& entries() const { return entries_; }

  bool brings(Purpose purpose) const {
    return std::ranges::any_of(plan_.files,
                               [=](const PlannedFile& file) { return purposeOf(file.name) == purpose; });
  }

  /// Those that loaders read, by their paths from the folder.
  std::vector<Path> sideFiles() const {
    std::vector<Path> names(entries_.size());
    std::ranges::transform(entries_, names.begin(), [](const Path& entry) { return entry.filename(); });
    for (const char* subfolder : {kFurtherTemplatesFolder, kCustomGenerateFolder})
      for (const Path& entry : localFiles().list(plan_.folder / subfolder))
        names.push_back(subfolder / entry.filename());
    std::erase_if(names, [](const Path& name) { return !isReadByLoaders(purposeOf(name)); });
    return names;
  }

  /// Whether the side files of that purpose belong to the model whose place the copy takes.
  bool replacesOwnerOf(Purpose purpose) const {
    return std::ranges::any_of(ownersOf(purpose),
                               [this](const Path& owner) { return isInPlaceOfCopy(owner); });
  }

  /// The weights that they belong to instead, if there are any.
  std::optional<Path> otherOwnerOf(Purpose purpose) const {
    const std::vector<Path> owners = ownersOf(purpose);
    return owners.empty() || replacesOwnerOf(purpose) ? std::nullopt : std::optional(owners.front());
  }

  /// Whether the older model goes whole, so that no weights are left for its side files to serve.
  bool losesAllWeights() const {
    return !weights_.empty() &&
           std::ranges::all_of(weights_, [this](const Path& file) { return olderWeights_.contains(file); });
  }

private:
  static bool usesSideFiles(const Path& entry) {
    const std::string extension = lowerCase(entry.extension().string());
    if (localFiles().isFolder(entry) || extension == ".gguf" || isTrainerState(entry)) return false;
    return extension == ".onnx" || hasIndexName(entry) || purposeOf(entry.filename()) == Purpose::Pipeline ||
           holdsWeights(localFiles(), entry);
  }

  void findOlderWeights() {
    const Path name = plan_.files.back().name;
    const std::string setName = setNameOf(name);
    // Beside a whole file, shards of its name matter only if a loader chooses between the two.
    const bool isOfSet = plan_.isFolder || plan_.files.size() > 1 || WeightsName::of(name) ||
                         !numberedSiblings(localFiles(), name).empty();
    for (const Path& entry : entries_) {
      const bool isOfSameSet = isOfSet && !setName.empty() && setNameOf(entry) == setName;
      if (!isOfSameSet && entry.filename() != name) continue;
      olderWeights_.insert(entry);
      if (!hasIndexName(entry)) continue;
      for (const Path& shard : shardsListedBy(entry))
        if (isShardOfOlderIndex(shard)) olderWeights_.insert(shard);
    }
  }

  /// An index may name any file, such as the weights of another model that it is laid over.
  bool isShardOfOlderIndex(const Path& shard) const {
    const auto name = WeightsName::of(shard);
    const bool isLoadedByItself = name && name->form == WeightsName::Form::Whole;
    return !isLoadedByItself && shard.extension() == ".safetensors" &&
           std::ranges::count(entries_, shard) > 0;
  }

  bool isInPlaceOfCopy(const Path& weights) const {
    const auto theirs = WeightsName::of(weights);
    const auto ours = WeightsName::of(plan_.files.back().name);
    return olderWeights_.contains(weights) || (theirs && ours && theirs->competesWith(*ours));
  }

  /// Side files belong to the weights that a loader would take with them.
  std::vector<Path> ownersOf(Purpose purpose) const {
    std::vector<Path> ofLoaders, ofPeft, ofOtherNames;
    for (const Path& file : weights_) {
      const auto name = WeightsName::of(file);
      if (name && name->loader == Loader::Peft)
        ofPeft.push_back(file);
      else if (name || purposeOf(file.filename()) == Purpose::Pipeline)
        ofLoaders.push_back(file);
      else
        ofOtherNames.push_back(file);
    }
    if (purpose == Purpose::Adapter) return ofPeft.empty() ? ofOtherNames : ofPeft;
    // A loader takes the plain weights unless it is asked for a variant, so the side files are first theirs.
    if (!std::ranges::all_of(ofLoaders, isVariant)) std::erase_if(ofLoaders, isVariant);
    if (!ofLoaders.empty()) return ofLoaders;
    const bool hasConfig = isThere(plan_.folder / "config.json");
    return ofPeft.empty() || (hasConfig && !ofOtherNames.empty()) ? ofOtherNames : ofPeft;
  }

  const SavePlan& plan_;
  std::vector<Path> entries_;
  /// Those that loaders combine with side files. It is empty if the plan writes no folder.
  std::vector<Path> weights_;
  std::set<Path> olderWeights_;
};

/// Beside the copy, a loader would take these for its own.
std::vector<Path> olderSideFiles(const SavePlan& plan, const TargetFolder& folder) {
  const bool bringsAny = std::ranges::any_of(
      plan.files, [](const PlannedFile& file) { return isReadByLoaders(purposeOf(file.name)); });
  const bool replacesWholeModel = bringsAny && folder.losesAllWeights();
  std::vector<Path> older;
  for (const Path& name : folder.sideFiles()) {
    const Purpose purpose = purposeOf(name);
    // An adapter has no settings of a model, so any that lie beside it are not its own.
    const bool isOfOlderModel =
        replacesWholeModel && (purpose != Purpose::Settings || !folder.brings(Purpose::Adapter));
    if (folder.brings(purpose) || isOfOlderModel) older.push_back(plan.folder / name);
  }
  return older;
}

/// sentence-transformers prefers a module's safetensors to its pickle, so an older one could overrule the
/// copy's.
std::vector<Path> olderFilesOfModules(const SavePlan& plan, std::span<const Path> older) {
  std::vector<Path> files;
  const Path listing = plan.folder / kModulesFile;
  const bool losesListing = std::ranges::count(older, listing) > 0;
  for (const std::string& module :
       losesListing ? moduleFoldersIn(localFiles(), listing) : std::set<std::string>()) {
    if (targetOfLink(plan.folder / module)) continue;
    std::ranges::copy_if(localFiles().list(plan.folder / module), std::back_inserter(files),
                         [](const Path& file) {
                           return WeightsName::of(file) || isReadByLoaders(purposeOf(file.filename()));
                         });
  }
  for (const PlannedFile& planned : plan.files) {
    const Path name = planned.name;
    if (!name.hasParent() || !WeightsName::of(name)) continue;
    std::ranges::copy_if(localFiles().list(plan.folder / name.parent()), std::back_inserter(files),
                         [](const Path& file) { return WeightsName::of(file).has_value(); });
  }
  return files;
}

void refuseToTakeFromOthers(const SavePlan& plan, const TargetFolder& folder, std::span<const Path> older) {
  const auto refusal = [](const Path& file, const Path& owner) {
    return Error("{} belongs to {}, which this save does not replace; choose another folder", shownName(file),
                 printable(owner.filename().string()));
  };
  for (const Path& entry : folder.entries()) {
    if (!hasIndexName(entry) || folder.olderWeights().contains(entry)) continue;
    for (const Path& shard : shardsListedBy(entry))
      if (std::ranges::count(older, shard) > 0) throw refusal(shard, entry);
  }
  for (const Path& file : older) {
    if (folder.olderWeights().contains(file)) continue;
    if (const auto owner = folder.otherOwnerOf(purposeOf(file.relativeTo(plan.folder))))
      throw refusal(file, *owner);
  }
}

void refuseAdapterOnTop(const SavePlan& plan, const TargetFolder& folder) {
  const Path adapterSettings = plan.folder / "adapter_config.json";
  const auto name = WeightsName::of(plan.files.back().name);
  const bool isLoadedByTransformers = name && name->loader == Loader::Transformers;
  // The adapter is applied to a source in that folder just the same.
  const bool isBesideSource = isSameFolder(Path(plan.edited.original->stored()->path).parent(), plan.folder);
  if (isLoadedByTransformers && !isBesideSource && !folder.brings(Purpose::Adapter) &&
      isThere(adapterSettings))
    throw Error("transformers would apply the adapter of {} on top of the copy; move that adapter away, or "
                "choose another folder",
                shownName(adapterSettings));
}

bool isThereAlready(const PlannedFile& file, const Path& path) {
  const auto stamp = FileStamp::of(path);
  if (!stamp || stamp->isFolder || stamp->size != file.bytes() || stamp->size > limits::kHeaderBytes.most)
    return false;
  return std::ranges::equal(localFiles().open(path)->viewAll().bytes, file.start->viewAll().bytes);
}

}  // namespace

std::vector<Path> findOlderOutput(const SavePlan& plan) {
  const TargetFolder folder(plan);
  std::vector<Path> older;
  std::set<Path> seen;
  const auto add = [&](const Path& path) {
    if (seen.insert(path).second) older.push_back(path);
  };
  for (const PlannedFile& file : plan.files | std::views::reverse)
    if (isThere(plan.folder / file.name)) add(plan.folder / file.name);
  std::ranges::for_each(folder.olderWeights(), add);
  refuseAdapterOnTop(plan, folder);
  if (plan.isFolder) std::ranges::for_each(olderSideFiles(plan, folder), add);
  refuseToTakeFromOthers(plan, folder, older);
  std::ranges::for_each(olderFilesOfModules(plan, older), add);

  std::ranges::stable_partition(older, hasIndexName);
  for (Path& path : older) path = path.tidied();
  return older;
}

void spareFilesOfOthers(SavePlan& plan) {
  if (!plan.isFolder) return;
  const TargetFolder folder(plan);
  if (folder.replacesOwnerOf(Purpose::Other)) return;
  const bool hasOtherOwner = folder.otherOwnerOf(Purpose::Other).has_value();
  std::vector<std::string> equal;
  std::vector<std::string> papers;
  std::erase_if(plan.files, [&](const PlannedFile& file) {
    const Purpose purpose = purposeOf(file.name);
    const bool isWeights = !setNameOf(file.name).empty();
    if (isWeights || purpose == Purpose::Adapter || !isThere(plan.pathOf(file))) return false;
    if (hasOtherOwner && isThereAlready(file, plan.pathOf(file)))
      equal.push_back(printable(file.name));
    else if (purpose == Purpose::Paper)
      papers.push_back(printable(file.name));
    else
      return false;
    return true;
  });
  if (!equal.empty()) plan.remarks.push_back("the folder has the very same already: " + joined(equal, ", "));
  if (!papers.empty())
    plan.remarks.push_back("the folder keeps its own, and the model's is left out: " + joined(papers, ", "));
}

void remarkOnNeighbours(SavePlan& plan) {
  const auto ours = WeightsName::of(plan.files.back().name);
  if (!ours) return;
  const TargetFolder folder(plan);
  const Path settings = (plan.folder / "config.json").tidied();
  for (const Path& entry : folder.entries()) {
    const auto theirs = WeightsName::of(entry);
    if (!theirs || theirs->form == WeightsName::Form::Shard || folder.olderWeights().contains(entry))
      continue;
    const std::string name = printable(entry.filename().string());
    if (ours->competesWith(*theirs))
      plan.remarks.push_back(fmt::format("{} stays, but loaders will take the copy instead of it", name));
    else if (ours->loader == theirs->loader && std::ranges::count(plan.older, settings) > 0)
      plan.remarks.push_back(fmt::format("{} stays, and will be loaded with the copy's config.json", name));
    else if (folder.brings(Purpose::Adapter) && theirs->loader == Loader::Transformers)
      plan.remarks.push_back(fmt::format("transformers will load {} with this adapter on top", name));
  }
}

}  // namespace loupe
