#include "model/reading/formats/open_checkpoint.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/reading/formats/folder_of_tensors.h"
#include "model/reading/formats/format.h"
#include "model/reading/formats/model_folder.h"
#include "model/reading/formats/pipeline.h"
#include "model/reading/formats/shard_set.h"
#include "model/reading/formats/validation.h"

namespace loupe {
namespace {

std::string fileNameOf(const Path& path) {
  // A URL's query may hold slashes, and a secret.
  const std::string& text = path.string();
  return printable(
      Path(text.substr(0, text.find("://") < text.find('/') ? text.find('?') : std::string::npos))
          .filename()
          .string());
}

template <class Item>
void moveAppend(std::vector<Item>& to, std::vector<Item>& from) {
  if (to.empty())
    to.swap(from);
  else
    std::ranges::move(from, std::back_inserter(to));
}

std::string onlyModelIn(const Repository& repository, const std::string& path) {
  const std::vector<std::string> models = findModels(path, repository);
  if (models.size() == 1) return models.front();
  std::string message = fmt::format("the folder holds {} models; name one of them:", models.size());
  for (const std::string& model : models)
    message += fmt::format("\n  {}{}", printable(model),
                           repository.isRemote() ? "  " + humanBytes(bytesOfModel(model, repository)) : "");
  if (repository.isRemote()) throw Error(message);
  // A sound index might have made them one.
  try {
    for (const Finding& finding : findShardSet(repository, models.front()).findings)
      if (finding.code == codes::kBadSideFile) message += "\n" + finding.message;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): naming that model will give its cause
  }
  throw Error(message);
}

bool holdsJust(const Checkpoint& part, const std::vector<std::string>& sortedNames) {
  std::vector<std::string_view> names(part.tensors.size());
  std::ranges::transform(part.tensors, names.begin(), &TensorInfo::name);
  std::ranges::sort(names);
  return std::ranges::equal(names, sortedNames);
}

class ShardMerger {
public:
  explicit ShardMerger(const FurtherFiles& further) : further_(further) {}

  Checkpoint open(const std::string& path) {
    const Work& work = further_.work;
    whole_.path = path;
    set_ = findShardSet(repository_, whole_.path);
    if (isWholeGguf()) set_ = {.files = {whole_.path}};
    whole_.findings = std::move(set_.findings);
    whole_.openTimes[Phase::Open] += clock_.lap();

    if (set_.files.size() > 1 && repository_.isRemote()) readAllAtOnce();
    for (int shard = 0; shard < std::ssize(set_.files); ++shard) {
      work.throwIfStopped();
      addShard(shard);
      work.report((shard + 1.0) / static_cast<double>(set_.files.size()));
    }
    if (whole_.files.empty())
      throw Error("none of its shards can be read: {}", whole_.findings.back().message);
    if (set_.index) whole_.indexPath = set_.index->path.string();
    if (set_.index && !agreesWithIndex_) reconcileWithIndex(*set_.index);
    checkGgufSplit();
    whole_.openTimes[Phase::Process] += clock_.lap();
    return std::move(whole_);
  }

private:
  /// The time goes to waiting for replies, so there are more threads than cores.
  void readAllAtOnce() {
    constexpr int kRequestsAtOnce = 48;
    const Work& work = further_.work;
    std::mutex mutex;
    parallelFor(std::ssize(set_.files), {work.stop, kRequestsAtOnce, work.progress},
                [&](int /*worker*/, int64_t shard) {
                  const Path& path = set_.files[shard];
                  try {
                    Checkpoint part = readHeaders(repository_.open(path), {repository_, work});
                    const std::scoped_lock lock(mutex);
                    readEarly_.emplace(path, std::move(part));
                  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its own turn will give the cause
                  }
                });
  }

  Checkpoint readFile(const Path& path) {
    if (auto early = readEarly_.extract(path)) return std::move(early.mapped());
    const std::shared_ptr<SourceFile> file = repository_.open(path);
    whole_.openTimes[Phase::Open] += clock_.lap();
    Checkpoint part = readHeaders(file, further_);
    whole_.openTimes[Phase::Header] += clock_.lap();
    return part;
  }

