#pragma once

#include <string>
#include <vector>

#include "model/base/io/repository.h"

namespace loupe {

/// A file of an Ollama model.
struct OllamaLayer {
  std::string type;  ///< "model", "projector", "tensor"
  Path blob;         ///< it need not exist
};

/// The folder of `manifests` and `blobs`, if the path is where a manifest would be. Otherwise empty.
Path ollamaStoreOf(const Path& manifest);
/// Those that hold weights. Throws an Error if the manifest is not valid.
std::vector<OllamaLayer> readOllamaManifest(const Repository& repository, const Path& manifest);
/// The files of a model that Ollama keeps as one safetensors file for each tensor. Empty for any other path.
std::vector<Path> tensorBlobsOf(const Repository& repository, const Path& manifest);

}  // namespace loupe
