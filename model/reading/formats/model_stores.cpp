#include "model/reading/formats/model_stores.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <utility>

#include "model/base/io/file_system.h"
#include "model/base/io/repository.h"
#include "model/base/io/user_folders.h"
#include "model/base/json/json_document.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/reading/formats/model_folder.h"
#include "model/reading/formats/ollama_manifest.h"
#include "model/reading/formats/shard_set.h"

namespace loupe {
namespace {

constexpr std::string_view kHubPrefix = "models--";

/// What `read` gives, or nothing if a file is absent or damaged.
template <class Read>
auto unlessUnreadable(const Read& read) -> decltype(read()) {
  try {
    return read();
  } catch (const Error&) {
    return {};
  }
}

std::string textOf(const Path& path) {
  const ByteView file = localFiles().open(path)->viewAll();
  constexpr size_t kLongestText = 1 << 20;
  return file.bytes.size() <= kLongestText ? std::string(withoutByteOrderMark(asText(file.bytes))) : "";
}

std::vector<std::string> modelsIn(const Path& path) {
  return unlessUnreadable([&] { return findModels(path.string()); });
}

std::optional<int64_t> bytesOf(const Path& path) {
  std::optional<int64_t> total;
  for (const std::string& model : modelsIn(path)) {
    std::vector<Path> files = unlessUnreadable([&] {
      if (localFiles().isFolder(model)) return findTensorFiles(model, localFiles());
      return hasIndexName(model) || !ollamaStoreOf(model).empty() ? findShardSet(localFiles(), model).files
                                                                  : numberedSiblings(localFiles(), model);
    });
    if (files.empty()) files = {model};
    for (const Path& file : files)
      if (const auto stamp = FileStamp::of(file); stamp && stamp->isPlainFile())
        total = total.value_or(0) + stamp->size;
  }
  return total;
}

/// ".../models--org--name/snapshots/COMMIT/file" is "org/name/file".
std::string hubNameOf(const Path& path) {
  const std::vector<std::string_view> parts = path.parts();
  for (size_t i = 0; i + 2 < parts.size(); ++i) {
    if (!parts[i].starts_with(kHubPrefix) || parts[i + 1] != "snapshots") continue;
    std::string name(parts[i].substr(kHubPrefix.size()));
    if (const size_t dashes = name.find("--"); dashes != std::string::npos) name.replace(dashes, 2, "/");
    for (i += 3; i < parts.size(); ++i) name += fmt::format("/{}", parts[i]);
    return name;
  }
  return {};
}

/// That of the main branch first. Files that were fetched at different times lie in different ones.
std::vector<Path> snapshotsOf(const Path& repository) {
  const std::string main = unlessUnreadable([&] { return textOf(repository / "refs/main"); });
  std::vector<Path> snapshots = localFiles().list(repository / "snapshots");
  std::ranges::stable_partition(snapshots,
                                [&](const Path& each) { return each.filename() == trimmed(main); });
  return snapshots;
}

/// The parts of a manifest's path are its host, namespace, model and tag. Ollama leaves out its own.
std::string ollamaNameOf(const Path& manifest) {
  std::string name = fmt::format("{}:{}", manifest.parent().string(), manifest.filename().string());
  for (const std::string_view usual : {"registry.ollama.ai/", "library/"}) {
    if (!name.starts_with(usual)) break;
    name.erase(0, usual.size());
  }
  return name;
}

std::vector<StoredModel> layersOf(const Path& store, const Path& manifest) {
  const std::string name = ollamaNameOf(manifest.relativeTo(store / "manifests"));
  std::vector<StoredModel> models;
  try {
    const std::vector<OllamaLayer> layers = readOllamaManifest(localFiles(), manifest);
    if (std::ranges::count(layers, "tensor", &OllamaLayer::type) > 0)
      models.push_back({name, manifest.string()});
    for (const auto& [type, blob] : layers)
      if (type != "tensor")
        models.push_back({type == "model" ? name : fmt::format("{} ({})", name, type), blob.string()});
  } catch (const Error&) {
    // Opening it gives the cause.
    models.push_back({name + " (invalid manifest)", manifest.string()});
  }
  return models;
}

std::vector<StoredModel> ollamaModelsIn(const Path& store, const Work& work) {
  constexpr int kManifestDepth = 4;
  std::vector<Path> paths{store / "manifests"};
  for (int depth = 0; depth < kManifestDepth; ++depth)
    for (const Path& folder : std::exchange(paths, {}))
      std::ranges::move(localFiles().list(folder), back_inserter(paths));
  std::vector<StoredModel> models;
  for (const Path& manifest : paths) {
    work.throwIfStopped();
    if (!localFiles().isFolder(manifest)) std::ranges::move(layersOf(store, manifest), back_inserter(models));
  }
  return models;
}

std::vector<StoredModel> measuredAndSorted(std::vector<StoredModel> models) {
  for (StoredModel& model : models) model.bytes = bytesOf(model.path);

  std::ranges::stable_sort(models, naturalLess,
                           [](const StoredModel& model) { return lowerCase(model.name); });
  return models;
}

}  // namespace

std::vector<StoredModel> findHubModels(const Work& work) {
  const std::optional<Path> store = huggingFaceCache();
  if (!store) return {};
  std::vector<StoredModel> models;
  std::set<std::string> names;
  for (const Path& repository : localFiles().list(*store)) {
    if (!repository.filename().string().starts_with(kHubPrefix)) continue;
    for (const Path& snapshot : snapshotsOf(repository)) {
      work.throwIfStopped();
      const std::vector<std::string> paths = modelsIn(snapshot);
      for (const std::string& path : paths) {
        // A GGUF file's own name says how it is quantised.
        const bool standsForAll = paths.size() == 1 && !lowerCase(path).ends_with(".gguf");
        const std::string shown = standsForAll ? snapshot.string() : path;
        if (names.insert(hubNameOf(shown)).second) models.push_back({hubNameOf(shown), shown});
      }
    }
  }
  models = measuredAndSorted(std::move(models));
  std::erase_if(models, [](const StoredModel& model) { return !model.bytes; });
  return models;
}

std::vector<StoredModel> findOllamaModels(const Work& work) {
  std::vector<StoredModel> models;
  std::set<Path> seen;
  for (const Path& store : ollamaStores())
    if (seen.insert(resolvedPath(store)).second)
      std::ranges::move(ollamaModelsIn(store, work), back_inserter(models));
  return measuredAndSorted(std::move(models));
}

std::string storedNameOf(const std::string& path) {
  if (const Path store = ollamaStoreOf(path); !store.empty() && localFiles().isFolder(store / "blobs"))
    return ollamaNameOf(Path(path).relativeTo(store / "manifests"));
  const Path folder = Path(path).parent();
  if (folder.filename() == "blobs") {
    for (const StoredModel& model : ollamaModelsIn(folder.parent(), {}))
      if (Path(model.path) == path) return model.name;
  }
  return hubNameOf(path);
}

StoredModel describeModel(const std::string& path) {
  const std::string name = storedNameOf(path);
  return {name.empty() ? Path(path).filename().string() : name, path, bytesOf(path)};
}

}  // namespace loupe