  static int64_t splitCount(const Checkpoint& checkpoint) {
    const MetadataValue* count = checkpoint.isGguf() ? checkpoint.findMetadata("split.count") : nullptr;
    return count ? wholeNumber(*count).value_or(0) : 0;
  }

  /// A merged GGUF may keep the name of a part, but says that it is whole.
  bool isWholeGguf() {
    if (set_.files.size() == 1 || set_.index) return false;
    const Format* format = detectFormat(repository_.open(whole_.path)->bytes());
    return format != nullptr && format->id == FileFormat::Gguf && splitCount(readFile(whole_.path)) == 0;
  }

  void addShard(int shard) {
    const Path& path = set_.files[shard];
    if (further_.watch) further_.watch->add(path);
    try {
      Checkpoint part = readFile(path);
      // Shard by shard this stays in the cache, where one table of all the names would not.
      agreesWithIndex_ = agreesWithIndex_ && set_.index && holdsJust(part, set_.index->tensorsOfFile[shard]);
      checkSplitNumber(part, shard);
      merge(std::move(part));
      shardOfFile_.push_back(shard);
    } catch (const Error& error) {
      if (set_.files.size() == 1 && path == whole_.path) throw;
      const std::string cause = repository_.isRemote() || repository_.stamp(path)
                                    ? fmt::format("cannot be read: {}", error.what())
                                    : "is missing";
      whole_.findings.push_back(
          {codes::kMissingShard, fmt::format("the shard {} {}", fileNameOf(path), cause)});
    }
    whole_.openTimes[Phase::Process] += clock_.lap();
  }

  void checkSplitNumber(const Checkpoint& part, int shard) {
    const MetadataValue* stated =
        part.isGguf() && set_.files.size() > 1 ? part.findMetadata("split.no") : nullptr;
    const int64_t number = stated ? wholeNumber(*stated).value_or(shard) : shard;
    if (number == shard) return;
    whole_.findings.push_back(
        {codes::kGgmlRefuses, fmt::format("{} is named as part {}, but its split.no, which counts from 0, is "
                                          "{}; llama.cpp refuses that, so rename the parts",
                                          fileNameOf(set_.files[shard]), shard + 1, number)});
  }

  void merge(Checkpoint part) {
    if (whole_.files.empty()) {
      whole_.format = part.format;

      whole_.variant = part.variant;
    }
    if (part.format != whole_.format) throw Error("it is a {} file, unlike the others", nameOf(part.format));
    for (TensorInfo& tensor : part.tensors) tensor.file += static_cast<int>(whole_.files.size());
    // Shards repeat keys such as `format` and `split.no`; the first shard's values stand.
    for (int position = 0; MetadataEntry & entry : part.metadata)
      entry.place = {static_cast<int>(whole_.files.size()), position++};
    const auto repeated = std::ranges::stable_partition(
        part.metadata, [&](const MetadataEntry& entry) { return !keys_.contains(entry.key); });
    std::ranges::move(repeated, std::back_inserter(whole_.repeatedMetadata));
    part.metadata.erase(repeated.begin(), repeated.end());
    if (set_.files.size() > 1)
      for (const MetadataEntry& entry : part.metadata) keys_.insert(entry.key);
    std::erase_if(part.findings, [&](const Finding& finding) {
      return !finding.tensor && !fileMessages_.insert(finding.message).second;
    });
    moveAppend(whole_.files, part.files);
    moveAppend(whole_.metadata, part.metadata);
    if (set_.index && whole_.files.size() == 2) whole_.tensors.reserve(set_.index->tensors);
    moveAppend(whole_.tensors, part.tensors);
    moveAppend(whole_.findings, part.findings);
    whole_.pickleGlobals.merge(part.pickleGlobals);
  }

  /// An overlay is meant to replace tensors, but no save puts one in two of its numbered shards.
  void noteSecondCopy(const TensorInfo& copy, const Path& listed) {
    const Path other = whole_.files[copy.file].path;
    const auto totalIn = [](const Path& path) {
      const std::string name = lowerCase(path.filename().string());
      return name.substr(std::min(name.rfind("-of-"), name.size()));
    };
    if (totalIn(listed).empty() || totalIn(listed) != totalIn(other)) return;
    whole_.findings.push_back({codes::kDuplicateTensor.because(true),
                               fmt::format("it is in both {}, as the index says, and {}; a loader that reads "
                                           "every shard may take the wrong one",
                                           fileNameOf(listed), fileNameOf(other)),
                               copy.name});
  }

