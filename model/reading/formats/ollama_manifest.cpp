#include "model/reading/formats/ollama_manifest.h"

#include <algorithm>

#include "model/base/json/json_document.h"
#include "model/base/json/json_tree.h"
#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"

namespace loupe {

Path ollamaStoreOf(const Path& manifest) {
  // Below `manifests` come the host, the namespace, the model and the tag.
  const Path folder = manifest.parent().parent().parent().parent();
  return folder.filename() == "manifests" ? folder.parent() / "" : Path();
}

std::vector<OllamaLayer> readOllamaManifest(const Repository& repository, const Path& manifest) {
  constexpr std::string_view kPrefix = "application/vnd.ollama.image.";
  const SourceFilePtr file = repository.open(manifest);
  limits::kHeaderBytes.enforce(file->size());
  const JsonTree content =
      JsonTree::parse(withoutByteOrderMark(asText(file->viewAll().bytes)), "its Ollama manifest");
  if (content["layers"].kind != JsonTree::Kind::List) throw Error("its Ollama manifest lists no layers");
  std::vector<OllamaLayer> layers;
  for (const JsonTree& layer : content["layers"].items) {
    const std::string_view type = layer["mediaType"].text();
    if (!type.starts_with(kPrefix) ||
        !isAmong(type.substr(kPrefix.size()), "model projector adapter draft tensor"))
      continue;
    const std::string_view digest = layer["digest"].text();
    std::string blob(digest);
    std::ranges::replace(blob, ':', '-');
    if (!staysInFolder(blob) || Path(blob).hasParent())
      throw Error("its Ollama manifest has '{}' for a digest", printable(digest, 100));
    layers.push_back({std::string(type.substr(kPrefix.size())), ollamaStoreOf(manifest) / "blobs" / blob});
  }
  return layers;
}

std::vector<Path> tensorBlobsOf(const Repository& repository, const Path& manifest) {
  const Path store = ollamaStoreOf(manifest);
  if (store.empty() || repository.isRemote() || !repository.isFolder(store / "blobs")) return {};
  std::vector<Path> blobs;
  for (OllamaLayer& layer : readOllamaManifest(repository, manifest))
    if (layer.type == "tensor") blobs.push_back(std::move(layer.blob));
  limits::kShards.enforce(blobs.size());
  return blobs;
}

}  // namespace loupe
