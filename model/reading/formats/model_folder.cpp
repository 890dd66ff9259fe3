#include "model/reading/formats/model_folder.h"

#include <algorithm>
#include <set>

#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/formats/format.h"
#include "model/reading/formats/pipeline.h"
#include "model/reading/formats/shard_set.h"
#include "model/reading/formats/weights_names.h"

namespace loupe {
namespace {

constexpr int kDeepestSubfolder = 4;

constexpr auto kWeightExtensions =
    std::to_array<std::string_view>({".gguf", ".safetensors", ".sft", ".pt", ".pth", ".ckpt"});
/// Other things have these too, so the content decides.
constexpr auto kVagueExtensions = std::to_array<std::string_view>({".bin", ".tar", ""});

/// What a trainer saves beside a model's weights.
constexpr auto kTrainerState =
    std::to_array<std::string_view>({"training_args.", "optimizer.", "scheduler.", "scaler.", "rng_state"});

std::string lowerName(const Path& path) {
  return lowerCase(path.filename().string());
}

bool hasExtension(const Path& path, std::string_view extensions) {
  return path.hasExtension() && isAmong(lowerCase(path.extension().string()), extensions);
}

/// The first file of each set. Indexes come first, and claim their shards.
std::vector<Path> distinctModels(const Repository& repository, std::vector<Path> files) {
  const auto hasWeights = [&](const Path& file) { return holdsWeights(repository, file); };
  std::ranges::stable_partition(files, hasIndexName);
  std::vector<Path> models;
  std::set<Path> claimed;
  for (const Path& file : files) {
    if (claimed.contains(file) || !(hasIndexName(file) || hasWeights(file))) continue;
    try {
      const std::vector<Path> shards =
          hasIndexName(file) ? findShardSet(repository, file).files : numberedSiblings(repository, file);
      claimed.insert(shards.begin(), shards.end());
      models.push_back(file);
    } catch (const Error&) {
      // A broken index is listed only for want of anything else, so that its cause gets reported.
      if (std::ranges::none_of(files, hasWeights)) models.push_back(file);
    }
  }
  return models;
}

/// The file that a loader takes from a folder when it is asked for no variant.
std::optional<Path> mainWeightsAmong(const std::vector<Path>& models) {
  std::map<std::tuple<bool, int, Loader>, Path> inOrder;
  for (const Path& path : models)
    if (const auto name = WeightsName::of(path);
        name && name->variant.empty() && name->form != WeightsName::Form::Shard)
      inOrder.try_emplace({name->loader == Loader::Peft, name->rank(), name->loader}, path);
  return inOrder.empty() ? std::nullopt : std::optional(inOrder.begin()->second);
}

/// Beside a model's main weights, their other copies and the trainer's state are not further models.
/// Nor is an adapter, which transformers loads as a part of a model that has its config.
void dropCompanions(std::vector<Path>& models, const Repository& repository) {
  const std::optional<Path> main = mainWeightsAmong(models);
  if (!main) return;
  const bool hasConfig = repository.stamp(repository.beside(*main, "config.json")).has_value();
  const auto isOtherCopy = [&](const Path& path) {
    const auto name = WeightsName::of(path);
    if (!name) return lowerName(path).starts_with("consolidated.");
    const bool isLoadable = name->variant.empty() && name->form != WeightsName::Form::Shard;
    return isLoadable && (name->loader != Loader::Peft || name->isPickle || hasConfig);
  };
  std::erase_if(
      models, [&](const Path& path) { return path != main && (isOtherCopy(path) || isTrainerState(path)); });
}

/// In a component of a pipeline, they are a choice rather than further models.
void dropVariants(std::vector<Path>& models, const Repository& repository) {
  const std::map<std::string, Path> variants = weightsByVariant(models);
  if (variants.empty()) return;
  const Path& first = variants.begin()->second;
  if (lowerName(first).starts_with("diffusion_") || repository.stamp(first.parent() / ".." / kPipelineIndex))
    std::erase_if(models, [&](const Path& path) { return path != first && variantOf(path); });
}

class FolderSearch {
public:
  explicit FolderSearch(const Repository& repository) : repository_(repository) {}

  /// GGUF, safetensors and PyTorch.
  std::vector<Path> weights;
  /// ONNX and distributed checkpoints.
  std::vector<Path> others;
  std::vector<Path> arrays;
  /// Whatever they hold.
  std::vector<Path> namedAsModels;