  void reconcileWithIndex(const ShardIndex& index) {
    std::unordered_map<std::string, int> fileOfTensor;
    for (int shard = 0; shard < std::ssize(index.files); ++shard)
      for (const std::string& name : index.tensorsOfFile[shard]) fileOfTensor.emplace(name, shard);
    std::unordered_set<std::string> held;
    for (const TensorInfo& tensor : whole_.tensors) held.insert(tensor.name);
    const auto stale = [&](bool isListed, std::string message, const std::string& tensor) {
      whole_.findings.push_back({codes::kStaleIndex.because(isListed), std::move(message), tensor});
      // A new index would only hide that a tensor is lost.
      if (held.contains(tensor)) whole_.findings.back().fix = {{Edit::Kind::Reindex}};
    };
    std::unordered_set<const std::string*> confirmed;
    for (const TensorInfo& tensor : whole_.tensors) {
      const auto listed = fileOfTensor.find(tensor.name);
      if (listed == fileOfTensor.end()) {
        stale(false,
              fmt::format("it is in {}, but not in the index", fileNameOf(whole_.files[tensor.file].path)),
              tensor.name);
      } else if (listed->second == shardOfFile_[tensor.file]) {
        confirmed.insert(&listed->first);
      }
    }

    // Where the index redirects a tensor to an overlay file, the copy left behind is not part of the model.
    std::erase_if(whole_.tensors, [&](const TensorInfo& tensor) {
      const auto listed = fileOfTensor.find(tensor.name);
      if (listed == fileOfTensor.end() || listed->second == shardOfFile_[tensor.file] ||
          !confirmed.contains(&listed->first))
        return false;
      noteSecondCopy(tensor, set_.files[listed->second]);
      return true;
    });
    std::map<std::string, int, decltype(&naturalLess)> unconfirmed(naturalLess);
    for (const auto& [name, shard] : fileOfTensor)
      if (!confirmed.contains(&name) && std::ranges::binary_search(shardOfFile_, shard))
        unconfirmed.emplace(name, shard);
    for (const auto& [name, shard] : unconfirmed) {
      stale(true,
            fmt::format("the index places it in {}, which does not hold it", printable(index.files[shard])),
            name);
    }
  }

  void checkGgufSplit() {
    const int64_t parts = splitCount(whole_);
    if (parts <= std::ssize(set_.files)) return;
    whole_.findings.push_back(
        {codes::kMissingShard, fmt::format("it is one of {} parts, but the others were not found; they need "
                                           "names that end like -00001-of-00003.gguf",
                                           parts)});
  }

  const FurtherFiles& further_;
  const Repository& repository_ = further_.repository;
  Stopwatch clock_;
  ShardSet set_;
  std::map<Path, Checkpoint> readEarly_;
  Checkpoint whole_;
  std::vector<int> shardOfFile_;
  bool agreesWithIndex_ = true;
  std::unordered_set<std::string> keys_;
  std::unordered_set<std::string> fileMessages_;
};

}  // namespace

Checkpoint openCheckpoint(const std::string& path, const Work& work, const Repository& repository,
                          FileWatch* watch) {
  const FurtherFiles further{repository, work, watch};
  const std::string model = onlyModelIn(repository, path);
  if (repository.isFolder(model)) return openFolderOfTensors(model, further);
  const auto readShards = [&](const std::string& file) { return ShardMerger(further).open(file); };
  Checkpoint whole =
      pipelineAt(model, repository) ? readPipeline(model, further, readShards) : readShards(model);
  Stopwatch clock;
  finishCheckpoint(whole);
  whole.openTimes[Phase::Process] += clock.lap();
  return whole;
}

void verifyUnchanged(const Checkpoint& checkpoint) {
  for (const CheckpointFile& file : checkpoint.files) file.source->verifyUnchanged();
}

}  // namespace loupe