  void search(const Path& folder, int depth) {
    const FileStamp stamp = repository_.stamp(folder).value_or(FileStamp());
    if (!visited_.emplace(stamp.device, stamp.inode).second) return;
    std::vector<Path> files = repository_.list(folder);
    limits::kFolderEntries.enforce(entries_ += files.size());
    if (const auto pipeline = pipelineAt(folder.string(), repository_)) return weights.push_back(*pipeline);
    const auto folders =
        std::ranges::stable_partition(files, [&](const Path& path) { return !repository_.isFolder(path); });
    const std::vector<Path> subfolders(folders.begin(), folders.end());
    files.resize(files.size() - subfolders.size());

    for (const Path& file : files) {
      if (hasExtension(file, ".npy .npz")) arrays.push_back(file);
      if (hasExtension(file, ".onnx")) others.push_back(file);
      if (hasExtension(file, ".bin .tar") && containsAny(lowerName(file), "model"))
        namedAsModels.push_back(file);
    }
    if (const auto index = distributedIndexIn(repository_, folder)) {
      // transformers' trainer keeps the optimizer's state in such a folder, beside the model's.
      if (depth == 0 || !lowerName(folder).starts_with("optimizer")) others.push_back(*index);
      // Megatron keeps there what is not sharded.
      std::erase(files, folder / "common.pt");
    }
    std::vector<Path> found = distinctModels(repository_, std::move(files));
    dropCompanions(found, repository_);
    dropVariants(found, repository_);
    weights.insert(weights.end(), found.begin(), found.end());
    // In the Hugging Face cache, the blobs are the snapshots' files once more.
    const bool isHubCache = std::ranges::any_of(subfolders, [](const Path& each) {
      return each.filename() == "snapshots" || lowerName(each).starts_with("models--");
    });
    for (const Path& subfolder : subfolders)
      if (depth < kDeepestSubfolder && !(isHubCache && subfolder.filename() == "blobs"))
        search(subfolder, depth + 1);
  }

private:
  const Repository& repository_;
  std::set<std::pair<uint64_t, uint64_t>> visited_;
  uint64_t entries_ = 0;
};

/// An unreadable file says nothing either way.
bool holdOneTensorEach(const Repository& repository, const std::vector<Path>& files) {
  const Work work;
  size_t unreadable = 0;
  for (const Path& file : files) {
    if (hasIndexName(file) || hasExtension(file, ".gguf") || !numberedSiblings(repository, file).empty())
      return false;
    try {
      const Checkpoint read = readHeaders(repository.open(file), {repository, work});
      if (read.tensors.size() != 1 || read.isGguf()) return false;
    } catch (const Error&) {
      ++unreadable;
    }
  }
  return 2 * unreadable < files.size();
}

/// The whole checkpoint that one rank's file belongs to.
std::string modelOfFile(const Path& file, const Repository& repository) {
  if (!hasExtension(file, ".distcp") || !repository.stamp(file)) return file.string();
  if (const auto index = distributedIndexIn(repository, file.parent())) return index->string();
  throw Error(
      "it is one rank's part of a distributed checkpoint, but the hidden file .metadata is not beside "
      "it; the save did not finish, or a copy left that file out");
}

}  // namespace

bool isTrainerState(const Path& file) {
  const std::string name = lowerName(file);
  return std::ranges::any_of(kTrainerState, [&](auto start) { return name.starts_with(start); });
}

bool holdsWeights(const Repository& repository, const Path& file) {
  const std::string extension = lowerCase(file.extension().string());
  // A file with such a name counts even if it cannot be read, so that its damage gets reported.
  if (std::ranges::count(kWeightExtensions, extension) > 0) return true;
  if (WeightsName::of(file) && !hasIndexName(file)) return true;
  if (std::ranges::count(kVagueExtensions, extension) == 0) return false;
  try {
    return detectFormat(repository.open(file)->bytes()) != nullptr;
  } catch (const Error&) {
    return false;
  }
}

int64_t bytesOfModel(const Path& model, const Repository& repository) {
  std::vector<Path> files =
      hasIndexName(model) ? findShardSet(repository, model).files : numberedSiblings(repository, model);
  if (pipelineAt(model.string(), repository))
    for (const Path& entry : repository.list(model.parent()))
      if (const auto variants = weightsByVariant(repository.list(entry)); !variants.empty())
        std::ranges::move(findShardSet(repository, variants.begin()->second).files,
                          std::back_inserter(files));
  if (files.empty()) files = {model};
  int64_t bytes = 0;
  for (const Path& file : files) bytes += repository.stamp(file).value_or(FileStamp()).size;
  return bytes;
}

std::vector<Path> findTensorFiles(const Path& folder, const Repository& repository) {
  FolderSearch search(repository);
  search.search(folder, 0);
  search.arrays.insert(search.arrays.end(), search.weights.begin(), search.weights.end());
  return std::move(search.arrays);
}

std::vector<std::string> findModels(const std::string& path, const Repository& repository) {
  if (!repository.isFolder(path))
    return {pipelineAt(path, repository).value_or(modelOfFile(path, repository))};
  FolderSearch search(repository);
  search.search(path, 0);
  const std::vector<Path>& weights = search.weights;
  const std::vector<Path>& arrays = search.arrays;
  const auto listOf = [](const std::vector<Path>& paths) {
    std::vector<std::string> texts(paths.size());
    std::ranges::transform(paths, texts.begin(), [](const Path& each) { return each.string(); });
    return texts;
  };
  // Beside a model's weights, its exports and stray arrays are not further models.
  if (!search.others.empty() && std::ranges::all_of(weights, isTrainerState)) return listOf(search.others);
  if (!weights.empty())
    return weights.size() + arrays.size() > 1 && holdOneTensorEach(repository, weights) ? std::vector{path}
                                                                                        : listOf(weights);
  if (std::ranges::any_of(arrays, [](const Path& file) { return hasExtension(file, ".npy"); }) ||
      (arrays.size() > 1 && holdOneTensorEach(repository, arrays)))
    return {path};
  if (!arrays.empty()) return listOf(arrays);
  if (std::ranges::any_of(repository.list(path),
                          [](const Path& file) { return hasExtension(file, ".distcp"); }))
    throw Error("it holds the parts of a distributed checkpoint, but not the hidden file .metadata; the save "
                "did not finish, or a copy left that file out");
  // Opening it will say what it is instead.
  if (!search.namedAsModels.empty()) return {search.namedAsModels.front().string()};
  throw Error("the folder holds no GGUF, safetensors, PyTorch, NumPy or ONNX file");
}

}  // namespace loupe
